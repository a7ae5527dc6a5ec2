"""From tallies to the figures that are reported, each a ratio of two sums over the sets."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ..scoring.cards import CONDITIONS, condition_id
from ..scoring.pieces import KINDS

RESAMPLES = 2000
# The figures that are no shares.
COUNTS = ("true_total", "mean_error", "signed_error", "checks_a_game", "answers_a_game")
Ratios = dict[str, tuple[tuple[str, ...], tuple[str, ...]]]


def _of(*tallies: str) -> tuple[str, ...]:
    return tallies


def _all(what: str) -> tuple[str, ...]:
    return tuple(f"{what} {kind}" for kind in KINDS)


def _score(prefix: str = "", of: str = "") -> Ratios:
    return {
        "conditions_right": (_of(f"{prefix}conditions right"), _of(f"{of}conditions")),
        "games_wholly_right": (_of(f"{prefix}games right"), _of(f"{of}games")),
        "mean_error": (_of(f"{prefix}points off"), _of(f"{of}games")),
        "signed_error": (_of(f"{prefix}points over"), _of(f"{of}games")),
    }


def _doubt(prefix: str = "") -> Ratios:
    sides = {
        "conditions_unsure": ("unsure", "conditions"),
        "wrong_ones_unsure": ("wrong and unsure", "wrong"),
        "range_holds_the_total": ("in range", "games"),
        "checks_a_game": ("unsure", "games"),
        "games_right_after_checks": ("right after checks", "games"),
        "answers_a_game": ("answers", "games answered"),
        "games_right_after_3_answers": ("right after few", "games answered"),
        "games_right_after_answers": ("right after answers", "games answered"),
        "answers_that_widen_the_range": ("widened", "answers"),
    }
    return {name: (_of(prefix + part), _of(prefix + whole)) for name, (part, whole) in sides.items()}


# By stage and name: the tallies that sum to the part, and those that sum to the whole.
RATIOS: dict[str, Ratios] = {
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
        "pieces_tracked": (_of("tracked"), _all("true")),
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
        "true_total": (_of("true total"), _of("games")),
        **_score(),
    },
    # Players are asked what is in doubt, so these are harder than a game's conditions as a whole.
    "vouched": {
        "verdicts_right": (_of("verdicts right"), _of("verdicts")),
        "miscounted": (_of("counted wrong"), _of("counted")),
    },
    "doubt": _doubt(),
    "with_leftovers": _score("left: ", "left: ") | _doubt("left: "),
    "always_met": _score("met: "),
    "always_no": _score("no: "),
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


def worst_conditions(tallies: Counter[str]) -> list[tuple[str, int, int]]:
    """Each condition that was ever wrong, with how often, and how often it was played. Most often first."""
    counts = [
        (name, tallies[f"wrong {name}"], tallies[f"played {name}"]) for name in map(condition_id, CONDITIONS)
    ]
    return sorted((one for one in counts if one[1]), key=lambda one: -one[1])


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
