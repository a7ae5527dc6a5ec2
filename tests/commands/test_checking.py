"""Answering, confirming and opening a game again on the command line."""

import json
import os
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest
from pictures import CountingReader, photograph
from trees import grow, many
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.scoring import load_tree
from kunugi.scoring.file import dump_tree
from kunugi.system import files

HAND = "lighting,green,singing,harvester,colossus"
FILES = Path(__file__).parents[1] / "files"


def kunugi(*arguments, typing=None):
    return CliRunner().invoke(app, ["score", *map(str, arguments)], typing, catch_exceptions=False)


def result(*arguments, typing=None):
    run = kunugi(*arguments, "--json", typing=typing)
    assert run.exit_code == 0, run.stderr
    return json.loads(run.stdout[run.stdout.index("{") :])  # the test runner echoes what is typed


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def contents(path):
    return {file.name: file.read_bytes() for file in path.iterdir() if file.is_file()}


@pytest.fixture(autouse=True)
def without_a_model(monkeypatch):
    monkeypatch.setattr("kunugi.vision.Reader", CountingReader)


@pytest.fixture
def photos(tmp_path):
    """They show 7 lanterns, one of them doubtful."""
    return photograph(tmp_path / "photos", 7)


@pytest.fixture
def out(photos, tmp_path):
    kunugi(photos, "--cards", HAND, "--acorns", "9,2,1", "--out", tmp_path / "out")
    return tmp_path / "out"


def test_confirm(photos):
    found = result(photos, "--cards", HAND, "--confirm", "lighting.2=no", "--confirm", "GREEN.1=Yes")
    seven, leaf = found["cards"][0]["conditions"][1], found["cards"][1]["conditions"][0]
    assert [seven[key] for key in ("read", "confirmed", "met", "sure")] == [True, False, False, True]
    assert (leaf["met"], found["total"], found["total_range"]) == (True, 2, [2, 6])
    assert "confirmed by the players" in leaf["why"]


@pytest.mark.parametrize("verdict", ["green.4=no", "green.1=maybe", "oak.1=no", "museum.1=no"])
def test_a_faulty_verdict_exits_2(out, verdict):
    run = kunugi(out, "--confirm", verdict)
    assert (run.exit_code, run.stdout) == (2, "")
    assert verdict.split(".")[0] in run.stderr


def test_questions_are_asked_until_the_score_is_settled(photos):
    run = kunugi(photos, "--cards", HAND, "--ask", typing="six\n6\n99\n9, 2, 1\n")
    assert "How many lanterns hang on the tree? Read as 7." in run.stderr
    assert "'six' is not one of the answers" in run.stderr
    assert "the box holds 50" in run.stderr
    assert "6 lanterns, 7 needed" in run.stdout
    assert "Total: 5 of 20" in run.stdout
    assert "Not settled" not in run.stdout


@pytest.mark.parametrize(("typing", "span"), [("\n9,2,1\n", [5, 7]), ("7\nq\n", [3, 7]), ("", [1, 7])])
def test_questions_can_be_skipped(photos, typing, span):
    assert result(photos, "--cards", HAND, "--ask", typing=typing)["total_range"] == span


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("options", "asks"), [((), True), (("--no-ask",), False), (("--json",), False)])
def test_only_a_terminal_is_asked(tmp_path, options, asks):
    (path := tmp_path / "mine.json").write_text(dump_tree(grow("t1:T")))
    command = [sys.executable, "-m", "kunugi.cli", "score", path, "--cards", "colossus", *options]
    ours, theirs = os.openpty()
    os.write(ours, b"0\n")
    subprocess.run([*command, "--out", tmp_path], stdin=theirs, stdout=theirs, stderr=theirs, check=True)
    os.close(ours)
    os.close(theirs)
    assert load_tree(tmp_path / "tree.json").free_trunk_notches == (0 if asks else None)


def test_no_input_is_a_score_pad(tmp_path):
    typing = "y\nyes\nn\n" * 4 + "9,2,1\n"
    assert result("--cards", HAND, "--ask", "--out", tmp_path, typing=typing)["total_range"] == [16, 16]
    assert result(tmp_path, "--confirm", "green.3=yes")["total_range"] == [17, 17]
    assert kunugi("--cards", HAND).exit_code == 2


