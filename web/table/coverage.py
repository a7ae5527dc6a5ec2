"""Which sides of the tree have been photographed, and where to stand next."""

from collections.abc import Sequence
from typing import Any

from ...games.game import PlayedGame
from ...scoring.cards import HAND
from ...vision.next_view import NextView, next_view

SIDES = 6
MOST_PHOTOS = 12  # no more are asked for
LEVEL = 8  # degrees up or down that are not worth a word
REACH = 40  # degrees from the middle of a side within which a photo covers it; nobody steps exactly 60
_WAY = (  # to each side, from where the last photo was taken; bearings grow to the photographer's right
    "",
    "one step to the right",
    "two steps to the right",
    "to the opposite side",
    "two steps to the left",
    "one step to the left",
)
_HALF_STEPS = (
    "stay there",
    "go half a step to the {}",
    "go one step to the {}",
    "go a step and a half to the {}",
    "go two steps to the {}",
    "go two and a half steps to the {}",
    "go to the opposite side",
)


def wanted_view(game: PlayedGame) -> NextView | None:
    """From where one more photo is likely to save the players a check."""
    reading = game.reading()
    if not reading or game.unread or len(game.setup.cards) != HAND or len(game.photos) >= MOST_PHOTOS:
        return None
    return next_view(reading, game.score().stakes)


def height_advice(rise: float) -> str:
    return "" if abs(rise) < LEVEL else f"hold the phone a little {'higher' if rise > 0 else 'lower'}"


def _way_to(wanted: NextView) -> str:
    way = _HALF_STEPS[round(abs(wanted.turn) * SIDES / 180)].format("right" if wanted.turn > 0 else "left")
    return ", and ".join(filter(None, [way, height_advice(wanted.rise)]))


def coverage(
    bearings: Sequence[float], photos: int, failed: bool = False, wanted: NextView | None = None
) -> dict[str, Any]:
    """`bearings` are those of the photos that could be placed, in the order that they were taken.

    If the reading `failed`, no side counts.
    """
    bearings = () if failed else bearings
    turns = [bearing - bearings[-1] for bearing in bearings]
    sides = [
        any(abs((turn - side * 360 / SIDES + 180) % 360 - 180) <= REACH for turn in turns)
        for side in range(SIDES)
    ]
    missing = [side for side in (1, 5, 2, 4, 3) if not sides[side]]
    if not photos:
        advice = f"Take {SIDES} photos, evenly spaced, with the whole tree and its base in each."
    elif failed:
        advice = "No side is covered yet. Take new photos, and remove any that do not show this tree."
    elif not bearings:
        advice = "Go one step to the right, and take the next photo."
    elif missing:
        count = "One side is" if len(missing) == 1 else f"{len(missing)} sides are"
        advice = f"{count} still missing. From your last photo, go {_WAY[missing[0]]}."
    elif len(bearings) < SIDES:
        advice = f"Every side is covered. {SIDES} photos in all make the reading surer."
    elif wanted:
        advice = f"Every side is covered. One more photo may save a check: from your last, {_way_to(wanted)}."
    else:
        advice = "Every side is covered."
    enough = all(sides) and len(bearings) >= SIDES
    return {"sides": sides, "enough": enough, "advice": advice, "one_more": bool(enough and wanted)}
