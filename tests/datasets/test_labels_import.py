"""Imports, from files laid out as CVAT, Label Studio and Roboflow write them."""

import json
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
import yaml
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from labelled import LANTERN, TWIG, TWIG_LINE, by_id, contents, labelled, run, shape, write
from pictures import picture
from PIL import ExifTags, Image
from scripted import photo

from kunugi.datasets.labels.backups import restore
from kunugi.datasets.labels.check import valid_labels
from kunugi.datasets.labels.exporting import export_labels
from kunugi.datasets.labels.importing import import_labels
from kunugi.datasets.labels.sidecar import KINDS, Label, PhotoLabels, read_labels

POINTS = ["centre", "first_end", "second_end"]
HASH = "0f" * 16


@pytest.fixture
def own(tmp_path):
    """A confirmed photo with a twig and a lantern, beside another tree's photo of the same name."""
    labelled(tmp_path / "own" / "ash" / "my tree.jpg", seed=1)
    return labelled(tmp_path / "own" / "oak" / "my tree.jpg", [TWIG, LANTERN])


@pytest.fixture
def take_in(tmp_path):
    """Writes a data set, and imports it. A picture stands for itself, and a dict for JSON."""

    def take_in(files, *options, out="own"):
        for name, content in files.items():
            path = write(
                tmp_path / "set" / name,
                json.dumps(content)
                if isinstance(content, dict)
                else content
                if isinstance(content, str)
                else b"",
            )
            if isinstance(content, Image.Image):
                content.save(path, exif=content.getexif())
        return run("dataset", "import", tmp_path / "set", "--out", tmp_path / out, "--replace", *options)

    return take_in


def coco(name, labels, points=POINTS, size=(320, 240), hull=False, **more):
    """`points` names them in the order in which they are written."""
    annotations = []
    for label in labels:
        placed = np.array([point or (0, 0, 0) for point in label.points]) * (*size, 1)
        shown = placed[placed[:, 2] > 0, :2]
        low, high = (shown.min(axis=0), shown.max(axis=0)) if hull else np.reshape(label.box, (2, 2)) * size
        keypoints = [placed[POINTS.index(point)] for point in points]
        annotations.append(
            {
                "image_id": 1,
                "category_id": 9 - KINDS.index(label.kind),
                "bbox": [*low, *(high - low)],
                "keypoints": np.ravel(keypoints).tolist(),
            }
        )
    categories = [{"id": 9 - at, "name": kind.title(), "keypoints": points} for at, kind in enumerate(KINDS)]
    image = {"id": 1, "file_name": name, "width": size[0], "height": size[1]}
    return {"images": [image], "categories": categories, "annotations": annotations, **more}


def yolo(labels, classes=KINDS, order=(0, 1, 2), hidden=1):
    lines = []
    for label in labels:
        low, high = np.reshape(label.box, (2, 2))
        points = [
            (*point[:2], max(point[2], hidden)) if (point := label.points[at]) else (0, 0, 0) for at in order
        ]
        lines.append(
            " ".join(
                f"{number:g}"
                for number in (classes.index(label.kind), *(low + high) / 2, *high - low, *np.ravel(points))
            )
        )
    return "\n".join(lines)


def moved(label, by, **update):
    points = tuple(point and (point[0] + by, *point[1:]) for point in label.points)
    return label.model_copy(
        update={"box": tuple(np.add(label.box, (by, 0, by, 0))), "points": points, **update}
    )


BOTH, SORTED = [TWIG, LANTERN], sorted(KINDS)
NOTES = {"categories": [{"id": at, "name": kind, "keypoints": POINTS} for at, kind in enumerate(SORTED)]}
UNEDITED = {
    "CVAT, COCO keypoints": {
        "annotations/person_keypoints_default.json": coco("oak/my tree.jpg", BOTH, POINTS[::-1], hull=True),
        "images/default/oak/my tree.jpg": picture(),
    },
    "CVAT, YOLO 1.1 without images": {
        "obj.names": "\n".join(SORTED),
        "train.txt": "data/obj_train_data/oak/my tree.jpg",
        "obj_train_data/oak/my tree.txt": yolo(BOTH, SORTED, order=()),
    },
    "Label Studio, YOLO": {
        "classes.txt": "\n".join(KINDS),
        "notes.json": NOTES,
        "images/1a2b3c4d-my_tree.jpg": picture(),
        "labels/1a2b3c4d-my_tree.txt": yolo(BOTH, SORTED, hidden=2),
    },
    "Label Studio, COCO": {
        "result.json": coco("..\\..\\media\\upload\\4\\1a2b3c4d-my_tree.jpg", BOTH, points=[]),
        "images/1a2b3c4d-my_tree.jpg": picture(),
    },
    "Roboflow, COCO, stretched": {
        "README.roboflow.txt": "The dataset includes 1 images.",
        "valid/_annotations.coco.json": coco(f"my-tree_jpg.rf.{HASH}.jpg", BOTH, size=(640, 640)),
        f"valid/my-tree_jpg.rf.{HASH}.jpg": picture().resize((640, 640)),
    },
    "text beside a renamed image, in a folder from unzipping": {
        "export/data.yaml": yaml.safe_dump({"names": SORTED, "kpt_names": ["Tip", "center", "first-end"]}),
        "export/images/frame_000.png": picture(),
        "export/images/frame_000.txt": yolo(BOTH, SORTED, order=(2, 0, 1)),
    },
}


