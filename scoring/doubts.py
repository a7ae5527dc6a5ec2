"""What a reading of photos leaves open, as choices between ways that the tree could be."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Topic = Literal["present", "support", "hidden", "notches", "loop", "count"]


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
    """One open point. The first option is how the tree stands, and the chances sum to 1.

    - `present`: is `piece` there? When the tree lacks it, the option that has it gives `on`.
    - `support`: what does `piece` rest on? Options give `on`, and `bearings` for a shimenawa. Their
      chances are as if every piece that they name were there.
    - `hidden`: is there a piece of `kind` that no photo shows? Options as for `present`, with a
      guess for `on`; `piece` is a spare id that has no place.
    - `notches`: options give the `number` of free notches in the trunk.
    - `loop`: options give, in `present`, whether shimenawas close a loop around the trunk.
    - `count`: the players have counted the pieces of `kind`. Its one option gives the `number`, so
      one doubted piece of that kind can only come if another goes. Its chance is that the count is right.

    Doubts with the same `cause` turn out wrong together, as far as their chances allow.
    """

    topic: Topic
    options: tuple[Option, ...]
    piece: str = "trunk"
    kind: str = "trunk"
    cause: str = ""

    @property
    def id(self) -> str:
        return f"{self.topic}:{self.kind if self.topic == 'count' else self.piece}"

    @property
    def is_of_presence(self) -> bool:
        return self.topic in ("present", "hidden")

    @property
    def ranked(self) -> list[Option]:
        """The options, likeliest first, whichever of them the tree has."""
        return sorted(self.options, key=lambda one: (-round(one.chance, 9), not one.present, one.on))

    @property
    def there(self) -> Option:
        """Of a doubt of presence: the option that has the piece."""
        return next(option for option in self.options if option.present)


Doubts = tuple[Doubt, ...]


def counts_in(doubts: Sequence[Doubt]) -> dict[str, int]:
    """What the players have counted, by kind."""
    return {doubt.kind: doubt.options[0].number or 0 for doubt in doubts if doubt.topic == "count"}
