"""A played game: its one model, the players' corrections, its store and files, and a batch of games."""
