"""cpulens on a node of ten times the size."""
from . import steady
from .cgroups import Cgroup
from .node import Node
from .programs import Cpulens
from .report import Report, mib, ms

SIZES = 250, 2500
MOST_GROWTH = 11


def run(top: Cgroup, seconds: int, report: Report) -> None:
    usages = []
    descriptors = []
    with Node(top) as node:
        for size in SIZES:
            node.add(size - len(node.pods))
            print(f"scale: {node.describe()}; {seconds} s")
            node.settle()
            with Cpulens(node) as agent:
                agent.wait_until_complete()
                usages += steady.measure([agent], seconds)
                descriptors.append(agent.descriptors())

    report.row("containers", *(f"{size:,}" for size in SIZES))
    report.row("CPU per minute", *(ms(usage.cpu_per_minute) for usage in usages))
    report.row("memory (PSS)", *(mib(usage.pss) for usage in usages))
    report.row("scrape, median", *(ms(usage.scrape_seconds) for usage in usages))
    report.row("open descriptors", *(f"{count:,}" for count in descriptors))
    small, large = usages
    for what, growth in ("CPU", large.cpu_per_minute / small.cpu_per_minute), ("memory", large.pss / small.pss):
        report.target(growth <= MOST_GROWTH, f"{what} grows {growth:.1f} times (at most {MOST_GROWTH})")
