"""Labels and contributions, as earlier releases wrote them."""

import json
import shutil
from pathlib import Path

import pytest
from labelled import by_id, run
from scripted import TREE

from kunugi.datasets.labels.examples import find_examples, opened, photo_sets, scanned_box, true_tree
from kunugi.datasets.labels.sidecar import label_file, photos_with_labels, read_labels, write_labels
from kunugi.datasets.scan.box_format import read_box

FILES = Path(__file__).parents[1] / "files"
CONTRIBUTION = FILES / "contribution-7e2fc80.zip"


@pytest.fixture
def stored(tmp_path):
    """Two games, of which one has open checks, and a confirmed tree that an import has changed."""
    return shutil.copytree(FILES / "labels-7e2fc80", tmp_path / "photos")


def supports(tree):
    return {piece.id: (piece.kind, set(piece.on)) for piece in tree.pieces}


@pytest.mark.parametrize(("name", "count"), [("labels-format-1", 2), ("labels-7e2fc80", 6)])
def test_label_files_open_whole_and_lose_nothing_when_written_again(tmp_path, name, count):
    photos = photos_with_labels(shutil.copytree(FILES / name, tmp_path / name))
    assert len(photos) == count
    for photo in photos:
        labels = read_labels(photo)
        assert labels.model_dump(mode="json", exclude_unset=True) == json.loads(
            label_file(photo).read_bytes()
        )
        write_labels(photo, labels)
        assert read_labels(photo) == labels


def test_a_folder_of_labels_passes_the_check_and_gives_its_examples(stored):
    outcome = run("dataset", "check", stored)
    assert (outcome.exit_code, "6 photos, 2 confirmed, 4 from games" in outcome.stdout) == (0, True)
    assert [len(one.kinds) for one in find_examples(stored, confirmed_only=False)] == [14, 14, 13, 14, 14, 14]
    assert supports(true_tree(stored / "oak")) == supports(TREE)


def test_a_games_reading_that_was_kept_as_its_truth_is_not_measured_taught_or_passed_on(stored, caplog):
    assert photo_sets(stored) == [stored / "oak"]
    game, *_ = find_examples(stored)
    assert (game.seen[:, 0].sum(), len(game.unplaced), game.holders.max()) == (1, 5, -1)
    assert "nobody vouched for a piece in 4 of the photos" in caplog.text
    assert find_examples(stored, confirmed_only=False)[0].seen[:, 0].all()
    outcome = run("dataset", "pack", stored, "--out", stored / "again.zip", "--licence", "CC0-1.0")
    assert "3, 1 with a truth.json" in outcome.stdout
    with opened(CONTRIBUTION) as folder:
        assert [tree.name for tree in photo_sets(folder)] == ["tree-002"]


def test_labels_that_an_import_replaced_are_restored(stored):
    assert "nest1" not in by_id(stored / "oak" / "70.jpg")
    assert run("dataset", "restore", stored / "oak").exit_code == 0
    assert by_id(stored / "oak" / "70.jpg")["nest1"].on == ("leaf1",)


def test_a_contribution_opens_whole(tmp_path):
    assert run("dataset", "import", CONTRIBUTION, "--out", tmp_path).exit_code == 0
    with opened(CONTRIBUTION) as folder:
        assert read_box(scanned_box(folder))[0] == read_box(FILES / "box-format-1")[0]
        assert supports(true_tree(folder / "trees" / "tree-002")) == supports(TREE)
        packed = list(map(read_labels, photos_with_labels(folder)))
    assert len(packed) == 6
    assert list(map(read_labels, photos_with_labels(tmp_path))) == packed
