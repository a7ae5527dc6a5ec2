"""The stage's contract: photos with their cameras go in, and weighed pieces and contacts come out."""

from dataclasses import dataclass

import numpy as np

from ..detection.prediction import Array
from ..reconstruction.incremental import Reconstruction
from ..reconstruction.repeats import viewpoints
from .edges import Contacts
from .layers import Layers, sigmoid
from .network import forward
from .queries import Queries, propose
from .views import Views

MOST_HIDDEN = 8.0  # pieces of a kind


@dataclass(frozen=True, eq=False)
class Evidence:
    queries: Queries  # in spans
    probabilities: Array  # that each stands for a real piece. Several may share one piece's probability
    contacts: Contacts
    log_odds: Array  # (ends, candidates) of holding the end, were the candidate there
    hidden: Array  # by kind: how many pieces are expected to have no query
    cut: float  # the probability that part of the tree is out of nearly every frame
    span: float  # in trunk heights


def fuse(scene: Reconstruction, network: Layers) -> Evidence | None:
    """None if nothing in the photos could be a piece."""
    kept = viewpoints(scene.cameras, scene.fits)
    views = Views.of([scene.predictions[photo] for photo in kept], scene.cameras[kept])
    queries, strengths = propose(views)
    if not len(queries):
        return None
    last = forward(network, views, queries, strengths)[1][-1]
    return Evidence(
        last.queries,
        sigmoid(last.presence.astype(float)),
        last.contacts,
        last.supports.astype(float),
        np.exp(np.minimum(last.hidden.astype(float), np.log(MOST_HIDDEN))),
        float(sigmoid(last.cut)),
        1 / views.height,
    )
