"""Train the graph network."""
