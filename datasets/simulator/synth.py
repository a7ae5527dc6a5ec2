"""Render a data set: a YOLO pose layout whose image folders are also photo sets with their truth."""

import json
import multiprocessing
import os
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...system.files import write_whole
from ...vision.detection.layout import KINDS
from ...vision.inputs.images import load_photo
from .art import surface
from .box import Box, Pixels
from .growth import grow
from .invention import invent_box
from .photography import backdrop, develop, walk_around
from .renderer import Renderer
from .table import lay_table
from .truth import label_photo, landmarks, sheets_by_piece

SCENE_FORMAT = 1
LEAST_SEEN = 0.15  # the share of a piece that must show for it to get a YOLO label


@dataclass(frozen=True)
class Recipe:
    """With these and its seed, a tree comes out the same every time."""

    photos: int = 6
    long_side: int = 832
    bare: bool | None = None
    empty_share: float = 0.0
    backgrounds: tuple[Path, ...] = ()
    box: Box | None = None
    odd_share: float = 0.0  # of the boxes


_renderer = cache(Renderer)


@cache
def _pictures(paths: tuple[Path, ...]) -> list[Pixels]:
    return [load_photo(path).pixels for path in paths]


def _yolo_lines(pieces: dict[str, Any], size: tuple[int, int]) -> str:
    lines = []
    for piece in pieces.values():
        if piece["seen"] < LEAST_SEEN:
            continue
        corners = np.clip(np.reshape(piece["box"], (2, 2)) / size, 0, 1)
        numbers = [*corners.mean(axis=0), *(corners[1] - corners[0])]
        for point, seen in zip(np.array(piece["points"]) / size, [True, *piece["ends_seen"]], strict=True):
            numbers += [*point, 1 + seen] if point.min() >= 0 and point.max() <= 1 else [0, 0, 0]
        lines.append(
            " ".join([str(KINDS.index(piece["kind"])), *(f"{number:.5g}" for number in numbers)]) + "\n"
        )
    return "".join(lines)


def render_tree(out: Path, recipe: Recipe, seed: int) -> Path:
    """Write one tree's photos and labels, unless they are there already, and return its folder."""
    folder, labels = (out / part / f"tree-{seed:06}" for part in ("images", "labels"))
    if (folder / "scene.json").exists():
        return folder
    rng, pictures = np.random.default_rng(seed), _pictures(recipe.backgrounds)
    odd = np.random.default_rng([seed, 2]).random() < recipe.odd_share
    box = invent_box(rng, recipe.bare, pictures if odd else None)
    if recipe.box:
        own_kinds = {shape.kind for shape in recipe.box.shapes}
        box = replace(
            recipe.box, shapes=recipe.box.shapes + tuple(s for s in box.shapes if s.kind not in own_kinds)
        )
    with_tree = rng.random() >= recipe.empty_share
    growth = grow(rng, box)
    clutter, table = lay_table(rng, box, pictures, with_tree)
    _renderer().stage(
        rng, box, (growth.placed if with_tree else []) + clutter, table, surface(rng, 512, pictures)
    )
    for made in (folder, labels):
        made.mkdir(parents=True, exist_ok=True)
    cloud = np.vstack([piece.cloud[::6] for piece in growth.placed])
    photos = {}
    for number, camera in enumerate(walk_around(rng, cloud, recipe.photos, recipe.long_side), 1):
        room = backdrop(rng, camera.size, pictures)
        picture, owners = _renderer().draw(camera, room)
        truth = label_photo(growth, camera, owners) if with_tree else {"pieces": {}, "free_trunk_notches": []}
        name = f"photo-{number:02}"
        (folder / f"{name}.jpg").write_bytes(
            develop(rng, picture if with_tree or rng.random() < 0.6 else room)
        )
        (labels / f"{name}.txt").write_text(_yolo_lines(truth["pieces"], camera.size))
        pose = {"rotation": camera.rotation.tolist(), "eye": camera.eye.tolist(), "focal": camera.focal}
        photos[f"{name}.jpg"] = {"size": camera.size, "camera": pose, **truth}
    places = {name: landmarks(sheets).round(2).tolist() for name, sheets in sheets_by_piece(growth).items()}
    if with_tree:
        (folder / "truth.json").write_text(json.dumps(growth.tree().to_json(), indent=1))
    scene = {
        "format": SCENE_FORMAT,
        "seed": seed,
        "bare": box.bare,
        "places": places if with_tree else {},
        "photos": photos,
    }
    write_whole(folder / "scene.json", json.dumps(scene, separators=(",", ":")))
    return folder


def one_thread() -> None:
    os.environ["LP_NUM_THREADS"] = "0"
    cv2.setNumThreads(1)


def synthesise(out: Path, recipe: Recipe, seeds: range, workers: int | None = None) -> Iterator[Path]:
    """Render a tree for each seed, and yield each folder as it is finished.

    Only workers render: Mesa and PyTorch's Triton each bring an LLVM, and crash in one process.
    """
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), one_thread) as pool:
        try:
            yield from pool.map(partial(render_tree, out, recipe), seeds)
        finally:
            pool.shutdown(cancel_futures=True)
    trees = sorted(path.parent for path in out.glob("images/*/scene.json"))
    held_back = trees[::10]
    for split, folders in (
        ("train", [tree for tree in trees if tree not in held_back] or trees),
        ("val", held_back),
    ):
        photos = [
            f"./{photo.relative_to(out).as_posix()}\n"
            for tree in folders
            for photo in sorted(tree.glob("*.jpg"))
        ]
        (out / f"{split}.txt").write_text("".join(photos))
    (out / "data.yaml").write_text(
        "train: train.txt\nval: val.txt\nkpt_shape: [3, 3]\nflip_idx: [0, 1, 2]\n"
        f"names: [{', '.join(KINDS)}]\n"
    )
