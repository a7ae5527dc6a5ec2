"""The YOLO network, made of Ultralytics' and PyTorch's own modules, so that it opens without Kunugi."""

from pathlib import Path
from typing import Any

import torch
import yaml
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval
from ultralytics.nn.modules.block import SPP, ResNetBlock
from ultralytics.nn.tasks import PoseModel

from ...vision.detection.layout import BLOCK, CLASSES, KEYPOINT_NAMES, KEYPOINTS
from ...vision.detection.peak_layer import PICKING, WINDOW

BACKBONE_WEIGHTS = "timm/resnet18.a1_in1k"
# ResNet's first stage is not trained: it is the dearest to train, and knows real photos.
FROZEN = ("0.m.0", "0.m.4")
_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def pose_model(layout: dict[str, Any]) -> Any:
    """Build the network on torchvision's ResNet. `fold_stem` and `portable` finish it."""
    network: Any = PoseModel(layout, verbose=False)
    for module in network.model[0].modules():
        if isinstance(module, nn.BatchNorm2d):
            module.eps = 1e-5  # as ResNet was trained; Ultralytics sets its own
    network.names, network.nc = dict(enumerate(CLASSES)), len(CLASSES)
    network.kpt_names = {label: list(KEYPOINT_NAMES) for label in network.names}
    network.stride = torch.tensor([float(BLOCK)])  # by which Ultralytics pads pictures; the head's is finer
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


def fold_stem(network: Any) -> None:
    """Fold the batch norms of the frozen stage into its convolutions."""
    resnet = network.model[0].m.eval()
    resnet[0], resnet[1] = fuse_conv_bn_eval(resnet[0], resnet[1]), nn.Identity()
    for block in resnet[4]:
        block.conv1, block.bn1 = fuse_conv_bn_eval(block.conv1, block.bn1), nn.Identity()
        block.conv2, block.bn2 = fuse_conv_bn_eval(block.conv2, block.bn2), nn.Identity()


def portable(network: Any) -> Any:
    """Put ResNet's layers into Ultralytics' blocks, whose safe loading refuses torchvision's."""
    for stage in network.model[0].m[4:]:
        for number, basic in enumerate(stage):
            block: Any = ResNetBlock(1, 1)
            block.cv1 = nn.Sequential(basic.conv1, basic.bn1, basic.relu)
            block.cv2, block.cv3 = nn.Sequential(basic.conv2, basic.bn2), nn.Identity()
            block.shortcut = basic.downsample or nn.Identity()
            stage[number] = block
    return network


def with_peak_layer(network: Any) -> Any:
    """End the class branch with the layer that keeps only peaks, as Ultralytics' users need it."""
    branch, layer = without_peak_layer(network).model[-1].cv3, SPP(2, 1, (WINDOW,))
    mixer = nn.Conv2d(2 * len(CLASSES), len(CLASSES), 1, bias=False).requires_grad_(False)
    mixer.weight.copy_(torch.from_numpy(PICKING)[..., None, None])
    layer.add_module("cv1", branch[0])
    layer.add_module("cv2", mixer.to(branch[0].weight))
    branch[0] = layer
    return network


def without_peak_layer(network: Any) -> Any:
    """As training and reading need it."""
    branch = network.model[-1].cv3
    if isinstance(branch[0], SPP):
        branch[0] = branch[0].cv1
    return network


def untrained() -> Any:
    """Build a new network on an ImageNet backbone, which is downloaded once."""
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    layout = yaml.safe_load(Path(__file__).with_name("network.yaml").read_text())
    network = pose_model({**layout, "nc": len(CLASSES), "kpt_shape": [KEYPOINTS, 3]})
    weights = load_file(hf_hub_download(BACKBONE_WEIGHTS, "model.safetensors"))
    # The network takes pixels from 0 to 1, so ImageNet's normalisation goes into the first layer.
    mean, spread = (torch.tensor(part).view(3, 1, 1) for part in (_IMAGENET_MEAN, _IMAGENET_SPREAD))
    weights["conv1.weight"] /= spread
    weights["bn1.running_mean"] += (weights["conv1.weight"] * mean).sum((1, 2, 3))
    for position, name in ((0, "conv1."), (1, "bn1."), (4, "layer1."), (5, "layer2."), (6, "layer3.")):
        part = {key.removeprefix(name): value for key, value in weights.items() if key.startswith(name)}
        network.model[0].m[position].load_state_dict(part)
    fold_stem(network)
    return portable(network)
