import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import shapely
from flat_photos import box_of, flat_photo, joint, length, photograph_box
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.datasets.scan.box_file import BoxError, load_box
from kunugi.datasets.scan.box_format import BoxFile, check_replaceable
from kunugi.datasets.scan.joints import find_joints
from kunugi.datasets.scan.notches import Slot
from kunugi.datasets.scan.scanner import KINDS, MAX_PHOTOS, kind_named, scan_folder, twig_counts
from kunugi.datasets.simulator.growth import grow

PRINTED, BARE = 5, 3  # seeds of invented boxes
STORED = Path(__file__).parents[1] / "files" / "box-format-1"


def run(*arguments):
    result = CliRunner().invoke(app, [str(argument) for argument in arguments])
    assert result.exception is None or isinstance(result.exception, SystemExit), result.exception
    return result


def scan_one(folder, kind, image):
    image.save(folder / f"{kind}.jpg", quality=88)
    return scan_folder(folder)


def slots(shapes):
    return sorted(len(shape.notches) for shape in shapes)


def edit(file, change):
    data = json.loads(file.read_text())
    change(data)
    file.write_text(json.dumps(data))


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scan")
    photos = photograph_box(folder / "photos", PRINTED, KINDS, scale=2.4, frame=(380, 380))
    result = run("scan", photos, "--out", folder / "box", "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout), load_box(folder / "box")


@pytest.fixture
def nests(tmp_path):
    return photograph_box(tmp_path / "photos", PRINTED, ["nest"], scale=1.5)


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copytree(STORED, tmp_path / "box"))


@pytest.mark.parametrize("kind", KINDS)
def test_every_piece_is_found_with_its_size_shape_and_joints(scanned, kind):
    report, box = scanned
    truth = box_of(PRINTED)
    assert sorted(p["notches"] for p in report["pieces"] if p["kind"] == kind) == slots(truth.of_kind(kind))
    pairs = zip(*(sorted(one.of_kind(kind), key=length) for one in (box, truth)), strict=True)
    for found, true in pairs:
        assert length(found) == pytest.approx(length(true) * 3 / truth.thickness, rel=0.3)
        fullness = [shape.outline.area / length(shape) ** 2 for shape in (found, true)]
        assert fullness[0] == pytest.approx(fullness[1], rel=0.25)
        assert joint(found) == pytest.approx(joint(true), abs=0.07)
        for x, y, angle in found.notches:
            step = 2 * np.array([np.cos(angle), np.sin(angle)])
            assert found.outline.contains(shapely.Point(np.subtract((x, y), step)))
            assert not found.outline.contains(shapely.Point(np.add((x, y), step)))


def test_a_scanned_box_grows_a_tree(scanned):
    report, box = scanned
    assert (report["warnings"], box.bare) == ([], False)
    assert [twig.count for twig in box.of_kind("twig")] == [5, 5, 3, 2]
    for sheet in box.of_kind("trunk"):
        assert sheet.outline.bounds[1] == pytest.approx(0, abs=2)
        assert sheet.centre[1] > 5 * abs(sheet.centre[0])
    for shape in box.of_kind("lantern") + box.of_kind("shimenawa"):
        assert shape.centre[1] < shape.rests[:, 1].min()
    kinds = {
        piece.kind for seed in range(3) for piece in grow(np.random.default_rng(seed), box).tree().pieces
    }
    assert kinds == set(KINDS) - {"trunk"}


def test_the_art_is_the_piece_s_own_without_the_surface(scanned):
    art = np.vstack([twig.art.reshape(-1, 3) for twig in scanned[1].of_kind("twig")]).astype(int)
    true = np.vstack([twig.art.reshape(-1, 3) for twig in box_of(PRINTED).of_kind("twig")])
    assert np.median(art, axis=0) == pytest.approx(np.median(true, axis=0), abs=30)
    assert np.mean(art[:, 2] > art[:, 0] + 50) < 0.01


