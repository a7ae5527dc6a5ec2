"""`kunugi annotate` and `kunugi dataset`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .common import BAD_INPUT, AsJson, Model, fail, printable, reporting_bad_input
from .serve import Host, Port, announce, open_server, run

if TYPE_CHECKING:
    from fastapi import FastAPI

    from ..vision import Reader

Folder = Annotated[
    Path, typer.Argument(metavar="FOLDER", help="Photos, with each tree's in a folder of its own.")
]
Source = Annotated[
    Path, typer.Argument(metavar="SOURCE", help="A data set's folder, its data.yaml, or a COCO file.")
]


class Format(StrEnum):
    YOLO_POSE = "yolo-pose"
    YOLO_DETECT = "yolo-detect"
    COCO = "coco"


def register(app: typer.Typer) -> None:
    app.command()(annotate)
    dataset = typer.Typer(
        help="Check, export and import labelled photos.", no_args_is_help=True, rich_markup_mode=None
    )
    dataset.command()(check)
    dataset.command()(export)
    dataset.command("import")(import_)
    app.add_typer(dataset, name="dataset")


def annotate(
    folder: Folder,
    port: Port = 8766,
    host: Host = "127.0.0.1",
    model: Model = None,
    again: Annotated[
        bool, typer.Option("--again", help="Let the model redo the photos that you have not touched.")
    ] = False,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser, when run in a terminal.")] = True,
) -> None:
    """Label photos of your own box: the model proposes, and you correct."""
    from ..web.labelling.album import Album
    from ..web.labelling.routes import labelling_app

    album = Album(folder)
    if not album.photos:
        fail(f"No photos in {folder}. Name a folder that holds photos, or a folder of them for each tree.")

    def make_app(reader: "Reader") -> "FastAPI":
        outcomes = album.propose(reader, again)
        with typer.progressbar(outcomes, len(album.photos), "Labelling the photos", file=sys.stderr) as bar:
            problems = [problem for problem in bar if problem]
        for problem in problems:
            typer.echo(f"Left out: {printable(problem)}", err=True)
        if not album.photos:
            fail(f"None of the photos in {folder} can be labelled.")
        return labelling_app(album)

    server = open_server(make_app, model, host, port)
    announce(server)
    typer.echo("Labels are saved beside the photos as you work. Press Ctrl+C to stop.")
    if browser and sys.stdout.isatty():
        typer.launch(server.address)
    run(server)


@contextmanager
def _reporting() -> Iterator[None]:
    from ..datasets.labels.sidecar import LabelError
    from ..vision.inputs.photo import PhotoError

    try:
        with reporting_bad_input():
            yield
    except (LabelError, PhotoError) as error:
        fail(str(error))


def check(source: Source, as_json: AsJson = False) -> None:
    """Name every problem in a data set, and count its labels by kind."""
    from ..datasets.labels.check import check as check_data_set
    from ..scoring.pieces import plural

    with _reporting():
        report = check_data_set(source)
    photos, problems = report["photos"], report["problems"]
    confirmed = "" if report["confirmed"] is None else f", {report['confirmed']} confirmed"
    lines = [
        *problems,
        f"{report['format']} data set: {photos} {plural('photo', photos)}{confirmed}",
        *(f"  {kind:<10} {count:>7}" for kind, count in report["labels"].items()),
        f"{len(problems) or 'No'} {plural('problem', len(problems))}.",
    ]
    typer.echo(json.dumps(report) if as_json else printable("\n".join(lines)))
    if problems:
        raise typer.Exit(BAD_INPUT)


def export(
    folder: Folder,
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the data set.")],
    to: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="The format to write.")
    ] = Format.YOLO_POSE,
    val: Annotated[
        float, typer.Option(min=0, max=0.9, metavar="SHARE", help="The share of trees held back.")
    ] = 0.2,
    everything: Annotated[
        bool, typer.Option("--all", help="Include the photos that are not confirmed.")
    ] = False,
) -> None:
    """Write labelled photos as a YOLO or COCO data set."""
    from ..datasets.labels.exchange import export_labels

    with _reporting():
        counts = export_labels(folder, out, to.value, val, confirmed_only=not everything)
    typer.echo(
        printable(f"Wrote {out}: photos for training {counts['train']}, for validation {counts['val']}.")
    )
    if val and not counts["val"]:
        typer.echo(
            "All the photos are in one folder, so they count as one tree, which is never split.", err=True
        )


def import_(
    source: Source,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="The folder of photos to label, or a new one.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite labels that someone has worked on.")
    ] = False,
    unconfirmed: Annotated[
        bool, typer.Option("--unconfirmed", help="Nobody has checked these labels.")
    ] = False,
) -> None:
    """Take in the labels of a YOLO or COCO data set."""
    from ..datasets.labels.exchange import import_labels

    with _reporting():
        imported = import_labels(source, out, replace, confirm=not unconfirmed)
    confirmed = sum(labels.confirmed for labels in imported)
    typer.echo(
        printable(f"Labelled photos in {out}: {len(imported)} imported, {confirmed} of them confirmed.")
    )
    if confirmed < len(imported):
        typer.echo(
            "Check the others with 'kunugi annotate'. Labels that are boxes alone need their points.",
            err=True,
        )
