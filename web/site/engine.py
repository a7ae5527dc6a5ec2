"""Serve the table page's requests inside a browser, as `web/table/routes.py` does over HTTP."""

import hashlib
import json
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import parse_qsl

from ... import __version__
from ...games.refused import Refused
from ...games.rereading import predictions_of
from ...games.store import GAME_FILE
from ...vision.detection.prediction import Prediction
from ...vision.inputs.photo import PhotoError
from ...vision.next_view import NextView
from ..table.coverage import wanted_view
from ..table.messages import Reply, json_reply
from ..table.service import Service
from ..table.uploads import PICTURES, kind_of_file
from .pictures import Pictures

if TYPE_CHECKING:
    from .walk import Walk

FULL = "This browser's storage is full, so that was not saved. Delete an old game or free some space."
NO_STORAGE = "This browser cannot reach its storage ({}). Try again, or allow this site to store data."
SUMMARY_FILE = "summary.json"  # beside each game, for `listing.js`

Outcome = TypeVar("Outcome")


class Engine:
    """`browser` is the JavaScript side, which `python-worker.js` puts together."""

    def __init__(self, browser: Any, folder: str) -> None:
        self._browser, self._service, self._pictures = browser, Service(Path(folder)), Pictures(browser)
        self._walk: Walk | None = None

    async def request(self, method: str, address: str, body: Any) -> dict[str, Any]:
        """The parts of a Response. `body` is a Blob."""
        try:
            reply = await self._reply(method, address, body)
        except Exception as error:
            refusal = _explained(error)
            reply = Reply(json.dumps({"detail": str(refusal)}).encode(), status=refusal.status)
        return {"content": reply.content, "status": reply.status, "headers": reply.headers}

    async def glance(self, game_id: str, frame: Any, is_first: bool, is_taken: bool) -> dict[str, Any]:
        """The guided walk's answer to a frame from the live camera, or a `fault`."""
        from .walk import Walk

        try:
            if is_first or not (walk := self._walk):
                walk = Walk()
                with suppress(Refused):  # the game is not stored yet, or came without predictions
                    walk = Walk(*await self._with_games(game_id, lambda: self._so_far(game_id)))
            self._walk, look = walk, await self._pictures.glance(frame)
            return asdict(walk.add(look) if is_taken else walk.look(look))
        except Exception as error:
            return {"fault": str(_explained(error))}

    def _so_far(self, game_id: str) -> tuple[list[Prediction], NextView | None]:
        """The predictions on a game's photos, but for those without a Kunugi, and the view that it lacks."""
        game = self._service.store.load(game_id)
        wanted = wanted_view(game)
        game.photos = [one for one in game.photos if not (game.problem and one.id in game.photos_read)]
        return predictions_of(game), wanted

    async def _reply(self, method: str, address: str, body: Any) -> Reply:
        path, _, text = address.partition("?")
        query = dict(parse_qsl(text))
        content, photos = b"", []
        if path.endswith("/files") and (kind := kind_of_file(query["name"])) in PICTURES:
            read = self._pictures.video if kind == "video" else self._pictures.photo
            photos = await read(body, query["name"])
        else:
            content = (await body.arrayBuffer()).to_bytes()
        if path.endswith("/reading"):
            self._walk = None  # it is over, and the reading needs its memory

        def handle() -> Reply:
            reply = self._service.handle(method, path, query, content, photos)
            if path.startswith("games/"):
                for game_id in self._service.store.ids():
                    self._summarise(game_id)
            return reply

        return await self._with_games(address, handle, must_store=method != "GET")

    def _summarise(self, game_id: str) -> None:
        folder = self._service.store.root / game_id
        stamp = {"release": __version__, "of": hashlib.sha256((folder / GAME_FILE).read_bytes()).hexdigest()}
        with suppress(FileNotFoundError):
            if stamp.items() <= json.loads((folder / SUMMARY_FILE).read_bytes()).items():
                return
        summary = self._service.summary(game_id)
        (folder / SUMMARY_FILE).write_bytes(json_reply({**stamp, "summary": summary}).content)

    async def _with_games(
        self, address: str, work: Callable[[], Outcome], must_store: bool = False
    ) -> Outcome:
        """Do `work` in the folder with the games that `address` names, and store its changes if it returns.

        A photo or a prediction is fetched only once it was missed, and then the work starts again.
        """
        browser, done = self._browser, False
        try:
            _check(await browser.borrow(address))
            while not done:
                _check(await browser.fill())
                misses = browser.misses()
                try:
                    outcome = work()
                except Exception:
                    if browser.misses() == misses:
                        raise
                done = browser.misses() == misses
        finally:
            storage_error = await browser.giveBack(done)
        if must_store:  # full storage must not keep a game from being shown or saved as a file
            _check(storage_error)
        return outcome


def _check(storage_error: str) -> None:
    if storage_error:
        raise Refused(
            FULL if storage_error == "QuotaExceededError" else NO_STORAGE.format(storage_error), 507
        )


def _explained(error: Exception) -> Refused:
    if isinstance(error, Refused):
        return error
    if isinstance(error, PhotoError):
        return Refused(str(error))
    traceback.print_exception(error)
    reason = "out of memory" if isinstance(error, MemoryError) else str(error)
    return Refused(
        f"Kunugi's reader failed ({reason}). Nothing is lost. Close other tabs, and try again.", 500
    )
