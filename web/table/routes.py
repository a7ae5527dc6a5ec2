"""Carries the table page's requests over HTTP, and decodes and looks at its pictures."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock, Semaphore
from typing import IO
from urllib.parse import quote

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import Response

from ...datasets.labels.sidecar import LabelError
from ...vision import Reader
from ...vision.inputs.images import load_photo
from ...vision.inputs.jpeg import jpeg_of
from ...vision.inputs.photo import Photo, PhotoError
from ...vision.inputs.video import load_video
from ..server.app import site
from .evening import Evening
from .intake import PICTURES, SMALL_SIDE, Shot, check_size, wanted_as
from .keeping import add_to_data_set
from .messages import Reply
from .service import Service

AT_ONCE = 2  # files being decoded, which bounds the memory that they take


def table_app(games: Path, data_set: Path, reader: Reader, evening: Evening | None = None) -> FastAPI:
    """Games are kept in `games`. Those that the players choose for training are copied to `data_set`.

    The results of an `evening` follow its games.
    """
    app = site("table.html", PhotoError, LabelError)
    turn, decoding = Lock(), Semaphore(AT_ONCE)
    readings: defaultdict[str, Lock] = defaultdict(Lock)  # two screens that ask for one reading share it

    @contextmanager
    def meanwhile() -> Iterator[None]:
        turn.release()
        try:
            yield
        finally:
            turn.acquire()

    service = Service(games, reader.assemble, meanwhile, evening.title if evening else None)
    writer = ThreadPoolExecutor(1)  # Python waits for it on exit, so the last change is written too

    def write_results() -> None:
        if evening:
            writer.submit(evening.catch_up, service.store, turn)

    write_results()

    def shot(photo: Photo) -> Shot:
        height, width = photo.pixels.shape[:2]
        return Shot(
            reader.predict(photo), width, height, jpeg_of(photo.pixels), jpeg_of(photo.pixels, SMALL_SIDE)
        )

    def kind_of_body(request: Request, path: str, name: str) -> str | None:
        """Refuses a body that is too large, before any of it is received."""
        # The guard lets in no body of unknown length, and the server reads no more than is stated.
        size = int(request.headers.get("content-length", 0))
        match request.method, path.split("/"):
            case "PUT", ["games", game_id, "files"] if not request.query_params.get("photo"):
                with turn:
                    return wanted_as(service.store.load(game_id), name, size)
            case "PUT", parts:
                check_size(name, size, kind := "photo" if parts[-1] in ("look", "files") else "saved game")
                return kind
        return "message"

    def answer(request: Request, path: str, name: str, kind: str | None, file: IO[bytes]) -> Reply:
        file.seek(0)
        body, shots = b"", []
        if kind in PICTURES:
            with decoding:
                photos = load_video(file, name) if kind == "video" else [load_photo(file, name)]
                shots = [shot(photo) for photo in photos]
        elif kind:
            body = file.read()
        with readings[path] if path.endswith("/reading") else nullcontext(), turn:
            reply = service.handle(request.method, path, dict(request.query_params), body, shots)
        if request.method != "GET":
            write_results()
        return reply

    @app.get("/api/lag")
    def why_the_results_lag() -> str | None:
        """Asking is also the cue to try again."""
        write_results()
        return evening.problem if evening else None

    @app.post("/api/games/{game_id}/data-set")
    def keep_for_training(game_id: str) -> dict[str, object]:
        with turn:
            added = add_to_data_set(service.store, game_id, data_set)
        return {"message": added, "folder": str(data_set)}

    @app.api_route("/api/{path:path}", methods=["GET", "PUT", "POST", "PATCH", "DELETE"])
    async def carry(path: str, request: Request) -> Response:
        name = request.query_params.get("name", "The picture")
        kind = await run_in_threadpool(kind_of_body, request, path, name)
        # An upload may hold a GPS position. A file without a name is gone even if the server is killed.
        with TemporaryFile() as file:
            async for chunk in request.stream():
                file.write(chunk)
            return _response(await run_in_threadpool(answer, request, path, name, kind, file))

    return app


def _response(reply: Reply) -> Response:
    headers = {}
    if reply.file_name:
        headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(reply.file_name)}"
    if reply.media_type == "image/jpeg":
        headers["Cache-Control"] = "private, max-age=86400, immutable"
    return Response(reply.content, reply.status, headers, reply.media_type)
