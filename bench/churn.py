"""What cpulens still holds after many containers have come and gone."""
import time
from dataclasses import dataclass

from .cgroups import Cgroup
from .node import Node
from .programs import RESCAN_SECONDS, Cpulens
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
    pss: int
    heap: int
    descriptors: int
    watches: int
    state_bytes: int


def level_at_rest(agent: Cpulens) -> Level:
    for _ in range(2):
        agent.scrape()
        time.sleep(RESCAN_SECONDS)
    return Level(agent.memory(), agent.memory("Pss_Anon"), agent.descriptors(), agent.watches(),
                 agent.state_file.stat().st_size)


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
    report.row("memory (PSS)", mib(first.pss), mib(last.pss))
    report.row("of which anonymous", mib(first.heap), mib(last.heap))
    report.target(last.pss <= first.pss + MEMORY_SLACK,
                  f"memory: {mib(first.pss)}, then {mib(last.pss)} (at most {mib(MEMORY_SLACK)} more)")
    for what, before, after in (("descriptors", first.descriptors, last.descriptors),
                                ("watches", first.watches, last.watches),
                                ("bytes in the state file", first.state_bytes, last.state_bytes)):
        report.target(0 < after <= before, f"{what}: {before:,}, then {after:,} (no more)")
