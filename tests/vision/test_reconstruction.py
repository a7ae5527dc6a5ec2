"""Placing further photos in a scene, with true labels standing in for the detector."""

from dataclasses import replace

import numpy as np
import pytest

from kunugi.evaluation.ground_truth import GroundTruth, true_prediction
from kunugi.vision.association.tracks import match
from kunugi.vision.cameras.focal import starting_focals
from kunugi.vision.cameras.pinhole import TRUNK_ENDS, Cameras, rodrigues
from kunugi.vision.detection.layout import TRUNK
from kunugi.vision.reconstruction import incremental, pnp
from kunugi.vision.reconstruction.bundle_adjustment import upright
from kunugi.vision.reconstruction.incremental import Reconstruction, _registered, _reregistered


@pytest.fixture(scope="module")
def walk(rendered):
    truth = GroundTruth(rendered[0])
    return truth, [true_prediction(example) for example in truth.examples.values()]


def scene_of(predictions, cameras):
    return Reconstruction(predictions, cameras, match(predictions, cameras, 2.5, thorough=False))


@pytest.mark.parametrize(
    ("lean", "size"), [((24, 0, 0), 1), ((0, 24, 0), 1), ((35, 0, 0), 1), ((0, 35, 0), 1.7)]
)
def test_the_far_side_is_placed_in_a_scene_that_leans(walk, lean, size):
    truth, every = walk
    near = truth.cameras(every[:4])
    leaning = Cameras(near.rotations @ rodrigues(np.radians(lean)), near.translations * size, near.focals)
    scene = _registered(scene_of(every[:4], leaning), every[4:], next(starting_focals(every)))
    assert len(scene.predictions) == 12
    assert truth.camera_errors(scene.predictions, scene.cameras).max() < 3


def test_a_trunk_is_not_believed_to_lean_where_the_cameras_are_level(walk):
    truth, every = walk
    cameras = truth.cameras(every)
    trunk = next(track for track in match(every, cameras, 2.5) if track.kind == TRUNK)
    mistaken = replace(trunk, points=trunk.points @ rodrigues(np.radians([35, 0, 0])))
    assert upright(cameras, [mistaken]) is cameras


def test_a_photo_that_was_put_on_the_wrong_side_is_moved(walk):
    truth, every = walk
    six = every[::2]
    scene = _reregistered(scene_of(six, truth.cameras(six).swung(np.radians([0, 0, 120, 0, 0, 0]))))
    assert truth.camera_errors(scene.predictions, scene.cameras).max() < 3


@pytest.mark.parametrize("seeming", [0.4, 1, 1.3])
def test_a_photo_is_placed_though_its_trunk_seems_too_short_or_too_long(walk, monkeypatch, seeming):
    truth, (photo, *others) = walk
    camera, tracks = truth.cameras([photo])[0], scene_of(others, truth.cameras(others)).tracks
    foot, top = camera.project(TRUNK_ENDS)
    monkeypatch.setattr(pnp, "trunk_ends", lambda _: [np.array([foot, foot + (top - foot) * seeming])])
    monkeypatch.setattr(pnp.PnP, "_by_crown", pnp.PnP._by_trunk)
    found, share = pnp.PnP(tracks, photo).best(camera.focals)
    assert np.linalg.norm(found.centres - camera.centres) < 0.2
    assert share > pnp.SURE_SHARE


def test_other_photos_are_searched_when_the_first_ones_mislead(walk, monkeypatch):
    truth, every = walk
    starting_from, starts = incremental._starting_from, []

    def misled_twice(first, predictions, focals):
        starts.append(set(first))
        if len(starts) > 2:
            return starting_from(first, predictions, focals)
        return scene_of(every, truth.cameras(every).swung(np.arange(12.0) ** 2))

    monkeypatch.setattr(incremental, "_starting_from", misled_twice)
    scene = incremental.reconstruct(every)
    assert starts[0] | starts[-1] == set(scene.predictions) == set(every)
    assert truth.camera_errors(scene.predictions, scene.cameras).max() < 3
