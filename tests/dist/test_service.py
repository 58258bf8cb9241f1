"""Boots this machine's files under systemd, and runs in_guest.py there."""

import os
import shlex
import shutil
import unittest
from pathlib import Path

from support import guest
from support.processes import run

REPO = Path(__file__).resolve().parents[2]
DIRECTORY = Path(os.environ["CPULENS_LAB"]).resolve() / "guest-deb"


class Service(unittest.TestCase):
    def test_from_installation_to_removal(self):
        shutil.rmtree(DIRECTORY, ignore_errors=True)
        DIRECTORY.mkdir()
        run("go", "build", "-o", DIRECTORY / "count", REPO / "tests/live/programs/count.go")
        run("javac", "-d", DIRECTORY, REPO / "tests/live/programs/Count.java")
        deb, = (REPO / "dist").glob("*.deb")
        (DIRECTORY / "tests.sh").write_text(
            shlex.join(["env", f"PYTHONPATH={REPO}/tests", "/usr/bin/python3", "-uB", "-m", "dist.in_guest", str(deb),
                        str(DIRECTORY)]))
        guest.boot(DIRECTORY, (REPO / "tests/guest_v2/boot.sh").read_text(), shared=Path("/"), cpus=2, parallel=False,
                   seconds=1800,
                   files={"/tests.service": REPO / "tests/guest_v2/tests.service", "/tests.sh": DIRECTORY / "tests.sh"})
        self.assertRegex((DIRECTORY / "console.log").read_text(errors="replace"), r"EXIT 0\b")
