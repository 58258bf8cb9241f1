"""From an old release's chart and image to these, with what its agent has stored."""

import json
import os
import subprocess
from pathlib import Path

from cluster.control_plane import AGENT_NAMESPACE, CHART
from e2e.node import NAMESPACE, SETTLE_SECONDS, VALUES
from support.processes import eventually, run


def in_agent(node, *args):
    return ["kubectl", f"--kubeconfig={node.cluster.kubeconfig}", "exec", "--namespace", AGENT_NAMESPACE,
            node.agent["metadata"]["name"], "--", "cpulens", *args]


def inspect(command, pod):
    result = subprocess.run([*command, f"--inspect={NAMESPACE}/{pod}", "--output=json"], capture_output=True, text=True)
    assert result.stdout, result.stderr
    [container] = json.loads(result.stdout)["containers"]
    assert result.returncode == any(finding["severity"] == "warning" for finding in container["findings"])
    return container


def what_it_saw(node, pod):
    series = node.series()
    container = inspect(in_agent(node), pod)
    return {"start": series.value("cpulens_runtime_start_cpus", pod=pod, basis="observed"),
            "now": series.value("cpulens_runtime_cpus", pod=pod),
            "changes": series.value("cpulens_runtime_cpu_changes_total", pod=pod),
            "workload": container["workload"], "template": container["template"],
            "history": [(moment["time"], moment["quota_cpus"], moment["seen_live"]) for moment in container["history"]]}


def test_an_upgrade_keeps_all_that_the_old_agent_saw(empty_node):
    node, cluster = empty_node, empty_node.cluster
    cluster.helm("uninstall", "cpulens", "--ignore-not-found", "--wait")
    cluster.install_chart(VALUES | {"image": VALUES["image"] | {"tag": "e2e-release"},
                                    "state": {"hostPath": "/run/cpulens-release"}},
                          Path(os.environ["LAB"]) / "release/deploy/helm/cpulens")
    node.wait_for_new_agent()
    assert node.series().value("cpulens_build_info", version="0.1.0") == 1
    node.start_pods("upgrade.yaml", "veteran")
    pod = node.pod("veteran")
    # On cgroup v1, Go 1.25 does not find its quota.
    start, now = (2, 4) if node.cgroup == "v2" else (6, 6)

    def await_seen(limit, count):
        def check():
            seen = what_it_saw(node, pod)
            assert (seen["start"], seen["now"], seen["changes"]) == (start, count, int(start != count))
            assert (seen["workload"], seen["history"][-1][1]) == ("Deployment/veteran", limit)
            assert seen["template"] == {"request_cpus": 0.1, "limit_cpus": 2}
            return seen
        return eventually(check, SETTLE_SECONDS, pause=3)

    await_seen(2, start)
    node.resize(pod, limit="4")
    before = await_seen(4, now)

    def has_printed_both():
        printed = node.reports(pod)
        assert (printed[0].cpus, printed[-1].cpus) == (start, now)
    eventually(has_printed_both, SETTLE_SECONDS, pause=3)
    recording = cluster.directory / "release.json"
    recording.write_text(run(*in_agent(node, "--record", "-")))

    node.save_agent_log()
    # With this flag the new chart gets none of its own defaults.
    cluster.helm("upgrade", "cpulens", CHART, "--reuse-values", "--set", "image.tag=e2e")
    node.wait_for_new_agent()
    assert node.series().value("cpulens_build_info", version=(CHART.parents[2] / "VERSION").read_text().strip()) == 1
    assert await_seen(4, now) == before
    assert node.series().value("cpulens_state_file_ok") == 1
    assert node.series().total("cpulens_kube_api_requests_total", code="403") == 0

    # The second agent has only the converted files.
    node.replace_agent()
    assert await_seen(4, now) == before

    [runtime] = inspect([os.environ["CPULENS"], "--replay", recording], pod)["runtimes"]
    assert (runtime["cpus_at_start"], runtime["start_basis"], runtime["cpus"]) == (start, "observed", now)
