"""The stand-in for the Kubernetes API server that the tests and the benchmarks share.

As a program it serves a recorded node's api/ folder on loopback, prints the port, and logs requests:

    api_server.py DIR

It then speaks TLS if DIR has server.crt and server.key. It asks for the token in DIR/accepted and fails in the way that
DIR/fault names, as long as those files exist. Each line of DIR/events is an event for those who watch the pods.
"""
import gzip
import json
import select
import socket
import ssl
import subprocess
import sys
import threading
import time
import urllib.parse
from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple, Self

Object = dict[str, Any]
FIRST_VERSION = 1000  # The resourceVersion before the first event. Each event adds 1.


class Fault(Enum):
    SERVER_ERROR = "server error"
    TOO_MANY_REQUESTS = "too many requests"
    HANGS = "hangs"
    HANGS_UP = "hangs up"
    CUT_SHORT = "cut short"
    DEEPLY_NESTED = "deeply nested"
    OWNERS_FAIL = "owners fail"
    OWNERS_WAIT = "owners wait"  # Until the pods have been listed three more times.
    WATCH_REFUSED = "watch refused"
    WATCH_SILENT = "watch silent"


class Request(NamedTuple):
    """One that got an object."""
    moment: float
    resource: str  # "pods", "watch", "nodes" or "owners".
    text_bytes: int
    wire_bytes: int


def steps_of(url: str) -> list[str]:
    return url.partition("?")[0].split("/")


def resource_of(url: str) -> str:
    if "watch=true" in url:
        return "watch"
    *_, parent, last = steps_of(url)
    return "pods" if last == "pods" else "nodes" if parent == "nodes" else "owners"


class NodeObjects(ABC):
    """What one node's agent asks for."""

    @abstractmethod
    def pod_list(self) -> Object: ...

    @abstractmethod
    def node(self) -> Object: ...

    @abstractmethod
    def owner(self, plural: str, namespace: str, name: str) -> Object | None: ...

    def find(self, url: str) -> Object | None:
        resource = resource_of(url)
        if resource == "owners":
            namespace, plural, name = steps_of(url)[-3:]
            return self.owner(plural, namespace, name)
        return self.pod_list() if resource == "pods" else self.node()


