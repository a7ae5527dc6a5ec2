"""Export a checkpoint as the ONNX file that scoring uses."""

import logging
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from ultralytics import YOLO
from ultralytics.utils import LOGGER

from ...datasets.examples import Example
from ...system.files import write_whole
from ...vision.detection.detector import MODEL_FORMAT
from ...vision.detection.prediction import Array
from ...vision.inputs.images import load_photo
from .augmentation import random_crop
from .checkpoint import PREDICT_SIZE, Checkpoint, save_checkpoint
from .quantization import quantize

CALIBRATION_CROPS = 32


def calibration_crops(examples: Sequence[Example]) -> list[Array]:
    """Draw crops for quantization. Each is (1, 3, height, width), from 0 to 1."""
    rng = np.random.default_rng(0)
    chosen = (examples[number] for number in rng.integers(len(examples), size=CALIBRATION_CROPS))
    crops = (random_crop(rng, example, load_photo(example.path).pixels)[0] for example in chosen)
    return [crop.transpose(2, 0, 1)[None] / np.float32(255) for crop in crops]


def export(checkpoint: Checkpoint, path: Path, examples: Sequence[Example] = ()) -> None:
    """Export with Ultralytics, and quantize to 8 bits if there are `examples` to calibrate on."""
    LOGGER.setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        save_checkpoint(checkpoint, saved := Path(folder, "kunugi.pt"), peaks_only=False)
        draft = YOLO(saved).export(format="onnx", dynamic=True, opset=17, imgsz=PREDICT_SIZE, device="cpu")
        metadata = {entry.key: entry.value for entry in onnx.load(draft).metadata_props}
        if examples:
            # The head's outputs are positions, and need more than 8 bits.
            quantize(Path(draft), f"/model.{checkpoint.network.model[-1].i}/", calibration_crops(examples))
        model = onnx.load(draft)
    ours = {"kunugi_format": MODEL_FORMAT, "crops": str(checkpoint.crops), "description": "Kunugi's detector"}
    onnx.helper.set_model_props(model, metadata | ours)
    write_whole(path, model.SerializeToString())