@pytest.mark.parametrize("name", ["", "tree.json", "tree.kunugi"])
def test_an_edit_keeps_the_photos_cards_acorns_and_other_doubts(out, tmp_path, name):
    shutil.rmtree(tmp_path / "photos")
    edit(out / "tree.json", free_trunk_notches=0)
    found = result(out / name, "--out", tmp_path / "again")
    assert (found["total_range"], found["acorns"], len(found["photos"])) == ([6, 8], [9, 2, 1], 7)
    sheet = (tmp_path / "again" / "sheet.html").read_text(encoding="utf-8")
    assert sheet.count("data:image/jpeg") == 7
    assert f'datetime="{date.fromtimestamp((out / "sheet.html").stat().st_mtime)}"' in sheet


def test_answers_and_edits_add_up_and_the_edited_file_is_left_alone(out):
    edit(out / "tree.json", free_trunk_notches=0, note="mine")
    edited = (out / "tree.json").read_bytes()
    kunugi(out / "tree.json", "--ask", "--confirm", "green.1=yes", "--out", out, typing="6\n")
    assert (out / "tree.json").read_bytes() == edited
    assert result(out)["total_range"] == [7, 7]
    edit(out / "tree.json", free_trunk_notches=1)
    assert result(out, "--acorns", "0,0")["total_range"] == [2, 2]


def test_a_saved_game_opens_by_itself(out, tmp_path):
    moved = shutil.move(out / "tree.kunugi", tmp_path / "Sunday.KUNUGI")
    assert result(moved) == json.loads((out / "result.json").read_bytes())


def test_another_tree_in_the_same_file_takes_no_photos_or_doubts(out):
    (out / "tree.json").write_text(dump_tree(grow("t9:T" + many("l", 7, "t9"), free_trunk_notches=1)))
    found = result(out)
    assert (found["settled"], found["photos"]) == (True, [])


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:500], "cut short"),
        (lambda text: text.replace('{"format":1,"name"', '{"format":2,"name"'), "Update Kunugi"),
        (lambda text: text.replace('"chance":0.6', '"chance":-1'), "damaged"),
        (lambda text: text.replace('"green"', '"oak"'), "Unknown card"),
        (lambda text: text.replace('"on":["t1"]', '"on":["t7"]'), "unknown support"),
        (lambda text: text.replace('"jpeg":"', '"jpeg":"AAAA'), "1.jpg in the saved game is damaged"),
    ],
)
def test_a_damaged_game_is_refused(out, tmp_path, damage, cause):
    (out / "tree.kunugi").write_text(damage((out / "tree.kunugi").read_text()))
    run = kunugi(out, "--out", tmp_path / "again")
    assert run.exit_code == 1
    assert cause in run.stderr


def test_no_edited_tree_file_is_replaced(out, photos):
    for notches, name in enumerate(("tree.json", "tree-new.json"), 2):
        edit(out / name, free_trunk_notches=notches)
        kunugi(photos, "--out", out)
    names = ("tree.json", "tree-new.json", "tree-new-2.json")
    assert [result(out / name)["tree"]["free_trunk_notches"] for name in names] == [2, 3, 1]
    assert result(out)["acorns"] == [9, 2, 1]


def test_answers_are_kept_aside_when_the_photos_are_scored_again(out, photos):
    kunugi(out, "--ask", "--out", out, typing="6\n")
    assert "tree-earlier.kunugi" in kunugi(photos, "--out", out).stderr
    assert result(out / "tree-earlier.kunugi")["total_range"] == [5, 5]


@pytest.mark.parametrize("name", ["tree.json", "tree-new.json", "result.json"])
def test_the_input_is_never_replaced(tmp_path, name):
    (tmp_path / "tree.json").write_text(dump_tree(grow("f1:T")))
    (tmp_path / name).write_text(content := json.dumps(grow("t1:T").to_json() | {"note": "mine"}))
    run = kunugi(tmp_path / name, "--out", tmp_path)
    assert (tmp_path / name).read_text() == content
    assert run.exit_code == (name == "result.json")


@pytest.mark.parametrize("fault", ["a folder in the way", "a full disk"])
def test_a_failed_write_changes_nothing_and_names_the_file(out, photos, monkeypatch, fault):
    def write_whole(path, content):
        if "sheet" in path.name:
            raise OSError(28, "No space left on device")
        path.write_bytes(content)

    if fault == "a full disk":
        monkeypatch.setattr(files, "write_whole", write_whole)
    else:
        (out / "sheet.html").unlink()
        (out / "sheet.html").mkdir()
    before = contents(out)
    run = kunugi(photograph(photos, 8), "--out", out)
    assert (run.exit_code, contents(out)) == (1, before)
    assert str(out / "sheet.html") in run.stderr


