"""Stands between an agent and the API server, as a load balancer does."""

import contextlib
import select
import socket
import socketserver
import threading
import urllib.parse
from typing import Self


class Handler(socketserver.BaseRequestHandler):
    server: "Relay"

    def handle(self) -> None:
        cuts, silences = self.server.cuts, self.server.silences
        with contextlib.suppress(OSError), socket.create_connection(self.server.target) as upstream:
            other = {self.request: upstream, upstream: self.request}
            while self.server.cuts == cuts:
                for end in select.select(list(other), [], [], 0.05)[0]:
                    if not (data := end.recv(65536)):
                        return
                    if self.server.silences == silences:
                        other[end].sendall(data)


class Relay(socketserver.ThreadingTCPServer):
    """Serves for the length of a `with`."""

    address_family = socket.AF_INET6

    def __init__(self, url: str) -> None:
        super().__init__(("::1", 0), Handler)
        self.target = ("::1", urllib.parse.urlsplit(url).port or 443)
        self.url = f"https://[::1]:{self.server_address[1]}"
        self.cuts = 0
        self.silences = 0

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.cut()
        self.server_close()

    def cut(self) -> None:
        """Closes the connections that are open."""
        self.cuts += 1

    def silence(self) -> None:
        """The connections that are open stay so, but carry nothing more."""
        self.silences += 1
