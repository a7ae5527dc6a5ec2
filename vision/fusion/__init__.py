"""Step 6: let the evidence of all photos meet in 3D, where one network decides what is there."""
