"""The binary still has each released name. Each is used or seen in real output, but for a few flags in --help."""

import json
import re
import sys
import tempfile
import unittest
from pathlib import Path

from fleet.made_up import day_recording, recording as made_up_recording, replica, with_past
from support.agent import Agent, call
from support.images import Layout, layer
from support.mock_cluster import MockCluster
from support.processes import Server, run
from support.recordings import node_flags, root_flags, unpack_node
from support.released import RELEASED
from support.series import Series
from support.workloads import container, workload

PLUGIN = Path(__file__).resolve().parents[2] / "deploy/kubectl-cpulens"
API_SERVER = Path(__file__).resolve().parents[1] / "support/api_server.py"


def key_paths(value, above=""):
    """Every key of a document, as in ".containers.cgroup.path". Arrays add nothing to a path."""
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, above)}
    if isinstance(value, dict):
        return {path for key, item in value.items() for path in (f"{above}.{key}", *key_paths(item, f"{above}.{key}"))}
    return set()


def report(*arguments):
    done = call(*arguments, "--output=json")
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def disturb(recording):
    """Gives node-b what no recording has: a garbled file, an unenforced limit, a CPU more, and what is ignored."""
    paths = {entry["pod"]: entry["cgroup"]["path"] for entry in report("--list", *root_flags(recording))["containers"]}
    for pod, quota in {"idle": "garbled", "billing": "1600000"}.items():
        Path(f"{recording}/root/sys/fs/cgroup/cpu,cpuacct{paths[pod]}/cpu.cfs_quota_us").write_text(quota)
    (recording / "root/sys/devices/system/cpu/online").write_text("0-8\n")
    pods = json.loads((recording / "api/pods.json").read_text())
    for name, note in {"etl": "true", "ignite-1000m": "whole_node"}.items():
        [ignored] = [pod for pod in pods["items"] if pod["metadata"]["name"] == name]
        ignored["metadata"].setdefault("annotations", {})["cpulens/ignore"] = note
    (recording / "api/pods.json").write_text(json.dumps(pods))


def rare_containers():
    """A count that is not the rule's, a pool of no runtime, one that spins, a container outside its pod's quota,
    two throttled ones, and a healthy one."""
    tuned, pool, outside = replica("tuned"), replica("pool", cpus=48), replica("outside", limit=None)
    tuned["facts"]["runtimes"][0]["sighting"]["observed"] = {"cpus": 3}
    pool["facts"].update(runtimes=[], pools=[{"name": "worker", "size": 48}])
    outside["facts"]["starter"] = {"container": "dind", "quota": {"quota_us": 100000}}
    spinning = replica("spinning", used=2)
    spinning["facts"]["spins"] = [{"spinner": "libgomp", "workers": 1, "cpus": 1000, "percent": 50}]
    throttled = [replica(f"uses-{used}", runtime="go@1.25.1", throttled=1, used=used) for used in (1, 2)]
    return made_up_recording("n1", tuned, pool, outside, spinning, *throttled,
                             replica("a", runtime="go@1.25.1", namespace="healthy"))


def last_day():
    """A workload with a warning, a job that has ended, a rollout that changed a count, and an unwatched hour."""
    day = json.loads(day_recording(
        "n1", with_past(replica("web"), [1, 1], [0.5]),
        with_past(replica("report", owner="CronJob"), [2], ended_hours_ago=2),
        with_past(replica("tuned", "tuned-old"), [1], ended_hours_ago=0.25),
        with_past(replica("tuned", runtime="go@1.25.1"), [1, 1, 1]), watched_hours=3))
    watched, hour = day["coverage"]["watched"], 3600_000_000
    watched.insert(0, {"from": watched[0]["from"] - 2 * hour, "to": watched[0]["from"] - hour})
    return json.dumps(day)


