"""--record, /facts and --replay, on the recorded nodes."""

import csv
import gzip
import json
import re
import resource
import signal
import subprocess
import tempfile
import unittest
import urllib.error
import urllib.request
from pathlib import Path

from fleet.made_up import audit, recording, replica
from support.agent import BINARY, SANITIZERS, Agent, call
from support.recordings import node_flags, unpack_node
from support.workloads import check, container, variables, warnings, workload

STORED = Path(__file__).resolve().parents[1] / "data/recordings"
SECRET = "hunter2"
CALLS = ["--list", "--list -ojson --slot-cpus=2", "--list -opatch", "--once",
         "--list -ojson --what-if=cgroup=v2,node-cpus=96,version=jvm@21.0.9",
         "--list -ojson --what-if=request=2,limit=2",
         "--list -ojson -n shop --what-if=weight-formula=quadratic,env=JAVA_TOOL_OPTIONS=-XX:ActiveProcessorCount=3"]


def timeless(done):
    """Each call reads the node at another time."""
    return done.returncode, re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z|^cpulens_(last_scan_t|scan_duration).*", "", done.stdout,
                                   flags=re.M)


def pods_of(facts):
    return {one["facts"]["identity"]["pod"] for one in json.loads(facts)["containers"]}


class Recordings(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.file = self.folder / "node.json"

    def serve(self, node, *flags):
        """Its state is its own, or a later call would measure the load from the agent's samples."""
        agent = Agent(self.folder / "log", *node_flags(node), f"--state-dir={self.folder}/own", "--interval=1h", *flags)
        self.addCleanup(agent.kill)
        agent.wait_until_ready()
        return agent

    def edit_pods(self, node, edit):
        pods = json.loads((node / "api/pods.json").read_text())
        for pod in pods["items"]:
            edit(pod)
        (node / "api/pods.json").write_text(json.dumps(pods))

    def test_each_recorded_node_replays_to_the_same_answers(self):
        for name in "node-a", "node-a-runc14", "node-b":
            node = unpack_node(name, self.folder)
            self.assertEqual(call(*node_flags(node), "--record", self.file).returncode, 0)
            first, *_, last = json.loads(self.file.read_text())["containers"]
            for line in [*CALLS, f"--inspect=pid:{first['pids'][-1]}", f"--inspect={last['facts']['identity']['pod']}"]:
                with self.subTest(f"{name} {line}"):
                    live = timeless(call(*node_flags(node), *line.split()))
                    self.assertLess(live[0], 2)
                    self.assertEqual(timeless(call("--replay", self.file, "--root=/absent", *line.split())), live)

    def test_the_agent_serves_the_same_facts(self):
        node = unpack_node("node-a", self.folder)
        listed = call("--replay=-", "--list", "-ojson", stdin=self.serve(node).get("/facts"))
        self.assertEqual(timeless(listed), timeless(call(*node_flags(node), "--list", "-ojson")))

    def test_facts_follow_changes(self):
        node = unpack_node("node-a-runc14", self.folder)
        agent = self.serve(node, "--interval=1s")
        first = json.loads(agent.get("/facts"))["containers"][0]
        Path(f"{node}/root/sys/fs/cgroup{first['facts']['cgroup_path']}/cpu.max").write_text("12345 100000\n")

        def has_followed():
            request = urllib.request.Request(f"http://{agent.address}/facts", headers={"Accept-Encoding": "gzip"})
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
                assert b'"quota_us":12345' in gzip.decompress(answer.read())

        agent.wait_until(has_followed, 60, pause=0.05)

    def test_facts_can_be_turned_off(self):
        agent = self.serve(unpack_node("node-b", self.folder), "--no-facts")
        with self.assertRaisesRegex(urllib.error.HTTPError, "404"):
            agent.get("/facts")

    def test_the_namespace_filters_hold_and_change_no_answer(self):
        node = unpack_node("node-a", self.folder)
        filters = ["--namespace-include=s*,web", "--namespace-exclude=shop,web", "--findings-only"]
        question = ["--inspect=deploy/search", "-ojson", "--what-if=request=3,limit=3"]
        for facts in call(*node_flags(node), "--record=-", *filters).stdout, self.serve(node, *filters).get("/facts"):
            self.assertEqual([pod.split("-")[0] for pod in pods_of(facts)], ["search"])
            self.assertNotRegex(facts, "shop|ignite|frontend")
            self.assertEqual(timeless(call("--replay=-", *question, stdin=facts)),
                             timeless(call(*node_flags(node), *question)))

    def test_a_secret_in_environments_and_pod_specs_is_in_no_recording(self):
        node = unpack_node("node-a", self.folder)
        options = f"-Dpassword={SECRET} -XX:ActiveProcessorCount=3 -XX:{SECRET}"
        values = {"PASSWORD": SECRET, SECRET: "1", "JDK_JAVA_OPTIONS": options, "JAVA_TOOL_OPTIONS": options,
                  **{name: SECRET for name in ("GOMAXPROCS", "PYTHON_CPU_COUNT", "OMP_NUM_THREADS", "NODE_OPTIONS")},
                  "GODEBUG": f"{SECRET}=1,containermaxprocs=0"}
        for process in (file.parent for file in (node / "root/proc").glob("*/environ")):
            environment = "".join(f"{name}={value}\0" for name, value in values.items()).encode()
            (process / "environ").write_bytes(environment + (process / "environ").read_bytes())
            (process / "cmdline").write_bytes((process / "cmdline").read_bytes() + f"--token={SECRET}\0".encode())

        def plant(pod):
            notes = ("note", "cpulens/ignore", "cpulens/runtime", "vpaUpdates", "kubernetes.io/limit-ranger")
            pod["metadata"].setdefault("annotations", {}).update(dict.fromkeys(notes, SECRET))
            pod["metadata"].setdefault("labels", {})[SECRET] = SECRET
            reference = {"name": "ERL_FLAGS", "valueFrom": {"secretKeyRef": {"name": SECRET, "key": SECRET}}}
            for one in pod["spec"]["containers"]:
                one.update(env=[*variables(**values), reference], args=[f"--token={SECRET}"],
                           envFrom=[{"secretRef": {"name": SECRET}}])

        self.edit_pods(node, plant)
        for facts in call(*node_flags(node), "--record=-").stdout, self.serve(node).get("/facts"):
            self.assertIn("-XX:ActiveProcessorCount=3", facts)
            self.assertIn('"has_env_from":true', facts)
            self.assertNotIn(SECRET, facts)

    def test_a_call_that_fails_leaves_the_file_as_it_was(self):
        self.file.write_text(100000 * "x")
        node = unpack_node("node-b", self.folder)
        self.assertEqual(call(*node_flags(node), "--kube-objects=/absent", "--record", self.file).returncode, 2)
        self.assertEqual(self.file.read_text(), 100000 * "x")
        call(*node_flags(node), "--record", self.file)
        self.assertIn("legacy", pods_of(self.file.read_text()))
        self.assertIn("cannot write", call(*node_flags(node), "--record", self.folder / "absent/x").stderr)

    def test_a_write_that_finds_no_room_leaves_the_file_as_it_was(self):
        def allow_1000_bytes():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        command = [BINARY, *node_flags(unpack_node("node-b", self.folder)), "--record", self.file]
        self.file.touch(0o640)
        # A file with a second name is written in place.
        for names in 1, 2:
            self.file.write_text("the last good one")
            done = subprocess.run(command, preexec_fn=allow_1000_bytes, env=SANITIZERS, capture_output=True, text=True)
            self.assertEqual((done.returncode, self.file.read_text()), (2, "the last good one"), done.stderr)
            self.assertEqual(list(self.folder.glob(".*")), [])
            subprocess.run(command, env=SANITIZERS, check=True)
            self.assertIn("legacy", pods_of(self.file.read_text()))
            self.assertEqual((self.file.stat().st_mode & 0o777, self.file.stat().st_nlink), (0o640, names))
            (self.folder / f"link-{names}").hardlink_to(self.file)

    def test_recordings_of_two_namespaces_or_two_machines_all_count(self):
        def record(name, *flags):
            return call(*node_flags(unpack_node(name, self.folder)), "--record=-", "--node-name=n1", *flags).stdout
        agent = self.serve(unpack_node("node-b", self.folder), "--node-name=n1", "--namespace-include=web")
        for parts in [record("node-b", "-n=shop"), agent.get("/facts")], [record("node-a"), record("node-b")]:
            report = audit(stdin="".join(parts))
            self.assertEqual((sum(row["replicas"] for row in report["workloads"]), report["missing"]),
                             (sum(len(json.loads(part)["containers"]) for part in parts), []))

    def test_the_stored_samples_open_and_give_what_the_jvms_printed(self):
        for file in (STORED / "format-1").iterdir():
            report = audit(file)
            self.assertEqual(([node["name"] for node in report["nodes"]], report["missing"]), ([file.stem], []))
        report = audit(STORED / "format-1/node-a.json")
        counts = {(row["worst_pod"], row["container"]): row["runtimes"][0]["cpus"]
                  for row in report["workloads"] if row["runtimes"]}
        with (unpack_node("node-a", self.folder) / "truth.tsv").open() as truth:
            printed = {(row["pod"], row["container"]): int(row["observed_now"])
                       for row in csv.DictReader(truth, delimiter="\t")
                       if row["probe"].endswith("availableProcessors")}
        self.assertEqual(len(printed), 7)
        self.assertEqual({name: counts[name] for name in printed}, printed)

    def test_an_opt_out_names_containers_or_kinds(self):
        node = unpack_node("node-a", self.folder)
        notes = {"frontend": "proxy", "legacy": "undersized, Exceeds_Limit", "billing": "other/exceeds_limit",
                 "orders": '["orders/whole_node"]', "etl": "true", "spinner": "false"}
        self.edit_pods(node, lambda pod: pod["metadata"].setdefault("annotations", {}).update(
            {"cpulens/ignore": notes.get(pod["metadata"]["name"], "")}))
        scrape = call(*node_flags(node), "--once").stdout
        self.assertEqual(re.findall(r'pod="(.*?)",container="(.*?)".*ignored="true"', scrape),
                         [("etl", "etl"), ("frontend", "proxy")])
        self.assertEqual(re.findall(r'^cpulens_container_finding_ignored.*pod="(.*?)".*kind="(.*?)"', scrape, re.M),
                         [("legacy", "exceeds_limit"), ("orders", "whole_node")])

    def test_check_takes_the_runtime_of_an_image_that_has_run(self):
        pinned, tuned = replica("pinned", image="shop/pinned:1"), replica("tuned", image="shop/tuned:1")
        override = {"cpus": 4, "setting": "GOMAXPROCS", "from_environment": True}
        pinned["facts"]["runtimes"][0]["sighting"]["runtime"].update(override=override,
                                                                     inputs={"variables": {"GOMAXPROCS": ["4"]}})
        tuned["facts"]["runtimes"][0]["sighting"]["observed"] = {"cpus": 3}
        self.file.write_text(recording("n1", replica("search", runtime="jvm@11.0.15", image="shop:5000/search:1"),
                                       pinned, tuned, replica("x", image="base:1"),
                                       replica("y", runtime="ruby@3.3.0", image="base:1")))

        def count(image, name="search", annotations=None, **fields):
            report = check(workload(container(image, **fields), name=name, annotations=annotations),
                           flags=("--replay", str(self.file), "--node-cpus=32"))
            runtimes = report["containers"][0]["runtimes"]
            return report["unknown"][0]["reason"] if report["unknown"] else (runtimes[0]["cpus"], warnings(report))

        self.assertEqual(count("shop:5000/search:1", "other"), (32, ["exceeds_limit"]))
        self.assertEqual(count("shop:5000/search:2"), (32, ["exceeds_limit"]))
        self.assertEqual(count("shop:5000/search:1", annotations={"cpulens/runtime": "jvm@21.0.9"}), (2, []))
        self.assertEqual(count("shop/pinned:1"), (4, ["exceeds_limit"]))
        self.assertEqual(count("shop/pinned:1", env=variables(GOMAXPROCS="2")), (2, []))
        self.assertIn("chose its own count", count("shop/tuned:1"))
        for image in "shop:5000/search:2", "base:1":
            self.assertIn("its runtime is not known", count(image, "other"))
