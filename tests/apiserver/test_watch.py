"""The agent lists its node's pods once, and then follows a real API server's watch."""

import json
import time
import urllib.parse

import pytest

from apiserver.recorded_node import NODE
from apiserver.relay import Relay
from support.processes import eventually

REQUESTED = 0.664 + 0.664 + 0.25


def requests(audited, verb: str) -> list[dict]:
    """The queries of the agent's requests for pods. The server logs a watch twice."""
    by_id = {request["auditID"]: request for request in audited()
             if (request["verb"], request["objectRef"]["resource"]) == (verb, "pods")}
    return [dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(request["requestURI"]).query))
            | {"code": request["responseStatus"]["code"]} for request in by_id.values()]


def await_requested(agent, cpus: float) -> None:
    agent.scrape_when(lambda series: series.total("cpulens_node_cpus", kind="requested") == pytest.approx(cpus))


@pytest.fixture
def relay(cluster):
    with Relay(cluster.url) as relay:
        yield relay


@pytest.fixture
def start(pod, relay, audited):
    def start():
        pod.url, pod.refresh = relay.url, "1h"
        agent = pod.start()
        await_requested(agent, REQUESTED)
        eventually(lambda: requests(audited, "watch")[0], 60)
        return agent
    return start


@pytest.fixture
def visit(cluster):
    """Creates a pod with a request of 1 on a node, or with no node deletes it."""
    def visit(node: str | None) -> None:
        if node is None:
            cluster.kubectl("delete", "pod", "visitor", "--namespace=default", "--force", "--ignore-not-found")
            return
        container = {"name": "app", "image": "app", "resources": {"requests": {"cpu": "1"}}}
        cluster.kubectl("create", "--filename=-", stdin=json.dumps({
            "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "visitor", "namespace": "default"},
            "spec": {"nodeName": node, "containers": [container]}}))
    yield visit
    visit(None)


@pytest.fixture
def resize(node):
    """Changes a container's quota, as a kubelet does."""
    file = next(file for file in node.root.glob("sys/fs/cgroup/**/*.scope/cpu.*")
                if file.name in ("cpu.max", "cpu.cfs_quota_us") and file.read_text().startswith("150000"))
    before = file.read_text()
    yield lambda: file.write_text(before.replace("150000", "250000"))
    file.write_text(before)


def test_pods_come_change_and_go_without_a_list(start, visit, cluster, audited):
    agent = start()
    visit(NODE)
    await_requested(agent, REQUESTED + 1)
    cluster.kubectl("patch", "pod", "visitor", "--namespace=default", "--subresource=resize", "--patch", json.dumps(
        {"spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": "2"}}}]}}))
    await_requested(agent, REQUESTED + 2)
    visit(None)
    await_requested(agent, REQUESTED)
    assert len(requests(audited, "list")) == 1
    [watch] = requests(audited, "watch")
    assert (watch["fieldSelector"], watch["code"]) == (f"spec.nodeName={NODE}", 200)


def test_a_cut_watch_goes_on_from_the_last_bookmark_and_misses_nothing(start, visit, cluster, relay, audited):
    agent = start()
    visit("another-node")
    elsewhere = cluster.get("default", "pod", "visitor")["metadata"]["resourceVersion"]
    visit(None)
    time.sleep(63)  # The server sends a bookmark each minute.
    relay.cut()
    visit(NODE)
    await_requested(agent, REQUESTED + 1)
    first, second = requests(audited, "watch")
    assert int(first["resourceVersion"]) < int(elsewhere) <= int(second["resourceVersion"])
    assert len(requests(audited, "list")) == 1
    assert "Kubernetes API" not in agent.log.read_text()


def test_a_version_that_is_gone_leads_to_a_list(start, visit, cluster, relay, audited):
    agent = start()
    relay.silence()
    visit(NODE)
    # A new server's cache begins after that event.
    cluster.apiserver.kill()
    cluster.start_apiserver()
    await_requested(agent, REQUESTED + 1)
    assert [request["code"] for request in requests(audited, "list")].count(200) == 2
    visit(None)
    await_requested(agent, REQUESTED)


def test_a_silent_watch_is_replaced_once_the_node_has_changed(start, visit, resize, relay, audited):
    agent = start()
    relay.silence()
    visit(NODE)
    resize()
    await_requested(agent, REQUESTED + 1)
    visit(None)
    await_requested(agent, REQUESTED)
    assert (len(requests(audited, "list")), len(requests(audited, "watch"))) == (2, 2)


@pytest.fixture
def role_without_watch(cluster):
    def allow(*verbs: str) -> None:
        cluster.kubectl("patch", "clusterrole", "cpulens", "--type=json", "--patch",
                        json.dumps([{"op": "replace", "path": "/rules/0/verbs", "value": verbs}]))
        eventually(lambda: check(verbs), 60)

    def check(verbs: tuple[str, ...]) -> None:
        rules = cluster.kubectl("auth", "can-i", "--list", "--as=system:serviceaccount:cpulens:cpulens")
        assert f"[{' '.join(verbs)}]" in rules

    allow("list")
    yield
    allow("list", "watch")


def test_a_refused_watch_leaves_a_list_after_each_change(role_without_watch, start, visit, resize, audited):
    agent = start()
    visit(NODE)
    resize()
    await_requested(agent, REQUESTED + 1)
    assert [request["code"] for request in requests(audited, "watch")] == [403]
    assert agent.scrape().value("cpulens_kube_api_up") == 1
    assert agent.log.read_text().count("cannot watch pods: 403") == 1
