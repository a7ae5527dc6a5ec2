import csv
import io
import shutil
from pathlib import Path

import pytest
from batches import HAND, batch, table
from hypothesis import given
from hypothesis import strategies as st
from pictures import photograph, picture
from playwright.sync_api import sync_playwright
from trees import grow, many
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.games.batch import score_games
from kunugi.games.setup import parse_stated
from kunugi.reports.table import scores_csv
from kunugi.scoring.file import dump_tree
from kunugi.vision.inputs.paths import InputError


def test_failed_games_become_rows_and_the_rest_go_on(tmp_path):
    games = tmp_path / "in"
    picture().save(photograph(games / "a", 0) / "fatal.jpg")
    picture().save(photograph(games / "b", 0) / "garden.jpg")
    photograph(games / "c", 0)
    (photograph(games / "d", 1) / "game.toml").write_text('cards = ["oak"]')
    photograph(games / "Zoë", 7)
    photograph(games / "=1+1", 4)
    photograph(games / "__MACOSX", 1)
    rows, _ = batch(tmp_path, spawn=True)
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
    assert batch(tmp_path, parse_stated(cards="green"))[1] == 3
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
    row = batch(tmp_path, parse_stated(cards="green"))[0]["a"]
    assert (row["green"], row["source"], tree_file.read_text()) == ("1", "tree file", corrected)
    tree_file.unlink()
    row = batch(tmp_path, parse_stated(cards="lighting"))[0]["a"]
    assert (row["lighting"], row["source"]) == ("3", "photos")


def tree_folder(folder, leaves=1):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tree.json").write_text(dump_tree(grow("t1:T" + many("f", leaves, "t1"), free_trunk_notches=3)))
    return folder


@pytest.mark.parametrize("source", ["photos", "tree file"])
def test_a_correction_stays_with_its_own_evening(tmp_path, source):
    def evening(seed):
        shutil.rmtree(tmp_path / "in", ignore_errors=True)
        if source == "tree file":
            tree_folder(tmp_path / "in" / "a", seed)
        else:
            picture(seed).save(photograph(tmp_path / "in" / "a", 0) / "1.jpg")
        return batch(tmp_path, parse_stated(cards="colossus"))[0]["a"]

    evening(1)
    corrected = dump_tree(grow("t1:T", free_trunk_notches=0))
    (tmp_path / "out/games/a/tree.json").write_text(corrected)
    assert evening(1)["colossus"] == "1"
    evening(2)
    assert {name: row["colossus"] for name, row in table(tmp_path).items()} == {"a": "0", "a-earlier-1": "1"}
    assert (tmp_path / "out/games/a-earlier-1/tree.json").read_text() == corrected


def test_the_results_of_format_1_keep_their_correction(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "files" / "batch-format-1", tmp_path, dirs_exist_ok=True)
    rows, _ = batch(tmp_path)
    assert (rows["corrected"]["total"], rows["plain"]["total"]) == ("2", "1")


@pytest.mark.parametrize(
    ("mine", "out"),
    [
        ("in/scores.csv", "in"),
        ("in/index.html", "in"),
        ("in/games/tree.json", "in"),
        ("in/a/tree.json", "in/a"),
        ("out/scores.csv", "out"),
        ("out/games/diary/monday.txt", "out"),
    ],
)
def test_results_replace_and_hide_nothing_of_the_users(tmp_path, mine, out):
    tree_folder(tmp_path / "in" / "a")
    (tmp_path / mine).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / mine).write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(InputError, match="another --out"):
        score_games(tmp_path / "in", tmp_path / out, HAND)
    assert (sorted(tmp_path.rglob("*")), (tmp_path / mine).read_text()) == (before, "mine")


def test_results_can_lie_beside_the_games_and_an_edited_table_is_kept(tmp_path):
    tree_folder(tmp_path / "a")
    score_games(tmp_path, tmp_path, HAND)
    (tmp_path / "scores.csv").write_text("my notes")
    assert [row["set"] for row in score_games(tmp_path, tmp_path, HAND)[0]] == ["a"]
    assert (tmp_path / "scores-edited-1.csv").read_text() == "my notes"


def test_a_table_that_is_open_elsewhere_is_named_and_no_work_is_lost(tmp_path, monkeypatch):
    def locked(source, target):
        if target.name == "scores.csv":
            raise PermissionError(13, "Permission denied")
        source.replace(target)

    tree_folder(tmp_path / "in" / "a")
    with monkeypatch.context() as patch:
        patch.setattr("kunugi.system.files.replace_file", locked)
        run = CliRunner().invoke(app, ["batch", str(tmp_path / "in"), "--out", str(tmp_path / "out")])
    assert (run.exit_code, "scores.csv" in run.stderr, "spreadsheet" in run.stderr) == (1, True, True)
    assert batch(tmp_path, {})[1] == 0


@given(st.lists(st.text(' \t\n;,"=+-@x', min_size=1), min_size=2, max_size=2))
def test_no_cell_is_a_formula_however_the_lines_are_split(texts):
    content = scores_csv([{"set": texts[0], "name": texts[1]}]).decode("utf-8-sig")
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(content, ""), delimiter=delimiter) for cell in row]
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in cells)


def test_the_command_exits_1_only_when_a_game_fails(tmp_path):
    (photograph(tmp_path / "a", 0) / "tree.json").write_text(dump_tree(grow("f1:T")))
    (tmp_path / "a" / "Game.TOML").write_text("acorns = [9, 3]")
    command = ["batch", str(tmp_path), "--out", str(tmp_path / "out"), "--cards", "harvester"]
    assert CliRunner().invoke(app, command).exit_code == 0
    assert '"points": 4' in (tmp_path / "out" / "games" / "a" / "result.json").read_text()
    (tmp_path / "b\nc").mkdir()
    run = CliRunner().invoke(app, command)
    assert run.exit_code == 1
    assert "Scored 1 of 2 games" in run.stdout
    assert "Error in b\\nc: No photos" in run.stderr


def test_the_tables_rank_the_games_and_the_index_fits_any_screen(tmp_path):
    for name, photos in {"a": 8, "b #1 <i>": 7, "c": 1, "d": 0}.items():
        photograph(tmp_path / "in" / name, photos)
    (tmp_path / "in/c/game.toml").write_text('name = "Oaks"\nplayers = "Ann, <b>Bo"\ndate = 2031-01-31')
    rows, _ = batch(tmp_path)
    assert [row["place"] for row in rows.values()] == ["1", "1", "3", ""]
    assert [rows["c"][column] for column in ("name", "players", "date")] == [
        "Oaks",
        "Ann, <b>Bo",
        "2031-01-31",
    ]
    assert len(list((tmp_path / "out/games/a").glob("overlay-*.jpg"))) == 8
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto((tmp_path / "out" / "index.html").as_uri())
        names = page.locator("tbody td:first-child")
        assert names.all_inner_texts() == ["d", "b #1 <i>", "a", "Oaks"]
        assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 3
        for text in ("Ann, <b>Bo", "Unsettled: 1 to 3", "No photos"):
            assert text in page.inner_text("tbody")
        for width in (360, 1366):
            page.set_viewport_size({"width": width, "height": 768})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.get_by_role("button", name="Total").click()
        assert names.all_inner_texts()[0] == "Oaks"
        page.get_by_role("link", name="b #1").click()
        page.wait_for_url("**/sheet.html")
        assert "7 lanterns, 7 needed" in page.inner_text("body")
