"""What the test does on the node: it installs the agent, runs pods and hears from both."""

import json
from pathlib import Path
from typing import NamedTuple

from cluster.control_plane import AGENT_NAMESPACE, ControlPlane, Object
from support.processes import eventually
from support.series import Series
from e2e.prometheus import Prometheus

NAMESPACE = "shop"
AGENT_PORT = 9977
# Deadlines for an emulated guest on a busy machine.
START_SECONDS = 900
SETTLE_SECONDS = 180

VALUES: Object = {
    "image": {"repository": "localhost/cpulens", "tag": "e2e", "pullPolicy": "Never"},
    "env": {"CPULENS_READ_TIMEOUT": "60s"},
}


class Report(NamedTuple):
    """One line that a probe printed."""

    runtime: str
    version: str
    cpus: int


def parse_reports(log: str) -> list[Report]:
    lines = [dict(f.split("=") for f in line.split()) for line in log.splitlines() if line.startswith("runtime=")]
    return [Report(line["runtime"], line["version"], int(line["cpus"])) for line in lines]


class Node:
    def __init__(self, cluster: ControlPlane, cgroup: str) -> None:
        self.cluster = cluster
        self.cgroup = cgroup
        self.agent: Object = {}
        self._prometheus = Prometheus(cluster.directory)

    def install_agent(self, **values: object) -> None:
        self.save_agent_log()
        self.cluster.install_chart(VALUES | values)
        self.wait_for_new_agent()

    def replace_agent(self) -> None:
        self.save_agent_log()
        self.cluster.kubectl("delete", "pod", "--namespace", AGENT_NAMESPACE, self.agent["metadata"]["name"])
        self.wait_for_new_agent()

    def save_agent_log(self) -> None:
        with (self.cluster.directory / "agent.log").open("a") as log:
            log.write(self.cluster.kubectl("logs", "--namespace", AGENT_NAMESPACE, "--prefix", "--tail=-1",
                                           "--selector=app.kubernetes.io/name=cpulens"))

    def wait_for_new_agent(self) -> None:
        def ready() -> Object:
            pods: list[Object] = self.cluster.get(AGENT_NAMESPACE, "pods")["items"]
            assert len(pods) == 1 and pods[0]["metadata"]["uid"] != self.agent.get("metadata", {}).get("uid")
            assert pods[0]["status"]["containerStatuses"][0]["ready"], pods[0]["status"]
            return pods[0]

        self.agent = eventually(ready, START_SECONDS, pause=5)
        self._prometheus.scrape(f"{self.agent['status']['podIP']}:{AGENT_PORT}", self.agent["metadata"]["name"])
        eventually(lambda: self.series().value("cpulens_build_info"), SETTLE_SECONDS, pause=2)

    def series(self) -> Series:
        """What Prometheus has from the current agent."""
        return self._prometheus.series()

    def start_pods(self, manifest: str, *names: str) -> None:
        self.cluster.apply(Path(__file__).parent / "manifests" / manifest)
        for name in names:
            eventually(lambda: self.reports(self.pod(name))[0], START_SECONDS, pause=5)

    def pod(self, prefix: str) -> str:
        names: list[str] = [pod["metadata"]["name"] for pod in self.cluster.get(NAMESPACE, "pods")["items"]]
        return [name for name in names if name.startswith(prefix)][0]

    def reports(self, pod: str) -> list[Report]:
        return parse_reports(self.cluster.kubectl("logs", "--namespace", NAMESPACE, pod))

    def resize(self, pod: str, limit: str) -> None:
        patch = {"spec": {"containers": [{"name": "app", "resources": {"limits": {"cpu": limit}}}]}}
        self.cluster.kubectl("patch", "pod", "--namespace", NAMESPACE, pod, "--subresource=resize",
                             "--patch", json.dumps(patch))
