"""What the agent learns from a real API server, and what it does when it cannot."""

import signal
import urllib.parse

import pytest

from cluster.authority import Authority
from support.processes import eventually

REQUESTS = "cpulens_kube_api_requests_total"


def is_up(series) -> bool:
    return series.value("cpulens_kube_api_up") == 1


def rewritten(series) -> list[str]:
    findings = series.select("cpulens_container_finding", kind="rewritten_on_admission")
    return sorted(finding.labels["container"] for finding in findings)


def knows_owners(series) -> bool:
    return is_up(series) and rewritten(series) == ["ray-head", "search"]


def counts(series) -> dict[tuple[str, ...], float]:
    return {(s.labels["pod"], s.labels["container"], s.labels["runtime"]): s.value
            for s in series.select("cpulens_runtime_cpus")}


def assert_works_without_api(agent) -> None:
    scanned = agent.scrape().value("cpulens_last_scan_timestamp_seconds")
    series = agent.scrape_when(lambda s: s.value("cpulens_last_scan_timestamp_seconds") > scanned)
    assert series.value("cpulens_kube_api_up") == 0
    assert series.value("cpulens_runtime_cpus", pod="billing", runtime="jvm") == 4
    assert series.value("cpulens_container_quota_cpus", pod="billing") == 1.5
    assert agent.get("/healthz") and agent.get("/readyz")


@pytest.fixture
def chart_without_owner_rules(cluster):
    def rules_allow(expected: bool) -> None:
        rules = cluster.kubectl("auth", "can-i", "--list", "--as=system:serviceaccount:cpulens:cpulens")
        assert ("replicasets" in rules) == expected

    cluster.install_chart({"rbac": {"ownerLookups": False}})
    eventually(lambda: rules_allow(False), 60)
    yield
    cluster.install_chart({})
    eventually(lambda: rules_allow(True), 60)


def test_pods_owners_and_node_reach_the_metrics(pod):
    agent = pod.start()
    series = agent.scrape_when(knows_owners)
    assert series.value("cpulens_container_info", container="search", workload="Deployment/search") == 1
    assert series.value("cpulens_container_info", container="ray-head", workload="RayCluster/raycluster") == 1
    assert series.value("cpulens_container_request_cpus", container="ray-head") == 0.664
    assert series.value("cpulens_node_cpus", kind="capacity") == 8
    assert series.value("cpulens_node_cpus", kind="allocatable") == 7
    assert series.value("cpulens_node_cpus", kind="requested") == pytest.approx(0.664 + 0.664 + 0.25)


@pytest.mark.parametrize("target, limit", [("search", None), ("raycluster-head", 2)])
def test_inspect_shows_both_sides_of_a_rewrite(pod, target, limit):
    container = pod.inspect(target)
    assert (container["template"]["request_cpus"], container["template"]["limit_cpus"]) == (2, limit)
    assert (container["spec"]["request_cpus"], container["spec"]["limit_cpus"]) == (0.664, limit)
    [finding] = [f for f in container["findings"] if f["kind"] == "rewritten_on_admission"]
    assert "664" in finding["why"]


def test_ray_worker_is_compared_with_its_own_group(pod):
    container = pod.inspect("ray/raycluster-worker")
    assert (container["template"]["request_cpus"], container["template"]["limit_cpus"]) == (0.25, 1)
    kinds = [finding["kind"] for finding in container["findings"]]
    assert "ray_single_task" in kinds and "rewritten_on_admission" not in kinds


def test_lists_only_its_nodes_pods_from_the_cache_and_keeps_owners(pod, audited):
    agent = pod.start()
    agent.scrape_when(knows_owners)
    agent.scrape_when(lambda _: sum(request["verb"] == "list" for request in audited()) >= 3)
    requests = audited()
    assert {request["responseStatus"]["code"] for request in requests} == {200}
    assert {(request["verb"], request["objectRef"]["resource"]) for request in requests} == {
        ("list", "pods"), ("watch", "pods"), ("get", "nodes"), ("get", "replicasets"), ("get", "rayclusters")}
    for request in requests:
        if request["verb"] == "list":
            query = urllib.parse.parse_qs(urllib.parse.urlsplit(request["requestURI"]).query)
            assert query["fieldSelector"] == ["spec.nodeName=node-a"] and query["resourceVersion"] == ["0"]
    assert sum(request["objectRef"]["resource"] == "replicasets" for request in requests) == 1


def test_the_next_agent_asks_for_no_owner_again(pod, audited):
    agent = pod.start()
    agent.scrape_when(knows_owners)
    assert agent.stop() == 0
    earlier = len(audited())
    pod.start().scrape_when(knows_owners)
    assert {request["objectRef"]["resource"] for request in audited()[earlier:]} == {"pods", "nodes"}


def test_server_stopped_and_restarted(pod, cluster):
    agent = pod.start()
    before = agent.scrape_when(knows_owners)
    cluster.apiserver.kill()
    try:
        down = agent.scrape_when(lambda series: not is_up(series))
        assert down.value(REQUESTS, code="error") >= 1
        assert counts(down) == counts(before)
        assert_works_without_api(agent)
    finally:
        cluster.start_apiserver()
    last_success = "cpulens_kube_api_last_success_timestamp_seconds"
    assert agent.scrape_when(knows_owners).value(last_success) > down.value(last_success)


def test_server_that_stops_answering(pod, cluster):
    agent = pod.start()
    agent.scrape_when(knows_owners)
    cluster.apiserver.process.send_signal(signal.SIGSTOP)
    try:
        agent.scrape_when(lambda series: not is_up(series))
        assert_works_without_api(agent)
    finally:
        cluster.apiserver.process.send_signal(signal.SIGCONT)
    agent.scrape_when(knows_owners)


def test_rotated_token_is_read_again(pod):
    agent = pod.start()
    agent.scrape_when(knows_owners)
    revoked = pod.token
    revoked.revoke()
    agent.scrape_when(lambda series: not is_up(series) and series.total(REQUESTS, code="401"))
    assert_works_without_api(agent)
    pod.rotate_token()
    agent.scrape_when(knows_owners)
    assert revoked.text.strip() not in agent.log.read_text()


def test_forbidden_owners_leave_the_spec_known(pod, chart_without_owner_rules):
    agent = pod.start()
    series = agent.scrape_when(
        lambda s: s.total(REQUESTS, code="403") and s.select("cpulens_container_request_cpus", container="search"))
    assert is_up(series) and rewritten(series) == []
    container = pod.inspect("staging/search")
    assert container["template"] is None and container["spec"]["request_cpus"] == 0.664


def test_no_kube_owners_asks_for_nothing_forbidden(pod, chart_without_owner_rules, audited):
    agent = pod.start("--no-kube-owners")
    agent.scrape_when(lambda series: is_up(series) and series.total(REQUESTS, code="200") >= 4)
    assert {request["objectRef"]["resource"] for request in audited()} == {"pods", "nodes"}


def test_server_signed_by_another_authority_gets_no_request(pod, cluster, audited):
    pod.ca_file = Authority(cluster.directory / "other-pki").certificate
    agent = pod.start()
    series = agent.scrape_when(lambda s: s.total(REQUESTS, code="error"))
    assert series.total(REQUESTS) == series.total(REQUESTS, code="error")
    assert audited() == []
    assert "certificate" in agent.log.read_text()
    assert_works_without_api(agent)
