"""Label files: reading, checking, exporting and packing them, and what training makes of them."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from labelled import LANTERN, TWIG, TWIG_LINE, contents, labelled, run, write
from PIL import ExifTags, Image
from scripted import PLACES, READER, TREE, photo

from kunugi.datasets.labels.examples import find_examples, opened, photo_sets, scanned_box, true_tree
from kunugi.datasets.labels.exporting import export_labels, held_back
from kunugi.datasets.labels.importing import import_labels
from kunugi.datasets.labels.sidecar import KINDS, LabelError, label_file, read_labels, write_labels
from kunugi.datasets.scan.box_format import read_box
from kunugi.scoring import load_tree
from kunugi.vision.detection import layout
from kunugi.web.labelling.album import Album

FILES = Path(__file__).parents[1] / "files"


def test_classes_are_in_the_detectors_order():
    assert KINDS == layout.KINDS


def test_label_files_of_the_first_release_give_their_examples(tmp_path):
    folder = shutil.copytree(FILES / "labels-format-1", tmp_path / "oak")
    for bearing in (0, 120):
        write(folder / f"{bearing}.jpg", photo(bearing))
    [example] = find_examples(tmp_path)
    assert (example.path.name, len(example.kinds), example.seen.sum()) == ("0.jpg", 13, 13 * 3 - 1)
    assert len(find_examples(tmp_path, confirmed_only=False)) == 2


def test_a_hidden_point_is_not_asked_of_the_detector(tmp_path):
    path = labelled(tmp_path / "oak" / "1.jpg", [TWIG, LANTERN])
    write(label_file(path), label_file(path).read_text().replace(",", ",\r\n").encode("utf-8-sig"))
    write(tmp_path / "oak" / "._1.jpg.kunugi.json", b"\0litter")
    [example] = find_examples(tmp_path)
    assert example.seen.tolist() == [[True, False, False], [True, False, True]]
    assert example.holders.tolist() == [[-1, -1], [0, 0]]
    assert example.points[1].tolist() == [[144, 96], [144, 72], [144, 120]]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"labels"', '"Labels"', "Labels: there is no such key"),
        ('"on"', '"On"', "labels[0].On: there is no such key"),
        ('"kind":"twig"', '"kind":"nest"', "light, a nest, cannot rest on t, a nest"),
        ('"on":["trunk"]', '"on":["t","trunk"]', "t, a twig, cannot rest on t and trunk"),
        ('"kind":"twig"', '"kind":"trunk"', "t, a trunk, cannot rest on trunk"),
        ('"on":["trunk"]', '"on":["light"]', "light and t rest on each other"),
    ],
)
def test_what_fails_the_check_is_not_trained_on_exported_or_packed(tmp_path, old, new, words):
    file = label_file(
        labelled(tmp_path / "own" / "1.jpg", [TWIG, LANTERN.model_copy(update={"kind": "nest"})])
    )
    file.write_text(file.read_text().replace(old, new))
    for command, *options in (
        ["check"],
        ["export", "--out", tmp_path / "out"],
        ["pack", "--out", tmp_path / "out.zip", "--licence", "CC0-1.0"],
    ):
        outcome = run("dataset", command, tmp_path / "own", *options)
        assert (outcome.exit_code, words in outcome.output) == (1, True)
    with pytest.raises(LabelError, match=r"1\.jpg\.kunugi\.json"):
        find_examples(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["own"]


@pytest.fixture
def oak(tmp_path):
    """Three photos with the model's labels, of which two are confirmed."""
    paths = [write(tmp_path / "own" / "oak" / f"{bearing}.jpg", photo(bearing)) for bearing in (0, 70, 200)]
    list(Album(tmp_path).propose(READER))
    for path in paths[:2]:
        write_labels(path, read_labels(path).model_copy(update={"confirmed": True}))
    return paths[0].parent


def test_confirmed_labels_give_the_true_tree_whichever_way_round_a_shimenawa_was_set(oak):
    for path in oak.glob("*.kunugi.json"):
        path.write_text(path.read_text().replace('["twig2","twig3"]', '["twig3","twig2"]'))
    pieces = {piece.id: piece for piece in true_tree(oak).pieces}
    assert {name: (one.kind, one.on) for name, one in pieces.items()} == {
        one.id: (one.kind, one.on) for one in TREE.pieces
    }
    ends = np.array(PLACES["shimenawa1"].ends)
    assert pieces["shimenawa1"].bearings == pytest.approx(
        np.degrees(np.arctan2(ends[:, 1], ends[:, 0])) % 360, abs=0.2
    )
    write(oak / "truth.json", '{"format": 1, "pieces": []}')
    assert (true_tree(oak).pieces, photo_sets(oak.parent)) == ((), [oak])


def test_labels_that_make_no_whole_tree_give_no_truth(tmp_path):
    labelled(tmp_path / "unset" / "1.jpg", [TWIG.model_copy(update={"on": ()})])
    labelled(tmp_path / "unconfirmed" / "1.jpg", confirmed=False)
    for name in "ab":
        labelled(tmp_path / "apart" / f"{name}.jpg", [TWIG.model_copy(update={"id": name})])
    assert photo_sets(tmp_path) == []


