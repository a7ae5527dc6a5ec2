"""The server and its two pages. Its modules and routes are private."""
