"""The views of true cameras, the peaks in which their heat meets, and the network's file."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kunugi.evaluation.ground_truth import GroundTruth, true_prediction
from kunugi.vision.cameras.pinhole import lengths
from kunugi.vision.detection import layout as at
from kunugi.vision.detection.prediction import LEAST_SCORE
from kunugi.vision.fusion.network import FORMAT, load_network
from kunugi.vision.fusion.peaks import peaks_of
from kunugi.vision.fusion.views import Views


@pytest.fixture(scope="module")
def truth(rendered):
    return GroundTruth(rendered[0])


@pytest.fixture(scope="module")
def photos(truth):
    return list(map(true_prediction, truth.examples.values()))


@pytest.fixture(scope="module")
def views(truth, photos):
    return Views.of(photos, truth.cameras(photos))


@given(st.tuples(st.floats(-2, 2), st.floats(-2, 2), st.floats(0, 4)))
def test_a_place_is_found_again_from_any_view_and_moves_as_its_jacobian_says(views, place):
    place, step = np.array([place]), np.array([0.01, -0.02, 0.015])
    positions, depths = views.project(place)
    assert np.abs(views.unproject(np.arange(len(views))[:, None], positions, depths) - place).max() < 1e-3
    assert views.project(place + step)[0] - positions == pytest.approx(
        views.jacobians(place) @ step, abs=0.05
    )


def test_heat_too_faint_for_a_detection_still_gives_a_piece_its_depth(truth, photos):
    faint = [replace(one, maps=replace(one.maps, scores=one.maps.scores * LEAST_SCORE)) for one in photos]
    assert not any(len(one.detections.labels) for one in faint)
    views = Views.of([photos[0], *faint[1:]], truth.cameras(photos))
    shown = (truth.kinds == at.TWIG).nonzero()[0]
    shown = shown[truth.examples[photos[0].name].seen[shown, 0]]
    gaps = lengths(truth.places[shown, :1] * views.height - peaks_of(views, at.TWIG)[0][: 2 * len(shown)])
    assert (gaps.min(axis=1) < 0.12).mean() >= 0.8


@pytest.mark.parametrize("stated", [{}, {"format": FORMAT + 1}])
def test_weights_of_another_format_are_refused(tmp_path, stated):
    np.savez(tmp_path / "other.npz", **load_network().weights, **stated)
    with pytest.raises(ValueError, match=f"not of format {FORMAT}"):
        load_network(tmp_path / "other.npz")
