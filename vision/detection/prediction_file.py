"""A prediction as bytes, so that a photo is looked at once. Nothing is rounded, so it reads the same."""

import json
import math
import zlib
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from .prediction import OutputMaps, Prediction

FORMAT = 1
MAX_BYTES = 50_000_000  # unpacked; the largest input of the detector gives 4 MB
_CLASSES = {kind.__name__: kind for kind in (Prediction, OutputMaps)}


def dump_prediction(prediction: Prediction) -> bytes:
    """A line of JSON, then each array with the like bytes of its numbers together, which packs better."""
    planes = []

    def described(value: Any) -> Any:
        if is_dataclass(value):
            name = next(name for name, kind in _CLASSES.items() if isinstance(value, kind))
            return {name: {field.name: described(getattr(value, field.name)) for field in fields(value)}}
        if isinstance(value, np.ndarray):
            by_channel = np.frombuffer(value.tobytes("F"), np.uint8)
            planes.append(by_channel.reshape(-1, value.itemsize).T.tobytes())
            return {"array": [value.dtype.str, value.shape]}
        return value.item() if isinstance(value, np.generic) else value

    head = json.dumps([FORMAT, described(prediction)]).encode()
    return zlib.compress(b"".join([head, b"\n", *planes]), 1)


def load_prediction(content: bytes) -> Prediction:
    """Raises `ValueError` for what is damaged, or was written by a Kunugi that predicted other things."""
    position = 0

    def built(value: Any) -> Any:
        nonlocal position
        if not isinstance(value, dict):
            return value
        [(name, parts)] = value.items()
        if name != "array":
            return _CLASSES[name](**{key: built(part) for key, part in parts.items()})
        dtype, shape = np.dtype(parts[0]), parts[1]
        planes = np.frombuffer(data, np.uint8, math.prod(shape) * dtype.itemsize, position)
        position += len(planes)
        numbers = np.frombuffer(planes.reshape(dtype.itemsize, -1).T.tobytes(), dtype)
        return numbers.reshape(shape, order="F").copy()

    try:
        head, _, data = zlib.decompressobj().decompress(content, MAX_BYTES).partition(b"\n")
        version, description = json.loads(head)
        prediction = built(description)
    except (zlib.error, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("The prediction is damaged.") from error
    if version != FORMAT or not isinstance(prediction, Prediction):
        raise ValueError("The prediction has another format.")
    return prediction
