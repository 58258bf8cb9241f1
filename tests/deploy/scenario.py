"""Writes a fleet's series as promtool unit tests, and runs them against the shipped rules."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from shipped import RULES, Object, alerts_of
from support.released import RELEASED

# Past the longest `for`, with room for the rates to settle. Series have one sample a minute.
MINUTES = 70

Series = list[dict[str, str]]
Labels = dict[str, str]


def selector(name: str, labels: Labels) -> str:
    return name + "{" + ",".join(f'{key}="{value}"' for key, value in labels.items() if value) + "}"


@dataclass(frozen=True)
class Agent:
    """A scrape target, which reports from minute `since` and goes stale after minute `until`."""

    node: str = "n1"
    instance: str = "first"
    cluster: str = ""
    since: int = 0
    until: int = MINUTES

    def series(self, name: str, value: float | None, per_second: float = 0, **labels: str) -> Series:
        if value is None:
            return []
        samples = ["_"] * self.since + [f"{value:g}+{per_second * 60:g}x{self.until - self.since}", "stale"]
        target = {"job": "cpulens", "instance": f"{self.node}-{self.instance}", "node": self.node,
                  "cluster": self.cluster}
        return [{"series": selector(name, target | labels), "values": " ".join(samples)}]

    def health(self, *, scan_age: float = 5, stuck: bool = False, interval: float = 10, pids_visible: int = 1,
               api_up: int | None = 1, dropping: bool = False, **states: int) -> Series:
        """The agent's own series. `states` counts containers by state."""
        counts = {"ok": 20, "denied": 0, "timeout": 0, "opaque": 0, "unreadable": 0} | states
        return [
            *self.series("up", 1),
            *self.series("cpulens_build_info", 1, version="0.1.0"),
            *self.series("cpulens_last_scan_timestamp_seconds", self.since * 60 - scan_age, 0 if stuck else 1),
            *self.series("cpulens_scan_interval_seconds", interval),
            *self.series("cpulens_host_pids_visible", pids_visible),
            *self.series("cpulens_kube_api_up", api_up),
            *self.series("cpulens_series_dropped_total", 12, 1 if dropping else 0),
            *(item for state, count in counts.items() for item in self.series("cpulens_containers", count, state=state))
        ]

    def commitment(self, requested: float, allocatable: float = 10) -> Series:
        return (self.series("cpulens_node_cpus", requested, kind="requested") +
                self.series("cpulens_node_cpus", allocatable, kind="allocatable"))


@dataclass(frozen=True)
class Container:
    """By default a healthy, lightly loaded JVM."""

    namespace: str = "shop"
    pod: str = "api-1"
    name: str = "app"
    workload: str = "Deployment/api"
    ignored: bool = False
    # Kind and severity.
    findings: Labels = field(default_factory=dict)
    ignored_kinds: Sequence[str] = ()
    # The count by RUNTIME@VERSION.
    counts: dict[str, float] = field(default_factory=lambda: {"jvm@21": 2})
    start_count: float | None = None
    request: float | None = 1
    limit: float | None = 2
    effective: float = 2
    used: float = 0.1
    periods_per_second: float = 10
    throttled: float = 0
    # None is an agent that does not export it.
    stalled: float | None = 0
    state: str = "quiet"
    harm: float = 0
    # Where the counters stand at the first sample.
    counted: float = 1000

    def series(self, agent: Agent = Agent()) -> Series:
        result: Series = []

        def add(name: str, value: float | None, per_second: float = 0, **labels: str) -> None:
            identity = {"namespace": self.namespace if self.pod else "", "pod": self.pod, "container": self.name}
            result.extend(agent.series(name, value, per_second, **identity, **labels))

        add("cpulens_container_info", 1, state="ok", workload=self.workload, ignored="true" if self.ignored else "")
        add("cpulens_container_request_cpus", self.request)
        add("cpulens_container_quota_cpus", self.limit)
        add("cpulens_container_effective_cpus", self.effective)
        add("cpulens_container_cpu_usage_seconds_total", self.counted, self.used)
        add("cpulens_container_cpu_periods_total", self.counted, self.periods_per_second)
        add("cpulens_container_cpu_throttled_periods_total", self.counted, self.periods_per_second * self.throttled)
        add("cpulens_container_harm_cpus", self.harm or None)
        if self.limit is not None and self.stalled is not None:
            add("cpulens_container_cpu_stalled_seconds_total", self.counted, self.stalled)
            add("cpulens_container_load_state", None if self.state == "quiet" else 1, state=self.state)
        for kind in self.ignored_kinds:
            add("cpulens_container_finding_ignored", 1, kind=kind)
        for kind, severity in self.findings.items():
            add("cpulens_container_finding", 1, kind=kind, severity=severity)
        for program, count in self.counts.items():
            runtime, version = program.split("@")
            add("cpulens_runtime_cpus", count, runtime=runtime, version=version)
            add("cpulens_runtime_start_cpus", self.start_count or count, runtime=runtime, version=version,
                basis="observed")
        return result


