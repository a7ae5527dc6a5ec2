"""Step 6: a graph network weighs the tracks, and NetworkX builds the tree from them."""
