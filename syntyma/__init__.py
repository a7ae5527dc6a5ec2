"""Rauha: Syntyma."""
