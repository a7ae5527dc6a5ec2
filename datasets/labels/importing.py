"""Import labels from other tools onto the user's photos. Nothing is written until all of them can be."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ...scoring.pieces import TRUNK
from ...system.files import write_whole
from ...vision.inputs.images import load_photo
from ...vision.inputs.jpeg import jpeg_of
from .backups import back_up
from .formats import DataSet, Entry, listed
from .loading import OWN_FORMAT, read_data_set, read_sidecars
from .merging import merge
from .orientation import upright_labels
from .photo_lookup import PhotoLookup
from .sidecar import (
    TRUTH,
    LabelError,
    PhotoLabels,
    Photos,
    ids_in,
    label_file,
    read_labels,
    spare_id,
    write_labels,
)
from .supports import support_problems, with_possible_supports
from .yolo import MODEL_LAYOUT


@dataclass
class Imported:
    labels: Photos
    warnings: list[str]
    backup: Path | None  # where the labels that it replaced are, if any


def import_labels(
    source: Path, folder: Path, replace: bool = False, confirm: bool = True, drawn_on: str | None = None
) -> Imported:
    """Label the photos in `folder`, and copy in those that it lacks. A `LabelError` lists all problems."""
    data_set = read_data_set(source)
    if data_set.format == MODEL_LAYOUT:
        raise LabelError(f"{source} has the model's layout, which cannot be imported.")
    lookup, imported, copies = PhotoLookup(folder, data_set), Photos(), {}
    for entry in data_set.entries:
        try:
            photo = lookup.find(entry)
            if entry.image and not photo.exists():
                copies[photo] = entry.image
            if entry.labelled and photo in imported:
                raise ValueError(f"{photo} is labelled more than once. Export each photo once")
            if entry.labelled:
                labels = _labels_for(photo, entry, data_set, replace, drawn_on)
                imported[photo] = labels.replace(confirmed=labels.confirmed and confirm)
        except ValueError as error:
            if entry.labelled:
                data_set.problems.append(f"{entry.source}: {error}")
    if data_set.problems or not imported:
        lines = data_set.problems or [*data_set.warnings, f"{source} holds no labelled photos."]
        raise LabelError("\n".join([*lines, "Nothing was imported."]))
    stored = {folder / entry.name: entry.content for entry in read_sidecars(folder).entries}
    imported = _with_supports_mended(_with_ids(imported, stored), stored, data_set.warnings)
    changed = {photo: labels for photo, labels in imported.items() if labels != stored.get(photo)}
    backup = _write(folder, changed, copies)
    return Imported(imported, data_set.warnings, backup if changed.keys() & stored.keys() else None)


def _labels_for(
    photo: Path, entry: Entry, data_set: DataSet, replace: bool, drawn_on: str | None
) -> PhotoLabels:
    """Turn an entry's labels upright and merge them with the photo's. Raises `ValueError`."""
    stored = read_labels(photo)
    if stored and (stored.touched or stored.game) and not replace:
        raise ValueError(f"{photo} has labels that someone worked on. Pass --replace to overwrite them")
    if data_set.format == OWN_FORMAT:
        return entry.content
    earlier = stored or entry.exported or PhotoLabels(labels=[])
    drawn_on = drawn_on or ("upright" if data_set.upright else None)
    labels = upright_labels(entry, entry.image or photo, earlier.labels, drawn_on)
    merged, warnings = merge(earlier, entry.content.replace(labels=labels), data_set)
    data_set.warnings += [f"{photo}: {warning}." for warning in warnings]
    return merged


def _with_ids(imported: Photos, stored: Photos) -> Photos:
    """Give each new piece an id that its tree does not use. A photo's first trunk is the tree's."""
    taken, named = defaultdict[Path, set[str]](set), {}
    for photo, content in (*stored.items(), *imported.items()):
        taken[photo.parent] |= ids_in([content])
    for photo, content in imported.items():
        labels, ids = [], {label.id for label in content.labels}
        for label in content.labels:
            is_the_trunk = label.kind == TRUNK and TRUNK not in ids
            name = label.id or (TRUNK if is_the_trunk else spare_id(label.kind, taken[photo.parent]))
            labels.append(label.replace(id=name))
            ids.add(name)
        rejected = [name for name in content.rejected if name not in ids]
        named[photo] = content.replace(labels=labels, rejected=rejected)
    return named


def _with_supports_mended(imported: Photos, stored: Photos, warnings: list[str]) -> Photos:
    """Drop the supports that the import has deleted or made impossible, in all photos of its trees."""
    trees = {photo.parent for photo in imported}
    before = imported | {photo: one for photo, one in (stored | imported).items() if photo.parent in trees}
    mended = with_possible_supports(before)
    for photo, content in mended.items():
        if lost := [label.id for label in content.labels if label not in before[photo].labels]:
            warnings.append(f"{photo}: set the supports of {listed(lost)} anew.")
    changed = {photo: one for photo, one in mended.items() if photo in imported or one != before[photo]}
    for photo, _, problem in support_problems(mended):
        if photo in changed:
            warnings.append(f"{photo}: {problem}.")
            changed[photo] = changed[photo].replace(confirmed=False)
    return changed


def _write(folder: Path, labels: Photos, copies: dict[Path, Path]) -> Path:
    """Back up what will change, then copy the new photos with their true trees, and write the labels."""
    truths = {photo.with_name(TRUTH): image.with_name(TRUTH) for photo, image in copies.items()}
    truths = {copy: truth for copy, truth in truths.items() if truth.is_file() and not copy.exists()}
    backup = back_up(folder, [*copies, *truths, *map(label_file, labels)])
    for photo, image in copies.items():
        photo.parent.mkdir(parents=True, exist_ok=True)
        write_whole(photo, jpeg_of(load_photo(image).pixels))
    for photo, content in labels.items():
        write_labels(photo, content)
    for copy, truth in truths.items():
        write_whole(copy, truth.read_bytes())
    return backup
