"""--audit: its rows, their order and their forms."""

import json
import random
import re
import unittest

import yaml

from fleet.made_up import audit, names, recording, replica
from support.agent import call

HEALTHY = "go@1.25.1"
RANKED = [
    # Warnings, by harm: 5 x a third of 2 stalled; 4 paid for and 1 counted; 3/8 of 2 stalled. Then by how far the count
    # is off.
    *(replica("many", f"many-{n}", throttled=2) for n in range(5)),
    replica("idle", request=4, limit=4, pinned=1),
    replica("one", throttled=3),
    replica("wide", cpus=64),
    replica("narrow", cpus=8),
    # No warning that counts.
    replica("ignored", throttled=49, ignored_kinds=["exceeds_limit"]),
    replica("busy", runtime=HEALTHY, throttled=39),
    replica("info", limit=None),
    replica("spare", runtime=HEALTHY, request=8, limit=8, used=0),
]
ORDER = ["many", "idle", "one", "wide", "narrow", "ignored", "busy", "info", "spare"]


def text(stream, *arguments):
    return call("--audit", "-", *arguments, stdin=stream).stdout


class Order(unittest.TestCase):
    def test_warnings_come_first_by_harm_summed_over_replicas(self):
        report = audit(stdin=recording("n1", *RANKED))
        self.assertEqual(names(report), ORDER)
        self.assertEqual([(row["throttled_cpus"], row["idle_cpus"], row["harm_cpus"]) for row in report["workloads"]],
                         [(10, 0, 3.333333), (0, 3, 3), (3, 0, 0.75), (0, 0, 0), (0, 0, 0), (49, 0, 0.98),
                          (39, 0, 0.975), (0, 0, 0), (0, 0, 0)])

    def test_it_does_not_matter_where_replicas_run_or_in_which_order_nodes_come(self):
        expected = audit(stdin=recording("n1", *RANKED))["workloads"]
        for seed in range(3):
            shuffled = random.Random(seed).sample(RANKED, len(RANKED))
            stream = "".join(recording(f"n{n}", *shuffled[n::3]) for n in random.Random(seed).sample(range(3), 3))
            self.assertEqual(audit(stdin=stream)["workloads"], expected)

    def test_list_has_the_same_order_for_single_containers(self):
        report = json.loads(call("--replay", "-", "--list", "-ojson", stdin=recording("n1", *RANKED)).stdout)
        self.assertEqual([one["workload"].split("/")[1] for one in report["containers"]],
                         ["idle", "one", *5 * ["many"], *ORDER[3:]])

    def test_list_fits_100_columns_and_cuts_no_name(self):
        long = replica("x", "p" * 90, namespace="n" * 63, container="c" * 63, throttled=99, runtime="jvm@1.8.0_121")
        stream = recording("n" * 70, long, replica("x", "ü" * 130), *RANKED)
        for flags in [], ["--what-if=limit=100m,node-cpus=1024"]:
            out = call("--replay", "-", "--list", *flags, stdin=stream).stdout
            self.assertLessEqual(max(map(len, out.splitlines())), 100, out)
            self.assertIn(f"{'n' * 63}/{'p' * 90}/{'c' * 63}", out.replace("\n", ""))


