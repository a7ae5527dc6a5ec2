"""Photos in, a tree out."""
