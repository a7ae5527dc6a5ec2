"""The table page's requests, and what it is told of a game."""
