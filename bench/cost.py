"""cpulens beside cAdvisor and the floor, on the same pods at the same time."""
import statistics
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack

from . import steady
from .cgroups import MOST_SHARES, Cgroup
from .full_api import FLEET_NODES, FullApi
from .lab import SOURCE, BenchError
from .node import Node
from .programs import Cadvisor, Cpulens, Floor
from .report import Report, mib, ms

PODS = 250
INSPECTIONS = 9
DYNAMIC = SOURCE.parent / "build/cpulens"


def time_inspect(agent: Cpulens) -> float:
    """From start to exit, for a JVM, which is the dearest runtime to recognise."""
    pod = next(pod for pod in agent.node.pods.values() if pod.runtime == "jvm")
    cgroup = agent.node.top.make_child("inspect", MOST_SHARES)
    times = []
    for _ in range(INSPECTIONS):
        began = time.perf_counter()
        done = subprocess.run([*agent.command(cgroup), *agent.places, "--inspect", f"{pod.namespace}/{pod.name}"],
                              env=agent.env, capture_output=True, text=True, check=False)
        times.append(time.perf_counter() - began)
        if done.returncode not in (0, 1) or "availableProcessors" not in done.stdout:
            raise BenchError(f"--inspect did not explain the JVM:\n{done.stdout}{done.stderr}")
    cgroup.remove()
    return statistics.median(times)


def compare(names: Sequence[str], usages: Sequence[steady.Usage], report: Report) -> None:
    report.row("", *names)
    report.row("CPU per minute", *(ms(usage.cpu_per_minute) for usage in usages))
    report.row("memory", *(mib(usage.memory) for usage in usages))
    report.row("  PSS", *(mib(usage.pss) for usage in usages))
    report.row("  of which anonymous", *(mib(usage.anonymous) for usage in usages))
    report.row("  open descriptors", *(f"{usage.descriptors:,}" for usage in usages))
    scraped = [usage for usage in usages if usage.scrapes]
    report.row("scrape, median", *(ms(usage.scrape_seconds) for usage in scraped))
    report.row("series", *(f"{usage.scrapes[-1].series():,}" for usage in scraped))
    report.row("bytes sent", *(f"{usage.scrapes[-1].wire_bytes:,}" for usage in scraped))


def run(top: Cgroup, seconds: int, report: Report) -> None:
    with Node(top) as node, ExitStack() as stack:
        node.add(PODS)
        print(f"cost: {node.describe()}; {seconds} s")
        node.settle()
        api = stack.enter_context(FullApi(node, nodes=100))
        agents = [Cpulens(node), Cpulens(node, api.flags, "with-api"), Cpulens(node, name="dynamic", binary=DYNAMIC)]
        peer, floor = Cadvisor(node), Floor(node)
        for agent in agents:
            stack.enter_context(agent).wait_until_complete()
            agent.warm_up()
        stack.enter_context(peer).wait_until_complete()
        api.wait_for_owners()
        exporters = [*agents, peer]
        with floor:
            rest = steady.at_rest([*exporters, floor], seconds)
        names = [program.name for program in (*exporters, floor)]
        print("  at rest")
        compare(names, rest, report)
        print(f"  the floor reads {floor.describe()}")
        inspect = time_inspect(agents[0])

        with FullApi(node, nodes=FLEET_NODES) as fleet_api, Cpulens(node, fleet_api.flags, "in-a-fleet"):
            steady.watch(exporters, steady.YOUTH_SECONDS, [node])
        churn_began = time.monotonic()
        churn = steady.watch(exporters, seconds, [node])

    print(f"  with {PODS // steady.TURNOVER} pods replaced a minute")
    compare(names[:-1], churn, report)
    api.report_load(churn_began, seconds)
    fleet_api.report_rollout(report)

    ours, theirs = rest[0], rest[len(agents)]
    for what, ratio, least_ratio in (("CPU at rest", theirs.cpu_per_minute / ours.cpu_per_minute, 60),
                                     ("CPU in churn", churn[-1].cpu_per_minute / churn[0].cpu_per_minute, 30),
                                     ("memory", theirs.memory / ours.memory, 5),
                                     ("scrape time", theirs.scrape_seconds / ours.scrape_seconds, 30)):
        report.target(ratio >= least_ratio, f"{what} is 1/{ratio:.1f} of cAdvisor's (at most 1/{least_ratio})")
    report.target(inspect < theirs.scrape_seconds,
                  f"--inspect takes {ms(inspect)} (less than a cAdvisor scrape, {ms(theirs.scrape_seconds)})")
