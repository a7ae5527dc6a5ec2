"""Learn a real box's pieces from flat photos."""
