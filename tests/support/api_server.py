"""Serves a recorded node's api/ folder on loopback, prints the port, and logs requests. Usage: api_server.py DIR

It speaks TLS if DIR has server.crt and server.key, and asks for the token in DIR/accepted if there is one.
A file DIR/owners makes requests for owners fail, if it says "500", or wait for three more lists, if it says "slow".
"""
import http.server
import json
import pathlib
import ssl
import sys
import threading

DIR = pathlib.Path(sys.argv[1])
LISTS = threading.Semaphore(0)


def await_lists(count: int) -> None:
    while LISTS.acquire(blocking=False):
        pass
    for _ in range(count):
        LISTS.acquire()


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        accepted = DIR / "accepted"
        if accepted.exists() and self.headers["Authorization"] != "Bearer " + accepted.read_text():
            self.send_error(401)
            return
        if "/pods" in self.path:
            LISTS.release()
        if "/replicasets/" in self.path:
            fault = (DIR / "owners").read_text() if (DIR / "owners").exists() else ""
            if fault == "500":
                self.send_error(500)
                return
            await_lists(3 if fault == "slow" else 0)
            body = json.dumps(json.loads((DIR / "api/replicasets.json").read_text())["items"][0]).encode()
        else:
            body = (DIR / "api" / ("node.json" if "/nodes/" in self.path else "pods.json")).read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
if (DIR / "server.crt").exists():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(DIR / "server.crt", DIR / "server.key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
