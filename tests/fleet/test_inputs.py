"""However recordings are saved they give the same answer, and what cannot be used costs nothing else."""

import gzip
import itertools
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from fleet.made_up import audit, names, recording, replica
from support.agent import BINARY, SANITIZERS, call

FIRST, SECOND = recording("n1", replica("a", "a-ü😀")), recording("n2", replica("b"))
ENCODINGS = "utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"


def redump(**options):
    return lambda text: "".join(json.dumps(json.loads(line), **options) + "\n" for line in text.splitlines())


FORMS = {
    "without line ends": lambda text: text.replace("\n", "").encode(),
    "indented and sorted": lambda text: redump(indent=2, sort_keys=True, ensure_ascii=False)(text).encode(),
    "sorted": lambda text: redump(sort_keys=True)(text).encode(),
    "Notepad's, joined": lambda text: b"".join((line + "\r\n").encode("utf-8-sig") for line in text.splitlines()),
    "PowerShell's": lambda text: redump(indent=4, ensure_ascii=False)(text).replace("\n", "\r\n").encode("utf-16"),
    "packed UTF-16": lambda text: gzip.compress(text.encode("utf-16")),
    "gzip, joined": lambda text: b"".join(gzip.compress(line.encode()) for line in text.splitlines(True)),
}


