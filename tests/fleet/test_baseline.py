"""--audit with --baseline."""

import tempfile
import unittest
from pathlib import Path

from fleet.made_up import audit, names, recording, replica
from support.agent import call

FIXED = "go@1.25.1"
LATER = "2026-01-05T11:00:00Z"


def since_start(one, seconds=60):
    one["load"] |= {"since_start": True, "window_seconds": seconds}
    return one


class Baseline(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.before = Path(folder.name) / "before.json"

    def compare(self, before, after, *flags):
        self.before.write_text(recording("n1", *before))
        self.stream = recording("n1", *after, time=LATER)
        return audit("--baseline", self.before, *flags, stdin=self.stream)

    def call(self, *flags):
        return call("--audit", "-", "--baseline", self.before, *flags, stdin=self.stream)

    def test_each_workload_is_shown_before_and_after_and_changed_ones_come_first(self):
        report = self.compare(
            [replica("cured", throttled=3), replica("held", throttled=7, used=2), replica("same"), replica("old")],
            [replica("cured", "cured-9", runtime=FIXED), replica("held", runtime=FIXED, throttled=1, used=2),
             replica("same"), replica("new")])
        self.assertEqual(names(report), ["held", "cured", "new", "same"])
        held, cured, new, same = (row["baseline"] for row in report["workloads"])
        self.assertEqual((held["findings_removed"], held["findings_added"]),
                         (["exceeds_limit"], ["throttled_by_limit"]))
        self.assertEqual((cured["replicas"], cured["runtimes"][0]["cpus"], cured["load"]["state"],
                          cured["load"]["stalled_ratio"], cured["harm_cpus"], cured["incomparable"]),
                         (1, 16, "bursts", 0.375, 0.75, []))
        self.assertIsNone(new)
        self.assertEqual((same["findings_removed"], same["findings_added"]), ([], []))
        self.assertEqual([row["workload"] for row in report["gone"]], ["Deployment/old"])
        done = self.call()
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout,
                         r" 16->2 +2 +0.50 +50%->none +38%->none +bursts->quiet +0.75->none +-exceeds_limit")
        self.assertRegex(done.stdout, r"Deployment/new .*\n +new since the baseline")
        self.assertIn("Gone since the baseline\n  shop/Deployment/old/app\n", done.stdout)
        self.assertIn("## Gone since the baseline", self.call("-omarkdown").stdout)

    def test_it_says_when_the_loads_cannot_be_compared(self):
        unmeasured = replica("a")
        del unmeasured["load"]
        for before, after, reason in [
                ([replica("a", used=1.5)], [replica("a", used=0.1)], "traffic"),
                ([replica("a", used=0.1)], [replica("a", used=1.5)], "traffic"),
                ([replica("a")], [since_start(replica("a"))], "only the load now includes a pod's start"),
                ([since_start(replica("a"), 9000)], [since_start(replica("a"))], "over twice the time"),
                ([replica("a")], [replica("a", used=0.25), replica("a", "a-1", used=0.25)], "it had 1 pod, and has 2"),
                ([unmeasured], [replica("a")], "not known"),
                ([replica("a", used=0.001)], [replica("a", used=0.005)], None),
                ([replica("a", used=2, throttled=9)], [replica("a", used=5, limit=8)], None)]:
            with self.subTest(reason):
                reasons = self.compare(before, after)["workloads"][0]["baseline"]["incomparable"]
                self.assertEqual([reason in one for one in reasons], [True] if reason else [])
                self.assertEqual("cannot be compared" in self.call().stdout, bool(reason))

    def test_filters_keep_what_was_cured_and_need_no_match_in_the_baseline(self):
        before = [replica("cured"), replica("fine", runtime=FIXED), replica("old", runtime=FIXED)]
        after = [replica("cured", runtime=FIXED), replica("fine", runtime=FIXED), replica("new", runtime=FIXED)]
        report = self.compare(before, after, "--findings-only")
        self.assertEqual((names(report), report["gone"], self.call().returncode), (["cured"], [], 0))
        report = self.compare(before, after, "--workload=deploy/new")
        self.assertEqual((names(report), report["gone"]), (["new"], []))

    def test_a_baseline_that_is_wrong_is_named(self):
        self.compare([replica("a")], [replica("a")])
        self.assertNotIn("swapped", self.call().stdout)
        self.before.write_text(recording("n1", replica("a"), time="2026-01-06T00:00:00Z") + "{")
        self.assertIn("may be swapped", " ".join(self.call().stdout.split()))
        self.assertIn("in the baseline: ", self.call().stdout)
        self.assertEqual(self.call("--what-if=limit=4").returncode, 2)
        self.before.write_text("{")
        done = self.call()
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn("--baseline: ", done.stderr)
        self.assertIn("only one of --audit and --baseline", call("--audit=-", "--baseline=-").stderr)

    def test_a_patch_gives_the_commands_for_the_narrowest_audit(self):
        for scope, replicas in {"-n shop Deployment/a": [replica("a")], "-n shop": [replica("a"), replica("b")],
                                "-A": [replica("a"), replica("a", namespace="web")]}.items():
            self.assertIn(f"#   kubectl cpulens {scope} --save before\n#   kubectl cpulens {scope} --baseline before\n",
                          call("--audit=-", "-opatch", stdin=recording("n1", *replicas)).stdout)
