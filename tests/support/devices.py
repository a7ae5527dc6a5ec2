"""Screens that talk to a `Service` without HTTP, and a way to kill the program at any write."""

import json
import shutil
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

from kunugi.games.photo import new_id


class Device:
    """One screen on one game. It acts on what it last saw, as the page does."""

    def __init__(self, service, game_id):
        self.service, self.path, self.screen = service, f"games/{game_id}", new_id()
        self.look()

    def send(self, method, path="", body=None, photos=(), **query):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        return self.service.handle(method, self.path + path, query, content, photos)

    def look(self):
        self.game = json.loads(self.send("GET").content)
        return self.game

    def change(self, method, path, **body):
        """The refusal's message, or None."""
        reply = self.send(method, path, body | {"screen": self.screen, "seen": self.game["revision"]})
        if reply.status != 200:
            return json.loads(reply.content)["detail"]
        self.game = json.loads(reply.content)
        return None

    def set_up(self, **settings):
        return self.change("PATCH", "", **settings)

    def edit(self, op, **fields):
        return self.change("POST", "/edits", edit={"op": op, **fields}, reading=self.game["reading"])

    def confirm(self, condition, met):
        return self.edit("confirm", verdicts={condition: met})

    @property
    def pieces(self):
        return {piece["id"]: piece for piece in self.game["pieces"]}

    @property
    def verdicts(self):
        conditions = (one for card in self.game["result"]["cards"] for one in card["conditions"])
        return {one["id"]: one["confirmed"] for one in conditions if one["confirmed"] is not None}


def device_on(service, name):
    [game] = (game for game in service.store.games() if game.title == name)
    return Device(service, game.id)


class Killed(BaseException):
    pass


@contextmanager
def killed_at(write):
    """From this write on, the disk takes no more, not even to clean up. Yields the list of those tried."""
    numbers, tried = count(), []

    def mortal(act):
        def attempt(*args, **options):
            tried.append(next(numbers))
            if write is not None and tried[-1] >= write:
                raise Killed
            return act(*args, **options)

        return attempt

    def unlink(path, missing_ok=False, real=Path.unlink):
        return (mortal(real) if path.exists() else real)(path, missing_ok)

    with (
        patch.object(Path, "replace", mortal(Path.replace)),
        patch.object(Path, "unlink", unlink),
        patch.object(shutil, "rmtree", mortal(shutil.rmtree)),
        patch("os.fsync", lambda descriptor: None),
        suppress(Killed),
    ):
        yield tried
