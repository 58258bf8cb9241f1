"""--cluster --publish against a real API server, as the chart's job. The agents are made up, behind its pod proxy."""

import json
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cluster.control_plane import AGENT_NAMESPACE
from fleet.made_up import day_recording, replica, with_past
from support.agent import BINARY, call
from support.processes import eventually, run

ADDRESSES = {"r1": "10.9.0.1", "r2": "10.9.0.2"}  # The pod proxy refuses loopback.
WORKLOADS = [f"app-{number:02}" for number in range(30)]
JOB = f"system:serviceaccount:{AGENT_NAMESPACE}:cpulens-reports"


class Agents(BaseHTTPRequestHandler):
    containers = {}  # By node. None stands for an agent that is not ready.

    def do_GET(self):
        address = self.connection.getsockname()[0]
        [node] = [name for name in ADDRESSES if ADDRESSES[name] == address]
        found = self.containers[node]
        self.send_response(503 if found is None else 200)
        self.end_headers()
        self.wfile.write(b"not ready" if found is None else day_recording(node, *found).encode())


def place(usage=1, limit=2, silent=None):
    containers = [with_past(replica(name, namespace="teams", limit=limit), [usage]) for name in WORKLOADS]
    Agents.containers = {"r1": containers[::2], "r2": containers[1::2]} | {silent: None}


class Job:
    def __init__(self, cluster):
        self.cluster = cluster
        token = cluster.directory / "job-token"
        token.write_text(cluster.kubectl("create", "token", "cpulens-reports", "--namespace", AGENT_NAMESPACE))
        cron_job = cluster.get(AGENT_NAMESPACE, "cronjob", "cpulens-reports")
        self.flags = [*cron_job["spec"]["jobTemplate"]["spec"]["template"]["spec"]["containers"][0]["args"],
                      f"--kube-api={cluster.url}", f"--kube-token-file={token}",
                      f"--kube-ca-file={cluster.authority.certificate}"]

    def run(self):
        done = call(*self.flags)
        assert done.returncode == 0 and "cannot" not in done.stderr, done.stderr

    def kill_after(self, audited, writes):
        before = len(self.writes(audited))
        with subprocess.Popen([BINARY, *self.flags, "--qps=30"], env={}) as process:
            eventually(lambda: self.writes(audited)[before + writes], 120, pause=0.05)
            process.kill()

    def writes(self, audited):
        return [event["verb"] for event in audited() if event["user"]["username"] == JOB
                and event["verb"] not in ("get", "list")]

    def reports(self):
        return {item["metadata"]["name"]: item for item in self.cluster.get("teams", "cpureports")["items"]}


@pytest.fixture(scope="module")
def fleet(cluster):
    def create(kind, namespace, name, labels=None, **spec):
        manifest = {"apiVersion": "v1", "kind": kind, "spec": spec,
                    "metadata": {"namespace": namespace, "name": name, "labels": labels}}
        cluster.kubectl("create", "--filename=-", stdin=json.dumps(manifest))

    cluster.install_chart({"reports": {"enabled": True}})
    cluster.kubectl("create", "namespace", "teams")
    for node, address in ADDRESSES.items():
        run("ip", "address", "add", address, "dev", "lo")
        create("Node", "", node)
        create("Pod", AGENT_NAMESPACE, f"agent-{node}", {"app.kubernetes.io/name": "cpulens"}, nodeName=node,
               serviceAccountName="cpulens", containers=[{"name": "cpulens", "image": "cpulens"}])
        cluster.kubectl("patch", "pod", f"agent-{node}", "--namespace", AGENT_NAMESPACE, "--subresource=status",
                        "--patch", json.dumps({"status": {"phase": "Running", "podIP": address}}))
    with ThreadingHTTPServer(("", 9977), Agents) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield Job(cluster)
        server.shutdown()
    cluster.install_chart({})


@pytest.fixture
def job(fleet):
    """With every report published."""
    place()
    eventually(fleet.run, 60)
    return fleet


def test_a_second_run_writes_nothing_whatever_the_load(job, audited):
    before = job.reports()
    assert sorted(before) == [f"deployment-{name}" for name in WORKLOADS]
    for usage in 1, 1.7:
        place(usage)
        job.run()
    assert (job.writes(audited), job.reports()) == ([], before)


def test_what_the_server_stores_compares_equal_after_an_hour(job, audited):
    job.cluster.kubectl("patch", "cpureport", "deployment-app-00", "--namespace=teams", "--type=merge",
                        "--patch", json.dumps({"report": {"updated": "2020-01-01T00:00:00Z"}}))
    job.run()
    assert job.writes(audited) == []
    place(usage=1.7)
    job.run()
    assert job.reports()["deployment-app-00"]["report"]["columns"]["used"] == "1.70"
    assert job.writes(audited) == ["update"]


def test_a_run_that_is_killed_half_way_loses_no_report(job, audited):
    def kept(reports):
        return {name: (item["metadata"]["uid"], item["report"]["first_seen"]) for name, item in reports.items()}

    def limits():
        return {item["report"]["columns"]["limit"] for item in job.reports().values()}

    before = job.reports()
    place(limit=3)
    job.kill_after(audited, 10)
    assert (kept(job.reports()), limits()) == (kept(before), {"2", "3"})
    job.run()
    assert (kept(job.reports()), limits()) == (kept(before), {"3"})


def test_a_node_that_does_not_answer_costs_no_report(job):
    before = job.reports()
    place(silent="r2")
    job.run()
    assert job.reports() == before
    Agents.containers["r1"] = []
    job.run()
    assert sorted(job.reports()) == sorted(before)[1::2]


def test_kubernetes_deletes_a_report_with_its_workload(job):
    job.cluster.kubectl("create", "deployment", "app-00", "--namespace=teams", "--image=app", "--replicas=0")
    job.run()
    job.cluster.kubectl("delete", "deployment", "app-00", "--namespace=teams")

    def is_gone():
        assert "deployment-app-00" not in job.reports()

    eventually(is_gone, 120)


def test_the_job_may_write_nothing_else_and_never_exec(job):
    rules = job.cluster.kubectl("auth", "can-i", "--list", "--no-headers", f"--as={JOB}", "-n", AGENT_NAMESPACE)
    writable = [line.split()[0] for line in rules.splitlines() if not line.endswith(("[get]", "[list]"))]
    assert [name for name in writable if not name.startswith("selfsubject")] == ["cpureports.cpulens.io"]
    assert "exec" not in rules


def test_through_kubectl_it_gives_the_same_audit(job):
    direct = call("--cluster", "--since=24h", "-o", "json", *job.flags[-3:])
    through = subprocess.run([BINARY, "--cluster", "--since=24h", "-o", "json", "--kubeconfig", job.cluster.kubeconfig],
                             capture_output=True, text=True, timeout=120, check=False)
    assert (through.returncode, through.stdout) == (1, direct.stdout), through.stderr


def test_with_kubectl_at_hand_an_exec_is_tried_as_the_same_account(job):
    place(silent="r2")
    done = call("--cluster", "-o", "json", *job.flags[-3:], env={name: os.environ[name] for name in ("PATH", "HOME")})
    [cause] = [one["reason"] for one in json.loads(done.stdout)["missing"] if one["node"] == "r2"]
    assert "not ready (503); agent-r2 by exec: " in cause and f'User "{JOB}" cannot' in cause
