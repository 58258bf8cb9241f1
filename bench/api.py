"""The stand-in API server as the cost benchmark uses it: with objects of a real size, over TLS and with gzip."""
import copy
import tempfile
import time
from collections import Counter
from pathlib import Path

from support.api_server import ApiServer, NodeObjects, Object, SavedObjects, certify
from support.recordings import unpack_node

from .cgroups import PERIOD_US
from .lab import WORK
from .node import Node, Pod
from .programs import wait_for
from .report import Report

FLEET_NODES = 5000
NODE_NAME = "bench"
VARIABLES = [{"name": f"SERVICE_SETTING_{number}", "value": f"https://service-{number}.team.svc.cluster.local:8443"}
             for number in range(30)]


def resources_of(pod: Pod) -> Object:
    """Those that the kubelet would have made its cgroup from."""
    request = {"requests": {"cpu": f"{round(pod.shares * 1000 / 1024)}m"}} if pod.shares > 2 else {}
    limit = {"limits": {"cpu": f"{pod.quota_us * 1000 // PERIOD_US}m"}} if pod.quota_us else {}
    return {"resources": request | limit}


class FullObjects(NodeObjects):
    """Those that a real server gave for a recorded node, with 30 variables added to each container.

    Each of `pods` has an owner of its own. One of those is a DaemonSet, which tells that the cluster has `nodes` nodes.
    """

    def __init__(self, pods: dict[str, Pod], nodes: int) -> None:
        self.pods = pods
        self.nodes = nodes
        self.daemon = list(pods)[-1]
        self.saved = SavedObjects(unpack_node("node-a", WORK) / "api")
        self.model_owner = self.saved.read("replicasets")["items"][0]
        self.model_pod = next(pod for pod in self.saved.pod_list()["items"]
                              if pod["metadata"]["name"].startswith("search-"))
        for spec in self.model_pod["spec"], self.model_owner["spec"]["template"]["spec"]:
            spec["containers"][0] |= {"name": "app", "env": VARIABLES}

    def kind_of_owner(self, name: str) -> str:
        return "DaemonSet" if name == self.daemon else "ReplicaSet"

    def pod_object(self, pod: Pod) -> Object:
        made: Object = copy.deepcopy(self.model_pod)
        made["metadata"] |= {"name": pod.name, "namespace": pod.namespace, "uid": pod.uid}
        made["metadata"]["ownerReferences"][0] |= {"kind": self.kind_of_owner(pod.name), "name": pod.name,
                                                   "uid": pod.name}
        made["spec"]["nodeName"] = NODE_NAME
        made["spec"]["containers"][0] |= resources_of(pod)
        made["status"]["containerStatuses"][0] |= resources_of(pod)
        made["status"]["containerStatuses"][0].pop("allocatedResources", None)
        made["status"]["containerStatuses"][0] |= {"name": "app",
                                                   "containerID": f"containerd://{pod.container.path[-64:]}"}
        return made

    def replacement(self, old: Pod, new: Pod) -> list[Object]:
        """A pod is bound and created, and a second later it runs and is ready. Its end takes four more events."""
        steps = [("ADDED", new, 0), ("MODIFIED", new, 0), ("MODIFIED", new, 1), ("MODIFIED", new, 0),
                 ("MODIFIED", old, 0), ("MODIFIED", old, 1), ("MODIFIED", old, 0), ("DELETED", old, 0)]
        return [{"type": kind, "object": self.pod_object(pod), "pause": pause} for kind, pod, pause in steps]

    def pod_list(self) -> Object:
        return {"kind": "PodList", "items": [self.pod_object(pod) for pod in list(self.pods.values())]}

    def node(self) -> Object:
        made = self.saved.node()
        made["metadata"]["name"] = NODE_NAME
        return made

    def owner(self, plural: str, namespace: str, name: str) -> Object:
        made: Object = copy.deepcopy(self.model_owner)
        made["metadata"] |= {"name": name, "namespace": namespace, "uid": name}
        if pod := self.pods.get(name):
            made["spec"]["template"]["spec"]["containers"][0] |= resources_of(pod)
        return made | {"kind": self.kind_of_owner(name), "status": {"desiredNumberScheduled": self.nodes}}


def serve(node: Node, nodes: int = 100) -> ApiServer:
    """Use it in a `with`."""
    certificate = certify(Path(tempfile.mkdtemp(dir=WORK), "api"), "IP:127.0.0.1")
    objects = FullObjects(node.pods, nodes)
    server = ApiServer(objects.find, certificate, gzip_only=True)
    node.listeners.append(lambda old, new: server.events.extend(objects.replacement(old, new)))
    return server


def flags(server: ApiServer) -> list[str]:
    return ["--kube-api", server.url, "--kube-ca-file", str(server.certificate), "--node-name", NODE_NAME]


def wait_for_owners(server: ApiServer) -> None:
    def done() -> bool:
        return any(time.monotonic() - last.moment > 2 for last in server.requests_for("owners")[-1:])
    wait_for("the owners to be read", done, 180)


def count_requests(server: ApiServer, since: float, seconds: float) -> Counter[str]:
    return Counter(request.resource for request in server.requests if since <= request.moment < since + seconds)


def report_load(server: ApiServer, since: float, seconds: float) -> None:
    # The first list can include the pods that come to fill the history.
    last = server.requests_for("pods")[-1]
    print(f"  a list has {last.text_bytes:,} bytes, and {last.wire_bytes:,} with gzip")
    print(f"  requests in {seconds} s: "
          + ", ".join(f"{count} for {what}" for what, count in count_requests(server, since, seconds).items()))


def report_rollout(server: ApiServer, report: Report) -> None:
    """Of an agent that has started in a cluster of FLEET_NODES nodes."""
    most = 500
    first, *_, last = owners = server.requests_for("owners")
    rate = FLEET_NODES * (len(owners) - 1) / (last.moment - first.moment)
    report.target(rate <= most,
                  f"{FLEET_NODES:,} agents that start at once ask for {rate:.0f} owners a second (at most {most})")
