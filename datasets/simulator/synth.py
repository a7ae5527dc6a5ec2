"""Render a data set: a YOLO pose layout whose image folders are also photo sets with their truth."""

import json
import multiprocessing
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import av
import cv2
import numpy as np
from numpy.random import Generator

from ...system.files import write_whole
from ...system.packages import NpmPackage
from ...vision.inputs.images import load_photo
from .art import surface
from .artwork import artist_in
from .box import Array, Box, Pixels
from .growth import Growth, grow
from .invention import invent_box
from .photography import backdrop, develop, smeared, walk_around
from .renderer import Renderer
from .splits import split_of
from .table import lay_table
from .team import LEVELS, Team
from .truth import label_photo, landmarks, sheets_by_piece
from .yolo_labels import write_yolo_labels

SCENE_FORMAT = 1
MIXED, RANDOM = "mixed", "random"
FRAMES, FRAME_RATE = 72, 6
SHAKE = 0.004  # the usual blur in a frame, along each axis, as a share of the long side


@dataclass(frozen=True)
class Recipe:
    """With these and its seed, a tree comes out the same every time."""

    photos: int = 6
    long_side: int = 832
    bare: bool | None = None
    empty_share: float = 0.0
    backgrounds: tuple[Path, ...] = ()
    box: Box | None = None
    artwork: bool = False  # whether the artists of the seed's split draw the boxes
    model_layout: bool = False  # YOLO labels for points as well as pieces
    video: bool = False  # a clip of a walk round the tree, in place of photos and their labels
    team: str = MIXED  # who builds the trees: one of `LEVELS`, each of them in turn, or nobody


_renderer, _archive = cache(Renderer), cache(NpmPackage.fetch)


@cache
def _pictures(paths: tuple[Path, ...]) -> list[Pixels]:
    return [load_photo(path).pixels for path in paths]


def _film(rng: Generator, path: Path, cloud: Array, long_side: int, pictures: Sequence[Pixels]) -> None:
    """One walk round the staged tree, with the blur of a shaking hand."""
    cameras = walk_around(rng, cloud, FRAMES, long_side // 8 * 8, filmed=True)
    (width, height), room = cameras[0].size, backdrop(rng, cameras[0].size, pictures)
    with av.open(str(path), "w") as clip:
        stream = clip.add_stream(
            "libx264", FRAME_RATE, {"preset": "veryfast", "crf": "20"}, width=width, height=height
        )
        for number, camera in enumerate(cameras):
            picture = _renderer().draw(camera, np.roll(room, number * width // 12, axis=1))[0]
            frame = av.VideoFrame.from_ndarray(smeared(picture, rng.normal(0, SHAKE * long_side, 2)), "rgb24")
            clip.mux(stream.encode(frame))
        clip.mux(stream.encode())


def _built(rng: Generator, box: Box, level: str) -> tuple[Growth, str | None]:
    """A tree, and the `game.toml` of the game that built it, if one did."""
    if level == RANDOM:
        return grow(rng, box), None
    team = Team(rng, box, level)
    team.play_game()
    left = ", ".join(f"{kind} = {number}" for kind, number in team.play.left.items())
    return team.growth, (
        f"cards = {json.dumps(team.deal.cards)}\nacorns = {list(team.play.acorns)}\nleft = {{ {left} }}\n"
    )


def render_tree(out: Path, recipe: Recipe, seed: int) -> Path:
    """Write one tree's photos and labels, unless they are there already, and return its folder."""
    folder = out / "images" / f"tree-{seed:06}"
    if (folder / "scene.json").exists():
        return folder
    rng, pictures = np.random.default_rng(seed), _pictures(recipe.backgrounds)
    packages = split_of(seed).packages
    artist = artist_in(_archive(packages[seed % len(packages)])) if recipe.artwork else None
    box = invent_box(rng, recipe.bare, pictures, artist)
    if recipe.box:
        own_kinds = {shape.kind for shape in recipe.box.shapes}
        box = replace(
            recipe.box, shapes=recipe.box.shapes + tuple(s for s in box.shapes if s.kind not in own_kinds)
        )
    with_tree = rng.random() >= recipe.empty_share
    level = list(LEVELS)[seed % len(LEVELS)] if recipe.team == MIXED else recipe.team
    growth, game = _built(rng, box, level if with_tree else RANDOM)
    clutter, table = lay_table(rng, box, pictures, with_tree, artist)
    _renderer().stage(
        rng, box, (growth.placed if with_tree else []) + clutter, table, surface(rng, 512, pictures)
    )
    folder.mkdir(parents=True, exist_ok=True)
    cloud = np.vstack([piece.cloud[::6] for piece in growth.placed])
    photos = {}
    if recipe.video:
        _film(rng, folder / "walk.mp4", cloud, recipe.long_side, pictures)
    for number, camera in enumerate(
        walk_around(rng, cloud, 0 if recipe.video else recipe.photos, recipe.long_side), 1
    ):
        room = backdrop(rng, camera.size, pictures)
        picture, owners = _renderer().draw(camera, room)
        truth = label_photo(growth, camera, owners) if with_tree else {"pieces": {}, "free_trunk_notches": []}
        name = f"photo-{number:02}"
        (folder / f"{name}.jpg").write_bytes(
            develop(rng, picture if with_tree or rng.random() < 0.6 else room)
        )
        pose = {
            "rotation": camera.rotation.tolist(),
            "eye": camera.centre.tolist(),
            "focal": camera.focal,
            "distortion": camera.distortion,
        }
        photos[f"{name}.jpg"] = {"size": camera.size, "camera": pose, **truth}
    places = {name: landmarks(sheets).round(2).tolist() for name, sheets in sheets_by_piece(growth).items()}
    if with_tree:
        (folder / "truth.json").write_text(json.dumps(growth.tree().to_json(), indent=1))
    if game:
        (folder / "game.toml").write_text(game)
    scene = {
        "format": SCENE_FORMAT,
        "seed": seed,
        "bare": box.bare,
        "team": level,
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
    for split in {split_of(seeds[0]), split_of(seeds[-1])} if recipe.artwork else ():
        for package in split.packages:
            package.fetch()
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), one_thread) as pool:
        try:
            yield from pool.map(partial(render_tree, out, recipe), seeds)
        finally:
            pool.shutdown(cancel_futures=True)
    write_yolo_labels(out, recipe.model_layout)
