"""The benchmark's own subtree of the cgroup hierarchies."""
import errno
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .lab import BenchError

MOUNTS = Path("/sys/fs/cgroup")
V2 = (MOUNTS / "cgroup.controllers").exists()
CONTROLLERS = ("cpu", "cpuacct", "cpuset")
QUOTA_FILE = "cpu.max" if V2 else "cpu.cfs_quota_us"
MOST_SHARES = 262144
PERIOD_US = 100_000


def own_cgroups() -> dict[str, str]:
    """This process's path in each hierarchy, by controller. That of v2 has the name ""."""
    lines = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    return {name: path for _, names, path in lines for name in names.split(",")}


class Cgroup:
    """One path in v2's hierarchy, or in v1's for cpu, cpuacct and cpuset."""

    def __init__(self, path: str) -> None:
        self.path = path

    def directories(self) -> set[Path]:
        if V2:
            return {Path(f"{MOUNTS}{self.path}")}
        # cpu and cpuacct are often one hierarchy.
        return {Path(f"{(MOUNTS / controller).resolve()}{self.path}") for controller in CONTROLLERS}

    def memory_directory(self) -> Path | None:
        """Its place in v1's memory hierarchy. That is below this process's own, so that any limit still holds."""
        home = own_cgroups().get("memory")
        return Path(f"{MOUNTS}/memory{home}{self.path}") if home else None

    def file(self, name: str) -> Path:
        if V2:
            return Path(f"{MOUNTS}{self.path}/{name}")
        controller = name.partition(".")[0]
        return Path(f"{MOUNTS / (controller if controller in CONTROLLERS else 'cpu')}{self.path}/{name}")

    def read(self, name: str) -> str:
        return self.file(name).read_text().strip()

    def write(self, name: str, value: int | str) -> None:
        self.file(name).write_text(str(value))

    def pids(self) -> list[int]:
        return [int(pid) for pid in self.read("cgroup.procs").split()]

    def cpu_seconds(self) -> float:
        return int(self.read("cpu.stat").split()[1]) / 1e6 if V2 else int(self.read("cpuacct.usage")) / 1e9

    def set_shares(self, shares: int) -> None:
        weight = 1 + (shares - 2) * 9999 // (MOST_SHARES - 2)
        self.write("cpu.weight" if V2 else "cpu.shares", weight if V2 else shares)

    def set_quota(self, quota_us: int | None) -> None:
        self.write(QUOTA_FILE, quota_us or ("max" if V2 else -1))

    def make_child(self, name: str, shares: int = 1024, quota_us: int | None = None) -> "Cgroup":
        child = Cgroup(f"{self.path}/{name}")
        if V2:
            self.write("cgroup.subtree_control", "+cpu +cpuset")
        for directory in child.directories():
            directory.mkdir()
        for setting in () if V2 else ("cpuset.cpus", "cpuset.mems"):
            child.write(setting, self.read(setting))
        child.set_shares(shares)
        if quota_us is not None:
            child.set_quota(quota_us)
        return child

    def adopt_self(self) -> None:
        for directory in self.directories():
            (directory / "cgroup.procs").write_text("0")

    def remove(self) -> None:
        """Removes it with all below it, waiting for processes that are on their way out."""
        deadline = time.monotonic() + 30
        for top in filter(None, (*self.directories(), self.memory_directory())):
            for directory, _, _ in os.walk(top, topdown=False):
                while os.path.exists(directory):
                    try:
                        os.rmdir(directory)
                    except OSError as error:
                        if error.errno != errno.EBUSY or time.monotonic() > deadline:
                            raise
                        time.sleep(0.01)


@contextmanager
def subtree() -> Iterator[Cgroup]:
    """A cgroup with the largest weight, so that the machine's other work hardly shows in wall-clock figures."""
    if not V2 and not all((MOUNTS / controller / "tasks").exists() for controller in CONTROLLERS):
        raise BenchError(f"needs cgroup v2 or the v1 hierarchies {', '.join(CONTROLLERS)} in {MOUNTS}")
    home = {name: path for name, path in own_cgroups().items() if name in (("",) if V2 else CONTROLLERS)}
    top = Cgroup("").make_child(f"cpulens-bench-{os.getpid()}", MOST_SHARES)
    try:
        top.make_child("driver", MOST_SHARES).adopt_self()
        yield top
    finally:
        for controller, path in home.items():
            Path(f"{MOUNTS / controller}{path}/cgroup.procs").write_text("0")
        top.remove()
