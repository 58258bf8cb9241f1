"""One control plane for all the tests, and a new agent for each."""

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from apiserver.agent_pod import AgentPod
from apiserver.recorded_node import RecordedNode
from cluster.control_plane import ControlPlane, Object


@pytest.fixture(scope="session")
def cluster() -> ControlPlane:
    directory = Path(os.environ["RUN_DIR"])
    cluster = ControlPlane(
        directory, "::1", 6443,
        "--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
        f"--audit-policy-file={Path(__file__).parent}/audit-policy.yaml", f"--audit-log-path={directory}/audit.log")
    # The node has no kubelet, so the other controllers would evict its pods.
    cluster.start_controllers("--controllers=deployment,replicaset,serviceaccount,garbagecollector")
    cluster.install_chart({})
    return cluster


@pytest.fixture(scope="session")
def node(cluster: ControlPlane) -> RecordedNode:
    return RecordedNode(cluster)


@pytest.fixture
def pod(cluster: ControlPlane, node: RecordedNode, request: pytest.FixtureRequest) -> Iterator[AgentPod]:
    pod = AgentPod(cluster, node.root, cluster.directory / request.node.name)
    yield pod
    if pod.agent:
        assert pod.agent.stop() == 0


@pytest.fixture
def audited(cluster: ControlPlane) -> Callable[[], list[Object]]:
    """Returns the requests of the chart's accounts since the start of the test, as the server logged them."""
    log = cluster.directory / "audit.log"
    start = log.stat().st_size
    return lambda: [json.loads(line) for line in log.read_bytes()[start:].split(b"\n")[:-1]]
