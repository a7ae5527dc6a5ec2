"""What a reading of photos leaves open, as choices between ways that the tree could be."""

from dataclasses import dataclass
from typing import Literal

Topic = Literal["present", "support", "hidden", "notches", "loop"]


@dataclass(frozen=True)
class Option:
    """One answer to a doubt, and its chance. The doubt's topic says which field holds the answer."""

    chance: float
    present: bool | None = None
    on: tuple[str, ...] = ()
    bearings: tuple[float, float] | None = None
    number: int | None = None


@dataclass(frozen=True)
class Doubt:
    """One open point. The first option is how the tree was read, and the chances sum to 1.

    - `present`: is `piece` there? When the tree lacks it, the option that has it gives `on`.
    - `support`: what does `piece` rest on? Options give `on`, and `bearings` for a shimenawa.
    - `hidden`: is there a piece of `kind` that no photo shows? Options as for `present`, with a
      guess for `on`; `piece` is a spare id that has no place.
    - `notches`: options give the `number` of free notches in the trunk.
    - `loop`: options give, in `present`, whether shimenawas close a loop around the trunk.
    """

    topic: Topic
    options: tuple[Option, ...]
    piece: str = "trunk"
    kind: str = "trunk"
