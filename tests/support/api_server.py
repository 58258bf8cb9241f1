"""Serves a recorded node's api/ folder on loopback, prints the port, and logs requests. Usage: api_server.py DIR

It speaks TLS if DIR has server.crt and server.key, and asks for the token in DIR/accepted if there is one.
"""
import http.server
import json
import pathlib
import ssl
import sys

DIR = pathlib.Path(sys.argv[1])


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        accepted = DIR / "accepted"
        if accepted.exists() and self.headers["Authorization"] != "Bearer " + accepted.read_text():
            self.send_error(401)
            return
        if "/replicasets/" in self.path:
            body = json.dumps(json.loads((DIR / "api/replicasets.json").read_text())["items"][0]).encode()
        else:
            body = (DIR / "api" / ("node.json" if "/nodes/" in self.path else "pods.json")).read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
if (DIR / "server.crt").exists():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(DIR / "server.crt", DIR / "server.key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
