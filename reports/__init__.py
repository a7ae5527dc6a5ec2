"""A score for people to read: the terminal sheet, pictures, HTML and CSV."""
