"""The plugin's audits through the real API server. These add a pod and replace the agent, so they run last."""

import json
import shlex
import subprocess

import pytest

from cluster.control_plane import AGENT_NAMESPACE
from support.processes import eventually
from e2e.guest import NODE
from e2e.node import AGENT_PORT, NAMESPACE, SETTLE_SECONDS, Node
from e2e.user import RBAC, User

# By the start of their pod's name.
WORKLOADS = {"frontend": "Pod/frontend", "ignite": "StatefulSet/ignite", "search": "Deployment/search",
             "orders": "Pod/orders", "api": "Pod/api", "tuned": "Pod/tuned", "vault": "Pod/vault"}


@pytest.fixture(scope="module")
def fleet(node: Node) -> Node:
    # The annotation makes it a new agent, whichever tests ran before.
    node.install_agent(rbac=RBAC, podAnnotations={"example.com/tests": "fleet"})
    node.start_pods("secretive.yaml", "vault")
    return node


@pytest.fixture
def viewer(fleet, make_user) -> User:
    return make_user("viewer", has_cpulens=True)


def assert_counts_are_the_printed_ones(node: Node, user: User, arguments: str, pods=tuple(WORKLOADS)) -> dict:
    """Returns the audit, whose rows in the test's namespace are those of these pods and no others."""
    printed = {}
    for name in pods:
        last = node.reports(node.pod(name))[-1]
        printed[WORKLOADS[name], "app"] = (1, [(last.runtime, last.cpus)])

    def check():
        audit = user.report(*arguments.split())
        assert printed == {(row["workload"], row["container"]):
                           (row["replicas"], [(runtime["name"], runtime["cpus"]) for runtime in row["runtimes"]])
                           for row in audit["workloads"] if row["namespace"] == NAMESPACE}
        return audit

    return eventually(check, SETTLE_SECONDS, pause=5)


def test_a_user_who_cannot_exec_audits_the_cluster(fleet, viewer):
    refused = viewer.kubectl("exec", "--namespace", AGENT_NAMESPACE, fleet.agent["metadata"]["name"], "--",
                             "/usr/bin/cpulens", "--version")
    assert refused.returncode == 1 and "forbidden" in refused.stderr.lower() and "pods/exec" in refused.stderr

    audit = assert_counts_are_the_printed_ones(fleet, viewer, "-A")
    assert ([entry["name"] for entry in audit["nodes"]], audit["missing"]) == ([NODE], [])
    # vault has only just started, so its load is over a short time.
    usages = [row["load"]["usage_cpus"] or 0 for row in audit["workloads"] if row["load"]]
    assert 0 < max(usages) <= audit["nodes"][0]["online_cpus"]

    # vault's JVM is pinned far above its limit.
    text = viewer.plugin("-A")
    print(text.stdout, text.stderr)
    assert text.returncode == 1 and "vault" in text.stdout


@pytest.mark.parametrize("arguments, pods", [
    ("-n shop", tuple(WORKLOADS)), ("-n shop -l app=ignite", ["ignite"]), ("-A -l app=search", ["search"]),
    ("-n shop deploy/search", ["search"]), ("shop/sts/ignite", ["ignite"])],
    ids=["namespace", "selector", "selector-everywhere", "deployment", "statefulset"])
def test_an_audit_is_narrowed(fleet, viewer, arguments, pods):
    audit = assert_counts_are_the_printed_ones(fleet, viewer, arguments, pods)
    assert {row["namespace"] for row in audit["workloads"]} == {NAMESPACE}


def test_a_workload_is_looked_for_in_the_contexts_namespace(fleet, viewer):
    viewer.kubectl("config", "set-context", "--current", "--namespace", NAMESPACE).check_returncode()
    assert_counts_are_the_printed_ones(fleet, viewer, "deploy/search", ["search"])


def test_one_pod_is_explained_without_exec(fleet, viewer):
    def check():
        [container] = viewer.report("-n", NAMESPACE, "ignite-0")["containers"]
        assert [runtime["cpus"] for runtime in container["runtimes"]] == [fleet.reports("ignite-0")[-1].cpus]

    eventually(check, SETTLE_SECONDS, pause=5)


