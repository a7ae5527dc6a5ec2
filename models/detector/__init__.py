"""Train and export the YOLO detector."""
