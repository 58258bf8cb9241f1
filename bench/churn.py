"""What cpulens still holds after many containers have come and gone."""
from dataclasses import dataclass
from itertools import pairwise

from . import steady
from .cgroups import Cgroup
from .history import MOST_BYTES
from .node import Node
from .programs import Cpulens, warm_up
from .report import Report, mib

RESIDENTS = 250
STAGES = 10_000, 30_000
AT_ONCE = 100
# Half have a runtime, as among the residents, but few have one that is slow to start.
VISITOR_MIX = ("jvm", "") + ("python", "") * 4 + ("go", "") * 95
# The first visitors leave some pages that malloc cannot give back. Its smallest block, lost for each later one, shows.
MEMORY_SLACK = 30 * (STAGES[1] - STAGES[0])


@dataclass
class Level:
    usage: steady.Usage
    watches: int
    histories: int
    state_bytes: int


def level_at_rest(agent: Cpulens) -> Level:
    steady.watch([agent], 30)
    [usage] = steady.watch([agent], 45)
    return Level(usage, agent.watches(), agent.stored_histories(), agent.state_bytes())


def run(top: Cgroup, _seconds: int, report: Report) -> None:
    with Node(top) as node:
        node.add(RESIDENTS)
        print(f"churn: {node.describe()}; {STAGES[-1]:,} more come and go, {AT_ONCE} at a time")
        node.settle()
        with Cpulens(node) as agent:
            agent.wait_until_complete()
            warm_up([agent])
            levels = [level_at_rest(agent)]
            for done, goal in pairwise((0, *STAGES)):
                for _ in range(done, goal, AT_ONCE):
                    visitors = node.add(AT_ONCE, VISITOR_MIX)
                    # Each has been seen, named and recognised before it goes.
                    agent.wait_until_complete()
                    node.remove(visitors)
                agent.wait_until_complete()
                levels.append(level_at_rest(agent))

    first, middle, last = levels
    report.row("after", *(f"{count:,}" for count in (0, *STAGES)))
    report.row("PSS", *(mib(level.usage.pss) for level in levels))
    report.row("  of which anonymous", *(mib(level.usage.anonymous) for level in levels))
    report.target(last.usage.pss <= middle.usage.pss + MEMORY_SLACK,
                  f"PSS: {mib(middle.usage.pss)}, then {mib(last.usage.pss)} (at most {mib(MEMORY_SLACK)} more)")
    for what, before, after in (("descriptors", first.usage.descriptors, last.usage.descriptors),
                                ("watches", first.watches, last.watches),
                                ("containers in the state file", first.histories, last.histories)):
        report.target(0 < after <= before, f"{what}: {before:,}, then {after:,} (no more)")
    report.target(last.state_bytes <= MOST_BYTES,
                  f"state directory: {mib(last.state_bytes)} (at most {mib(MOST_BYTES)})")
