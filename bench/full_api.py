"""A stand-in for the API server with objects of the size that real ones have, over TLS and with gzip."""
import copy
import gzip
import http.server
import json
import ssl
import threading
import time
from collections import Counter
from typing import Any, NamedTuple, Self

from static.api_server import certify
from support.recordings import unpack_node

from .lab import WORK
from .node import Node, Pod
from .programs import wait_for
from .report import Report

Object = dict[str, Any]

FLEET_NODES = 5000
NODE_NAME = "bench"
VARIABLES = [{"name": f"SERVICE_SETTING_{number}", "value": f"https://service-{number}.team.svc.cluster.local:8443"}
             for number in range(30)]


class Request(NamedTuple):
    moment: float
    resource: str
    text_bytes: int
    wire_bytes: int


class Handler(http.server.BaseHTTPRequestHandler):
    server: "FullApi"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        steps = self.path.partition("?")[0].split("/")
        resource = "pods" if steps[-1] == "pods" else "nodes" if steps[-2] == "nodes" else "owners"
        text = json.dumps(self.server.document(resource, steps), separators=(",", ":")).encode()
        body = gzip.compress(text, 1)
        self.server.requests.append(Request(time.monotonic(), resource, len(text), len(body)))
        self.send_response(200)
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class FullApi(http.server.ThreadingHTTPServer):
    """Serves on loopback for the length of a `with`. Each pod has an owner of its own, and one of those is a DaemonSet.

    The objects are those that a real server gave for a recorded node, with 30 variables added to each container.
    """

    def __init__(self, node: Node, nodes: int) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.node = node
        self.nodes = nodes
        self.requests: list[Request] = []
        self.daemon = list(node.pods)[-1]
        recorded = unpack_node("node-a", WORK) / "api"
        self.node_object = json.loads((recorded / "node.json").read_text())
        self.owner = json.loads((recorded / "replicasets.json").read_text())["items"][0]
        self.pod = next(pod for pod in json.loads((recorded / "pods.json").read_text())["items"]
                        if pod["metadata"]["name"].startswith("search-"))
        for spec in self.pod["spec"], self.owner["spec"]["template"]["spec"]:
            spec["containers"][0] |= {"name": "app", "env": VARIABLES}

        certificate = certify(WORK / f"api-{nodes}", "IP:127.0.0.1")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, certificate.with_suffix(".key"))
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.flags = ["--kube-api", f"https://127.0.0.1:{self.server_port}", "--kube-ca-file", str(certificate),
                      "--node-name", NODE_NAME]

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def kind_of_owner(self, name: str) -> str:
        return "DaemonSet" if name == self.daemon else "ReplicaSet"

    def pod_object(self, pod: Pod) -> Object:
        made: Object = copy.deepcopy(self.pod)
        made["metadata"] |= {"name": pod.name, "namespace": pod.namespace, "uid": pod.uid}
        made["metadata"]["ownerReferences"][0] |= {"kind": self.kind_of_owner(pod.name), "name": pod.name,
                                                   "uid": pod.name}
        made["spec"]["nodeName"] = NODE_NAME
        made["status"]["containerStatuses"][0] |= {"name": "app",
                                                   "containerID": f"containerd://{pod.container.path[-64:]}"}
        return made

    def document(self, resource: str, steps: list[str]) -> Object:
        if resource == "pods":
            return {"kind": "PodList", "items": [self.pod_object(pod) for pod in list(self.node.pods.values())]}
        if resource == "nodes":
            return {**self.node_object, "metadata": self.node_object["metadata"] | {"name": NODE_NAME}}
        names = {"name": steps[-1], "namespace": steps[-3], "uid": steps[-1]}
        return {**self.owner, "kind": self.kind_of_owner(steps[-1]), "metadata": self.owner["metadata"] | names,
                "status": {"desiredNumberScheduled": self.nodes}}

    def asked_for(self, resource: str) -> list[Request]:
        return [request for request in self.requests if request.resource == resource]

    def wait_for_owners(self) -> None:
        wait_for("the owners to be read", lambda: len(self.asked_for("owners")) >= len(self.node.pods), 180)

    def report_load(self, since: float, seconds: float) -> None:
        first = self.asked_for("pods")[0]
        counts = Counter(request.resource for request in self.requests if since <= request.moment < since + seconds)
        print(f"  a list has {first.text_bytes:,} bytes, and {first.wire_bytes:,} with gzip")
        print("  requests a minute in churn: "
              + ", ".join(f"{count * 60 / seconds:.1f} for {resource}" for resource, count in counts.items()))
        print(f"  {FLEET_NODES:,} such nodes would list {counts['pods'] * FLEET_NODES / seconds:.0f} times a second")

    def report_rollout(self, report: Report) -> None:
        """Of an agent that has started in a cluster of this size."""
        most = 500
        first, *_, last = owners = self.asked_for("owners")
        rate = self.nodes * (len(owners) - 1) / (last.moment - first.moment)
        report.target(rate <= most,
                      f"{self.nodes:,} agents that start at once ask for {rate:.0f} owners a second (at most {most})")
