"""`kunugi score`, `demo` and `cards`."""

import typer


def register(app: typer.Typer) -> None:
    pass
