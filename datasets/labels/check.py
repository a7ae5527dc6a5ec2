"""Count a data set's labels, and list all that is wrong with it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...vision.inputs.images import load_photo
from ...vision.inputs.photo import PhotoError
from .formats import Entry
from .loading import OWN_FORMAT, read_data_set, read_sidecars
from .sidecar import KINDS, LabelError, Photos
from .supports import support_problems


def valid_labels(folder: Path) -> Photos:
    """Read the labelled photos under `folder`. Raises `LabelError` with their problems, if any."""
    data_set = read_sidecars(folder)
    if problems := [*data_set.problems, *_tree_problems(data_set.entries)]:
        raise LabelError("\n".join([*problems, f"Mend these first: see 'kunugi annotate' on {folder}."]))
    return {folder / entry.name: entry.content for entry in data_set.entries}


def check(source: Path) -> dict[str, Any]:
    """Return the counts, the problems and the warnings of a data set."""
    data_set = read_data_set(source)
    photos, problems = [entry.content for entry in data_set.entries], data_set.problems
    for image in filter(None, (entry.image for entry in data_set.entries)):
        try:
            load_photo(image, str(image))
        except PhotoError as error:
            problems.append(str(error))
    problems += _tree_problems(data_set.entries)
    if not problems and not any(entry.labelled for entry in data_set.entries):
        problems.append(f"{source} holds no labelled photos.")
    kinds = Counter(label.kind for photo in photos for label in photo.labels)
    return {
        "format": data_set.format,
        "photos": len(photos),
        "confirmed": sum(photo.confirmed for photo in photos) if data_set.format == OWN_FORMAT else None,
        "from_games": sum(bool(photo.game) and not photo.confirmed for photo in photos),
        "labels": {kind: kinds[kind] for kind in KINDS},
        "problems": problems,
        "warnings": data_set.warnings,
    }


def _tree_problems(entries: list[Entry]) -> Iterator[str]:
    splits = defaultdict(set)
    for entry in entries:
        splits[entry.name.parent].add(entry.split)
        if entry.labelled and not entry.image:
            yield f"{entry.source}: the image {entry.name} is missing"
    for tree, names in splits.items():
        if tree.parts and len(names) > 1:
            yield f"The photos of {tree} are split between {' and '.join(sorted(names))}. Keep them in one."
    numbered = {entry.name.parent / str(number): entry for number, entry in enumerate(entries)}
    for key, _, problem in support_problems({key: entry.content for key, entry in numbered.items()}):
        yield f"{numbered[key].source}: {problem}"
