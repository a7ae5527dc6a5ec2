"""The shipped models. `detector` and `graph` train them; importing this package loads no PyTorch."""

from pathlib import Path

__all__ = ["CHECKPOINT", "ONNX"]

_WEIGHTS = Path(__file__).with_name("weights")
CHECKPOINT = _WEIGHTS / "kunugi.pt"
ONNX = _WEIGHTS / "kunugi.onnx"
FUSION = _WEIGHTS / "fusion.npz"
PRIOR = _WEIGHTS / "prior.json"
