"""`kunugi annotate` and `kunugi dataset`."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .common import BAD_INPUT, WRONG_USAGE, AsJson, Model, fail, printable, reporting_bad_input
from .learning import Layout
from .serve import Host, Port, announce, open_server, run

if TYPE_CHECKING:
    from fastapi import FastAPI

    from ..vision import Reader

Folder = Annotated[
    Path, typer.Argument(metavar="FOLDER", help="Photos, with each tree's in a folder of its own.")
]
Source = Annotated[
    Path, typer.Argument(metavar="SOURCE", help="A data set's folder or zip, its data.yaml, or a COCO file.")
]


class Format(StrEnum):
    YOLO_POSE = "yolo-pose"
    YOLO_DETECT = "yolo-detect"
    COCO = "coco"


class Frame(StrEnum):
    UPRIGHT = "upright"
    STORED = "stored"


class Licence(StrEnum):
    CC0 = "CC0-1.0"
    CC_BY = "CC-BY-4.0"
    CC_BY_SA = "CC-BY-SA-4.0"


def register(app: typer.Typer) -> None:
    app.command()(annotate)
    dataset = typer.Typer(
        help="Gather, check, exchange and share labelled photos.", no_args_is_help=True, rich_markup_mode=None
    )
    dataset.command()(add)
    dataset.command()(check)
    dataset.command()(export)
    dataset.command("import")(import_)
    dataset.command()(restore)
    dataset.command()(pack)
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
        if len(problems) == len(album.photos):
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
    from ..datasets.scan.box_format import BoxError
    from ..vision.inputs.photo import PhotoError

    try:
        with reporting_bad_input():
            yield
    except (BoxError, LabelError, PhotoError) as error:
        fail(str(error))


def _say(*lines: str) -> None:
    typer.echo(printable("\n".join(lines)))


def _warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        typer.echo(f"Warning: {printable(warning)}", err=True)


def check(source: Source, as_json: AsJson = False) -> None:
    """Name every problem in a data set, and count its labels by kind."""
    from ..datasets.labels.check import check as check_data_set
    from ..datasets.labels.contribution import opened
    from ..scoring.pieces import plural

    with _reporting(), opened(source) as path:
        report = check_data_set(path)
    for key in ("problems", "warnings"):
        report[key] = [line.replace(str(path), str(source)) for line in report[key]]
    _warn([] if as_json else report["warnings"])
    photos, problems = report["photos"], report["problems"]
    confirmed = "" if report["confirmed"] is None else f", {report['confirmed']} confirmed"
    confirmed += f", {report['from_games']} from games" if report["from_games"] else ""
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
    layout: Annotated[
        Layout, typer.Option(help="YOLO pose labels for the pieces alone, or for all that the model finds.")
    ] = Layout.PIECES,
) -> None:
    """Write labelled photos as a YOLO or COCO data set."""
    from ..datasets.labels.contribution import opened
    from ..datasets.labels.exporting import export_labels

    if layout == Layout.MODEL and to != Format.YOLO_POSE:
        fail("--layout model goes with --format yolo-pose.", WRONG_USAGE)
    with _reporting(), opened(folder) as path:
        counts = export_labels(
            path, out, "yolo-model" if layout == Layout.MODEL else to.value, val, not everything
        )
    _say(f"Wrote {out}: photos for training {counts['train']}, for validation {counts['val']}.")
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
    drawn_on: Annotated[
        Frame | None,
        typer.Option(case_sensitive=False, help="How the tool showed photos that are stored on their side."),
    ] = None,
) -> None:
    """Take in the labels of a YOLO or COCO data set, or of a contribution."""
    from ..datasets.labels.contribution import opened
    from ..datasets.labels.importing import import_labels

    with _reporting(), opened(source) as path:
        imported = import_labels(path, out, replace, not unconfirmed, drawn_on.value if drawn_on else None)
    _warn(warning.replace(str(path), str(source)) for warning in imported.warnings)
    photos = imported.labels.values()
    confirmed = sum(labels.confirmed for labels in photos)
    _say(f"Labelled photos in {out}: {len(photos)} imported, {confirmed} of them confirmed.")
    if imported.backup:
        _say(f"The replaced labels are in {imported.backup}. 'kunugi dataset restore' puts them back.")
    if not all(labels.trainable for labels in photos):
        typer.echo(
            "Check the others with 'kunugi annotate'. Labels that are boxes alone need their points.",
            err=True,
        )


def restore(folder: Folder) -> None:
    """Undo the last import: put back what it replaced, and take out what it added."""
    from ..datasets.labels.backups import restore as restore_files

    with _reporting():
        files, undone = restore_files(folder)
    _say(*(f"{'Restored' if file.exists() else 'Removed'} {file}" for file in files))
    if undone.exists():
        _say(f"The files as they were until now are in {undone}.")


def add(
    games: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[GAME]...", help="Saved games, or folders of them. Default: the table's."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="The training photos. [default: in your data folder]"),
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where 'serve' keeps games. [default: your data folder]"),
    ] = None,
) -> None:
    """Make games into training photos. Only what the players vouched for counts."""
    import platformdirs

    from ..games.training import add_saved_games, add_stored_games

    data = data or platformdirs.user_data_path("kunugi", appauthor=False)
    out, added, failed = out or data / "photos", False, False
    with _reporting():
        for name, outcome, message in (
            add_saved_games(games, out) if games else add_stored_games(data / "games", out)
        ):
            added, failed = added or outcome == "added", failed or outcome == "failed"
            typer.echo(printable(f"{name}: {message}"), err=outcome != "added")
    if not added:
        fail(f"No game was added{'' if games else f' from {data}'}.")
    _say(f'Tune the model with: kunugi train "{out}" --out my-model')
    if failed:
        raise typer.Exit(BAD_INPUT)


def pack(
    out: Annotated[Path, typer.Option(metavar="FILE.zip", help="The zip to write.")],
    licence: Annotated[
        Licence,
        typer.Option("--licence", "--license", case_sensitive=False, help="What others may do with it."),
    ],
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help="Labelled photos, each tree's in a folder of its own."),
    ] = None,
    box: Annotated[
        Path | None, typer.Option("--box", metavar="BOX", help="A box from 'kunugi scan'.")
    ] = None,
    credit: Annotated[str, typer.Option(metavar="NAME", help="How you want to be named.")] = "",
) -> None:
    """Pack your photos, labels and scan in one zip that you can share. Nothing is sent."""
    from ..datasets.labels.contribution import pack as pack_contribution

    if not folder and not box:
        fail("Give a folder of labelled photos, --box, or both.", WRONG_USAGE)
    out = out if out.suffix.lower() == ".zip" else out.with_name(f"{out.name}.zip")
    with _reporting():
        counts = pack_contribution(folder, box, out, licence.value, credit.strip())
    _say(
        f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB), under {licence.value}.",
        f"  trees    {counts['trees']:>5}, {counts['true_trees']} with a truth.json",
        f"  photos   {counts['photos']:>5}, {counts['labelled_photos']} with labels",
        f"  scanned  {counts['scanned_pieces']:>5} pieces",
        "Nothing was sent. The photos have no metadata, but look through them for faces before you share it.",
    )
    if counts["left_out"]:
        _warn([f"Photos left out, as neither they are confirmed nor their tree known: {counts['left_out']}."])
    if licence != Licence.CC0 and not credit.strip():
        _warn([f"{licence.value} asks others to credit you, but the zip names nobody. See --credit."])
