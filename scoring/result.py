"""A score, with the reason for every point."""

from dataclasses import asdict, dataclass, field
from typing import Any

from .cards import HAND, rank
from .doubts import Doubts
from .tree import Tree

FORMAT = 1


@dataclass(frozen=True)
class Verdict:
    """One condition of a card. `met` is None where a needed fact is missing.

    `read` is what the tree gave before the players had their say, and `confirmed` is their verdict.
    """

    text: str
    met: bool | None
    worth: int
    sure: bool
    chance_wrong: float
    why: str
    pieces: tuple[str, ...]
    id: str = ""
    read: bool | None = None
    confirmed: bool | None = None

    @property
    def settled(self) -> bool:
        return self.sure and self.met is not None


@dataclass(frozen=True)
class CardScore:
    id: str
    name: str
    conditions: tuple[Verdict, ...]

    @property
    def points(self) -> int:
        return sum(condition.worth for condition in self.conditions if condition.met)

    def to_json(self) -> dict[str, Any]:
        conditions = [_listed(asdict(one)) | {"settled": one.settled} for one in self.conditions]
        return {"id": self.id, "name": self.name, "conditions": conditions, "points": self.points}


@dataclass(frozen=True)
class Answer:
    text: str
    pieces: tuple[str, ...] = ()  # the supports that it names


@dataclass(frozen=True)
class Question:
    """Something to check on the real tree, or a fact that is missing."""

    id: str
    topic: str
    text: str
    piece: str | None
    answers: tuple[Answer, ...]
    settles: tuple[tuple[str, int], ...]  # (card id, index of the condition)
    read: int | None = None  # the index of the answer that the tree gives
    pieces: tuple[str, ...] = ()  # those to look at
    kind: str | None = None  # of the pieces to count, or of `piece`


@dataclass(frozen=True)
class Result:
    """The score of one tree. `total`, `total_range` and `rank` are None unless there are five cards."""

    cards: tuple[CardScore, ...]
    tree: Tree
    acorns: tuple[int, ...] | None = None
    house_rules: tuple[str, ...] = ()
    questions: tuple[Question, ...] = ()
    warnings: tuple[str, ...] = ()
    doubts: Doubts = field(default=(), repr=False, compare=False)  # those of `tree`
    left: dict[str, int] = field(default_factory=dict, hash=False)
    # By piece: about how many of the unsure conditions hang on it.
    stakes: dict[str, float] = field(default_factory=dict, repr=False, compare=False)

    @property
    def total(self) -> int | None:
        return sum(card.points for card in self.cards) if len(self.cards) == HAND else None

    @property
    def rank(self) -> str | None:
        return None if self.total is None else rank(self.total)

    @property
    def _open(self) -> list[Verdict]:
        return [condition for card in self.cards for condition in card.conditions if not condition.settled]

    @property
    def unsettled(self) -> int:
        """How many conditions are unsure or unknown."""
        return len(self._open)

    @property
    def settled(self) -> bool:
        return not self._open

    @property
    def total_range(self) -> tuple[int, int] | None:
        """The total if every unsettled condition went against the players, and if all went for them."""
        if self.total is None:
            return None
        at_risk = sum(condition.worth for condition in self._open if condition.met)
        in_reach = sum(condition.worth for condition in self._open if not condition.met)
        return self.total - at_risk, self.total + in_reach

    def to_json(self) -> dict[str, Any]:
        """The result in the format that `kunugi score --json` prints."""
        return {
            "format": FORMAT,
            "total": self.total,
            "total_range": _listed(self.total_range),
            "rank": self.rank,
            "settled": self.settled,
            "unsettled": self.unsettled,
            "cards": [card.to_json() for card in self.cards],
            "acorns": _listed(self.acorns),
            "house_rules": _listed(self.house_rules),
            "left": self.left,
            "tree": self.tree.to_json(),
            "questions": [_listed(asdict(question)) for question in self.questions],
            "warnings": _listed(self.warnings),
        }


def _listed(value: Any) -> Any:
    """The same data with lists for tuples, as it would come back from JSON."""
    if isinstance(value, dict):
        return {key: _listed(item) for key, item in value.items()}
    return [_listed(item) for item in value] if isinstance(value, tuple | list) else value
