"""The table page as static files that run in a browser alone.

`build`, `runtimes` and `packs` write the site. `engine`, `pictures` and `walk` are what it adds
in Pyodide. Its scripts are in `web/static/site`.
"""
