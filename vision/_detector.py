"""Run the detector on a photo, through ONNX Runtime."""

import hashlib
import math
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import platformdirs
from PIL import Image

from .._system import cores
from ._images import Photo
from ._landmarks import CLASSES, KINDS, NEST, SHIMENAWA, STRIDE, TREE_SIZE
from ._sighting import Array, Field, Sighting

SHIPPED_MODEL = Path(__file__).parents[1] / "models" / "kunugi.onnx"
MODEL_FORMAT = "1"
MAX_MODEL_BYTES = 500_000_000

GLANCE_SIDE = 512  # pixels along the photo in the first look, which only finds the tree
CLOSER_GLANCE_SIDE = 896  # for a tree so far off that the first look finds little
MARGIN = 0.09  # round the tree in the second look, as a share of its size
LONGEST_LOOK = 1152  # pixels
MOST_ENLARGEMENT = 2.2
ZOOM_STEP = 1.1  # the second look takes one of a few sizes, so that copies of a photo get the same one
BLOCK = 32  # the network takes multiples of this


class ModelError(ValueError):
    """A model that cannot be used. The message names it and says what to do."""


def users_model() -> Path:
    """Where a user's own default model lies, if they have chosen one."""
    return platformdirs.user_data_path("kunugi", appauthor=False) / "default.onnx"


def _with_mirrored(plain: Array, mirrored: Array, width: int) -> Array:
    """The mean of the outputs for a picture and for its mirror image, which err in different places."""
    first = 4 + len(CLASSES)
    other = mirrored.reshape(len(plain), -1, width // STRIDE)[..., ::-1].reshape(plain.shape).copy()
    other[0], other[first::3] = width - other[0], width - other[first::3]
    ends, other_ends = (output[first + 3 : first + 9].reshape(2, 3, -1) for output in (plain, other))
    straight, crossed = (
        np.square(ends - some)[:, :2].sum(axis=(0, 1)) for some in (other_ends, other_ends[::-1])
    )
    swapped = np.isin((plain + other)[4 : 4 + len(KINDS)].argmax(axis=0), (NEST, SHIMENAWA)) & (
        crossed < straight
    )
    other_ends[..., swapped] = other_ends[::-1][..., swapped]
    return (plain + other) / 2


def _sharpness(pixels: Array) -> float:
    """The share of the contrast between neighbours that a slight blur takes, in the worse direction."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    shares = []
    for lines in (grey, cv2.transpose(grey)):
        smeared = cv2.blur(lines, (9, 1))
        contrast, left = (cv2.norm(image[:, 1:], image[:, :-1], cv2.NORM_L2SQR) for image in (lines, smeared))
        shares.append(1 - left / (contrast + 1))
    return max(0.0, min(shares))


class Detector:
    """`model` is an ONNX file from `kunugi train`, or the folder that holds one."""

    def __init__(self, model: Path | None = None, threads: int | None = None) -> None:
        path = model or (users_model() if users_model().exists() else SHIPPED_MODEL)
        self.path = path / SHIPPED_MODEL.name if path.is_dir() else path
        advice = "Give the .onnx file that `kunugi train` wrote."
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads or cores(), 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        onnxruntime.disable_telemetry_events()
        try:
            if self.path.stat().st_size > MAX_MODEL_BYTES:
                raise ValueError("too large")
            content = self.path.read_bytes()
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except OSError as error:
            raise ModelError(f"The model {self.path} cannot be opened: {error.strerror}. {advice}") from None
        except Exception as error:  # ONNX Runtime's errors have no common base
            raise ModelError(f"{self.path} is not an ONNX model. {advice}") from error
        stated = self._session.get_modelmeta().custom_metadata_map.get("kunugi_format")
        if stated != MODEL_FORMAT:
            raise ModelError(
                f"{self.path} comes from a newer Kunugi. Upgrade to use it."
                if stated
                else f"{self.path} is not a Kunugi model. {advice}"
            )
        self.fingerprint = hashlib.sha256(content).hexdigest()[:16]

    def look(self, photo: Photo) -> Sighting:
        """Find the tree, then look at it alone, at about the size that the network knows best."""
        size = np.array(photo.pixels.shape[1::-1])
        whole = np.array([-size, size]) / 2 / size.max()
        glance = self._sight(photo, whole, GLANCE_SIDE)
        if glance.strength(*range(len(CLASSES))) < 4:
            glance = self._sight(photo, whole, CLOSER_GLANCE_SIDE)
        box = glance.tree_box()
        if box is None or np.abs(box[1] - box[0]).min() < 0.005:
            return glance
        tree_size = np.sqrt((box[1] - box[0]).prod()) + 1e-3
        box = np.clip(box + np.array([[-1], [1]]) * (tree_size * MARGIN + 0.01), whole[0], whole[1])
        span = max(*(box[1] - box[0]), 0.02)
        long_side = min(TREE_SIZE / tree_size, LONGEST_LOOK / span, MOST_ENLARGEMENT * size.max())
        return self._sight(photo, box, ZOOM_STEP ** round(math.log(long_side, ZOOM_STEP)), mirror_too=True)

    def _sight(self, photo: Photo, box: Array, long_side: float, mirror_too: bool = False) -> Sighting:
        """Look at the blocks that cover `box`, with the whole photo scaled to `long_side` pixels.

        Blocks count from the photo's corner, so a slightly different box shows the network the same pixels.
        """
        size = np.array(photo.pixels.shape[1::-1])
        zoom = long_side / size.max()
        edges = (box * long_side + size * zoom / 2) / BLOCK
        start = np.clip(np.round(edges[0]), 0, np.maximum(size * zoom // BLOCK - 1, 0)) * BLOCK
        extent = np.maximum(np.round(edges[1]) * BLOCK - start, BLOCK).astype(int)
        filled = np.clip(size * zoom - start + 1e-6, 1, extent).astype(int)
        source = np.minimum([start, start + filled], size * zoom) / zoom
        part = np.asarray(
            Image.fromarray(photo.pixels).resize(
                filled.tolist(), Image.Resampling.LANCZOS, tuple(np.minimum(source, size).ravel())
            )
        )
        batch = np.full((1, 3, *extent[::-1]), 114 / 255, np.float32)
        batch[0, :, : part.shape[0], : part.shape[1]] = part.transpose(2, 0, 1) * np.float32(1 / 255)
        output = self._session.run(None, {"images": batch})[0][0]
        if mirror_too:
            mirrored = self._session.run(None, {"images": batch[..., ::-1].copy()})[0][0]
            output = _with_mirrored(output, mirrored, batch.shape[3])
        field = Field.from_yolo(
            output, batch.shape[2] // STRIDE, (start - size * zoom / 2) / long_side, 1 / long_side
        )
        return Sighting(photo.name, photo.digest, size / size.max(), photo.focal, field, _sharpness(part))
