"""Finding the photos' cameras, with true labels standing in for the detector."""

from dataclasses import replace

import numpy as np
import pytest

from kunugi.evaluation.ground_truth import GroundTruth, true_prediction
from kunugi.vision.association.tracks import match
from kunugi.vision.cameras.pinhole import Cameras, rodrigues
from kunugi.vision.detection.layout import TRUNK
from kunugi.vision.reconstruction.bundle_adjustment import upright
from kunugi.vision.reconstruction.incremental import reconstruct
from kunugi.vision.reconstruction.pnp import SURE_SHARE, PnP

TOLERANCE = 2.5  # pixels


@pytest.fixture(scope="module")
def walk(rendered):
    truth = GroundTruth(rendered[0])
    return truth, [true_prediction(example) for example in truth.examples.values()]


def with_mistaken_trunk(example, length=1, lean=0):
    """The prediction of a photo in which the trunk's top is seen in the wrong place."""
    points, trunk = example.points.copy(), example.kinds.tolist().index(TRUNK)
    _, foot, top = points[trunk]
    top = foot + length * rodrigues(np.radians([0, 0, lean]))[:2, :2] @ (top - foot)
    points[trunk] = (foot + top) / 2, foot, top
    return true_prediction(replace(example, points=points))


@pytest.mark.parametrize(
    ("lean", "size"), [((24, 0, 0), 1), ((0, 24, 0), 1), ((35, 0, 0), 1), ((0, 35, 0), 1.7)]
)
def test_the_far_side_is_placed_once_a_leaning_scene_is_stood_upright(walk, lean, size):
    truth, every = walk
    near, far = every[:4], every[7]
    true = truth.cameras(near)
    leaning = Cameras(true.rotations @ rodrigues(np.radians(lean)), true.translations * size, true.focals)
    level = upright(leaning, match(near, leaning, TOLERANCE))
    assert level.centres[:, 2] == pytest.approx(true.centres[:, 2], abs=0.1)
    found, _ = PnP(match(near, level, TOLERANCE), far).best(truth.cameras([far])[0].focals)
    cameras = Cameras.stack([*(level[photo] for photo in range(len(near))), found])
    assert truth.camera_errors([*near, far], cameras).max() < 3


def test_a_trunk_is_not_believed_to_lean_where_the_cameras_are_level(walk):
    truth, every = walk
    cameras = truth.cameras(every)
    trunk = next(track for track in match(every, cameras, TOLERANCE) if track.kind == TRUNK)
    mistaken = replace(trunk, points=trunk.points @ rodrigues(np.radians([35, 0, 0])))
    assert upright(cameras, [mistaken]) is cameras


@pytest.mark.parametrize("length", [0.4, 1, 1.3])
def test_a_photo_is_placed_from_the_wrong_side_though_its_trunk_seems_too_short_or_too_long(walk, length):
    truth, (first, *others) = walk
    photo, camera = with_mistaken_trunk(truth.examples[first.name], length), truth.cameras([first])[0]
    wrong_side = truth.cameras([first]).swung(np.radians([120]))[0]
    found, share = PnP(match(others, truth.cameras(others), TOLERANCE), photo).best(camera.focals, wrong_side)
    assert np.linalg.norm(found.centres - camera.centres) < 0.2
    assert share > SURE_SHARE


@pytest.mark.parametrize("step", [1, 2])
def test_every_photo_is_placed_though_a_third_of_them_mistake_the_trunk(walk, step):
    truth, every = walk
    photos = [
        photo if number % 3 else with_mistaken_trunk(truth.examples[photo.name], 0.6, 25)
        for number, photo in enumerate(every[::step])
    ]
    scene = reconstruct(photos)
    assert set(scene.predictions) == set(photos)
    assert truth.camera_errors(scene.predictions, scene.cameras).max() < 3