def test_results_of_the_first_release_still_open(tmp_path, photos):
    out = shutil.copytree(FILES / "results-format-1", tmp_path / "out")
    old, new = (
        json.loads((out / "result.json").read_bytes()),
        result(out, "--cards", HAND, "--acorns", "9,2,1"),
    )
    assert (new["total"], new["tree"]) == (old["total"], old["tree"])
    assert old.keys() <= new.keys()
    for before, after in zip(old["cards"], new["cards"], strict=True):
        for was, now in zip(before["conditions"], after["conditions"], strict=True):
            assert {key: now[key] for key in was} == was | {"why": now["why"]}
    kunugi(photos, "--out", out)
    assert len(load_tree(out / "tree.json").pieces) == 8  # its checksum says that nobody has edited it


def test_a_saved_game_of_format_1_opens():
    found = result(FILES / "saved-format-1.kunugi")
    assert (found["total_range"], found["photos"]) == ([5, 5], ["1.jpg"])


def test_a_game_saved_from_the_page_of_the_second_release_opens_whole():
    found = result(FILES / "saved-from-the-page-format-1.kunugi")
    shown = json.loads((FILES / "data-format-2" / "shown.json").read_bytes())
    [game] = (game for game in shown.values() if game["name"] == "Oak")
    assert [found[key] for key in ("total", "tree", "acorns")] == [
        game[key] for key in ("total", "tree", "acorns")
    ]


def lanterns(found):
    return sum(piece["kind"] == "lantern" for piece in found["tree"]["pieces"])


def test_the_leftovers_revise_the_tree_in_every_file_and_are_kept(photos, tmp_path):
    out = tmp_path / "out"
    run = kunugi(photos, "--cards", HAND, "--left", "Lanterns = 6", "--left", "nest=12", "--out", out)
    assert "Left over: 6 lanterns, 12 nests" in run.stdout
    found = result(out)
    assert (found["left"], lanterns(found)) == ({"lantern": 6, "nest": 12}, 6)
    assert load_tree(out / "tree.json").to_json() == found["tree"]
    assert (out / "diagram.svg").read_text().count("(lantern)") == 6
    assert "Left over: 6 lanterns, 12 nests" in (out / "sheet.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("left", ["lantern=13", "twig=16", "moth=1", "lantern", "nest=-1"])
def test_impossible_leftovers_exit_2(photos, left):
    run = kunugi(photos, "--left", left)
    assert (run.exit_code, run.stdout, run.stderr[:7]) == (2, "", "Error: ")


def test_leftovers_that_are_typed_again_replace_an_answered_count(out):
    kunugi(out, "--ask", "--out", out, typing="6\n")
    assert (lanterns(result(out)), lanterns(result(out, "--left", "lantern=5"))) == (6, 7)


def test_the_terminal_asks_for_the_leftovers_first(photos, monkeypatch):
    monkeypatch.setattr(
        "kunugi.commands.asking.sys", SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True))
    )
    run = kunugi(photos, "--cards", HAND, "--acorns", "9,2", "--ask", typing="lantern=20\nlantern=6\n")
    assert run.stderr.startswith("How many pieces are not on the tree?")
    assert ("the box holds 12" in run.stderr, "6 lanterns, 7 needed" in run.stdout) == (True, True)


def test_a_check_says_what_its_words_mean():
    run = kunugi("--cards", "sanctuary", "--house-rule", "branch-links", "--ask", typing="\n\n\n")
    for text in (run.stderr, run.stdout):
        for words in ("A loop is", "A sequence is", "are linked when", "two twigs of one branch"):
            assert words in " ".join(text.split())


def test_a_folders_game_file_gives_what_the_options_leave_out(photos):
    (photos / "game.toml").write_text(f'cards = "{HAND}"\nacorns = [9, 2, 1]\nleft = {{ lantern = 6 }}')
    for inputs in ([photos], sorted(photos.iterdir())):
        found = result(*inputs, "--acorns", "1,1")
        assert (len(found["cards"]), found["acorns"], found["left"]) == (5, [1, 1], {"lantern": 6})
    (photos / "game.toml").write_text("cards = oak")
    assert "game.toml is not valid" in kunugi(photos).stderr
    (photos / "game.toml").rename(photos / "camera.toml")
    assert "Not used: camera.toml" in result(photos)["warnings"][0]


def test_a_player_without_acorns_is_named_and_leaves_harvester_open(photos):
    (photos / "game.toml").write_text('players = "Ann, Bo, Cy, Dee"\nacorns = [9, 2, 1]\ncards = "harvester"')
    found = result(photos)
    assert (found["settled"], found["cards"][0]["points"]) == (False, 0)
    assert "Harvester still needs the acorns of Dee." in found["warnings"]
