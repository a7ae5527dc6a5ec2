"""`kunugi site`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import Model, fail, printable, reporting_bad_input


def register(app: typer.Typer) -> None:
    app.command()(site)


def site(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the site.")], model: Model = None
) -> None:
    """Write the page as static files that run in a phone's browser alone."""
    from ..system.packages import FetchError
    from ..vision.detection.detector import Detector
    from ..web.site.build import build_site, check_folder

    with reporting_bad_input():
        check_folder(out)
        checked = Detector(model, threads=1).path
        typer.echo("Building the site. The first time, this fetches 55 MB and takes a minute.", err=True)
        try:
            size = build_site(out, checked)
        except FetchError as error:
            fail(str(error))
    typer.echo(printable(f"Wrote {size / 1e6:.0f} MB to {out}. Put it on any static host with HTTPS."))
    typer.echo(printable(f'To try it here: python -m http.server --bind 127.0.0.1 --directory "{out}"'))
