"""`kunugi evaluate`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..system.progress import watched
from .common import WRONG_USAGE, AsJson, Model, fail, printable
from .learning import Artwork, Backgrounds, TeamName, TeamOption, pictures_in, reporting_training_faults

if TYPE_CHECKING:
    from ..scoring.setup import Game

SIMULATED_SIZE = 1024  # pixels along a photo
WITH_INTERVALS = ("score", "doubt", "with_leftovers")
MOST_NAMED = 8  # of the conditions and sets that fail most


class SplitName(StrEnum):
    VALIDATION = "validation"
    TEST = "test"


def register(app: typer.Typer) -> None:
    app.command()(evaluate)


def _counts(text: str | None) -> tuple[int | None, ...]:
    parts = [] if text is None else text.replace(",", " ").split()
    if not all(part.isdecimal() and len(part) < 3 and 1 <= int(part) <= 24 for part in parts):
        fail("--photos takes numbers from 1 to 24, with commas, such as 1,3,6.", WRONG_USAGE)
    return tuple(sorted(set(map(int, parts)))) or (None,)


def _table(groups: dict[str, dict[str, Any]]) -> str:
    from ..evaluation.figures import COUNTS, RATIOS

    def cell(group: dict[str, Any], stage: str, name: str) -> str:
        if name not in group[stage]:
            return "-"
        scale, unit = (1, "") if name in COUNTS else (100, "%")
        ends = group["intervals"].get(stage, {}).get(name) if stage in WITH_INTERVALS else None
        return f"{group[stage][name] * scale:.1f}{unit}" + (
            " ({:.1f} to {:.1f})".format(*(end * scale for end in ends)) if ends else ""
        )

    rows = [["", *groups], ["sets", *(str(group["sets"]) for group in groups.values())]]
    rows += [
        [f"{stage}: {name}".replace("_", " "), *(cell(group, stage, name) for group in groups.values())]
        for stage, names in RATIOS.items()
        for name in names
        if any(name in group[stage] for group in groups.values())
    ]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        title.ljust(first) + "".join(one.rjust(width + 3) for one, width in zip(cells, widths, strict=True))
        for title, *cells in rows
    )


def _worst(title: str, group: dict[str, Any]) -> str:
    conditions = [f"{one['id']} ({one['wrong']} of {one['played']})" for one in group["worst_conditions"]]
    sets = [f"{one['set']} ({one['wrong']})" for one in group["worst_sets"]]
    return (
        f"\nMost often wrong, in {title}: {', '.join(conditions[:MOST_NAMED]) or 'none'}"
        f"\nMost wrong conditions: {', '.join(sets[:MOST_NAMED]) or 'none'}"
    )


def _game_in(folder: Path) -> "Game | None":
    """A set's own game, if its game file names five cards."""
    from ..games.game_file import stated_among
    from ..games.setup import Setup
    from ..scoring.cards import HAND

    game = Setup(**stated_among(sorted(folder.iterdir()))).rules()
    return game if len(game.cards) == HAND else None


def evaluate(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[FOLDER]", help="Photo sets with a truth.json or labels, or a zip of them."),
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
    split: Annotated[
        SplitName, typer.Option(help="With --simulated: the trees to choose by, or those to report on.")
    ] = SplitName.TEST,
    team: TeamOption = TeamName.MIXED,
    artwork: Artwork = False,
    backgrounds: Backgrounds = None,
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Measure the scores that players would get, and every stage of the reading, against known trees."""
    import json
    import tempfile
    from collections import Counter, defaultdict
    from contextlib import ExitStack

    if (folder is None) == (simulated is None):
        fail("Give a folder of photo sets, or --simulated 100.", WRONG_USAGE)
    counts = _counts(photos)
    with reporting_training_faults(), ExitStack() as stack:
        from ..datasets.labels.examples import opened
        from ..evaluation.figures import figures, intervals, worst_conditions
        from ..evaluation.metrics import summed
        from ..evaluation.trials import Trial, find_sets, measure
        from ..system.cpu import cores
        from ..system.workers import run_all
        from ..vision import Reader

        Reader(model, 1).load()
        root = (
            stack.enter_context(opened(folder))
            if folder
            else Path(stack.enter_context(tempfile.TemporaryDirectory()))
        )
        if simulated:
            from ..datasets.simulator.splits import SPLITS
            from ..datasets.simulator.synth import Recipe, synthesise

            recipe = Recipe(
                counts[-1] or 6,
                SIMULATED_SIZE,
                backgrounds=pictures_in(backgrounds),
                artwork=artwork,
                team=team.value,
            )
            first = SPLITS[split].first_seed
            list(watched(synthesise(root, recipe, range(first, first + simulated)), simulated, "Rendering"))
        trials = [Trial(one, model, true_detections, counts, game=_game_in(one)) for one in find_sets(root)]
        rendered = [(trial.folder / "scene.json").exists() for trial in trials]
        if true_detections and not all(rendered):
            fail("--true-detections needs the labels that `kunugi synth` writes beside its photos.")
        results = defaultdict[str, dict[Path, Counter[str]]](dict)
        for trial, outcome in watched(
            run_all(measure, trials, min(cores(), len(trials))), len(trials), "Reading"
        ):
            if outcome is None:
                fail(f"Reading {trial.folder} killed its worker. Is memory short?")
            for title, tallies in outcome.items():
                results[title][trial.folder] = tallies
    groups = {}
    for title in sorted(results, key=lambda title: (title.split(",")[0], len(title), title)):
        named = {
            path.relative_to(root).as_posix(): tallies for path, tallies in sorted(results[title].items())
        }
        total = summed(sets := list(named.values()))
        wrong = {name: one["conditions"] - one["conditions right"] for name, one in named.items()}
        groups[title] = {
            "sets": len(sets),
            **figures(total),
            "intervals": intervals(sets),
            "worst_conditions": [
                {"id": name, "wrong": faults, "played": played}
                for name, faults, played in worst_conditions(total)
            ],
            "worst_sets": [
                {"set": name, "wrong": wrong[name]}
                for name in sorted(wrong, key=lambda name: -wrong[name])
                if wrong[name]
            ],
        }
    if as_json:
        typer.echo(json.dumps({"format": 1, "groups": groups}, indent=1))
        return
    typer.echo(printable(_table(groups)))
    for title in (title for title in groups if title.startswith("all")):
        typer.echo(printable(_worst(title, groups[title])))
    if len(trials) > 1:
        typer.echo("\nIn brackets: 95% intervals, from resampling the sets.")
    if any(rendered):
        typer.echo("The photos of simulated trees are rendered. Real photos may read worse.")
