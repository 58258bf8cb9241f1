"""kubectl-cpulens on many nodes. Its PATH has the fakes, and only the programs that the audit guide names."""

import http.server
import json
import os
import pty
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
import unittest
import urllib.parse
from pathlib import Path

from shipped import ROOT
from support.processes import eventually
from test_plugin import write_answers

HERE = Path(__file__).resolve().parent
PROGRAMS = ["bash", "cat", "cp", "mkdir", "mktemp", "mv", "rm", "sleep", "tail"]
RECORDING = '{"cpulens_document":"recording","from":"@AGENT@"}\n'
FORBIDDEN = ("", 'Error from server (Forbidden): pods "a1" is forbidden', 1)
NOT_FOUND = ("", "Error from server (NotFound): the server could not find the requested resource", 1)
DROPPED = ("", "Error from server (ServiceUnavailable): error trying to reach service: dial tcp: i/o timeout", 1)
HANG = ("", "", "hang")


def lines(*rows):
    return "".join(f"{row}\n" for row in rows), "", 0


def agent(name, node, home="sre", phase="Running", leaving="", ready="True", containers="cpulens", args=()):
    return "|".join([home, name, phase, leaving, ready, node, containers, json.dumps(args, separators=(",", ":"))])


def fleet(size):
    numbers = range(1, size + 1)
    return {"nodes": lines(*(f"node/n{i}" for i in numbers)),
            "agents": lines(*(agent(f"a{i}", f"n{i}") for i in numbers))}


ANSWERS = fleet(3) | {
    "pods": lines("shop|web-1|n1|Running", "shop|web-2|n1|Running", "shop|web-3|n3|Pending", "shop|web-4||Pending",
                  "shop|web-5|n2|Succeeded"),
    "pod": ("", 'Error from server (NotFound): namespaces "deploy" not found', 1),
    "workload": lines('shop|Deployment|{"app":"web","a.b/c":"d"}|'),
    "proxy": (RECORDING, "", 0), "record": FORBIDDEN, "merge": FORBIDDEN, "exec": FORBIDDEN,
    "help": ("--audit --baseline --replay --since html", "", 0), "local": ("report", "", 0)}
NO_LOCAL = {"help": ("", "", 126)}


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


