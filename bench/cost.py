"""cpulens as the chart installs it, beside cAdvisor and the floor, on the same pods at the same time.

One node is at rest while pods are replaced on a second, so that one run measures both.
"""
import time
from collections.abc import Sequence
from contextlib import ExitStack

from support.api_server import ApiServer

from . import api, steady
from .cgroups import Cgroup
from .lab import SOURCE
from .node import Node
from .programs import Cadvisor, Cpulens, Floor, warm_up
from .report import Report, mib, ms

PODS = 250
DYNAMIC = SOURCE.parent / "build/cpulens"
COLUMNS = "chart", "no API", "dynamic, no API", "cAdvisor"


def time_inspect(agent: Cpulens) -> float:
    """For a JVM, which is the dearest runtime to recognise."""
    pod = next(pod for pod in agent.node.pods.values() if pod.runtime == "jvm")
    return agent.time_call("--inspect", f"{pod.namespace}/{pod.name}", expected="availableProcessors")


def compare(names: Sequence[str], usages: Sequence[steady.Usage], report: Report) -> None:
    report.row("", *names)
    report.row("CPU per minute", *(ms(usage.cpu_per_minute) for usage in usages))
    report.row("memory", *(mib(usage.memory) for usage in usages))
    report.row("  anonymous", *(mib(usage.anonymous) for usage in usages))
    report.row("  open descriptors", *(f"{usage.descriptors:,}" for usage in usages))
    report.row("charged to its cgroup", *(mib(usage.charged) if usage.charged else "" for usage in usages))
    scraped = [usage for usage in usages if usage.scrapes]
    report.row("scrape, median", *(ms(usage.scrape_seconds) for usage in scraped))
    report.row("series", *(f"{usage.scrapes[-1].series():,}" for usage in scraped))
    report.row("bytes sent", *(f"{usage.scrapes[-1].wire_bytes:,}" for usage in scraped))


def start_agents(stack: ExitStack, node: Node, server: ApiServer) -> list[Cpulens]:
    """The chart's is the first, so that its cgroup is charged for the kernel's entries of files that all read."""
    agents = [Cpulens(node, api.flags(server), f"{node.name}-chart"), Cpulens(node, name=f"{node.name}-no-api"),
              Cpulens(node, name=f"{node.name}-dynamic", binary=DYNAMIC)]
    for agent in agents:
        stack.enter_context(agent).wait_until_complete()
    warm_up(agents)
    return agents


def judge(rest: Sequence[steady.Usage], churn: Sequence[steady.Usage], report: Report) -> None:
    """In each, the chart's agent is the first and cAdvisor the last."""
    for what, (ours, *_, theirs), least_ratio in (
            ("CPU at rest", [usage.cpu_per_minute for usage in rest], 45),
            ("CPU in churn", [usage.cpu_per_minute for usage in churn], 10),
            ("memory at rest", [usage.memory for usage in rest], 3.2),
            ("scrape time", [usage.scrape_seconds for usage in rest], 45)):
        ratio = theirs / ours
        report.target(ratio >= least_ratio, f"{what} is 1/{ratio:.1f} of cAdvisor's (at most 1/{least_ratio})")


def run(top: Cgroup, seconds: int, report: Report) -> None:
    with Node(top, "rest") as quiet, Node(top, "churn") as busy, ExitStack() as stack:
        for node in quiet, busy:
            node.add(PODS)
        print(f"cost: two nodes, each of {busy.describe()}; {seconds} s")
        busy.settle()
        quiet_api, busy_api = (stack.enter_context(api.serve(node)) for node in (quiet, busy))
        quiet_peer, busy_peer = Cadvisor(quiet, "rest-cadvisor", 8080), Cadvisor(busy, "churn-cadvisor", 8081)
        in_churn = [*start_agents(stack, busy, busy_api), busy_peer]
        stack.enter_context(busy_peer).wait_until_complete()
        with api.serve(busy, api.FLEET_NODES) as fleet_api, Cpulens(busy, api.flags(fleet_api), "in-a-fleet"):
            steady.watch(in_churn, steady.YOUTH_SECONDS // 2, [busy])
            # These start late, so that the run ends before the first timed list, which comes at a random moment.
            agents = start_agents(stack, quiet, quiet_api)
            # After their warm-up, whose passing cgroups would leave cAdvisor's scrapes empty.
            stack.enter_context(quiet_peer).wait_until_complete()
            at_rest = [*agents, quiet_peer]
            steady.watch([*at_rest, *in_churn], steady.YOUTH_SECONDS // 2, [busy])
        api.wait_for_owners(quiet_api, quiet)
        with Floor(quiet) as floor:
            began = time.monotonic()
            *usages, least = steady.watch([*at_rest, *in_churn, floor], seconds, [busy])
        inspect = time_inspect(agents[1])

    rest, churn = usages[:len(at_rest)], usages[len(at_rest):]
    print(f"  at rest, with {api.count_requests(quiet_api, began, seconds)['pods']} timed lists of the pods")
    compare([*COLUMNS, floor.name], [*rest, least], report)
    print(f"  the floor reads {floor.describe()}")
    print(f"  with {PODS // steady.TURNOVER} pods replaced a minute")
    compare(COLUMNS, churn, report)
    api.report_load(busy_api, began, seconds)
    api.report_rollout(fleet_api, report)
    judge(rest, churn, report)
    report.target(inspect < rest[-1].scrape_seconds,
                  f"--inspect takes {ms(inspect)} (less than a cAdvisor scrape, {ms(rest[-1].scrape_seconds)})")
