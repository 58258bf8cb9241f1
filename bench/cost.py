"""cpulens as the chart installs it, beside cAdvisor and the floor, on the same pods at the same time.

One node is at rest while pods are replaced on a second, so that one run measures both. Each has an agent with a full
day of history, and one that has just been installed.
"""
import time
from collections.abc import Sequence
from contextlib import ExitStack

from support.api_server import ApiServer

from . import api, history, steady
from .cgroups import Cgroup
from .node import Node
from .programs import Cadvisor, Cpulens, Floor, warm_up
from .report import Report, mib, ms

PODS = 250
# The longest time between two lists of the pods, so that each agent makes at least one.
SECONDS = 360
COLUMNS = "a full day", "at first", "cAdvisor"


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


def start_agents(stack: ExitStack, node: Node) -> tuple[list[Cpulens], list[ApiServer]]:
    """Both lists are in the order of COLUMNS."""
    servers = [stack.enter_context(api.serve(node)) for _ in range(2)]
    full, fresh = (Cpulens(node, api.flags(server), f"{node.name}-{name}")
                   for server, name in zip(servers, ("full", "fresh")))
    stack.enter_context(full).wait_until_complete()
    history.fill(node, full)
    stack.enter_context(fresh).wait_until_complete()
    warm_up([full, fresh])
    return [full, fresh], servers


def judge(rest: Sequence[steady.Usage], churn: Sequence[steady.Usage], report: Report) -> None:
    """Each is in the order of COLUMNS."""
    full, fresh, peer = rest
    for what, ratio, least_ratio in (
            ("CPU at rest", peer.cpu_per_minute / full.cpu_per_minute, 50),
            ("CPU in churn", churn[-1].cpu_per_minute / churn[0].cpu_per_minute, 30),
            ("memory at first", peer.memory / fresh.memory, 4.5),
            ("memory with a full day", peer.memory / full.memory, 3.5),
            ("scrape time", peer.scrape_seconds / full.scrape_seconds, 30)):
        report.target(ratio >= least_ratio, f"{what} is 1/{ratio:.1f} of cAdvisor's (at most 1/{least_ratio})")


def run(top: Cgroup, seconds: int, report: Report) -> None:
    with Node(top, "rest") as quiet, Node(top, "churn") as busy, ExitStack() as stack:
        for node in quiet, busy:
            node.add(PODS)
        print(f"cost: two nodes, each of {busy.describe()}; {seconds} s")
        busy.settle()
        (quiet_agents, quiet_apis), (busy_agents, busy_apis) = (start_agents(stack, node) for node in (quiet, busy))
        # After the agents' warm-up, whose passing cgroups would leave cAdvisor's scrapes empty.
        peers = Cadvisor(quiet, "rest-cadvisor", 8080), Cadvisor(busy, "churn-cadvisor", 8081)
        for peer in peers:
            stack.enter_context(peer).wait_until_complete()
        programs = [*quiet_agents, peers[0], *busy_agents, peers[1]]
        with api.serve(busy, api.FLEET_NODES) as fleet_api, Cpulens(busy, api.flags(fleet_api), "in-a-fleet"):
            steady.watch(programs, steady.YOUTH_SECONDS, [busy])
        for server in *quiet_apis, *busy_apis:
            api.wait_for_owners(server)
        with Floor(quiet) as floor:
            began = time.monotonic()
            *usages, least = steady.watch([*programs, floor], seconds, [busy])
        inspect = time_inspect(quiet_agents[0])

    rest, churn = usages[:len(COLUMNS)], usages[len(COLUMNS):]
    print("  at rest")
    compare([*COLUMNS, floor.name], [*rest, least], report)
    print(f"  the floor reads {floor.describe()}")
    api.report_load(quiet_apis[0], began, seconds)
    print(f"  with {PODS // steady.TURNOVER} pods replaced a minute")
    compare(COLUMNS, churn, report)
    api.report_load(busy_apis[0], began, seconds)
    api.report_rollout(fleet_api, report)
    judge(rest, churn, report)
    report.target(inspect < rest[-1].scrape_seconds,
                  f"--inspect takes {ms(inspect)} (less than a cAdvisor scrape, {ms(rest[-1].scrape_seconds)})")