class Case(unittest.TestCase):
    def start(self, line, answers=None, kubectl=HERE / "fake-kubectl", stderr=subprocess.PIPE):
        self.fake = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for folder in "bin", "tmp", "current":
            (self.fake / folder).mkdir()
        programs = {name: shutil.which(name) for name in PROGRAMS}
        for name, program in (programs | {"kubectl": kubectl, "cpulens": HERE / "fake-cpulens"}).items():
            (self.fake / "bin" / name).symlink_to(program)
        write_answers(self.fake, ANSWERS | (answers or {}))
        environment = {"PATH": self.fake / "bin", "FAKE": self.fake, "HOME": self.fake, "TMPDIR": self.fake / "tmp"}
        process = self.enterContext(subprocess.Popen(
            [ROOT / "deploy/kubectl-cpulens", *shlex.split(line)], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=stderr, text=True, cwd=self.fake / "current", env=environment,
            # A test that runs in the background would pass on that it ignores Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)))
        self.addCleanup(process.terminate)
        return process

    def end(self, process):
        """Returns its status and output, once it has left nothing behind."""
        stdout, self.stderr = process.communicate(timeout=60)
        self.assertEqual(list((self.fake / "tmp").iterdir()), [])
        eventually(lambda: self.assertEqual(list(filter(is_running, self.read("hanging").split())), []), 30, 0.02)
        return process.returncode, stdout

    def plugin(self, line, answers=None, **options):
        return self.end(self.start(line, answers, **options))

    def read(self, name):
        return (self.fake / name).read_text() if (self.fake / name).exists() else ""

    def calls(self, word):
        return [call for call in (line.split("\t") for line in self.read("calls").splitlines()) if word in call]

    def options(self):
        return self.read("arguments").splitlines()[2:]

    def index(self):
        return json.loads(self.read("input").splitlines()[0])

    def missing(self):
        return {entry["node"]: entry["reason"] for entry in self.index()["missing"]}

    def merged(self):
        """The agents whose recordings were merged."""
        return sorted(json.loads(line)["from"] for line in self.read("input").splitlines()[1:])

    def assert_error(self, result, message):
        self.assertEqual(result, (2, ""))
        self.assertIn(message, self.stderr)


class Scope(Case):
    def test_the_cluster_needs_no_exec(self):
        result = self.plugin("-Aojson -n ignored -c app --what-if cgroup=v2 --what-if=limit=2 --findings-only --strict "
                             "--context eu")
        self.assertEqual(result, (0, "report"))
        self.assertEqual(self.options(), ["--output=json", "--container=app", "--what-if=cgroup=v2",
                                          "--what-if=limit=2", "--findings-only", "--strict"])
        self.assertEqual(self.index(), {"cpulens_document": "index", "format": 1, "missing": []})
        self.assertEqual(self.merged(), ["a1", "a2", "a3"])
        self.assertIn(["--context=eu", "get", "--raw", "/api/v1/namespaces/sre/pods/a2:9977/proxy/facts"],
                      self.calls("--raw"))
        self.assertEqual((self.calls("exec"), len(self.calls("--context=eu"))), ([], 5))
        self.assertEqual(self.stderr.splitlines()[-1], "kubectl-cpulens: asked 3 of 3 nodes: 3 answered, 0 missing")
        self.assertNotIn("\r", self.stderr)

    def test_a_namespace_asks_only_the_nodes_of_its_pods(self):
        self.plugin("-n shop")
        self.assertEqual(self.calls("pods")[0][:-1], ["get", "pods", "--namespace=shop"])
        self.assertEqual((self.merged(), self.options()), (["a1", "a3"], ["--namespace=shop"]))
        self.assertNotIn("pods", self.index())

    def test_a_selector_names_its_pods_in_the_index(self):
        for line, scope, options in [("-lapp=web", [], ["--namespace=shop"]),
                                     ("-nshop --selector app=web", ["--namespace=shop"], ["--namespace=shop"]),
                                     ("-Al app=web", ["--all-namespaces"], [])]:
            self.plugin(line)
            self.assertEqual(self.calls("pods")[0][:-1], ["get", "pods", *scope, "--selector=app=web"])
            self.assertEqual(self.index()["pods"], ["shop/web-1", "shop/web-2", "shop/web-3"])
            self.assertEqual((self.merged(), self.options()), (["a1", "a3"], options))

    def test_ways_to_name_a_workload(self):
        for line, tries_a_pod in [("deploy/web", True), ("-n shop deploy/web", False), ("shop/deploy/web", False),
                                  ("deployments.apps/web", False), ("deploy web", False)]:
            with self.subTest(line):
                self.assertEqual(self.plugin(line, {"pods": lines("shop|web-1|n1|Running")}), (0, "report"))
                self.assertEqual(len(self.calls("pod")), tries_a_pod)
                self.assertEqual(self.calls("pods")[0][2:-1], ["--namespace=shop", "--selector=app=web,a.b/c=d"])
                self.assertEqual(self.options(), ["--namespace=shop", "--workload=Deployment/web"])
                self.assertNotIn("NotFound", self.stderr)

    def test_what_the_caller_may_not_read_widens_the_search(self):
        self.plugin("RayCluster/web", {"workload": FORBIDDEN})
        self.assertEqual(self.options(), ["--namespace=shop", "--workload=RayCluster/web"])
        self.plugin("-n shop", {"pods": FORBIDDEN, "nodes": FORBIDDEN})
        self.assertEqual((self.merged(), self.options()), (["a1", "a2", "a3"], ["--namespace=shop"]))
        self.assertIn("a node that has no agent goes unnoticed", self.stderr)

    def test_failures_never_look_like_a_warning(self):
        lookalike = lines(agent("a1", "n1"), agent("x", "n2", home="tenant"))
        for line, answers, message in [
            ("-A", {"nodes": ("", "Unable to connect", 1)}, "Unable to connect"),
            ("-A", {"agents": FORBIDDEN}, "pass --agent-namespace"),
            ("-A", {"agents": lines()}, "no cpulens agent"),
            ("-n shop", {"agents": lookalike}, "in both sre and tenant"),
            ("-n shop", {"pods": lines()}, "no pod is running in namespace shop"),
            ("-l a=b", {"pods": FORBIDDEN}, "you may not list pods"),
            ("deploy/x", {"workload": NOT_FOUND}, "no pod x in a namespace deploy, and kubectl cannot get deploy/x"),
        ]:
            with self.subTest(message):
                self.assert_error(self.plugin(line, answers), message)
                self.assertEqual(self.calls("--raw") + self.calls("exec"), [])


class Since(Case):
    GONE = ("", 'Error from server (NotFound): "x" not found', 1)

    def test_every_node_is_asked_for_its_history_by_either_route(self):
        answers = {"proxy-a2": NOT_FOUND, "record": (RECORDING, "", 0), "pods": lines(),
                   "workload": lines("shop|CronJob||")}
        for line, options in [("-n shop cj/report", ["--workload=CronJob/report"]), ("-n shop", [])]:
            self.assertEqual(self.plugin(f"{line} --since 24h -o html", answers), (0, "report"))
            self.assertEqual(self.merged(), ["a1", "a2", "a3"])
            self.assertEqual(self.options(), ["--since=24h", "--output=html", "--namespace=shop", *options])
            self.assertIn(["get", "--raw", "/api/v1/namespaces/sre/pods/a1:9977/proxy/facts?since=24h"],
                          self.calls("--raw"))
            self.assertEqual(self.calls("exec")[0][-3:], ["--record", "-", "--since=24h"])

    def test_a_deleted_workload_or_pod_is_looked_for_in_the_contexts_namespace(self):
        answers = {"pod": self.GONE, "workload": self.GONE, "config": ("team", "", 0)}
        self.assertEqual(self.plugin("Job/x --since 1h", answers), (0, "report"))
        self.assertEqual(self.options(), ["--since=1h", "--namespace=team", "--workload=Job/x"])
        self.assertEqual(self.plugin("x --since 1h", answers), (0, "report"))
        self.assertEqual(self.read("arguments").splitlines()[0], "--replay")
        self.assertEqual(self.options()[:4], ["--since=1h", "--inspect=team/x", "--node-name", ""])

    def test_a_selector_includes_the_pods_that_have_finished(self):
        self.plugin("-n shop -l app=web --since 2h30m")
        self.assertIn("shop/web-5", self.index()["pods"])
        self.assertIn("labels of deleted pods are not known", self.stderr)

    def test_a_target_that_has_no_running_pod_suggests_it(self):
        for line, answers in [("-n shop x", {"pod": self.GONE}), ("-n shop x", {"pod": ("shop|n1|Succeeded", "", 0)}),
                              ("-n shop Job/x", {"workload": self.GONE}), ("-n shop cj/x", {"pods": lines()})]:
            self.assert_error(self.plugin(line, answers), "add --since 24h")

    def test_a_time_that_no_agent_keeps_is_refused_at_once(self):
        for time in "25h", "2d", "24", "0s", "1h&x=y":
            self.assert_error(self.plugin(f"-A --since '{time}'"), "from 1s to 24h")
            self.assertEqual(self.read("calls"), "")


class Fetching(Case):
    @classmethod
    def setUpClass(cls):
        """Starts the one call that has to wait, so that the other tests run meanwhile."""
        agents = lines(agent("a1", "n1"), agent("a2", "n2", containers="cpulens kube-rbac-proxy"))
        cls.waiting = Case()
        cls.addClassCleanup(cls.waiting.doCleanups)
        cls.call = cls.waiting.start("-A --timeout 1s", fleet(2) | {
            "agents": agents, "proxy": HANG, "record-a2": HANG})

    def test_time_runs_out_on_either_route(self):
        self.waiting.assert_error(self.waiting.end(self.call), "no node gave a recording")
        self.assertIn("node n1: a1 by the pod proxy: timed out after 1s; a1 by exec: ", self.waiting.stderr)
        self.assertIn("node n2: a2 by exec: timed out after 1s", self.waiting.stderr)

    def test_each_missing_node_has_its_cause(self):
        agents = [agent(f"a{i}", f"n{i}") for i in (1, 4, 5, 6, 7)] + [agent("a3", "n3", phase="Pending")]
        self.assertEqual(self.plugin("-A", fleet(7) | {
            "agents": lines(*agents), "proxy-a4": (RECORDING[:-3], "", 0), "proxy-a5": ('{"other":1}\n', "", 0),
            "proxy-a6": NOT_FOUND, "proxy-a7": ("", 'error: "a\\b"\t\x1b[31mé', 1)}), (0, "report"))
        refused = "by exec: Error from server (Forbidden): pods 'a1' is forbidden"
        self.assertEqual(self.merged(), ["a1"])
        self.assertEqual(self.missing(), {
            "n2": "no agent runs on it", "n3": "its agent a3 is Pending",
            "n4": f"a4 by the pod proxy: its answer is no whole recording; a4 {refused}",
            "n5": f"a5 by the pod proxy: its answer is no whole recording; a5 {refused}",
            "n6": f"a6 by the pod proxy: /facts is turned off (404); a6 {refused}",
            "n7": f"a7 by the pod proxy: error: 'a b'??[31m??; a7 {refused}"})

    def test_exec_repeats_the_namespace_filters_and_skips_the_proxy_behind_kube_rbac_proxy(self):
        args = ["--interval=10s", "--namespace-include=team-[ab]*", "--namespace-exclude", "x,y", "--findings-only"]
        self.plugin("-A", fleet(1) | {"record": (RECORDING, "", 0), "agents": lines(
            agent("a1", "n1", containers="cpulens kube-rbac-proxy", args=args))})
        self.assertEqual(self.calls("exec"), [[
            "exec", "--namespace=sre", "a1", "--container=cpulens", "--", "/usr/bin/cpulens", "--record", "-",
            "--namespace-include=team-[ab]*", "--namespace-exclude=x,y"]])
        self.assertEqual((self.merged(), self.calls("--raw")), (["a1"], []))

    def test_in_a_rollout_the_second_agent_stands_in(self):
        agents = [agent(f"old{i}", f"n{i}", leaving="2026-01-05T10:00:00Z") for i in (1, 2)]
        agents += [agent(f"new{i}", f"n{i}") for i in (1, 2)]
        self.plugin("-A", fleet(2) | {"agents": lines(*agents), "proxy-new2": NOT_FOUND})
        self.assertEqual((self.merged(), self.missing()), (["new1", "old2"], {}))

    def test_a_slow_agent_holds_up_no_other(self):
        self.plugin("-A --parallel 2", fleet(5) | {"proxy-a1": (RECORDING, "", "after asked-a5")})
        self.assertEqual((len(self.merged()), self.missing()), (5, {}))

    def test_exec_goes_first_once_only_it_works(self):
        self.plugin("-A --parallel 1", fleet(5) | {"proxy": DROPPED, "record": (RECORDING, "", 0)})
        self.assertEqual((len(self.merged()), len(self.calls("--raw"))), (5, 3))

    def test_a_proxy_that_times_out_everywhere_is_given_up(self):
        self.assert_error(self.plugin("-A --parallel 4", fleet(22) | {"proxy": DROPPED}), "and 12 more nodes")
        self.assertIn(len(self.calls("--raw")), range(16, 20))

    def test_a_dead_pool_of_nodes_does_not_cost_the_others(self):
        dead = [f"dead{i}" for i in range(16)]
        agents = lines(*(agent(name, name) for name in [*dead, "live1", "live2"]))
        self.plugin("-A --parallel 1", {"nodes": lines(), "agents": agents, "proxy": DROPPED,
                                        "proxy-live1": ANSWERS["proxy"], "proxy-live2": ANSWERS["proxy"]})
        self.assertEqual((self.merged(), set(self.missing())), (["live1", "live2"], set(dead)))

    def test_a_signal_ends_its_children(self):
        for number in signal.SIGINT, signal.SIGTERM:
            process = self.start("-A", {"proxy": HANG})
            eventually(lambda: self.assertEqual(len(self.read("hanging").split()), 6), 30, 0.02)
            process.send_signal(number)
            self.assertEqual(self.end(process), (128 + number, ""))

    def test_progress_on_a_terminal_is_one_line(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        self.assertEqual(self.plugin("-A", stderr=terminal), (0, "report"))
        shown = b""
        while not shown.endswith(b"\n"):
            shown += os.read(screen, 4096)
        self.assertEqual(shown.count(b"\n"), 1)
        self.assertTrue(shown.endswith(b"\rkubectl-cpulens: asked 3 of 3 nodes: 3 answered, 0 missing\r\n"), shown)


class Merging(Case):
    def test_the_local_status_passes_through(self):
        for status in 1, 3:
            self.assertEqual(self.plugin("-A --strict", {"local": ("report", "", status)}), (status, "report"))

    def test_without_a_local_audit_an_agent_that_answered_merges(self):
        result = self.plugin("-A -o json --parallel 1", {
            "help": ("--inspect", "", 0), "proxy-a1": NOT_FOUND, "merge-a2": ("half a rep", "error: lost", 1),
            "merge-a3": ("report", "command terminated with exit code 1", 1)})
        self.assertEqual(result, (1, "report"))
        self.assertEqual(self.calls("-i")[-1], ["exec", "-i", "--namespace=sre", "a3", "--container=cpulens", "--",
                                                "/usr/bin/cpulens", "--audit", "-", "--output=json"])
        self.assertEqual((list(self.missing()), self.merged()), (["n1"], ["a2", "a3"]))

    def test_with_no_way_to_merge_it_saves_and_gives_the_command(self):
        killed = ("half", "command terminated with exit code 137", 137)
        for answers in NO_LOCAL, NO_LOCAL | {"merge": killed}, {"local": ("", "", 139)}:
            self.assert_error(self.plugin("-n shop --what-if \"env=A=it's $x\"", answers), "are saved in")
            [saved] = (self.fake / "current").iterdir()
            self.assertEqual(shlex.split(self.stderr.splitlines()[-1]),
                             ["cpulens", "--audit", str(saved), "--what-if=env=A=it's $x", "--namespace=shop"])
            self.assertEqual({path.name: path.stat().st_mode & 0o777 for path in saved.iterdir()},
                             {"00-index.json": 0o600, "node-n1.json": 0o600, "node-n3.json": 0o600})
            self.assertEqual(saved.stat().st_mode & 0o777, 0o700)
            self.assertLessEqual(len(self.calls("-i")), 1)

    def test_save_keeps_the_recordings_and_overwrites_nothing(self):
        self.assertEqual(self.plugin("-A --save 'a b'"), (0, "report"))
        saved, merged = self.fake / "current/a b", self.read("input")
        self.assert_error(self.plugin(f"-A --save '{saved}'"), "is not empty")
        self.assertEqual("".join(path.read_text() for path in sorted(saved.iterdir())), merged)


class Baseline(Case):
    def setUp(self):
        self.before = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" before")))
        (self.before / "node-n1.json").write_text(RECORDING)

    def test_it_reaches_the_local_cpulens_and_goes_with_save(self):
        file = self.before / "node-n1.json"
        result = self.plugin(f"deploy/web --baseline '{self.before}' '--baseline={file}' --baseline - --save after")
        self.assertEqual((result, self.calls("pod")), ((0, "report"), []))
        self.assertEqual(self.options(), [f"--baseline={self.before}", f"--baseline={file}", "--baseline=-",
                                          "--namespace=shop", "--workload=Deployment/web"])
        self.assertEqual(len(list((self.fake / "current/after").iterdir())), 3)

    def test_no_report_leaves_out_the_comparison(self):
        for answers in NO_LOCAL, {"help": ("--audit --replay", "", 0)}:
            self.assert_error(self.plugin(f"-A --baseline '{self.before}'", answers | {"merge": ("report", "", 0)}),
                              "the comparison needs a cpulens with --baseline on your PATH")
            [saved] = (self.fake / "current").iterdir()
            self.assertEqual(shlex.split(self.stderr.splitlines()[-1]),
                             ["cpulens", "--audit", str(saved), f"--baseline={self.before}"])
            self.assertEqual(len(list(saved.iterdir())), 4)

    def test_an_audit_is_not_compared_with_itself(self):
        for folder, message in (".", "the baseline . is an empty folder"), ("new", "cannot read the baseline new"):
            self.assert_error(self.plugin(f"-A --save {folder} --baseline {folder}"), message)
            self.assertEqual(self.read("calls"), "")


