"""Helpers for the operating system: atomic writes, workers, progress, timing and pinned downloads."""
