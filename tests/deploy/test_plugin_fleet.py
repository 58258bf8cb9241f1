"""kubectl-cpulens with the real kubectl on a mock cluster, for each kind of user, with and without a local cpulens."""

import json
import os
import shlex
import signal
import tempfile
import threading
from pathlib import Path

import yaml

from fleet.made_up import audit, day_recording, replica, with_past
from plugin_case import PluginCase
from shipped import ROOT
from support.agent import call
from support.mock_cluster import FORBIDDEN, Answer, MockCluster
from support.processes import eventually

TURNED_OFF = Answer(404, "/facts is turned off by --no-facts\n")
RECORDINGS = {
    "n1": day_recording("n1", replica("web", "web-1"), replica("db", namespace="data"), replica("", "bare"),
                        replica("fine", pinned=2)),
    "n2": day_recording("n2", with_past(replica("gone"), [1], ended_hours_ago=2)),
    "n3": day_recording("n3", replica("web", "web-3"), replica("train", owner="RayCluster"))}


class FleetCase(PluginCase):
    kubectl = "wrapped-kubectl"

    def setUp(self):
        self.cluster = self.enterContext(MockCluster("/k8s/clusters/c-1" if self.has_cpulens else ""))
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = {"KUBECONFIG": str(self.cluster.write_kubeconfig(self.folder / "config")),
                            "KUBECACHEDIR": str(self.folder / "cache")}
        for node, text in RECORDINGS.items():
            self.cluster.add_agent(node, text)
        self.cluster.add("Node", "", "n4")
        for name, node, phase in [("web-1", "n1", "Running"), ("web-3", "n3", "Running"), ("web-4", "", "Pending"),
                                  ("web-5", "n2", "Succeeded")]:
            self.cluster.add_pod("shop", name, node, phase, owner="ReplicaSet/web-5d9", labels={"app": "web"})
        owner = [{"kind": "Deployment", "name": "web", "controller": True}]
        self.cluster.add("ReplicaSet", "shop", "web-5d9", {"ownerReferences": owner})
        self.cluster.add("Deployment", "shop", "web", spec={"selector": {"matchLabels": {"app": "web"}}})
        self.cluster.add("RayCluster", "shop", "train")

    def report(self, line):
        self.cluster.calls.clear()
        status, text = self.plugin(f"{line} -o json")
        self.assertEqual(status, 1, self.stderr)
        return json.loads(text)

    def rows(self, line):
        return {row["workload"]: row["replicas"] for row in self.report(line)["workloads"]}

    def publish(self):
        self.assertEqual(call("--cluster", "--publish", f"--kube-api={self.cluster.url}", "--qps=9999").returncode, 0)


