"""Placing further photos in a scene, with true labels standing in for the detector."""

from dataclasses import replace

import numpy as np
import pytest

from kunugi.evaluation.ground_truth import GroundTruth, true_prediction
from kunugi.vision.association.tracks import match
from kunugi.vision.cameras.focal import starting_focals
from kunugi.vision.cameras.pinhole import rodrigues
from kunugi.vision.reconstruction.incremental import Reconstruction, _registered


@pytest.mark.parametrize("axis", [(1, 0, 0), (0, 1, 0)])
def test_the_far_side_is_placed_in_a_scene_that_leans(rendered, axis):
    truth = GroundTruth(rendered[0])
    every = [true_prediction(example) for example in truth.examples.values()]
    near, cameras = every[:4], truth.cameras(every[:4])
    cameras = replace(cameras, rotations=cameras.rotations @ rodrigues(np.radians(24) * np.array(axis)))
    leaning = Reconstruction(near, cameras, match(near, cameras, 2.5, thorough=False))
    scene = _registered(leaning, every[4:], next(starting_focals(every)))
    assert len(scene.predictions) == 12
    assert truth.camera_errors(scene.predictions, scene.cameras).max() < 3
