"""What every part needs of the operating system: safe writes and worker processes."""
