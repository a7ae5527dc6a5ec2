"""Measure each stage of the reading on photo sets whose true trees are known."""
