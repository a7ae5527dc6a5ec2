import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.datasets.examples import simulated_examples
from kunugi.datasets.labels.examples import find_examples
from kunugi.datasets.simulator.growth import LOWEST, grow
from kunugi.datasets.simulator.invention import invent_box
from kunugi.datasets.simulator.synth import Recipe, synthesise
from kunugi.scoring import load_tree


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.booleans())
def test_every_seed_grows_a_legal_tree_whose_pieces_touch_their_supports(seed, odd):
    rng = np.random.default_rng(seed)
    box = invent_box(rng, odd_from=[] if odd else None)
    growth = grow(rng, box)
    tree = growth.tree()  # which checks the rules of placement
    counts = Counter(piece.kind for piece in tree.pieces)
    assert counts.pop("twig", 0) <= 15 and max(counts.values(), default=0) <= 12
    slotted = sum(piece.kind in ("twig", "leaf") and piece.on == ("trunk",) for piece in tree.pieces)
    assert slotted + tree.free_trunk_notches == sum(len(sheet.notches) for sheet in box.of_kind("trunk"))
    for piece in growth.placed:
        assert piece.id == "trunk" or piece.cloud[:, 2].min() >= LOWEST
        for support, contact in zip(piece.on, piece.contacts, strict=True):
            holder = np.vstack([other.cloud for other in growth.placed if other.id == support])
            assert np.linalg.norm(holder - contact, axis=1).min() < 8
            if piece.shape.kind in ("twig", "leaf"):
                tilts = [abs(piece.normal @ other.normal) for other in growth.placed if other.id == support]
                assert min(tilts) < 0.25


def test_boxes_differ_from_seed_to_seed():
    boxes = [invent_box(np.random.default_rng(seed)) for seed in range(8)]
    assert len({round(box.of_kind("twig")[0].outline.area) for box in boxes}) == 8
    assert len({sum(len(sheet.notches) for sheet in box.of_kind("trunk")) for box in boxes}) > 2
    assert {box.bare for box in boxes} == {True, False}


def test_a_seed_gives_the_same_photos_again(tmp_path):
    one, other = (tree for name in "ab" for tree in synthesise(tmp_path / name, Recipe(1, 320), range(5, 6)))
    for name in ("photo-01.jpg", "truth.json", "scene.json"):
        assert (one / name).read_bytes() == (other / name).read_bytes()


def test_labels_are_where_the_stored_cameras_put_the_pieces(rendered):
    scene = json.loads((rendered[0] / "scene.json").read_text())
    assert set(scene["places"]) == {
        "trunk",
        *(piece.id for piece in load_tree(rendered[0] / "truth.json").pieces),
    }
    for photo in scene["photos"].values():
        camera = photo["camera"]
        seen = (np.array(list(scene["places"].values())) - camera["eye"]) @ np.transpose(camera["rotation"])
        pixels = seen[..., :2] / seen[..., 2:] * camera["focal"] + np.array(photo["size"]) / 2
        assert pixels == pytest.approx(
            np.array([piece["points"] for piece in photo["pieces"].values()]), abs=0.2
        )


def test_most_pieces_show_but_some_are_hidden(rendered):
    seen = np.concatenate(
        [example.seen[:, 0] for folder in rendered for example in simulated_examples(folder)]
    )
    assert 0.7 < seen.mean() < 0.995


def test_synth_writes_a_yolo_data_set_with_empty_scenes(tmp_path):
    arguments = [
        "synth",
        "--out",
        str(tmp_path),
        "--trees",
        "4",
        "--photos",
        "2",
        "--size",
        "320",
        "--empty",
        "0.5",
    ]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    assert {bool(len(example.kinds)) for example in find_examples(tmp_path)} == {True, False}
    splits = [(tmp_path / f"{split}.txt").read_text().split() for split in ("train", "val")]
    assert sorted(map(len, splits)) == [2, 6]
    assert not {path.split("/")[2] for path in splits[0]} & {path.split("/")[2] for path in splits[1]}
    rows = [
        line.split() for file in tmp_path.glob("labels/*/*.txt") for line in file.read_text().splitlines()
    ]
    assert rows and all(len(row) == 14 and all(0 <= float(number) <= 2 for number in row[1:]) for row in rows)
