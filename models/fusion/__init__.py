"""Train the fusion network, and fit the prior to it."""
