"""A long run in which pods come, go and are resized, readers are killed, the agent is held up and the API flaps."""
import os
import random
import re
import sched
import signal
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from support.api_server import ApiServer, Fault, NodeObjects, Object

from . import history
from .cgroups import PERIOD_US, Cgroup
from .lab import HELPERS, WORK, BenchError
from .node import COMMANDS, Node, Pod
from .programs import Cpulens, wait_for
from .report import Report, mib

RESIDENTS = 100
MOST_GROWTH = 0.03
# Each says what it counted at its start. cpulens cannot read that off the OpenMP programs, so it has to watch.
VISITORS = {"openmp": [f"{HELPERS}/count-openmp"], "go": [f"{HELPERS}/count-go"],
            "jvm": [COMMANDS["jvm"][0], "-Xlog:os=debug", *COMMANDS["jvm"][1:]]}
VISITOR_MIX = ("openmp",) * 15 + ("go",) * 4 + ("jvm",)
OWN_WORD = re.compile(r"(?:(?:openmp|go) \S+|Initial active processor count set to) (\d+)\n")
OBSERVED = re.compile(r'^cpulens_runtime_start_cpus\{.*pod="(.*?)".*basis="observed".* (\d+)$', re.M)
API_UP = re.compile(r"^cpulens_kube_api_up\S* 1$", re.M)
FAULTS = [fault for fault in Fault if fault != Fault.OWNERS_WAIT]
CONTAINERS = [{"name": "app", "resources": {"requests": {"cpu": "250m"}}}]


class SmallObjects(NodeObjects):
    """The least that the API can say of some pods."""

    def __init__(self, pods: dict[str, Pod]) -> None:
        self.pods = pods

    @staticmethod
    def pod_object(pod: Pod) -> Object:
        owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": pod.name, "uid": pod.name, "controller": True}
        return {"metadata": {"name": pod.name, "namespace": pod.namespace, "uid": pod.uid, "ownerReferences": [owner]},
                "spec": {"nodeName": "soak", "containers": CONTAINERS}, "status": {"phase": "Running"}}

    def pod_list(self) -> Object:
        return {"kind": "PodList", "items": [self.pod_object(pod) for pod in list(self.pods.values())]}

    def node(self) -> Object:
        return {"kind": "Node", "metadata": {"name": "soak"}, "status": {"allocatable": {"cpu": "2"}}}

    def owner(self, plural: str, namespace: str, name: str) -> Object:
        return {"kind": "ReplicaSet", "metadata": {"name": name, "namespace": namespace, "uid": name},
                "spec": {"template": {"spec": {"containers": CONTAINERS}}}}


