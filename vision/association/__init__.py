"""Step 4: match detections across photos, and triangulate them into tracks."""
