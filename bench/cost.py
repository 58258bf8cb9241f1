"""cpulens beside cAdvisor and the floor, on the same pods at the same time."""
import statistics
import subprocess
import time

from . import steady
from .cgroups import MOST_SHARES, Cgroup
from .lab import BenchError
from .node import Node
from .programs import RESCAN_SECONDS, Cadvisor, Cpulens, Floor, kib_fields
from .report import Report, mib, ms

PODS = 250
INSPECTIONS = 9


def time_inspect(agent: Cpulens) -> float:
    """From start to exit, for a JVM, which is the dearest runtime to recognise."""
    pod = next(pod for pod in agent.node.pods.values() if pod.runtime == "jvm")
    cgroup = agent.node.top.make_child("inspect", MOST_SHARES)
    times = []
    for _ in range(INSPECTIONS):
        began = time.perf_counter()
        done = subprocess.run([*agent.command(cgroup), "--inspect", f"{pod.namespace}/{pod.name}"], env=agent.env,
                              capture_output=True, text=True, check=False)
        times.append(time.perf_counter() - began)
        if done.returncode not in (0, 1) or "availableProcessors" not in done.stdout:
            raise BenchError(f"--inspect did not explain the JVM:\n{done.stdout}{done.stderr}")
    cgroup.remove()
    return statistics.median(times)


def kernel_memory() -> int:
    """Counted for the whole machine, so other work blurs it."""
    return kib_fields("/proc/meminfo", ["SUnreclaim"])


def run(top: Cgroup, seconds: int, report: Report) -> None:
    with Node(top) as node:
        node.add(PODS)
        print(f"cost: {node.describe()}; {seconds} s")
        node.settle()
        with Cpulens(node) as agent:
            agent.wait_until_complete()
            agent.warm_up()
            with Cadvisor(node) as peer:
                peer.wait_until_complete()
                # Halfway between two rescans, so that neither finds the files warm from the other.
                time.sleep((agent.began + RESCAN_SECONDS / 2 - time.monotonic()) % RESCAN_SECONDS)
                kernel_before = kernel_memory()
                with Floor(node) as floor:
                    time.sleep(0.3)
                    per_descriptor = (kernel_memory() - kernel_before) / floor.descriptors()
                    programs = agent, peer, floor
                    ours, theirs, least = usages = steady.measure(programs, seconds)
                    inspect = time_inspect(agent)
                    descriptors = [program.descriptors() for program in programs]

    report.row("", "cpulens", "cAdvisor", "floor")
    report.row("CPU per minute", *(ms(usage.cpu_per_minute) for usage in usages))
    report.row("memory (PSS)", *(mib(usage.pss) for usage in usages))
    report.row("open descriptors", *(f"{count:,}" for count in descriptors))
    report.row("scrape, median", *(ms(usage.scrape_seconds) for usage in (ours, theirs)))
    report.row("scrape, slowest", *(ms(max(scrape.seconds for scrape in usage.scrapes)) for usage in (ours, theirs)))
    report.row("series", *(f"{usage.scrapes[-1].series():,}" for usage in (ours, theirs)))
    report.row("bytes sent", *(f"{usage.scrapes[-1].wire_bytes:,}" for usage in (ours, theirs)))
    print(f"  CPU is {ours.cpu_per_minute / least.cpu_per_minute:.1f} times the floor's ({floor.files:,} files)")
    print(f"  a kept descriptor holds about {per_descriptor / 1024:.1f} KiB of kernel memory: "
          f"{mib(per_descriptor * descriptors[0])} for cpulens")
    for what, ratio, least_ratio in (("CPU", theirs.cpu_per_minute / ours.cpu_per_minute, 25),
                                     ("memory", theirs.pss / ours.pss, 3),
                                     ("scrape time", theirs.scrape_seconds / ours.scrape_seconds, 20)):
        report.target(ratio >= least_ratio, f"{what} is 1/{ratio:.1f} of cAdvisor's (at most 1/{least_ratio})")
    report.target(inspect < theirs.scrape_seconds,
                  f"--inspect takes {ms(inspect)} (less than a cAdvisor scrape, {ms(theirs.scrape_seconds)})")
