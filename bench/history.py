"""What a full day of history costs an agent."""
import gzip
import json
import random
import time
from pathlib import Path

from support.series import fetch

from . import steady
from .cgroups import Cgroup
from .lab import BenchError
from .node import Node
from .programs import SCRAPE_SECONDS, Cpulens, warm_up
from .report import Report, mib, ms

PODS = 250
MOST_BYTES = 5 * 2**20
VISITORS = 1500  # More than the agent keeps.
MOVES = 66  # Likewise.
STEP_MS = 300_000


def add_a_day(agent: Cpulens) -> None:
    """Makes up the day before the agent began, in its file. Every figure is busy and random, which compresses worst."""
    file = agent.state_dir / "day.jsonl.gz"
    lines = agent.read_journal(file.name)
    running = {line["key"] for line in lines if "steps" in line} - {line["key"] for line in lines if "gone" in line}
    [watched] = [line for line in lines if "coverage" in line][-1]["coverage"]["watched"]
    first = (watched["from"] // 1000 // STEP_MS - 288) * STEP_MS
    dice = random.Random(1)
    for key in running:
        steps = [[0, STEP_MS, *(dice.randrange(top) for top in (20000, 100000, 5000, 50000, 5000, 50000))]
                 for _ in range(288)]
        steps[0][0] = first
        lines.insert(1, {"key": key, "steps": steps})
    lines.append({"coverage": {"watched": [watched | {"from": first * 1000}]}})
    file.write_bytes(gzip.compress("".join(json.dumps(line) + "\n" for line in lines).encode()))


def fill_ended(node: Node, agent: Cpulens) -> None:
    for _ in range(0, VISITORS, 100):
        visitors = node.add(100, ("go", ""))
        agent.wait_until_complete()
        node.remove(visitors)


def fill(node: Node, agent: Cpulens) -> None:
    """Its ended containers, its timelines and its day."""
    fill_ended(node, agent)
    for move in range(MOVES):
        for pod in node.pods.values():
            pod.container.write("cpuset.cpus", ("0", "0-1")[move % 2])
        time.sleep(0.3)
    agent.server.stop(10)
    add_a_day(agent)
    agent.server = agent.start()
    agent.wait_until_complete()


def bytes_written(agent: Cpulens) -> int:
    return int(Path(f"/proc/{agent.server.process.pid}/io").read_text().split("wchar:")[1].split()[0])


def time_calls(node: Node, agent: Cpulens, report: Report) -> None:
    for path in "/facts", "/facts?since=24h":
        began = time.perf_counter()
        body = fetch(f"http://127.0.0.1:{agent.port}{path}")
        report.row(path, ms(time.perf_counter() - began), mib(len(body)))
    recording = json.loads(body)
    report.row("  ended containers in it", str(len(recording["ended"])))
    if sum(len(one["past"].get("load_history", [])) >= 280 for one in recording["containers"]) < PODS // 2:
        raise BenchError("the agent does not have a full day")
    pod = next(iter(node.pods))
    for call in ["--list"], ["--list", "--since=24h"], ["--inspect", pod], ["--inspect", pod, "--since=24h"]:
        report.row(" ".join(call).replace(pod, "POD"), ms(agent.time_call(*call, expected=pod)))


def run(top: Cgroup, seconds: int, report: Report) -> None:
    with Node(top) as node:
        node.add(PODS)
        print(f"history: {node.describe()}; a full day and full timelines, while pods are replaced")
        node.settle()
        with Cpulens(node, name="full") as full:
            full.wait_until_complete()
            fill(node, full)
            with Cpulens(node, name="fresh") as fresh:
                agents = [fresh, full]
                fresh.wait_until_complete()
                warm_up(agents)
                steady.watch(agents, 2 * SCRAPE_SECONDS)
                before = [bytes_written(agent) for agent in agents]
                usages = steady.watch(agents, seconds, [node])
                written = [(bytes_written(agent) - then) * 60 / seconds for agent, then in zip(agents, before)]
                report.row("", "fresh", "full")
                report.row("anonymous memory", *(mib(usage.anonymous) for usage in usages))
                report.row("CPU a minute", *(ms(usage.cpu_per_minute) for usage in usages))
                report.row("written a minute, anywhere", *(f"{size / 1024:,.0f} KiB" for size in written))
                time_calls(node, full, report)
                later = steady.at_rest(agents, 2 * SCRAPE_SECONDS)
                state_bytes = full.state_bytes()

    for what, size in (("more anonymous memory", usages[1].anonymous - usages[0].anonymous),
                       ("the same, once the day has been served", later[1].anonymous - later[0].anonymous),
                       ("state directory", state_bytes)):
        report.target(size <= MOST_BYTES, f"{what}: {mib(size)} (at most {mib(MOST_BYTES)})")
