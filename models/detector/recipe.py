"""A whole training run: gather data, hold some back, train, export, and compare with the start."""

import hashlib
import time
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...datasets.examples import Example
from ...datasets.labels.examples import find_examples, is_played
from ...datasets.simulator.box import Box
from ...datasets.simulator.synth import Recipe, synthesise
from ...evaluation.figures import figures
from ...evaluation.metrics import summed
from ...evaluation.trials import Trial
from ...system.cpu import thread_map
from ...system.progress import watched
from ...vision import InputError
from .. import CHECKPOINT, ONNX
from .checkpoint import Checkpoint, load_checkpoint
from .export import export
from .network import untrained
from .timed import Mix, Report, train

TREES_A_MINUTE = 12  # of the budget, at six photos each; on two cores, rendering takes about a sixth of it
FEWEST_TREES = 2
HELD_BACK_SHARE, MOST_HELD_BACK = 0.1, 8  # of the trees in each source
OWN_HELD_BACK_SHARE = 0.25  # of an owner's trees, which are few and decide the verdict
MEASURING_SHARE = 0.06  # of the budget, for the export and the comparison
MOST_RENDERING_SHARE = 0.5  # on a slower machine, the budget is overrun rather than training cut further
# Against the usual learning rate. A box gives many trees, but a few photos are soon learnt by heart.
BOX_RATE, PHOTOS_RATE = 1.3, 0.5
# Each source's weight among the crops. General trees keep the model from forgetting other boxes.
SHARES = {"photos": 0.2, "box": 0.8, "simulated": 0.3, "general": 0.12}
FIRST_SEEDS = {"general": 100_000, "box": 200_000}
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
    artwork: bool = False
    rate: float | None = None  # against the usual learning rate; by default, what suits the data

    @property
    def checkpoint(self) -> Path:
        return self.out / CHECKPOINT.name

    @property
    def model(self) -> Path:
        return self.out / ONNX.name

    @property
    def seconds(self) -> float:
        """The budget for rendering and training."""
        return self.minutes * 60 * (1 - MEASURING_SHARE)


@dataclass(frozen=True)
class Comparison:
    """The tallies of one source's held-back trees, with the run's first model and with its last."""

    source: str
    trees: int
    before: Counter[str] | None
    after: Counter[str]
    played: bool = False  # whether a true tree began as a model's reading, which favours the first model

    def figure(self, stage: str, name: str) -> tuple[float | None, float | None]:
        return figures(self.before or Counter())[stage].get(name), figures(self.after)[stage].get(name)

    @property
    def better(self) -> bool:
        """The scores decide. Where they are level or unknown, detection does."""
        if self.before is None:
            return True
        if gain := self.after["conditions right"] - self.before["conditions right"]:
            return gain > 0
        before, after = self.figure("detection", "errors_against_labels")
        return before is not None and after is not None and after < before * MEANINGFUL_GAIN


@dataclass(frozen=True)
class Outcome:
    comparisons: list[Comparison]  # the owner's own sources first
    sources: tuple[str, ...]
    trained: bool  # False if the run had already spent its budget


def given_examples(plan: Plan) -> dict[str, list[Example]]:
    """The examples in the plan's folders, by their source."""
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
    return sources


def rendered_examples(plan: Plan, source: str) -> list[Example]:
    trees = max(FEWEST_TREES, round(plan.minutes * TREES_A_MINUTE * (SHARES[source] if plan.box else 1)))
    box, first = plan.box if source == "box" else None, plan.seed + FIRST_SEEDS[source]
    recipe = Recipe(empty_share=0.04, backgrounds=plan.backgrounds, box=box, artwork=plan.artwork)
    list(
        watched(
            synthesise(plan.out / source, recipe, range(first, first + trees)),
            trees,
            f"Rendering {source} trees",
        )
    )
    return find_examples(plan.out / source)


