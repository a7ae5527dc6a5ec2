"""From a user's files to scored games: one tree, or a batch of them."""
