"""Fit the prior of `scoring.prior` on the true trees of simulated games, by counting."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ...scoring import Tree
from ...scoring.cards import CARDS
from ...scoring.draft import Draft
from ...scoring.posterior import survey_of
from ...scoring.prior import BINS, Level, Outcome
from ...scoring.setup import Game, parse_game

IGNORING = "random"  # the level of trees that were grown without cards, which then say nothing
IGNORING_SHARE = 0.1  # of real games; the other levels share the rest evenly
SMOOTHING = 8  # trees: a level's figures are drawn towards those of all trees as if by so many


def fit_prior(games: Iterable[tuple[str, Tree, Game | None]]) -> str:
    """The content of `prior.json`, from each tree with its team's level and its game, if it had one."""
    usual = defaultdict[str, Counter[int]](lambda: Counter(range(BINS)))
    held = defaultdict[str, defaultdict[str, Counter[int]]](lambda: defaultdict(Counter))
    for level, tree, game in games:
        every = replace(game or parse_game(), cards=tuple(CARDS))
        outcome = Outcome.of(survey_of(Draft(tree), every), every)
        for card in (None, *CARDS):
            for name, at in outcome.card_bins(card) if card else outcome.tree_bins():
                usual[name][at] += 1
                held[level][name][at] += card in (None, *(game.cards if game else ()))

    def ratios(level: str, name: str) -> list[float]:
        own, shares = held[level][name], [usual[name][at] / usual[name].total() for at in range(BINS)]
        return [
            round((own[at] / share + SMOOTHING) / (own.total() + SMOOTHING), 3)
            for at, share in enumerate(shares)
        ]

    playing = len(held.keys() - {IGNORING})
    levels = {
        level: Level(
            share=IGNORING_SHARE if level == IGNORING else round((1 - IGNORING_SHARE) / playing, 3),
            ratios={name: ratios(level, name) for name in usual},
        )
        for level in sorted(held)
    }
    return json.dumps({"format": 1, "levels": levels}, separators=(",", ":")) + "\n"
