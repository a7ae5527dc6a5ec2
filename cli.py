"""The `kunugi` command."""

import io
import sys
from typing import Annotated

import typer

from . import __version__
from .commands import (
    advise,
    batch,
    evaluate,
    labelling,
    learning,
    retrain,
    scan,
    score,
    serve,
    site,
    standings,
    syntyma,
)
from .commands.common import Verbose

app = typer.Typer(
    help="Score a finished game of Tales of Kunugi from photos of its tree.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
    verbose: Verbose = False,
) -> None:
    pass


score.register(app)
advise.register(app)
serve.register(app)
site.register(app)
batch.register(app)
standings.register(app)
labelling.register(app)
scan.register(app)
learning.register(app)
retrain.register(app)
evaluate.register(app)
syntyma.register(app)


def main() -> None:
    """Run the command line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a name that the terminal cannot encode
    app(prog_name="kunugi")


if __name__ == "__main__":
    main()
