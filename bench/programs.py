"""The programs under test, each in a cgroup of its own that counts the CPU time of all its processes and threads."""
import gzip
import http.client
import json
import os
import re
import shutil
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from support.agent import BINARY, Agent
from support.processes import Server

from . import lab
from .cgroups import CONTROLLERS, MOST_SHARES, QUOTA_FILE, V2, Cgroup
from .lab import HELPERS, LOG_LINKS, WORK, BenchError
from .node import Node

RESCAN_SECONDS = 10
SCRAPE_SECONDS = 15
TIMED_CALLS = 9
# Of kernel memory.
DESCRIPTOR_BYTES = 5 << 10


@dataclass
class Scrape:
    seconds: float
    wire_bytes: int
    text: str

    def series(self) -> int:
        return sum(not line.startswith("#") for line in self.text.splitlines())


def kib_fields(path: str, names: Sequence[str]) -> int:
    """The sum, in bytes, of some lines of a file like /proc/meminfo."""
    fields = dict(re.findall(r"^(\w+): +(\d+) kB", Path(path).read_text(), re.M))
    return 1024 * sum(int(fields[name]) for name in names)


def wait_for(what: str, condition: Callable[[], object], seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise BenchError(f"gave up waiting for {what}")
        time.sleep(0.1)


class Program:
    """Runs for the length of a `with`."""

    def __init__(self, name: str, node: Node, binary: Path, arguments: Sequence[str]) -> None:
        self.name = name
        self.node = node
        self.binary = lab.private_copy(binary, name)
        self.arguments = arguments
        self.log = WORK / f"{name}.log"
        self.env = {"LD_LIBRARY_PATH": str(self.binary.parent)}

    def __enter__(self) -> Self:
        self.cgroup = self.node.top.make_child(self.name, MOST_SHARES)
        self.memory_cgroup = self.cgroup.memory_directory()
        if self.memory_cgroup:
            self.memory_cgroup.mkdir(parents=True)
        self.began = time.monotonic()
        self.server = self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.server.stop(10)
        self.cgroup.remove()

    def command(self, cgroup: Cgroup) -> list[str | Path]:
        """Runs the binary in that cgroup, with the node's links, and on v1 with its cgroups alone."""
        script = f'echo 0 >"$0" && /bin/mount --bind "$1" {LOG_LINKS} && shift && exec "$@"'
        members = self.memory_cgroup / "tasks" if self.memory_cgroup else Path(os.devnull)
        return ["/usr/bin/unshare", "--mount", "/bin/sh", "-c", script, members, self.node.links,
                HELPERS / "runc", "--tmp", "--view=host", f"--controllers={','.join(CONTROLLERS)}",
                f"--show={self.node.root.path}", cgroup.path, self.binary]

    def start(self) -> Server:
        return Server(self.log, *self.command(self.cgroup), *self.arguments, env=self.env)

    def require_running(self) -> None:
        if (status := self.server.process.poll()) is not None:
            raise BenchError(f"{self.name} ended with status {status}:\n{self.log.read_text()}")

    def cpu_seconds(self) -> float:
        self.require_running()
        return self.cgroup.cpu_seconds()

    def memory(self, field: str = "Pss") -> int:
        return sum(kib_fields(f"/proc/{pid}/smaps_rollup", [field, "SwapPss"]) for pid in self.cgroup.pids())

    def charged_memory(self) -> int | None:
        """Its program's file is not in this: that is charged to whoever copied it, as it is to a container runtime."""
        return int((self.memory_cgroup / "memory.usage_in_bytes").read_text()) if self.memory_cgroup else None

    def descriptors(self) -> int:
        return sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in self.cgroup.pids())


