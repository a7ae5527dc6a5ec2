"""Options and error handling that the scoring commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

if TYPE_CHECKING:
    from ..games.setup import Stated

BAD_INPUT, WRONG_USAGE = 1, 2

Cards = Annotated[
    list[str] | None,
    typer.Option("--cards", metavar="IDS", help="The game's five cards, with commas. Default: all eleven."),
]
Acorns = Annotated[
    str | None, typer.Option("--acorns", metavar="9,2,1", help="Each player's acorns, for Harvester.")
]
HouseRules = Annotated[
    list[str] | None,
    typer.Option("--house-rule", metavar="NAME", help="stacked-count or branch-links. May be repeated."),
]
Left = Annotated[
    list[str] | None,
    typer.Option(
        "--left", metavar="lantern=3,nest=5", help="For any kind: the box's pieces that are not on the tree."
    ),
]
Confirmations = Annotated[
    list[str] | None,
    typer.Option(
        "--confirm",
        metavar="CARD.N=yes|no",
        help="The players' verdict on a condition, such as sanctuary.3=no. May be repeated.",
    ),
]
Players = Annotated[
    list[str] | None,
    typer.Option("--players", metavar="NAMES", help="The players, with commas, in the order of --acorns."),
]
Name = Annotated[str | None, typer.Option("--name", metavar="TEXT", help="The game's name.")]
Out = Annotated[
    Path | None,
    typer.Option(
        "--out",
        metavar="DIR",
        help="Write the marked photos, a diagram, the sheet, and the game to open again.",
    ),
]
Model = Annotated[
    Path | None, typer.Option("--model", metavar="PATH", help="A detector to use instead of the default.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def _log_stages(asked: bool) -> None:
    if asked:
        import logging

        from ..system.timing import log

        log.handlers = [logging.StreamHandler()]
        log.setLevel(logging.INFO)


Verbose = Annotated[
    bool, typer.Option("--verbose", callback=_log_stages, help="Log each stage and its time.")
]


def printable(text: str) -> str:
    """Text whose control characters are spelled out, so that a file name cannot steer the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)


def fail(message: str, status: int = BAD_INPUT) -> NoReturn:
    typer.echo(f"Error: {printable(message)}", err=True)
    raise typer.Exit(status)


@contextmanager
def reporting_wrong_usage() -> Iterator[None]:
    """Turn options that no game can have into a message and exit status 2."""
    from ..scoring.setup import GameError

    try:
        yield
    except GameError as error:
        fail(str(error), WRONG_USAGE)


def stated_by(**options: object) -> "Stated":
    """The settings that the options give, which are None where they are left out."""
    from ..games.game_file import parse_settings
    from ..games.setup import parse_stated

    given = {name: typed for name, typed in options.items() if typed not in (None, [])}
    about: Stated = {name: given.pop(name) for name in ("name", "players") if name in given}
    with reporting_wrong_usage():
        return parse_settings(about) | parse_stated(**given)


@contextmanager
def reporting_bad_input() -> Iterator[None]:
    """Turn what is wrong with the user's files into a message and exit status 1."""
    from ..games.refused import Refused
    from ..vision.inputs.paths import InputError

    try:
        yield
    except (InputError, Refused) as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error.filename or 'A file'} cannot be used: {error.strerror}. Check the path.")