class OnePodWithoutExec(Case):
    ANSWERS = {"pod": ("shop|n1|Running", "", 0), "agents": lines("sre|a1|Running||True")}

    def test_replays_the_nodes_recording(self):
        self.assertEqual(self.plugin("shop/x -c app", self.ANSWERS | {"local": ("report", "", 1)}), (1, "report"))
        self.assertEqual(self.read("arguments").split(), ["--replay", "-", "--container=app", "--inspect=shop/x"])
        self.assertEqual((self.read("input"), self.stderr), (RECORDING.replace("@AGENT@", "a1"), ""))

    def test_says_what_it_lacks(self):
        self.assert_error(self.plugin("shop/x", self.ANSWERS | NO_LOCAL), "a cpulens with --replay on your PATH")
        self.assert_error(self.plugin("shop/x", self.ANSWERS | {"proxy": NOT_FOUND}), "/facts is turned off")
        self.assertIn("pods/exec", self.stderr)


class RealKubectl(Case):
    """The output formats that the plugin asks for, against a stand-in for the API server."""

    def serve(self, routes):
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                url = urllib.parse.urlsplit(self.path)
                found = routes.get(" ".join([url.path, *urllib.parse.parse_qs(url.query).get("labelSelector", [])]))
                self.send_response(200 if found else 404)
                self.send_header("Content-Type", "application/json" if found else "text/plain")
                self.end_headers()
                self.wfile.write(json.dumps(found, separators=(",", ":")).encode() + b"\n" if found else b"not found")

            def log_message(self, *_):
                pass

        server = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        self.addCleanup(server.shutdown)
        config = self.enterContext(tempfile.NamedTemporaryFile("w"))
        json.dump({
            "current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c", "namespace": "shop"}}],
            "clusters": [{"name": "c", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}]}, config)
        config.flush()
        return config.name

    def test_a_workloads_nodes_and_agents_are_found(self):
        def pods(home, *placed):
            return {"apiVersion": "v1", "kind": "PodList", "items": [
                {"metadata": {"namespace": home, "name": name}, "status": {"phase": "Running"},
                 "spec": {"nodeName": node, "containers": [{"name": "cpulens", "args": ["a\nother|x|Running|||n2"]}]}}
                for name, node in placed]}

        def resource(kind):
            return {"kind": "APIResourceList", "resources": [
                {"name": f"{kind.lower()}s", "singularName": kind.lower(), "kind": kind, "namespaced": True}]}

        version = {"groupVersion": "apps/v1", "version": "v1"}
        config = self.serve({
            "/api": {"versions": ["v1"]}, "/apis": {"groups": [{"name": "apps", "versions": [version]}]},
            "/api/v1": resource("Pod"), "/apis/apps/v1": resource("Deployment"),
            "/apis/apps/v1/namespaces/shop/deployments/web": {
                "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"namespace": "shop", "name": "web"},
                "spec": {"selector": {"matchLabels": {"a.b/c": "d", "app": "web"}}}},
            "/api/v1/namespaces/shop/pods a.b/c=d,app=web": pods("shop", ("web-1", "n1"), ("web-2", "n2")),
            "/api/v1/pods app.kubernetes.io/name=cpulens": pods("sre", ("a1", "n1"), ("a3", "n3")),
            "/api/v1/namespaces/sre/pods/a1:9977/proxy/facts": {"cpulens_document": "recording", "from": "a1"}})
        result = self.plugin(f"deployment/web --kubeconfig {config}", kubectl=ROOT / "build/tools/kubectl/bin/kubectl")
        self.assertEqual(result, (0, "report"), self.stderr)
        self.assertEqual(self.options(), ["--namespace=shop", "--workload=Deployment/web"])
        self.assertEqual((self.merged(), self.missing()), (["a1"], {"n2": "no agent runs on it"}))
