"""A plain static host on loopback, with the site under a sub-path."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class Host(SimpleHTTPRequestHandler):
    """Sends no special header. `server.cut` names the files of which it sends only the start."""

    def copyfile(self, source, output):
        output.write(source.read(1000 if self.server.cut in self.path else -1))

    def do_GET(self):
        if not self.server.is_down:
            super().do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def hosted(site):
    """Each call gives another origin, and so an empty storage."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Host, directory=site.parent)) as server:
        server.site, server.address = site, f"http://127.0.0.1:{server.server_port}/{site.name}/"
        server.cut, server.is_down = "nothing", False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