class Inputs(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def save(self, name, content):
        file = self.folder / name
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def test_every_saved_form_gives_the_same(self):
        expected = audit(stdin=FIRST + SECOND)
        self.assertEqual((names(expected), expected["missing"]), (["a", "b"], []))
        for name, form in FORMS.items():
            self.assertEqual(audit(self.save("x", form(FIRST + SECOND))), expected, name)

    def test_every_encoding_gives_the_same_with_and_without_a_byte_order_mark(self):
        expected, text = audit(stdin=FIRST + SECOND), redump(ensure_ascii=False)(FIRST + SECOND)
        for encoding, mark in itertools.product(ENCODINGS, ("", "\ufeff")):
            self.assertEqual(audit(self.save("x", (mark + text).encode(encoding))), expected, (encoding, mark))

    def test_a_character_may_straddle_two_reads(self):
        expected, text = audit(stdin=FIRST), redump(ensure_ascii=False)(FIRST)
        # A read takes 64 KiB, which are this many units of UTF-16.
        for at in (place for place, character in enumerate(text) if character == "😀"):
            blanks = " " * (32768 - 1 - len(text[:at].encode("utf-16-le")) // 2)
            self.assertEqual(audit(self.save("x", (blanks + text).encode("utf-16-le"))), expected)

    def test_half_a_surrogate_pair_costs_only_itself(self):
        expected, text = audit(stdin=FIRST.replace(json.dumps("😀")[1:-1], "?")), redump(ensure_ascii=False)(FIRST)
        for half in "\ud83d", "\ude00":
            self.assertEqual(audit(self.save("x", text.replace("😀", half).encode("utf-16", "surrogatepass"))), expected)

    def test_each_unusable_file_is_named_with_its_cause(self):
        cases = {
            "torn": (SECOND[:-30], "cut short"), "empty": ("", "it is empty"), "text": ("a\n{\nb\n}\n", "no recording"),
            "binary": (bytes(range(256)) * 9, "no recording"), "pod": ('{"kind": "Pod"}', "JSON, but no recording"),
            "report": ('{"schema": 1}', "a report, not a recording"), "gzip": (gzip.compress(b"x" * 99)[:-9], "gzip"),
            "newer": (SECOND.replace('"format": 1', '"format": 2'), "format 2, which is newer"),
            "deep": ('{"a":' + 9999 * "[" + 9999 * "]" + "}", "nested too deeply"),
            "large": ('{"a":"' + (33 << 20) * "x", "larger than 32 MiB"),
            "list": (json.dumps([json.loads(SECOND)], indent=2), "it is a list"),
            "timeless": (recording("n2", time="noon"), "no valid time"),
            "typed": (recording("n2", online_cpus="8"), "node.online_cpus is no whole number"),
        }
        for name, (content, _) in cases.items():
            self.save(name, content)
        self.save("deeper/good", FIRST)
        self.save(".hidden", "x")
        os.mkfifo(self.folder / "pipe")
        report = audit(self.folder, self.folder / "absent")
        self.assertEqual(names(report), ["a"])
        causes = {name: cause for name, (_, cause) in cases.items()} | {"pipe": "regular", "absent": "No such file"}
        self.assertCountEqual([Path(one["input"]).name for one in report["missing"]], causes)
        for one in report["missing"]:
            name = Path(one["input"]).name
            self.assertIn(causes[name], one["reason"])
            self.assertEqual(one["node"], "n2" if name in ("torn", "newer", "list", "timeless", "typed") else None)

    def test_it_needs_no_privileges_and_a_closed_folder_costs_only_itself(self):
        self.save("in/good", FIRST)
        (self.folder / "in/closed").mkdir(mode=0)
        self.folder.chmod(0o755)
        binary = shutil.copy(BINARY, self.folder)
        nobody = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        audited, replayed = (subprocess.run([binary, *words, self.folder / "in"], capture_output=True, text=True,
                                            env=SANITIZERS, **nobody)
                             for words in (["--audit"], ["--list", "--replay"]))
        self.assertRegex(audited.stdout, "(?s)shop/Deployment/a .*in/closed: Permission denied")
        self.assertEqual((replayed.returncode, "exceeds_limit" in replayed.stdout), (1, True))

    def test_a_tear_anywhere_in_a_stream_spares_the_next_recording(self):
        tears = range(1, len(FIRST) - 2, 7)
        stream = "".join(FIRST[:tear] + recording(f"m{tear}", replica("b")) for tear in tears)
        report = audit(stdin=stream + "error: timed out\n" + SECOND)
        self.assertEqual([row["replicas"] for row in report["workloads"]], [len(tears) + 1])
        self.assertEqual(len(report["missing"]), len(tears) + 1)

    def test_a_container_that_cannot_be_used_spares_its_node(self):
        broken = replica("broken")
        broken["facts"]["limits"]["quotas"][0]["period_us"] = 0
        later = replica("later", runtime="cobol@1.0")
        extended = replica("a", of_a_later_release={"a": [1]})
        report = audit(stdin=recording("n1", broken, later, extended, {}))
        self.assertEqual(names(report), ["a"])
        self.assertEqual([one["reason"] for one in report["missing"]], [
            "its container shop/broken-0/app is left out: facts.limits.quotas has a value that is out of range",
            "its container shop/later-0/app is left out: facts.runtimes.sighting.runtime is one that this release "
            "does not know", "its container number 4 is left out: it has a value that is out of range"])

    def test_a_node_that_the_index_misses_is_named_unless_it_has_a_recording(self):
        index = json.dumps({"cpulens_document": "index", "format": 1,
                            "missing": [{"node": node, "reason": "no agent"} for node in ("n1", "n3")]})
        self.assertEqual(audit(stdin=index + FIRST)["missing"], [{"input": None, "node": "n3", "reason": "no agent"}])

    def test_a_stream_of_nothing_usable_is_given_up(self):
        reasons = [one["reason"] for one in audit(stdin=FIRST + 100000 * '{"a":1}\n' + SECOND)["missing"]]
        self.assertIn("the rest was not read", reasons[-1])

    def test_replay_takes_one_node(self):
        done = call("--replay", "-", "--list", stdin=FIRST + SECOND)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn("choose one with --node-name", done.stderr)
        self.assertIn("shop/b-0/app", call("--replay=-", "--list", "--node-name=n2", stdin=FIRST + SECOND).stdout)
        done = call("--replay", "-", "--list", stdin=FIRST[:-9])
        self.assertEqual(done.returncode, 2)
        self.assertIn("cannot use standard input, node n1: it is cut short", done.stderr)

    def test_calls_that_make_no_sense_are_refused(self):
        for line, message in {"--audit": "needs files", "--replay x": "--replay goes with", "--record": "--record",
                              "--audit x --list": "only one of", "--list --workload a/b": "--workload goes with",
                              "--replay x --list --kube-objects y": "only one of", "--check - --replay -": "only one",
                              "--record x --what-if limit=1": "--what-if goes with"}.items():
            done = call(*line.split())
            self.assertEqual(done.returncode, 2, line)
            self.assertIn(message, done.stderr)