def test_a_contribution_holds_all_that_training_needs_and_nothing_private(oak, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "SECRET"
    write(oak / "0.jpg", photo(0, exif=exif, comment="SECRET"))
    labelled(tmp_path / "own" / "SECRET" / "SECRET.png", [TWIG.model_copy(update={"on": ()})])
    labelled(tmp_path / "own" / "SECRET" / "2.jpg", confirmed=False)
    box, out = FILES / "box-format-1", tmp_path / "gift.zip"
    arguments = ("dataset", "pack", tmp_path / "own", "--box", box, "--out", out, "--credit", "Zoë")
    assert run(*arguments).exit_code == 2
    outcome = run(*arguments, "--license", "cc-by-4.0")
    assert ("2, 1 with a truth.json" in outcome.stdout, "Photos left out" in outcome.stderr) == (True, True)
    assert "exists" in run(*arguments, "--licence", "CC0-1.0").stderr
    assert "3 photos, 3 confirmed" in run("dataset", "check", out).stdout
    with opened(out) as folder:
        files = contents(folder)
        assert not any(b"SECRET" in name.encode() + content for name, content in files.items())
        assert all(words in files["LICENCE.txt"].decode() for words in ("licenses/by/4.0", "Zoë"))
        [tree] = photo_sets(folder)
        assert (load_tree(tree / "truth.json"), len(list(tree.glob("*.jpg")))) == (true_tree(oak), 3)
        assert [len(example.kinds) for example in find_examples(folder)] == [14, 14, 1]
        assert read_box(scanned_box(folder))[0] == read_box(box)[0]
    assert not folder.exists()
    assert run("dataset", "import", out, "--out", tmp_path / "theirs").exit_code == 0
    assert read_labels(tmp_path / "theirs/trees/tree-001/photo-01.jpg") == read_labels(oak / "0.jpg")
    assert true_tree(tmp_path / "theirs/trees/tree-001") == true_tree(oak)


def test_one_packed_tree_is_counted_as_a_number(oak, tmp_path):
    outcome = run("dataset", "pack", oak, "--out", tmp_path / "one.zip", "--licence", "CC0-1.0")
    assert "trees        1, 1 with a truth.json" in outcome.stdout


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("../up.txt", "", "outside itself"),
        ("contribution.json", '{"format": 2}', "newer Kunugi"),
        ("a.jpg.kunugi.json", "{", "gift.zip/a.jpg"),
    ],
)
def test_a_bad_zip_is_refused_by_its_own_name(tmp_path, name, content, words):
    with zipfile.ZipFile(tmp_path / "gift.zip", "w") as archive:
        archive.writestr(name, content)
    outcome = run("dataset", "import", tmp_path / "gift.zip", "--out", tmp_path / "own")
    assert (outcome.exit_code, words in outcome.stderr.replace("\\", "/")) == (1, True)


def test_the_models_own_layout_is_exported(oak, tmp_path):
    assert run("dataset", "export", oak.parent, "--out", tmp_path / "out", "--layout", "model").exit_code == 0
    config = yaml.safe_load((tmp_path / "out/data.yaml").read_text())
    assert (config["train"], len(config["names"]), config["kpt_shape"]) == ("images/train", 13, [9, 3])
    rows = np.loadtxt(tmp_path / "out/labels/train/oak/0.txt")
    # 14 pieces; then 10 joints, a hook, a shimenawa's two ends, and the trunk's two.
    assert rows.shape == (14 + 15, 5 + 27)


def test_the_models_own_layout_passes_the_check_and_is_not_imported(oak, tmp_path):
    run("dataset", "export", oak.parent, "--out", out := tmp_path / "out", "--layout", "model")
    report = json.loads(run("dataset", "check", out, "--json").stdout)
    assert (report["problems"], report["warnings"], report["labels"]["leaf"]) == ([], [], 14)
    assert "cannot be imported" in run("dataset", "import", out, "--out", tmp_path / "back").stderr
    write(out / "labels/train/oak/0.txt", "6 .5 .5 .1 .1\n" + "13 .5 .5 .1 .1")
    expect_problems(out, "0.txt:1: 5 numbers", "0.txt:2: the class 13")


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
    assert [
        labels.confirmed for labels in import_labels(tmp_path / "coco", tmp_path / "back").labels.values()
    ] == [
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
        "annotations[0]: there is no image",
        "annotations[1]: there is no category",
        "annotations[2]: bbox",
        "annotations[3]: 3 numbers",
        "annotations[4]: the point centre is outside",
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


def test_the_manuals_label_file_is_valid(tmp_path):
    page = (FILES.parents[1] / "docs" / "labelling.md").read_text(encoding="utf-8")
    write(label_file(tmp_path / "1.jpg"), page.partition("```json")[2].partition("```")[0])
    assert read_labels(tmp_path / "1.jpg").labels[0].points == TWIG.points
