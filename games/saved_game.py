"""A saved game: one `.kunugi` file with a game's setup, photos, answers and remaining doubts.

`_File` and the classes of its fields are the format. A change to them needs a way to read this one.
"""

import hashlib
import io
import json
import math
from datetime import datetime
from itertools import zip_longest
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from ..scoring import GameError, Tree, TreeError
from ..scoring.doubts import Doubt
from ..scoring.pieces import KINDS, TRUNK
from ..scoring.setup import MAX_PLAYERS, parse_confirmed
from ..vision.inputs.metadata import without_metadata
from ..vision.inputs.paths import InputError
from ..vision.reading import Place, Reading, View
from .game import PlayedGame, Step, StoredReading, StoredTree
from .photo import GamePhoto, bytes_of
from .play_log import PlayLog
from .setup import Setup, parse_stated
from .tree_file import TreeFile, parse_tree_file

SAVED_SUFFIX = ".kunugi"
MAX_BYTES = 150_000_000  # 60 photos with the detector's output take about 110 MB
MAX_DOUBTS = 1000


class _Part(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", allow_inf_nan=False)


class _Picture(_Part):
    name: str
    jpeg: bytes
    size: tuple[PositiveInt, PositiveInt]
    focal: float | None = None
    digest: str = ""
    prediction: bytes | None = None


class _File(_Part):
    format: Literal[1]
    name: str = ""
    played: datetime | None = None
    players: tuple[str, ...] = ()
    cards: tuple[str, ...]
    acorns: tuple[int, ...] | None = None
    seats: tuple[tuple[str, int | None], ...] = Field((), max_length=MAX_PLAYERS)  # who has which acorns
    house_rules: tuple[str, ...] = ()
    left: dict[str, int] = {}
    play: PlayLog | None = None
    confirmed: dict[str, bool] = {}
    assumed: tuple[str, ...] = ()
    vouched_pieces: tuple[str, ...] = ()
    vouched_tree: bool = False
    tree: StoredTree | None = None
    tree_file: dict[str, Any] | None = None  # what the tree file beside this one held, to tell later edits by
    doubts: tuple[Doubt, ...] = Field((), max_length=MAX_DOUBTS)
    warnings: tuple[str, ...] = ()
    views: tuple[View, ...] = ()
    places: dict[str, Place] = {}
    pictures: tuple[_Picture, ...] = ()  # last, for `dump_game`


_OF_THE_STEP = ("tree", "doubts", "confirmed", "assumed", "vouched_pieces", "vouched_tree")


def dump_game(game: PlayedGame, beside: TreeFile | None = None) -> bytes:
    """Among results, `beside` a tree file, it holds only the photos that were used, and no predictions."""
    if beside:
        used = {view.photo for view in reading.views} if (reading := game.reading()) else set()
        game = game.model_copy(update={"photos": [game.photos[photo] for photo in sorted(used)]})
    setup, reading = game.setup, game.reading() or Reading(Tree())
    file = _File(
        format=1,
        name=game.title,
        played=setup.date,
        players=setup.named_players,
        cards=setup.cards,
        acorns=setup.scored_acorns,
        seats=tuple((name or "", count) for name, count in zip_longest(setup.players, setup.acorns)),
        house_rules=setup.house_rules,
        left=setup.left,
        play=game.play,
        **{key: getattr(game.step, key) for key in _OF_THE_STEP},
        tree_file=json.loads(beside.text()) if beside else None,
        warnings=(*game.notes, *reading.warnings),
        views=reading.views,
        places=reading.places,
    )
    # One picture at a time: all at once would take four times the file's size, which a phone lacks.
    content = io.BytesIO()
    content.write(file.model_dump_json().encode().removesuffix(b"]}"))
    for number, photo in enumerate(game.photos):
        picture = _Picture(
            name=photo.name,
            jpeg=photo.jpeg(),
            size=(photo.width, photo.height),
            focal=photo.focal,
            digest=photo.digest,
            prediction=None if beside else bytes_of(photo.files.get("prediction")),
        )
        content.write(b"," * bool(number) + picture.model_dump_json().encode())
    content.write(b"]}")
    return content.getvalue()


def parse_saved_game(content: bytes) -> tuple[PlayedGame, TreeFile | None]:
    """The game, and what the tree file beside it held when it was saved. Raises `InputError`."""
    if len(content) > MAX_BYTES:
        raise InputError(f"The file is larger than {MAX_BYTES // 10**6} MB, the limit for a saved game.")
    try:
        file = _File.model_validate_json(content.removeprefix(b"\xef\xbb\xbf"))
        game = PlayedGame(setup=_setup(file), play=file.play, leftovers_asked=file.tree is not None)
        parse_confirmed(file.confirmed)
        beside = parse_tree_file(json.dumps(file.tree_file).encode()) if file.tree_file else None
    except ValidationError as error:
        raise InputError(_fault(error)) from None
    except (GameError, TreeError) as error:
        raise InputError(f"The saved game is damaged. {error}") from None
    if not all(map(_is_sound, file.doubts)) or any(view.photo < 0 for view in file.views):
        raise InputError("The saved game is damaged: its doubts or its views make no sense.")
    game.photos = [_photo(picture, number) for number, picture in enumerate(file.pictures, 1)]
    step = Step(change="opened the game", **{key: getattr(file, key) for key in _OF_THE_STEP})
    if file.tree:
        views = tuple(view for view in file.views if view.photo < len(game.photos))
        game.photos_read = game.photo_ids
        stored = StoredReading(
            photos=game.photo_ids if views else (), views=views, places=file.places, warnings=file.warnings
        )
        step.reading = game.latest_reading = game.add_reading(stored)
    if file.tree or file.confirmed:
        game.advance(step)
    return game, beside


def _setup(file: _File) -> Setup:
    players, acorns = zip(*file.seats, strict=True) if file.seats else (file.players, file.acorns or ())
    stated = parse_stated(cards=file.cards or None, house_rules=file.house_rules, left=file.left)
    setup = Setup(name=file.name.strip(), date=file.played, players=players, acorns=acorns, **stated)
    setup.rules()
    return setup


def _photo(picture: _Picture, number: int) -> GamePhoto:
    try:
        jpeg = without_metadata(picture.jpeg)
    except ValueError:
        raise InputError(f"The photo {picture.name} in the saved game is damaged.") from None
    return GamePhoto(
        name=picture.name,
        width=picture.size[0],
        height=picture.size[1],
        focal=picture.focal,
        digest=picture.digest or hashlib.sha256(jpeg).hexdigest(),
        number=number,
        files={"photo": jpeg, **({"prediction": picture.prediction} if picture.prediction else {})},
    )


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
