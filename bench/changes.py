"""Short quota changes, which a poller would miss."""
import math
import os
import re
import time

from .cgroups import PERIOD_US, Cgroup
from .lab import BenchError
from .node import Node, Pod
from .programs import Cpulens
from .report import Report, ms
from .steady import sleep_until

PODS = 250
CHANGES = 1000
HOLD_SECONDS = 0.1
PROMPT_SECONDS = 0.05
POLL_SECONDS = 0.002


def value(agent: Cpulens, metric: str, pod: Pod) -> int:
    found = re.search(rf'\n{metric}\{{[^}}]*pod="{pod.name}".* (\d+)\n', agent.fetch("identity").text)
    if not found:
        raise BenchError(f"the scrape has no {metric} for {pod.name}")
    return int(found[1])


def change_quota(agent: Cpulens, pod: Pod, cpus: int) -> float:
    """Holds a quota for its time. Returns how long after the write a whole scrape had shown it, or infinity."""
    began = time.monotonic()
    pod.container.write("cpu.cfs_quota_us", cpus * PERIOD_US)
    delay = math.inf
    while delay == math.inf and time.monotonic() < began + HOLD_SECONDS:
        time.sleep(POLL_SECONDS)
        if value(agent, "cpulens_runtime_cpus", pod) == cpus:
            delay = time.monotonic() - began
    sleep_until(began + HOLD_SECONDS)
    return delay


def run(top: Cgroup, _seconds: int, report: Report) -> None:
    if len(os.sched_getaffinity(0)) < 2:
        raise BenchError("a JVM's count can only change on a machine with two CPUs or more")
    with Node(top) as node:
        pod = next(pod for pod in node.add(PODS) if pod.runtime == "jvm")
        print(f"changes: {node.describe()}; one JVM's quota changes {CHANGES:,} times, for {ms(HOLD_SECONDS)} each")
        pod.cgroup.write("cpu.cfs_quota_us", 2 * PERIOD_US)
        pod.container.write("cpu.cfs_quota_us", PERIOD_US)
        node.settle()
        with Cpulens(node, ["--interval", "60s"]) as agent:
            agent.wait_until_complete()
            if value(agent, "cpulens_runtime_cpus", pod) != 1:
                raise BenchError("by cpulens's account, this machine's JVM does not follow its quota")
            before = value(agent, "cpulens_runtime_cpu_changes_total", pod)
            delays = sorted(change_quota(agent, pod, 2 - change % 2) for change in range(CHANGES))
            counted = value(agent, "cpulens_runtime_cpu_changes_total", pod) - before

    report.row("", "median", "99%", "slowest")
    report.row("from the write to a scrape", *(ms(delays[math.ceil(share * CHANGES) - 1]) for share in (0.5, 0.99, 1)))
    prompt = sum(delay <= PROMPT_SECONDS for delay in delays) / CHANGES
    report.target(counted == CHANGES, f"{counted:,} of {CHANGES:,} changes are counted (all)")
    report.target(prompt >= 0.99, f"{prompt:.1%} are in a scrape within {ms(PROMPT_SECONDS)} (at least 99%)")
