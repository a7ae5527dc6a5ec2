"""The table page as static files that run in the browser alone."""
