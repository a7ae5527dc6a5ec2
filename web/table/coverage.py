"""Which sides of the tree have been photographed, and where to stand next."""

from collections.abc import Sequence
from typing import Any

SIDES = 6
REACH = 40  # degrees from the middle of a side within which a photo covers it; nobody steps exactly 60
_WAY = (  # to each side, from where the last photo was taken; bearings grow to the photographer's right
    "",
    "one step to the right",
    "two steps to the right",
    "to the opposite side",
    "two steps to the left",
    "one step to the left",
)


def coverage(bearings: Sequence[float], photos: int, failed: bool = False) -> dict[str, Any]:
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
    else:
        advice = "Every side is covered."
    return {"sides": sides, "enough": all(sides) and len(bearings) >= SIDES, "advice": advice}
