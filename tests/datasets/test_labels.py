"""Label files, the model's proposals, and the exchange with other tools."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import picture
from PIL import ExifTags, Image
from scripted import READER, camera, marks, photo, photo_of_no_tree
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.datasets.labels.exchange import export_labels, held_back, import_labels
from kunugi.datasets.labels.proposals import carry_over
from kunugi.datasets.labels.sidecar import (
    KINDS,
    OUTSIDE,
    Label,
    LabelError,
    PhotoLabels,
    label_of,
    labelled_photos,
    read_labels,
    write_labels,
)
from kunugi.vision.detection import layout
from kunugi.web.labelling.album import Album, version_of
from kunugi.web.server.app import Refused

TWIG = Label(
    id="t",
    kind="twig",
    box=(0.1, 0.2, 0.5, 0.4),
    points=((0.3, 0.3, 2), (0.1, 0.4, 1), None),
    on=("trunk",),
    source="user",
)
TWIG_LINE = "0 0.3 0.3 0.4 0.2 0.3 0.3 2 0.1 0.4 1 0 0 0\n"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def labelled(path, labels=(TWIG,), confirmed=True, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture(seed).save(path)
    write_labels(path, PhotoLabels(labels=list(labels), confirmed=confirmed))
    return path


def shape(label):
    return label.kind, label.box, label.points


def test_classes_are_in_the_detectors_order():
    assert KINDS == layout.KINDS


def test_a_label_file_in_format_1_is_read_for_training(tmp_path):
    text = """{"format": 1, "confirmed": true, "rejected": ["leaf2"], "camera": null, "labels": [{"id": "t",
      "kind": "twig", "box": [0.1, 0.2, 0.5, 0.4], "points": [[0.3, 0.3, 2], [0.1, 0.4, 1], null],
      "on": ["trunk"], "source": "user", "confidence": 1}]}"""
    path = labelled(tmp_path / "oak" / "1.jpg")
    write(tmp_path / "oak" / "1.jpg.kunugi.json", text.replace("\n", "\r\n").encode("utf-8-sig"))
    write(tmp_path / "oak" / "._1.jpg.kunugi.json", b"\0litter")
    labelled(tmp_path / "oak" / "2.jpg", confirmed=False)
    [found] = labelled_photos(tmp_path)
    assert (found.path, found.group, found.supports) == (path, "oak", {"t": ("trunk",)})
    assert found.marks["t"].ends == ((0.1, 0.4), OUTSIDE)
    assert len(labelled_photos(tmp_path, confirmed_only=False)) == 2


@pytest.fixture
def album(tmp_path):
    for bearing in (0, 60, 120, 200):
        write(tmp_path / "oak" / f"{bearing}.jpg", photo(bearing))
    album = Album(tmp_path)
    list(album.propose(READER))
    return album


def fix(album, number, change, confirmed=False):
    stored = read_labels(album.photos[number])
    labels = [new for label in stored.labels if (new := change(label) if label.id == "leaf1" else label)]
    return album.save(album.photos[number], version_of(stored), labels, confirmed)


def leaf_in(album, number):
    return next((label for label in read_labels(album.photos[number]).labels if label.id == "leaf1"), None)


def test_a_fix_in_two_photos_reaches_the_others_but_not_where_it_was_deleted(album):
    def to_nest(label):
        return label.model_copy(update={"kind": "nest", "source": "user"})

    fix(album, 3, lambda label: None)
    assert (fix(album, 0, to_nest), leaf_in(album, 2).kind) == (0, "leaf")
    assert fix(album, 1, to_nest) == 1
    assert (leaf_in(album, 2).kind, leaf_in(album, 2).source, leaf_in(album, 3)) == ("nest", "model", None)


def test_a_save_from_an_outdated_page_is_refused(album):
    outdated = version_of(read_labels(album.photos[0]))
    fix(album, 0, lambda label: None)
    with pytest.raises(Refused, match="changed elsewhere"):
        album.save(album.photos[0], outdated, [], False)


def test_the_model_never_replaces_a_persons_work_or_a_file_it_cannot_read(album):
    fix(album, 0, lambda label: None)
    broken = write(album.folder / "oak" / "60.jpg.kunugi.json", "{")
    write(album.folder / "oak" / "300.jpg", photo(300))
    write(album.folder / "room" / "1.jpg", photo_of_no_tree())
    again = Album(album.folder)
    [problem] = filter(None, again.propose(READER, again=True))
    assert "60.jpg.kunugi.json: Invalid JSON" in problem
    assert (broken.read_text(), leaf_in(album, 0)) == ("{", None)
    assert [len(read_labels(path).labels) for path in again.photos] == [13, 14, 14, 14, 0]


def test_a_piece_is_carried_over_whichever_way_round_its_ends_were_drawn():
    cameras = {bearing: camera(bearing) for bearing in (0, 70, 180, 250)}
    truth = {bearing: label_of("shimenawa1", marks(bearing)["shimenawa1"]) for bearing in cameras}
    centre, first, second = truth[70].points
    turned = truth[70].model_copy(update={"points": (centre, second, first)})
    proposed = carry_over({0: truth[0], 70: turned}, cameras)
    assert set(proposed) == {180, 250}
    assert np.array(proposed[250].points) == pytest.approx(np.array(truth[250].points), abs=1e-4)
    assert proposed[250].box == pytest.approx(truth[250].box, abs=0.06)
    assert carry_over({0: truth[0], 70: label_of("shimenawa1", marks(70)["trunk"])}, cameras) == {}


def test_nothing_is_carried_over_from_two_photos_on_one_line_of_sight():
    cameras = {bearing: camera(bearing) for bearing in (0, 5, 90)}
    assert carry_over({turn: label_of("trunk", marks(turn)["trunk"]) for turn in (0, 5)}, cameras) == {}


fractions = st.integers(0, 100_000).map(lambda count: count / 100_000)
spans = st.lists(fractions, min_size=2, max_size=2, unique=True).map(sorted)
points = st.none() | st.tuples(fractions, fractions, st.sampled_from([1, 2]))
any_label = st.builds(
    Label,
    id=st.text("abé ,", min_size=1, max_size=4),
    kind=st.sampled_from(KINDS),
    box=st.builds(lambda xs, ys: (xs[0], ys[0], xs[1], ys[1]), spans, spans),
    points=st.tuples(points, points, points),
    on=st.lists(st.just("trunk"), max_size=1),
    source=st.sampled_from(["model", "user"]),
    confidence=fractions,
)


@settings(max_examples=15)
@given(st.lists(any_label, max_size=5, unique_by=lambda label: label.id))
def test_a_round_trip_loses_nothing_that_the_format_can_hold(labels):
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        labelled(root / "own" / "vieux chêne" / "1.jpg", labels)
        for to, held in (
            ("coco", lambda label: label),
            ("yolo-pose", shape),
            ("yolo-detect", lambda label: shape(label)[:2]),
        ):
            export_labels(root / "own", root / to, to, val=0)
            import_labels(root / to, root / "back" / to)
            back = read_labels(root / "back" / to / "vieux chêne" / "1.jpg").labels
            assert list(map(held, back)) == list(map(held, labels))


def test_exports_hold_the_numbers_that_other_tools_expect(tmp_path):
    labelled(tmp_path / "own" / "oak" / "1.png")
    labelled(tmp_path / "own" / "oak" / "2.jpg", confirmed=False)
    assert run("dataset", "export", tmp_path / "own", "--out", tmp_path / "yolo").exit_code == 0
    assert [(file.name, file.read_text()) for file in (tmp_path / "yolo/labels/train/oak").iterdir()] == [
        ("1.png.txt", TWIG_LINE)
    ]
    config = yaml.safe_load((tmp_path / "yolo" / "data.yaml").read_text())
    assert (config["kpt_shape"], config["flip_idx"], config["names"][5]) == ([3, 3], [0, 1, 2], "trunk")
    assert "not empty" in run("dataset", "export", tmp_path / "own", "--out", tmp_path / "yolo").stderr

    run("dataset", "export", tmp_path / "own", "--out", tmp_path / "coco", "--format", "COCO", "--all")
    coco = json.loads((tmp_path / "coco/annotations/person_keypoints_train.json").read_text())
    assert [image["file_name"] for image in coco["images"]] == ["oak/1.png.jpg", "oak/2.jpg"]
    assert coco["annotations"][0]["bbox"] == [32, 48, 128, 48]
    assert coco["annotations"][0]["keypoints"] == [96, 72, 2, 32, 96, 1, 0, 0, 0]
    assert [labels.confirmed for labels in import_labels(tmp_path / "coco", tmp_path / "back")] == [
        True,
        False,
    ]


@given(st.sets(st.text(max_size=3), min_size=2, max_size=20), st.floats(0.01, 0.9))
def test_some_trees_are_held_back_and_some_are_not(trees, share):
    assert set() < held_back(trees, share) < trees


def test_a_split_keeps_each_trees_photos_together(tmp_path):
    for tree in range(5):
        for number in range(2):
            labelled(tmp_path / "own" / f"tree {tree}" / f"{number}.jpg")
    assert export_labels(tmp_path / "own", tmp_path / "out", "yolo-pose", 0.4) == {"train": 6, "val": 4}
    assert [len(list(tree.iterdir())) for tree in (tmp_path / "out/images").glob("*/*")] == [2] * 5


# How a camera stores an upright picture under each orientation that swaps its sides.
STORED = {
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("tool_turns_photos", [True, False])
def test_labels_stay_on_their_piece_in_a_turned_photo(tmp_path, orientation, tool_turns_photos):
    upright = Image.new("L", (400, 200))
    upright.paste(255, (40, 40, 120, 80))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "SECRET PLACE"
    stored = upright.transpose(STORED[orientation])
    stored.save(tmp_path / "1.jpg", exif=exif)
    seen = upright if tool_turns_photos else stored
    left, top, right, bottom = seen.getbbox()
    centre = [(left + right) / 2, (top + bottom) / 2, 2]
    coco = {
        "images": [{"id": 7, "file_name": "1.jpg", "width": seen.width, "height": seen.height}],
        "categories": [{"id": 3, "name": "Leaf"}],
        "annotations": [
            {
                "image_id": 7,
                "category_id": 3,
                "bbox": [left, top, right - left, bottom - top],
                "keypoints": centre * 3,
            }
        ],
    }
    source = write(tmp_path / "coco.json", json.dumps(coco))
    (tmp_path / "own").mkdir()
    original = Path(shutil.copy(tmp_path / "1.jpg", tmp_path / "own")).read_bytes()
    [label] = import_labels(source, tmp_path / "own")[0].labels
    assert shape(label) == ("leaf", (0.1, 0.2, 0.3, 0.4), ((0.2, 0.3, 2),) * 3)

    export_labels(tmp_path / "own", tmp_path / "out", "yolo-detect", 0)
    with Image.open(tmp_path / "out/images/train/1.jpg") as copy:
        assert (copy.point(lambda level: level > 128).getbbox(), dict(copy.getexif())) == (
            (40, 40, 120, 80),
            {},
        )
    assert (tmp_path / "own" / "1.jpg").read_bytes() == original


def test_corrections_from_another_tool_come_back_onto_the_same_photos(tmp_path):
    path = labelled(tmp_path / "own" / "oak" / "1.png")
    export_labels(tmp_path / "own", tmp_path / "out", "yolo-detect", 0)
    write(
        tmp_path / "out/labels/train/oak/1.png.txt",
        "3 .8 .8 .1 .1\r\n\r\n0\t0.31 0.3 0.4 0.2 \r\n".encode("utf-8-sig"),
    )
    shutil.rmtree(tmp_path / "out" / "images")
    arguments = ("dataset", "import", tmp_path / "out", "--out", tmp_path / "own")
    assert "Pass --replace" in run(*arguments).stderr
    assert read_labels(path).labels == [TWIG]
    assert run(*arguments, "--replace").exit_code == 0
    nest, twig = read_labels(path).labels
    assert (twig.id, twig.on, twig.points, twig.box) == ("t", ("trunk",), TWIG.points, (0.11, 0.2, 0.51, 0.4))
    assert (nest.id, nest.source, read_labels(path).confirmed) == ("nest1", "import", False)
    assert len(list(path.parent.iterdir())) == 2


def test_labels_are_not_put_on_another_picture_of_the_same_name(tmp_path):
    labelled(tmp_path / "theirs" / "1.jpg", seed=1)
    labelled(tmp_path / "theirs" / "2.jpg")
    labelled(tmp_path / "mine" / "1.jpg", seed=2)
    with pytest.raises(LabelError, match="another picture"):
        import_labels(tmp_path / "theirs", tmp_path / "mine", replace=True)
    assert not (tmp_path / "mine" / "2.jpg").exists()


def test_classes_go_by_name_and_equal_names_in_two_splits_are_both_kept(tmp_path):
    write(tmp_path / "in" / "data.yaml", "names: [Nest, twig]")
    for split in ("train", "valid"):
        write(tmp_path / "in" / split / "images" / "1.JPG", photo(0))
        write(tmp_path / "in" / split / "labels" / "1.txt", "1 .5 .5 .2 .2 .5 .5 .4 .4 .6 .6")
    import_labels(tmp_path / "in" / "data.yaml", tmp_path / "own")
    found = labelled_photos(tmp_path / "own")
    assert [(one.group, one.marks["twig1"].ends) for one in found] == [
        (split, ((0.4, 0.4), (0.6, 0.6))) for split in ("train", "valid")
    ]


def expect_problems(source, *problems):
    outcome = run("dataset", "check", source, "--json")
    report = json.loads(outcome.stdout)
    assert (outcome.exit_code, len(report["problems"])) == (1, len(problems)), report["problems"]
    for words, problem in zip(problems, report["problems"], strict=True):
        assert words in problem
    return report


def test_check_names_each_fault_of_a_yolo_data_set(tmp_path):
    lines = [
        "0 .5 .5 .1",
        "0 0,5 0,5 0,1 0,1",
        "9 .5 .5 .1 .1",
        "1 .5 .5 .1 .1 .5 .5 2 1.2 .5 2 0 0 0",
        "1 320 240 50 50",
        "1 .5 .5 0 .1",
        "1 nan .5 .1 .1",
    ]
    write(tmp_path / "labels/train/oak/1.txt", TWIG_LINE + "\n".join(lines))
    write(tmp_path / "images/train/oak/1.jpg", photo(0))
    write(tmp_path / "images/train/oak/2.jpg", b"")
    write(tmp_path / "labels/val/oak/3.txt", TWIG_LINE)
    report = expect_problems(
        tmp_path,
        "1.txt:2: 4 numbers",
        "1.txt:3: a line holds only numbers, with decimal points",
        "1.txt:4: the class 9",
        "1.txt:5: the point first_end is outside the photo: 1.2, 0.5",
        "1.txt:6: the box is outside",
        "1.txt:7: the box has no area",
        "1.txt:8: the box is outside",
        "2.jpg is empty",
        "the image oak/3.jpg is missing",
        "oak are split between train and val",
    )
    assert (report["labels"]["twig"], report["labels"]["leaf"]) == (2, 0)
    assert "Nothing was imported" in run("dataset", "import", tmp_path, "--out", tmp_path / "own").stderr
    assert not (tmp_path / "own").exists()


def test_check_names_each_fault_of_a_coco_file(tmp_path):
    good = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9]}
    faults = [
        {"image_id": 5},
        {"category_id": 2},
        {"bbox": [1, 2, 3]},
        {"keypoints": [1, 1, 2]},
        {"keypoints": [1, 99, 2] * 3},
    ]
    images = [
        {"id": number, "file_name": name, "width": 64, "height": 48}
        for number, name in enumerate(["../up.jpg", "a.jpg"])
    ]
    coco = {
        "images": images,
        "categories": [{"id": 1, "name": "leaf"}],
        "annotations": [good | fault for fault in faults],
    }
    expect_problems(
        write(tmp_path / "coco.json", json.dumps(coco)),
        "'../up.jpg' must be named by a path inside",
        "annotations[0]: there is no image",
        "annotations[1]: there is no category",
        "annotations[2]: bbox",
        "annotations[3]: 3 numbers",
        "annotations[4]: the point centre is outside",
        "a.jpg is missing",
    )


def test_check_names_each_fault_of_our_own_labels(tmp_path):
    labelled(tmp_path / "1.jpg")
    assert "1 photo, 1 confirmed\n  twig             1" in run("dataset", "check", tmp_path).stdout
    labelled(tmp_path / "2.jpg")
    file = tmp_path / "2.jpg.kunugi.json"
    file.write_text(file.read_text().replace("[0.3,0.3,2]", "[0.3,1.5,2]"))
    labelled(tmp_path / "3.jpg", [TWIG.model_copy(update={"on": ("gone",)})]).unlink()
    expect_problems(
        tmp_path, "2.jpg.kunugi.json: labels[0].points[0][1]", "3.jpg is missing", "t rests on gone"
    )


@pytest.mark.parametrize("command", [("annotate",), ("dataset", "check")])
def test_an_empty_or_missing_folder_is_explained(tmp_path, command):
    for folder in (tmp_path, tmp_path / "missing"):
        outcome = run(*command, folder)
        assert (outcome.exit_code, str(folder) in outcome.stderr) == (1, True)
