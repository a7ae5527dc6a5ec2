"""Step 4: match plain detections across photos, and triangulate them into tracks."""
