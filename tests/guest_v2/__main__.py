"""Boots this machine's own files under systemd and cgroup v2, and runs scripts/test on the live tests there."""
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from support import guest

HERE = Path(__file__).resolve().parent
REPO = HERE.parents[1]
DIRECTORY = Path(os.environ["CPULENS_LAB"]).resolve() / "guest-live"
CPUS = 2
SECONDS = 3 * 3600


def main() -> int:
    if not (REPO / "build/tests/live_tests").exists():
        raise SystemExit("the live tests are not built: run make test-v2")
    shutil.rmtree(DIRECTORY, ignore_errors=True)
    DIRECTORY.mkdir()
    command = ["env", f"CPULENS={Path(os.environ['CPULENS']).resolve()}", str(REPO / "scripts/test"),
               str(REPO / "build"), "-L", "live", "--no-tests=error", *sys.argv[1:]]
    (DIRECTORY / "tests.sh").write_text(
        'set -e\necho "Linux $(uname -r), $(stat -fc %T /sys/fs/cgroup), $(cat /proc/1/comm), root passes down:" '
        f'"$(cat /sys/fs/cgroup/cgroup.subtree_control)"\n{shlex.join(command)}\n')
    guest.boot(DIRECTORY, (HERE / "boot.sh").read_text(), shared=Path("/"), cpus=CPUS, parallel=True, seconds=SECONDS,
               files={"/tests.service": HERE / "tests.service", "/tests.sh": DIRECTORY / "tests.sh"})
    status = re.search(r"EXIT (\d+)", (DIRECTORY / "console.log").read_text(errors="replace"))
    if not status:
        raise SystemExit(f"the tests did not finish: see {DIRECTORY}/console.log")
    return int(status[1])


if __name__ == "__main__":
    sys.exit(main())