def test_a_sample_is_passed_on_with_its_progress(fleet, make_user):
    result = make_user("admin", has_cpulens=False).plugin("-n", NAMESPACE, "orders", "--sample=4s", "-o", "json")
    assert "cpulens: sampled 2s of 4s" in result.stderr
    [container] = json.loads(result.stdout)["containers"]
    assert 4 <= container["sample"]["seconds"] == container["load"]["window_seconds"] < 30
    assert container["load"]["state"] in ("quiet", "bursts", "at_limit")


def test_an_audit_is_compared_with_a_saved_one(fleet, viewer):
    assert_counts_are_the_printed_ones(fleet, viewer, "-n shop deploy/search", ["search"])
    viewer.report("-n", NAMESPACE, "deploy/search", "--save", "before")
    [row] = viewer.report("-n", NAMESPACE, "deploy/search", "--baseline", "before")["workloads"]
    assert (row["baseline"]["runtimes"], row["baseline"]["findings_removed"]) == (row["runtimes"], [])


def test_a_node_without_an_agent_is_missing(fleet, viewer):
    # The DaemonSet selects Linux nodes.
    spare = {"apiVersion": "v1", "kind": "Node",
             "metadata": {"name": "spare", "labels": {"kubernetes.io/os": "windows"}}}
    fleet.cluster.kubectl("create", "--filename=-", stdin=json.dumps(spare))
    try:
        audit = assert_counts_are_the_printed_ones(fleet, viewer, "-A")
    finally:
        fleet.cluster.kubectl("delete", "node", "spare")
    assert [(entry["node"], entry["reason"]) for entry in audit["missing"]] == [("spare", "no agent runs on it")]


def test_without_a_local_cpulens_an_agent_merges(fleet, make_user):
    admin = make_user("admin", has_cpulens=False)
    assert_counts_are_the_printed_ones(fleet, admin, "-A")
    assert admin.plugin("-A").returncode == 1


def test_with_no_way_to_merge_the_printed_command_gives_the_report(fleet, make_user):
    result = make_user("viewer", has_cpulens=False).plugin("-n", NAMESPACE, "deploy/search", "-o", "json")
    assert (result.returncode, result.stdout) == (2, "")
    elsewhere = make_user("colleague", has_cpulens=True).home / "bin"
    audit = subprocess.run(shlex.split(result.stderr.splitlines()[-1]), env={"PATH": str(elsewhere)},
                           capture_output=True, text=True, timeout=60)
    assert [row["workload"] for row in json.loads(audit.stdout)["workloads"]] == ["Deployment/search"]


def test_facts_hold_no_secret(fleet, viewer):
    assert "planted-in-options" in fleet.cluster.kubectl("logs", "--namespace", NAMESPACE, "vault")
    assert_counts_are_the_printed_ones(fleet, viewer, "-A")
    agent = fleet.agent["metadata"]["name"]
    path = f"/api/v1/namespaces/{AGENT_NAMESPACE}/pods/{agent}:{AGENT_PORT}/proxy/facts"
    facts = viewer.kubectl("get", "--raw", path)
    assert '"vault"' in facts.stdout and agent in facts.stdout, facts.stderr
    assert "planted-in" not in facts.stdout


def test_with_facts_turned_off_exec_records_under_the_same_filter(fleet, viewer, make_user):
    fleet.install_agent(rbac=RBAC, serveFacts=False, namespaces={"include": [NAMESPACE]})
    refused = viewer.plugin("-A")
    assert (refused.returncode, refused.stdout) == (2, "") and "/facts is turned off" in refused.stderr

    admin = make_user("admin", has_cpulens=True)
    assert_counts_are_the_printed_ones(fleet, admin, "-A")
    assert admin.plugin("-A", "--save=kept").returncode == 1
    recording = (admin.home / f"kept/node-{NODE}.json").read_text()
    assert '"vault"' in recording and "planted-in" not in recording
    assert fleet.agent["metadata"]["name"] not in recording
