"""From tallies to the figures that are reported, each a ratio of two sums over the sets."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..scoring.cards import HAND, WORTHS
from ..scoring.pieces import KINDS

RESAMPLES = 2000
COUNTS = ("checks_a_game", "answers_a_game")  # the figures that are no shares


def _of(*tallies: str) -> tuple[str, ...]:
    return tallies


def _all(what: str) -> tuple[str, ...]:
    return tuple(f"{what} {kind}" for kind in KINDS)


# By stage and name: the tallies that sum to the part, and those that sum to the whole.
RATIOS: dict[str, dict[str, tuple[tuple[str, ...], tuple[str, ...]]]] = {
    "detection": {
        "miscounted_in_one_photo": (_of("miscounted by photo"), _of("pieces by photo")),
        "errors_against_reading": (_of("astray"), _of("reprojected")),
        "errors_against_labels": (
            _of("missed pieces", "missed points", "false pieces", "false points"),
            _of("shown pieces", "shown points"),
        ),
        "pieces_found": (_of("detected pieces"), _of("shown pieces")),
        "pieces_real": (_of("detected pieces"), _of("detected pieces", "false pieces")),
        "points_found": (_of("detected points"), _of("shown points")),
        "points_real": (_of("detected points"), _of("detected points", "false points")),
    },
    "cameras": {
        "used": (_of("photos used"), _of("photos")),
        "within_3_degrees": (_of("cameras right"), _of("labelled photos")),
    },
    "matching": {
        "pieces_tracked": (_of("tracked"), _of("labelled pieces")),
        "pieces_read": (_all("real"), _all("true")),
        "pieces_real": (_all("real"), _all("read")),
    },
    "supports": {"right": (_all("held right"), _all("real"))},
    **{
        kind: {
            "found": (_of(f"real {kind}"), _of(f"true {kind}")),
            "real": (_of(f"real {kind}"), _of(f"read {kind}")),
            "supports_right": (_of(f"held right {kind}"), _of(f"real {kind}")),
        }
        for kind in KINDS
    },
    "score": {
        "sets_scored": (_of("scored"), _of("sets")),
        "miscounted": (_of("miscounted"), _of("pieces")),
        "conditions_right": (_of("conditions right"), _of("conditions")),
        "games_wholly_right": (_of("games right"), _of("games")),
    },
    "doubt": {
        "conditions_unsure": (_of("unsure"), _of("conditions")),
        "wrong_ones_unsure": (_of("wrong and unsure"), _of("wrong")),
        "checks_a_game": (_of("unsure") * (HAND * len(WORTHS)), _of("conditions")),
        "games_right_after_checks": (_of("right after checks"), _of("hands")),
        "answers_a_game": (_of("answers"), _of("hands played")),
        "games_right_after_answers": (_of("right after answers"), _of("hands played")),
    },
}


def figures(tallies: Counter[str]) -> dict[str, dict[str, float]]:
    """By stage. A figure whose labels are lacking is left out."""
    return {
        stage: {
            name: round(sum(tallies[one] for one in part) / total, 4)
            for name, (part, whole) in ratios.items()
            if (total := sum(tallies[one] for one in whole))
        }
        for stage, ratios in RATIOS.items()
    }


def intervals(sets: Sequence[Counter[str]]) -> dict[str, dict[str, list[float]]]:
    """95% intervals by the bootstrap. It resamples whole sets, since one tree's errors come together."""
    draws = np.random.default_rng(0).multinomial(len(sets), np.full(len(sets), 1 / len(sets)), RESAMPLES)
    found: dict[str, dict[str, list[float]]] = {}
    for stage, ratios in RATIOS.items() if len(sets) > 1 else ():
        for name, sides in ratios.items():
            part, whole = (draws @ [sum(tallies[one] for one in side) for tallies in sets] for side in sides)
            if whole.any():
                ratio = part[whole > 0] / whole[whole > 0]
                found.setdefault(stage, {})[name] = np.quantile(ratio, (0.025, 0.975)).round(4).tolist()
    return found