@pytest.mark.parametrize("tool", UNEDITED)
def test_labels_that_were_not_edited_come_back_unchanged(own, take_in, tool):
    before = contents(own.parents[1])
    outcome = take_in(UNEDITED[tool])
    assert (outcome.exit_code, outcome.stderr) == (0, "")
    assert contents(own.parents[1]) == before


def test_a_skeleton_that_was_moved_takes_its_box_along_and_a_new_one_gets_a_box(own, take_in):
    new = moved(LANTERN, 0.4)
    outcome = take_in({"a.json": coco("oak/my tree.jpg", [TWIG, moved(LANTERN, 0.02), new], hull=True)})
    labels = by_id(own)
    assert (labels["light"].on, labels["light"].box) == (
        ("t",),
        pytest.approx((0.42, 0.3, 0.52, 0.5), abs=0.001),
    )
    assert labels["lantern1"].box == pytest.approx(new.box, abs=0.011)
    assert "estimated the boxes" in outcome.stderr


def test_what_an_import_changes_is_told_and_can_be_had_back(own, take_in):
    before = read_labels(own)
    outcome = take_in({"a.json": coco("oak/my tree.jpg", [moved(LANTERN, 0, kind="nest")])})
    assert all(
        words in outcome.stderr
        for words in ("light is now a nest", "no longer labels t", "supports of light")
    )
    assert [(label.id, label.on) for label in read_labels(own).labels] == [("light", ())]
    once = read_labels(own)
    take_in({"a.json": coco("oak/my tree.jpg", [TWIG])})
    for expected in (once, before):
        assert run("dataset", "restore", own.parents[1]).exit_code == 0
        assert read_labels(own) == expected
    assert "no import to undo" in run("dataset", "restore", own.parents[1]).stderr


def visible(folder):
    return {name: content for name, content in contents(folder).items() if name[0] != "."}


def test_restore_undoes_the_last_import_though_it_only_added(own, take_in):
    first = visible(own.parents[1])
    take_in({"a.json": coco("oak/my tree.jpg", [TWIG])})
    second = visible(own.parents[1])
    take_in({"a.json": coco("elm/1.jpg", BOTH), "elm/1.jpg": picture(7), "elm/truth.json": {"pieces": []}})
    added = {name: content for name, content in visible(own.parents[1]).items() if name not in second}
    assert (first != second, len(added)) == (True, 3)
    assert "Removed" in run("dataset", "restore", own.parents[1]).stdout
    assert visible(own.parents[1]) == second
    assert contents(next(own.parents[1].glob(".kunugi-replaced/*-undone"))) == added
    run("dataset", "restore", own.parents[1])
    assert visible(own.parents[1]) == first


@settings(max_examples=10)
@given(st.lists(st.tuples(st.integers(0, 2), st.sampled_from([[TWIG], [LANTERN], BOTH])), max_size=4))
def test_each_restore_goes_back_one_import_that_changed_anything(imports):
    with TemporaryDirectory() as scratch:
        own, states = Path(scratch, "own"), [{}]
        for number, labels in imports:
            picture(number).save(Path(scratch, f"{number}.jpg"))
            source = write(Path(scratch, "a.json"), json.dumps(coco(f"{number}.jpg", labels)))
            import_labels(source, own, replace=True)
            states += [] if visible(own) == states[-1] else [visible(own)]
        for earlier in reversed(states[:-1]):
            restore(own)
            assert visible(own) == earlier


