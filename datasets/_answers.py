"""The right answers for a simulated tree, in the reader's own terms."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..models._targets import targets
from ..scoring import load_tree
from ..vision import _landmarks as at
from ..vision._cameras import Cameras
from ..vision._landmarks import HOLDERS, KEYPOINTS, STRIDE, TREE_SIZE
from ..vision._matching import NOTCH
from ..vision._rig import Rig
from ..vision._sighting import Array, Field, Sighting
from ._examples import Example, simulated_examples

SAME_PIECE = 25.0  # detector pixels, on average over the photos, within which a track is that piece
SAME_NOTCH = 12.0


def in_photo_units(example: Example, points: Array) -> Array:
    return (points - np.array(example.size) / 2) / max(example.size)


def true_sighting(example: Example) -> Sighting:
    """What a perfect detector would see: all that shows, and nothing that is hidden."""
    zoom = TREE_SIZE / np.sqrt(np.ptp(example.boxes.reshape(-1, 2), axis=0).prod())
    columns, rows = (np.array(example.size) * zoom // STRIDE).astype(int)
    zoomed = replace(
        example,
        size=(columns * STRIDE, rows * STRIDE),
        boxes=example.boxes * zoom,
        points=example.points * zoom,
        notches=None if example.notches is None else example.notches * (zoom, zoom, 1),
        surface=example.surface * (zoom, zoom, 1),
    )
    wanted = targets(zoomed)
    cells = (np.indices((rows, columns))[::-1].reshape(2, -1) + 0.5) * STRIDE
    keypoints = np.full((KEYPOINTS, 3, rows * columns), 0.7)
    keypoints[:, :2] = np.swapaxes(wanted["keypoints"], 1, 2) + cells
    keypoints[list(HOLDERS), 2] = wanted["holder_sorts"] > 0
    # A cell describes one piece and one point, so only the nearest of each can be seen in it.
    scores = wanted["heat"] * 0.9 * (wanted["heat"] > 0.2)
    for group in (scores[: at.TRUNK + 1], scores[at.TRUNK + 1 :]):
        group[group < group.max(axis=0)] = 0
    before, after = wanted["sides"].T.reshape(2, 2, -1)
    output = np.vstack(
        [cells + (after - before) / 2, before + after, scores, keypoints.reshape(3 * KEYPOINTS, -1)]
    ).astype("f4")
    field = Field.from_yolo(output, rows, in_photo_units(example, np.zeros(2)), 1 / zoom / max(example.size))
    return Sighting(
        example.path.name, example.path.name, np.array(example.size) / max(example.size), None, field
    )


class Answers:
    def __init__(self, folder: Path) -> None:
        scene = json.loads((folder / "scene.json").read_bytes())
        self.bare, self.names = bool(scene["bare"]), list(scene["places"])
        self.tree = load_tree(folder / "truth.json")
        self.examples = {example.path.name: example for example in simulated_examples(folder)}
        self._rotations = {
            name: np.array(photo["camera"]["rotation"]) for name, photo in scene["photos"].items()
        }

    def camera_errors(self, sightings: Sequence[Sighting], cameras: Cameras) -> Array:
        """Degrees by which each camera is turned wrong, once the two worlds are aligned on most of them."""
        turns = (
            np.swapaxes([self._rotations[sighting.name] for sighting in sightings], 1, 2) @ cameras.rotations
        )
        errors = np.degrees(np.arccos(np.clip((np.einsum("aij,bij->ab", turns, turns) - 1) / 2, -1, 1)))
        return errors[np.minimum(errors, 10).sum(axis=1).argmin()]

    def identify(self, rig: Rig) -> Array:
        """(tracks, 2): the true piece or notch that each track is, or -1; whether its ends are swapped."""
        examples = [self.examples[sighting.name] for sighting in rig.sightings]
        pixels = np.array([sighting.field.pixel for sighting in rig.sightings])[:, None, None]
        pieces = np.array([in_photo_units(example, example.points) for example in examples])
        notches = np.array(
            [in_photo_units(example, np.asarray(example.notches)[:, None, :2]) for example in examples]
        )
        identities, taken = np.tile((-1, 0), (len(rig.tracks), 1)), set[tuple[int, int]]()
        for number in np.argsort([-track.evidence for track in rig.tracks], kind="stable"):
            track = rig.tracks[number]
            shown, seen = (track.detections >= 0).any(axis=1), rig.cameras.project(track.points)[:, None]
            if track.kind == NOTCH:
                misses = (
                    (np.linalg.norm(notches - seen[:, :, :1], axis=-1) / pixels)[shown].mean(axis=0)
                    * SAME_PIECE
                    / SAME_NOTCH
                )
            else:
                shares = {at.NEST: (1, 0, 0), at.SHIMENAWA: (0.5, 0.25, 0.25)}.get(
                    track.kind, (0.55, 0.45, 0)
                )
                orders = ([0, 1, 2], [0, 2, 1])[: 1 + (track.kind == at.SHIMENAWA)]
                misses = np.stack(
                    [
                        (np.linalg.norm(pieces - seen[:, :, order], axis=-1) / pixels)[shown].mean(axis=0)
                        @ shares
                        for order in orders
                    ],
                    axis=1,
                )
                misses[examples[0].kinds != track.kind] = np.inf
            misses[[piece for kind, piece in taken if kind == track.kind]] = np.inf
            if misses.size and misses.min() < SAME_PIECE:
                identities[number] = np.unravel_index(misses.argmin(), misses.shape)
                taken.add((track.kind, identities[number, 0]))
        return identities
