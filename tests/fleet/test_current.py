"""Which recordings count in an audit. What does not is named, and the order of the inputs makes no difference."""

import itertools
import json
import tempfile
import unittest
from pathlib import Path

from fleet.made_up import audit, names, recording, replica, resized
from support.agent import call

EARLIER = "2026-01-05T09:00:00Z"
HOUR_US = 3600 * 10**6


def booted(boot_id, hours_ago=10, **more):
    return {"boot_id": boot_id, "health": {"last_scan_steady": hours_ago * HOUR_US}, **more}


def index(*pods, missing=()):
    return json.dumps({"cpulens_document": "index", "format": 1, "pods": [f"shop/{pod}" for pod in pods],
                       "missing": [{"node": node, "reason": "no agent"} for node in missing]}) + "\n"


class Current(unittest.TestCase):
    def audit_in_any_order(self, *recordings):
        """The workloads by name, the reasons under `missing`, and standard error."""
        answers = [call("--audit", "-", "-ojson", stdin="".join(order)) for order in itertools.permutations(recordings)]
        self.assertEqual(len({(done.returncode, done.stdout, done.stderr) for done in answers}), 1)
        self.report = json.loads(answers[0].stdout)
        return sorted(names(self.report)), " ".join(one["reason"] for one in self.report["missing"]), answers[0].stderr

    def test_the_later_of_two_recordings_of_a_node_counts(self):
        for head in booted("a"), {}:
            old = recording("n1", replica("gone"), replica("api", throttled=9), time=EARLIER, head=head)
            new = recording("n1", replica("api"), head=head)
            found, missing, log = self.audit_in_any_order(old, new, new)
            self.assertEqual((self.report, missing), (audit(stdin=new), ""))
            self.assertIn("replaces this one of 2026-01-05T09:00:00.000Z and lacks 1 container", log)
        self.assertEqual(len(audit(stdin=2 * recording("", replica("a")) + recording("", replica("b")))["nodes"]), 2)

    def test_two_machines_of_one_name_both_count(self):
        prod = recording("n1", replica("a"), replica("both"), time=EARLIER, head=booted("a"))
        test = recording("n1", replica("b"), replica("both", cpus=8), head=booted("b"))
        self.assertEqual(self.audit_in_any_order(prod, test), (["a", "b", "both"], "", ""))
        self.assertEqual([node["containers"] for node in self.report["nodes"]], [2, 2])

    def test_a_namesake_that_may_be_the_same_node_is_missing(self):
        for first, second in (booted("a"), booted("b", hours_ago=0)), ({}, {}):
            found, missing, _ = self.audit_in_any_order(recording("n1", replica("a"), time=EARLIER, head=first),
                                                        recording("n1", replica("b"), head=second))
            self.assertEqual(found, ["b"])
            self.assertIn("audit them apart", missing)

    def test_a_recording_of_a_part_replaces_only_that_part(self):
        whole = recording("n1", replica("a"), replica("b"), replica("w", namespace="web"), time=EARLIER,
                          head=booted("a"))
        for scope, expected in {"node": ["a"], "namespaces": ["a", "w"], "workloads": ["a", "b", "w"]}.items():
            part = recording("n1", replica("a", "a-1"), head=booted("a", scope=scope))
            self.assertEqual(self.audit_in_any_order(whole, part)[:2], (expected, ""), scope)
            self.assertEqual([node["containers"] for node in self.report["nodes"]], [len(expected)])

    def test_age_is_judged_against_the_other_recordings(self):
        def of(name, day):
            return recording(name, replica(name), time=f"2020-01-{day:02}T10:00:00Z")
        self.assertEqual(self.audit_in_any_order(of("a", 9), of("b", 10))[:2], (["a", "b"], ""))
        found, missing, _ = self.audit_in_any_order(of("a", 2), of("b", 3), of("c", 10), of("d", 10))
        self.assertEqual((found, missing.count("so it is left out")), (["c", "d"], 2))
        found, missing, _ = self.audit_in_any_order(of("a", 10), of("b", 10), of("c", 30))
        self.assertEqual((found, missing.count("its clock is wrong")), (["a", "b", "c"], 1))

    def test_a_row_has_its_own_fix_whatever_the_history_of_others(self):
        plain, shrunk = replica("", "plain"), resized(replica("", "shrunk"), was=4)

        def fixes(*replicas):
            rows = audit(stdin=recording("n1", *replicas))["workloads"]
            return {row["workload"]: row["findings"][0]["fix"] for row in rows}
        alone = fixes(plain) | fixes(shrunk)
        self.assertEqual(len(set(alone.values())), 2)
        self.assertEqual([fixes(plain, shrunk), fixes(shrunk, plain)], [alone, alone])

    def test_a_replaced_recording_lends_no_fix(self):
        old = recording("n1", resized(replica("a", throttled=9), was=4), time=EARLIER, head=booted("a"))
        rest = recording("n2", replica("a", "a-2")), recording("n1", head=booted("a"))
        self.audit_in_any_order(old, *rest)
        self.assertEqual(self.report["workloads"], audit(stdin="".join(rest))["workloads"])

    def test_an_index_covers_only_its_own_folder_or_file(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        files = {"saved/z-index.json": index("a-0", missing=["n3"]), "other/n2": recording("n2", replica("c")),
                 "saved/n1": recording("n1", replica("a"), replica("b")),
                 "other/a-stream": index("d-0") + recording("n3", replica("d"), replica("e"))}
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        expected = audit(folder)
        self.assertEqual((names(expected), [one["node"] for one in expected["missing"]]), (["a", "c", "d"], ["n3"]))
        for order in [*files], reversed(files), ["saved", "other"], ["other", "saved"]:
            self.assertEqual(audit(*(folder / name for name in order)), expected)
        self.assertIn("an index leaves out 2 containers", call("--audit", folder).stderr)

    def test_a_replay_names_the_recordings_that_it_does_not_take(self):
        stream = recording("n1", replica("a"), time=EARLIER) + recording("n1", replica("b"))
        self.assertIn("2026-01-05T09:00:00.000Z is left out", call("--replay=-", "--list", stdin=stream).stderr)
