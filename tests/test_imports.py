"""What importing and running the library needs, and what it leaves alone."""

import os
import pickle
import subprocess
import sys

import pytest

import kunugi
from kunugi.evaluation.trials import Trial
from kunugi.vision.pipeline import run

CORE_ALONE = """
import pickle, sys
class Guard:
    def find_spec(name, *_):
        if name.split(".")[0] not in {*sys.stdlib_module_names, "kunugi", "numpy", "networkx"}:
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Guard)
import kunugi.vision.detection.passes
from kunugi.scoring import score
from kunugi.vision.pipeline import run
reading = run(pickle.load(sys.stdin.buffer)).reading
print(len(score(reading.tree, doubts=reading.doubts).tree.pieces))
"""
# Stops at the moment that ONNX Runtime would be imported, so that it never has the chance to connect.
AT_ONNX_RUNTIME = """
import os, sys
class Guard:
    def find_spec(name, *_):
        if name == "onnxruntime":
            print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
            os._exit(0)
sys.meta_path.insert(0, Guard)
"""


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip()


def test_reading_and_scoring_need_only_numpy_and_networkx(rendered):
    predictions = Trial(rendered[0], true_detections=True).predictions()[::3]
    assert int(python("-c", CORE_ALONE, input=pickle.dumps(predictions))) == len(
        run(predictions).reading.tree.pieces
    )


@pytest.mark.parametrize(
    "use",
    [
        "from kunugi.vision import Reader; Reader().load()",
        pytest.param("import kunugi.models.detector.export", marks=pytest.mark.training),
    ],
)
def test_telemetry_is_off_before_onnx_runtime_is_imported(use):
    assert python("-c", AT_ONNX_RUNTIME + use, env=os.environ | {"ORT_DISABLE_TELEMETRY": "0"}) == "1"


def test_importing_the_public_packages_loads_and_changes_nothing():
    program = """
import os, sys
from PIL import Image
before = dict(os.environ), Image.MAX_IMAGE_PIXELS, Image.open
import kunugi.scoring, kunugi.syntyma, kunugi.vision
from kunugi.models import CHECKPOINT, ONNX
print(before == (dict(os.environ), Image.MAX_IMAGE_PIXELS, Image.open), CHECKPOINT.is_file(), ONNX.is_file())
print(*{"torch", "onnxruntime", "cv2", "av"} & set(sys.modules))
"""
    assert python("-c", program) == "True True True"


def test_the_command_prints_the_version():
    assert python("-m", "kunugi.cli", "--version") == kunugi.__version__
