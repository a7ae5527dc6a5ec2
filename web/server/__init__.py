"""The local server that both pages run on."""