class Audits:
    """What gives the same answer with and without a local cpulens."""

    def test_the_cluster(self):
        report = self.report("-A -n ignored --what-if cgroup=v2 --what-if=limit=3 --findings-only")
        expected = audit("--what-if=cgroup=v2,limit=3", "--findings-only", stdin="".join(RECORDINGS.values()))
        self.assertEqual(report["workloads"], expected["workloads"])
        self.assertEqual(report["missing"], [{"input": None, "node": "n4", "reason": "no agent runs on it"}])

    def test_only_the_nodes_of_the_pods_are_asked(self):
        for line, rows in {"deploy/web": {"Deployment/web": 2}, "shop/rayc/train": {"RayCluster/train": 1},
                           "-n shop deploy web": {"Deployment/web": 2}, "-Al app=web": {"Deployment/web": 2}}.items():
            self.assertEqual((self.rows(line), self.cluster.asked()), (rows, ["agent-n1", "agent-n3"]), line)
        self.assert_error(self.plugin("-n empty"), "add --since 24h")

    def test_what_is_deleted_is_looked_for_on_every_node(self):
        self.assertEqual(self.rows("Deployment/gone --since 3h"), {"Deployment/gone": 1})
        self.assertEqual([one["pod"] for one in self.report("gone-0 --since 3h")["containers"]], ["gone-0"])

    def test_exec_stands_in_with_the_agents_filters(self):
        self.files = {"may-exec": "", "agent-n1": RECORDINGS["n1"]}
        self.cluster.facts |= {"agent-n1": TURNED_OFF, "agent-n2": TURNED_OFF}
        self.cluster.objects["pods"]["sre", "agent-n1"]["spec"]["containers"][0]["args"] += [
            "--namespace-include=team-[ab]*", "--namespace-exclude", "x,y", "--findings-only"]
        self.assertEqual([one["node"] for one in self.report("-A --context c")["missing"]], ["n2", "n4"])
        [record] = [one for one in self.calls("--record") if "agent-n1" in one]
        self.assertEqual([record[0], *record[-4:]], ["--context=c", "--record", "-", "--namespace-include=team-[ab]*",
                                                     "--namespace-exclude=x,y"])

    def test_an_answer_that_is_empty_or_cut_short_is_missing(self):
        self.cluster.facts |= {"agent-n2": "", "agent-n3": RECORDINGS["n3"][:-40]}
        self.assertCountEqual([one["node"] for one in self.report("-A")["missing"]], ["n2", "n3", "n4"])

    def test_save_keeps_the_recordings_and_overwrites_nothing(self):
        saved = self.folder / "a b"
        self.assertEqual(self.report(f"-l app=web --save '{saved}'"), audit(saved))
        self.assertEqual({path.name: path.stat().st_mode & 0o777 for path in saved.iterdir()},
                         {"00-index.json": 0o600, "node-n1.json": 0o600, "node-n3.json": 0o600})
        self.assert_error(self.plugin(f"-A --save '{saved}'"), "empty folder")

    def test_a_lookalike_is_never_asked(self):
        self.cluster.add_agent("n9", "", namespace="tenant")
        self.assert_error(self.plugin("-n shop"), "sre and tenant")
        self.assertEqual((self.cluster.asked(), self.calls("--container=cpulens")), ([], []))

    def test_an_agent_that_hangs_is_missing_and_a_signal_leaves_nothing_behind(self):
        release = threading.Event()
        self.addCleanup(release.set)
        self.cluster.facts["agent-n2"] = lambda: release.wait() and ""
        for number in signal.SIGINT, signal.SIGTERM:
            self.cluster.calls.clear()
            process = self.start("-A --timeout 10m")
            eventually(lambda: self.assertIn("agent-n2", self.cluster.asked()), 60, 0.02)
            if number == signal.SIGTERM:
                process.send_signal(number)
            result = self.press_ctrl_c(process) if number == signal.SIGINT else self.end(process)
            self.assertEqual(result, (128 + number, ""))
        self.assertIn("n2", [one["node"] for one in self.report("-A --timeout 3s")["missing"]])
        release.set()


class ViewerWithCpulens(Audits, FleetCase):
    has_cpulens = True

    def test_kubectl_only_logs_in(self):
        self.report("-A")
        self.assertEqual([one[0] for one in self.calls()], ["proxy"])

    def test_a_baseline(self):
        self.report(f"deploy/web --save {self.folder}/before")
        [row] = self.report(f"deploy/web --baseline {self.folder}/before")["workloads"]
        self.assertEqual(row["baseline"]["replicas"], 2)

    def test_one_pod_needs_no_exec(self):
        self.assertEqual([one["pod"] for one in self.report("web-3 -c app")["containers"]], ["web-3"])
        self.assertNotIn("Forbidden", self.stderr)

    def test_a_credential_helper_can_talk_to_the_user_and_runs_once_if_it_fails(self):
        config = json.loads((self.folder / "config").read_text())
        config["clusters"][0]["cluster"]["server"] = self.cluster.url.replace("http:", "https:")
        config["contexts"][0]["context"]["user"] = "u"
        config["users"] = [{"name": "u", "user": {"exec": {
            "apiVersion": "client.authentication.k8s.io/v1", "interactiveMode": "Never", "command": "/bin/sh",
            "args": ["-c", "echo open the login page >&2; exit 7"]}}}]
        (self.folder / "config").write_text(json.dumps(config))
        done = call("--cluster", env=self.environment | {"PATH": str(ROOT / "build/tools/kubectl/bin")})
        self.assertEqual((done.returncode, done.stderr.count("open the login page")), (2, 1), done.stderr)
        self.assertRegex(done.stderr, "cpulens: cannot list the agents: .*exit code 7")

    def test_kubectl_ends_when_cpulens_is_killed(self):
        release = threading.Event()
        self.addCleanup(release.set)
        self.cluster.facts["agent-n2"] = lambda: release.wait() and ""
        process = self.start("-A --timeout 10m")
        eventually(lambda: self.assertIn("agent-n2", self.cluster.asked()), 60, 0.02)
        [cpulens] = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(int(cpulens), signal.SIGKILL)
        self.assertEqual(self.end(process), (2, ""))
        self.assert_no_process_is_left(f"FAKE={self.fake}")

    def test_kubectls_own_errors_reach_the_user(self):
        self.assert_error(self.plugin("-A --context nowhere"), '"nowhere"')


