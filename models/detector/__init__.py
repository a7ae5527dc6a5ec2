"""Train and export the YOLO detector. `Trainer` is for `YOLO(...).train(trainer=Trainer)`."""

import os

import platformdirs

# Ultralytics reads these as it is imported. It otherwise sends usage events, installs packages, and runs
# whatever code a checkpoint holds.
os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="False", ULTRALYTICS_SAFE_LOAD="1")
os.environ.setdefault(
    "YOLO_CONFIG_DIR", platformdirs.user_cache_dir("kunugi", appauthor=False, ensure_exists=True)
)

from .trainer import Trainer

__all__ = ["Trainer"]
