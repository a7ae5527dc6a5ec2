"""Invent game boxes, grow trees from them, and render labelled photos."""
