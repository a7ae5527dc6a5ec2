"""The arithmetic of training: the quick convolution, and the fusion network's fitting."""

import copy
import json

import numpy as np
import pytest
import torch
from trees import grow, many, maybe_absent

from kunugi.evaluation.ground_truth import GroundTruth, identify, true_prediction
from kunugi.models.detector.winograd import use_winograd
from kunugi.models.fusion.cases import cases_of
from kunugi.models.fusion.prior import fit_prior, read_games
from kunugi.models.fusion.trainer import Trainer, fit
from kunugi.scoring import prior, score
from kunugi.scoring.setup import parse_game
from kunugi.vision.fusion.layers import sigmoid
from kunugi.vision.fusion.network import forward, load_network, save_network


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


def test_a_true_piece_goes_to_one_guess_only():
    misses = np.array([[0.2, 5], [0.3, 5], [5, 1.2]])
    assert identify(misses, np.zeros(3)).tolist() == [0, -1, -1]
    assert identify(misses, np.array([0, 0.3, 0])).tolist() == [-1, 0, -1]


@pytest.fixture(scope="module")
def case(rendered, tmp_path_factory):
    truth = GroundTruth(rendered[0])
    predictions = [true_prediction(example) for example in list(truth.examples.values())[::3]]
    return max(
        cases_of(truth, predictions, tmp_path_factory.mktemp("rows")), key=lambda case: len(case.views)
    )


def decided(network, case):
    varied = case.varied(np.random.default_rng(0))
    return varied, forward(network, varied.views, varied.queries, varied.strengths)[1][-1]


def test_pytorch_and_numpy_run_the_same_network(case):
    shipped = load_network()
    trainer = Trainer({name: torch.tensor(weight) for name, weight in shipped.weights.items()})
    (_, read), (_, trained) = decided(shipped, case), decided(trainer, case)
    assert sigmoid(trained.presence.numpy()) == pytest.approx(sigmoid(read.presence), abs=0.02)
    assert trained.queries.places == pytest.approx(read.queries.places, abs=0.01)


def test_a_new_network_learns_a_tree_and_keeps_it_when_saved(case, tmp_path):
    save_network(fit(None, [case], 16, 2, tmp_path), tmp_path / "network.npz")
    network = load_network(tmp_path / "network.npz")
    assert network.weights.keys() == load_network().weights.keys()
    varied, last = decided(network, case)
    real = identify(varied.misses(last.queries)[0], sigmoid(last.presence)) >= 0
    assert last.presence[real].mean() > last.presence[~real].mean() + 2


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
