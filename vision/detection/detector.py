"""Run the detector on a photo, through ONNX Runtime."""

import hashlib
import os
import threading
from pathlib import Path
from types import ModuleType

import numpy as np
import platformdirs
from PIL import Image

from ...models import ONNX
from ...system.cpu import cores
from ..inputs.paths import InputError
from ..inputs.photo import Photo
from .layout import CLASSES
from .passes import passes
from .peak_layer import with_whole_maps
from .prediction import Array, Prediction
from .tiling import tiled

MODEL_FORMAT = "1"
MAX_MODEL_BYTES = 500_000_000
ADVICE = "Give the .onnx file that `kunugi train` wrote."


class ModelError(InputError):
    """A model that cannot be used. The message names it and says what to do."""


def onnx_runtime() -> ModuleType:
    """The one way to import ONNX Runtime. Only this variable, set first, stops its telemetry in time."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    return onnxruntime


def users_model() -> Path:
    """Where a user's own default model lies, if they have chosen one."""
    return platformdirs.user_data_path("kunugi", appauthor=False) / "default.onnx"


def _lanczos(pixels: Array, part: tuple[float, float, float, float], size: tuple[int, int]) -> Array:
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.LANCZOS, part))


class Detector:
    """`model` is an ONNX file from `kunugi train` or Ultralytics' export, or the folder that holds one."""

    def __init__(self, model: Path | None = None, threads: int | None = None) -> None:
        path = model or (users_model() if users_model().exists() else ONNX)
        self.path = path / ONNX.name if path.is_dir() else path
        runtime = onnx_runtime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads or cores(), 4
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            if self.path.stat().st_size > MAX_MODEL_BYTES:
                raise ValueError("too large")
            content = with_whole_maps(self.path.read_bytes())
            self._session = runtime.InferenceSession(content, options, ["CPUExecutionProvider"])
        except OSError as error:
            raise ModelError(f"The model {self.path} cannot be opened: {error.strerror}. {ADVICE}") from None
        except Exception as error:  # ONNX Runtime's errors have no common base
            raise ModelError(f"{self.path} is not an ONNX model. {ADVICE}") from error
        metadata, self._input = (
            self._session.get_modelmeta().custom_metadata_map,
            self._session.get_inputs()[0],
        )
        if metadata.get("kunugi_format", MODEL_FORMAT) != MODEL_FORMAT:
            raise ModelError(f"{self.path} comes from a newer Kunugi. Upgrade to use it.")
        if "kunugi_format" not in metadata and metadata.get("names") != str(dict(enumerate(CLASSES))):
            raise ModelError(f"{self.path} is not a Kunugi model. {ADVICE}")
        if (
            self._input.type != "tensor(float)"
            or "'nms': True" in metadata.get("args", "")
            or self._input.shape[0] not in (1, "batch")
        ):
            raise ModelError(f"{self.path} must be exported with a batch of 1, and without `half` or `nms`.")
        self._running = threading.Lock()  # a run has all the cores, and a second would take 80 MB more
        self.fingerprint = hashlib.sha256(content).hexdigest()[:16]

    def forward(self, batch: Array) -> Array:
        """The (channels, cells) output for one (1, 3, height, width) picture."""
        if all(isinstance(side, int) for side in self._input.shape[2:]):
            return tiled(self._run, batch, self._input.shape[2:])
        return self._run(batch)

    def _run(self, batch: Array) -> Array:
        with self._running:
            return self._session.run(None, {self._input.name: batch})[0][0]

    def predict(self, photo: Photo) -> Prediction:
        steps = passes(photo, _lanczos)
        picture = next(steps)
        try:
            while True:
                planes = np.ascontiguousarray(picture.transpose(2, 0, 1))
                picture = steps.send(self.forward(planes[None] * np.float32(1 / 255)))
        except StopIteration as finished:
            return finished.value
