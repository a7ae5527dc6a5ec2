"""A known tree, drawn from any side, and a reader that recognises the drawings. No model is involved."""

import io
import math
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from kunugi.games.opening import game_of
from kunugi.games.setup import Setup
from kunugi.reports.layout import places_for
from kunugi.scoring import Piece, Tree
from kunugi.scoring.doubts import Doubt, Option
from kunugi.vision import Reader
from kunugi.vision.detection.layout import CLASSES, KEYPOINTS
from kunugi.vision.detection.prediction import OutputMaps, Prediction
from kunugi.vision.inputs.images import load_photo
from kunugi.vision.reading import Mark, NoTreeError, Reading, View

SIZE = (640, 480)
CARDS = ["lighting", "green", "singing", "hallowed", "colossus"]
# Worth 7 with these cards: 1 for the lantern, all 4 of Green Tree, 1 for the nest, 1 for the full trunk.
TREE = Tree(
    (
        Piece("twig1", "twig", "trunk"),
        Piece("twig2", "twig", "twig1"),
        Piece("twig3", "twig", "trunk"),
        *(
            Piece(f"leaf{number}", "leaf", support)
            for number, support in enumerate(
                ["trunk", "twig2", "twig2", "twig3", "twig3", "twig1", "twig1"], 1
            )
        ),
        Piece("shimenawa1", "shimenawa", ("twig2", "twig3"), (20, 140)),
        Piece("lantern1", "lantern", "shimenawa1"),
        Piece("nest1", "nest", "leaf1"),
    ),
    free_trunk_notches=0,
)
DOUBTS = (
    Doubt("present", (Option(0.8, present=True), Option(0.2, present=False)), "leaf7", "leaf"),
    Doubt("support", (Option(0.7, on=("shimenawa1",)), Option(0.3, on=("twig3",))), "lantern1", "lantern"),
)
PLACES = places_for(TREE, {})


def camera(bearing):
    """Level with the middle of the tree, three trunk heights away."""
    cos, sin = math.cos(math.radians(bearing)), math.sin(math.radians(bearing))
    rotation = np.array([[-sin, cos, 0], [0, 0, -1], [-cos, -sin, 0]])
    lens = np.array([[1.2, 0, 0.5], [0, 1.6, 0.5], [0, 0, 1]])
    return lens @ np.c_[rotation, -rotation @ [3 * cos, 3 * sin, 0.7]]


def project(bearing, points):
    seen = np.c_[points, np.ones(len(points))] @ camera(bearing).T
    return seen[:, :2] / seen[:, 2:]


def marks(bearing):
    found = {}
    for name, place in PLACES.items():
        points = project(bearing, [place.centre, *place.ends])
        box = tuple(np.r_[points.min(axis=0) - 0.012, points.max(axis=0) + 0.012].tolist())
        centre, first, second = map(tuple, points.tolist())
        found[name] = Mark(place.kind, box, centre, (first, second), 0.9 - abs(bearing - 120) / 1000)
    return found


def picture(bearing, blurred=False):
    """The red level of the background gives the bearing away, and the blue level a blur."""
    image = Image.new("RGB", SIZE, (round(bearing * 2 / 3), 200, 255 if blurred else 200))
    pen = ImageDraw.Draw(image)
    for mark in marks(bearing).values():
        pen.line([tuple(np.multiply(end, SIZE)) for end in mark.ends], "saddlebrown", 7)
    return image


def jpeg(image, **options):
    image.save(file := io.BytesIO(), "JPEG", quality=95, **options)
    return file.getvalue()


def photo(bearing, **options):
    return jpeg(picture(bearing), **options)


def photo_of_no_tree():
    return jpeg(Image.new("RGB", SIZE, "navy"))


class Drawn(Prediction):
    """A prediction whose maps are empty but for their corner, which holds the bearing."""

    def marks(self):
        return [] if (bearing := bearing_of(self)) is None else list(marks(bearing).values())


def bearing_of(prediction):
    bearing = int(prediction.maps.corner[0])
    return None if bearing < 0 else bearing


def look(photo):
    """A photo's name can ask for other notches, so that tables can be told apart."""
    red, green, blue = photo.pixels[4, 4].tolist()
    bearing = round(red * 1.5 / 10) * 10 if green > 100 else -1
    notches = int(photo.name[0]) if photo.name.endswith(" notches.jpg") else 0
    shapes = [(len(CLASSES),), (KEYPOINTS, 2), (KEYPOINTS,), (2, 2)]
    maps = OutputMaps(
        np.array([bearing, notches]), 0.001, *(np.zeros((1, 1, *shape), "f4") for shape in shapes)
    )
    maps.scores[:] = bearing >= 0
    return Drawn(photo.name, photo.digest, np.array([1, 0.75]), photo.focal, maps, 0.1 if blue > 240 else 1.0)


def read(predictions):
    views = tuple(
        View(index, one.name, bearing, marks(bearing), tuple(map(tuple, camera(bearing).tolist())))
        for index, one in enumerate(predictions)
        if (bearing := bearing_of(one)) is not None
    )
    if not views:
        raise NoTreeError("No Kunugi was found in these photos.")
    notches = int(predictions[0].maps.corner[1])
    return Reading(replace(TREE, free_trunk_notches=notches), views, PLACES, DOUBTS)


class ScriptedReader(Reader):
    def __init__(self, predict=look, assemble=read):
        self.predict, self.assemble = predict, assemble

    def load(self):
        return "scripted"


def scripted_reader(model, threads):
    return READER


READER = ScriptedReader()


def played(bearings=(0, 120, 240)):
    """A game with the five cards, just read from these sides."""
    photos = tuple(load_photo(photo(bearing), f"{bearing}.jpg") for bearing in bearings)
    game = game_of(replace(read(list(map(look, photos))), photos=photos))
    game.setup = Setup(cards=tuple(CARDS))
    game.photos = [one.with_files(photo=photo(at)) for one, at in zip(game.photos, bearings, strict=True)]
    return game
