"""A whole training run: gather data, hold some back, train, export, and compare with the start."""

import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...datasets.examples import Example
from ...datasets.labels.examples import find_examples
from ...datasets.simulator.box import Box
from ...datasets.simulator.synth import Recipe, synthesise
from ...evaluation.metrics import detection_tallies
from ...vision.detection.detector import ONNX, Detector
from ...vision.inputs.images import load_photo
from ...vision.inputs.paths import InputError
from .. import CHECKPOINT
from .export import export
from .network import Checkpoint, load_checkpoint, read_stored, untrained
from .training import Mix, Progress, train

TREES_A_MINUTE = 28  # of the budget; on two cores, rendering them takes about a tenth of it
FEWEST_TREES = 4
HELD_BACK_SHARE, MOST_HELD_BACK = 0.1, 16  # of the trees in each source
MEASURING_SHARE = 0.04  # of the budget, for the export and the comparison
MOST_RENDERING_SHARE = 0.5  # on a slower machine, the budget is overrun rather than training cut further
# Against the usual learning rate. A box gives many trees, but a few photos are soon learnt by heart.
BOX_PACE, PHOTOS_PACE = 1.3, 0.5
# Each source's weight among the crops. General trees keep the model from forgetting other boxes.
SHARES = {"photos": 0.2, "box": 0.8, "simulated": 0.3, "general": 0.12}
MEANINGFUL_GAIN = 0.97  # errors must fall below this share of what they were


@dataclass(frozen=True)
class Plan:
    out: Path
    minutes: float
    folders: Sequence[Path] = ()
    box: Box | None = None
    start: Path | None = CHECKPOINT  # None is an untrained network
    backgrounds: tuple[Path, ...] = ()
    unconfirmed: bool = False
    seed: int = 0

    @property
    def checkpoint(self) -> Path:
        return self.out / CHECKPOINT.name

    @property
    def model(self) -> Path:
        return self.out / ONNX.name

    def first_checkpoint(self) -> Checkpoint:
        return untrained() if self.start is None else load_checkpoint(self.start)


@dataclass(frozen=True)
class Comparison:
    """Detection errors, missed and false, for each thing shown in the photos that were held back."""

    source: str
    photos: int
    before: float | None
    after: float

    @property
    def better(self) -> bool:
        return self.before is None or self.after < self.before * MEANINGFUL_GAIN


Watch = Callable[[Iterable[Any], int, str], Iterable[Any]]  # shows progress through a number of things


def gather_sources(plan: Plan, watch: Watch) -> dict[str, list[Example]]:
    """The examples by their source, rendering those that the plan calls for."""
    sources: dict[str, list[Example]] = {}
    for folder in plan.folders:
        if not folder.is_dir():
            raise InputError(f"There is no folder {folder}. Check the path.")
        found = find_examples(folder, not plan.unconfirmed)
        if not found:
            raise InputError(
                f"No training photos in {folder}. Render some with `kunugi synth`, confirm some in "
                "`kunugi annotate`, or add --unconfirmed. "
                "For YOLO or COCO labels, run `kunugi dataset import` first."
            )
        for example in found:
            sources.setdefault("photos" if example.notches is None else "simulated", []).append(example)
    wanted = {"box": plan.box is not None, "general": "simulated" not in sources}
    for name in filter(wanted.__getitem__, wanted):
        trees = max(FEWEST_TREES, round(plan.minutes * TREES_A_MINUTE * (SHARES[name] if plan.box else 1)))
        first = plan.seed + 100_000 * (1 + (name == "box"))
        recipe = Recipe(
            3, empty_share=0.04, backgrounds=plan.backgrounds, box=plan.box if name == "box" else None
        )
        for _ in watch(
            synthesise(plan.out / name, recipe, range(first, first + trees)), trees, f"Rendering {name} trees"
        ):
            pass
        sources[name] = find_examples(plan.out / name)
    return sources


def hold_back(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Examples to train on, and others to measure on. A tree's photos stay together."""
    groups = {example.group for example in examples if len(example.kinds)}
    count = min(max(1, round(len(groups) * HELD_BACK_SHARE)), MOST_HELD_BACK, max(0, len(groups) - 1))
    held = set(
        sorted(groups, key=lambda group: (zlib.crc32(Path(group).name.encode(errors="replace")), group))[
            :count
        ]
    )
    return [one for one in examples if one.group not in held], [one for one in examples if one.group in held]


def error_rate(detector: Detector, examples: Sequence[Example]) -> float:
    tallies = Counter[str]()
    for example in examples:
        tallies.update(detection_tallies(example, detector.predict(load_photo(example.path))))
    shown, detected, false = (
        tallies[f"{what} pieces"] + tallies[f"{what} points"] for what in ("shown", "detected", "false")
    )
    return (shown - detected + false) / max(shown, 1)


def run(plan: Plan, watch: Watch, report: Callable[[Progress, float], None]) -> tuple[list[Comparison], bool]:
    """Finish a plan. Gives comparisons, the user's own first, and whether it had their photos."""
    began = time.monotonic()
    plan.out.mkdir(parents=True, exist_ok=True)
    if plan.start is not None:
        read_stored(plan.start)  # so that a wrong path is reported before any rendering
    sources = gather_sources(plan, watch)
    splits = {name: hold_back(sources[name]) for name in SHARES if name in sources}
    mix: Mix = [(training, SHARES[name]) for name, (training, _) in splits.items()]
    tuning = plan.start is not None and ("photos" in sources or "box" in sources)
    pace = (BOX_PACE if plan.box else PHOTOS_PACE) if tuning else 1
    seconds = plan.minutes * 60 * (1 - MEASURING_SHARE)
    spent = min(time.monotonic() - began, seconds * MOST_RENDERING_SHARE)
    for progress in train(plan.first_checkpoint, mix, plan.checkpoint, seconds, pace, plan.seed, spent):
        report(progress, seconds)
    training = [example for examples, _ in mix for example in examples]
    export(load_checkpoint(plan.checkpoint), plan.model, training)
    earlier = ONNX if plan.start == CHECKPOINT else plan.out / "before.onnx"
    if plan.start not in (None, CHECKPOINT):
        export(plan.first_checkpoint(), earlier, training)
    before, after = Detector(earlier) if plan.start else None, Detector(plan.model)
    return [
        Comparison(name, len(held), error_rate(before, held) if before else None, error_rate(after, held))
        for name, (_, held) in splits.items()
        if held
    ], "photos" in sources
