import csv
import shutil
from pathlib import Path

import pytest
from pictures import CountingReader, photograph, picture
from playwright.sync_api import sync_playwright
from trees import grow
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.games.batch import score_games
from kunugi.games.game_file import load_game
from kunugi.scoring.file import dump_tree
from kunugi.scoring.setup import Game, parse_game
from kunugi.system.files import write_whole
from kunugi.vision.inputs.paths import InputError

HAND = parse_game("lighting,green,singing,hallowed,colossus")


def batch(root, game=HAND, model=None):
    """The CSV's rows by name, and how many games had to be scored."""
    totals = []
    score_games(
        root / "in", root / "out", game, model, 2, lambda _, total: totals.append(total), CountingReader
    )
    with (root / "out" / "scores.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["set"]: row for row in csv.DictReader(file)}, totals[0]


def test_failed_games_become_rows_and_the_rest_go_on(tmp_path):
    games = tmp_path / "in"
    picture().save(photograph(games / "a", 0) / "fatal.jpg")
    picture().save(photograph(games / "b", 0) / "garden.jpg")
    photograph(games / "c", 0)
    (photograph(games / "d", 1) / "game.toml").write_text('cards = ["oak"]')
    photograph(games / "Zoë", 7)
    photograph(games / "=1+1", 4)
    photograph(games / "__MACOSX", 1)
    rows, _ = batch(tmp_path)
    assert list(rows) == ["'=1+1", "a", "b", "c", "d", "Zoë"]
    for name, cause in zip("abcd", ("died", "No Kunugi", "No photos", "Unknown card 'oak'"), strict=True):
        assert (rows[name]["status"], rows[name]["total"]) == ("error", "")
        assert cause in rows[name]["message"]
    columns = ("status", "total", "rank", "lighting", "unsure", "lowest", "highest")
    assert [rows["Zoë"][column] for column in columns] == ["ok", "3", "Dead tree", "3", "1", "1", "3"]
    assert (tmp_path / "out" / "scores.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_a_second_run_does_only_what_is_missing_or_changed(tmp_path):
    for name in "abc":
        photograph(tmp_path / "in" / name, 3)
    first, scored = batch(tmp_path)
    assert scored == 3
    assert batch(tmp_path) == (first, 0)
    photograph(tmp_path / "in" / "a", 4)
    (tmp_path / "out" / "games" / "b" / "sheet.html").unlink()
    rows, scored = batch(tmp_path)
    assert (scored, rows["a"]["total"], rows["b"]["total"]) == (2, "1", "0")
    assert batch(tmp_path, model=Path("tuned.onnx"))[1] == 3


def test_a_corrected_tree_file_is_used_from_then_on(tmp_path):
    photograph(tmp_path / "in" / "a", 3)
    batch(tmp_path)
    tree_file = tmp_path / "out" / "games" / "a" / "tree.json"
    tree_file.write_text("{half typed")
    assert batch(tmp_path)[0]["a"]["status"] == "error"
    assert tree_file.read_text() == "{half typed"
    corrected = dump_tree(grow("f1:T", free_trunk_notches=0))
    tree_file.write_text(corrected)
    assert batch(tmp_path)[0]["a"]["total"] == "2"
    photograph(tmp_path / "in" / "a", 7)
    row = batch(tmp_path, parse_game("green"))[0]["a"]
    assert (row["green"], row["source"], tree_file.read_text()) == ("1", "tree file", corrected)


def test_an_interrupted_write_leaves_the_old_file(tmp_path, monkeypatch):
    def interrupted(path, content):
        path.write_text("half")
        raise KeyboardInterrupt

    write_whole(tmp_path / "scores.csv", "old")
    monkeypatch.setattr(Path, "write_bytes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_whole(tmp_path / "scores.csv", "new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"scores.csv": "old"}


def test_the_command_exits_1_only_when_a_game_fails(tmp_path):
    (photograph(tmp_path / "a", 0) / "tree.json").write_text(dump_tree(grow("f1:T")))
    (tmp_path / "a" / "Game.TOML").write_text("acorns = [9, 3]")
    command = ["batch", str(tmp_path), "--out", str(tmp_path / "out"), "--cards", "harvester"]
    assert CliRunner().invoke(app, command).exit_code == 0
    assert '"points": 4' in (tmp_path / "out" / "games" / "a" / "result.json").read_text()
    (tmp_path / "b").mkdir()
    run = CliRunner().invoke(app, command)
    assert run.exit_code == 1
    assert "Scored 1 of 2 games" in run.stdout


def test_the_index_puts_doubt_first_sorts_and_links(tmp_path):
    for name, photos in {"a": 8, "b #1 <i>": 7, "c": 1}.items():
        photograph(tmp_path / "in" / name, photos)
    batch(tmp_path)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((tmp_path / "out" / "index.html").as_uri())
        names = page.locator("tbody td:first-child")
        assert names.all_inner_texts() == ["b #1 <i>", "a", "c"]
        page.get_by_role("button", name="Total").click()
        assert names.all_inner_texts()[0] == "c"
        page.get_by_role("link", name="b #1").click()
        page.wait_for_url("**/sheet.html")
        assert "7 of 7 lanterns" in page.inner_text("body")


def test_game_file_as_people_save_it(tmp_path):
    path = tmp_path / "game.toml"
    path.write_text(
        'Cards = "Green Tree, MUSEUM"\r\nHouse-Rules = ["Stacked count"]\r\n', encoding="utf-8-sig"
    )
    assert load_game(path, parse_game(acorns="1,2")) == Game(("green", "museum"), (1, 2), ("stacked-count",))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"cards = green", "line 1"),
        (b"crads = []", "Unknown setting 'crads'"),
        (b"acorns = 12", "must be a list"),
        ('cards = "green"'.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_faulty_game_file_names_the_cause(tmp_path, content, cause):
    (tmp_path / "game.toml").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load_game(tmp_path / "game.toml", HAND)
