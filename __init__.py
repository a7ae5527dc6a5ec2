"""A camera scorer for the board game Tales of Kunugi. See `kunugi.vision` and `kunugi.scoring`."""

__version__ = "0.4.0"
