"""Step 2: the YOLO detector finds pieces and their contact points in each photo."""
