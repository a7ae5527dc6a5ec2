"""`kunugi scan` and `kunugi preview`."""

from pathlib import Path
from typing import Annotated

import typer

from .common import AsJson, fail, printable, reporting_bad_input


def register(app: typer.Typer) -> None:
    app.command()(scan)
    app.command()(preview)


def scan(
    folder: Annotated[
        Path,
        typer.Argument(metavar="FOLDER", help="Photos named by kind: twig.jpg, twig-2.jpg, leaf.jpg, ..."),
    ],
    out: Annotated[Path, typer.Option("--out", metavar="BOX", help="The folder to write the box to.")],
    as_json: AsJson = False,
) -> None:
    """Learn a box's pieces from photos of them lying flat."""
    import json

    from ..datasets.scan.box_format import BOX_FILE, FORMAT, PREVIEW, BoxError, check_replaceable, write_box
    from ..datasets.scan.preview import draw_preview
    from ..datasets.scan.scanner import scan_folder

    with reporting_bad_input():
        try:
            check_replaceable(out)
            found = scan_folder(folder)
            write_box(out, found.box, found.pieces, draw_preview(found.pieces, found.doubted))
        except BoxError as error:
            fail(str(error))
    for warning in found.warnings:
        typer.echo(f"Warning: {printable(warning)}", err=True)
    if as_json:
        pieces = [
            {
                "kind": entry.kind,
                "notches": len(entry.notches),
                "name": entry.name,
                "photo": found.photos[entry.name],
                "length_mm": entry.length_mm,
                "count": entry.count,
                "sure": entry.name not in found.doubted,
            }
            for entry in found.box.pieces
        ]
        typer.echo(json.dumps({"format": FORMAT, "pieces": pieces, "warnings": found.warnings}, indent=1))
        return
    for entry in found.box.pieces:
        slots = f"{len(entry.notches):3} slot{'s' * (len(entry.notches) > 1)}" if entry.notches else ""
        typer.echo(f"{entry.name:13}{entry.length_mm:4.0f} mm{slots}")
    typer.echo(printable(f"Check {out / PREVIEW}, and correct any mistake in {out / BOX_FILE}."))


def preview(
    box: Annotated[Path, typer.Argument(metavar="BOX", help="A scanned box's folder, or its box.json.")],
) -> None:
    """Check a corrected box, and draw its preview again."""
    from ..datasets.scan.box_format import PREVIEW, BoxError, read_box
    from ..datasets.scan.preview import draw_preview

    with reporting_bad_input():
        try:
            _, pieces = read_box(box)
        except BoxError as error:
            fail(str(error))
        picture = (box if box.is_dir() else box.parent) / PREVIEW
        draw_preview(pieces).save(picture, quality=90)
    typer.echo(printable(f"The box is in order. Its {len(pieces)} pieces are drawn in {picture}."))