class AdministratorWithoutCpulens(Audits, FleetCase):
    files = {"may-exec": ""}

    def test_a_baseline_gets_the_command_for_later(self):
        self.assert_error(self.plugin(f"-A --baseline {self.folder}"), f"--baseline={self.folder}")


class ViewerWithoutCpulens(FleetCase):
    def setUp(self):
        super().setUp()
        self.cluster.intercept = lambda one: FORBIDDEN if one.resource == "pods/exec" else None

    def test_it_reads_the_reports(self):
        self.publish()
        self.assertEqual((len(self.rows("-A")), self.cluster.asked()), (4, []))

    def test_without_reports_it_saves_the_recordings_and_gives_the_command(self):
        del self.cluster.objects["cpureports"]
        self.assert_error(self.plugin("-n shop -c app"), "the recordings are saved")
        self.assert_error(self.plugin("-n shop -o json"), "reports.enabled")
        program, *arguments = shlex.split(self.stderr.splitlines()[-1])
        self.assertEqual((program, len(json.loads(call(*arguments).stdout)["workloads"])), ("cpulens", 4))


class Team(FleetCase):
    def setUp(self):
        super().setUp()
        self.cluster.add("Deployment", "shop", "fine")
        self.publish()
        self.cluster.intercept = lambda one: None if one.namespace == "shop" else FORBIDDEN

    def test_it_gets_its_own_namespace_and_no_other(self):
        status, text = self.plugin("-n shop")
        self.assertEqual((status, [line.split()[0] for line in text.splitlines()]),
                         (1, ["NAME", "deployment-web", "pod-bare", "raycluster-train"]))
        self.assertEqual(self.rows("-n shop"), {"Deployment/web": 2, "Pod/bare": 1, "RayCluster/train": 1})
        for line in "-n data", "-A", "data/deploy/db":
            self.assert_error(self.plugin(line), "Forbidden")

    def test_the_commands_of_the_alerts_give_the_reason_with_or_without_cpulens(self):
        for self.has_cpulens in False, True:
            for line in "-n shop web-1", "-n shop Deployment/web --since 24h", "deploy/web":
                status, text = self.plugin(line)
                self.assertEqual(status, 1, self.stderr)
                self.assertRegex(text, r"(?s)deployment-web.*Container app: exceeds_limit \(warning\).*\nFix: ")
                self.assertNotIn("pod-bare", text)

    def test_a_static_pod_has_the_report_of_its_kind_and_a_namesake_has_not(self):
        self.cluster.intercept = lambda one: None
        self.cluster.facts["agent-n1"] = day_recording("n1", replica("", "etcd-n1", obstacle="static_pod"))
        self.publish()
        self.cluster.intercept = lambda one: None if one.namespace == "shop" else FORBIDDEN
        for name in "etcd-n1", "etcd-backup":
            self.cluster.add_pod("shop", name, "n1")
        self.assertEqual(self.rows("etcd-n1"), {"Pod/etcd-*": 1})
        self.assertEqual(self.plugin("etcd-backup"), (0, ""))

    def test_a_patch(self):
        status, text = self.plugin("-n shop -o patch")
        self.assertEqual((status, [one["metadata"]["name"] for one in yaml.safe_load_all(text)][0]), (1, "web"))
        self.assertIn("# No patch for Pod/bare in shop", text)

    def test_a_healthy_workload_passes_and_a_mistyped_one_does_not(self):
        self.assertEqual([self.plugin(f"deploy/fine {flag}") for flag in ("", "--strict")], [(0, ""), (3, "")])
        self.assert_error(self.plugin("deploy/typo"), "does not exist")

    def test_what_a_report_cannot_answer_is_refused(self):
        for option in "--what-if limit=2", "-c app", "-l app=web", "-o html":
            self.assert_error(self.plugin(f"-n shop {option}"), "the published reports will not do")
