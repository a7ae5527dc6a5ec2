"""A player's edits to a tree. Each is stored with its step, so that it can be replayed on a later reading."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field


class Put(BaseModel):
    """Adds a piece or, with an `id`, changes one. With `only`, the other field stays as the tree has it."""

    op: Literal["put"] = "put"
    id: str | None = None
    kind: str
    on: tuple[str, ...]
    bearings: tuple[float, float] | None = None  # of a new shimenawa
    only: Literal["kind", "on"] | None = None
    made: str | None = None  # the piece's id afterwards, once that is known


class Remove(BaseModel):
    op: Literal["remove"] = "remove"
    id: str


class Answer(BaseModel):
    """The answers to a question on one piece change places, so those go by their `text` and `pieces`."""

    op: Literal["answer"] = "answer"
    question: str
    index: int = 0
    text: str = ""
    pieces: tuple[str, ...] = ()

    @property
    def piece(self) -> str | None:
        topic, _, subject = self.question.partition(":")
        return subject if topic in ("present", "support") else None


class Confirm(BaseModel):
    """The players' last word on conditions such as "sanctuary.3". None takes it back."""

    op: Literal["confirm"] = "confirm"
    verdicts: Annotated[dict[str, bool | None], Field(min_length=1)]


class Rest(BaseModel):
    """The conditions that are still blank on the score pad are not met."""

    op: Literal["rest"] = "rest"


class Vouch(BaseModel):
    """The players have compared every piece with the real tree."""

    op: Literal["vouch"] = "vouch"


class Notches(BaseModel):
    op: Literal["notches"] = "notches"
    number: Annotated[int, Field(ge=0, le=99)] | None


class Loop(BaseModel):
    op: Literal["loop"] = "loop"
    present: bool | None


Edit = Annotated[Put | Remove | Answer | Confirm | Rest | Vouch | Notches | Loop, Field(discriminator="op")]
