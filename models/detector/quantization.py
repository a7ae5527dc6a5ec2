"""Quantize an ONNX network to 8 bits, with cross-layer equalisation and GPTQ rounding.

All channels of a tensor share its 256 levels, though some reach twenty times as far as others. Plain
rounding therefore adds noise, by which faint pieces come and go. So the channels are first scaled to a more
even reach, and the weights are rounded with sample pictures in view.
"""

import logging
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from onnx.numpy_helper import from_array, to_array

from ...vision.detection.detector import onnx_runtime
from ...vision.detection.prediction import Array

OPERATORS = ["Conv", "Add", "Relu", "MaxPool", "Concat", "Resize"]
TOP_LEVEL = 64  # weights have 7 bits: with 8, sums overflow on CPUs that lack VNNI
LEAST_REACH = 0.2  # of the usual channel's: one that the samples hardly wake may be livelier in other photos
PATCHES = 300  # of each convolution's input, from each sample
DAMPING = 0.003  # keeps the rounding from relying on directions that the samples never take

Nodes = Sequence[onnx.NodeProto]

# Imported now, with its telemetry off, before Ultralytics' export can import it.
library: Any = import_module(".quantization", onnx_runtime().__name__)


def _values(model: onnx.ModelProto, tensors: list[str], samples: Sequence[Array]) -> Iterator[list[Array]]:
    """Yield the activations of the named tensors for each sample."""
    probed = onnx.ModelProto.FromString(model.SerializeToString())
    probed.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, tensors))
    session = onnx_runtime().InferenceSession(probed.SerializeToString(), providers=["CPUExecutionProvider"])
    return (session.run(tensors, {"images": sample}) for sample in samples)


def _keeps_scale(node: onnx.NodeProto) -> bool:
    """Whether scaling a channel before the node can be undone by a dense convolution, in it or after it."""
    return node.op_type in OPERATORS and all(one.i == 1 for one in node.attribute if one.name == "group")


def _numbered_channels(model: onnx.ModelProto, body: Nodes) -> tuple[dict[str, Array], int]:
    """Number every tensor's channels, with one number for those that must be scaled together."""
    widths = {one.name: one.dims[0] for one in model.graph.initializer if one.dims}
    channels, count = dict[str, Array](), 0
    for node in body:
        if node.op_type == "Conv":
            own = np.arange(count, count := count + widths[node.input[1]])
        elif node.op_type == "Concat":
            own = np.concatenate([channels[name] for name in node.input])
        else:
            own = channels[node.input[0]]
        if node.op_type == "Add":
            renumbered = np.arange(count)
            renumbered[channels[node.input[1]]] = own
            channels = {name: renumbered[some] for name, some in channels.items()}
        channels[node.output[0]] = own
    return channels, count


def equalise(model: onnx.ModelProto, body: Nodes, samples: Sequence[Array]) -> None:
    """Even out the channels of the `body`, and scale back whatever reads them, so the output is the same."""
    channels, count = _numbered_channels(model, body)
    active = [node.output[0] for node in body if node.op_type in ("Relu", "Add")]
    peaks = [[one.max(axis=(0, 2, 3)) for one in values] for values in _values(model, active, samples)]
    reaches = np.full(count, 1e-6, "f4")
    for name, *some in zip(active, *peaks, strict=True):
        reach = np.quantile(some, 0.9, axis=0)
        np.maximum.at(reaches, channels[name], np.maximum(reach, LEAST_REACH * np.median(reach)))
    # Half way: wholly even channels leave the weights as uneven as the channels were.
    scales = {name: np.sqrt(reaches[some]) for name, some in channels.items()}
    weights = {one.name: one for one in model.graph.initializer}
    for node in (node for node in model.graph.node if node.op_type == "Conv"):
        inward, outward = (scales.get(name, np.ones(1, "f4")) for name in (node.input[0], node.output[0]))
        factors = (inward / outward[:, None])[..., None, None], 1 / outward
        for name, factor in zip(node.input[1:], factors, strict=False):  # the bias is optional
            weights[name].CopyFrom(from_array(to_array(weights[name]) * factor, name))


def rounded(rows: Array, gram: Array) -> Array:
    """Round each row to its own step. Later weights make up for the errors of earlier ones (GPTQ).

    `gram` sums the outer products of the inputs that the rows will meet.
    """
    steps = np.abs(rows).max(axis=1) / TOP_LEVEL + 1e-12
    levels = (rows / steps[:, None]).T.copy()
    damped = gram + (DAMPING * gram.diagonal().mean() + 1e-9) * np.eye(len(gram))
    shares, errors = np.linalg.cholesky(np.linalg.inv(damped)).astype("f4"), np.zeros_like(levels)
    for place, level in enumerate(levels):
        wanted = level - shares[place, :place] @ errors[:place]
        free = np.abs(level) < TOP_LEVEL - 1e-3  # ONNX Runtime takes the step from the largest weight
        level[free] = wanted[free].round().clip(-TOP_LEVEL, TOP_LEVEL)
        errors[place] = (wanted - level) / shares[place, place]
    return (levels * steps).T


def round_weights(model: onnx.ModelProto, body: Nodes, samples: Sequence[Array]) -> None:
    weights, rng = {one.name: one for one in model.graph.initializer}, np.random.default_rng(0)
    convolutions = [node for node in body if node.op_type == "Conv"]
    kernels = [to_array(weights[node.input[1]]) for node in convolutions]
    grams = [np.zeros((kernel[0].size,) * 2, "f4") for kernel in kernels]
    for values in _values(model, [node.input[0] for node in convolutions], samples):
        for kernel, gram, (value,) in zip(kernels, grams, values, strict=True):
            windows = sliding_window_view(value, kernel.shape[1:])[0]
            patches = windows[*rng.integers(windows.shape[:2], size=(PATCHES, 2)).T].reshape(PATCHES, -1)
            gram += patches.T @ patches
    for node, kernel, gram in zip(convolutions, kernels, grams, strict=True):
        name, rows = node.input[1], rounded(kernel.reshape(len(kernel), -1), gram)
        weights[name].CopyFrom(from_array(rows.reshape(kernel.shape), name))


def quantize(path: Path, head: str, samples: Sequence[Array]) -> None:
    """Rewrite the ONNX file in 8 bits, but for the nodes whose names start with `head`."""
    model = onnx.load(path)
    body = [node for node in model.graph.node if not node.name.startswith(head)]
    if all(map(_keeps_scale, body)):  # a user's own network may have other layers
        equalise(model, body, samples)
        round_weights(model, body, samples)
    feeds = ({"images": sample} for sample in samples)
    logging.disable(logging.WARNING)
    library.quantize_static(
        model,
        path,
        SimpleNamespace(get_next=lambda: next(feeds, None)),
        op_types_to_quantize=OPERATORS,
        nodes_to_quantize=[node.name for node in body],
        per_channel=True,
        reduce_range=True,
        activation_type=library.QuantType.QUInt8,
        extra_options={"CalibMovingAverage": True},  # a sample's usual range, which clips the rare outlier
    )
    logging.disable(logging.NOTSET)
