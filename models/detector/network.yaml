# An Ultralytics YOLO pose network with one head, at stride 8. Every convolution is dense, because
# depthwise ones train twenty times slower on a CPU.
reg_max: 1
activation: torch.nn.ReLU()
backbone:
  - [-1, 1, TorchVision, [256, resnet18, null, True, 3, True]]  # ResNet18 without its last stage
  - [0, 1, Index, [128, 6]]  # 1: stride 8
  - [0, 1, Index, [256, 7]]  # 2: stride 16
  - [-1, 1, Conv, [128, 3, 2]]
  - [-1, 1, Bottleneck, [128, True, 1, [3, 3], 1.0]]
  - [-1, 1, SPPF, [128, 5]]  # 5: stride 32
head:
  - [-1, 1, nn.Upsample, [null, 2, nearest]]
  - [[-1, 2], 1, Concat, [1]]
  - [-1, 1, Conv, [128, 1]]
  - [-1, 2, Bottleneck, [128, True, 1, [3, 3], 1.0]]
  - [-1, 1, nn.Upsample, [null, 2, nearest]]
  - [[-1, 1], 1, Concat, [1]]
  - [-1, 1, Conv, [128, 1]]
  - [-1, 2, Bottleneck, [128, True, 1, [3, 3], 0.5]]
  - [[-1], 1, Pose, [nc, kpt_shape]]
