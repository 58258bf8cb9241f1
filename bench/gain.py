"""Runs real services under one load before and after their fix, and at the limits that cpulens forecasts.

$GAIN_CASES names some of the cases, and $GAIN_SEED changes the moments of the requests.
"""
import json
import math
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from support.agent import BINARY

from .cgroups import PERIOD_US, Cgroup
from .gain_cases import CASES, PORT, Case, schedule
from .lab import HELPERS, LOG_LINKS, WORK, BenchError
from .node import Node, Pod
from .report import Report

SECONDS = 10
LIMIT_REFERENCE = "$(CPULENS_CPU_LIMIT)"
MOST_ERROR = 0.07
QUIET_BELOW = 0.05
# The benchmark's window and cpulens's differ by a period or two.
THROTTLED_FROM = 0.07


@dataclass
class Trial:
    cpus: float
    throttled: float  # The share of all periods, by the kernel's counters.
    p99_ms: float
    container: dict[str, Any]  # What cpulens says.

    def findings(self, severity: str | None = None) -> dict[str, dict[str, Any]]:
        return {one["kind"]: one for one in self.container["findings"] if severity in (None, one["severity"])}


class Lab:
    def __init__(self, node: Node) -> None:
        self.node = node
        node.links = LOG_LINKS
        self.seed = int(os.environ.get("GAIN_SEED", "1"))
        self.steps = subprocess.check_output([HELPERS / "service-gomp"], text=True).strip()

    @contextmanager
    def serving(self, case: Case, limit: float, env: dict[str, str]) -> Iterator[Pod]:
        pod = self.node.make_pod("")
        pod.container.set_quota(None)
        pod.cgroup.set_quota(round(limit * PERIOD_US) if case.pod_quota else None)
        pod.container.set_quota(round(limit * PERIOD_US))
        pod.link.symlink_to(f"/var/log/pods/{pod.namespace}_{pod.name}_{pod.uid}/app/0.log")
        command = [word.replace("{}", self.steps) for word in case.service.command]
        try:
            with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                  preexec_fn=pod.container.adopt_self) as server:
                try:
                    if server.stdout is None or server.stdout.readline() != b"ready\n":
                        raise BenchError(f"{command[0]} did not start")
                    yield pod
                finally:
                    server.kill()
        finally:
            self.node.remove([pod])

    def inspect(self, pod: Pod) -> dict[str, Any]:
        done = subprocess.run(
            [BINARY, "--inspect", f"{pod.namespace}/{pod.name}", "--sample", f"{SECONDS}s", "-o", "json",
             "--cgroup-root", self.node.root.path, "--state-dir", WORK / "no-state"], capture_output=True, text=True)
        if done.returncode > 1:
            raise BenchError(done.stderr)
        container: dict[str, Any] = json.loads(done.stdout)["containers"][0]
        return container

    def run(self, case: Case, limit: float, env: dict[str, str]) -> Trial:
        warm = case.service.warm_seconds
        plan = schedule(case.streams, warm + SECONDS + 0.2, self.seed)
        with self.serving(case, limit, env) as pod, subprocess.Popen(
                [HELPERS / "load", PORT, str(int((start := time.monotonic() + 0.1) * 1e6))],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as load:
            assert load.stdin is not None and load.stdout is not None
            with load.stdin:
                load.stdin.writelines(f"{due} {stream.kind} {stream.work} {stream.fan}\n" for due, stream in plan)
            time.sleep(max(0.0, start + warm - time.monotonic()))
            first = counters(pod)
            container = self.inspect(pod)
            seconds, used, *throttled = (now - then for now, then in zip(counters(pod), first))
            latencies = sorted(int(line) / 1000 if int(line) >= 0 else math.inf for line, (due, stream)
                               in zip(load.stdout, plan) if stream is case.streams[0] and due >= warm * 1e6)
        return Trial(used / seconds, min(1.0, max(throttled) * PERIOD_US / 1e6 / seconds),
                     latencies[int(0.99 * len(latencies))], container)


def counters(pod: Pod) -> list[float]:
    stats = [cgroup.read("cpu.stat").split() for cgroup in (pod.container, pod.cgroup)]
    throttled = [int(stat[stat.index("nr_throttled") + 1]) for stat in stats]
    return [time.monotonic(), pod.container.cpu_seconds(), *throttled]


def patched(env: dict[str, str], findings: list[dict[str, Any]], limit: float) -> dict[str, str]:
    """The variables after the fixes, as the kubelet would give them."""
    env = dict(env)
    for edit in (edit for finding in findings for edit in finding["edits"]):
        if edit["kind"] in ("set_env", "append_to_env"):
            value = f"{env[edit['name']]} {edit['words']}" if "words" in edit else edit.get("value", LIMIT_REFERENCE)
            env[edit["name"]] = value.replace(LIMIT_REFERENCE, str(math.ceil(limit)))
    return env


class Verdicts:
    """What is wrong, by target, and the figures that the targets' lines give."""

    def __init__(self) -> None:
        self.errors: list[float] = []
        self.savings: list[float] = []  # Reached, over promised.
        self.suggested: list[float] = []  # The share of periods that is throttled at each suggested limit.
        self.throttled = 0
        self.called_clean: list[str] = []
        self.misjudged: list[str] = []

    def note(self, name: str, trial: Trial) -> None:
        self.throttled += trial.throttled >= THROTTLED_FROM
        if trial.throttled >= THROTTLED_FROM and not trial.findings():
            self.called_clean.append(name)


def show(label: str, trial: Trial, note: str) -> None:
    print(f"    {label:<12}{trial.cpus:5.2f} CPUs {trial.throttled:5.0%} throttled {trial.p99_ms:7.0f} ms p99  "
          f"{trial.container['load']['state']:<9} {note}")


def try_fix(lab: Lab, name: str, case: Case, before: Trial, verdicts: Verdicts) -> None:
    warnings = before.findings("warning")
    if case.spins is not None and case.spins != ("pool_spins" in warnings):
        verdicts.misjudged.append(name)
    if not warnings:
        return
    # The saving is to come from that finding's fix alone.
    spins = warnings.get("pool_spins")
    after = lab.run(case, case.limit, patched(case.service.env, [spins] if spins else [*warnings.values()], case.limit))
    verdicts.note(name, after)
    note = " ".join(after.findings())
    if spins:
        promised = float(spins["why"].partition("save at least ")[2].split()[0])
        verdicts.savings.append((before.cpus - after.cpus) / promised)
        note += f" (saved {before.cpus - after.cpus:.2f}, promised {promised:.2f})"
        if "pool_spins" in after.findings():
            verdicts.misjudged.append(f"{name} after its fix")
    show("fixed", after, note)


def try_limits(lab: Lab, name: str, case: Case, before: Trial, verdicts: Verdicts) -> None:
    sample = before.container["sample"]
    forecast = {point["limit_cpus"]: point["throttled_ratio"] for point in sample["forecast"] or ()}
    forecast.pop(case.limit, None)
    for limit in forecast:
        trial = lab.run(case, limit, case.service.env)
        verdicts.note(name, trial)
        verdicts.errors.append(abs(trial.throttled - forecast[limit]))
        is_suggested = limit == sample["suggested_limit_cpus"]
        if is_suggested:
            verdicts.suggested.append(trial.throttled)
        show(f"limit {limit:g}", trial, f"forecast {forecast[limit]:.0%}{', suggested' if is_suggested else ''}")


def run(top: Cgroup, _seconds: int, report: Report) -> None:
    names = os.environ.get("GAIN_CASES", "").split() or list(CASES)
    if unknown := set(names) - set(CASES):
        raise BenchError(f"no case named {', '.join(unknown)}")
    print(f"gain: {len(names)} services, {SECONDS} s for each trial")
    verdicts = Verdicts()
    with Node(top) as node:
        lab = Lab(node)
        for name in names:
            case = CASES[name]
            before = lab.run(case, case.limit, case.service.env)
            verdicts.note(name, before)
            print(f"  {name}")
            show(f"limit {case.limit:g}", before, " ".join(before.findings()))
            if why_not := before.container["sample"]["why_not"]:
                print(f"    no forecast: {why_not}")
            try_fix(lab, name, case, before, verdicts)
            try_limits(lab, name, case, before, verdicts)
    if errors := verdicts.errors:
        report.target(max(errors) <= MOST_ERROR, f"{len(errors)} forecasts are off by {sum(errors) / len(errors):.3f} "
                      f"on average, and by {max(errors):.3f} at most ({MOST_ERROR} allowed)")
    if suggested := verdicts.suggested:
        report.target(max(suggested) < QUIET_BELOW,
                      f"{len(suggested)} suggested limits leave at most {max(suggested):.0%} of periods throttled")
    if savings := verdicts.savings:
        report.target(min(savings) >= 1, f"{len(savings)} fixes save {min(savings):.2f} to {max(savings):.2f} times "
                      "what was promised")
    report.target(not verdicts.misjudged, f"pool_spins is wrong about {', '.join(verdicts.misjudged) or 'none'}")
    report.target(not verdicts.called_clean, f"of {verdicts.throttled} throttled trials, "
                  f"{', '.join(verdicts.called_clean) or 'none'} called clean")
