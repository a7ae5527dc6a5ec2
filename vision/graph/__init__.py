"""Step 7: NetworkX builds the likeliest legal tree, and what else was plausible becomes its doubts."""
