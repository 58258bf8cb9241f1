"""Runs a command in a guest that has cgroup v2, systemd, and a copy-on-write view of this machine's files."""
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from support import guest

HERE = Path(__file__).resolve().parent
CPUS = 2
SECONDS = 3 * 3600


def run_in_guest(directory: Path, command: Sequence[str]) -> int:
    """Returns its exit status. `directory` is made anew."""
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    (directory / "tests.sh").write_text(
        'set -e\necho "Linux $(uname -r), $(stat -fc %T /sys/fs/cgroup), $(cat /proc/1/comm), root passes down:" '
        f'"$(cat /sys/fs/cgroup/cgroup.subtree_control)"\n{shlex.join(command)}\n')
    guest.boot(directory, (HERE / "boot.sh").read_text(), shared=Path("/"), cpus=CPUS, parallel=True, seconds=SECONDS,
               files={"/tests.service": HERE / "tests.service", "/tests.sh": directory / "tests.sh"})
    status = re.search(r"EXIT (\d+)", (directory / "console.log").read_text(errors="replace"))
    if not status:
        raise SystemExit(f"the guest did not finish: see {directory}/console.log")
    return int(status[1])
