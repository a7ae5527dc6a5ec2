"""Step 5: refine cameras and tracks together, and register the photos that are left."""
