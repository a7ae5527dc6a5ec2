"""Save and load checkpoints in Ultralytics' format, with a few more keys for resuming a run."""

import copy
import io
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from ultralytics.nn.tasks import torch_safe_load

from ...system.files import write_whole
from ...vision import InputError
from ...vision.detection.layout import CLASSES
from .network import fold_stem, portable, pose_model, with_peak_layer, without_peak_layer

FORMAT = 3
PREDICT_SIZE = 832  # Ultralytics' `predict` then shows a well-framed tree at the size that the network knows


class CheckpointError(InputError):
    """A checkpoint that cannot be used. The message names it and the cause."""


@dataclass
class Checkpoint:
    network: Any  # an Ultralytics PoseModel
    crops: int = 0  # how many it has been trained on
    seconds: float = 0  # of its run's budget that are spent
    inputs: dict[str, str] = field(default_factory=dict)  # digests of what its run was given


def save_checkpoint(checkpoint: Checkpoint, path: Path, peaks_only: bool = True) -> None:
    network = copy.deepcopy(checkpoint.network).cpu().half().to(memory_format=torch.contiguous_format)
    if peaks_only:
        with_peak_layer(network)
    network.args, network.criterion = {"task": "pose", "imgsz": PREDICT_SIZE}, None
    stored = {
        "format": FORMAT,
        "model": network,
        "train_args": network.args,
        "crops": checkpoint.crops,
        "seconds": checkpoint.seconds,
        "inputs": checkpoint.inputs,
    }
    torch.save(stored, content := io.BytesIO())
    write_whole(path, content.getvalue())


def load_checkpoint(path: Path) -> Checkpoint:
    """Load our own or Ultralytics' checkpoint, running no code in it. Raises `CheckpointError`, `OSError`."""
    content = path.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        # Ultralytics goes by the name: it wants this suffix, and downloads a model whose name it knows.
        (plain := Path(folder, "checkpoint.pt")).write_bytes(content)
        try:
            stored = torch_safe_load(str(plain), safe_only=True)[0]
            if (stated := stored.get("format", FORMAT)) > FORMAT:
                raise CheckpointError(f"{path} comes from a newer Kunugi. Upgrade to use it.")
            network = _from_format_1(stored) if stated == 1 else stored.get("ema") or stored["model"]
            if tuple(network.names.values()) != CLASSES:
                raise ValueError("a model of other classes")
        except CheckpointError:
            raise
        except Exception as error:  # a foreign file fails in many ways
            advice = "Give a .pt file from `kunugi train`."
            raise CheckpointError(f"{path} is not a Kunugi checkpoint. {advice}") from error
    network = without_peak_layer(network).float()
    return Checkpoint(network, stored.get("crops", 0), stored.get("seconds", 0), stored.get("inputs", {}))


def _from_format_1(stored: dict[str, Any]) -> Any:
    """Rebuild a network from its layout and weights, the larger ones in 8 bits with per-channel scales."""
    network, scales = pose_model(stored["layout"]), stored.get("scales", {})
    fold_stem(network)
    network.load_state_dict({key: value * scales.get(key, 1) for key, value in stored["weights"].items()})
    return portable(network)
