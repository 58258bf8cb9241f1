"""Boots the one cluster that all the tests share."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

from cluster.control_plane import ControlPlane
from e2e import guest
from e2e.node import Node
from e2e.user import User


@pytest.fixture(scope="session")
def empty_node() -> Iterator[Node]:
    directory, cgroup = Path(os.environ["RUN_DIR"]), os.environ["CGROUP"]
    guest.create_network()
    cluster = ControlPlane(directory, guest.API_ADDRESS, 443, "--allow-privileged")
    cluster.start_controllers("--node-monitor-grace-period=30m")
    cluster.start_scheduler()
    lab = Path(os.environ["LAB"])
    machine = guest.boot(cluster, lab / "guest", cgroup, os.environ["OCI_RUNTIME"],
                         [Path(os.environ["IMAGE"]), lab / "images/cpulens-release.tar"])
    node = Node(cluster, cgroup)
    yield node
    (directory / "pods.log").write_text(cluster.kubectl("describe", "pods", "--all-namespaces"))
    node.save_agent_log()
    machine.kill()


@pytest.fixture(scope="session")
def node(empty_node: Node) -> Node:
    empty_node.start_pods("before-agent.yaml", "frontend")
    empty_node.install_agent()
    # A Go program's start is observed only if the reader is free just then. Emulated, a libjvm.so takes it seconds.
    empty_node.start_pods("api.yaml", "api")
    empty_node.start_pods("tuned.yaml", "tuned")
    empty_node.start_pods("jvms.yaml", "ignite", "search", "orders")
    return empty_node


@pytest.fixture
def make_user(empty_node: Node, request: pytest.FixtureRequest) -> Callable[[str, bool], User]:
    def make(name: str, has_cpulens: bool) -> User:
        cluster = empty_node.cluster
        config = (cluster.kubeconfig.read_text() if name == "admin"
                  else cluster.kubeconfig_for(cluster.authority.issue(name, f"/CN={name}")))
        return User(cluster.directory / "users" / request.node.name / name, config, has_cpulens)

    return make
