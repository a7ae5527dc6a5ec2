"""The `kunugi` command."""

import io
import sys

import typer

from .commands import _batch, _evaluate, _labelling, _learning, _scan, _score, _serve, _syntyma

app = typer.Typer(
    help="Score a finished game of Tales of Kunugi from photos of its tree.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

_score.register(app)
_serve.register(app)
_batch.register(app)
_labelling.register(app)
_scan.register(app)
_learning.register(app)
_evaluate.register(app)
_syntyma.register(app)


def main() -> None:
    """Run the command line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a name that the terminal cannot encode
    app(prog_name="kunugi")


if __name__ == "__main__":
    main()
