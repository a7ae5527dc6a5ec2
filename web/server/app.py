"""What the two pages' apps have in common: their files, and errors as messages for the user."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect
from starlette.types import Scope

from ...games.refused import Refused, disk_problem

STATIC = Path(__file__).parents[1] / "static"


def site(page: str, *user_errors: type[Exception]) -> FastAPI:
    """An app that serves `page`. The messages of `user_errors` are written for the user."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.mount("/static", _Scripts(directory=STATIC))

    @app.get("/")
    def index() -> FileResponse:
        return FileResponse(STATIC / page)

    for kind in (Refused, RequestValidationError, OSError, ClientDisconnect, *user_errors):
        app.add_exception_handler(kind, _explain)
    return app


class _Scripts(StaticFiles):
    """Windows' registry often calls `.js` plain text, and a browser then refuses to run it."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if path.endswith(".js"):
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        return response


def _explain(request: Request, error: Exception) -> Response:
    match error:
        case RequestValidationError():
            message, status = (
                "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors()),
                422,
            )
        case OSError():
            return _explain(request, disk_problem(error))
        case _:
            message, status = str(error), getattr(error, "status", 422)
    return JSONResponse({"detail": message}, status)
