import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from pictures import CountingReader, photograph, picture
from PIL import ExifTags, Image
from trees import grow, many
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.reports.diagram import diagram_svg
from kunugi.scoring import Piece, Tree, load_tree
from kunugi.scoring.cards import CARDS
from kunugi.scoring.file import dump_tree

HAND = "lighting,green,singing,hallowed,colossus"


def kunugi(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(autouse=True)
def without_a_model(monkeypatch):
    monkeypatch.setattr("kunugi.vision.Reader", CountingReader)


@pytest.fixture
def tree_file(tmp_path):
    path = tmp_path / "mine.json"
    path.write_text(dump_tree(grow("t1:T f0:T" + many("f", 5, "t1"), free_trunk_notches=0)))
    return path


def test_the_sheet(tree_file):
    sheet = kunugi("score", tree_file, "--cards", HAND).stdout
    assert "Green Tree: 2 of 4" in sheet
    assert "6 leaves, 7 needed" in sheet
    assert "Total: 3 of 20. Dead tree" in sheet


def test_json_is_alone_on_standard_output(tree_file, tmp_path):
    result = json.loads(
        kunugi("score", tree_file, "--cards", HAND, "--json", "--out", tmp_path / "out").stdout
    )
    assert (result["format"], result["total"], result["rank"]) == (1, 3, "Dead tree")
    assert [condition["worth"] for condition in result["cards"][0]["conditions"]] == [1, 2, 1]
    assert Tree.from_json(result["tree"]) == load_tree(tree_file)


def test_a_tree_file_loads_no_vision_code(tree_file):
    command = [sys.executable, "-X", "importtime", "-m", "kunugi.cli", "score", tree_file]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "networkx" in loaded
    assert not loaded & {"numpy", "PIL", "cv2", "onnxruntime", "torch", "fastapi", "av"}


def test_cards_lists_all_eleven():
    listing = kunugi("cards").stdout
    assert all(f"{card.id}: {card.name}" in listing for card in CARDS.values())


@pytest.mark.parametrize(
    "options", [("--cards", "oak"), ("--cards", "green,green"), ("--acorns", "60"), ("--house-rule", "x")]
)
def test_wrong_usage_exits_2(tree_file, options):
    run = kunugi("score", tree_file, *options)
    assert (run.exit_code, run.stdout) == (2, "")
    assert run.stderr.startswith("Error: ")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent", "no file or folder"),
        ("empty", "No photos or video"),
        ("broken.jpg", "broken.jpg is not a photo"),
        ("garden.jpg", "No Kunugi"),
        ("faulty.json", "2 problems"),
        ("\x1b[2J", r"\x1b[2J"),
    ],
)
def test_bad_input_exits_1(tmp_path, name, cause):
    (tmp_path / "empty").mkdir()
    (tmp_path / "broken.jpg").write_text("text")
    picture().save(tmp_path / "garden.jpg")
    (tmp_path / "faulty.json").write_text('{"pieces": [{"id": "a", "kind": "oak", "on": ["b"]}]}')
    run = kunugi("score", tmp_path / name, "--json")
    assert (run.exit_code, run.stdout) == (1, "")
    assert cause in run.stderr


def test_an_unwritable_out_still_prints_the_score(tree_file):
    run = kunugi("score", tree_file, "--out", tree_file / "out")
    assert run.exit_code == 1
    assert "Green Tree" in run.stdout
    assert "cannot be used" in run.stderr


def test_doubt_shows_on_the_sheet(tmp_path):
    sheet = " ".join(kunugi("score", photograph(tmp_path, 7), "--cards", HAND).stdout.split())
    assert "yes? +2 7 lanterns, 7 needed" in sheet
    assert "from 1 to 3" in sheet
    assert "How many lanterns hang on the tree? Read as 7. (lighting.2)" in sheet


def test_out_writes_marked_photos_without_their_position(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "SECRET-PLACE"
    picture().save(tmp_path / "1.jpg", exif=exif)
    assert b"SECRET-PLACE" in (tmp_path / "1.jpg").read_bytes()
    out = tmp_path / "out"
    assert kunugi("score", tmp_path / "1.jpg", "--out", out).exit_code == 0
    names = {path.name for path in out.glob("[!.]*")}
    assert names == {"overlay-01.jpg", "diagram.svg", "tree.json", "tree.kunugi", "result.json", "sheet.html"}
    assert not any(b"SECRET-PLACE" in path.read_bytes() for path in out.iterdir())
    with Image.open(out / "overlay-01.jpg") as overlay:
        changed = np.abs(np.asarray(overlay, int) - np.asarray(picture())).max(axis=2) > 40
        assert not overlay.getexif()
    assert changed[165:171, 135:185].any()  # the bottom of the lantern's box
    assert not changed[190:].any()


def test_results_beside_the_photos_are_not_read_as_photos(tmp_path):
    first, second = (kunugi("score", photograph(tmp_path, 2), "--out", tmp_path, "--json") for _ in range(2))
    assert json.loads(first.stdout) == json.loads(second.stdout)


def test_a_corrected_tree_file_is_kept(tmp_path):
    photos, out = photograph(tmp_path / "photos", 2), tmp_path / "out"
    kunugi("score", photos, "--out", out)
    kunugi("score", photograph(photos, 3), "--out", out)
    assert len(load_tree(out / "tree.json").pieces) == 4
    corrected = dump_tree(grow("f1:T"))
    (out / "tree.json").write_text(corrected)
    assert "Green Tree: 1 of 4" in kunugi("score", out / "tree.json", "--out", out).stdout
    assert "tree-new.json" in kunugi("score", photos, "--out", out).stderr
    assert (out / "tree.json").read_text() == corrected


def test_the_diagram_shows_every_piece_and_support_as_text():
    tree = Tree([Piece("<b>&", "twig", ["trunk"]), Piece("shimenawa1", "shimenawa", ["trunk", "<b>&"])])
    svg = ElementTree.fromstring(diagram_svg(tree))
    labels = {node.text for node in svg.findall("{*}text")}
    assert {"trunk", "<b>& (twig)", "shimenawa1, also on <b>&"} <= labels
    assert len(svg.findall("{*}path")) == 2
