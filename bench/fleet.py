"""--audit on the recordings of a large fleet, against the time that jq takes only to parse them."""
import json
import os
import random
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from support.recordings import node_flags, unpack_node

from .lab import BenchError, downloads
from .report import Report, mib

SIZES = 500, 5000
PODS_PER_NODE = 30  # Kubernetes supports 150,000 pods.
WORKLOADS = 800
ROUNDS = 3
MOST_GROWTH = 12
MOST_MEMORY = 512 * 2**20


class Cost(NamedTuple):
    cpu_seconds: float
    peak_bytes: float


def real_recordings(work: Path) -> list[dict[str, Any]]:
    commands = [[os.environ["CPULENS"], *node_flags(unpack_node(name, work)), "--record=-"]
                for name in ("node-a", "node-b")]
    return [json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout) for command in commands]


def made_up_node(number: int, models: list[dict[str, Any]], chance: random.Random) -> str:
    """Each workload copies one of the recorded containers. Each pod has a name, an id and a load of its own."""
    model = models[number % len(models)]
    texts = []
    for _ in range(PODS_PER_NODE):
        workload = chance.randrange(number % len(models), WORKLOADS, len(models))
        container = model["containers"][workload // len(models) % len(model["containers"])]
        facts = container["facts"]
        facts["identity"].update(pod_namespace=f"team-{workload % 40}", id=f"{chance.getrandbits(256):064x}",
                                 pod=f"app-{workload}-789df7dbfc-{chance.getrandbits(32):08x}")
        facts["manifest"].update(workload={"kind": "Deployment", "name": f"app-{workload}"}, obstacle="none")
        container["load"].update(usage_cpus=chance.random(), throttled_seconds=100 * chance.random())
        texts.append(json.dumps(container, separators=(",", ":")))
    head = {**model, "node": {**model["node"], "name": f"node-{number}"}, "containers": []}
    return json.dumps(head, separators=(",", ":")).removesuffix("]}") + ",".join(texts) + "]}\n"


def write_fleet(folder: Path, nodes: int, models: list[dict[str, Any]]) -> list[Path]:
    folder.mkdir()
    chance = random.Random(nodes)
    for number in range(nodes):
        (folder / f"node-{number}.json").write_text(made_up_node(number, models, chance))
    return sorted(folder.iterdir())


def cost_of(command: Sequence[str | Path], out: Path, status: int) -> Cost:
    with out.open("w") as file:
        process = subprocess.Popen(command, stdout=file)
    _, ended, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(ended)
    if process.returncode != status:
        raise BenchError(f"{command[0]} ended with status {process.returncode}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def median_of(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(cost.cpu_seconds for cost in costs),
                statistics.median(cost.peak_bytes for cost in costs))


def measure(work: Path, nodes: int, models: list[dict[str, Any]]) -> tuple[Cost, Cost]:
    """The medians of the audit and of jq, which take turns."""
    folder, out = work / str(nodes), work / "out"
    files = write_fleet(folder, nodes, models)
    print(f"fleet: {nodes:,} nodes, {nodes * PODS_PER_NODE:,} pods, {mib(sum(file.stat().st_size for file in files))}")
    rounds = [(cost_of(["jq", "empty", *files], out, 0),
               cost_of([os.environ["CPULENS"], "--audit", folder, "--output=json"], out, 1)) for _ in range(ROUNDS)]
    audit = json.loads(out.read_text())
    if audit["missing"] or sum(row["replicas"] for row in audit["workloads"]) != nodes * PODS_PER_NODE:
        raise BenchError("the audit lacks pods")
    return median_of([ours for _, ours in rounds]), median_of([jq for jq, _ in rounds])


def run(report: Report) -> None:
    downloads().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=downloads()) as name:
        models = real_recordings(Path(name))
        (small, small_jq), (large, large_jq) = (measure(Path(name), nodes, models) for nodes in SIZES)
    report.row("nodes", *(f"{size:,}" for size in SIZES))
    report.row("CPU of --audit", *(f"{cost.cpu_seconds:.2f} s" for cost in (small, large)))
    report.row("CPU of jq empty", *(f"{cost.cpu_seconds:.2f} s" for cost in (small_jq, large_jq)))
    report.row("peak memory of --audit", *(mib(cost.peak_bytes) for cost in (small, large)))
    share, growth = large.cpu_seconds / large_jq.cpu_seconds, large.cpu_seconds / small.cpu_seconds
    report.target(share <= 1, f"CPU is {share:.2f} of jq's (at most 1)")
    report.target(growth <= MOST_GROWTH, f"CPU grows {growth:.1f} times (at most {MOST_GROWTH})")
    report.target(large.peak_bytes < MOST_MEMORY, f"memory is {mib(large.peak_bytes)} (under {mib(MOST_MEMORY)})")
