"""`kunugi serve`, and how either page is started."""

import io
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .common import Model, fail, printable, reporting_bad_input

if TYPE_CHECKING:
    from fastapi import FastAPI

    from ..games.game import PlayedGame
    from ..vision import Reader
    from ..web.server.listener import Server

Host = Annotated[str, typer.Option(metavar="ADDRESS", help="The IPv4 address of the interface to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port. 0 picks a free one.")]


def register(app: typer.Typer) -> None:
    app.command()(serve)


def serve(
    results: Annotated[
        Path | None,
        typer.Argument(
            help="What to open: the results of 'kunugi batch', or games that were saved.", show_default=False
        ),
    ] = None,
    port: Port = 8765,
    host: Host = "0.0.0.0",
    model: Model = None,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where games are kept. [default: your data folder]")
    ] = None,
) -> None:
    """Score at the table: serve the page for a phone on the same Wi-Fi."""
    import platformdirs

    from ..games.migration import holds_results, open_results
    from ..games.opening import TREE_FILE
    from ..web.table.routes import table_app

    folder = (data or platformdirs.user_data_path("kunugi", appauthor=False)).absolute()
    saved = results if results and (results.is_file() or (results / TREE_FILE).is_file()) else None
    if results and not saved and not holds_results(results):
        fail(f"{results} holds no results. Name the folder that 'kunugi batch --out' wrote.")
    with reporting_bad_input():
        batch = open_results(results) if results and not saved else None
    games = batch.store.root if batch else folder / "games"
    with _alone_in(batch.path if batch else folder):
        with reporting_bad_input():
            place = _store_saved(games, saved) if saved else ""
        server = open_server(
            lambda reader: table_app(games, folder / "photos", reader, batch), model, host, port
        )
        announce(server, place)
        if not server.phone_addresses:
            typer.echo("No phone can reach this address. For that, join a network and leave out --host.")
        kept = f"The results in {results} follow your changes" if batch else f"Games are kept in {folder}"
        typer.echo(f"{kept}. Press Ctrl+C to stop.")
        run(server)


def _store_saved(games: Path, path: Path) -> str:
    """Store the game in a file, or those in a zip. Returns the part of the page to open."""
    from ..games.opening import open_game
    from ..games.saved_zip import games_in_zip
    from ..vision.inputs.archives import is_zip

    if not is_zip(path):
        return f"#{_store_once(games, open_game(path))}/score"
    left_out: list[str] = []
    stored = [_store_once(games, game) for game in games_in_zip(path, left_out)]
    for sentence in left_out:
        typer.echo(printable(f"Not opened: {sentence}"), err=True)
    if not stored:
        fail(f"{path} holds no saved game that opens. For photos, use 'kunugi batch'.")
    return ""


def _store_once(games: Path, game: "PlayedGame") -> str:
    """Store a game, unless the very same was stored before. Returns its id."""
    import hashlib

    from ..games.saved_game import dump_game
    from ..games.store import Store

    game.id = hashlib.sha256(dump_game(game)).hexdigest()[:12]
    game.setup = game.setup.updated({"date": game.setup.date or datetime.now()})
    Store(games).add(game)
    return game.id


def _alone_in(folder: Path) -> AbstractContextManager[object]:
    """Lock a folder against a second server."""
    from ..system.files import exclusive
    from ..vision import InputError

    busy = f"Another Kunugi is already serving the games in {folder}. Use its page, or stop it first."
    with reporting_bad_input():
        folder.mkdir(parents=True, exist_ok=True)
        return exclusive(folder / ".lock", InputError(busy))


def open_server(
    make_app: Callable[["Reader"], "FastAPI"], model: Path | None, host: str, port: int
) -> "Server":
    import ipaddress

    from ..vision import Reader
    from ..web.server.listener import LOOPBACK, Server

    try:
        address = LOOPBACK if host.lower() == "localhost" else str(ipaddress.IPv4Address(host))
    except ValueError:
        raise typer.BadParameter("give an IPv4 address, such as 127.0.0.1.", param_hint="--host") from None
    with reporting_bad_input():
        (reader := Reader(model)).load()
        app = make_app(reader)
    try:
        return Server(app, address, port)
    except OSError as error:
        fail(f"Cannot listen on {address}, port {port}: {error.strerror}. Choose another --port or --host.")


def announce(server: "Server", place: str = "") -> None:
    """`place` is the part of the page to open."""
    import segno

    typer.echo(f"On this computer, open {server.address}{place}")
    if server.phone_addresses:
        first, *others = (address + place for address in server.phone_addresses)
        typer.echo(f"On a phone on the same Wi-Fi, scan this code or open {first}")
        segno.make(first, micro=False).terminal(code := io.StringIO(), compact=True, border=2)
        for line in code.getvalue().splitlines():
            typer.secho(line, fg="bright_white", bg="black")  # whatever the terminal's own colours are
        for address in others:
            typer.echo(f"If the phone cannot reach that, try {address}")


def run(server: "Server") -> None:
    with suppress(KeyboardInterrupt):
        server.run()
