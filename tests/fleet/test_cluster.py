"""--cluster against a stand-in for the API server. tests/deploy has it through kubectl."""

import json
import os
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

from fleet.made_up import audit, day_recording, names, recording, replica, with_past
from support.agent import BINARY, SANITIZERS, call
from support.mock_cluster import FORBIDDEN, Answer, MockCluster, refusal

TURNED_OFF = Answer(404, "/facts is turned off by --no-facts\n")
DROPPED = refusal(503, "ServiceUnavailable", "error trying to reach service: dial tcp: i/o timeout")
# It answers an exec from the file that has the agent's name, and logs its arguments and its kubeconfig.
KUBECTL = """#!/bin/sh
cd "${0%/*}"
echo "$*" | cut -d' ' -f2- >>calls
cat "${1#*=}" >config
[ ! -e "$4.hangs" ] || exec sleep 60
[ -e "$4" ] && exec cat "$4"
printf 'E0105 10:00:00.0 a line of the log\\nError from server (Forbidden): no \\033exec\\n' >&2
exit 1
"""


class ClusterCase(unittest.TestCase):
    def setUp(self):
        self.cluster = self.enterContext(MockCluster())
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = {}

    def call(self, *flags):
        return call("--cluster", f"--kube-api={self.cluster.url}", "--qps=9999", *flags, env=self.environment)

    def refuse(self, answer=FORBIDDEN, **fields):
        self.cluster.intercept = lambda one: answer if fields.items() <= one._asdict().items() else None


