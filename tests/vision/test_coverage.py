"""What no photo shows is warned of and doubted. True labels stand in for the detector."""

from dataclasses import replace

import numpy as np
import pytest

from kunugi.evaluation.ground_truth import GroundTruth, true_prediction
from kunugi.scoring import score
from kunugi.scoring.answers import answer
from kunugi.scoring.pieces import KINDS
from kunugi.vision.advice import warnings_on
from kunugi.vision.pipeline import run


@pytest.fixture(scope="module")
def truth(rendered):
    return GroundTruth(rendered[1])


@pytest.fixture(scope="module")
def examples(truth):
    return list(truth.examples.values())[::2]


@pytest.fixture(scope="module")
def whole(examples):
    return run(list(map(true_prediction, examples)))


@pytest.fixture(scope="module")
def topless(examples):
    """The top third of the tree is out of every frame."""

    def cropped(one):
        shift = np.array([0, round(one.boxes[..., 1].min() + np.ptp(one.boxes[..., 1]) / 3)])
        with_third = np.r_[shift, 0]
        moved = {"notches": one.notches - with_third, "surface": one.surface - with_third}
        size = tuple(one.size - shift)
        return replace(one, size=size, boxes=one.boxes - shift, points=one.points - shift, **moved)

    return run([true_prediction(cropped(one)) for one in examples])


def test_a_crown_beyond_the_frames_is_known_to_hold_more(whole, topless):
    assert whole.evidence.cut < 0.3 and topless.evidence.cut > 0.5
    assert topless.evidence.hidden.sum() > 4 * whole.evidence.hidden.sum()
    assert any("cut off" in warning for warning in topless.reading.warnings)


def test_the_network_alone_can_warn_of_it(whole):
    scene, reading = whole.scene, whole.reading
    unseen = replace(reading.tree, pieces=())
    quiet, warned = (
        list(warnings_on(scene.predictions, scene, reading.views, unseen, cut)) for cut in (0.04, 0.12)
    )
    assert not quiet and "cut off in every photo" in warned[0]


@pytest.mark.parametrize(("share", "warned"), [(1 / 3, False), (1 / 2, True)])
def test_a_top_that_half_the_photos_just_lose_is_warned_of(whole, share, warned):
    scene, reading = whole.scene, whole.reading
    views, name = list(reading.views), reading.tree.pieces[0].id
    for number, view in enumerate(views[: round(len(views) * share)]):
        left, _, right, bottom = (mark := view.marks[name]).box
        views[number] = replace(
            view, marks={**view.marks, name: replace(mark, box=(left, -0.02, right, bottom))}
        )
    warnings = list(warnings_on(scene.predictions, scene, views, reading.tree, 0))
    assert any(f"cut off in {views[0].name}" in warning for warning in warnings) == warned


def test_counts_lessen_the_doubt_on_what_is_unseen(topless):
    def unsettled(tree, doubts):
        return score(tree, "lighting,green,singing,hallowed,colossus", doubts=doubts).unsettled

    tree, doubts, confirmed = topless.reading.tree, topless.reading.doubts, {}
    for kind in KINDS:
        number = sum(piece.kind == kind for piece in tree.pieces)
        tree, doubts, confirmed = answer(tree, doubts, confirmed, f"count:{kind}", number)
    assert unsettled(tree, doubts) < unsettled(topless.reading.tree, topless.reading.doubts)
