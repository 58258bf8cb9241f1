"""A node's pods as the kubelet lays them out, with real processes in them."""
import hashlib
import os
import select
import signal
import subprocess
import time
import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .cgroups import PERIOD_US, Cgroup
from .lab import HELPERS, WORK, BenchError

# By the name that cpulens gives the runtime.
COMMANDS = {
    "": [f"{HELPERS}/plain"],
    "go": [f"{HELPERS}/ticker-go"],
    "jvm": ["/usr/bin/java", "-Xmx16m", "-cp", str(HELPERS), "Ticker"],
    "python": ["/usr/bin/python3", "-c", """import os, threading, time
for _ in range(8): threading.Thread(target=threading.Event().wait).start()
os.write(1, b'.')
while True: time.sleep(1)"""],
}
MIX = ("jvm", "", "go", "", "python", "", "go", "", "go", "", "python", "", "go", "", "go", "", "python", "", "go", "")
START_BATCH = 50
# cpulens looks often at a container whose process is younger than ten seconds when it is first seen.
YOUTH_SECONDS = 11
# A scrape need not show a pod's coming or going before this.
NEWS_SECONDS = 3


@dataclass
class Pod:
    namespace: str
    name: str
    runtime: str
    uid: str
    shares: int
    quota_us: int | None
    cgroup: Cgroup
    sandbox: Cgroup
    container: Cgroup
    link: Path
    pids: list[int] = field(default_factory=list)


class Node:
    """Use it in a `with`. Programs under test see only the cgroups below `root`, and the log links in `links`."""

    def __init__(self, top: Cgroup, name: str = "node") -> None:
        self.top = top
        self.name = name
        self.root = top.make_child(name)
        self.links = WORK / f"{name}-links"
        self.links.mkdir(exist_ok=True)
        self.kubepods = self.root.make_child("kubepods", 1024 * (os.cpu_count() or 1))
        self.burstable = self.kubepods.make_child("burstable")
        self.besteffort = self.kubepods.make_child("besteffort", 2)
        self.pods: dict[str, Pod] = {}
        self.hasty: list[subprocess.Popen[bytes]] = []  # They must not see a new pod's cgroups half made.
        self.listeners: list[Callable[[Pod, Pod], None]] = []  # They hear of each pod that is replaced, and by which.
        self._made = 0
        self._last_start = 0.0
        self._replaced: dict[str, float] = {}  # When, by the names of the old pod and of the new.
        self._heard, self._told = os.pipe()

    def __enter__(self) -> "Node":
        return self

    def __exit__(self, *_: object) -> None:
        self.remove(list(self.pods.values()))
        self.root.remove()
        os.close(self._heard)
        os.close(self._told)

    def add(self, count: int, mix: Sequence[str] = MIX) -> list[Pod]:
        """Returns when every new process is up."""
        pods: list[Pod] = []
        while len(pods) < count:
            batch = [self._start_pod(mix) for _ in range(min(START_BATCH, count - len(pods)))]
            pods += batch
            starting = sum(len(pod.pids) for pod in batch)
            while starting > 0:
                if not select.select([self._heard], [], [], 60)[0]:
                    raise BenchError(f"{starting} containers did not start")
                starting -= len(os.read(self._heard, starting))
        self._last_start = time.monotonic()
        return pods

    def remove(self, pods: Sequence[Pod]) -> None:
        for pid in (pid for pod in pods for pid in pod.pids):
            os.kill(pid, signal.SIGKILL)
        for pod in pods:
            while pod.pids:
                os.waitpid(pod.pids.pop(), 0)
            pod.link.unlink(missing_ok=True)
            pod.cgroup.remove()
            del self.pods[pod.name]

    def replace_oldest(self) -> None:
        old = next(iter(self.pods.values()))
        self.remove([old])
        # For each new pod, the kubelet sets the weight of its class, and systemd writes the slices' limits again.
        self.burstable.set_shares(1024 + self._made % 2)
        for above in self.kubepods, self.burstable:
            above.set_quota(None)
        for process in self.hasty:
            process.send_signal(signal.SIGSTOP)
            # Its other threads run on until one has taken the signal.
            os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        [new] = self.add(1)
        for process in self.hasty:
            process.send_signal(signal.SIGCONT)
        self._replaced |= dict.fromkeys((old.name, new.name), time.monotonic())
        for listener in self.listeners:
            listener(old, new)

    def in_flux(self) -> set[str]:
        return {name for name, moment in self._replaced.items() if time.monotonic() - moment < NEWS_SECONDS}

    def settle(self) -> None:
        time.sleep(max(0.0, self._last_start + YOUTH_SECONDS - time.monotonic()))

    def describe(self) -> str:
        runtimes = Counter(pod.runtime or "without a runtime" for pod in self.pods.values())
        return f"{len(self.pods):,} pods: " + ", ".join(f"{count:,} {name}" for name, count in runtimes.items())

    def _start_pod(self, mix: Sequence[str]) -> Pod:
        pod = self.make_pod(mix[self._made % len(mix)])
        self.launch(pod, COMMANDS[pod.runtime], self._told)
        return pod

    def make_pod(self, runtime: str) -> Pod:
        """Its cgroups, with their limits and no process."""
        number = self._made
        self._made += 1
        uid, sandbox_id, container_id = (hashlib.sha256(f"{part}{number}".encode()).hexdigest() for part in "usc")
        uid = str(uuid.UUID(uid[:32]))
        # Seven kinds, which is coprime to the mix: 1 guaranteed, 3 with a limit, 2 with a request only, 1 best effort.
        parent, shares, quota = (
            (self.kubepods, 1024, PERIOD_US), (self.burstable, 256, PERIOD_US), (self.burstable, 512, 2 * PERIOD_US),
            (self.burstable, 102, PERIOD_US // 2), (self.burstable, 256, None), (self.burstable, 1024, None),
            (self.besteffort, 2, None))[number % 7]
        namespace, name = f"team-{number % 12}", f"service-{number}-{sandbox_id[:10]}-{sandbox_id[10:15]}"
        cgroup = parent.make_child(f"pod{uid}", shares, quota)
        pod = self.pods[name] = Pod(
            namespace, name, runtime, uid, shares, quota, cgroup, cgroup.make_child(sandbox_id, 2),
            cgroup.make_child(container_id, shares, quota), self.links / f"{name}_{namespace}_app-{container_id}.log")
        return pod

    def launch(self, pod: Pod, workload: Sequence[str], output: int) -> None:
        for own, command in (pod.sandbox, [f"{HELPERS}/pause"]), (pod.container, workload):
            # A JVM that finds no memory hierarchy ignores its quota.
            launch = ["runc", "--tmp", "--controllers=cpu,cpuacct,cpuset,memory", own.path, *command]
            pod.pids.append(os.posix_spawn(HELPERS / "runc", launch, {"HOSTNAME": pod.name},
                                           file_actions=[(os.POSIX_SPAWN_DUP2, output, 1)]))
        pod.link.symlink_to(f"/var/log/pods/{pod.namespace}_{pod.name}_{pod.uid}/app/0.log")
