"""Serves a recorded node's api/ folder over TLS on loopback, and prints the port. Usage: api_server.py DIR"""
import http.server
import json
import pathlib
import ssl
import sys

DIR = pathlib.Path(sys.argv[1])


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if self.headers["Authorization"] != "Bearer " + (DIR / "accepted").read_text():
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
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(DIR / "server.crt", DIR / "server.key")
server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
