"""The table page as static files that run in a browser alone.

`build`, `runtimes` and `packs` write the site. `engine`, `extensions`, `pictures` and `walk` are what it
adds in Pyodide. Its scripts are in `web/static/site`.
"""
