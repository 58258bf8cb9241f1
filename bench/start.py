"""The time and CPU from the start until the agent is ready, on a usual node and on one of ten times the size."""
import statistics

from .cgroups import Cgroup
from .node import Node
from .programs import Cpulens
from .report import Report, ms
from .scale import MOST_GROWTH, SIZES

STARTS = 5


def medians(node: Node) -> tuple[float, float]:
    agents = [Cpulens(node, name=f"start-{number}") for number in range(STARTS)]
    for agent in agents:
        with agent:
            agent.scrape()
    return (statistics.median(agent.seconds_to_ready for agent in agents),
            statistics.median(agent.cpu_to_ready for agent in agents))


def run(top: Cgroup, _seconds: int, report: Report) -> None:
    figures = []
    with Node(top) as node:
        for size in SIZES:
            node.add(size - len(node.pods))
            print(f"start: {node.describe()}")
            node.settle()
            figures.append(medians(node))
    seconds, cpu = zip(*figures)
    report.row("containers", *(f"{size:,}" for size in SIZES))
    report.row("start to ready", *map(ms, seconds))
    report.row("CPU until then", *map(ms, cpu))
    report.target(cpu[1] / cpu[0] <= MOST_GROWTH, f"CPU grows {cpu[1] / cpu[0]:.1f} times (at most {MOST_GROWTH})")
