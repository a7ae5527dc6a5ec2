"""Simulated and labelled trees, and measurement on them."""
