"""The table page's requests and their handlers, independent of the transport.

It is synchronous, and needs no compiled library but NumPy and pydantic, so the same object serves the page
from a laptop and from a worker in the browser. The transport decodes pictures and runs the detector.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from threading import Lock

from pydantic import BaseModel, ValidationError

from ...games import photos
from ...games.game import PlayedGame, Tally
from ...games.photo import GamePhoto
from ...games.privacy import without_private_photos
from ...games.refused import Refused, disk_problem
from ...games.rereading import Assemble, read_game
from ...games.saved_game import SAVED_SUFFIX, dump_game, parse_saved_game
from ...games.setup import Setup
from ...games.store import Store
from ...games.tree_file import parse_tree_file, tree_file_of
from ...scoring import GameError, TreeError
from ...vision import InputError, Reader
from . import uploads, view
from .advice import advice_view
from .changes import SetupChange, TreeChange
from .messages import Query, Reply, Request, Routes, download, json_reply
from .play import PlayChange, hand_of

SVG = "image/svg+xml"
KEYS_KEPT = 200  # of the changes that a game has received

_route = Routes()


class ReadRequest(BaseModel):
    replace: bool = False


class Service:
    """Keeps games in `folder`. `batch` is the title of the batch that they come from, if they do."""

    def __init__(self, folder: Path, assemble: Assemble | None = None, batch: str | None = None) -> None:
        self.store, self._batch, self._assemble = Store(folder), batch, assemble or Reader().assemble
        self._readings: defaultdict[str, Lock] = defaultdict(Lock)  # screens that ask for one share it
        self._tallies: dict[tuple[str, int], Tally | None] = {}  # of games that another release stored

    def handle(
        self,
        method: str,
        path: str,
        query: Mapping[str, str],
        body: bytes = b"",
        seen: Sequence[GamePhoto] = (),
    ) -> Reply:
        """`seen` stands in for a body that was a photo or a video. A refusal's JSON has a `detail`."""
        try:
            handler, ids = _route.find(method, path)
            answer = handler(self, Request(Query.model_validate(query), body, seen, **ids))
            return answer if isinstance(answer, Reply) else json_reply(answer)
        except ValidationError as error:
            faults = [": ".join([*map(str, fault["loc"][-1:]), fault["msg"]]) for fault in error.errors()]
            refusal = Refused("; ".join(faults))
        except (GameError, InputError, TreeError, Refused) as error:
            refusal = Refused(str(error), getattr(error, "status", 422))
        except OSError as error:
            refusal = disk_problem(error)
        return json_reply({"detail": str(refusal)}, refusal.status)

    def _change(self, request: Request, change: Callable[[PlayedGame], None]) -> view.Json:
        with self.store.changing(request.game) as [game]:
            if _receive(game, request):
                change(game)
        return self._game(request)

    def _tally(self, game: PlayedGame) -> Tally | None:
        if tally := game.stored_tally():
            return tally
        if (key := (game.id, game.revision)) not in self._tallies:
            self._tallies[key] = game.new_tally()
        return self._tallies[key]

    def summary(self, game_id: str) -> view.Json:
        """A game's entry in the list."""
        try:
            return view.summary(game := self.store.load(game_id), self._tally(game))
        except Exception as error:  # whatever is wrong with one game, the others are listed
            return {"id": game_id, "name": "Unreadable game", "problem": str(error)}

    def _read_game(self, game_id: str, overrule: bool = False) -> None:
        with self._readings[game_id]:
            read_game(self.store, game_id, self._assemble, overrule)

    @_route("GET setup")
    def _setup(self, request: Request) -> view.Json:
        return view.setup(self._batch)

    @_route("GET games")
    def _games(self, request: Request) -> list[view.Json]:
        found = map(self.summary, self.store.ids())
        return sorted(
            found, key=lambda game: ("step" in game, game.get("created") or "", game["name"]), reverse=True
        )

    @_route("GET games/{game}")
    def _game(self, request: Request) -> view.Json:
        return view.view(self.store.load(request.game))

    @_route("GET games/{game}/revision")
    def _revision(self, request: Request) -> int:
        return self.store.load(request.game).revision

    @_route("PUT games/{game}")
    def _create(self, request: Request) -> view.Json:
        """An empty game, or the saved game in the body. The page makes the id, so it may ask twice."""
        game = PlayedGame(setup=Setup(date=datetime.now().astimezone()))
        if "name" in request.query.model_fields_set:
            game, _ = parse_saved_game(request.body)
            game = without_private_photos(game) if self._batch else game
        self.store.add(game.model_copy(update={"id": request.game}))
        return self._game(request)

    @_route("DELETE games/{game}")
    def _delete(self, request: Request) -> None:
        self.store.delete(request.game)

    @_route("PATCH games/{game}")
    def _set_up(self, request: Request) -> view.Json:
        return self._change(request, SetupChange.model_validate_json(request.body).apply)

    @_route("POST games/{game}/edits")
    def _edit(self, request: Request) -> view.Json:
        return self._change(request, TreeChange.model_validate_json(request.body).apply)

    @_route("POST games/{game}/play")
    def _play(self, request: Request) -> view.Json:
        return self._change(request, PlayChange.model_validate_json(request.body).apply)

    @_route("GET games/{game}/hand")
    def _hand(self, request: Request) -> tuple[str, ...]:
        return hand_of(self.store.load(request.game), request.query.player)

    @_route("GET games/{game}/advice")
    def _advice(self, request: Request) -> view.Json:
        return advice_view(self.store.load(request.game), request.query.spend)

    @_route("GET games/{game}/room")
    def _room(self, request: Request) -> view.Json:
        query = request.query
        return {"kind": uploads.wanted_as(self.store.load(request.game), query.name, query.size)}

    @_route("PUT games/{game}/files")
    def _add(self, request: Request) -> view.Json:
        name, again = request.query.name, request.query.photo

        def add(game: PlayedGame) -> None:
            if uploads.kind_of_file(name) not in uploads.PICTURES:
                parse_tree_file(request.body).open_in(game, f"opened {name}")
            elif again:  # a stored photo, which came without what the detector saw in it
                seen = photos.photo_of(game, again).with_files(
                    prediction=request.photos[0].files["prediction"]
                )
                game.photos = [seen if photo.id == again else photo for photo in game.photos]
            elif new := [photo for photo in request.photos if not self._batch or photo.shows_a_tree()]:
                _add_photos(game, name, new)
            elif request.photos:
                raise Refused(f"{name} shows no Kunugi, and a batch's results keep only photos of trees.")

        return self._change(request, add)

    @_route("GET games/{game}/photos/{photo}")
    def _photo(self, request: Request) -> Reply:
        photo = photos.photo_of(self.store.load(request.game), request.photo)
        return Reply(photo.jpeg(request.query.small), "image/jpeg")

    @_route("POST games/{game}/photos/{photo}/remove")
    def _remove(self, request: Request) -> view.Json:
        return self._change(request, lambda game: photos.set_aside(game, request.photo))

    @_route("POST games/{game}/photos/{photo}/put-back")
    def _put_back(self, request: Request) -> view.Json:
        def put_back(game: PlayedGame) -> None:
            uploads.check_room(game, "This photo", int(request.photo not in game.photo_ids))
            photos.put_back(game, request.photo)

        return self._change(request, put_back)

    @_route("DELETE games/{game}/photos/{photo}")
    def _discard(self, request: Request) -> view.Json:
        return self._change(request, lambda game: photos.discard(game, request.photo))

    @_route("POST games/{game}/photos/{photo}/move/{target}")
    def _move(self, request: Request) -> view.Json:
        """Both games are read at once, since no screen may stay to ask for that."""
        if request.target == request.game:
            raise Refused("The photo is in that game already.")
        # The target is saved first, so that a kill cannot lose the photo.
        with self.store.changing(request.target, request.game) as [target, game]:
            if _receive(game, request):
                photo = photos.photo_of(game, request.photo)
                _add_photos(target, photo.name, [photo])
                photos.discard(game, request.photo)
        for game_id in (request.target, request.game):
            with suppress(Refused):  # it stays unread, and so unsettled
                self._read_game(game_id)
        return self._game(request)

    @_route("GET games/{game}/unseen")
    def _unseen(self, request: Request) -> list[str]:
        """The photos that have no prediction. The page sends each back to `files`, to be looked at."""
        return [photo.id for photo in self.store.load(request.game).photos if not photo.prediction()]

    @_route("POST games/{game}/reading")
    def _read(self, request: Request) -> view.Json:
        """Reads the photos if they have changed, or if `replace` asks for their tree."""
        self._read_game(request.game, ReadRequest.model_validate_json(request.body).replace)
        return self._game(request)

    @_route("GET games/{game}/sheet")
    def _sheet(self, request: Request) -> Reply:
        from ...games.folder import sheet_of  # Jinja is slow to import

        game = self.store.load(request.game)
        # A photo of format 1, which has no number, has a small copy too coarse for a sheet.
        html = sheet_of(game, dict(enumerate(photo.jpeg(small=photo.number > 0) for photo in game.photos)))
        return download(html.encode(), "text/html; charset=utf-8", game.title, ".html")

    @_route("GET games/{game}/poster")
    def _poster(self, request: Request) -> Reply:
        from ...games.league import game_poster

        return Reply(game_poster(self.store.load(request.game)).encode(), SVG)

    @_route("GET standings")
    def _standings(self, request: Request) -> view.Json:
        from ...games.league import entries_of
        from ...reports.poster import MOST_GAMES
        from ...reports.standings import standings_html, standings_json

        standings = standings_json(*entries_of(self.store.games(), self._tally))
        pictured = {
            one["evening"]: [game["id"] for game in one["games"][:MOST_GAMES]]
            for one in standings["evenings"]
        }
        return {"html": standings_html(standings, live=True), "pictured": pictured}

    @_route("GET standings/poster")
    def _evening_poster(self, request: Request) -> Reply:
        from ...games.league import entries_of, evening_poster
        from ...reports.standings import evenings

        if not (
            ranked := evenings(entries_of(self.store.games(), self._tally)[0]).get(request.query.evening)
        ):
            raise Refused("That evening has no game with a total.", 404)
        return Reply(evening_poster(self._batch or "", ranked, self.store.load).encode(), SVG)

    @_route("GET games/{game}/tree")
    def _tree(self, request: Request) -> Reply:
        if not (game := self.store.load(request.game)).step.tree:
            raise Refused("This game has no tree yet.")
        return download(tree_file_of(game).text().encode(), "application/json", game.title, ".json")

    @_route("GET games/{game}/file")
    def _file(self, request: Request) -> Reply:
        game = self.store.load(request.game)
        return download(dump_game(game), "application/octet-stream", game.title, SAVED_SUFFIX)


def _receive(game: PlayedGame, request: Request) -> bool:
    """Record a change's key. Returns False if the game has had that change already."""
    if (key := request.query.once) in game.received:
        return False
    game.received = (*game.received, key)[-KEYS_KEPT:] if key else game.received
    return True


def _add_photos(game: PlayedGame, name: str, new: Sequence[GamePhoto]) -> None:
    uploads.check_room(game, name, len({one.digest for one in new} - {one.digest for one in game.photos}))
    photos.add_photos(game, new)