class Exporter(Program):
    port: int

    def wrong_pods(self, text: str) -> set[str]:
        """Those that a scrape lacks in part or whole, or should not have."""
        raise NotImplementedError

    def fetch(self, encoding: str = "gzip") -> Scrape:
        """Times a request from its connection to its last byte."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            began = time.perf_counter()
            connection.request("GET", "/metrics", headers={"Accept-Encoding": encoding,
                                                           "Accept": "text/plain;version=0.0.4"})
            response = connection.getresponse()
            body = response.read()
            seconds = time.perf_counter() - began
        finally:
            connection.close()
        if response.status != 200 or response.getheader("Content-Encoding", "identity") != encoding:
            raise BenchError(f"{self.name} answered {response.status} with {response.getheaders()}")
        return Scrape(seconds, len(body), (gzip.decompress(body) if encoding == "gzip" else body).decode())

    def scrape(self) -> Scrape:
        in_flux = self.node.in_flux()
        scrape = self.fetch()
        if wrong := self.wrong_pods(scrape.text) - in_flux:
            raise BenchError(f"a scrape of {self.name} is wrong about {len(wrong)} pods, such as {min(wrong)}. "
                             f"Its log ends:\n{self.log.read_text()[-2000:]}")
        return scrape

    def wait_until_complete(self) -> None:
        def complete() -> bool:
            self.require_running()
            try:
                return not self.wrong_pods(self.fetch().text)
            except ConnectionRefusedError:
                return False
        wait_for(f"{self.name} to show the node's containers", complete)


class Cpulens(Exporter):
    def __init__(self, node: Node, arguments: Sequence[str] = (), name: str = "cpulens", binary: Path = BINARY) -> None:
        self.state_dir = WORK / f"{name}-state"
        self.places = ["--state-dir", str(self.state_dir), *(["--cgroup-root", node.root.path] if V2 else [])]
        super().__init__(name, node, binary, [*self.places, *arguments])
        shutil.rmtree(self.state_dir, ignore_errors=True)

    def start(self) -> Server:
        agent = Agent(self.log, *self.arguments, command=self.command(self.cgroup), env=self.env)
        self.port = agent.port
        agent.wait_until_ready()
        self.seconds_to_ready = time.monotonic() - self.began
        self.cpu_to_ready = self.cgroup.cpu_seconds()
        return agent

    def wrong_pods(self, text: str) -> set[str]:
        pods = self.node.pods.values()
        containers = re.findall(r'^cpulens_container_info\{.*pod="(.*?)".*state="ok"', text, re.M)
        runtimes = re.findall(r'^cpulens_runtime_cpus\{.*pod="(.*?)".*runtime="(.*?)"', text, re.M)
        wrong_runtimes = set(runtimes) ^ {(pod.name, pod.runtime) for pod in pods if pod.runtime}
        return set(containers) ^ {pod.name for pod in pods} | {name for name, _ in wrong_runtimes}

    def state_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.state_dir.iterdir())

    def read_journal(self, name: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in gzip.decompress((self.state_dir / name).read_bytes()).splitlines()]

    def stored_histories(self) -> int:
        """Those that a restart would restore."""
        last_lines = {line["path"]: line for line in self.read_journal("state.jsonl.gz")[1:]}
        return sum("gone" not in line for line in last_lines.values())

    def time_call(self, *arguments: str, expected: str) -> float:
        """The median from start to exit of a call on its node, which has to print what is expected."""
        cgroup = self.node.top.make_child("call", MOST_SHARES)
        times = []
        for _ in range(TIMED_CALLS):
            began = time.perf_counter()
            done = subprocess.run([*self.command(cgroup), *self.places, *arguments],
                                  env=self.env, capture_output=True, text=True, check=False)
            times.append(time.perf_counter() - began)
            if done.returncode not in (0, 1) or expected not in done.stdout:
                raise BenchError(f"{' '.join(arguments)} did not print {expected}:\n{done.stdout}{done.stderr}")
        cgroup.remove()
        return statistics.median(times)

    def watches(self) -> int:
        """As the kernel counts them."""
        fds = [fd for pid in self.cgroup.pids() for fd in Path(f"/proc/{pid}/fd").iterdir()]
        instances = [fd for fd in fds if os.path.realpath(fd).endswith("anon_inode:inotify")]
        return sum((fd.parents[1] / "fdinfo" / fd.name).read_text().count("inotify wd:") for fd in instances)


def warm_up(agents: Sequence[Cpulens]) -> None:
    """Brings forward the memory of an hour's scrapes, which pass through all of a server's threads in turn.

    The agents are on one node.
    """
    for _ in range(3600 // SCRAPE_SECONDS):
        # An event, so that the scrape is rendered anew.
        agents[0].node.root.make_child("passing").remove()
        time.sleep(0.01)
        for agent in agents:
            agent.fetch()


class Cadvisor(Exporter):
    """At its cheapest settings that still give CPU metrics, with the kubelet's housekeeping period."""

    def __init__(self, node: Node, name: str, port: int) -> None:
        self.port = port
        super().__init__(name, node, lab.downloads() / "cadvisor", [
            "-listen_ip", "127.0.0.1", "-port", str(self.port), "-housekeeping_interval", f"{RESCAN_SECONDS}s",
            "-max_housekeeping_interval", "15s", "-disable_metrics",
            "accelerator,cpu_topology,disk,diskIO,memory_numa,network,tcp,udp,advtcp,percpu,sched,process,hugetlb,"
            "referenced_memory,resctrl"])

    def start(self) -> Server:
        server = super().start()
        # If its first reading of a container fails, its scrapes are empty until the next.
        self.node.hasty.append(server.process)
        return server

    def wrong_pods(self, text: str) -> set[str]:
        shown = set(re.findall(r'^container_cpu_usage_seconds_total\{.*\bid="(.*?)"', text, re.M))
        return {name for name, pod in self.node.pods.items()
                if pod.container.path.removeprefix(self.node.root.path) not in shown}


class Floor(Program):
    """Reads what the agent's promises call for, in the cheapest way, and parses nothing."""

    def __init__(self, node: Node) -> None:
        def in_view(cgroup: Cgroup, name: str) -> str:
            return str(Cgroup(cgroup.path.removeprefix("" if V2 else node.root.path)).file(name))

        jobs = [("keep", in_view(level, QUOTA_FILE))
                for level in (node.root, node.kubepods, node.burstable, node.besteffort)]
        for pod in node.pods.values():
            v1_names = ["cpuacct.usage"] + ["cpu.cfs_period_us", "cpu.stat"] * bool(pod.quota_us)
            names = QUOTA_FILE, *(["cpu.stat"] if V2 else v1_names)
            jobs += [("keep", in_view(pod.container, name)) for name in names]
            jobs += [("keep", in_view(pod.cgroup, QUOTA_FILE))] * (V2 or not pod.quota_us)
            [pid] = pod.container.pids()
            jobs += [("mask", str(pid)), ("open", f"/proc/{pid}/stat")]
            jobs += [("open", in_view(pod.container, "cgroup.procs"))]
        self.jobs = Counter(how for how, _ in jobs)
        listing = WORK / "floor.list"
        listing.write_text("".join(f"{how} {what}\n" for how, what in jobs))
        super().__init__("floor", node, HELPERS / "floor", [str(RESCAN_SECONDS), str(listing)])

    def describe(self) -> str:
        return (f"{self.jobs['keep']:,} files and {self.jobs['mask']:,} masks at each rescan, "
                f"{self.jobs['open']:,} more files at every sixth")
