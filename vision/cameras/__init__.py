"""Step 3: rough cameras, from the epipolar geometry of like detections."""
