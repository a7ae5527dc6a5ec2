"""`kunugi evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from ..system.progress import watched
from .common import WRONG_USAGE, AsJson, Model, fail, printable
from .learning import Backgrounds, pictures_in, reporting_training_faults

SIMULATED_SIZE = 1024  # pixels along a photo


def register(app: typer.Typer) -> None:
    app.command()(evaluate)


def _counts(text: str | None) -> tuple[int | None, ...]:
    parts = [] if text is None else text.replace(",", " ").split()
    if not all(part.isdecimal() and len(part) < 3 and 1 <= int(part) <= 24 for part in parts):
        fail("--photos takes numbers from 1 to 24, with commas, such as 1,3,6.", WRONG_USAGE)
    return tuple(sorted(set(map(int, parts)))) or (None,)


def _table(results: dict[str, dict[str, dict[str, float]]], sets: dict[str, int]) -> str:
    rows = list(
        dict.fromkeys((stage, name) for one in results.values() for stage in one for name in one[stage])
    )
    width = max(map(len, results)) + 3
    lines = [
        " " * 36 + "".join(title.rjust(width) for title in results),
        "sets".ljust(36) + "".join(str(sets[title]).rjust(width) for title in results),
    ]
    for stage, name in rows:
        cells = (f"{one[stage][name]:.1%}" if name in one[stage] else "-" for one in results.values())
        lines.append(
            f"{stage}: {name.replace('_', ' ')}".ljust(36) + "".join(cell.rjust(width) for cell in cells)
        )
    return "\n".join(lines)


def evaluate(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[FOLDER]", help="Photo sets, each with a truth.json.")
    ] = None,
    simulated: Annotated[
        int | None,
        typer.Option(min=1, max=10_000, metavar="N", help="Render N trees from unseen boxes instead."),
    ] = None,
    photos: Annotated[
        str | None, typer.Option(metavar="1,3,6", help="Measure with so many photos of each set.")
    ] = None,
    true_detections: Annotated[
        bool, typer.Option("--true-detections", help="Use a simulated set's labels, not the detector.")
    ] = False,
    backgrounds: Backgrounds = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Measure every stage of the reading against known trees."""
    import json
    import tempfile
    from collections import Counter, defaultdict

    if (folder is None) == (simulated is None):
        fail("Give a folder of photo sets, or --simulated 100.", WRONG_USAGE)
    counts = _counts(photos)
    with reporting_training_faults(), tempfile.TemporaryDirectory() as scratch:
        from ..evaluation.metrics import figures
        from ..evaluation.trials import FIRST_UNSEEN_SEED, Trial, find_sets, measure
        from ..system.cpu import cores
        from ..system.workers import run_all
        from ..vision import Reader

        Reader(model, 1).load()
        if simulated:
            from ..datasets.simulator.synth import Recipe, synthesise

            recipe = Recipe(counts[-1] or 6, SIMULATED_SIZE, backgrounds=pictures_in(backgrounds))
            seeds = range(FIRST_UNSEEN_SEED, FIRST_UNSEEN_SEED + simulated)
            list(watched(synthesise(Path(scratch), recipe, seeds), simulated, "Rendering"))
        folders = find_sets(folder or Path(scratch))
        if true_detections and not all((one / "scene.json").exists() for one in folders):
            fail("--true-detections needs the labels that `kunugi synth` writes beside its photos.")
        trials = [Trial(one, model, true_detections, counts) for one in folders]
        totals = defaultdict[str, Counter[str]](Counter)
        for trial, outcome in watched(
            run_all(measure, trials, min(cores(), len(trials))), len(trials), "Reading"
        ):
            if outcome is None:
                fail(f"Reading {trial.folder} killed its worker. Is memory short?")
            for title, tallies in outcome.items():
                totals[title].update(tallies)
    titles = sorted(totals, key=lambda title: (title.split(",")[0], len(title), title))
    results, sets = (
        {title: figures(totals[title]) for title in titles},
        {title: totals[title]["sets"] for title in titles},
    )
    if as_json:
        typer.echo(
            json.dumps(
                {"format": 1, "groups": {title: {"sets": sets[title], **results[title]} for title in titles}},
                indent=1,
            )
        )
        return
    typer.echo(printable(_table(results, sets)))
    if any(totals[title]["labelled photos"] for title in titles):
        typer.echo("\nThe photos of simulated trees are rendered. Real photos may read worse.")
    else:
        typer.echo(
            "\nThese sets have no labels on their photos, so the stages between could not be measured."
        )
