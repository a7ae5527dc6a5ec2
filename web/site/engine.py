"""Serve the table page's requests inside a browser, as `web/table/routes.py` does over HTTP."""

import json
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl

from ...games.refused import Refused
from ...games.rereading import predictions_of
from ...vision.inputs.photo import PhotoError
from ..table.messages import Reply
from ..table.service import Service
from ..table.uploads import PICTURES, kind_of_file
from .pictures import Pictures

if TYPE_CHECKING:
    from .walk import Walk

FULL = "This browser's storage is full, so that was not saved. Delete an old game or free some space."
NO_STORAGE = "This browser cannot reach its storage ({}). Try again, or allow this site to store data."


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

    async def glance(self, game_id: str, frame: Any, is_first: bool) -> dict[str, Any]:
        """The guided walk's answer to an ImageData from the live camera, or a `fault`."""
        from .walk import Walk

        try:
            if is_first or not self._walk:
                self._walk, store = Walk(), self._service.store
                with suppress(Refused):  # the game is not stored yet, or came without predictions
                    async with self._games(game_id):
                        self._walk = Walk(predictions_of(store.load(game_id)))
            return asdict(self._walk.look(await self._pictures.glance(frame)))
        except Exception as error:
            return {"fault": str(_explained(error))}

    async def _reply(self, method: str, address: str, body: Any) -> Reply:
        path, _, text = address.partition("?")
        query = dict(parse_qsl(text))
        content, photos = b"", []
        if path.endswith("/files") and (kind := kind_of_file(query["name"])) in PICTURES:
            read = self._pictures.video if kind == "video" else self._pictures.photo
            photos = await read(body, query["name"])
        else:
            content = (await body.arrayBuffer()).to_bytes()
        async with self._games(address):
            return self._service.handle(method, path, query, content, photos)

    @asynccontextmanager
    async def _games(self, path: str) -> AsyncIterator[None]:
        """The folder, with the games that `path` names. Changes are stored unless the block raises."""
        try:
            _check(await self._browser.borrow(path))
            yield
        except BaseException:
            await self._browser.giveBack(False)
            raise
        _check(await self._browser.giveBack(True))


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
