"""Camera rolls of rendered trees, split with the real detector."""

import shutil
import zipfile

import pytest
from batches import run_batch, table
from pictures import picture
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.vision import Reader


@pytest.fixture
def roll(rendered, tmp_path):
    """Three games without times, the second with twice the photos, and a stray. Gives each one's names."""
    (tmp_path / "in").mkdir()
    games, names = [], (f"IMG_{number:04}.jpg" for number in range(100))
    for tree, step in zip(rendered, (2, 1, 2), strict=False):
        photos = sorted(tree.glob("*.jpg"))[::step]
        games.append({shutil.copy(photo, tmp_path / "in" / next(names)).name for photo in photos})
    picture().save(tmp_path / "in" / "IMG_0005b.jpg")
    return games


def test_a_zipped_roll_is_split_into_its_games_and_then_not_again(roll, tmp_path):
    with zipfile.ZipFile(tmp_path / "roll.zip", "w") as archive:
        for photo in (tmp_path / "in").iterdir():
            archive.write(photo, f"Takeout/Google Photos/Photos from 2031/{photo.name}")
    left_out, _ = run_batch(tmp_path, reader=Reader, source="roll.zip", spawn=True)
    rows = table(tmp_path)
    assert [set(row["photos"].split(", ")) for row in rows.values()] == roll
    assert {row["status"] for row in rows.values()} == {"ok"}
    assert left_out == ["IMG_0005b.jpg shows no Kunugi."]
    assert not run_batch(tmp_path, reader=Reader, source="roll.zip")[1].total()


def test_score_refuses_several_trees_and_says_how_many(roll, tmp_path):
    run = CliRunner().invoke(app, ["score", *(str(tmp_path / "in" / name) for name in roll[0] | roll[2])])
    assert (run.exit_code, "show 2 games" in run.stderr, "kunugi batch" in run.stderr) == (1, True, True)
