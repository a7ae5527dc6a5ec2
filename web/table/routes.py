"""Serve the table page's requests over HTTP. Uploaded pictures are decoded and shown to the detector here."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryFile
from threading import Semaphore
from typing import IO

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import Response

from ...datasets.labels.sidecar import LabelError
from ...games.photo import game_photo
from ...games.results import Results
from ...games.training import add_stored_game
from ...vision import Reader
from ...vision.inputs.images import load_photo
from ...vision.inputs.paths import readable
from ...vision.inputs.photo import PhotoError
from ...vision.inputs.video import load_video
from ..server.app import site
from .messages import Reply, json_reply
from .service import Service
from .uploads import PICTURES, check_size, wanted_as

AT_ONCE = 2  # files being decoded, which bounds the memory that they take


def table_app(games: Path, data_set: Path, reader: Reader, results: Results | None = None) -> FastAPI:
    """Games are kept in `games`. Those that the players choose for training are copied to `data_set`.

    If `games` is the store of a batch's `results`, their sheets and tables follow each change.
    """
    app, decoding = site("table.html", PhotoError, LabelError), Semaphore(AT_ONCE)
    service = Service(games, reader.assemble, readable(results.path.resolve().name) if results else None)
    writer = ThreadPoolExecutor(1)  # Python waits for it on exit, so the last change is written too

    def write_results() -> None:
        if results:
            writer.submit(results.catch_up)

    write_results()

    def kind_of_body(request: Request, path: str, name: str) -> str | None:
        """Refuses a body that is too large, before any of it is received."""
        # The guard lets in no body of unknown length, and the server reads no more than is stated.
        size = int(request.headers.get("content-length", 0))
        match request.method, path.split("/"):
            case "PUT", ["games", game_id, "files"] if not request.query_params.get("photo"):
                return wanted_as(service.store.load(game_id), name, size)
            case "PUT", parts:
                check_size(name, size, kind := "photo" if parts[-1] in ("look", "files") else "saved game")
                return kind
        return "message"

    def answer(request: Request, path: str, name: str, kind: str | None, file: IO[bytes]) -> Reply:
        file.seek(0)
        body, photos = b"", []
        if kind in PICTURES:
            with decoding:
                decoded = load_video(file, name) if kind == "video" else [load_photo(file, name)]
                if path == "look":  # for the webcam, which draws what the detector sees
                    return json_reply(reader.predict(decoded[0]).marks())
                photos = [game_photo(photo).with_prediction(reader.predict(photo)) for photo in decoded]
        elif kind:
            body = file.read()
        reply = service.handle(request.method, path, dict(request.query_params), body, photos)
        if request.method != "GET":
            write_results()
        return reply

    @app.get("/api/lag")
    def results_problem() -> str | None:
        """Why the batch's sheets or tables could not be written. Each request also tries again."""
        write_results()
        return results.problem if results else None

    @app.post("/api/games/{game_id}/data-set")
    def keep_for_training(game_id: str) -> dict[str, object]:
        return {"message": add_stored_game(service.store.load(game_id), data_set), "folder": str(data_set)}

    @app.api_route("/api/{path:path}", methods=["GET", "PUT", "POST", "PATCH", "DELETE"])
    async def forward(path: str, request: Request) -> Response:
        name = request.query_params.get("name", "The picture")
        kind = await run_in_threadpool(kind_of_body, request, path, name)
        # An upload may hold a GPS position. A file without a name is gone even if the server is killed.
        with TemporaryFile() as file:
            async for chunk in request.stream():
                file.write(chunk)
            reply = await run_in_threadpool(answer, request, path, name, kind, file)
        return Response(reply.content, reply.status, reply.headers)

    return app
