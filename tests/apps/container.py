"""In the guest: one application in the cgroups and namespaces that the kubelet and runc would give it."""
import hashlib
import os
import signal
import subprocess
import time
import uuid
from collections.abc import Mapping
from pathlib import Path

from support.processes import Server, eventually

NAMESPACE = "apps"
REQUEST_CPUS = 2
MOUNTS = Path("/sys/fs/cgroup")


class Container(Server):
    def __init__(self, name: str, script: str, limit: int | None, lab: str, env: Mapping[str, str]) -> None:
        identity = hashlib.sha256(name.encode()).hexdigest()
        path = f"kubepods/pod{uuid.UUID(identity[:32])}/{identity}"
        v2 = (MOUNTS / "cgroup.controllers").exists()
        hierarchies = [MOUNTS] if v2 else [MOUNTS / name for name in ("cpu", "cpuset", "memory", "pids")]
        self._cgroups = [hierarchy / path for hierarchy in hierarchies]
        for cgroup in self._cgroups:
            cgroup.parent.mkdir()
            if v2:
                (cgroup.parent / "cgroup.subtree_control").write_text("+cpu +cpuset +memory +pids")
            cgroup.mkdir()
        shares, quota = 1024 * REQUEST_CPUS, limit and limit * 100_000
        settings = ({"cpu.weight": 1 + (shares - 2) * 9999 // 262142, "cpu.max": quota or "max"} if v2
                    else {"cpu.shares": shares, "cpu.cfs_quota_us": quota or -1})
        for cgroup in self._cgroups[0].parent, self._cgroups[0]:
            for file, value in settings.items():
                (cgroup / file).write_text(str(value))

        self._env = env
        self._last: tuple[object, float] = (None, 0)
        self._link = Path(f"/var/log/containers/{name}_{NAMESPACE}_app-{identity}.log")
        self._link.symlink_to(f"/run/{name}.log")
        super().__init__(self._link.readlink(), "/run/runc", "--pid", "--tmp", f"--workdir={lab}", f"/{path}",
                         "sh", "-c", f"cd /tmp\n{script}", env=env)

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def unchanged_for(self, value: object) -> float:
        """The seconds since this was last called with another value."""
        if value != self._last[0]:
            self._last = value, time.monotonic()
        return time.monotonic() - self._last[1]

    def _pids(self) -> list[int]:
        return sorted(map(int, (self._cgroups[0] / "cgroup.procs").read_text().split()))

    def await_steady_threads(self) -> None:
        """A program can announce its workers before it has started them all."""
        def check() -> None:
            threads = sum(len(os.listdir(f"/proc/{pid}/task")) for pid in self._pids())
            assert self.unchanged_for(("threads", threads)) > 2, "its threads keep coming and going"
        eventually(check, 60)

    def run_beside(self, command: str) -> str:
        return subprocess.run(command, shell=True, env={**self._env, "PID": str(self._pids()[0])}, text=True,
                              capture_output=True, errors="replace", check=False).stdout

    def remove(self) -> None:
        # The first process takes its pid namespace with it.
        for pid in self._pids()[:1]:
            os.kill(pid, signal.SIGKILL)
        self.kill()
        self._link.unlink()
        for cgroup in self._cgroups:
            eventually(cgroup.rmdir, 120)
            cgroup.parent.rmdir()
