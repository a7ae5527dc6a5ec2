"""The table page's requests and their answers, whatever carries them.

It is synchronous, and needs only NumPy, NetworkX and pydantic, so the same object serves the page from a
laptop and from a worker in the browser. The carrier decodes pictures and runs the detector.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ...reports.saved import dump_game, parse_game_file
from ...scoring import GameError, TreeError
from ...scoring.file import dump_tree, loads_tree
from ...vision.detection.prediction import Prediction
from ...vision.inputs.paths import InputError
from ...vision.reader import Reader
from ...vision.reading import NoTreeError, Reading
from ..refused import Refused, disk_problem
from . import history, intake, view
from .exchange import scored_of, store_scored
from .game import StoredGame, new_game
from .history import EditRequest
from .intake import Shot
from .messages import Query, Reply, Request, Routes, download, json_reply
from .reading import adopt, predictions_of
from .settings import Settings, settle
from .store import Store

KEYS_KEPT = 200  # of the changes that a game has received

_route = Routes()


class ReadRequest(BaseModel):
    replace: bool = False


class Service:
    """Keeps games in `folder`, and takes one call at a time.

    Other calls may be made while the block of `meanwhile` runs, which is the slow part of a reading.
    `evening` is the title of the batch that the games come from, if they do.
    """

    def __init__(
        self,
        folder: Path,
        assemble: Callable[[Sequence[Prediction]], Reading] | None = None,
        meanwhile: Callable[[], AbstractContextManager[None]] = nullcontext,
        evening: str | None = None,
    ) -> None:
        self.store, self._evening = Store(folder), evening
        self._assemble, self._meanwhile = assemble or Reader().assemble, meanwhile

    def handle(
        self, method: str, path: str, query: Mapping[str, str], body: bytes = b"", shots: Sequence[Shot] = ()
    ) -> Reply:
        """`shots` stand in for a body that was a photo or a video. A refusal's JSON has a `detail`."""
        try:
            handler, ids = _route.find(method, path)
            answer = handler(self, Request(Query.model_validate(query), body, shots, **ids))
            return answer if isinstance(answer, Reply) else json_reply(answer)
        except ValidationError as error:
            faults = [": ".join([*map(str, fault["loc"][-1:]), fault["msg"]]) for fault in error.errors()]
            refusal = Refused("; ".join(faults))
        except (GameError, InputError, TreeError, Refused) as error:
            refusal = Refused(str(error), getattr(error, "status", 422))
        except OSError as error:
            refusal = disk_problem(error)
        return json_reply({"detail": str(refusal)}, refusal.status)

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
        return view.setup(self._evening)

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
        if self.store.holds(request.game):
            return self._game(request)
        if "name" in request.query.model_fields_set:
            store_scored(self.store, request.game, parse_game_file(request.body))
        else:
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
                game.start_from(loads_tree(request.body), f"opened {name}")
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
        game = self.store.load(request.game)
        return Reply(self.store.picture(game, request.photo, request.query.small), "image/jpeg")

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
                target.tally = view.tally_of(target)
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
        sent, stored = EditRequest.model_validate_json(request.body), self.store.kept(request.game).stored
        return self._change(request, lambda game: history.apply(game, stored, sent))

    @_route("GET games/{game}/sheet")
    def _sheet(self, request: Request) -> Reply:
        from ...reports.html import sheet_html  # the one use of Jinja

        game = scored_of(self.store, request.game, small=True)
        html = sheet_html(game.result, game.reading, game.pictures, game.name, game.played, game.players)
        return download(html.encode(), "text/html; charset=utf-8", game.name, ".html")

    @_route("GET games/{game}/tree")
    def _tree(self, request: Request) -> Reply:
        game = self.store.load(request.game)
        if not game.step or not game.step.tree:
            raise Refused("This game has no tree yet.")
        return download(
            dump_tree(game.result_of(game.step).tree).encode(), "application/json", game.name, ".json"
        )

    @_route("GET games/{game}/file")
    def _file(self, request: Request) -> Reply:
        game = scored_of(self.store, request.game, predictions=True)
        return download(dump_game(game), "application/octet-stream", game.name, intake.GAME_SUFFIX)