class Collecting(ClusterCase):
    def setUp(self):
        super().setUp()
        self.cluster.page_size = 2
        self.recordings = {"n1": recording("n1", replica("web", "web-1"), replica("db", namespace="data")),
                           "n2": recording("n2", replica("api", throttled=0.3)),
                           "n3": recording("n3", replica("web", "web-3"), replica("web", "canary"))}
        for node, text in self.recordings.items():
            self.cluster.add_agent(node, text)
        for name, node, phase in [("web-1", "n1", "Running"), ("web-3", "n3", "Running"), ("web-4", "", "Pending"),
                                  ("web-5", "n2", "Succeeded")]:
            self.cluster.add_pod("shop", name, node, phase, labels={"app": "web"})
        self.cluster.add("Deployment", "shop", "web", spec={"selector": {"matchLabels": {"app": "web"}}})

    def report(self, *flags):
        self.cluster.calls.clear()
        done = self.call("-o", "json", *flags)
        self.assertIn(done.returncode, (0, 1), done.stderr)
        self.stderr = done.stderr
        return json.loads(done.stdout)

    def missing(self, *flags):
        return {one["node"]: one["reason"] for one in self.report(*flags)["missing"]}

    def assert_error(self, flags, message):
        done = self.call(*flags.split())
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn(message, done.stderr)

    def give_kubectl(self, **recordings):
        (self.folder / "kubectl").write_text(KUBECTL)
        (self.folder / "kubectl").chmod(0o755)
        for node, text in recordings.items():
            (self.folder / f"agent-{node}").write_text(text)
        self.environment["PATH"] = f"{self.folder}:/usr/bin:/bin"

    def execs(self):
        return (self.folder / "calls").read_text().splitlines()

    def grow(self, facts, nodes):
        for node in nodes:
            self.cluster.add_agent(node, facts)

    def test_it_gives_what_an_audit_of_the_recordings_gives(self):
        for flags in [], ["--what-if=limit=16"], ["--findings-only", "-c", "app"], ["--namespace-exclude=data"]:
            self.assertEqual(self.report(*flags), audit(*flags, stdin="".join(self.recordings.values())))
        self.assertEqual(self.stderr.splitlines(), ["cpulens: asked 0 of 3 nodes: 0 answered, 0 missing",
                                                    "cpulens: asked 3 of 3 nodes: 3 answered, 0 missing"])
        self.assertEqual((self.call().returncode, self.cluster.writes()), (1, []))

    def test_progress_on_a_terminal_is_one_line(self):
        screen, terminal = os.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        subprocess.run([BINARY, "--cluster", f"--kube-api={self.cluster.url}"], stdout=subprocess.DEVNULL,
                       stderr=terminal, env=SANITIZERS, timeout=120, check=False)
        shown = b""
        while not shown.endswith(b"\n"):
            shown += os.read(screen, 4096)
        self.assertEqual(shown.count(b"\n"), 1)
        self.assertTrue(shown.endswith(b"\rcpulens: asked 3 of 3 nodes: 3 answered, 0 missing\r\n"), shown)

    def test_only_the_nodes_of_the_pods_are_asked(self):
        for flags, replicas in [("-n shop", 3), ("-n shop --workload deploy/web", 3), ("-l app=web", 2)]:
            [row] = self.report(*flags.split())["workloads"]
            self.assertEqual((row["replicas"], self.cluster.asked()), (replicas, ["agent-n1", "agent-n3"]), flags)

    def test_with_since_every_node_is_asked_for_its_history(self):
        self.cluster.facts["agent-n2"] = day_recording("n2", with_past(replica("gone"), [1], ended_hours_ago=2))
        self.assertEqual(names(self.report("-n", "shop", "--workload=deploy/gone", "--since=1d")), ["gone"])
        self.assertEqual([one.query for one in self.cluster.calls if one.resource == "pods/proxy"],
                         3 * [{"since": "24h"}])

    def test_what_the_user_may_not_read_widens_the_search(self):
        for fields, asked in [({"resource": "deployments"}, 2), ({"resource": "pods", "namespace": "shop"}, 3)]:
            self.refuse(**fields)
            self.assertEqual(names(self.report("-n", "shop", "--workload=deploy/web")), ["web"])
            self.assertEqual(len(self.cluster.asked()), asked)
        self.refuse(resource="nodes")
        self.assertEqual(len(self.report()["nodes"]), 3)
        self.assertIn("a node that has no agent goes unnoticed", self.stderr)

    def test_one_pod_is_explained_from_its_node_or_from_any_once_it_is_deleted(self):
        [container] = self.report("--inspect=shop/web-3")["containers"]
        self.assertEqual((container["pod"], self.cluster.asked(), self.stderr), ("web-3", ["agent-n3"], ""))
        self.cluster.facts["agent-n2"] = day_recording("n2", with_past(replica("gone"), [1], ended_hours_ago=2))
        self.assertTrue(self.report("--inspect=gone-0", "-n", "shop", "--since=3h")["containers"][0]["ended"])
        self.assert_error("--inspect=shop/gone-0", "add --since 24h")
        self.assert_error("--inspect=shop/never --since=3h", "no agent reports a pod shop/never")

    def test_errors_name_their_cause_before_any_node_is_asked(self):
        for flags, message in [("-n empty", "no pod is running in namespace empty"), ("-l a=b", "with a=b"),
                               ("-n shop --workload deploy/x", "cannot get deploy/x"),
                               ("--agent-namespace shop", "no cpulens agent in namespace shop"),
                               ("--inspect web-1", "takes NAMESPACE/POD"), ("--audit -", "give only one of"),
                               ("--publish -l a=b", "--selector cannot go with --cluster --publish"),
                               ("--context eu", "cannot go with --kube-api"), ("--timeout soon", "like 10s or 2m"),
                               (f"--save {self.folder.parent}", "is not empty")]:
            self.assert_error(flags, message)
        self.refuse(resource="pods")
        self.assert_error("", "kubectl get cpureports")
        self.refuse(Answer(200, "<html>"), resource="nodes")
        self.assert_error("", "cannot list the nodes: the answer cannot be used")
        self.assertEqual(self.cluster.asked(), [])
        self.assertIn("needs kubectl on the PATH", call("--cluster").stderr)
        self.assertIn("--publish goes with --cluster", call("--publish").stderr)

    def test_a_lookalike_is_never_asked(self):
        self.cluster.add_agent("n9", recording("n9", replica("fake")), namespace="tenant")
        self.assert_error("-n shop", "in both sre and tenant")
        self.environment["CPULENS_NAMESPACE"] = "sre"
        self.assertEqual(self.missing(), {"n9": "no agent runs on it"})

    def test_each_missing_node_has_its_cause(self):
        release = threading.Event()
        self.addCleanup(release.set)
        self.cluster.add("Node", "", "bare")
        self.cluster.add_agent("new", "", phase="Pending")
        self.cluster.add_agent("tls", "")["spec"]["containers"].append({"name": "kube-rbac-proxy"})
        for node, facts in {"off": TURNED_OFF, "torn": self.recordings["n1"][:-9], "empty": "",
                            "slow": lambda: release.wait() and "", "odd": Answer(500, "a\x1b[31m\nb")}.items():
            self.cluster.add_agent(node, facts)
        causes = {node: cause.removeprefix(f"agent-{node} by the pod proxy: ")
                  for node, cause in self.missing("--timeout=2").items()}
        self.assertRegex(causes.pop("torn"), "^its answer is no whole recording: ")
        self.assertEqual(causes, {
            "bare": "no agent runs on it", "new": "its agent agent-new is Pending", "slow": "timed out after 2s",
            "tls": "agent-tls is behind kube-rbac-proxy, and exec needs kubectl on the PATH", "odd": "a?[31m (500)",
            "off": "/facts is turned off by --no-facts (404)",
            "empty": "its answer is no whole recording: it is empty"})

    def test_in_a_rollout_the_second_agent_stands_in(self):
        for node in "n1", "n2":
            self.cluster.add_agent(node, self.recordings[node], f"a-old-{node}",
                                   deletionTimestamp="2026-01-05T10:00:00Z")
        self.cluster.facts["agent-n2"] = TURNED_OFF
        self.assertEqual((self.missing(), self.cluster.asked()), ({}, ["a-old-n2", "agent-n1", "agent-n2", "agent-n3"]))

    def test_a_slow_agent_holds_up_no_other(self):
        last = threading.Event()
        self.cluster.facts["agent-n1"] = lambda: last.wait(60) and self.recordings["n1"]
        self.cluster.facts["agent-n3"] = lambda: last.set() or self.recordings["n3"]
        self.assertEqual(self.missing("--parallel=2"), {})

    def test_exec_stands_in_with_the_agents_filters_and_the_same_server(self):
        self.give_kubectl(n1=self.recordings["n1"])
        self.cluster.facts |= {"agent-n1": TURNED_OFF, "agent-n2": TURNED_OFF, "agent-n3": TURNED_OFF}
        (self.folder / "agent-n3.hangs").touch()
        self.cluster.objects["pods"]["sre", "agent-n1"]["spec"]["containers"][0]["args"] += [
            "--namespace-include=team-[ab]*", "--namespace-exclude", "x,y", "--findings-only"]
        causes = {node: cause.partition("; ")[2] for node, cause in self.missing("--since=1h", "--timeout=2s").items()}
        self.assertEqual(causes, {"n2": "agent-n2 by exec: Error from server (Forbidden): no ?exec",
                                  "n3": "agent-n3 by exec: timed out after 2s"})
        self.assertIn("exec --namespace=sre agent-n1 --container=cpulens -- /usr/bin/cpulens --record - --since=1h "
                      "--namespace-include=team-[ab]* --namespace-exclude=x,y", self.execs())
        self.assertIn(self.cluster.url, (self.folder / "config").read_text())

    def test_exec_goes_first_once_only_it_works(self):
        nodes = ["n1", "n2", "n3", "n4", "n5"]
        self.grow(DROPPED, nodes)
        self.give_kubectl(**{node: recording(node, replica("web", node)) for node in nodes})
        self.assertEqual((self.missing("--parallel=1"), len(self.cluster.asked())), ({}, 3))

    def test_a_route_that_times_out_everywhere_is_given_up_but_not_for_a_dead_pool(self):
        self.grow(DROPPED, (f"dead-{number}" for number in range(16)))
        self.assertEqual(len(self.report("--parallel=1")["nodes"]), 3)
        self.grow(DROPPED, ["n1", "n2", "n3"])
        self.cluster.calls.clear()
        self.assert_error("--parallel=1", "and 9 more\ncpulens: no node gave a recording")
        self.assertEqual(len(self.cluster.asked()), 16)

    def test_a_429_holds_back_every_request_for_as_long_as_it_asks(self):
        self.cluster.intercept = lambda one: (refusal(429, "TooManyRequests", Retry_After="2")
                                              if self.cluster.asked() == ["agent-n1"] else None)
        self.assertEqual(self.missing("--parallel=1"), {})
        refused, following = [one.moment for one in self.cluster.calls if one.resource == "pods/proxy"][:2]
        self.assertGreaterEqual(following - refused, 2)

    def test_a_list_goes_on_after_a_failure_and_after_its_snapshot_has_expired(self):
        faults = [Answer(410, json.dumps({"kind": "Status", "metadata": {"continue": "/n2"}})), DROPPED]
        self.cluster.add("Node", "", "n4")
        self.cluster.intercept = lambda one: faults.pop() if one.query.get("continue") == "/n2" and faults else None
        self.assertEqual((self.missing(), faults), ({"n4": "no agent runs on it"}, []))

    def test_a_saved_folder_is_private_and_gives_the_same_report(self):
        self.cluster.add_pod("shop", "web-9", "n9", labels={"app": "web"})
        saved = self.folder / "new/a b"
        report = self.report("-l", "app=web", "--save", str(saved))
        self.assertEqual((report, len(report["missing"])), (audit(saved), 1))
        self.assertEqual({path.name: path.stat().st_mode & 0o777 for path in [saved, *saved.iterdir()]},
                         {"a b": 0o700, "00-index.json": 0o600, "node-n1.json": 0o600, "node-n3.json": 0o600})
        [row] = self.report("-l", "app=web", "--baseline", str(saved))["workloads"]
        self.assertEqual(row["baseline"]["replicas"], 2)
