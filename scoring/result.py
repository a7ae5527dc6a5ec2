"""A score, with the reason for every point."""

from dataclasses import asdict, dataclass
from typing import Any

from .cards import HAND, rank
from .tree import Tree

FORMAT = 1


@dataclass(frozen=True)
class Verdict:
    """One condition of a card. `met` is None where a needed fact is missing."""

    text: str
    met: bool | None
    worth: int
    sure: bool
    chance_wrong: float
    why: str
    pieces: tuple[str, ...]


@dataclass(frozen=True)
class CardScore:
    id: str
    name: str
    conditions: tuple[Verdict, ...]

    @property
    def points(self) -> int:
        return sum(condition.worth for condition in self.conditions if condition.met)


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


@dataclass(frozen=True)
class Result:
    """The score of one tree. `total`, `total_range` and `rank` are None unless there are five cards."""

    cards: tuple[CardScore, ...]
    tree: Tree
    acorns: tuple[int, ...] | None = None
    house_rules: tuple[str, ...] = ()
    questions: tuple[Question, ...] = ()
    warnings: tuple[str, ...] = ()

    @property
    def total(self) -> int | None:
        return sum(card.points for card in self.cards) if len(self.cards) == HAND else None

    @property
    def rank(self) -> str | None:
        return None if self.total is None else rank(self.total)

    @property
    def total_range(self) -> tuple[int, int] | None:
        """The total if every unsure condition went against the players, and if every one went for them."""
        if self.total is None:
            return None
        unsure = [condition for card in self.cards for condition in card.conditions if not condition.sure]
        at_risk = sum(condition.worth for condition in unsure if condition.met)
        in_reach = sum(condition.worth for condition in unsure if not condition.met)
        return self.total - at_risk, self.total + in_reach

    def to_json(self) -> dict[str, Any]:
        """The result in the format that `kunugi score --json` prints."""
        return {
            "format": FORMAT,
            "total": self.total,
            "total_range": _listed(self.total_range),
            "rank": self.rank,
            "cards": [_listed(asdict(card)) | {"points": card.points} for card in self.cards],
            "acorns": _listed(self.acorns),
            "house_rules": _listed(self.house_rules),
            "tree": self.tree.to_json(),
            "questions": [_listed(asdict(question)) for question in self.questions],
            "warnings": _listed(self.warnings),
        }


def _listed(value: Any) -> Any:
    """The same data with lists for tuples, as it would come back from JSON."""
    if isinstance(value, dict):
        return {key: _listed(item) for key, item in value.items()}
    return [_listed(item) for item in value] if isinstance(value, tuple | list) else value
