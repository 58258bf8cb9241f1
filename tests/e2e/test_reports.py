"""The chart's job publishes, and a team with the role `view` in one namespace reads. It adds pods, so it runs last."""

import json
from pathlib import Path

import pytest

from cluster.control_plane import AGENT_NAMESPACE
from e2e.node import NAMESPACE, SETTLE_SECONDS, START_SECONDS, Node, parse_reports
from support.processes import eventually

TEAM = ["--namespace", "team"]
REPORT = "deployment-basket"


def run_job(node: Node, name: str) -> str:
    """Returns its log."""
    where = ["--namespace", AGENT_NAMESPACE]
    node.cluster.kubectl("create", "job", name, *where, "--from=cronjob/cpulens-reports")

    def ended():
        status = node.cluster.get(AGENT_NAMESPACE, "job", name)["status"]
        assert status.get("succeeded") or status.get("failed")
        return status

    status = eventually(ended, START_SECONDS, pause=2)
    log = node.cluster.kubectl("logs", *where, f"job/{name}")
    node.cluster.kubectl("delete", "job", name, *where, "--cascade=foreground")
    assert status.get("succeeded"), log
    return log


def printed_counts(node: Node) -> list[int]:
    pods = [pod["metadata"]["name"] for pod in node.cluster.get("team", "pods")["items"]]
    return [parse_reports(node.cluster.kubectl("logs", *TEAM, pod))[-1].cpus for pod in pods]


@pytest.fixture(scope="module")
def published(node: Node) -> Node:
    # Only the test starts the job: February has no 30th.
    node.install_agent(reports={"enabled": True, "schedule": "0 0 30 2 *", "extraArgs": ["--timeout=4m"]},
                       podAnnotations={"example.com/tests": "reports"})
    node.cluster.apply(Path(__file__).parent / "manifests/team.yaml")
    eventually(lambda: printed_counts(node)[0], START_SECONDS, pause=5)

    def has_patch():
        print(run_job(node, "first"))
        assert node.cluster.get("team", "cpureport", REPORT)["report"]["patch"]

    eventually(has_patch, SETTLE_SECONDS, pause=5)
    return node


def test_a_team_sees_its_own_namespace_and_is_refused_another(published, make_user):
    team = make_user("team", has_cpulens=False)
    [count] = printed_counts(published)
    table = team.plugin(*TEAM)
    print(table.stdout, table.stderr)
    assert table.returncode == 1
    titles, row = (line.split() for line in team.kubectl("get", "cpureports", *TEAM).stdout.splitlines())
    assert titles == ["NAME", "WORKLOAD", "CONTAINER", "PODS", "RUNTIME", "COUNT", "LIMIT", "USED", "THROT", "STALL",
                      "STATE", "HARM", "FINDINGS", "SEEN"]
    assert row[:4] + row[6:8] == [REPORT, "Deployment/basket", "app", "1", str(count), "1"]
    assert table.stdout.split()[:len(titles) + 8] == titles + row[:8]

    pod = published.cluster.get("team", "pods")["items"][0]["metadata"]["name"]
    explained = team.plugin(*TEAM, pod)
    print(explained.stdout)
    assert explained.returncode == 1 and "exceeds_limit (warning)" in explained.stdout

    assert published.cluster.get(NAMESPACE, "cpureports")["items"]
    for refused in (team.plugin("-n", NAMESPACE), team.plugin("-A"), team.kubectl("get", "cpureports", "-n", NAMESPACE),
                    team.kubectl("delete", "cpureport", *TEAM, REPORT)):
        assert refused.returncode and not refused.stdout and "orbidden" in refused.stderr


def test_its_patch_applies_and_ends_the_report(published, make_user):
    patch = make_user("team", has_cpulens=False).plugin(*TEAM, "deploy/basket", "-o", "patch")
    print(patch.stdout)
    assert patch.returncode == 1, patch.stderr
    published.cluster.kubectl("patch", "deployment", "basket", *TEAM, f"--patch={patch.stdout}")

    def fixed():
        assert printed_counts(published) == [1]

    eventually(fixed, START_SECONDS, pause=5)

    def has_no_warning():
        print(run_job(published, "second"))
        reports = published.cluster.get("team", "cpureports")["items"]
        assert "exceeds_limit" not in json.dumps(reports)

    eventually(has_no_warning, SETTLE_SECONDS, pause=5)
