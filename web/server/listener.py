"""Listens on a port, and knows the addresses that reach it."""

import ipaddress
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

import psutil
import uvicorn
from starlette.types import ASGIApp

from .guard import Guard

EVERY_INTERFACE = "0.0.0.0"
LOOPBACK = "127.0.0.1"
# Containers, virtual machines and VPNs have addresses that a phone on the Wi-Fi cannot reach.
_VIRTUAL = (
    "docker",
    "br-",
    "bridge",
    "veth",
    "virbr",
    "vmnet",
    "vbox",
    "tun",
    "utun",
    "tap",
    "wg",
    "tailscale",
)


def network_addresses() -> list[str]:
    """This computer's IPv4 addresses, the likeliest for a phone on the same Wi-Fi first."""
    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    found = [
        (name.lower().startswith(_VIRTUAL), not ip.is_private or ip.is_link_local, str(ip))
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up
        and entry.family == socket.AF_INET
        and not (ip := ipaddress.ip_address(entry.address)).is_loopback
    ]
    return [address for *_, address in sorted(found, key=lambda entry: entry[:2])]


class Server:
    """One guarded app on one socket. The socket listens from the start; raises OSError if it cannot."""

    def __init__(self, app: ASGIApp, host: str, port: int) -> None:
        self._socket = socket.create_server((host, port))
        bound, port = self._socket.getsockname()
        self.token = secrets.token_urlsafe(16)
        if bound == EVERY_INTERFACE:
            here, elsewhere = LOOPBACK, network_addresses()
        else:
            here, elsewhere = bound, [] if ipaddress.ip_address(bound).is_loopback else [bound]
        self.address = f"http://{here}:{port}/{self.token}/"
        self.phone_addresses = [f"http://{name}:{port}/{self.token}/" for name in elsewhere]
        names = {here, *elsewhere, "localhost"}
        hosts = {f"{name}:{port}" for name in names} | (names if port == 80 else set())
        config = uvicorn.Config(
            Guard(app, self.token, frozenset(hosts)),
            lifespan="off",
            ws="none",
            log_level="warning",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=3,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Serves until Ctrl+C."""
        self._server.run([self._socket])

    @contextmanager
    def running(self) -> Iterator["Server"]:
        """Serves from a thread while the block runs."""
        thread = Thread(target=self.run, daemon=True)
        thread.start()
        try:
            yield self
        finally:
            self._server.should_exit = True
            thread.join()