class SavedObjects(NodeObjects):
    """Those in a recorded node's api/ folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def read(self, stem: str) -> Object:
        document: Object = json.loads((self.folder / f"{stem}.json").read_text())
        return document

    def pod_list(self) -> Object:
        return self.read("pods")

    def node(self) -> Object:
        return self.read("node")

    def owner(self, plural: str, namespace: str, name: str) -> Object | None:
        items = self.read(plural)["items"] if (self.folder / f"{plural}.json").exists() else []
        return next((item for item in items
                     if (item["metadata"]["namespace"], item["metadata"]["name"]) == (namespace, name)), None)


def certify(stem: Path, names: str) -> Path:
    """Returns a certificate that is its own authority. Its key lies beside it."""
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes",
                    "-subj", f"/CN={stem.name}", "-addext", f"subjectAltName={names}",
                    "-keyout", stem.with_suffix(".key"), "-out", stem.with_suffix(".crt")],
                   check=True, capture_output=True)
    return stem.with_suffix(".crt")


class Handler(BaseHTTPRequestHandler):
    server: "ApiServer"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        resource = resource_of(self.path)
        fault = self.server.current_fault()
        if status := self.refusal(resource, fault):
            self.send_error(status)
            return
        if fault in (Fault.HANGS, Fault.HANGS_UP):
            time.sleep(20 if fault == Fault.HANGS else 0)
            self.close_connection = True
            return
        if fault == Fault.OWNERS_WAIT and resource == "owners":
            self.server.wait_for_lists(3)
        version = str(FIRST_VERSION + len(self.server.current_events()))
        if resource == "watch":
            self.send_events()
        elif document := self.server.find(self.path):
            listed = {"metadata": {"resourceVersion": version}} if resource == "pods" else {}
            self.send_document(resource, document | listed, fault)
        else:
            self.send_error(404)

    def refusal(self, resource: str, fault: Fault | None) -> int | None:
        token = self.server.accepted_token()
        if token and self.headers["Authorization"] != f"Bearer {token}":
            return 401
        if self.server.gzip_only and self.headers["Accept-Encoding"] != "gzip":
            return 406
        if fault == Fault.WATCH_REFUSED and resource == "watch":
            return 403
        if fault == Fault.SERVER_ERROR or (fault == Fault.OWNERS_FAIL and resource == "owners"):
            return 500
        return 429 if fault == Fault.TOO_MANY_REQUESTS else None

    def send_document(self, resource: str, document: Object, fault: Fault | None) -> None:
        text = json.dumps(document, separators=(",", ":")).encode() + b"\n"
        if fault == Fault.DEEPLY_NESTED:
            text = b"[" * 2**22
        body = gzip.compress(text, 1) if self.server.gzip_only else text
        self.server.requests.append(Request(time.monotonic(), resource, len(text), len(body)))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        if self.server.gzip_only:
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if fault == Fault.CUT_SHORT:
            body = body[:len(body) // 2]
            self.close_connection = True
        self.wfile.write(body)

    def send_events(self) -> None:
        """One at a time, until the client hangs up or an event is an error. The key "pause" delays an event."""
        version = int(urllib.parse.parse_qs(self.path)["resourceVersion"][0])
        self.server.requests.append(Request(time.monotonic(), "watch", 0, 0))
        self.close_connection = True
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        while not select.select([self.connection], [], [], 0.02)[0]:
            fault = self.server.current_fault()
            if fault in (Fault.HANGS_UP, Fault.CUT_SHORT):
                return
            if fault == Fault.WATCH_SILENT or not (events := self.server.current_events()[version - FIRST_VERSION:]):
                continue
            version += 1
            time.sleep(events[0].get("pause", 0))
            events[0]["object"].setdefault("metadata", {})["resourceVersion"] = str(version)
            line = json.dumps(events[0], separators=(",", ":")).encode() + b"\n"
            self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
            if events[0]["type"] == "ERROR":
                self.wfile.write(b"0\r\n\r\n")
                return

    def log_message(self, format: str, *args: Any) -> None:
        if self.server.logs_requests:
            super().log_message(format, *args)


class ApiServer(ThreadingHTTPServer):
    """Serves for the length of a `with`, over TLS if it has a certificate.

    `find` gives the object at a request's path and query, or None. The host "::" takes both IP versions.
    """

    logs_requests = False

    def __init__(self, find: Callable[[str], Object | None], certificate: Path | None = None, gzip_only: bool = False,
                 host: str = "127.0.0.1") -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, 0), Handler)
        self.find = find
        self.certificate = certificate
        self.gzip_only = gzip_only
        self.fault: Fault | None = None
        self.requests: list[Request] = []
        self.events: list[Object] = []
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def accepted_token(self) -> str | None:
        return None

    def current_fault(self) -> Fault | None:
        return self.fault

    def current_events(self) -> list[Object]:
        return self.events

    def requests_for(self, resource: str) -> list[Request]:
        return [request for request in self.requests if request.resource == resource]

    def wait_for_lists(self, count: int) -> None:
        goal = len(self.requests_for("pods")) + count
        while len(self.requests_for("pods")) < goal:
            time.sleep(0.01)


class FolderServer(ApiServer):
    """One that another process controls through the files of a folder."""

    logs_requests = True

    def __init__(self, folder: Path) -> None:
        certificate = folder / "server.crt"
        super().__init__(SavedObjects(folder / "api").find, certificate if certificate.exists() else None)
        self.folder = folder

    def setting(self, name: str) -> str | None:
        try:
            return (self.folder / name).read_text()
        except FileNotFoundError:
            return None

    def accepted_token(self) -> str | None:
        return self.setting("accepted")

    def current_fault(self) -> Fault | None:
        return Fault(name) if (name := self.setting("fault")) else None

    def current_events(self) -> list[Object]:
        return [json.loads(line) for line in (self.setting("events") or "").split("\n")[:-1]]


if __name__ == "__main__":
    server = FolderServer(Path(sys.argv[1]))
    print(server.server_port, flush=True)
    server.serve_forever()
