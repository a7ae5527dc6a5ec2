"""The script that a user would write instead: run yolo11n-pose on a folder of photos, and no more.

python ultralytics_peer.py WEIGHTS FOLDER          run it
python ultralytics_peer.py WEIGHTS --warm FOLDER   run it twice, and print the second round's seconds
python ultralytics_peer.py WEIGHTS                 write untrained weights, built from the model's YAML
"""

import os
import sys
import time

os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="False", OMP_NUM_THREADS=str(os.cpu_count()))


def main(weights: str, *rest: str) -> None:
    import torch
    from ultralytics import YOLO

    if not rest:
        YOLO("yolo11n-pose.yaml").save(weights)
        return
    model = YOLO(weights)
    # Ultralytics would leave a core idle; the peer gets them all.
    model.add_callback("on_predict_start", lambda _: torch.set_num_threads(os.cpu_count() or 1))
    for _ in range(1 + ("--warm" in rest)):
        began = time.perf_counter()
        list(model.predict(rest[-1], imgsz=960, device="cpu", verbose=False))
    print(time.perf_counter() - began)


if __name__ == "__main__":
    main(*sys.argv[1:])