def paper_on_a_table(size):
    paper = np.full((size[1] - 40, size[0] - 40, 3), 225, np.float32)
    return cv2.copyMakeBorder(paper, *[20] * 4, cv2.BORDER_CONSTANT, value=(110, 70, 45))


def under_the_phone_s_shadow(size):
    shade = np.zeros(size[::-1], np.float32)
    shade[size[1] // 3 :, size[0] // 4 : size[0] * 2 // 3] = 0.45
    return np.float32((60, 100, 190)) * (1 - cv2.GaussianBlur(shade, (0, 0), 5))[..., None]


def checked(size):
    y, x = np.mgrid[: size[1], : size[0]] // 30
    return np.where(((x + y) % 2)[..., None], np.float32((200, 40, 40)), np.float32((230, 230, 230)))


@pytest.mark.parametrize("surface", ["black", paper_on_a_table, under_the_phone_s_shadow])
def test_bare_twigs_on_other_surfaces(tmp_path, surface):
    twigs = box_of(BARE).of_kind("twig")[1:3]
    scan = scan_one(tmp_path, "twig", flat_photo(twigs, 1, surface, scale=3, tilt=12))
    assert slots(scan.box.pieces) == slots(twigs)
    assert scan.box.bare


@settings(max_examples=6)
@given(seed=st.integers(0, 1000), size=st.integers(0, 2), tilt=st.floats(0, 12), scale=st.floats(2.5, 4))
def test_a_twig_s_slots_do_not_depend_on_how_it_is_photographed(tmp_path_factory, seed, size, tilt, scale):
    twig = box_of(PRINTED).of_kind("twig")[size]
    scan = scan_one(tmp_path_factory.mktemp("twig"), "twig", flat_photo([twig], seed, scale=scale, tilt=tilt))
    assert slots(scan.box.pieces) == slots([twig])


def test_a_slot_that_joins_the_sheets_is_no_notch(tmp_path):
    sheet = box_of(BARE).of_kind("trunk")[0]
    outline = sheet.outline.difference(shapely.box(-1.6, -1, 1.6, 45))
    slit = type(sheet)("trunk", outline, sheet.art)
    (entry,) = scan_one(tmp_path, "trunk", flat_photo([slit], scale=2.4)).box.pieces
    assert len(entry.notches) == len(sheet.notches)
    assert entry.foot[1] > max(y for _, y, _ in entry.notches)


def test_a_leaf_without_a_slot_gets_a_guess_at_its_stem():
    mask = cv2.line(
        cv2.circle(np.zeros((200, 300), np.uint8), (90, 100), 70, 1, -1), (90, 100), (260, 100), 1, 16
    )
    joints = find_joints("leaf", mask > 0, [], scale=4)
    assert isinstance(joints.notches[0], Slot) and abs(joints.notches[0].bottom - (248 + 100j)) < 8
    assert "guess" in joints.doubt


@pytest.mark.parametrize("kind", KINDS)
def test_pieces_that_touch_are_named(tmp_path, kind):
    layout = {"twig": 1, "leaf": 4}.get(kind, 3)  # a broad contact passes for one piece, as the manual warns
    photo = flat_photo(box_of(BARE).of_kind(kind)[:2], layout, scale=2.4, touching=True)
    scan = scan_one(tmp_path, kind, photo)
    assert scan.doubted == {f"{kind}-1"}
    assert any(f"{kind}.jpg may be several pieces that touch" in warning for warning in scan.warnings)


def test_a_piece_that_runs_off_the_photo_is_left_out(tmp_path):
    whole = flat_photo(box_of(PRINTED).of_kind("nest")[:1], scale=2)
    photo = ImageOps.expand(whole, (0, 0, whole.width // 2, 0))
    photo.paste(ImageOps.mirror(whole), (whole.width, 0))
    scan = scan_one(tmp_path, "nest", photo)
    assert len(scan.pieces) == 1
    assert any("runs off the edge of nest.jpg" in warning for warning in scan.warnings)


@pytest.mark.parametrize(
    ("surface", "kind", "message"),
    [(checked, "twig", "too busy"), ("blue", None, "No piece stands out"), ("blue", "nest", "No slot shows")],
)
def test_a_photo_without_clear_twigs_says_what_to_do(tmp_path, surface, kind, message):
    shapes = box_of(BARE).of_kind(kind)[:2]
    photo = flat_photo(shapes, surface=surface, scale=2) if shapes else Image.new("RGB", (300, 200), "navy")
    photo.save(tmp_path / "twig.jpg")
    result = run("scan", tmp_path, "--out", tmp_path / "box", "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert all(words in result.stderr for words in ("twig.jpg", message, "plain, matt surface"))
    assert not (tmp_path / "box").exists()


def test_photos_as_people_save_them(tmp_path, nests):
    clean = [entry.length_mm for entry in scan_folder(nests).box.pieces]
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.open(nests / "nest.jpg").rotate(90, expand=True).save(nests / "Nests (2).PNG", exif=exif)
    (nests / "nest.jpg").rename(nests / "._nest.jpg")
    for name in ("Thumbs.db", "Nests (2).MOV", "IMG_1.jpg", "leaf.jpg", "twig.dng"):
        (nests / name).write_bytes(b"litter")
    scan = scan_folder(nests)
    assert [entry.length_mm for entry in scan.box.pieces] == clean
    left_out = [warning for warning in scan.warnings if "left out" in warning.lower()]
    assert [re.search(r"\w+\.\w+", warning)[0] for warning in left_out] == [
        "IMG_1.jpg",
        "twig.dng",
        "leaf.jpg",
    ]


def test_names_and_counts():
    names = [
        "TWIG.JPG",
        "twig-2.jpg",
        "twig_3.heic",
        "Leaves.png",
        "leaf2.jpg",
        "stone-lantern.jpg",
        "nestle.jpg",
    ]
    assert [kind_named(name) for name in names] == ["twig"] * 3 + ["leaf"] * 2 + [None] * 2
    for shapes in range(1, 20):
        counts = twig_counts(shapes)
        assert (len(counts), sum(counts)) == (shapes, max(15, shapes)) and min(counts) >= 1


def test_wrong_folders_are_refused(tmp_path):
    assert "There is no folder" in run("scan", tmp_path / "missing", "--out", tmp_path / "box").stderr
    assert "Name each photo by its kind" in run("scan", tmp_path, "--out", tmp_path / "box").stderr
    for number in range(MAX_PHOTOS + 1):
        (tmp_path / f"twig-{number}.jpg").touch()
    assert f"the limit is {MAX_PHOTOS}" in run("scan", tmp_path, "--out", tmp_path / "box").stderr
    assert "is a file" in run("scan", tmp_path, "--out", tmp_path / "twig-1.jpg").stderr


@pytest.mark.parametrize("corrected", ["box.json", "cutouts/nest-1-mask.png"])
def test_a_scan_replaces_a_scan_but_no_correction(tmp_path, nests, corrected):
    box = tmp_path / "box"
    assert [run("scan", nests, "--out", box).exit_code for _ in range(2)] == [0, 0]
    content = (box / corrected).read_bytes() + b"\n"
    (box / corrected).write_bytes(content)
    result = run("scan", nests, "--out", box)
    assert result.exit_code == 1 and "corrected box" in result.stderr
    assert (box / corrected).read_bytes() == content


def test_scanning_needs_no_training_package(tmp_path, nests):
    script = "import sys; from kunugi.cli import app; app(standalone_mode=False); print(*sys.modules)"
    command = [sys.executable, "-c", script, "scan", nests, "--out", tmp_path / "box"]
    imported = set(subprocess.run(command, check=True, capture_output=True, text=True).stdout.split())
    assert imported & {"cv2", "shapely", "mapbox_earcut", "moderngl", "torch", "ultralytics"} == {"cv2"}
    assert Image.open(tmp_path / "box" / "preview.jpg").width > 1000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_stored_box_opens_however_it_is_saved(stored, encoding):
    text = (
        (stored / "box.json").read_text().replace('"kind": "twig"', '"Kind": " Twig"').replace("\n", "\r\n")
    )
    (stored / "box.json").write_bytes(text.encode(encoding))
    trunk, twig, lantern = load_box(stored / "box.json").shapes
    assert trunk.outline.bounds == pytest.approx((-20, 0, 20, 120), abs=1)
    assert twig.notches == pytest.approx(np.array([[0, -24, 1.5 * np.pi], [0, 24, 0.5 * np.pi]]), abs=0.5)
    assert lantern.rests[0] == pytest.approx((0, 15), abs=0.5)


def test_a_scan_of_the_first_release_opens_and_counts_as_untouched():
    scan = STORED.with_name("scan-format-1")
    [twig] = load_box(scan).shapes
    assert (twig.kind, len(twig.notches), twig.count) == ("twig", 2, 15)
    assert length(twig) == pytest.approx(
        json.loads((scan / "box.json").read_text())["pieces"][0]["length_mm"], abs=1.5
    )
    check_replaceable(scan)


def test_a_correction_takes_effect_and_is_drawn(stored):
    edit(stored / "box.json", lambda box: box["pieces"][1].update(length_mm=122, count=4))
    edit(stored / "box.json", lambda box: box["pieces"][0].pop("notches"))
    twig, _ = load_box(stored).shapes
    assert (length(twig), twig.count, twig.notches[1, 1]) == pytest.approx((122, 4, 48), abs=1.5)
    assert run("preview", stored).exit_code == 0
    assert (stored / "preview.jpg").is_file()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lenght_mm": 3}, "pieces number 2, lenght_mm: unknown key"),
        ({"length_mm": "12,5"}, "length_mm: Input should be a valid number"),
        ({"notches": []}, "needs its own slot"),
        ({"notches": [[900, 5, 0]]}, "lies outside twig-1.png"),
        ({"kind": "lantern"}, "a lantern has one rest"),
        ({"name": "../twig-1"}, "name: String should match"),
        ({"name": "twig-9"}, "twig-9.png cannot be opened"),
    ],
)
def test_a_wrong_correction_is_named(stored, change, message):
    edit(stored / "box.json", lambda box: box["pieces"][1].update(change))
    result = run("preview", stored)
    assert result.exit_code == 1 and message in result.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 2}', "reads format 1"),
        ('{"pieces": [],}', "line 1"),
        ('{"bare": true, "bare": false}', "given twice"),
        ('{"pieces": []}', "at least 1"),
        (" " * 1_000_001, "limit"),
    ],
    ids=range(5),
)
def test_a_broken_box_file_is_named(stored, content, message):
    (stored / "box.json").write_text(content)
    with pytest.raises(BoxError, match=message):
        load_box(stored)


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers(-5, 99) | st.sampled_from(KINDS),
    st.lists,
    max_leaves=6,
)


@given(
    piece=st.integers(0, 2),
    key=st.sampled_from(["kind", "length_mm", "count", "notches", "rests", "foot"]),
    value=VALUES,
)
def test_any_correction_loads_or_is_refused_in_words(tmp_path_factory, piece, key, value):
    box = Path(shutil.copytree(STORED, tmp_path_factory.mktemp("any") / "box"))
    edit(box / "box.json", lambda data: data["pieces"][piece].update({key: value}))
    try:
        assert all(shape.outline.is_valid and shape.art.size for shape in load_box(box).shapes)
    except BoxError as error:
        assert "box.json" in str(error)


def test_the_manual_s_box_file_is_valid():
    page = (Path(__file__).parents[2] / "docs" / "scanning.md").read_text(encoding="utf-8")
    example = json.loads(re.search("```json\n(.*?)```", page, re.DOTALL)[1])
    assert [entry.kind for entry in BoxFile.model_validate(example).pieces] == ["trunk", "twig", "lantern"]
