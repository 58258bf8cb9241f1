"""cpulens on a node of ten times the size, side by side with one of the usual."""
from . import steady
from .cgroups import Cgroup
from .node import Node
from .programs import Cpulens
from .report import Report, mib, ms

SIZES = 250, 2500
MOST_GROWTH = 11


def run(top: Cgroup, seconds: int, report: Report) -> None:
    with Node(top, "small") as small, Node(top, "large") as large:
        nodes = small, large
        for node, size in zip(nodes, SIZES):
            node.add(size)
            print(f"scale: {node.describe()}; {seconds} s")
        large.settle()
        with Cpulens(small, name="on-small") as on_small, Cpulens(large, name="on-large") as on_large:
            agents = on_small, on_large
            for agent in agents:
                agent.wait_until_complete()
            rest = steady.at_rest(agents, seconds)
            steady.watch(agents, steady.YOUTH_SECONDS, nodes)
            churn = steady.watch(agents, seconds, nodes)

    report.row("containers", *(f"{size:,}" for size in SIZES))
    report.row("scrape, median", *(ms(usage.scrape_seconds) for usage in rest))
    report.row("open descriptors", *(f"{usage.descriptors:,}" for usage in rest))
    for what, show, (less, more) in (("CPU per minute at rest", ms, [usage.cpu_per_minute for usage in rest]),
                                     ("CPU per minute in churn", ms, [usage.cpu_per_minute for usage in churn]),
                                     ("memory at rest", mib, [usage.memory for usage in rest]),
                                     ("memory in churn", mib, [usage.memory for usage in churn])):
        report.target(more / less <= MOST_GROWTH,
                      f"{what}: {show(less)} and {show(more)}, or {more / less:.1f} times (at most {MOST_GROWTH})")