@pytest.mark.parametrize("to", ["yolo-pose", "yolo-detect", "coco"])
def test_unconfirmed_labels_come_back_unconfirmed_with_their_game(tmp_path, to):
    own = shutil.copytree(Path(__file__).parents[1] / "files" / "labels-7e2fc80", tmp_path / "own")
    labelled(own / "train" / "proposed.jpg", confirmed=False)

    def state(folder):
        return {
            photo.relative_to(folder): (one.confirmed, one.game, {(a.id, a.on, a.source) for a in one.labels})
            for photo, one in valid_labels(folder).items()
        }

    before = state(own)
    assert run("dataset", "export", own, "--out", tmp_path / "set", "--format", to, "--all").exit_code == 0
    for out in (tmp_path / "new", own):
        assert run("dataset", "import", tmp_path / "set", "--out", out, "--replace").exit_code == 0
        assert state(out) == before


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name")
def test_a_photo_whose_name_is_not_utf_8_makes_the_round_trip(tmp_path):
    labelled(tmp_path / "own" / os.fsdecode(b"ch\xeane.jpg"))
    export_labels(tmp_path / "own", tmp_path / "set", "yolo-pose", 0)
    [back] = import_labels(tmp_path / "set", tmp_path / "new").labels.values()
    assert back == PhotoLabels(confirmed=True, labels=[TWIG])


def test_an_unconfirmed_photo_of_our_export_stays_so_under_another_name(tmp_path):
    labelled(tmp_path / "own" / "1.jpg", confirmed=False)
    export_labels(tmp_path / "own", tmp_path / "set", "yolo-pose", 0, confirmed_only=False)
    for file in list((tmp_path / "set").rglob("1.*")):
        file.rename(file.with_stem("2"))
    [back] = import_labels(tmp_path / "set", tmp_path / "new").labels.values()
    assert not back.confirmed


def test_a_doubtful_match_is_named(own, take_in):
    outcome = take_in({"a.json": coco("oak/my tree.jpg", [TWIG, moved(LANTERN, 0.05)])})
    assert "is taken to be light" in outcome.stderr
    upside_down = yolo([TWIG]) + "\n" + yolo([moved(LANTERN, 0.05)], order=(0, 2, 1))
    files = {"classes.txt": "\n".join(KINDS), "oak/my tree.txt": upside_down}
    assert "the ends of light have changed places" in take_in(files).stderr


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            {"data.yaml": "names: [twig]", "images/oak/my tree.jpg": picture()},
            "No labels were found for oak/my tree.jpg",
        ),
        ({"a.json": coco("oak/my tree.jpg", [])}, "No labels were found"),
        ({"notes.json": NOTES, "labels/oak/my tree.txt": ""}, "No labels were found"),
        ({"labels/oak/my tree.txt": yolo(BOTH, SORTED[::-1])}, "Name the classes in a classes.txt"),
        (
            {"classes.txt": "twig", "data.yaml": "names: [leaf]", "labels/oak/my tree.txt": ""},
            "name the classes differently",
        ),
        (
            {"classes.txt": "\n".join(KINDS), "labels/oak/my tree.txt": yolo(BOTH, order=(1, 0, 2))},
            "points in another order",
        ),
        (
            {"a.json": json.dumps(coco("oak/my tree.jpg", BOTH)).replace("first_end", "nose")},
            "the points are named centre, nose",
        ),
        ({"a.json": coco("1a2b3c4d-my_tree.jpg", BOTH)}, "could be"),
        ({"a.json": coco("oak/my tree.jpg", BOTH), "oak/my tree.jpg": picture(2)}, "is another picture"),
        (
            {
                "a.json": coco(f"my-tree_jpg.rf.{HASH}.jpg", BOTH),
                f"my-tree_jpg.rf.{HASH}.jpg": picture().rotate(180),
            },
            "cropping, padding or augmentation",
        ),
        (
            {"a.json": coco("/data/1.jpg", BOTH), "a/1.jpg": picture(3), "b/1.jpg": picture(4)},
            "could be a/1.jpg or b/1.jpg",
        ),
        ({"obj.names": "twig", "obj_train_data/oak/my tree.txt": ""}, "No labels were found"),
        (
            {"notes.json": NOTES, "new.jpg": picture(7), "new.txt": yolo([LANTERN], SORTED, (1, 2, 0))},
            "point 3 is the centre",
        ),
        (
            {
                "a.json": json.dumps(
                    coco("new.jpg", [LANTERN], ["first_end", "centre", "second_end"])
                ).replace('"first_end", "centre", "second_end"', '"1", "2", "3"'),
                "new.jpg": picture(7),
            },
            "point 2 is the centre",
        ),
        ({"project.json": "[{}]"}, "Export as YOLO or COCO"),
    ],
)
def test_an_import_that_could_do_damage_is_refused(own, take_in, files, words):
    before = contents(own.parents[1])
    outcome = take_in(files)
    assert (outcome.exit_code, words in outcome.stderr) == (1, True), outcome.output
    assert contents(own.parents[1]) == before


