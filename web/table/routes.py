"""The routes of the table page."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated
from urllib.parse import quote

from fastapi import FastAPI, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, Response
from pydantic import BaseModel, StrictInt, StringConstraints
from pydantic_core import to_json

from ...datasets.labels.sidecar import LabelError
from ...reports.html import sheet_html
from ...scoring import GameError, TreeError
from ...scoring.cards import HAND
from ...scoring.file import dump_tree
from ...scoring.setup import parse_game
from ...vision import Reader
from ...vision.inputs.photo import PhotoError
from ...vision.reading import Reading
from ..server.app import Refused, site
from . import corrections, view
from .game import StoredGame
from .intake import Intake, check_room, check_size
from .keeping import add_to_data_set
from .store import Store

FileName = Annotated[str, Query(min_length=1, max_length=255)]


class Settings(BaseModel):
    """Only the fields that are sent change."""

    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)] = ""
    cards: tuple[str, ...] = ()
    acorns: tuple[StrictInt, ...] | None = None
    house_rules: tuple[str, ...] = ()


class EditRequest(BaseModel):
    tree_revision: int  # of the tree that the player was looking at
    edit: corrections.Edit


class ReadRequest(BaseModel):
    replace: bool = False


def table_app(games: Path, data_set: Path, reader: Reader) -> FastAPI:
    """Games are kept in `games`. Those that the players choose for training are copied to `data_set`."""
    app = site("table.html", GameError, TreeError, PhotoError, LabelError)
    store = Store(games)
    intake = Intake(store, reader)

    def shown(game_id: str) -> Response:
        return _json(view.view(store.kept(game_id)))

    def scored(game_id: str) -> tuple[StoredGame, Reading]:
        kept = store.kept(game_id)
        if not (reading := kept.reading()):
            raise Refused("This game has no tree yet.")
        return kept.game, reading

    app.get("/api/setup")(view.setup)
    app.get("/api/games/{game_id}")(shown)

    @app.get("/api/games")
    def list_games() -> list[view.Json]:
        found: list[view.Json] = []
        for game_id in store.ids():
            try:
                found.append(view.summary(store.load(game_id)))
            except (Refused, GameError) as error:
                found.append({"id": game_id, "name": "Unreadable game", "problem": str(error), "created": ""})
        return sorted(found, key=lambda game: game["created"], reverse=True)

    @app.get("/api/games/{game_id}/revision")
    def revision(game_id: str) -> int:
        return store.load(game_id).revision

    @app.post("/api/games")
    def create_game() -> Response:
        return shown(store.create().id)

    @app.delete("/api/games/{game_id}")
    def delete_game(game_id: str) -> None:
        store.delete(game_id)

    @app.patch("/api/games/{game_id}")
    def change_settings(game_id: str, settings: Settings) -> Response:
        with store.changing(game_id) as game:
            for field in settings.model_fields_set:
                setattr(game, field, getattr(settings, field))
            parsed = parse_game(game.cards or None, game.acorns, game.house_rules)
            game.cards, game.house_rules = parsed.cards if game.cards else (), parsed.house_rules
            if len(game.cards) > HAND:
                raise Refused(f"A game has {HAND} cards.")
        return shown(game_id)

    @app.get("/api/games/{game_id}/room")
    def check_upload(game_id: str, name: FileName, size: int) -> None:
        check_size(name, size)
        check_room(store.load(game_id), name)

    @app.put("/api/games/{game_id}/files")
    async def upload(game_id: str, name: FileName, request: Request) -> Response:
        await run_in_threadpool(check_upload, game_id, name, _length(request))
        async with _received(request) as file:
            await run_in_threadpool(intake.add, game_id, file, name)
        return await run_in_threadpool(shown, game_id)

    @app.put("/api/look")
    async def look(request: Request) -> Response:
        check_size("The webcam's picture", _length(request))
        async with _received(request) as file:
            return _json(await run_in_threadpool(intake.glance, file))

    @app.get("/api/games/{game_id}/photos/{photo_id}")
    def get_photo(game_id: str, photo_id: str, small: bool = False) -> Response:
        game = store.load(game_id)
        if photo_id not in game.photo_ids or not (file := store.photo_file(game, photo_id, small)).is_file():
            raise Refused("This photo is not here.", 404)
        return FileResponse(file, headers={"Cache-Control": "private, max-age=86400, immutable"})

    @app.delete("/api/games/{game_id}/photos/{photo_id}")
    def delete_photo(game_id: str, photo_id: str) -> Response:
        with store.changing(game_id) as game:
            game.photos = [photo for photo in game.photos if photo.id != photo_id]
        return shown(game_id)

    @app.post("/api/games/{game_id}/reading")
    def read(game_id: str, request: ReadRequest) -> Response:
        intake.read(game_id, request.replace)
        return shown(game_id)

    @app.post("/api/games/{game_id}/edits")
    def edit(game_id: str, request: EditRequest) -> Response:
        with store.changing(game_id) as game:
            if request.tree_revision != game.tree_revision:
                raise Refused("The tree has just changed. Look at it, and make your change again.", 409)
            corrections.apply(game, store.stored_reading(game), request.edit)
        return shown(game_id)

    @app.get("/api/games/{game_id}/sheet")
    def sheet(game_id: str) -> Response:
        game, reading = scored(game_id)
        photos = [store.photo(game, photo) for photo in game.photos]
        html = sheet_html(view.result_of(game, reading), reading, photos, game.name)
        return _download(html, "text/html", game, "html")

    @app.get("/api/games/{game_id}/tree")
    def tree(game_id: str) -> Response:
        game, reading = scored(game_id)
        return _download(dump_tree(reading.tree), "application/json", game, "json")

    @app.post("/api/games/{game_id}/data-set")
    def keep_for_training(game_id: str) -> view.Json:
        return {"photos": add_to_data_set(store, *scored(game_id), data_set), "folder": str(data_set)}

    return app


def _json(content: object) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")


def _length(request: Request) -> int:
    """The guard lets in no body of unknown length, and the server reads no more than is stated."""
    return int(request.headers.get("content-length", 0))


@asynccontextmanager
async def _received(request: Request) -> AsyncIterator[Path]:
    """The body in a file, which is deleted afterwards: the upload itself, with its position, is not kept."""
    with TemporaryDirectory(prefix="kunugi-") as folder:
        path = Path(folder, "upload")
        with path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        yield path


def _download(text: str, media_type: str, game: StoredGame, suffix: str) -> Response:
    name = quote("-".join(re.findall(r"\w+", game.name)) or "kunugi")
    disposition = f"attachment; filename*=UTF-8''{name}.{suffix}"
    return Response(text, media_type=media_type, headers={"Content-Disposition": disposition})
