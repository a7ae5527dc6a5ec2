"""The `kunugi` command."""

import typer

from .commands import _score

app = typer.Typer(
    help="Score a finished game of Tales of Kunugi from photos of its tree.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

_score.register(app)


def main() -> None:
    """Run the command line."""
    app(prog_name="kunugi")


if __name__ == "__main__":
    main()
