"""Check labels against the rules of placement. A support may be unset, or labelled only in another photo."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import networkx as nx

from ...scoring.pieces import NEST, SHIMENAWA, TRUNK, may_rest_on
from ...vision.inputs.paths import AnyPath
from .sidecar import MAX_LABELS, Label, PhotoLabels

MOST_SUPPORTS = {TRUNK: 0, SHIMENAWA: 2, NEST: MAX_LABELS}  # every other kind has one


def support_problems(photos: Mapping[AnyPath, PhotoLabels]) -> Iterator[tuple[AnyPath, str, str]]:
    """Yield the photo and id of each label that cannot rest as it says, and why."""
    for photo, labels, kinds in _with_kinds(photos):
        for label in labels:
            name, called = label.id, f"{label.id}, a {label.kind},"
            if len(label.on) > min(MOST_SUPPORTS.get(label.kind, 1), len(set(label.on))):
                yield photo, name, f"{called} cannot rest on {' and '.join(label.on)}"
            for support in label.on:
                if support not in kinds:
                    yield photo, name, f"{name} rests on {support}, which no photo of this tree labels"
                elif not _can_hold(support, label, kinds):
                    yield photo, name, f"{called} cannot rest on {support}, a {kinds[support]}"
        graph = nx.DiGraph([(support, label.id) for label in labels for support in label.on])
        for group in map(sorted, nx.strongly_connected_components(graph)):
            if len(group) > 1:
                yield photo, group[0], f"{' and '.join(group)} rest on each other"


def with_possible_supports(photos: Mapping[AnyPath, PhotoLabels]) -> dict[AnyPath, PhotoLabels]:
    """Drop each support that none of these photos labels, or that cannot hold its piece."""

    def mended(label: Label, kinds: Mapping[str, str]) -> Label:
        on = [name for name in dict.fromkeys(label.on) if name in kinds and _can_hold(name, label, kinds)]
        return label.replace(on=tuple(on[: MOST_SUPPORTS.get(label.kind, 1)]))

    return {
        photo: photos[photo].replace(labels=[mended(label, kinds) for label in labels])
        for photo, labels, kinds in _with_kinds(photos)
    }


def _with_kinds(photos: Mapping[AnyPath, PhotoLabels]) -> Iterator[tuple[AnyPath, list[Label], dict]]:
    """Yield each photo and its labels, with the kind of every piece of its tree. Its own labels win."""
    own = {photo: {label.id: label.kind for label in one.labels} for photo, one in photos.items()}
    trees = defaultdict[AnyPath, dict](dict)
    for photo in photos:
        trees[photo.parent] |= own[photo]
    for photo, one in photos.items():
        yield photo, one.labels, trees[photo.parent] | own[photo] | {TRUNK: TRUNK}


def _can_hold(support: str, label: Label, kinds: Mapping[str, str]) -> bool:
    return support != label.id and may_rest_on(label.kind, kinds[support])
