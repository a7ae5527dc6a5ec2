"""`kunugi synth`, `train` and `use`."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..system.files import write_whole
from ..system.progress import watched
from .common import WRONG_USAGE, fail, printable, reporting_bad_input

if TYPE_CHECKING:
    from ..datasets.simulator.box import Box
    from ..models.detector.recipe import Comparison

MOST_BACKGROUNDS = 200  # each is held in memory by every worker

BoxOption = Annotated[
    Path | None, typer.Option("--box", metavar="BOX", help="Your own pieces, from `kunugi scan`.")
]
Backgrounds = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Pictures of rooms to put behind the trees.")
]
Artwork = Annotated[
    bool, typer.Option("--artwork", help="Draw the boxes with open artwork, which npm fetches once.")
]


class Layout(StrEnum):
    PIECES = "pieces"
    MODEL = "model"


class Finish(StrEnum):
    ANY = "any"
    PRINTED = "printed"
    BARE = "bare"


def register(app: typer.Typer) -> None:
    for command in (synth, train, use):
        app.command()(command)


@contextmanager
def reporting_training_faults() -> Iterator[None]:
    from ..system.packages import FetchError

    try:
        with reporting_bad_input():
            try:
                yield
            except FetchError as error:
                fail(str(error))
    except ModuleNotFoundError as error:
        fail(f'This needs the training tools, and {error.name} is missing. Run: pip install ".[train]"')


def _box(path: Path | None) -> "Box | None":
    from ..datasets.scan.box_file import BoxError, load_box

    try:
        return None if path is None else load_box(path)
    except BoxError as error:
        fail(str(error))


def pictures_in(folder: Path | None) -> tuple[Path, ...]:
    from ..vision.inputs.images import load_photo
    from ..vision.inputs.paths import PHOTO_SUFFIXES, files_in
    from ..vision.inputs.photo import PhotoError

    if folder is None:
        return ()
    paths = tuple(path for path in files_in(folder) if path.suffix.lower() in PHOTO_SUFFIXES)
    if not 0 < len(paths) <= MOST_BACKGROUNDS:
        fail(f"{folder} holds {len(paths)} pictures. Give from 1 to {MOST_BACKGROUNDS} backgrounds.")
    try:
        for path in paths:
            load_photo(path)
    except PhotoError as error:
        fail(str(error))
    return paths


def synth(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the data set.")],
    trees: Annotated[
        int, typer.Option(min=1, max=1_000_000, help="How many trees, each from a box of its own.")
    ] = 100,
    photos: Annotated[int, typer.Option(min=1, max=24, help="Photos of each tree.")] = 6,
    seed: Annotated[
        int, typer.Option(min=0, help="The first tree's seed. Trees already in DIR are kept.")
    ] = 0,
    size: Annotated[int, typer.Option(min=320, max=1600, help="Pixels along a photo.")] = 832,
    finish: Annotated[
        Finish, typer.Option(help="Printed pieces, bare wood, or some boxes of each.")
    ] = Finish.ANY,
    empty: Annotated[float, typer.Option(min=0, max=1, help="The share of scenes with no tree.")] = 0.04,
    box: BoxOption = None,
    backgrounds: Backgrounds = None,
    artwork: Artwork = False,
    layout: Annotated[
        Layout, typer.Option(help="YOLO labels for the pieces alone, or for all that the model finds.")
    ] = Layout.PIECES,
    video: Annotated[
        bool, typer.Option("--video", help="Film a walk round each tree, in place of photos.")
    ] = False,
) -> None:
    """Render labelled photos of simulated trees."""
    import time

    with reporting_training_faults():
        from ..datasets.simulator.synth import Recipe, synthesise

        bare = None if finish == Finish.ANY else finish == Finish.BARE
        recipe, began = (
            Recipe(
                photos,
                size,
                bare,
                empty,
                pictures_in(backgrounds),
                _box(box),
                artwork,
                layout == Layout.MODEL,
                video,
            ),
            time.monotonic(),
        )
        count = sum(
            1 for _ in watched(synthesise(out, recipe, range(seed, seed + trees)), trees, "Rendering")
        )
    typer.echo(printable(f"{count} scenes are in {out} ({time.monotonic() - began:.0f} s)."))


def _verdict(comparisons: "list[Comparison]", own_photos: bool, model: Path) -> Iterator[str]:
    titles = {
        "photos": "your photos",
        "box": "trees from your box",
        "simulated": "simulated trees",
        "general": "other boxes",
    }
    yield "Detection errors for each 100 pieces and points, on photos that were held back:"
    for one in comparisons:
        before = "" if one.before is None else f"{one.before * 100:.1f} before, "
        rendered = "" if one.source == "photos" else " rendered"
        yield f"  {titles[one.source]} ({one.photos}{rendered} photos): {before}{one.after * 100:.1f} after"
    if own_photos and all(one.source != "photos" for one in comparisons):
        yield "Your photos show one tree, so none could be held back. Label a second tree, in its own folder."
    if comparisons and not comparisons[0].better:
        yield f"The new model, {model}, is no better."
        yield "Keep the old one, or train for longer or on more photos."
    else:
        yield f"Try it with `--model {model}`, and keep it with `kunugi use {model}`."


def train(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The run's folder. Run the same command again to resume.")
    ],
    data: Annotated[
        list[Path] | None, typer.Argument(metavar="[FOLDER]...", help="From `annotate` or `synth`.")
    ] = None,
    box: BoxOption = None,
    minutes: Annotated[
        float, typer.Option(min=0.01, max=100_000, help="The time budget, over all resumes.")
    ] = 30,
    start: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="A checkpoint other than the shipped one.")
    ] = None,
    scratch: Annotated[
        bool, typer.Option("--scratch", help="Start from ImageNet's ResNet18, which is downloaded.")
    ] = False,
    unconfirmed: Annotated[
        bool, typer.Option("--unconfirmed", help="Also use labels that nobody confirmed.")
    ] = False,
    backgrounds: Backgrounds = None,
    seed: Annotated[int, typer.Option(min=0, help="For the crops, and the trees that are rendered.")] = 0,
) -> None:
    """Train the detector further, or tune it to your own box or photos."""
    if scratch and start:
        fail("Give --from or --scratch, not both.", WRONG_USAGE)
    with reporting_training_faults():
        from ..datasets.labels.sidecar import LabelError
        from ..models import CHECKPOINT
        from ..models.detector.network import CheckpointError
        from ..models.detector.recipe import Plan, run
        from ..models.detector.training import Progress
        from ..vision.inputs.photo import PhotoError

        shown = -60.0

        def report(progress: Progress, seconds: float) -> None:
            nonlocal shown
            if progress.losses and progress.seconds > shown + 15:
                shown, left = progress.seconds, max(0, seconds - progress.seconds) / 60
                typer.echo(
                    f"Training: {progress.crops:,} crops in all, "
                    f"loss {sum(progress.losses.values()):.2f}, {left:.1f} min left",
                    err=True,
                )

        first = None if scratch else start or CHECKPOINT
        plan = Plan(out, minutes, data or (), _box(box), first, pictures_in(backgrounds), unconfirmed, seed)
        try:
            comparisons, own_photos = run(plan, watched, report)
        except (CheckpointError, LabelError, PhotoError) as error:
            fail(str(error))
        except KeyboardInterrupt:
            fail("Stopped. Run the same command again to go on from here.", 130)
    for line in _verdict(comparisons, own_photos, plan.model):
        typer.echo(printable(line))


def use(
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="A model from `kunugi train`.")
    ] = None,
    shipped: Annotated[
        bool, typer.Option("--shipped", help="Go back to the model that comes with Kunugi.")
    ] = False,
) -> None:
    """Make a model your default, or show which one is."""
    from ..vision.detection.detector import ONNX, Detector, ModelError, users_model

    if model and shipped:
        fail("Give a model or --shipped, not both.", WRONG_USAGE)
    default = users_model()
    with reporting_bad_input():
        if model:
            try:
                content = Detector(model, 1).path.read_bytes()
            except ModelError as error:
                fail(str(error))
            default.parent.mkdir(parents=True, exist_ok=True)
        if (model or shipped) and default.exists():
            write_whole(previous := default.with_name("previous.onnx"), default.read_bytes())
            typer.echo(printable(f"The last one is kept as {previous}."))
        if model:
            write_whole(default, content)
        elif shipped:
            default.unlink(missing_ok=True)
    typer.echo(printable(f"The default model is {default if default.exists() else ONNX}."))
