"""Step 1: from paths to upright pixels."""
