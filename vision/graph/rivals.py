"""Tracks that lie so close, or share so many detections, that they may be one piece."""

import numpy as np

from ..cameras.pinhole import cosines, lengths
from ..detection import layout as at
from ..detection.prediction import Array
from .track_features import TrackFeatures

RIVALS = 9  # for each track
SAME_PIECE = 0.4  # spans
LEAST_FITTING = 0.4  # the share of a track's probability that must fit under 1, for it to join others
OTHER_KIND, LIKELY = (
    0.25,
    0.3,
)  # spans by which a track of another kind is further as a rival, and a sure one nearer


def _distances(kinds: Array, points: Array) -> tuple[Array, Array]:
    """For each pair of tracks: (3, 3) distances between their points, and how unlike they are in all."""
    apart = lengths(points[:, None, :, None] - points[None, :, None])
    ropes = (kinds == at.SHIMENAWA)[:, None]
    nearest_end = np.where(ropes, apart[..., 1:, 1:].min(axis=(2, 3)), apart[..., 1, 1])
    return apart, np.minimum(apart[..., 0, 0], nearest_end) + apart[..., 0, 0] / 4


def leaders(kinds: Array, points: Array, probabilities: Array) -> Array:
    """For each track, the likeliest one of those that are readings of the same piece. Points are in spans.

    The network shares a piece's probability among such readings, so together they come to about 1 at most.
    """
    unlike = np.where(kinds[:, None] == kinds, _distances(kinds, points)[1], np.inf)
    led_by, totals = np.arange(len(kinds)), np.zeros(len(kinds))
    for track in np.argsort(-probabilities, kind="stable"):
        has_room = (totals > 0) & (totals + probabilities[track] * LEAST_FITTING < 1)
        nearness = np.where(has_room, unlike[track], np.inf)
        if nearness.min() < SAME_PIECE:
            led_by[track] = nearness.argmin()
        totals[led_by[track]] += probabilities[track]
    return led_by


def rivals_of(evidence: TrackFeatures, kept: Array, probabilities: Array) -> tuple[Array, Array]:
    """(kept, RIVALS) positions in `kept`, and (kept, RIVALS, features) on each of those pairs."""
    kinds, points = evidence.kinds[kept], evidence.points[kept] / evidence.scene.span
    apart, unlike = _distances(kinds, points)
    same, ropes = kinds[:, None] == kinds, (kinds == at.SHIMENAWA)[:, None]
    far = unlike + OTHER_KIND * ~same - LIKELY * probabilities
    order = np.argsort(far + 99 * np.eye(len(kept)), axis=1, kind="stable")
    rivals = order[:, np.minimum(np.arange(RIVALS), len(kept) - 1)]
    own = np.arange(len(kept))[:, None]
    apart, same = apart[own, rivals], same[own, rivals]
    # Two shimenawas are compared with their ends in the closer order.
    swapped = ropes & same & (apart[..., 1, 2] + apart[..., 2, 1] < apart[..., 1, 1] + apart[..., 2, 2])
    apart[swapped] = apart[swapped][..., [0, 2, 1]]
    mine, theirs = evidence.detections[kept][:, None], evidence.detections[kept][rivals]
    shared = ((mine[..., None] == theirs[..., None, :]).any(axis=-1) & same[..., None, None]) * 2.0
    gains, axes = evidence.gains[kept][:, None], points[:, 2] - points[:, 1]
    columns = [
        same,
        rivals == own,
        np.log(apart.reshape(*rivals.shape, 9).clip(0, 4) + 0.03),
        np.exp(-np.diagonal(apart, axis1=2, axis2=3) / 0.12),
        (shared * gains).mean(axis=2),
        (shared * gains).sum(axis=2) / (gains.sum(axis=2) + 0.05),
        cosines(axes[:, None], axes[rivals]) * np.where(swapped, -1, 1),
        np.log((lengths(axes)[:, None] + 0.1) / (lengths(axes)[rivals] + 0.1)).clip(-2, 2),
        np.tanh((points[:, None, 0, 2] - points[rivals, 0, 2]) * 4),
        np.log((evidence.weights[kept, None] + 0.01) / (evidence.weights[kept][rivals] + 0.01)),
    ]
    return rivals, np.dstack(columns).astype("f4")
