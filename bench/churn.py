"""What cpulens still holds after many containers have come and gone."""
from dataclasses import dataclass

from . import steady
from .cgroups import Cgroup
from .node import Node
from .programs import Cpulens
from .report import Report, mib

RESIDENTS = 250
VISITORS = 10_000
AT_ONCE = 100
# Half have a runtime, as among the residents, but few have one that is slow to start.
VISITOR_MIX = ("jvm", "") + ("python", "") * 4 + ("go", "") * 95
# The allocator cannot give back a page that holds one live object. At this size, 64 bytes lost for each visitor show.
MEMORY_SLACK = 64 * VISITORS


@dataclass
class Level:
    usage: steady.Usage
    watches: int
    state_bytes: int


def level_at_rest(agent: Cpulens) -> Level:
    steady.watch([agent], 30)
    [usage] = steady.watch([agent], 60)
    return Level(usage, agent.watches(), agent.state_file.stat().st_size)


def run(top: Cgroup, _seconds: int, report: Report) -> None:
    with Node(top) as node:
        node.add(RESIDENTS)
        print(f"churn: {node.describe()}; {VISITORS:,} more come and go, {AT_ONCE} at a time")
        node.settle()
        with Cpulens(node) as agent:
            agent.wait_until_complete()
            agent.warm_up()
            first = level_at_rest(agent)
            for _ in range(VISITORS // AT_ONCE):
                visitors = node.add(AT_ONCE, VISITOR_MIX)
                # Each has been seen, named and recognised before it goes.
                agent.wait_until_complete()
                node.remove(visitors)
            agent.wait_until_complete()
            last = level_at_rest(agent)

    report.row("", "before", "after")
    report.row("anonymous memory", mib(first.usage.anonymous), mib(last.usage.anonymous))
    report.target(last.usage.pss <= first.usage.pss + MEMORY_SLACK,
                  f"PSS: {mib(first.usage.pss)}, then {mib(last.usage.pss)} (at most {mib(MEMORY_SLACK)} more)")
    for what, before, after in (("descriptors", first.usage.descriptors, last.usage.descriptors),
                                ("watches", first.watches, last.watches),
                                ("bytes in the state file", first.state_bytes, last.state_bytes)):
        report.target(0 < after <= before, f"{what}: {before:,}, then {after:,} (no more)")
