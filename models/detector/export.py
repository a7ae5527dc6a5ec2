"""From a checkpoint to the ONNX file that scoring uses."""

import copy
import logging
import tempfile
import warnings
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxslim
import torch

from ...datasets.examples import Example
from ...system.files import write_whole
from ...vision.detection.detector import MODEL_FORMAT, onnx_runtime
from ...vision.inputs.images import load_photo
from .augmentation import random_crop
from .network import Checkpoint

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


def export(checkpoint: Checkpoint, path: Path, examples: Sequence[Example]) -> None:
    """Write the network in 8 bits, with ranges measured on `examples`. Without any it stays in 32."""
    network = copy.deepcopy(checkpoint.network).cpu().float().eval()
    head = network.model[-1]
    head.export, head.dynamic, head.format = True, True, "onnx"
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        draft = f"{folder}/draft.onnx"
        axes = {"images": {2: "height", 3: "width"}, "output0": {2: "anchors"}}
        blank = (torch.zeros(1, 3, 96, 128),)
        torch.onnx.export(
            network,
            blank,
            draft,
            input_names=["images"],
            output_names=["output0"],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
        onnx.save(onnxslim.slim(draft), draft)
        if examples:
            # The head's outputs are positions, and need more than 8 bits.
            body = [
                node.name
                for node in onnx.load(draft).graph.node
                if not node.name.startswith(f"/model.{head.i}/")
            ]
            logging.disable(logging.WARNING)
            quantization.quantize_static(
                draft,
                draft,
                _Samples(examples),
                op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool", "Concat", "Resize"],
                nodes_to_quantize=body,
                per_channel=True,
                reduce_range=True,  # 7-bit weights: with 8, sums overflow on CPUs that lack VNNI
                activation_type=quantization.QuantType.QUInt8,
            )
            logging.disable(logging.NOTSET)
        model = onnx.load(draft)
    onnx.helper.set_model_props(model, {"kunugi_format": MODEL_FORMAT, "crops": str(checkpoint.crops)})
    write_whole(path, model.SerializeToString())
