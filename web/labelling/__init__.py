"""The labelling page's albums and routes."""