class Soak:
    def __init__(self, node: Node, api: ApiServer, agent: Cpulens) -> None:
        self.node = node
        self.api = api
        self.agent = agent
        self.random = random.Random(1)
        self.agenda = sched.scheduler()
        self.end = 0.0
        self.held_up = False
        self.outputs: dict[str, Path] = {}  # Of each visitor, by its pod's name.
        self.observed: set[tuple[str, int]] = set()
        self.memory: list[int] = []
        self.resizes = self.kills = self.stalls = 0

    def span(self, least: float, most: float) -> float:
        """Each order of magnitude is as likely as any other."""
        return float(least * (most / least) ** self.random.random())

    def later(self, seconds: float, action: Callable[[], object]) -> None:
        self.agenda.enter(seconds, 0, action)

    def repeat(self, least: float, most: float, action: Callable[[], object]) -> None:
        if time.monotonic() < self.end:
            action()
            self.later(self.random.uniform(least, most), lambda: self.repeat(least, most, action))

    def announce(self, kind: str, pod: Pod) -> None:
        self.api.events.append({"type": kind, "object": SmallObjects.pod_object(pod)})

    def resize(self, pod: Pod) -> None:
        if pod.name in self.node.pods:
            cpus = sorted(os.sched_getaffinity(0))[:self.random.randint(1, 2)]
            pod.container.write("cpuset.cpus", ",".join(map(str, cpus)))
            pod.container.write("cpu.cfs_quota_us", self.random.randint(1, 2) * PERIOD_US)
            self.resizes += 1
            self.announce("MODIFIED", pod)

    def visit(self) -> None:
        pod = self.node.make_pod(self.random.choice(VISITOR_MIX))
        self.announce("ADDED", pod)
        pod.cgroup.write("cpu.cfs_quota_us", -1)
        self.resize(pod)
        command = VISITORS[pod.runtime]
        if self.random.random() < 0.3:
            command = ["/bin/sh", "-c", f'/bin/sleep {self.span(0.01, 2):.3f}; exec "$@"', "sh", *command]
        self.outputs[pod.name] = WORK / f"{pod.name}.out"
        with self.outputs[pod.name].open("wb") as output:
            self.node.launch(pod, command, output.fileno())
        for _ in range(self.random.randint(0, 3)):
            self.later(self.span(0.001, 5), lambda: self.resize(pod))
        self.later(self.span(1, 30), lambda: self.leave(pod))

    def leave(self, pod: Pod) -> None:
        self.node.remove([pod])
        self.announce("DELETED", pod)

    def kill_reader(self) -> None:
        readers = [pid for pid in self.agent.cgroup.pids() if pid != self.agent.server.process.pid]
        if len(readers) == 2 and not self.held_up:
            os.kill(self.random.choice(readers), signal.SIGKILL)
            self.kills += 1

    def hold_up(self, held: bool = True) -> None:
        self.agent.server.process.send_signal(signal.SIGSTOP if held else signal.SIGCONT)
        self.held_up = held
        if held:
            self.stalls += 1
            self.later(self.span(0.05, 3), lambda: self.hold_up(False))

    def flap(self) -> None:
        self.api.fault = None if self.api.fault else self.random.choice(FAULTS)

    def scrape(self) -> None:
        if not self.held_up:
            found = OBSERVED.findall(self.agent.fetch().text)
            self.observed.update((pod, int(cpus)) for pod, cpus in found if pod in self.outputs)

    def run(self, seconds: int) -> None:
        self.end = time.monotonic() + seconds
        self.repeat(0, 1, self.visit)
        self.repeat(0.2, 0.8, self.scrape)
        self.repeat(10, 30, self.kill_reader)
        self.repeat(4, 30, self.hold_up)
        self.repeat(5, 40, self.flap)
        self.repeat(5, 5, self.weigh)
        self.agenda.run()
        self.api.fault = None

    def weigh(self) -> None:
        try:
            self.memory.append(self.agent.memory())
        except (ProcessLookupError, FileNotFoundError, KeyError):
            pass  # A reader has just been killed.

    def verdicts(self) -> list[bool]:
        """Whether each observed count is the program's own. One that ended before it could speak has no verdict."""
        said = ((OWN_WORD.search(self.outputs[pod].read_text()), cpus) for pod, cpus in self.observed)
        return [int(word[1]) == cpus for word, cpus in said if word]


def run(top: Cgroup, seconds: int, report: Report) -> None:
    if len(os.sched_getaffinity(0)) < 2:
        raise BenchError("counts can only differ on a machine with two CPUs or more")
    with Node(top) as node, ApiServer(SmallObjects(node.pods).find) as api:
        node.add(RESIDENTS)
        print(f"soak: {node.describe()}; {seconds:,} s of visitors, resizes, killed readers, stalls and API faults")
        node.settle()
        with Cpulens(node, ["--kube-api", api.url, "--node-name", "soak"]) as agent:
            agent.wait_until_complete()
            watches = agent.watches()
            # The list of ended containers grows up to its bound, and that would pass for a leak.
            history.fill_ended(node, agent)
            soak = Soak(node, api, agent)
            soak.run(seconds)
            agent.wait_until_complete()
            wait_for("the API to count as up", lambda: API_UP.search(agent.fetch().text), 400)
            watches_left = agent.watches()

    verdicts = soak.verdicts()
    for label, count in (("visitors", len(soak.outputs)), ("resizes", soak.resizes - len(soak.outputs)),
                         ("killed readers", soak.kills), ("stalls", soak.stalls)):
        report.row(label, f"{count:,}")
    quarter = len(soak.memory) // 4
    early, late = (statistics.median(soak.memory[start:start + quarter]) for start in (quarter, 3 * quarter))
    report.target(all(verdicts), f"{verdicts.count(False)} of {len(verdicts):,} observed starts are wrong (none)")
    report.target(2 * len(verdicts) > len(soak.outputs),
                  f"{len(verdicts) / len(soak.outputs):.0%} of the starts are observed (more than half)")
    report.target(late <= early * (1 + MOST_GROWTH),
                  f"memory: {mib(early)} in the second quarter, {mib(late)} in the last "
                  f"(at most {MOST_GROWTH:.0%} more)")
    report.target(watches_left <= watches, f"watches: {watches:,}, then {watches_left:,} (no more)")
