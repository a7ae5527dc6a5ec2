"""The script that a user would write instead: run yolo11n-pose on a folder of photos, and no more.

python ultralytics_peer.py WEIGHTS FOLDER     run it
python ultralytics_peer.py WEIGHTS            write untrained weights, built from the model's YAML
"""

import os
import sys

os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="False", OMP_NUM_THREADS=str(os.cpu_count()))


def main(weights: str, folder: str | None = None) -> None:
    import torch
    from ultralytics import YOLO

    if folder is None:
        YOLO("yolo11n-pose.yaml").save(weights)
        return
    model = YOLO(weights)
    # Ultralytics would leave a core idle; the peer gets them all.
    model.add_callback("on_predict_start", lambda _: torch.set_num_threads(os.cpu_count() or 1))
    print(len(list(model.predict(folder, imgsz=960, device="cpu", verbose=False))))


if __name__ == "__main__":
    main(*sys.argv[1:])
