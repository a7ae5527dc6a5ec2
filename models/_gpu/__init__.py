"""Train on a GPU, from trees that are rendered meanwhile and never stored. Nothing else needs it."""
