"""The table page's requests and their answers, whatever carries them.

It is synchronous, and needs only NumPy, NetworkX and pydantic, so the same object serves the page from a
laptop and from a worker in the browser. The carrier decodes pictures and runs the detector.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, StringConstraints, ValidationError
from pydantic_core import to_json

from ...scoring import GameError, TreeError
from ...scoring.file import dump_tree, loads_tree
from ...vision.detection.prediction import Prediction
from ...vision.reader import Reader
from ...vision.reading import NoTreeError, Reading
from ..refused import Refused, disk_problem
from . import corrections, intake, view
from .game import ID, Step, StoredGame, new_game
from .intake import Shot
from .reading import adopt, predictions_of
from .settings import Settings, settle
from .store import Store

KEYS_KEPT = 200


@dataclass(frozen=True)
class Reply:
    content: bytes
    media_type: str = "application/json"
    status: int = 200
    file_name: str | None = None  # under which to save it


class Query(BaseModel):
    name: Annotated[str, StringConstraints(min_length=1, max_length=255)] = "The file"
    size: int = 0
    small: bool = False
    photo: str = ""  # the stored photo that a file is a copy of
    once: Annotated[str, StringConstraints(max_length=40)] = ""  # a change with this key is made once


@dataclass(frozen=True)
class Request:
    query: Query
    body: bytes
    shots: Sequence[Shot]
    game: str = ""
    photo: str = ""
    target: str = ""  # another game


class EditRequest(BaseModel):
    tree_revision: int  # of the tree that the player was looking at
    edit: corrections.Edit


class ReadRequest(BaseModel):
    replace: bool = False


Handler = Callable[["Service", Request], Any]
_ROUTES: list[tuple[re.Pattern[str], Handler]] = []


def _route(pattern: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        _ROUTES.append((re.compile(re.sub(r"\{(\w+)}", rf"(?P<\1>{ID})", pattern)), handler))
        return handler

    return register


class Service:
    """Keeps games in `folder`, and takes one call at a time.

    Other calls may be made while the block of `meanwhile` runs, which is the slow part of a reading.
    """

    def __init__(
        self,
        folder: Path,
        assemble: Callable[[Sequence[Prediction]], Reading] | None = None,
        meanwhile: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        self.store = Store(folder)
        self._assemble, self._meanwhile = assemble or Reader().assemble, meanwhile

    def handle(
        self, method: str, path: str, query: Mapping[str, str], body: bytes = b"", shots: Sequence[Shot] = ()
    ) -> Reply:
        """`shots` stand in for a body that was a photo or a video. A refusal's JSON has a `detail`."""
        try:
            for pattern, handler in _ROUTES:
                if found := pattern.fullmatch(f"{method} {path}"):
                    request = Request(Query.model_validate(query), body, shots, **found.groupdict())
                    answer = handler(self, request)
                    return answer if isinstance(answer, Reply) else _json(answer)
            refusal = Refused("This game is not here. It may have been deleted.", 404)
        except ValidationError as error:
            faults = [": ".join([*map(str, fault["loc"][-1:]), fault["msg"]]) for fault in error.errors()]
            refusal = Refused("; ".join(faults))
        except (GameError, TreeError, Refused) as error:
            refusal = Refused(str(error), getattr(error, "status", 422))
        except OSError as error:
            refusal = disk_problem(error)
        return replace(_json({"detail": str(refusal)}), status=refusal.status)

    def scored(self, game_id: str) -> tuple[StoredGame, Reading]:
        kept = self.store.kept(game_id)
        if not (reading := kept.reading()):
            raise Refused("This game has no tree yet.")
        return kept.game, reading

    def _change(self, request: Request, change: Callable[[StoredGame], None]) -> view.Json:
        if (key := request.query.once) not in self.store.load(request.game).received:
            with self.store.changing(request.game) as game:
                change(game)
                game.tally = view.tally_of(game)
                if key:
                    game.received = (*game.received, key)[-KEYS_KEPT:]
        return self._game(request)

    @_route("GET setup")
    def _setup(self, request: Request) -> view.Json:
        return view.setup()

    @_route("GET games")
    def _games(self, request: Request) -> list[view.Json]:
        found, unreadable = [], []
        for game_id in self.store.ids():
            try:
                found.append(view.summary(self.store.load(game_id)))
            except Exception as error:  # whatever is wrong with one game, the others are listed
                unreadable.append({"id": game_id, "name": "Unreadable game", "problem": str(error)})
        return sorted(found, key=lambda game: (game["created"], game["name"]), reverse=True) + unreadable

    @_route("GET games/{game}")
    def _game(self, request: Request) -> view.Json:
        return view.view(self.store.kept(request.game))

    @_route("GET games/{game}/revision")
    def _revision(self, request: Request) -> int:
        return self.store.load(request.game).revision

    @_route("PUT games/{game}")
    def _create(self, request: Request) -> view.Json:
        """An empty game, or the saved game in the body. The page makes the id, so it may ask twice."""
        if not self.store.holds(request.game):
            self.store.add(new_game(request.game))
        return self._game(request)

    @_route("DELETE games/{game}")
    def _delete(self, request: Request) -> None:
        if self.store.holds(request.game):
            self.store.delete(request.game)

    @_route("PATCH games/{game}")
    def _settle(self, request: Request) -> view.Json:
        return self._change(request, lambda game: settle(game, Settings.model_validate_json(request.body)))

    @_route("GET games/{game}/room")
    def _room(self, request: Request) -> view.Json:
        return {
            "kind": intake.wanted_as(self.store.load(request.game), request.query.name, request.query.size)
        }

    @_route("PUT games/{game}/files")
    def _add(self, request: Request) -> view.Json:
        name = request.query.name

        def add(game: StoredGame) -> None:
            if intake.kind_of_file(name) not in intake.PICTURES:
                game.advance(Step(change=f"opened {name}", tree=loads_tree(request.body)))
            elif request.query.photo:
                intake.keep_prediction(self.store, game, request.query.photo, request.shots[0])
            else:
                intake.add_shots(self.store, game, name, request.shots)

        return self._change(request, add)

    @_route("PUT look")
    def _marks(self, request: Request) -> object:
        return [mark for shot in request.shots for mark in shot.prediction.marks()]

    @_route("GET games/{game}/photos/{photo}")
    def _photo(self, request: Request) -> Reply:
        file = self.store.photo_file(self.store.load(request.game), request.photo, request.query.small)
        if not file.is_file():
            raise Refused("This photo is not here.", 404)
        return Reply(file.read_bytes(), "image/jpeg")

    @_route("POST games/{game}/photos/{photo}/remove")
    def _remove(self, request: Request) -> view.Json:
        return self._change(request, lambda game: intake.set_aside(game, request.photo))

    @_route("POST games/{game}/photos/{photo}/put-back")
    def _put_back(self, request: Request) -> view.Json:
        return self._change(request, lambda game: intake.put_back(game, request.photo))

    @_route("DELETE games/{game}/photos/{photo}")
    def _discard(self, request: Request) -> view.Json:
        return self._change(request, lambda game: intake.discard(game, request.photo))

    @_route("POST games/{game}/photos/{photo}/move/{target}")
    def _move(self, request: Request) -> view.Json:
        if request.target == request.game:
            raise Refused("The photo is in that game already.")

        def move(game: StoredGame) -> None:
            with self.store.changing(request.target) as target:
                intake.copy_photo(self.store, game, request.photo, target)
            intake.discard(game, request.photo)

        return self._change(request, move)

    @_route("GET games/{game}/unseen")
    def _unseen(self, request: Request) -> list[str]:
        """The photos that have no prediction. The page sends each back to `files`, to be looked at."""
        game = self.store.load(request.game)
        return [photo for photo in game.photo_ids if not self.store.prediction_file(game, photo).is_file()]

    @_route("POST games/{game}/reading")
    def _read(self, request: Request) -> view.Json:
        """Reads the photos if they have changed, or if `replace` asks for their tree."""
        overrule = ReadRequest.model_validate_json(request.body).replace
        before = self.store.load(request.game)
        if not overrule and not before.unread:
            return self._game(request)
        predictions = predictions_of(self.store, before)
        reading = problem = None
        try:
            with self._meanwhile():
                reading = self._assemble(predictions) if predictions else None
        except NoTreeError as error:
            problem = str(error)

        def keep(game: StoredGame) -> None:
            game.problem = problem
            adopt(self.store, game, before.photo_ids, reading, overrule)

        return self._change(request, keep)

    @_route("POST games/{game}/edits")
    def _edit(self, request: Request) -> view.Json:
        sent = EditRequest.model_validate_json(request.body)

        def edit(game: StoredGame) -> None:
            if sent.tree_revision != game.tree_revision:
                raise Refused("The tree has just changed. Look at it, and make your change again.", 409)
            corrections.apply(game, self.store.kept(game.id).stored, sent.edit)

        return self._change(request, edit)

    @_route("GET games/{game}/sheet")
    def _sheet(self, request: Request) -> Reply:
        from ...reports.html import sheet_html  # the one use of Jinja
        from ...vision.inputs.images import load_photo

        game, reading = self.scored(request.game)
        photos = [load_photo(self.store.photo_file(game, photo.id), photo.name) for photo in game.photos]
        html = sheet_html(view.result_of(game, reading), reading, photos, game.name)
        return _download(html.encode(), "text/html; charset=utf-8", game, ".html")

    @_route("GET games/{game}/tree")
    def _tree(self, request: Request) -> Reply:
        game, reading = self.scored(request.game)
        return _download(dump_tree(reading.tree).encode(), "application/json", game, ".json")


def _json(content: object) -> Reply:
    return Reply(to_json(content, inf_nan_mode="null"))


def _download(content: bytes, media_type: str, game: StoredGame, suffix: str) -> Reply:
    """The file's name has the letters and digits of the game's, with their accents and vowel signs."""
    signs = unicodedata.normalize("NFC", game.name)
    words = "".join(sign if unicodedata.category(sign)[0] in "LMN" else " " for sign in signs).split()
    return Reply(content, media_type, file_name=("-".join(words) or "kunugi") + suffix)
