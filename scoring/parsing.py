"""Parse the content of a tree file as people type it, and list all of its problems at once."""

import difflib
import reprlib
import unicodedata
from collections import defaultdict
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    FiniteFloat,
    StrictBool,
    ValidationError,
)

from .pieces import FORMAT, TRUNK, Piece, TreeError, problems

MAX_PIECES = 500  # the box holds 63
MAX_ID_LENGTH = 100
UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}  # Unicode's control characters, surrogates and line breaks
OPTIONAL_KEYS = {"free_trunk_notches", "loop_around_trunk", "bearings"}


def _normalised(name: str) -> str:
    """Reduce an id to how it looks, whatever its case, accents' form, width and spaces."""
    visible = "".join(char for char in name if unicodedata.category(char) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())


def _printable(name: str) -> str:
    if not _normalised(name) or UNPRINTABLE & set(map(unicodedata.category, name)):
        raise ValueError
    return TRUNK if _normalised(name) == TRUNK else name


# Through its text, so that a number in quotes passes, and `true` does not pass for 1.
AS_NUMBER = BeforeValidator(lambda value: float(str(value)))
Id = Annotated[str, Field(max_length=MAX_ID_LENGTH), AfterValidator(_printable)]
Ids = Annotated[list[Id], BeforeValidator(lambda on: on if isinstance(on, list) else [on])]
Degrees = Annotated[FiniteFloat, AS_NUMBER]
Whole = Annotated[int, AS_NUMBER]


class _Object(BaseModel, coerce_numbers_to_str=True, str_strip_whitespace=True):
    """Each field's description says in a message what its value must be."""


class _File(_Object):
    format: Whole = Field(FORMAT, ge=FORMAT, le=FORMAT, description="1, as this Kunugi reads format 1")
    free_trunk_notches: Whole | None = Field(None, description="a whole number")
    loop_around_trunk: StrictBool | None = Field(None, description="true or false, without quotes")


class _Piece(_Object):
    id: Id = Field("", description=f"1 to {MAX_ID_LENGTH} printable characters")
    kind: str = Field("", description='a word, such as "twig"')
    on: Ids = Field([], description='a list of ids, such as ["trunk"]')
    bearings: tuple[Degrees, Degrees] | None = Field(None, description="two numbers, such as [10, 55]")


Object = TypeVar("Object", bound=_Object)


def parse_tree(data: object) -> tuple[tuple[Piece, ...], int | None, bool | None]:
    """Return a `Tree`'s fields. Letter case and stray spaces do not matter, and unknown keys are ignored."""
    if not isinstance(data, dict):
        raise TreeError(['A tree file is a JSON object, such as {"format": 1, "pieces": []}.'])
    found: list[str] = []
    fields = _with_plain_keys(data, "The file", found)
    file = _valid_part(_File, fields, "The file", found)
    if fields.get("format") is not None and "format" not in file.model_fields_set:
        raise TreeError(found)  # the rest of another format is not ours to judge
    if not isinstance(entries := fields.get("pieces"), list):
        hint = " This is a result: its 'tree' part is the tree file." if "tree" in fields else ""
        raise TreeError([*found, f"The file needs a list named 'pieces'.{hint}"])
    if len(entries) > MAX_PIECES:
        raise TreeError([f"The file has {len(entries)} pieces. The limit is {MAX_PIECES}."])
    parsed = (_piece(entry, f"Piece {number}", found) for number, entry in enumerate(entries, 1))
    pieces = _with_supports_matched([piece for piece in parsed if piece])
    if found:
        raise TreeError([*found, *problems(pieces, file.free_trunk_notches)])
    return pieces, file.free_trunk_notches, file.loop_around_trunk


def _piece(entry: object, owner: str, found: list[str]) -> Piece | None:
    if not isinstance(entry, dict):
        found.append(f"{owner} must be an object with 'id', 'kind' and 'on'.")
        return None
    fields = _with_plain_keys(entry, owner, found)
    if fields.get("id") is None:
        found.append(f"{owner} needs an 'id'.")
    named = f"{owner} ({reprlib.repr(fields['id'])})" if fields.get("id") else owner
    piece = _valid_part(_Piece, fields | {"bearings": fields.get("bearings") or None}, named, found)
    return Piece(piece.id or owner.lower(), piece.kind.casefold(), tuple(piece.on), piece.bearings)


def _with_plain_keys(data: dict[Any, Any], owner: str, found: list[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in data.items():
        name = "_".join(str(key).casefold().replace("-", " ").split())
        if name in fields:
            found.append(f"{owner} has the key {name!r} twice. Keep one.")
        fields[name] = value
    # A misspelt optional key would otherwise change the score in silence.
    for name in sorted(fields.keys() - OPTIONAL_KEYS):
        for meant in difflib.get_close_matches(name[:50], OPTIONAL_KEYS - fields.keys(), 1, 0.85):
            found.append(f"{owner} has the unknown key {name!r}. Did you mean {meant!r}?")
    return fields


def _valid_part(model: type[Object], fields: dict[str, Any], owner: str, found: list[str]) -> Object:
    """Validate an object. Report its faulty keys and leave them out, so that the rest is still checked."""
    given = {key: fields[key] for key in model.model_fields if fields.get(key) is not None}
    try:
        return model.model_validate(given)
    except ValidationError as error:
        for key in dict.fromkeys(str(fault["loc"][0]) for fault in error.errors()):
            wanted = model.model_fields[key].description
            found.append(
                f"{owner} has {reprlib.repr(given.pop(key))} as its {key!r}, which must be {wanted}."
            )
        return model.model_validate(given)


def _with_supports_matched(pieces: list[Piece]) -> tuple[Piece, ...]:
    """Take a support that is spelt otherwise, but looks the same, for the one piece that has that id."""
    spellings = defaultdict(set)
    for piece in pieces:
        spellings[_normalised(piece.id)].add(piece.id)
    only = {look: next(iter(ids)) for look, ids in spellings.items() if len(ids) == 1}
    return tuple(
        replace(piece, on=tuple(only.get(_normalised(support), support) for support in piece.on))
        for piece in pieces
    )