def hold_back(
    examples: Sequence[Example], share: float = HELD_BACK_SHARE
) -> tuple[list[Example], list[Path]]:
    """Examples to train on, and the folders of the trees that are kept to measure on."""
    groups = {example.group for example in examples if len(example.kinds)}
    count = min(max(1, round(len(groups) * share)), MOST_HELD_BACK, max(0, len(groups) - 1))
    held = sorted(groups, key=lambda group: (zlib.crc32(Path(group).name.encode(errors="replace")), group))[
        :count
    ]
    return [one for one in examples if one.group not in held], list(map(Path, held))


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(sorted(parts))).hexdigest()[:16]


def _checkpoint_to_train(plan: Plan, given: dict[str, list[Example]]) -> tuple[Checkpoint, bool]:
    """The run's own checkpoint if it has one, and whether it is new. A run takes new photos until it ends."""
    inputs = {
        # The shipped checkpoint may change with an upgrade, which does not end a run.
        "--from": _digest([plan.start.read_bytes()])
        if plan.start and plan.start != CHECKPOINT
        else str(plan.start is None),
        "--box": _digest(shape.outline.wkb for shape in (plan.box.shapes if plan.box else ())),
        "photos": _digest(
            one.points.tobytes() + one.holders.tobytes() for some in given.values() for one in some
        ),
    }
    if not plan.checkpoint.exists():
        first = Checkpoint(untrained()) if plan.start is None else load_checkpoint(plan.start)
        return replace(first, seconds=0, inputs=inputs), True
    saved = load_checkpoint(plan.checkpoint)
    for name, digest in inputs.items():
        if saved.inputs.get(name, digest) != digest and (name != "photos" or saved.seconds >= plan.seconds):
            raise InputError(
                f"{plan.out} holds a run that differs in its {name}, so nothing was trained. "
                f"Choose a new --out. To go on from its model, add --from {plan.checkpoint}."
            )
    return replace(saved, inputs=inputs), False


def _tallies(model: Path, folders: Sequence[Path]) -> Counter[str]:
    trials = [Trial(folder, model, player=False) for folder in folders]
    return summed(thread_map(lambda trial: trial.tallies(trial.predictions()), trials))


def run(plan: Plan, report: Report) -> Outcome:
    """Finish a plan, from wherever its run had got to."""
    began, sources = time.monotonic(), given_examples(plan)
    checkpoint, is_new = _checkpoint_to_train(plan, sources)
    plan.out.mkdir(parents=True, exist_ok=True)
    for source in ["box"] * (plan.box is not None) + ["general"] * ("simulated" not in sources):
        sources[source] = rendered_examples(plan, source)
    splits = {
        name: hold_back(sources[name], OWN_HELD_BACK_SHARE if name == "photos" else HELD_BACK_SHARE)
        for name in SHARES
        if name in sources
    }
    mix: Mix = [(training, SHARES[name]) for name, (training, _) in splits.items()]
    tuning = plan.start is not None and ("photos" in sources or "box" in sources)
    rate = plan.rate or ((BOX_RATE if plan.box else PHOTOS_RATE) if tuning else 1)
    if is_new:
        checkpoint.seconds = min(time.monotonic() - began, plan.seconds * MOST_RENDERING_SHARE)
    if unfinished := checkpoint.seconds < plan.seconds:
        train(checkpoint, mix, plan.checkpoint, plan.seconds, report, rate, plan.seed)
    training = [example for examples, _ in mix for example in examples]
    export(load_checkpoint(plan.checkpoint), plan.model, training)
    earlier = ONNX if plan.start == CHECKPOINT else plan.out / "before.onnx"
    if plan.start and plan.start != CHECKPOINT:
        export(load_checkpoint(plan.start), earlier, training)
    comparisons = [
        Comparison(
            name,
            len(held),
            _tallies(earlier, held) if plan.start else None,
            _tallies(plan.model, held),
            any(map(is_played, held)),
        )
        for name, (_, held) in splits.items()
        if held
    ]
    return Outcome(comparisons, tuple(splits), unfinished)
