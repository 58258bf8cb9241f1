"""The programs under test, each in a cgroup of its own that counts the CPU time of all its processes and threads."""
import gzip
import http.client
import os
import re
import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from support.agent import BINARY, Agent
from support.processes import Server

from . import lab
from .cgroups import CONTROLLERS, MOST_SHARES, Cgroup
from .lab import HELPERS, WORK, BenchError
from .node import Node

RESCAN_SECONDS = 10
SCRAPE_SECONDS = 15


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
        self.began = time.monotonic()
        self.server = self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.server.stop(10)
        self.cgroup.remove()

    def command(self, cgroup: Cgroup) -> list[str | Path]:
        """Runs the binary in that cgroup, with the node's as the root of each hierarchy."""
        return [HELPERS / "runc", "--tmp", f"--controllers={','.join(CONTROLLERS)}", f"--show={self.node.root.path}",
                cgroup.path, self.binary]

    def start(self) -> Server:
        return Server(self.log, *self.command(self.cgroup), *self.arguments, env=self.env)

    def require_running(self) -> None:
        if (status := self.server.process.poll()) is not None:
            raise BenchError(f"{self.name} ended with status {status}:\n{self.log.read_text()}")

    def cpu_seconds(self) -> float:
        self.require_running()
        return int(self.cgroup.read("cpuacct.usage")) / 1e9

    def memory(self, field: str = "Pss") -> int:
        return sum(kib_fields(f"/proc/{pid}/smaps_rollup", [field, "SwapPss"]) for pid in self.cgroup.pids())

    def descriptors(self) -> int:
        return sum(len(os.listdir(f"/proc/{pid}/fd")) for pid in self.cgroup.pids())


class Exporter(Program):
    port: int

    def missing(self, text: str) -> int:
        """How far a scrape is from showing exactly the node's containers."""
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
        scrape = self.fetch()
        if missing := self.missing(scrape.text):
            raise BenchError(f"a scrape of {self.name} is wrong about {missing} containers or runtimes")
        return scrape

    def wait_until_complete(self) -> None:
        def complete() -> bool:
            self.require_running()
            try:
                return self.missing(self.fetch().text) == 0
            except ConnectionRefusedError:
                return False
        wait_for(f"{self.name} to show the node's containers", complete)


class Cpulens(Exporter):
    state_file = Path("/run/cpulens/state.json")

    def __init__(self, node: Node, arguments: Sequence[str] = ()) -> None:
        super().__init__("cpulens", node, BINARY, arguments)
        shutil.rmtree(self.state_file.parent, ignore_errors=True)

    def start(self) -> Server:
        agent = Agent(self.log, *self.arguments, command=self.command(self.cgroup), env=self.env)
        self.port = agent.port
        return agent

    def missing(self, text: str) -> int:
        pods = self.node.pods.values()
        containers = re.findall(r'^cpulens_container_info\{.*pod="(.*?)".*state="ok"', text, re.M)
        runtimes = re.findall(r'^cpulens_runtime_cpus\{.*pod="(.*?)".*runtime="(.*?)"', text, re.M)
        return (len(set(containers) ^ {pod.name for pod in pods})
                + len(set(runtimes) ^ {(pod.name, pod.runtime) for pod in pods if pod.runtime}))

    def warm_up(self) -> None:
        """Brings forward the memory of an hour's scrapes, which pass through all of the server's threads in turn."""
        for _ in range(3600 // SCRAPE_SECONDS):
            # An event, so that the scrape is rendered anew.
            self.node.root.make_child("passing").remove()
            time.sleep(0.01)
            self.fetch()

    def watches(self) -> int:
        """As the kernel counts them."""
        fds = [fd for pid in self.cgroup.pids() for fd in Path(f"/proc/{pid}/fd").iterdir()]
        instances = [fd for fd in fds if os.path.realpath(fd).endswith("anon_inode:inotify")]
        return sum((fd.parents[1] / "fdinfo" / fd.name).read_text().count("inotify wd:") for fd in instances)


class Cadvisor(Exporter):
    """At its cheapest settings that still give CPU metrics, with the kubelet's housekeeping period."""
    port = 8080

    def __init__(self, node: Node) -> None:
        super().__init__("cadvisor", node, lab.downloads() / "cadvisor", [
            "-listen_ip", "127.0.0.1", "-port", str(self.port), "-housekeeping_interval", f"{RESCAN_SECONDS}s",
            "-max_housekeeping_interval", "15s", "-disable_metrics",
            "accelerator,cpu_topology,disk,diskIO,memory_numa,network,tcp,udp,advtcp,percpu,sched,process,hugetlb,"
            "referenced_memory,resctrl"])

    def missing(self, text: str) -> int:
        shown = set(re.findall(r'^container_cpu_usage_seconds_total\{.*\bid="(.*?)"', text, re.M))
        return sum(pod.container.path.removeprefix(self.node.root.path) not in shown for pod in self.node.pods.values())


class Floor(Program):
    """Reads once per rescan period what a rescan has to read, in the cheapest way, and parses nothing."""

    def __init__(self, node: Node) -> None:
        def in_view(cgroup: Cgroup, name: str) -> Path:
            return Cgroup(cgroup.path.removeprefix(node.root.path)).file(name)

        kept = [in_view(level, "cpu.cfs_quota_us")
                for level in (node.root, node.kubepods, node.burstable, node.besteffort)]
        reopened: list[Path] = []
        for pod in node.pods.values():
            limits = ["cpu.shares", "cpu.cfs_quota_us"] + ["cpu.cfs_period_us"] * pod.limited
            kept += [in_view(pod.cgroup, name) for name in limits]
            kept += [in_view(pod.container, name)
                     for name in (*limits, "cpuset.effective_cpus", "cpu.stat", "cpuacct.usage")]
            # An open cgroup.procs keeps showing an old list on v1.
            reopened.append(in_view(pod.container, "cgroup.procs"))
            reopened += [Path(f"/proc/{pid}/stat") for pid in pod.container.pids()]
        self.files = len(kept) + len(reopened)
        listing = WORK / "floor.list"
        listing.write_text("".join([f"keep {path}\n" for path in kept] + [f"open {path}\n" for path in reopened]))
        super().__init__("floor", node, HELPERS / "floor", [str(RESCAN_SECONDS), str(listing)])
