"""A stand-in for the API server that knows a node's pods, and fails in whichever way it is told to."""
import http.server
import json
import threading
import time
from typing import Self

from .node import Node, Pod

MOODS = ("well", "500", "429", "hangs", "hangs up", "cut short", "nested", "owners fail")
CONTAINERS = [{"name": "app", "resources": {"requests": {"cpu": "250m"}}}]


def pod_object(pod: Pod) -> object:
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": pod.name, "uid": pod.name, "controller": True}
    return {"metadata": {"name": pod.name, "namespace": pod.namespace, "uid": pod.uid, "ownerReferences": [owner]},
            "spec": {"nodeName": "soak", "containers": CONTAINERS}, "status": {"phase": "Running"}}


class Handler(http.server.BaseHTTPRequestHandler):
    server: "FlappingApi"

    def document(self) -> object:
        steps = self.path.partition("?")[0].split("/")
        if "replicasets" in steps:
            return {"kind": "ReplicaSet", "metadata": {"name": steps[-1], "namespace": steps[-3], "uid": steps[-1]},
                    "spec": {"template": {"spec": {"containers": CONTAINERS}}}}
        if "nodes" in steps:
            return {"kind": "Node", "metadata": {"name": "soak"}, "status": {"allocatable": {"cpu": "2"}}}
        return {"kind": "PodList", "items": [pod_object(pod) for pod in list(self.server.node.pods.values())]}

    def do_GET(self) -> None:
        mood = self.server.mood
        if mood in ("hangs", "hangs up"):
            time.sleep(20 if mood == "hangs" else 0)
        elif mood.isdigit() or (mood == "owners fail" and "/replicasets/" in self.path):
            self.send_error(int(mood) if mood.isdigit() else 503)
        else:
            body = b"[" * 2**22 if mood == "nested" else json.dumps(self.document()).encode()
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:len(body) // 2] if mood == "cut short" else body)

    def log_message(self, *_: object) -> None:
        pass


class FlappingApi(http.server.ThreadingHTTPServer):
    """Serves on loopback for the length of a `with`."""

    def __init__(self, node: Node) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.node = node
        self.mood = "well"
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
