"""A CronJob between two of its runs."""

import json
from pathlib import Path

from e2e.node import SETTLE_SECONDS, START_SECONDS, parse_reports
from e2e.user import RBAC
from support.processes import eventually

JOBS = ["--namespace", "jobs"]


def run_once(node):
    """Lets the CronJob start one run. Returns its pod, and the count that it printed. REQUIRES: it has no Job."""
    def suspend(state):
        node.cluster.kubectl("patch", "cronjob", *JOBS, "report", "--patch", json.dumps({"spec": {"suspend": state}}))

    def succeeded():
        [pod] = node.cluster.get("jobs", "pods")["items"]
        assert pod["status"]["phase"] == "Succeeded"
        return pod["metadata"]["name"]

    suspend(False)
    eventually(lambda: node.cluster.get("jobs", "jobs")["items"][0], SETTLE_SECONDS, pause=1)
    suspend(True)
    pod = eventually(succeeded, START_SECONDS, pause=5)
    return pod, parse_reports(node.cluster.kubectl("logs", *JOBS, pod))[-1].cpus


def test_a_cron_job_gets_its_patch_between_two_of_its_runs(empty_node, make_user):
    node = empty_node
    node.install_agent(rbac=RBAC, podAnnotations={"example.com/tests": "history"})
    node.cluster.kubectl("create", "namespace", "jobs")
    node.cluster.apply(Path(__file__).parent / "manifests/cron.yaml")
    viewer, admin = make_user("viewer", has_cpulens=True), make_user("admin", has_cpulens=False)
    pod, count = run_once(node)
    assert count > 1

    def assert_explained(user):
        [container] = user.report(*JOBS, pod, "--since=1h")["containers"]
        assert container["ended"] and container["load_history"]
        assert (container["workload"], container["runtimes"][0]["cpus"]) == ("CronJob/report", count)

    eventually(lambda: assert_explained(admin), SETTLE_SECONDS, pause=5)
    node.cluster.kubectl("delete", "jobs", *JOBS, "--all", "--cascade=foreground")
    node.replace_agent()
    for user in viewer, admin:
        assert_explained(user)
    assert not node.series().select("cpulens_container_info", pod=pod)

    now = viewer.plugin(*JOBS, "cronjob/report")
    assert now.returncode == 2 and "--since 24h" in now.stderr
    patch = viewer.plugin(*JOBS, "cronjob/report", "--since=24h", "-o", "patch")
    print(patch.stdout, viewer.plugin(*JOBS, pod, "--since=24h").stdout)
    assert patch.returncode == 1, patch.stderr
    node.cluster.kubectl("patch", "cronjob", *JOBS, "report", "--patch", patch.stdout)

    assert run_once(node)[1] == 1
    print(viewer.plugin(*JOBS, "cronjob/report", "--since=24h").stdout)
    [row] = viewer.report(*JOBS, "cronjob/report", "--since=24h")["workloads"]
    assert [(change["cpus_before"], change["cpus"]) for change in row["count_changes"]] == [(count, 1)]
    assert all(finding["superseded"] for finding in row["findings"] if finding["severity"] == "warning")
    assert "CronJob/report" in admin.plugin(*JOBS, "--since=24h", "-o", "html").stdout