class Rows(unittest.TestCase):
    def test_replicas_that_disagree_show_their_range(self):
        stream = (recording("n1", replica("api", "api-1", cpus=8, used=1), replica("api", "api-1", container="proxy"))
                  + recording("n2", replica("api", "api-2", cpus=36, limit=4, throttled=1, used=2),
                              replica("api", "api-3", runtime=HEALTHY), replica("api", namespace="staging")))
        row, *others = audit(stdin=stream)["workloads"]
        self.assertEqual(sorted((one["namespace"], one["container"]) for one in others),
                         [("shop", "proxy"), ("staging", "app")])
        self.assertEqual((row["replicas"], row["limit_cpus"], row["limit_range"]), (3, None, [2, 4]))
        self.assertEqual([(one["version"], one["replicas"], one["cpus"], one["cpus_range"]) for one in row["runtimes"]],
                         [("1.24.1", 2, None, [8, 36]), ("1.25.1", 1, 2, [2, 2])])
        self.assertEqual((row["load"]["usage_cpus"], row["load"]["throttled_ratio"]), (3.5, 0.166667))
        [finding] = row["findings"]
        self.assertEqual((finding["replicas"], finding["confirm"]), (2, "kubectl cpulens -n shop Deployment/api"))
        self.assertIn("counts 36 CPUs but may use 4", finding["why"])
        self.assertRegex(text(stream), r"shop/Deployment/api +app +3 +go 1.24.1 +8-36 +2-4 +3.50 +17% +6% +"
                                       r"bursts:1/3 +0.67 +exceeds_limit:2/3\n +go 1.25.1 +2\n"
                                       r" +fix: .*set GOMAXPROCS from limits.cpu\n")

    def test_pods_without_an_owner_keep_their_own_findings_and_static_ones_share_a_row(self):
        def node(name, cpus):
            return recording(name, replica("", f"proxy-{name}", obstacle="static_pod"),
                             replica("", f"alike-{name}"), replica("", f"own-{name}", cpus=cpus))

        stream = node("n1", 8) + node("n2", 32)
        rows = {row["workload"]: (row["replicas"], re.search(r"counts (\d+)", row["findings"][0]["why"])[1],
                                  row["findings"][0]["confirm"].split()[-1])
                for row in audit(stdin=stream)["workloads"]}
        self.assertEqual(rows, {"Pod/proxy-*": (2, "16", "proxy-n1"), "Pod/alike-n1": (1, "16", "alike-n1"),
                                "Pod/alike-n2": (1, "16", "alike-n2"), "Pod/own-n1": (1, "8", "own-n1"),
                                "Pod/own-n2": (1, "32", "own-n2")})
        self.assertCountEqual(re.findall(r"^# (\S+) in shop", text(stream, "-opatch"), re.M), rows)

    def test_each_nodes_account_is_judged(self):
        stream = recording("n1", capacity=32000, allocatable=15000, requested=4500)
        [node] = audit("--slot-cpus=2", stdin=stream)["nodes"]
        self.assertEqual((node["requested_cpus"], node["slots"], node["free_slots"], node["findings"][0]["kind"]),
                         (4.5, 7, 5, "capacity_mismatch"))
        self.assertEqual(call("--audit", "-", stdin=stream).returncode, 1)

    def test_the_table_of_nodes_leaves_the_ranking_on_the_screen(self):
        stream = "".join(recording(f"n{n}", replica("a", f"a-{n}"), online_cpus=16 if n < 300 else n - 280,
                                   allocatable=15000, capacity=16000) for n in range(330))
        out = text(stream)
        self.assertRegex(out, r"\n300 nodes +v2 +16 +4500 .* 300/300 ")
        self.assertRegex(out, r"\n22 other nodes .*\n +n\d+: capacity_mismatch")
        self.assertLess(len(out.splitlines()), 60, out)
        self.assertEqual(len(audit(stdin=stream)["nodes"]), 330)
        for form in "text", "markdown":
            self.assertNotIn("ALLOCATABLE", text(stream, "--workload=deploy/a", "-o", form))

    def test_narrowing(self):
        stream = recording("n1", replica("a"), replica("a", container="proxy"), replica("b", namespace="web"),
                           replica("c", runtime=HEALTHY))
        for flags, expected in {"-n web": "b", "-c proxy": "a", "--workload deploy/a": "aa", "--findings-only": "aab",
                                "--workload web/Deployment/b": "b", "--namespace-exclude s*": "b"}.items():
            self.assertEqual(names(audit(*flags.split(), stdin=stream)), list(expected), flags)
        index = '{"cpulens_document":"index","format":1,"pods":["shop/c-0"]}\n'
        self.assertEqual(names(audit(stdin=index + stream)), ["c"])
        done = call("--audit", "-", "--workload=sts/a", stdin=stream)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn('no recording has a running container of "sts/a"', done.stderr)

    def test_a_mistyped_name_is_no_pass(self):
        stream = recording("n1", replica("a", runtime=HEALTHY))
        for mode in ["--audit", "-"], ["--replay=-", "--list"]:
            for flag in "--namespace", "--container":
                done = call(*mode, flag, "shpo", stdin=stream)
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn(f'matches {flag} "shpo"', done.stderr)
            self.assertIn('matches --namespace-include "shpo"',
                          call(*mode, "--namespace-include=shpo", stdin=stream).stderr)
            self.assertEqual(call(*mode, "--namespace-exclude=shop", stdin=stream).returncode, 0)

    def test_exit_status(self):
        healthy = recording("n1", replica("a", runtime=HEALTHY))
        unread = recording("n2", {"facts": {"identity": {"container": "x"}, "state": "timeout"}})
        for stream, statuses in {healthy: (0, 0), healthy + "{": (0, 3), healthy + unread: (0, 3), "{": (2, 2),
                                 recording("n1", replica("a")) + "{": (1, 1)}.items():
            self.assertEqual(tuple(call("--audit", "-", *flags, stdin=stream).returncode
                                   for flags in ([], ["--strict"])), statuses, stream)

    def test_a_what_if_lists_the_workloads_that_it_changes(self):
        stream = recording("n1", replica("go", throttled=5), replica("old", runtime="jvm@11.0.15"),
                           replica("new", runtime="jvm@21.0.2"))
        change = "--what-if=version=jvm@21.0.9"
        rows = audit(change, stdin=stream)["workloads"]
        self.assertEqual([(row["workload"], row["what_if"]["replicas_changed"]) for row in rows],
                         [("Deployment/old", 1), ("Deployment/go", 0), ("Deployment/new", 0)])
        self.assertEqual((rows[0]["runtimes"][0]["cpus_before"], rows[0]["runtimes"][0]["cpus"],
                          rows[0]["what_if"]["findings_removed"]), (16, 2, ["exceeds_limit"]))
        self.assertEqual(re.findall(r"^shop/\S+", text(stream, change), re.M), ["shop/Deployment/old"])

    def test_the_next_step_after_a_what_if_says_to_repeat_it(self):
        stream = recording("n1", replica("old", "old-0", runtime="jvm@11.0.15"))
        for mode, command in [(["--audit", "-"], "kubectl cpulens -n shop old-0"),
                              (["--replay", "-", "--list"], "cpulens --inspect shop/old-0/app")]:
            self.assertIn(f"add the same --what-if to: {command}\n",
                          call(*mode, "--what-if=node-cpus=64", stdin=stream).stdout)
            self.assertRegex(call(*mode, stdin=stream).stdout, f"For the reason( and a fix)?: {command}\n")
            self.assertNotIn("For the reason", call(*mode, "--what-if=node-cpus=16", stdin=stream).stdout)


