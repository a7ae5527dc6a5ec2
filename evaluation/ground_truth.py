"""The ground truth of a simulated tree, in the reader's own terms."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..datasets.examples import Example, simulated_examples
from ..datasets.targets import targets
from ..scoring import load_tree
from ..scoring.setup import parse_game
from ..vision.cameras.pinhole import Cameras
from ..vision.detection import layout as at
from ..vision.detection.layout import HOLDERS, KEYPOINTS, STRIDE, TREE_SIZE
from ..vision.detection.prediction import Array, OutputMaps, Prediction


def in_photo_units(example: Example, points: Array) -> Array:
    return (points - np.array(example.size) / 2) / max(example.size)


def true_prediction(example: Example) -> Prediction:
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
    maps = OutputMaps.from_yolo(
        output, rows, in_photo_units(example, np.zeros(2)), 1 / zoom / max(example.size)
    )
    return Prediction(
        example.path.name, example.path.name, np.array(example.size) / max(example.size), None, maps
    )


class GroundTruth:
    def __init__(self, folder: Path) -> None:
        scene = json.loads((folder / "scene.json").read_bytes())
        self.seed, self.names = int(scene["seed"]), list(scene["places"])
        self.team: str = scene.get("team", "random")
        self.groups = "bare" if scene["bare"] else "printed", self.team
        self.tree = load_tree(folder / "truth.json")
        played = (game_file := folder / "game.toml").exists()
        self.game = parse_game(**tomllib.loads(game_file.read_text(encoding="utf-8"))) if played else None
        self.examples = {example.path.name: example for example in simulated_examples(folder)}
        first = next(iter(self.examples.values()))
        self.kinds = np.r_[first.kinds, [at.NOTCH] * (self.tree.free_trunk_notches or 0)].astype(int)
        self.holders = first.holders
        self._cameras, trunk_height = dict[str, Cameras](), scene["places"]["trunk"][2][2]
        for name, photo in scene["photos"].items():
            rotation, centre, focal = (
                np.array(photo["camera"][part]) for part in ("rotation", "eye", "focal")
            )
            self._cameras[name] = Cameras(
                rotation, -rotation @ centre / trunk_height, focal / max(photo["size"])
            )
        self._trunk_height, self._places = trunk_height, list(scene["places"].values())

    @property
    def places(self) -> Array:
        """(truths, 3, 3): the centre and ends of each piece and the trunk, then of each free notch."""
        examples = list(self.examples.values())
        cameras = Cameras.stack(list(self._cameras.values()))
        # Only their positions in the photos are stored, so the notches are triangulated.
        seen = np.array([in_photo_units(one, np.asarray(one.notches)[:, :2]) for one in examples])
        rays = cameras[:, None].rays(seen)
        across = np.eye(3) - rays[..., None] * rays[..., None, :]
        notches = np.linalg.pinv(across.sum(axis=0)) @ (across @ cameras.centres[:, None, :, None]).sum(
            axis=0
        )
        return np.vstack(
            [np.array(self._places) / self._trunk_height, np.swapaxes(notches, 1, 2).repeat(3, 1)]
        )

    def cameras(self, predictions: Sequence[Prediction]) -> Cameras:
        return Cameras.stack([self._cameras[prediction.name] for prediction in predictions])

    def camera_errors(self, predictions: Sequence[Prediction], cameras: Cameras) -> Array:
        """Degrees by which each camera is turned wrong, once the two worlds are aligned on most of them."""
        turns = np.swapaxes(self.cameras(predictions).rotations, 1, 2) @ cameras.rotations
        errors = np.degrees(np.arccos(np.clip((np.einsum("aij,bij->ab", turns, turns) - 1) / 2, -1, 1)))
        return errors[np.minimum(errors, 10).sum(axis=1).argmin()]


def identify(misses: Array, preference: Array) -> Array:
    """The truth that each guess is, or -1. No truth is given twice: the nearer and preferred guess has it."""
    guesses, truths = linear_sum_assignment(np.where(misses < 1, misses - preference[:, None] - 2, 0))
    identities = np.full(len(misses), -1)
    identities[guesses] = np.where(misses[guesses, truths] < 1, truths, -1)
    return identities
