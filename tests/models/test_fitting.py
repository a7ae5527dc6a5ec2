"""The arithmetic of training: the quick convolution, and the graph network's fitting."""

import copy
import json

import numpy as np
import pytest
import torch
from trees import grow, many, maybe_absent

from kunugi.evaluation.ground_truth import GroundTruth, identify, true_prediction
from kunugi.models.detector.winograd import use_winograd
from kunugi.models.graph.cases import Case, prefilter_rows, reconstructions_of
from kunugi.models.graph.prior import fit_prior, read_games
from kunugi.models.graph.trainer import Trainer, fit, fit_prefilter
from kunugi.scoring import prior, score
from kunugi.scoring.setup import parse_game
from kunugi.vision.graph.features import Features
from kunugi.vision.graph.network import GraphNetwork, load_network, save_network, sigmoid
from kunugi.vision.graph.track_features import TrackFeatures


@pytest.mark.parametrize("size", [(12, 18), (9, 6), (7, 6)])
def test_winograd_gives_the_plain_convolution_and_its_gradients(size):
    torch.manual_seed(0)
    plain = torch.nn.Conv2d(5, 4, 3, padding=1, bias=False)
    use_winograd(quick := copy.deepcopy(plain))
    pixels, pull = torch.randn(2, 5, *size, requires_grad=True), torch.randn(2, 4, *size)
    assert type(quick) is not type(plain)
    torch.testing.assert_close(
        *(
            [one(pixels), *torch.autograd.grad(one(pixels), (pixels, one.weight), pull)]
            for one in (quick, plain)
        ),
        atol=2e-3,
        rtol=1e-3,
    )


def test_winograd_in_16_bits_stays_near_the_plain_convolution():
    torch.manual_seed(0)
    plain = torch.nn.Conv2d(128, 128, 3, padding=1, bias=False)
    use_winograd(quick := copy.deepcopy(plain))
    pixels, pull = torch.randn(1, 128, 8, 12, requires_grad=True), torch.randn(1, 128, 8, 12)
    with torch.autocast("cpu", torch.bfloat16):
        rough = quick(pixels.bfloat16()).float()
    got, wanted = (
        [output, *torch.autograd.grad(output, (pixels, one.weight), pull)]
        for output, one in ((rough, quick), (plain(pixels), plain))
    )
    assert all((one - other).norm() < 0.025 * other.norm() for one, other in zip(got, wanted, strict=True))


def test_a_true_piece_goes_to_one_track_only():
    misses = np.array([[0.2, 5], [0.3, 5], [5, 1.2]])
    assert identify(misses, np.zeros(3)).tolist() == [0, -1, -1]
    assert identify(misses, np.array([0, 0.3, 0])).tolist() == [-1, 0, -1]


@pytest.fixture(scope="module")
def read(rendered):
    ground_truth = GroundTruth(rendered[0])
    predictions = [true_prediction(example) for example in list(ground_truth.examples.values())[::3]]
    return TrackFeatures(next(reconstructions_of(predictions, ground_truth))), ground_truth


def test_fitting_can_go_on_from_the_shipped_network(read):
    shipped = load_network()
    features = Features.of(read[0], sigmoid(shipped.prefilter(read[0].alone)))
    again = Trainer.after(shipped, [Case.of(*read, shipped)]).finished()
    assert again.forward(features)[-1].presence == pytest.approx(
        shipped.forward(features)[-1].presence, abs=0.01
    )


def test_a_new_graph_network_learns_a_tree_and_keeps_it_when_saved(read, tmp_path):
    prefilter = fit_prefilter([prefilter_rows(*read)], steps=60)
    case = Case.of(*read, prefilter)
    trainer = Trainer.after(prefilter, [case])
    first, *_, last = fit(trainer, [case], 60)
    assert last < first / 3
    save_network(GraphNetwork({**prefilter.weights, **trainer.finished().weights}), tmp_path / "network.npz")
    presence = load_network(tmp_path / "network.npz").forward(case.features)[-1].presence
    real = identify(case.misses, sigmoid(presence)) >= 0
    assert presence[real].mean() > presence[~real].mean() + 2


def test_the_prior_learns_that_teams_reach_what_the_photos_leave_open(monkeypatch):
    def lanterns(count):
        return grow("t1:T t2:t1" + many("l", count, "t1"), free_trunk_notches=0)

    game, doubts = parse_game("lighting,green,singing,hallowed,colossus"), (maybe_absent("l7", 0.5),)
    expert, beginner = (
        list(read_games(level, lanterns(count), game, lanterns(7), doubts))[:1] * 2
        for level, count in (("expert", 7), ("beginner", 6))
    )
    for games, least, most in (
        (expert * 90 + beginner * 5, 0.85, 0.95),  # a beginner's game counts twice
        (expert * 30 + beginner * 35, 0.25, 0.35),
    ):
        levels = list(json.loads(fit_prior(games))["levels"].values())
        monkeypatch.setattr(prior, "load_levels", levels.copy)
        verdict = score(lanterns(7), game.cards, doubts=doubts).cards[0].conditions[1]
        assert least < abs(verdict.met - verdict.chance_wrong) < most