class Forms(unittest.TestCase):
    def test_each_workload_gets_one_patch_with_all_its_containers(self):
        stream = (recording("n1", replica("a"), replica("a", container="proxy"), replica("b", throttled=1))
                  + recording("n2", replica("a", "a-2"), replica("c", runtime=HEALTHY)) + "{")
        out = text(stream, "-o", "patch")
        self.assertEqual([(patch["metadata"]["name"], [(one["name"], [entry["name"] for entry in one["env"]])
                                                       for one in patch["spec"]["template"]["spec"]["containers"]])
                          for patch in yaml.safe_load_all(out)],
                         [("b", [("app", ["GOMAXPROCS"])]),
                          ("a", [("app", ["GOMAXPROCS"]), ("proxy", ["GOMAXPROCS"])])])
        self.assertIn("# Missing\n# standard input: document 3", out)

    def test_a_spinning_pool_gets_a_patch_that_replaces_its_wait_policy(self):
        one = replica("a", runtime=HEALTHY, in_pod={"env": {"OMP_WAIT_POLICY": "config_map"}})
        one["facts"]["spins"] = [{"spinner": "libgomp", "workers": 1, "cpus": 400, "percent": 80}]
        [patch] = yaml.safe_load_all(text(recording("n1", one), "-opatch"))
        self.assertEqual(patch["spec"]["template"]["spec"]["containers"][0]["env"],
                         [{"name": "OMP_WAIT_POLICY", "value": "passive", "valueFrom": None}])

    def test_names_stay_text(self):
        for name in ("a|b`c", "<img src=x>[a](b)", "a\n---\nkind: Secret", "\x1b[2J\u202e\ufffe", "a\\", "@all *b*",
                     "no"):
            with self.subTest(name):
                index = json.dumps({"cpulens_document": "index", "format": 1,
                                    "missing": [{"node": name + "2", "reason": name}]})
                stream = index + recording(name, replica(name, namespace=name, container=name))
                clean = re.sub("[\n\x1b\u202e\ufffe]", "?", name)
                [patch] = yaml.safe_load_all(text(stream, "-opatch"))
                self.assertEqual(patch["metadata"], {"name": clean, "namespace": clean})
                self.assertNotRegex(text(stream), "[\x1b\u202e]")
                markdown = text(stream, "-omarkdown")
                self.assertEqual([line.count("|") for line in markdown.splitlines() if "|" in line],
                                 3 * [14] + 3 * [10])
                self.assertNotRegex(re.sub(r"\\.|`[^`\n]*`", "", markdown), r"[<>\[\]*@`\\]")

    def test_the_other_calls_have_markdown_too(self):
        stream = recording("n1", replica("a", "a-```"))
        self.assertIn("\n| CONTAINER | RUNTIME |", call("--replay=-", "--list", "-omarkdown", stdin=stream).stdout)
        plain, block = (call("--replay=-", "--inspect=a-", "-o", form, stdin=stream).stdout
                        for form in ("text", "markdown"))
        self.assertEqual(block, f"``````text\n{plain}``````\n")
