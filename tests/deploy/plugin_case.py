"""Runs kubectl-cpulens with a PATH that has only the programs that the audit guide names."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import IO

from shipped import ROOT
from support.agent import BINARY
from support.processes import eventually

HERE = Path(__file__).resolve().parent
PROGRAMS = ["cat", "cp", "mkdir", "mktemp", "mv", "rm", "sleep"]
Answer = tuple[str, str, int | str]  # A fake's stdout, stderr and status.
FORBIDDEN: Answer = ("", 'Error from server (Forbidden): pods "a1" is forbidden', 1)
HANG: Answer = ("", "", "hang")


def lines(*rows: str) -> Answer:
    return "".join(f"{row}\n" for row in rows), "", 0


def processes_with(variable: str) -> list[str]:
    def has_it(folder: Path) -> bool:
        try:
            return variable.encode() in (folder / "environ").read_bytes().split(b"\0")
        except OSError:
            return False

    return [folder.name for folder in Path("/proc").glob("[0-9]*") if has_it(folder)]


class PluginCase(unittest.TestCase):
    programs = PROGRAMS
    kubectl: str | None = "fake-kubectl"
    answers: dict[str, Answer] = {}
    has_cpulens = False
    environment: dict[str, str] = {}
    files: dict[str, str] = {}

    def start(self, line: str, answers: dict[str, Answer] | None = None,
              stderr: int | IO[str] = subprocess.PIPE) -> "subprocess.Popen[str]":
        self.fake = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for folder in "bin", "tmp", "current":
            (self.fake / folder).mkdir()
        programs = {name: shutil.which(name) for name in self.programs} | {
            "bash": os.environ.get("PLUGIN_BASH") or shutil.which("bash"),
            "kubectl": self.kubectl and str(HERE / self.kubectl), "cpulens": str(BINARY) if self.has_cpulens else None}
        for name, program in programs.items():
            if program:
                (self.fake / "bin" / name).symlink_to(program)
        for name, text in self.files.items():
            (self.fake / name).write_text(text)
        for call, answer in (self.answers | (answers or {})).items():
            for suffix, content in zip(("stdout", "stderr", "status"), answer):
                (self.fake / f"{call}.{suffix}").write_text(str(content))
        environment = {"PATH": f"{self.fake}/bin", "FAKE": str(self.fake), "HOME": str(self.fake),
                       "TMPDIR": f"{self.fake}/tmp", "CPULENS": str(BINARY),
                       "KUBECTL": f"{ROOT}/build/tools/kubectl/bin/kubectl", **self.environment}
        process = self.enterContext(subprocess.Popen(
            [ROOT / "deploy/kubectl-cpulens", *shlex.split(line)], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            stderr=stderr, text=True, cwd=self.fake / "current", env=environment, start_new_session=True,
            # A test that runs in the background would pass on that it ignores Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)))
        self.addCleanup(process.terminate)
        return process

    def end(self, process: "subprocess.Popen[str]") -> tuple[int, str]:
        """Returns its status and output, once it has left no file behind. The test's end looks for processes."""
        stdout, self.stderr = process.communicate(timeout=60)
        self.assertEqual(list((self.fake / "tmp").iterdir()), [])
        self.addCleanup(self.assert_no_process_is_left, f"FAKE={self.fake}")
        return process.returncode, stdout

    def assert_no_process_is_left(self, variable: str) -> None:
        eventually(lambda: self.assertEqual(processes_with(variable), []), 30, 0.05)

    def press_ctrl_c(self, process: "subprocess.Popen[str]") -> tuple[int, str]:
        os.killpg(process.pid, signal.SIGINT)
        return self.end(process)

    def plugin(self, line: str, **answers: Answer) -> tuple[int, str]:
        return self.end(self.start(line, answers))

    def read(self, name: str) -> str:
        return (self.fake / name).read_text() if (self.fake / name).exists() else ""

    def calls(self, word: str = "") -> list[list[str]]:
        """kubectl's arguments, of the calls that have this one."""
        calls = [line.split("\t") for line in self.read("calls").splitlines()]
        return [call for call in calls if not word or word in call]

    def assert_error(self, result: tuple[int, str], message: str) -> None:
        self.assertEqual(result, (2, ""), self.stderr)
        self.assertIn(message, self.stderr)