class Binary(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.directory = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="cpulens-released-")))
        cls.v2 = unpack_node("node-a", cls.directory)
        cls.v1 = unpack_node("node-b", cls.directory)
        disturb(cls.v1)
        (cls.v1 / "token").write_text("token")
        call("--record", cls.v1 / "facts.json", *node_flags(cls.v1))
        (cls.v1 / "app.yaml").write_text(json.dumps(workload()))
        (cls.v1 / "rare.json").write_text(rare_containers())
        limits = {"kind": "LimitRange", "spec": {"limits": [{"type": "Container", "default": {"cpu": "3"}}]}}
        (cls.v1 / "more.json").write_text(json.dumps([limits, workload(container("own/app", resources={})), {}]))
        (cls.v1 / "day.json").write_text(last_day())
        (cls.v1 / "checked.json").write_text(json.dumps(report("--check", cls.v1 / "app.yaml")))
        (cls.v1 / "own.yaml").write_text(json.dumps(workload(container("own/app:1"))))
        images = Layout(cls.v1 / "images")
        images.name(images.manifest([layer({"app": Path("/usr/bin/sleep")})], Cmd=["/app"]), "own/app:1")
        for name, content in RELEASED["config"].items():
            (cls.v1 / name).write_text(json.dumps(content))

    def assert_none_missing(self, released, found):
        self.assertTrue(released)
        self.assertEqual(sorted(set(released) - set(found)), [], "these released names are gone")

    def start_agent(self, *arguments, env=None):
        agent = Agent(self.directory / "agent.log", *arguments, env=env)
        self.addCleanup(agent.kill)
        agent.wait_until_ready()
        return agent

    def start_api(self):
        """Returns the flags for a client of it, and its log."""
        server = Server(Path(tempfile.mkdtemp(dir=self.directory), "log"), sys.executable, API_SERVER, self.v1)
        self.addCleanup(server.kill)
        port = server.wait_until(lambda: re.findall(r"^(\d+)\n", server.log.read_text())[0], 60, pause=0.02)
        return [f"--kube-api=http://127.0.0.1:{port}", "--node-name=node-b"], server.log

    def start_cluster(self):
        """Returns the flag for a client of it, and the cluster."""
        cluster = self.enterContext(MockCluster())
        cluster.add_agent("n1", last_day())
        cluster.add_pod("shop", "web-0", "n1", labels={"app": "web"})
        cluster.add("Deployment", "shop", "web", spec={"selector": {"matchLabels": {"app": "web"}}})
        return f"--kube-api={cluster.url}", cluster

    def words(self, line):
        return [word.replace("$NODE", str(self.v1)) for word in line.split()]

    def test_flags_of_calls(self):
        api = self.start_cluster()[0]
        for line in RELEASED["flags"]["calls"] + [f"{line} {api}" for line in RELEASED["flags"]["cluster"]]:
            with self.subTest(line):
                done = call(*self.words(line))
                self.assertIn(done.returncode, (0, 1), done.stderr)
                self.assertTrue(done.stdout)

    def test_flags_that_are_only_listed(self):
        self.assert_none_missing(RELEASED["flags"]["listed"], re.findall(r"^  (--\S+)", call("--help").stdout, re.M))

    def test_flags_of_the_plugin(self):
        for flag in RELEASED["flags"]["plugin"]:
            with self.subTest(flag):
                self.assertTrue(run(PLUGIN, flag, "--help"))

    def test_flags_of_the_agent(self):
        agent = self.start_agent(*self.words(" ".join(RELEASED["flags"]["agent"])), *self.start_api()[0])
        self.assertEqual(agent.stop(), 0)

    def test_environment_variables(self):
        variables = {flag: variable for variable, flag in RELEASED["environment"].items()}

        def error(flag, value, *others):
            return call("--list", *others, env={variables.pop(flag): value}).stderr
        self.assertIn("no-such-root", error("--root", f"{self.directory}/no-such-root"))
        self.assertIn("no-such-cgroup", error("--cgroup-root", "/no-such-cgroup", *root_flags(self.v1)))
        self.assertIn("soon", error("--read-timeout", "soon", *root_flags(self.v1)))
        for flag in "--units", "--no-read-memory":
            self.assertIn(flag, error(flag, "maybe", *root_flags(self.v1)))
        self.assertIn("no-such-folder",
                      error("--denied-user-file", f"{self.directory}/no-such-folder/user", *root_flags(self.v1)))
        scrape = call("--once", *root_flags(self.v1), env={variables.pop("--node-name"): "named"}).stdout
        self.assertIn('node="named"', scrape)

        for env, asks in ({}, True), ({variables.pop("--no-kube-owners"): "true"}, False):
            flags, log = self.start_api()
            call("--list", *root_flags(self.v1), *flags, env=env)
            self.assertIn("/pods", log.read_text())
            self.assertEqual("/replicasets/" in log.read_text(), asks)

        api, cluster = self.start_cluster()
        call("--cluster", api, env={variables.pop("--agent-namespace"): "named"})
        self.assertIn("named", [one.namespace for one in cluster.calls])

        state = self.directory / "state-from-the-environment"
        self.start_agent(f"--root={self.v1}/root", env={variables.pop("--state-dir"): str(state)}).stop()
        self.assertTrue((state / "state.jsonl.gz").exists())
        self.assertEqual(variables, {}, "nothing checks these")

    def test_the_config_file(self):
        done = call("--check", "own.yaml", "--output=json", cwd=self.v1)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual([runtime["name"] for checked in json.loads(done.stdout)["containers"]
                          for runtime in checked["runtimes"]], ["go"])

    def test_exit_codes(self):
        for status, lines in RELEASED["exit_codes"].items():
            for line in lines:
                with self.subTest(line):
                    self.assertEqual(call(*self.words(line)).returncode, status)

    def test_json_keys(self):
        node = [*node_flags(self.v1), "--slot-cpus=1"]
        inspections = [["--inspect", pod, *node] for pod in ("search", "idle", "billing")]
        rare = ["--replay", self.v1 / "rare.json"]
        day = [self.v1 / "day.json", "--since=24h"]
        calls = {"--list": [["--list", *node], ["--list", *rare]],
                 "--inspect": [*inspections, ["--inspect=pool", *rare]],
                 "--what-if": [["--list", *flags, "--what-if=request=1"] for flags in (node, rare)],
                 "--list --since": [["--list", "--replay", *day]],
                 "--predict": [["--predict=jvm@8u212", "--limit=2"]],
                 "--check": [["--check", self.v1 / "app.yaml", self.v1 / "more.json"],
                             self.words("--check $NODE/app.yaml --baseline=$NODE/checked.json"),
                             self.words("--check $NODE/own.yaml --images=$NODE/images")],
                 "--audit --since": [["--audit", *day]],
                 "--audit --baseline": [self.words("--audit $NODE/day.json --baseline $NODE/rare.json")],
                 "--audit": [["--audit", self.v1 / "facts.json", self.v1 / "absent", "--what-if=request=1"]]}
        for name, keys in RELEASED["json"].items():
            with self.subTest(name):
                self.assert_none_missing(key_paths(keys), key_paths([report(*words) for words in calls[name]]))

    def test_load_states(self):
        containers = report("--list", "--replay", self.v1 / "rare.json")["containers"]
        self.assert_none_missing(RELEASED["load_states"], [each["load"]["state"] for each in containers])

    def test_a_published_report(self):
        released = RELEASED["cpu_report"]
        api, cluster = self.start_cluster()
        done = call("--cluster", "--publish", api)
        self.assertEqual(done.returncode, 0, done.stderr)
        published = cluster.objects[released["names"]["plural"]]["shop", "deployment-web"]
        self.assert_none_missing(released["labels"], published["metadata"]["labels"])
        self.assert_none_missing(key_paths(released["report"]), key_paths(published["report"]))

    def test_edits(self):
        predictions = ["jvm@11.0.15 --limit=2", "nginx --limit=2", "envoy@1.36.2 --limit=2", "jvm@21.0.2",
                       "jvm@21.0.2 --limit=2 --env=_JAVA_OPTIONS=-XX:ActiveProcessorCount=8"]
        owners = [*(report("--predict", *words.split()) for words in predictions),
                  *report("--check", self.v1 / "more.json")["containers"],
                  *report("--list", *node_flags(self.v2))["containers"]]
        self.assert_none_missing([(kind, key) for kind, keys in RELEASED["edits"].items() for key in keys],
                                 [(edit["kind"], key) for owner in owners for finding in owner["findings"]
                                  for edit in finding["edits"] for key in edit])

    def test_finding_kinds(self):
        reports = [report("--list", *node_flags(recording)) for recording in (self.v1, self.v2)]
        reports.append(report("--list", "--replay", self.v1 / "rare.json"))
        owners = [owner for each in reports for owner in (each["node"], *each["containers"])]
        owners.append(report("--predict=jvm@21.0.2", "--limit=4", "--affinity=0"))
        owners.append(report("--predict=erlang@27.3.4", "--limit=4", "--arg=+S 1:1 +stbt db"))
        self.assert_none_missing(RELEASED["findings"],
                                 [finding["kind"] for owner in owners for finding in owner["findings"]])

    def test_routes(self):
        agent = self.start_agent(*node_flags(self.v1))
        for route in RELEASED["routes"]:
            with self.subTest(route):
                self.assertTrue(agent.get(route))

    def test_series_and_their_labels(self):
        with_api = self.start_agent(*root_flags(self.v1), *self.start_api()[0])
        samples = with_api.scrape_when(lambda series: series.select("cpulens_node_cpus", kind="capacity")).samples
        samples += self.start_agent(*node_flags(self.v2)).scrape().samples
        samples += Series.parse(call("--once", "--replay", self.v1 / "rare.json").stdout).samples
        self.assert_none_missing(
            [f"{name}{{{label}}}" for group in RELEASED["series"] for name, labels in group["names"].items()
             for label in group["labels"] + labels],
            [f"{sample.name}{{{label}}}" for sample in samples for label in sample.labels])
