"""The table page's games: their photos, corrections and storage."""
