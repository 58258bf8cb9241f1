"""--cluster --publish on a large mock cluster whose containers have a full day of history."""
import collections
import gzip
import json
import multiprocessing
import os
import random
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from support.mock_cluster import Answer, MockCluster

from .fleet import PODS_PER_NODE, SIZES, WORKLOADS, cost_of, made_up_node, real_recordings
from .lab import BenchError, downloads
from .report import Report, mib

NODES = SIZES[-1]
MOST_MEMORY = 256 * 2**20
STEP_MS = 300_000
STEPS = 288


def with_a_day(model: dict[str, Any]) -> dict[str, Any]:
    chance = random.Random(0)
    end = int(time.time()) * 1000
    begin = end - STEPS * STEP_MS
    for container in model["containers"]:
        steps = [[0, STEP_MS, *(chance.randrange(most) for most in (9000, 100_000, 1, 20_000, 300, 900))]
                 for _ in range(STEPS)]
        steps[0][0] = begin
        container["past"] = {"started": begin * 1000, "ended": None, "load_history": steps}
    return {"coverage": {"watched": [{"from": begin * 1000, "to": end * 1000}]}, "ended": []} | {
        key: value for key, value in model.items() if key not in ("coverage", "ended")}


def serve(models: list[dict[str, Any]], parent: Connection) -> None:
    """Sends its URL, and then the requests since the last time whenever it is asked."""
    chance = random.Random(NODES)
    size = 0
    with MockCluster() as cluster:
        for number in range(NODES):
            text = made_up_node(number, models, chance).encode()
            size += len(text)
            answer = Answer(200, gzip.compress(text, 1), {"Content-Encoding": "gzip"})
            agent = cluster.add_agent(f"node-{number}", answer)
            agent["metadata"]["managedFields"] = [{"fieldsV1": {f"f:field-{key}": {} for key in range(500)}}]
        for workload in range(WORKLOADS):
            cluster.add("Deployment", f"team-{workload % 40}", f"app-{workload}")
        parent.send((cluster.url, size))
        while parent.recv():
            parent.send(collections.Counter((call.verb, call.resource) for call in cluster.calls))
            cluster.calls.clear()


def run(report: Report) -> None:
    downloads().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=downloads()) as name:
        models = [with_a_day(model) for model in real_recordings(Path(name))]
        ours, theirs = multiprocessing.Pipe()
        # In a process of its own, since a child's peak memory is never below that of this one.
        server = multiprocessing.Process(target=serve, args=(models, theirs), daemon=True)
        server.start()
        theirs.close()
        url, size = ours.recv()
        print(f"publish: {NODES:,} nodes, {NODES * PODS_PER_NODE:,} pods, {mib(size)}")
        runs = []
        for _ in "first", "second":
            began = time.monotonic()
            cost = cost_of([os.environ["CPULENS"], "--cluster", "--publish", f"--kube-api={url}", "--output=json"],
                           Path(name, "out"), 0)
            ours.send(True)
            runs.append((cost, time.monotonic() - began, ours.recv()))
        ours.send(False)
        server.join()
        audit = json.loads(Path(name, "out").read_text())
    if audit["missing"] or sum(row["replicas"] for row in audit["workloads"]) != NODES * PODS_PER_NODE:
        raise BenchError("the audit lacks pods")
    costs, seconds, requests = zip(*runs)
    report.row("run", "first", "second")
    report.row("time", *(f"{one:.0f} s" for one in seconds))
    report.row("CPU", *(f"{cost.cpu_seconds:.1f} s" for cost in costs))
    report.row("peak memory", *(mib(cost.peak_bytes) for cost in costs))
    for key in sorted(requests[0] | requests[1]):
        report.row(" ".join(key), *(f"{counts[key]:,}" for counts in requests))
    peak = max(cost.peak_bytes for cost in costs)
    report.target(peak < MOST_MEMORY, f"memory is {mib(peak)} (under {mib(MOST_MEMORY)})")
    wanted = len({(row["namespace"], row["workload"]) for row in audit["workloads"] if row["findings"]})
    writes = [sum(count for (verb, _), count in counts.items() if verb not in ("get", "list")) for counts in requests]
    report.target(writes == [wanted, 0], f"the runs make {writes[0]} and {writes[1]} writes ({wanted} and 0)")
