"""Fit the table of `scoring.prior` on readings of simulated games, by maximum likelihood.

Fitting on readings, and not on true trees alone, also makes up for the reader's bias: it misses pieces and
draws each support by itself, so its samples meet fewer conditions than the trees do.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ...evaluation.player import SEEN_CARDS, games_of, with_true_leftovers
from ...scoring import Tree
from ...scoring.doubts import Doubts
from ...scoring.leftovers import with_leftovers
from ...scoring.posterior import Samples, findings_of
from ...scoring.prior import BINS, MET_BIN, Level
from ...scoring.setup import Game
from ...vision.detection.prediction import Array

# By level: how far it shares each condition's own pattern of margins, and how much one of its games counts.
# Weak teams count for more, so that they are not flattered.
LEVELS = {"random": (0, 3), "beginner": (0.6, 2), "regular": (1, 1), "expert": (1.2, 1)}
# The table's logarithms are sums of these terms. Each has its shape, and a ridge penalty that is stronger
# for what is particular to one condition.
TERMS = {
    "share": ((len(LEVELS),), 0.5),
    "fullness": ((len(LEVELS), 2, BINS), 0.5),
    "by level": ((len(LEVELS), 1, 1, BINS), 0.5),
    "by condition": ((len(SEEN_CARDS), 3, BINS), 3),
    "met": ((len(SEEN_CARDS), 3, 1), 1.5),
    "met by level": ((len(LEVELS), len(SEEN_CARDS), 3, 1), 3),
}
LEVEL_WEIGHT = 0.5  # of the loss on the team's level, which keeps the levels apart
LEAST_CHANCE = 0.004  # that a true verdict gets, so that one which no sample has cannot swamp the loss
STEPS = 60


class ReadGame(NamedTuple):
    """One game as the prior sees it. Cards are those of `SEEN_CARDS`."""

    level: int
    held: Array  # (cards,) whether each is in play
    met: Array  # (cards, 3) the true verdicts
    margins: Array  # (cards, BINS, BINS, BINS) the share of the samples that has its margins in those bins
    fullness: Array  # (BINS, BINS) the same for twigs and decorations


def read_games(level: str, truth: Tree, own: Game | None, tree: Tree, doubts: Doubts) -> Iterator[ReadGame]:
    """A reading scored for its own game, or for any if it had none: without the leftovers, and with them."""
    for game in games_of(truth, own):
        true = findings_of(truth, game)
        held = np.isin(SEEN_CARDS, game.cards)
        met = np.array(
            [[(card, n) in true and bool(true[card, n].met) for n in range(3)] for card in SEEN_CARDS]
        )
        for one in (game, with_true_leftovers(truth, game)):
            outcomes = Samples(*with_leftovers(tree, doubts, one)[:2], one).outcomes
            margins, fullness = (
                np.zeros((len(SEEN_CARDS), BINS, BINS, BINS), "f4"),
                np.zeros((BINS, BINS), "f4"),
            )
            for outcome in outcomes:
                fullness[outcome.fullness_bins()] += 1 / len(outcomes)
                for card in np.flatnonzero(held):
                    margins[card][outcome.margin_bins(SEEN_CARDS[card])] += 1 / len(outcomes)
            yield ReadGame(list(LEVELS).index(level), held, met, margins, fullness)


def fit_prior(games: Sequence[ReadGame]) -> str:
    """The content of `prior.json`."""
    import torch
    from torch.nn.functional import binary_cross_entropy, cross_entropy

    levels, held, met, margins, fullness = (torch.tensor(np.array(part)) for part in zip(*games, strict=True))
    margins = margins.flatten(2) + 1e-12
    bins = torch.tensor(list(product(range(BINS), repeat=3)))
    sharing, weights = torch.tensor(list(LEVELS.values())).T
    logs = {name: torch.zeros(shape, requires_grad=True) for name, (shape, _) in TERMS.items()}

    def ratios() -> torch.Tensor:
        """(levels, cards, 3, BINS)"""
        step = (logs["met"] + logs["met by level"]) * torch.where(torch.arange(BINS) >= MET_BIN, 0.5, -0.5)
        return (logs["by level"] + logs["by condition"] * sharing[:, None, None, None] + step).exp()

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        table = ratios()[:, :, torch.arange(3), bins].prod(-1)
        fits = torch.einsum("gco,lco->glc", margins, table)
        chances = (
            torch.einsum("gco,lcon->glcn", margins, table[..., None] * (bins >= MET_BIN)) / fits[..., None]
        )
        full = torch.einsum("gtd,lt,ld->gl", fullness, *logs["fullness"].exp().unbind(1))
        odds = (fits.log() * held[:, None]).sum(2) + full.log() + logs["share"]
        mixed = torch.einsum("gl,glcn->gcn", odds.softmax(1), chances) * (1 - 2 * LEAST_CHANCE) + LEAST_CHANCE
        each = (binary_cross_entropy(mixed, met.float(), reduction="none").sum(2) * held).sum(1)
        each = each + LEVEL_WEIGHT * cross_entropy(odds, levels, reduction="none")
        ridges = (logs[name].square().sum() * ridge for name, (_, ridge) in TERMS.items())
        total = each @ weights[levels] / 2 + sum(ridges)  # each game is there twice
        total.backward()
        return total

    optimizer = torch.optim.LBFGS(list(logs.values()), max_iter=STEPS, line_search_fn="strong_wolfe")
    optimizer.step(loss)

    def listed(values: torch.Tensor) -> Any:
        return values.detach().double().round(decimals=3).tolist()

    table = {
        name: Level(
            share=listed(logs["share"].softmax(0)[level]),
            fullness=listed(logs["fullness"][level].exp()),
            margins=dict(zip(SEEN_CARDS, listed(ratios()[level]), strict=True)),
        )
        for level, name in enumerate(LEVELS)
    }
    return json.dumps({"format": 1, "levels": table}, separators=(",", ":")) + "\n"
