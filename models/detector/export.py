"""From a checkpoint to the ONNX file that scoring uses."""

import logging
import tempfile
import warnings
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from ultralytics import YOLO
from ultralytics.utils import LOGGER

from ...datasets.examples import Example
from ...system.files import write_whole
from ...vision.detection.detector import MODEL_FORMAT, onnx_runtime
from ...vision.inputs.images import load_photo
from .augmentation import random_crop
from .checkpoint import PREDICT_SIZE, Checkpoint, save_checkpoint

CALIBRATION_CROPS = 96

quantization: Any = import_module(".quantization", onnx_runtime().__name__)


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, examples: Sequence[Example]) -> None:
        rng = np.random.default_rng(0)
        chosen = (examples[number] for number in rng.integers(len(examples), size=CALIBRATION_CROPS))
        self._crops = (random_crop(rng, example, load_photo(example.path).pixels)[0] for example in chosen)

    def get_next(self) -> dict[str, np.ndarray] | None:
        crop = next(self._crops, None)
        return None if crop is None else {"images": crop.transpose(2, 0, 1)[None] / np.float32(255)}


def export(checkpoint: Checkpoint, path: Path, examples: Sequence[Example] = ()) -> None:
    """Ultralytics' export, then in 8 bits with ranges measured on `examples`. With none it stays in 32."""
    LOGGER.setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        save_checkpoint(checkpoint, saved := Path(folder, "kunugi.pt"))
        draft = YOLO(saved).export(format="onnx", dynamic=True, opset=17, imgsz=PREDICT_SIZE, device="cpu")
        model = onnx.load(draft)
        metadata = {entry.key: entry.value for entry in model.metadata_props}
        if examples:
            # The head's outputs are positions, and need more than 8 bits.
            head = f"/model.{checkpoint.network.model[-1].i}/"
            logging.disable(logging.WARNING)
            quantization.quantize_static(
                draft,
                draft,
                _Samples(examples),
                op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool", "Concat", "Resize"],
                nodes_to_quantize=[node.name for node in model.graph.node if not node.name.startswith(head)],
                per_channel=True,
                reduce_range=True,  # 7-bit weights: with 8, sums overflow on CPUs that lack VNNI
                activation_type=quantization.QuantType.QUInt8,
            )
            logging.disable(logging.NOTSET)
            model = onnx.load(draft)
    ours = {"kunugi_format": MODEL_FORMAT, "crops": str(checkpoint.crops), "description": "Kunugi's detector"}
    onnx.helper.set_model_props(model, metadata | ours)
    write_whole(path, model.SerializeToString())
