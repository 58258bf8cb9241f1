"""Every call that users make, in each format and with each option, on a usual input and on ten times that.

The inputs have shapes that grouping cannot help: all replicas differ, or every pod is a workload of its own.
"""
import copy
import gzip
import json
import os
import random
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from support.mock_cluster import Answer, MockCluster

from .fleet import PODS_PER_NODE, made_up_node, real_recordings
from .lab import BenchError, downloads
from .publish import with_a_day
from .report import Report

Object = dict[str, Any]
NODES = 100
PODS_OF_ONE_NODE = 120
MANIFESTS = 300
FORMATS = "text", "json", "markdown", "patch", "html"
WHAT_IF = "--what-if=limit=1"
# Caches hold less of a larger input. A quadratic step gives 100.
MOST_GROWTH = 20


class Call(NamedTuple):
    name: str
    arguments: Sequence[str | Path]


def keep(facts: Object) -> None:
    """800 Deployments, whose replicas are alike."""


def differ(facts: Object) -> None:
    facts["identity"].update(pod_namespace="shop", container="app")
    facts["manifest"].update(workload={"kind": "Deployment", "name": "app"}, image=f"app:{facts['identity']['pod']}")


def scatter(facts: Object) -> None:
    facts["manifest"]["workload"] = {"kind": "Deployment", "name": facts["identity"]["pod"]}


def made_up_nodes(count: int, models: list[Object], shape: Callable[[Object], None]) -> Iterator[Object]:
    chance, models = random.Random(count), copy.deepcopy(models)
    for number in range(count):
        node = json.loads(made_up_node(number, models, chance))
        for container in node["containers"]:
            container["facts"]["cgroup_path"] = f"/{container['facts']['identity']['id']}"
            shape(container["facts"])
        yield node


def variants(name: str, arguments: Sequence[str | Path], formats: Sequence[str], *options: str) -> Iterator[Call]:
    """Each format, and each option with the two formats that do the most."""
    for output in formats:
        yield Call(f"{name} -o {output}", [*arguments, f"--output={output}"])
    for option in options:
        for output in "json", "html":
            yield Call(f"{name} -o {output} {option.partition('=')[0]}", [*arguments, f"--output={output}", option])


def node_calls(work: Path, scale: int, models: list[Object]) -> Iterator[Call]:
    first, *others = made_up_nodes(scale * PODS_OF_ONE_NODE // PODS_PER_NODE, models[:1], differ)
    first["containers"] += [container for other in others for container in other["containers"]]
    (file := work / "node.json").write_text(json.dumps(first))
    pod = first["containers"][0]["facts"]["identity"]["pod"]
    for name, call in (("--inspect POD", f"--inspect={pod}"), ("--inspect WORKLOAD", "--inspect=deploy/app"),
                       ("--list", "--list")):
        yield from variants(name, ["--replay", file, call], FORMATS, WHAT_IF, "--since=24h")


def fleet_calls(work: Path, scale: int, models: list[Object], day: list[Object], stack: ExitStack) -> Iterator[Call]:
    for name, shape in ("alike", keep), ("differing", differ), ("scattered", scatter):
        (folder := work / name).mkdir()
        for number, node in enumerate(made_up_nodes(scale * NODES, models, shape)):
            (folder / f"{number}.json").write_text(json.dumps(node))
        yield from variants(f"--audit {name}", ["--audit", folder], FORMATS, WHAT_IF, f"--baseline={folder}")
        (days := work / f"{name}-day").mkdir()
        for number, node in enumerate(made_up_nodes(scale * NODES // 5, day, shape)):
            (days / f"{number}.json").write_text(json.dumps(node))
        yield from variants(f"--audit {name}", ["--audit", days], (), "--since=24h")
    cluster = stack.enter_context(MockCluster())
    for number, node in enumerate(made_up_nodes(scale * NODES // 5, day, keep)):
        body = gzip.compress(json.dumps(node).encode(), 1)
        cluster.add_agent(f"node-{number}", Answer(200, body, {"Content-Encoding": "gzip"}))
    yield from variants("--cluster", ["--cluster", f"--kube-api={cluster.url}", "--qps=9999"], FORMATS, WHAT_IF,
                        "--since=24h", f"--baseline={work / 'alike-day'}")


def manifest(number: int) -> str:
    image = ("eclipse-temurin:11.0.15_10-jre", "golang:1.22", "nginx:1.25", f"app-{number}:1")[number % 4]
    variables = "".join(f"\n        - {{name: SETTING_{one}, value: '{number}'}}" for one in range(20))
    return f"""---
apiVersion: v1
kind: ConfigMap
metadata: {{name: app-{number}}}
data: {{MODE: fast}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: app-{number}}}
spec:
  template:
    spec:
      containers:
      - name: app
        image: {image}
        resources: {{requests: {{cpu: 1}}, limits: {{cpu: {1000 + number}m}}}}
        envFrom: [configMapRef: {{name: app-{number}}}]
        env:{variables}
"""


def check_calls(work: Path, scale: int) -> Iterator[Call]:
    (file := work / "manifests.yaml").write_text("".join(manifest(number) for number in range(scale * MANIFESTS)))
    check: list[str | Path] = ["--check", file, "--node-cpus=64"]
    with (baseline := work / "baseline.json").open("w") as out:
        subprocess.run([os.environ["CPULENS"], *check, "--output=json"], stdout=out, check=False)
    yield from variants("--check", check, (*FORMATS, "sarif", "images"), WHAT_IF, f"--baseline={baseline}")


def cpu_seconds(call: Call) -> float:
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen([os.environ["CPULENS"], *call.arguments], stdout=subprocess.DEVNULL, stderr=errors)
        _, ended, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(ended)
        errors.seek(0)
        if process.returncode not in (0, 1):
            raise BenchError(f"{call.name} ended with status {process.returncode}:\n{errors.read()}")
    return float(usage.ru_utime + usage.ru_stime)


def measure(work: Path, scale: int, models: list[Object]) -> dict[str, float]:
    work.mkdir()
    day = [with_a_day(model) for model in copy.deepcopy(models)]
    with ExitStack() as stack:
        calls = [*node_calls(work, scale, day), *fleet_calls(work, scale, models, day, stack),
                 *check_calls(work, scale)]
        seconds = {call.name: cpu_seconds(call) for call in calls}
    return seconds


def run(report: Report) -> None:
    print(f"calls: a node of {PODS_OF_ONE_NODE} pods, {NODES} nodes ({NODES // 5} with a day), {MANIFESTS} manifests")
    downloads().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=downloads()) as name:
        models = real_recordings(Path(name))
        small, large = (measure(Path(name, str(scale)), scale, models) for scale in (1, 10))
    for call in small:
        print(f"  {call:<48}{small[call]:8.2f} s{large[call]:8.2f} s{large[call] / small[call]:8.1f}")
    worst = max(small, key=lambda call: large[call] / small[call])
    growth = large[worst] / small[worst]
    report.target(growth <= MOST_GROWTH, f"CPU grows {growth:.1f} times for {worst} (at most {MOST_GROWTH})")
