"""The shipped detector, its training and its export."""
