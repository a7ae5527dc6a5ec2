"""The commands. Each module has `register(app)`, and imports what is slow inside the command."""
