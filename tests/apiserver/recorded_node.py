"""Makes a recorded node the node of a live API server, by doing the work of its kubelet and of the Ray operator."""

import json
import os
from pathlib import Path

from cluster.control_plane import ControlPlane, Object
from support.processes import eventually
from support.recordings import unpack_node

NODE = "node-a"
MANIFESTS = Path(__file__).parent / "manifests"


def _replace_in_tree(root: Path, replacements: dict[str, str]) -> None:
    """Replaces text in file names, link targets and the /proc files that name a pod."""
    def replaced(text: str) -> str:
        for old, new in replacements.items():
            text = text.replace(old, new)
        return text

    for directory, folders, files in os.walk(root, topdown=False):
        for path in (Path(directory, name) for name in folders + files):
            if path.is_symlink():
                target = os.readlink(path)
                path.unlink()
                path.symlink_to(replaced(target))
            elif path.name in ("cgroup", "mountinfo") and path.is_file():
                path.write_text(replaced(path.read_text()))
            path.rename(path.with_name(replaced(path.name)))


def _ray_pod(owner: Object, role: str, group: str, template: Object) -> Object:
    reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": owner["metadata"]["name"],
                 "uid": owner["metadata"]["uid"], "controller": True}
    labels = {"ray.io/cluster": reference["name"], "ray.io/node-type": role, "ray.io/group": group}
    metadata = {"name": f"raycluster-{role}", "namespace": "ray", "labels": labels, "ownerReferences": [reference]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"] | {"nodeName": NODE}}


class RecordedNode:
    def __init__(self, cluster: ControlPlane) -> None:
        self._cluster = cluster
        self._directory = unpack_node(NODE, cluster.directory)
        self.root = self._directory / "root"

        recorded = self._recorded("node.json")
        self._create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": NODE}, "status": recorded["status"]})
        cluster.apply(MANIFESTS / "platform.yaml")
        eventually(self._check_policy_is_active, 120)
        cluster.apply(MANIFESTS / "workloads.yaml")

        self._adopt("search-", eventually(self._search_pod, 120))
        ray = cluster.get("ray", "raycluster", "raycluster")
        head, worker = ray["spec"]["headGroupSpec"], ray["spec"]["workerGroupSpecs"][-1]
        self._adopt("raycluster-head", self._create(_ray_pod(ray, "head", "headgroup", head["template"])))
        self._adopt("raycluster-worker", self._create(_ray_pod(ray, "worker", worker["groupName"], worker["template"])))

    def _recorded(self, name: str) -> Object:
        recorded: Object = json.loads((self._directory / "api" / name).read_text())
        return recorded

    def _create(self, manifest: Object, *flags: str) -> Object:
        created: Object = json.loads(
            self._cluster.kubectl("create", "--filename=-", "--output=json", *flags, stdin=json.dumps(manifest)))
        return created

    def _check_policy_is_active(self) -> None:
        container = {"name": "trial", "image": "trial", "resources": {"requests": {"cpu": "2"}}}
        pod = self._create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "trial", "namespace": "ray"},
                            "spec": {"containers": [container]}}, "--dry-run=server")
        assert pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] == "664m"

    def _search_pod(self) -> Object:
        pods: list[Object] = self._cluster.get("staging", "pods")["items"]
        return pods[0]

    def _adopt(self, prefix: str, pod: Object) -> None:
        """Gives a recorded pod's files to a live pod, and reports that pod as running."""
        [recorded] = [p for p in self._recorded("pods.json")["items"] if p["metadata"]["name"].startswith(prefix)]
        old, new = recorded["metadata"], pod["metadata"]
        _replace_in_tree(self.root, {old["name"]: new["name"], old["uid"]: new["uid"],
                                     old["uid"].replace("-", "_"): new["uid"].replace("-", "_")})

        kept = ("name", "containerID", "image", "imageID", "ready", "restartCount", "state")
        statuses = [{key: status[key] for key in kept} for status in recorded["status"]["containerStatuses"]]
        self._cluster.kubectl("patch", "pod", new["name"], "--namespace", new["namespace"], "--subresource=status",
                              "--patch", json.dumps({"status": {"phase": "Running", "containerStatuses": statuses}}))
