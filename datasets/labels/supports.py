"""The rules of placement, for labels: a support may be unset, or be labelled only in another photo."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import networkx as nx

from ...scoring.pieces import NEST, SHIMENAWA, TRUNK, may_rest_on
from .sidecar import MAX_LABELS, Label

MOST_SUPPORTS = {TRUNK: 0, SHIMENAWA: 2, NEST: MAX_LABELS}  # every other kind has one


def kinds_of(labels: Iterable[Label]) -> dict[str, str]:
    """The kind of each piece that a tree's labels name."""
    return {label.id: label.kind for label in labels} | {TRUNK: TRUNK}


def support_problems(labels: Sequence[Label], elsewhere: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each label of one photo that cannot rest as it says, and why. `elsewhere` has the tree's kinds."""
    kinds = {**elsewhere, **kinds_of(labels)}
    for label in labels:
        name = label.id
        if len(label.on) > min(MOST_SUPPORTS.get(label.kind, 1), len(set(label.on))):
            yield name, f"{name}, a {label.kind}, cannot rest on {' and '.join(label.on)}"
        for support in label.on:
            if support not in kinds:
                yield name, f"{name} rests on {support}, which no photo of this tree labels"
            elif not _can_hold(support, label, kinds):
                yield name, f"{name}, a {label.kind}, cannot rest on {support}, a {kinds[support]}"
    graph = nx.DiGraph([(support, label.id) for label in labels for support in label.on])
    for group in map(sorted, nx.strongly_connected_components(graph)):
        if len(group) > 1:
            yield group[0], f"{' and '.join(group)} rest on each other"


def with_possible_supports(label: Label, kinds: Mapping[str, str]) -> Label:
    """The label without the supports that are gone, or that cannot hold it."""
    on = [name for name in dict.fromkeys(label.on) if name in kinds and _can_hold(name, label, kinds)]
    return label.model_copy(update={"on": tuple(on[: MOST_SUPPORTS.get(label.kind, 1)])})


def _can_hold(support: str, label: Label, kinds: Mapping[str, str]) -> bool:
    return support != label.id and may_rest_on(label.kind, kinds[support])
