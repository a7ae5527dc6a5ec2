"""The reading as programs, commands and pages use it. Slow imports wait until they are needed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from ..system.cpu import thread_map
from ..system.timing import stage
from .reading import NoTreeError, Reading

if TYPE_CHECKING:
    from .detection.detector import Detector
    from .detection.prediction import Prediction
    from .inputs.photo import Photo
    from .inputs.sources import Sources


class SeveralTreesError(NoTreeError):
    """The photos show no one tree, but several."""


class Reader:
    """Reads trees with one model, which it loads once. `threads` defaults to one a core."""

    def __init__(self, model: str | PathLike[str] | None = None, threads: int | None = None) -> None:
        self.model, self.threads = None if model is None else Path(model), threads

    @cached_property
    def _detector(self) -> "Detector":
        with stage("load the model"):
            from .detection.detector import Detector

            return Detector(self.model, self.threads)

    def load(self) -> str:
        """Load the model now, and return its fingerprint. Raises `InputError`."""
        return self._detector.fingerprint

    def predict(self, photo: "Photo") -> "Prediction":
        """The detector's output for one photo."""
        detector = self._detector
        with stage(f"detect in {photo.name!r}"):
            prediction = detector.predict(photo)
            _ = prediction.detections  # NMS runs now, while the network is busy with another photo
        return prediction

    def assemble(self, predictions: Sequence["Prediction"]) -> Reading:
        """The tree that the predictions show together. Raises `NoTreeError`, also for several trees."""
        from .pipeline import run
        from .separation.split import games_among

        stages = run(predictions)
        if (games := games_among(predictions, stages)) > 1:
            raise SeveralTreesError(
                f"These photos show {games} games, each with a tree of its own. Give the photos of one, "
                "or score them all with 'kunugi batch FOLDER --out DIR'."
            )
        return stages.reading

    def read(self, photos: "Sources") -> Reading:
        """Read one tree from a folder, a video, or a list of paths, Pillow images or BGR arrays.

        Raises `InputError` for what cannot be read, and `NoTreeError`, a kind of it, unless one tree shows.
        """
        from threadpoolctl import threadpool_limits

        with stage("decode"):
            from .inputs.sources import load_sources

            decoded, warnings = load_sources(photos, at_once := min(2, self.threads or 2))
        self.load()
        try:
            with threadpool_limits(1, "blas"):  # its idle threads spin, and take a core from the others
                # One photo is scaled and unpacked while the network runs on another.
                reading = self.assemble(thread_map(self.predict, decoded, at_once))
        except NoTreeError as error:
            raise type(error)("\n".join([str(error), *warnings])) from None
        return replace(reading, photos=tuple(decoded), warnings=(*warnings, *reading.warnings))


def read(photos: "Sources", model: str | PathLike[str] | None = None) -> Reading:
    """Read one tree, as `Reader(model).read(photos)` does. Keep a `Reader` to read several."""
    return Reader(model).read(photos)
