"""A saved game: one JSON file with its photos, cards, acorns, answers and remaining doubts.

`_File` and the classes of its fields are the format. A change to them needs a way to read this one.
"""

import math
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator, ValidationError

from ..scoring import Tree
from ..scoring.doubts import Doubt
from ..scoring.pieces import KINDS, TRUNK
from ..scoring.setup import Game, GameError, parse_confirmed, parse_game
from ..vision.inputs.paths import InputError
from ..vision.reading import Place, Reading, View
from .result import Picture, Scored

MAX_BYTES = 150_000_000  # 60 photos with the detector's output take about 110 MB
MAX_DOUBTS = 1000

TreeFile = Annotated[
    Tree,
    PlainValidator(lambda value: value if isinstance(value, Tree) else Tree.from_json(value)),
    PlainSerializer(Tree.to_json),
]


class _File(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", allow_inf_nan=False)

    format: Literal[1]
    name: str = ""
    played: datetime | None = None
    players: tuple[str, ...] = ()
    cards: tuple[str, ...]
    acorns: tuple[int, ...] | None = None
    house_rules: tuple[str, ...] = ()
    confirmed: dict[str, bool] = {}
    tree: TreeFile | None = None
    tree_file: TreeFile | None = None  # what the tree file beside this one held, to tell later edits by
    doubts: tuple[Doubt, ...] = Field((), max_length=MAX_DOUBTS)
    warnings: tuple[str, ...] = ()
    views: tuple[View, ...] = ()
    places: dict[str, Place] = {}
    pictures: tuple[Picture, ...] = ()


def dump_game(scored: Scored, tree_file: Tree | None = None) -> bytes:
    """The content of a saved game. `tree_file` is the tree in the file that will lie beside it."""
    reading = scored.reading or Reading(Tree())
    file = _File(
        format=1,
        name=scored.name,
        played=scored.played,
        players=scored.players,
        **asdict(scored.game),
        confirmed=dict(scored.confirmed),
        tree=reading.tree if scored.reading else None,
        tree_file=tree_file,
        doubts=reading.doubts,
        warnings=reading.warnings,
        views=reading.views,
        places=reading.places,
        pictures=scored.pictures or tuple(_pictures(reading)),
    )
    return file.model_dump_json().encode()


def parse_game_file(content: bytes) -> Scored:
    """Raises `InputError`."""
    return parse_with_tree_file(content)[0]


def parse_with_tree_file(content: bytes) -> tuple[Scored, Tree | None]:
    """The game, and what the tree file beside it held when it was saved. Raises `InputError`."""
    if len(content) > MAX_BYTES:
        raise InputError(f"The file is larger than {MAX_BYTES // 10**6} MB, the limit for a saved game.")
    try:
        file = _File.model_validate_json(content.removeprefix(b"\xef\xbb\xbf"))
        game = parse_game(file.cards or None, file.acorns, file.house_rules)
        parse_confirmed(file.confirmed)
    except ValidationError as error:
        raise InputError(_fault(error)) from None
    except GameError as error:
        raise InputError(f"The saved game is damaged. {error}") from None
    if not all(map(_is_sound, file.doubts)) or any(view.photo < 0 for view in file.views):
        raise InputError("The saved game is damaged: its doubts or its views make no sense.")
    reading = Reading(file.tree, file.views, file.places, file.doubts, file.warnings) if file.tree else None
    game = Game(game.cards if file.cards else (), game.acorns, game.house_rules)
    scored = Scored(game, reading, file.confirmed, file.name, file.played, file.players, file.pictures)
    return scored, file.tree_file


def _pictures(reading: Reading) -> Iterator[Picture]:
    for photo in reading.photos:
        from ..vision.inputs.jpeg import jpeg_of

        height, width = photo.pixels.shape[:2]
        yield Picture(photo.name, jpeg_of(photo.pixels), (width, height), photo.focal, photo.digest)


def _fault(error: ValidationError) -> str:
    first = error.errors()[0]
    if not first["loc"] or first["type"] == "missing":
        return "The file is not a game that Kunugi saved, or it is cut short."
    if first["loc"] == ("format",):
        return "The game was saved in a format that this Kunugi does not read. Update Kunugi."
    return f"The saved game is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}."


def _is_sound(doubt: Doubt) -> bool:
    options = doubt.options
    if doubt.is_of_presence and sorted(str(option.present) for option in options) != ["False", "True"]:
        return False
    return (
        doubt.kind in (KINDS if doubt.topic not in ("notches", "loop") else (TRUNK,))
        and (doubt.piece != TRUNK) == (doubt.topic in ("present", "hidden", "support"))
        and all(0 <= option.chance <= 1 and (option.number or 0) >= 0 for option in options)
        and math.isclose(sum(option.chance for option in options), 1, abs_tol=0.01)
    )
