"""The YOLO network and its checkpoints."""

import io
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import yaml
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from ...system.files import write_whole
from ...vision.detection.layout import CLASSES, KEYPOINTS

CHECKPOINT_FORMAT = 1
BACKBONE_WEIGHTS = "timm/resnet18.a1_in1k"
_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class CheckpointError(ValueError):
    """A checkpoint that cannot be used. The message names it and the cause."""


@dataclass
class Checkpoint:
    network: Any  # an Ultralytics PoseModel
    crops: int = 0  # how many it has been trained on


def _pose_model(layout: dict[str, Any]) -> Any:
    # Ultralytics otherwise sends usage events, installs packages and writes to the user's settings.
    os.environ.update(
        YOLO_OFFLINE="1", YOLO_AUTOINSTALL="False", ULTRALYTICS_SAFE_LOAD="1", YOLO_VERBOSE="False"
    )
    with tempfile.TemporaryDirectory() as settings:
        os.environ["YOLO_CONFIG_DIR"] = settings
        from ultralytics.nn.tasks import PoseModel

    network: Any = PoseModel(layout, verbose=False)
    for module in network.model[0].modules():
        if isinstance(module, nn.BatchNorm2d):
            module.eps = 1e-5  # as ResNet was trained; Ultralytics sets its own
    network.names = dict(enumerate(CLASSES))
    head: Any = network.model[-1]
    # Boxes, classes and keypoints share the last blocks, in place of a deep branch each.
    width = head.cv2[0][0].conv.in_channels
    for branch in (head.cv2, head.cv3, head.cv4):
        branch[0] = nn.Conv2d(width, branch[0][-1].out_channels, 1)
        nn.init.normal_(branch[0].weight, std=0.01)
        nn.init.zeros_(branch[0].bias)
    nn.init.constant_(head.cv2[0].bias, 3)
    nn.init.constant_(head.cv3[0].bias, -4)
    return network


def _freeze_stem(network: Any) -> None:
    """Fix ResNet's first stage, norms folded in: it is the dearest to train, and knows real photos."""
    resnet = network.model[0].m.eval()
    resnet[0], resnet[1] = fuse_conv_bn_eval(resnet[0], resnet[1]), nn.Identity()
    for block in resnet[4]:
        block.conv1, block.bn1 = fuse_conv_bn_eval(block.conv1, block.bn1), nn.Identity()
        block.conv2, block.bn2 = fuse_conv_bn_eval(block.conv2, block.bn2), nn.Identity()
    resnet[:5].requires_grad_(False)


def untrained() -> Checkpoint:
    """A new network on an ImageNet backbone, which is downloaded once."""
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    layout = yaml.safe_load(Path(__file__).with_name("network.yaml").read_text())
    network = _pose_model({**layout, "nc": len(CLASSES), "kpt_shape": [KEYPOINTS, 3]})
    weights = load_file(hf_hub_download(BACKBONE_WEIGHTS, "model.safetensors"))
    # The network takes pixels from 0 to 1, so ImageNet's normalisation goes into the first layer.
    weights["conv1.weight"] /= torch.tensor(_IMAGENET_SPREAD).view(3, 1, 1)
    weights["bn1.running_mean"] += (weights["conv1.weight"] * torch.tensor(_IMAGENET_MEAN).view(3, 1, 1)).sum(
        (1, 2, 3)
    )
    for position, name in ((0, "conv1."), (1, "bn1."), (4, "layer1."), (5, "layer2."), (6, "layer3.")):
        part = {key.removeprefix(name): value for key, value in weights.items() if key.startswith(name)}
        network.model[0].m[position].load_state_dict(part)
    _freeze_stem(network)
    return Checkpoint(network)


def save_checkpoint(checkpoint: Checkpoint, path: Path, **more: Any) -> None:
    """Write tensors and plain data only, so that loading a checkpoint never runs code."""
    weights = {key: value.cpu() for key, value in checkpoint.network.state_dict().items()}
    # Large convolutions are kept in 8 bits, with a scale for each channel: finer than a few training steps.
    scales = {
        key: value.abs().amax((1, 2, 3), True) / 127 + 1e-12
        for key, value in weights.items()
        if value.numel() > 40_000
    }
    weights |= {key: (weights[key] / scale).round().to(torch.int8) for key, scale in scales.items()}
    stored = {
        "format": CHECKPOINT_FORMAT,
        "layout": checkpoint.network.yaml,
        "weights": weights,
        "scales": scales,
        "crops": checkpoint.crops,
    }
    torch.save(stored | more, content := io.BytesIO())
    write_whole(path, content.getvalue())


def read_stored(path: Path) -> dict[str, Any]:
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        known = stored["format"] == CHECKPOINT_FORMAT
    except OSError:
        raise
    except Exception as error:  # torch reports a foreign file with many kinds of error
        raise CheckpointError(
            f"{path} is not a Kunugi checkpoint. Give a .pt file from `kunugi train`."
        ) from error
    if not known:
        raise CheckpointError(f"{path} comes from a newer Kunugi. Upgrade to use it.")
    return dict(stored)


def load_checkpoint(path: Path) -> Checkpoint:
    stored = read_stored(path)
    network = _pose_model(stored["layout"])
    _freeze_stem(network)
    scales = stored.get("scales", {})
    network.load_state_dict({key: value * scales.get(key, 1) for key, value in stored["weights"].items()})
    return Checkpoint(network, stored["crops"])