def test_no_label_file_is_not_an_empty_one(own, take_in):
    files = {
        "classes.txt": "twig",
        "oak/my tree.jpg": picture(),
        "oak/new.jpg": picture(5),
        "room/1.jpg": picture(6),
        "room/1.txt": "",
    }
    assert "No labels were found for oak/my tree.jpg, oak/new.jpg" in take_in(files).stderr
    assert (read_labels(own).labels, read_labels(own.with_name("new.jpg"))) == (BOTH, None)
    assert read_labels(own.parents[1] / "room" / "1.jpg") == PhotoLabels(confirmed=True, labels=[])
    assert "no longer labels t, light" in take_in({"oak/my tree.txt": ""}).stderr
    assert (read_labels(own).labels, read_labels(own).confirmed) == ([], False)


def test_label_studios_points_without_a_piece_are_left_out(own, take_in):
    content = coco("oak/my tree.jpg", BOTH, points=[])
    content["categories"].append({"id": 0, "name": "default", "keypoints": POINTS})
    content["annotations"].append(
        {"image_id": 1, "category_id": 0, "bbox": [1, 1, 0, 0], "keypoints": [1, 1, 2] * 3}
    )
    assert "YOLO export keeps the points" in take_in({"result.json": content}).stderr
    assert read_labels(own).labels == BOTH


def test_classes_without_names_are_not_confirmed(take_in, tmp_path):
    assert "classes are taken as" in take_in({"images/1.jpg": picture(), "labels/1.txt": TWIG_LINE}).stderr
    assert not read_labels(tmp_path / "own" / "1.jpg").confirmed


# How a camera stores an upright picture under each orientation that swaps its sides.
STORED = {
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize(
    ("drawn_on", "stated"), [("upright", "upright"), ("upright", "stored"), ("stored", "stored")]
)
@pytest.mark.parametrize("box", [(40, 40, 120, 80), (280, 40, 360, 80)])
def test_labels_stay_on_their_piece_in_a_turned_photo(take_in, tmp_path, orientation, drawn_on, stated, box):
    upright = Image.new("L", (400, 200))
    upright.paste(255, box)
    frames = {"upright": upright, "stored": upright.transpose(STORED[orientation])}
    frames["stored"].getexif()[ExifTags.Base.Orientation] = orientation
    left, top, right, bottom = frames[drawn_on].getbbox()
    content = coco("1.jpg", [TWIG], points=[], size=frames[stated].size)
    content["annotations"][0]["bbox"] = [left, top, right - left, bottom - top]
    files = {"a.json": content, "1.jpg": frames["stored"]}
    fits_both_ways = stated == "stored" and max(right, bottom) <= 200
    assert ("--drawn-on" in take_in(files).stderr) == fits_both_ways
    assert take_in(files, *["--drawn-on", drawn_on] * fits_both_ways).exit_code == 0
    assert take_in(files).exit_code == 0  # the earlier label now tells
    [label] = read_labels(tmp_path / "own" / "1.jpg").labels
    assert label.box == pytest.approx(np.divide(box, (400, 200) * 2))
    with Image.open(tmp_path / "own" / "1.jpg") as copy:
        assert (copy.point(lambda level: level > 128).getbbox(), dict(copy.getexif())) == (box, {})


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


@settings(max_examples=15, phases=[Phase.generate])  # shrinking takes minutes
@given(st.lists(any_label, max_size=5, unique_by=lambda label: label.id))
def test_a_round_trip_loses_nothing_that_the_format_can_hold(labels):
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        labels = [label.model_copy(update={"on": ()}) if label.kind == "trunk" else label for label in labels]
        labelled(root / "own" / "vieux chêne" / "1.jpg", labels)
        for to, held in (
            ("coco", lambda label: label),
            ("yolo-pose", lambda label: (label.kind, label.points)),
            ("yolo-detect", lambda label: shape(label)[:2]),
        ):
            export_labels(root / "own", root / to, to, val=0, confirmed_only=False)
            [back] = import_labels(root / to, root / "back" / to).labels.values()
            assert list(map(held, back.labels)) == list(map(held, labels))
            [home] = import_labels(root / to, root / "own", replace=True).labels.values()
            assert sorted(home.labels, key=lambda one: one.id) == sorted(labels, key=lambda one: one.id)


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


def test_classes_go_by_name_and_equal_names_in_two_splits_are_both_kept(tmp_path):
    write(tmp_path / "in" / "data.yaml", "names: [Nest, twig]")
    for split in ("train", "valid"):
        write(tmp_path / "in" / split / "images" / "1.JPG", photo(0))
        write(tmp_path / "in" / split / "labels" / "1.txt", "1 .5 .5 .2 .2 .5 .5 .4 .4 .6 .6")
    import_labels(tmp_path / "in" / "data.yaml", tmp_path / "own")
    for split in ("train", "valid"):
        assert by_id(tmp_path / "own" / split / "1.JPG.jpg")["twig1"].points[1:] == (
            (0.4, 0.4, 2),
            (0.6, 0.6, 2),
        )
