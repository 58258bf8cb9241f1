"""An API server on loopback that knows one recorded node, and answers only clients that take gzip."""
import gzip
import socket
import ssl
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support.processes import run


def certify(stem: Path, names: str) -> Path:
    """Returns a certificate that is its own authority. Its key lies beside it."""
    run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes",
        "-subj", f"/CN={stem.name}", "-addext", f"subjectAltName={names}",
        "-keyout", stem.with_suffix(".key"), "-out", stem.with_suffix(".crt"))
    return stem.with_suffix(".crt")


class Handler(BaseHTTPRequestHandler):
    server: "ApiServer"

    def do_GET(self) -> None:
        if self.headers["Accept-Encoding"] != "gzip":
            self.send_error(406)
            return
        self.server.requests += 1
        file = self.server.objects / ("node.json" if "/nodes/" in self.path else "pods.json")
        body = gzip.compress(file.read_bytes())
        self.send_response(200)
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class ApiServer(ThreadingHTTPServer):
    """Listens on both IP versions."""

    address_family = socket.AF_INET6

    def __init__(self, objects: Path, certificate: Path) -> None:
        super().__init__(("::", 0), Handler)
        self.objects = objects
        self.certificate = certificate
        self.requests = 0
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, certificate.with_suffix(".key"))
        self.socket = context.wrap_socket(self.socket, server_side=True)