def warned(kind: str, **settings: Any) -> Container:
    return Container(findings={kind: "warning"}, **settings)


BURSTS: Object = {"throttled": 0.3, "stalled": 0.12, "state": "bursts"}

# By alert, a container that just meets its condition.
HARMED = {
    "CpulensOversizedAndThrottled": warned("exceeds_limit", counts={"jvm@8": 16}, **BURSTS),
    "CpulensUndersizedAndBusy": warned("undersized", counts={"jvm@11": 1}, used=0.85),
    "CpulensSharesReadAsUnset": warned("shares_read_as_unset", counts={"jvm@11": 4}, used=1.1, limit=None,
                                       periods_per_second=0),
    "CpulensSizedBeforeResize": warned("changed_since_start", start_count=8, **BURSTS),
    "CpulensSpecNotEnforced": warned("spec_not_enforced", used=1.1),
    "CpulensRewrittenOnAdmission": warned("rewritten_on_admission", used=1.1),
    "CpulensPoolSpins": warned("pool_spins", counts={"openblas@0.3": 2}, used=0.2, harm=0.11),
}


def fleet(*containers: Container, agent: Agent = Agent()) -> Series:
    return agent.health() + [item for container in containers for item in container.series(agent)]


def of_workload(name: str, workload: str = "Deployment/api", **labels: str) -> Labels:
    return {"alertname": name, "namespace": "shop", "workload": workload, **labels}


def of_node(name: str, node: str = "n1", **labels: str) -> Labels:
    return {"alertname": name, "node": node, **labels}


def groups(*names: str) -> Object:
    """A part of the rules, for a test whose series the others do not read."""
    return {"groups": [group for group in RULES["groups"] if group["name"].removeprefix("cpulens.") in names]}


def yields(query: str, minute: int, *samples: tuple[Labels, float]) -> Object:
    """An item of promql_expr_test."""
    return {"expr": query, "eval_time": f"{minute}m",
            "exp_samples": [{"labels": selector("", labels), "value": value} for labels, value in samples]}


def says(name: str, minute: int, *alerts: tuple[Labels, str]) -> Object:
    """An item of alert_rule_test: the labels and the description of each alert of this name that fires."""
    rule = alerts_of(RULES)[name]
    return {"eval_time": f"{minute}m", "alertname": name, "exp_alerts": [
        {"exp_labels": rule["labels"] | labels, "exp_annotations": rule["annotations"] | {"description": description}}
        for labels, description in alerts]}


def firing(series: Series, *alerts: Labels, at: Sequence[int] = (MINUTES,)) -> Object:
    """A test that at each of these minutes exactly these alerts fire."""
    # promtool holds an alert to exactly the labels given here, so no test may leave out a released one.
    for labels in alerts:
        gone = set(RELEASED["alerts"].get(labels["alertname"], {}).get("labels", [])) - set(labels)
        assert not gone, f"{labels['alertname']} was released with the labels {gone}"
    query = 'count without (alertstate, severity, job) (ALERTS{alertstate="firing"})'
    return {"input_series": series,
            "promql_expr_test": [yields(query, minute, *((labels, 1) for labels in alerts)) for minute in at]}


def timeline(series: Series, *stages: tuple[Sequence[int], Sequence[Labels]]) -> Object:
    """As firing, for several stages: the minutes, and the alerts that fire in them."""
    return {"input_series": series, "promql_expr_test": [
        test for minutes, alerts in stages for test in firing([], *alerts, at=minutes)["promql_expr_test"]]}


def _without_texts(rules: Object) -> Object:
    return {"groups": [group | {"rules": [{key: value for key, value in rule.items() if key != "annotations"}
                                          for rule in group["rules"]]} for group in rules["groups"]]}


def check(tests: dict[str, Object], rules: Object = RULES, every: str = "1m") -> None:
    """Raises with promtool's report if any of the named tests fails, or any rule fails to evaluate."""
    # Expanding the texts is slow, so only the tests that read them have them.
    if not any("alert_rule_test" in test for test in tests.values()):
        rules = _without_texts(rules)
    with tempfile.TemporaryDirectory() as directory:
        folder = Path(directory)
        (folder / "rules").write_text(json.dumps(rules))
        # A file each, because promtool names the file behind a failed expression, and not the test.
        for name, test in tests.items():
            (folder / name).write_text(json.dumps({
                "rule_files": ["rules"], "evaluation_interval": every, "tests": [{"interval": "1m", **test}],
                "group_eval_order": [group["name"] for group in rules["groups"]]}))
        run = subprocess.run(["promtool", "test", "rules", *tests], cwd=folder, stdout=subprocess.PIPE,
                             stderr=subprocess.STDOUT, text=True, check=False, env=os.environ | {"GOGC": "400"})
    if run.returncode != 0:
        raise AssertionError(run.stdout)
