"""Pictures for tests of everything around the detector, and a reader that needs no model."""

import os

import numpy as np
from PIL import Image
from trees import grow, many, maybe_absent

from kunugi.vision import Reader
from kunugi.vision.detection.layout import CLASSES, KEYPOINTS
from kunugi.vision.detection.prediction import OutputMaps, Prediction
from kunugi.vision.reading import Mark, NoTreeError, Reading, View


def picture(seed=0, size=(320, 240)):
    """Smooth colours, different for each seed, with no symmetry."""
    colours = np.random.default_rng(seed).integers(30, 225, (3, 4, 3), dtype=np.uint8)
    return Image.fromarray(colours).resize(size, Image.Resampling.BICUBIC)


def photograph(folder, count):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(1, count + 1):
        picture(number).save(folder / f"{number}.jpg")
    return folder


def blank(photo, score=0):
    """The prediction of a photo in which nothing is seen or, with a score of 1, one thing of every class."""
    shapes = (len(CLASSES),), (KEYPOINTS, 2), (KEYPOINTS,), (2, 2)
    maps = OutputMaps(np.zeros(2), 0.001, *(np.zeros((1, 1, *shape), "f4") for shape in shapes))
    maps.scores[:] = score
    return Prediction(photo.name, photo.digest, np.array([1, 0.75]), photo.focal, maps)


class CountingReader(Reader):
    """Sees one lantern a photo, and doubts the first. Photos with certain names make it fail."""

    def load(self):
        return str(self.model)

    def predict(self, photo):
        return blank(photo, score="family" not in photo.name)

    def assemble(self, photos):
        names = [photo.name for photo in photos]
        if "fatal.jpg" in names:
            os._exit(9)
        if "garden.jpg" in names:
            raise NoTreeError("No Kunugi was found.")
        marks = {
            "t1": Mark("twig", (0.1, 0.2, 0.9, 0.3), (0.5, 0.25), ((0.1, 0.3), (0.9, 0.2)), 0.9),
            "l1": Mark("lantern", (0.4, 0.3, 0.6, 0.7), (0.5, 0.5), ((0.5, 0.3), (0.5, 0.7)), 0.6),
        }
        views = tuple(View(index, name, None, marks) for index, name in enumerate(names))
        tree = grow("t1:T" + many("l", len(photos), "t1"), free_trunk_notches=1)
        return Reading(tree, views, doubts=(maybe_absent("l1", 0.4),))
