"""`kunugi retrain`."""

from pathlib import Path
from typing import Annotated

import typer

from ..system.progress import watched
from .common import printable
from .learning import Artwork, Backgrounds, pictures_in, reporting_training_faults, training_report

# For each minute of the budget and each core. A tree takes about 3 seconds to render, and 3 for each reading.
DETECTOR_TREES, FUSION_TREES, VALIDATION_TREES = 2, 1.8, 0.2
FUSION_STEPS = 10  # likewise
DETECTOR_SHARE = 0.35  # of the budget
RANDOM_SHARE = 0.1  # of the trees are grown at random, for the teams that ignore their cards
DETECTOR_RATE = 0.7
FIRST_FREE_SEED = 27_900  # no shipped weights have learnt from this one or those after it


def register(app: typer.Typer) -> None:
    app.command()(retrain)


def retrain(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The run's folder. The weights go in DIR/weights.")
    ],
    minutes: Annotated[float, typer.Option(min=0.01, max=10_000, help="Roughly how long it may take.")] = 10,
    seed: Annotated[int, typer.Option(min=0, max=800_000, help="The first tree's seed.")] = FIRST_FREE_SEED,
    artwork: Artwork = False,
    backgrounds: Backgrounds = None,
) -> None:
    """Render played games, train both networks further on them, and write a whole set of weights."""
    import shutil
    from dataclasses import replace

    with reporting_training_faults():
        from ..datasets.labels.examples import find_examples
        from ..datasets.simulator.splits import VALIDATION
        from ..datasets.simulator.synth import RANDOM, Recipe, synthesise
        from ..evaluation.figures import figures
        from ..models import CHECKPOINT, FUSION, ONNX, PRIOR
        from ..models.detector.checkpoint import load_checkpoint
        from ..models.detector.export import export
        from ..models.detector.timed import train
        from ..models.fusion.refit import Weights, compare, refit
        from ..system.cpu import cores
        from ..system.files import write_whole

        played = Recipe(long_side=1024, backgrounds=pictures_in(backgrounds), artwork=artwork)

        def render(name: str, recipe: Recipe, first: int, trees: float) -> list[Path]:
            seeds = range(first, first + max(1, round(trees * minutes * cores())))
            return list(watched(synthesise(out / name, recipe, seeds), len(seeds), f"Rendering for {name}"))

        # The fusion network learns from the detector's errors, so each has trees of its own.
        seen = render("detector", replace(played, photos=4, empty_share=0.03), seed, DETECTOR_TREES)
        unseen = render("fusion", played, seed := seed + len(seen), FUSION_TREES)
        unseen += render(
            "fusion", replace(played, team=RANDOM), seed + len(unseen), FUSION_TREES * RANDOM_SHARE
        )
        held = render("validation", played, VALIDATION.first_seed, VALIDATION_TREES)

        saved, seconds, weights = out / CHECKPOINT.name, minutes * 60 * DETECTOR_SHARE, out / "weights"
        start = load_checkpoint(saved) if saved.exists() else replace(load_checkpoint(CHECKPOINT), seconds=0)
        examples = find_examples(out / "detector")
        if start.seconds < seconds:
            train(start, [(examples, 1)], saved, seconds, training_report(seconds), DETECTOR_RATE, seed)
        weights.mkdir(exist_ok=True)
        shutil.copy(saved, weights)
        new = Weights(weights / ONNX.name, weights / FUSION.name)
        export(load_checkpoint(saved), weights / ONNX.name, examples)
        steps = max(1, round(minutes * cores() * FUSION_STEPS))
        write_whole(weights / PRIOR.name, refit(unseen, steps, new))
        before, after = (figures(one)["score"] for one in compare([Weights(ONNX, FUSION), new], held))
    typer.echo(f"Rendered validation trees ({len(held)}), each scored for its own cards, with the old prior:")
    for name in ("conditions_right", "games_wholly_right"):
        typer.echo(f"  {name.replace('_', ' ')}: {before[name]:.1%} before, {after[name]:.1%} after")
    typer.echo(printable(f"To ship the new weights, copy the files in {weights} to models/weights."))
