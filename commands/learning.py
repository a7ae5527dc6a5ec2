"""`kunugi synth`, `train` and `use`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..system.files import write_whole
from ..system.progress import watched
from .common import WRONG_USAGE, fail, printable, reporting_bad_input

if TYPE_CHECKING:
    from ..datasets.simulator.box import Box
    from ..models.detector.checkpoint import Checkpoint
    from ..models.detector.recipe import Outcome
    from ..models.detector.timed import Report

REPORT_SECONDS = 15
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


class TeamName(StrEnum):
    MIXED = "mixed"
    BEGINNER = "beginner"
    REGULAR = "regular"
    EXPERT = "expert"
    RANDOM = "random"


TeamOption = Annotated[
    TeamName, typer.Option(help="Who plays for the cards. With random, trees are grown without a game.")
]


def register(app: typer.Typer) -> None:
    for command in (synth, train, export, use):
        app.command()(command)


@contextmanager
def reporting_training_faults() -> Iterator[None]:
    from ..datasets.labels.sidecar import LabelError
    from ..system.packages import FetchError
    from ..vision.inputs.photo import PhotoError

    try:
        with reporting_bad_input():
            try:
                yield
            except (FetchError, LabelError, PhotoError) as error:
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
    team: TeamOption = TeamName.MIXED,
) -> None:
    """Play simulated games, and render labelled photos of their trees."""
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
                team.value,
            ),
            time.monotonic(),
        )
        count = sum(
            1 for _ in watched(synthesise(out, recipe, range(seed, seed + trees)), trees, "Rendering")
        )
    typer.echo(printable(f"{count} scenes are in {out} ({time.monotonic() - began:.0f} s)."))


def _verdict(outcome: "Outcome", model: Path) -> Iterator[str]:
    titles = {
        "photos": "Your trees",
        "box": "Trees from your box",
        "simulated": "Simulated trees",
        "general": "Other boxes",
    }
    if not outcome.trained:
        yield "This run had already spent its time, so nothing was trained. Give more --minutes to go on."
    for one in outcome.comparisons:
        yield f"{titles[one.source]} ({one.trees} held back{'' if one.source == 'photos' else ', rendered'}):"
        for title, figure in (
            ("conditions right", ("score", "conditions_right")),
            ("games wholly right", ("score", "games_wholly_right")),
            ("detection errors", ("detection", "errors_against_labels")),
        ):
            before, after = one.figure(*figure)
            if after is not None:
                yield f"  {title}: {'' if before is None else f'{before:.1%} before, '}{after:.1%} after"
    # Other boxes cannot say whether a model suits the owner's.
    own = {"photos", "box"}.intersection(outcome.sources) or outcome.sources
    deciding = next((one for one in outcome.comparisons if one.source in own), None)
    if "photos" in outcome.sources and (not deciding or deciding.source != "photos"):
        yield "Your photos show one tree, so none could be held back. Label a second tree, in its own folder."
    if deciding and not deciding.better and deciding.played:
        yield "Your checked games began as the old model's readings, so these figures favour it."
        yield "Whether the new model reads your box better is not known. Compare the two on your next game."
    elif deciding and not deciding.better:
        yield f"The new model, {model}, is no better on {titles[deciding.source].lower()}."
        yield "Keep the old one, or train for longer or on more photos."
        return
    elif not deciding:
        yield "Whether the new model reads your box better is not known."
    elif deciding.before is not None:
        gained = deciding.after["conditions right"] > deciding.before["conditions right"]
        what = "The scores" if gained else "Detection, but not the scores,"
        yield f"{what} improved on {titles[deciding.source].lower()}."
    yield f"Try it with `--model {model}`, and keep it with `kunugi use {model}`."


def training_report(seconds: float) -> "Report":
    """Prints the progress of a run of that length, now and then."""
    shown, losses = -float(REPORT_SECONDS), []

    def report(now: "Checkpoint", loss: float) -> None:
        nonlocal shown
        losses.append(loss)
        if now.seconds > shown + REPORT_SECONDS:
            shown, left = now.seconds, max(0, seconds - now.seconds) / 60
            mean = sum(losses) / len(losses)
            typer.echo(
                f"Training: {now.crops:,} crops in all, loss {mean:.2f}, {left:.1f} min left", err=True
            )
            losses.clear()

    return report


def train(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The run's folder. Run the same command again to resume.")
    ],
    data: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FOLDER]...", help="From `annotate` or `synth`, or a contribution's zip."),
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
    artwork: Artwork = False,
    rate: Annotated[
        float | None, typer.Option(min=0.01, max=10, help="Scales the learning rate. Default: by the data.")
    ] = None,
) -> None:
    """Train the detector further, or tune it to your own box or photos."""
    if scratch and start:
        fail("Give --from or --scratch, not both.", WRONG_USAGE)
    with reporting_training_faults(), ExitStack() as stack:
        from ..datasets.labels.examples import opened, scanned_box
        from ..models import CHECKPOINT
        from ..models.detector.recipe import Plan, run

        folders = [stack.enter_context(opened(path)) if path.is_file() else path for path in data or ()]
        packed = (scanned_box(folder) for folder in folders if folder not in (data or ()))
        own_box, first = (
            _box(box or next(filter(None, packed), None)),
            None if scratch else start or CHECKPOINT,
        )
        plan = Plan(
            out, minutes, folders, own_box, first, pictures_in(backgrounds), unconfirmed, seed, artwork, rate
        )
        try:
            outcome = run(plan, training_report(plan.seconds))
        except KeyboardInterrupt:
            fail("Stopped. Run the same command again to go on from here.", 130)
    for line in _verdict(outcome, plan.model):
        typer.echo(printable(line))


def export(
    checkpoint: Annotated[Path, typer.Argument(help="A .pt file from `kunugi train` or Ultralytics.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The .onnx file to write.")],
    data: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Labelled photos, to make it 8 bits and quicker.")
    ] = None,
) -> None:
    """Write a checkpoint as a model for --model."""
    with reporting_training_faults():
        from ..datasets.labels.examples import find_examples
        from ..models.detector.checkpoint import load_checkpoint
        from ..models.detector.export import export as write_model

        examples = find_examples(data) if data else []
        if data and not examples:
            fail(f"No labelled photos in {data}. Render some with `kunugi synth`.")
        if out.suffix.lower() != ".onnx":
            fail("--out must name a .onnx file.", WRONG_USAGE)
        write_model(load_checkpoint(checkpoint), out, examples)
    typer.echo(printable(f"Wrote {out}, in {8 if examples else 32} bits."))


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
