import json
import tarfile
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from kunugi.cli import app
from kunugi.datasets.examples import simulated_examples
from kunugi.datasets.labels.examples import find_examples
from kunugi.datasets.model_layout import example_of, label_lines
from kunugi.datasets.simulator.artwork import artist_in
from kunugi.datasets.simulator.growth import LOWEST, grow
from kunugi.datasets.simulator.invention import invent_box
from kunugi.datasets.simulator.renderer import Camera
from kunugi.datasets.simulator.splits import SPLITS, split_of
from kunugi.datasets.simulator.synth import Recipe, synthesise
from kunugi.datasets.simulator.team import Team
from kunugi.scoring import load_tree, score
from kunugi.vision.detection.layout import NEST


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """A set of drawings in Iconify's format: two solid ones, a hairline and a blank."""
    bodies = {
        "leaf": '<ellipse cx="8" cy="8" rx="4" ry="7" fill="#0f0"/>',
        "hand": '<path d="M1 15L8 1L15 15z" fill="#00f"/>',
        "lamp": '<path d="M0 0L16 16" stroke="currentColor" stroke-width="0.3"/>',
        "nest": "<g/>",
    }
    folder = tmp_path_factory.mktemp("artist")
    (folder / "icons.json").write_text(
        json.dumps({"icons": {name: {"body": body} for name, body in bodies.items()}})
    )
    with tarfile.open(folder / "set.tgz", "w:gz") as package:
        package.add(folder / "icons.json", "package/icons.json")
    return folder / "set.tgz"


def test_only_drawings_that_would_hold_together_are_cut_out(archive):
    rng = np.random.default_rng(0)
    leaf = artist_in(archive).draw(rng, "leaf")
    assert leaf.aspect == pytest.approx(4 / 7, abs=0.05)
    assert tuple(leaf.picture[len(leaf.picture) // 2, leaf.picture.shape[1] // 2]) == (0, 255, 0, 255)
    for theme in ("lantern", "nest"):
        assert shapely.Polygon(artist_in(archive).draw(rng, theme).outline).area > 0.45


def test_the_splits_share_no_seed_and_no_artist():
    assert [split_of(seed).name for seed in (0, 899_999, 900_000, 1_000_000)] == [
        "train",
        "train",
        "validation",
        "test",
    ]
    artists = [artist for split in SPLITS.values() for artist in split.artists]
    assert len(set(artists)) == len(artists)


@given(st.floats(-0.08, 0.08), st.floats(-0.55, 0.55), st.floats(-0.4, 0.4))
def test_a_bent_lens_moves_pixels_as_it_moves_labels(distortion, x, y):
    pinhole = Camera(np.eye(3), np.zeros(3), 500, (640, 480))
    bent, point = replace(pinhole, distortion=distortion), np.array([x, y, 1])
    pixels = np.indices((640, 480)).T + 0.5
    spot = 255 * np.exp(-np.square(pixels - pinhole.project(point)).sum(axis=2) / 18)
    seen = bent.distort(spot.astype(np.uint8), cv2.INTER_CUBIC)
    assert np.average(pixels.reshape(-1, 2), 0, seen.ravel()) == pytest.approx(bent.project(point), abs=0.4)


def played(rng, box, level):
    team = Team(rng, box, level)
    team.play_game()
    return team


def test_better_teams_earn_more_and_their_trees_match_the_leftovers():
    boxes, totals = [invent_box(np.random.default_rng(seed)) for seed in range(4)], {}
    for level in ("beginner", "expert"):
        teams = [played(np.random.default_rng(seed), box, level) for seed, box in enumerate(boxes)]
        results = [
            score(one.growth.tree(), one.deal.cards, one.play.acorns, left=one.play.left) for one in teams
        ]
        assert not [warning for result in results for warning in result.warnings]
        totals[level] = np.mean([result.total for result in results])
    assert totals["beginner"] < 11 < 14 < totals["expert"]


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.booleans(), st.sampled_from([None, "beginner", "regular"]))
def test_every_seed_grows_a_legal_tree_whose_pieces_touch_their_supports(archive, seed, drawn, level):
    rng = np.random.default_rng(seed)
    box = invent_box(rng, artist=artist_in(archive) if drawn else None)
    growth = played(rng, box, level).growth if level else grow(rng, box)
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
    one, other = (tree for name in "ab" for tree in synthesise(tmp_path / name, Recipe(1, 320), range(6, 7)))
    for name in ("photo-01.jpg", "truth.json", "scene.json", "game.toml"):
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
        flat = seen[..., :2] / seen[..., 2:]
        pixels = (
            flat * (1 + camera["distortion"] * np.square(flat).sum(axis=-1, keepdims=True)) * camera["focal"]
            + np.array(photo["size"]) / 2
        )
        assert pixels == pytest.approx(
            np.array([piece["points"] for piece in photo["pieces"].values()]), abs=0.2
        )


def test_labels_in_the_models_layout_give_back_the_pieces_and_their_holders(rendered):
    example = simulated_examples(rendered[0])[0]
    rows = np.array([line.split() for line in label_lines(example).splitlines()], float)
    assert rows.shape[1] == 5 + 27 and {0, 5, 6, 10} <= set(rows[:, 0])
    again = example_of(
        example.path, example.size, rows[:, 0].astype(int), rows[:, 1:5], rows[:, 5:].reshape(-1, 9, 3)
    )
    kept = np.flatnonzero(example.seen[:, 0])
    assert again.kinds.tolist() == example.kinds[kept].tolist()
    assert again.points[:, 0] == pytest.approx(example.points[kept, 0], abs=0.05)
    named = (again.holders >= 0) & (again.kinds != NEST)[:, None]
    assert named.sum() > len(kept) / 2
    assert kept[again.holders[named]].tolist() == example.holders[kept][named].tolist()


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
