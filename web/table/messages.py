"""The page's requests and their replies, apart from any transport."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, NonNegativeInt, StringConstraints
from pydantic_core import to_json

from ...games.photo import ID, GamePhoto
from ...games.refused import Refused


@dataclass(frozen=True)
class Reply:
    content: bytes
    media_type: str = "application/json"
    status: int = 200
    file_name: str | None = None  # under which to save it

    @property
    def headers(self) -> dict[str, str]:
        headers = {"Content-Type": self.media_type}
        if self.file_name:
            headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(self.file_name)}"
        if self.media_type == "image/jpeg":
            headers["Cache-Control"] = "private, max-age=86400, immutable"
        return headers


class Query(BaseModel):
    name: Annotated[str, StringConstraints(min_length=1, max_length=255)] = "The file"
    size: int = 0
    small: bool = False
    player: NonNegativeInt = 0
    spend: NonNegativeInt = 0
    evening: str = ""
    photo: str = ""  # the stored photo that a file is a copy of
    once: Annotated[str, StringConstraints(max_length=40)] = ""  # a change with this key is made once


@dataclass(frozen=True)
class Request:
    query: Query
    body: bytes
    photos: Sequence[GamePhoto]  # in place of a body that was a photo or a video
    game: str = ""
    photo: str = ""
    target: str = ""  # another game


Handler = Callable[[Any, Request], object]
AnyHandler = TypeVar("AnyHandler", bound=Handler)


class Routes:
    """Handlers by patterns such as "GET games/{game}", whose ids become the fields of a `Request`."""

    def __init__(self) -> None:
        self._handlers: dict[re.Pattern[str], Handler] = {}

    def __call__(self, pattern: str) -> Callable[[AnyHandler], AnyHandler]:
        compiled = re.compile(re.sub(r"\{(\w+)}", rf"(?P<\1>{ID})", pattern))

        def register(handler: AnyHandler) -> AnyHandler:
            self._handlers[compiled] = handler
            return handler

        return register

    def find(self, method: str, path: str) -> tuple[Handler, dict[str, str]]:
        for pattern, handler in self._handlers.items():
            if found := pattern.fullmatch(f"{method} {path}"):
                return handler, found.groupdict()
        raise Refused("This game is not here. It may have been deleted.", 404)


def json_reply(content: object, status: int = 200) -> Reply:
    return Reply(to_json(content, inf_nan_mode="null"), status=status)


def download(content: bytes, media_type: str, name: str, suffix: str) -> Reply:
    """The file's name has the letters and digits of `name`, with their accents and vowel signs."""
    signs = unicodedata.normalize("NFC", name)
    words = "".join(sign if unicodedata.category(sign)[0] in "LMN" else " " for sign in signs).split()
    return Reply(content, media_type, file_name=("-".join(words) or "kunugi") + suffix)
