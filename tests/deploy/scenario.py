"""Writes a fleet's series as promtool unit tests, and runs them against the shipped rules."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field

from shipped import RULES_FILE, Object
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
    # The count by RUNTIME@VERSION.
    counts: dict[str, float] = field(default_factory=lambda: {"jvm@21": 2})
    start_count: float | None = None
    request: float | None = 1
    effective: float = 2
    used: float = 0.1
    periods_per_second: float = 10
    throttled: float = 0

    def series(self, agent: Agent = Agent()) -> Series:
        result: Series = []

        def add(name: str, value: float | None, per_second: float = 0, **labels: str) -> None:
            identity = {"namespace": self.namespace if self.pod else "", "pod": self.pod, "container": self.name}
            result.extend(agent.series(name, value, per_second, **identity, **labels))

        add("cpulens_container_info", 1, state="ok", workload=self.workload, ignored="true" if self.ignored else "")
        add("cpulens_container_request_cpus", self.request)
        add("cpulens_container_effective_cpus", self.effective)
        add("cpulens_container_cpu_usage_seconds_total", 1000, self.used)
        add("cpulens_container_cpu_periods_total", 1000, self.periods_per_second)
        add("cpulens_container_cpu_throttled_periods_total", 1000, self.periods_per_second * self.throttled)
        for kind, severity in self.findings.items():
            add("cpulens_container_finding", 1, kind=kind, severity=severity)
        for program, count in self.counts.items():
            runtime, version = program.split("@")
            add("cpulens_runtime_cpus", count, runtime=runtime, version=version)
            add("cpulens_runtime_start_cpus", self.start_count or count, runtime=runtime, version=version,
                basis="observed")
        return result


def firing(series: Series, *alerts: Labels, at: Sequence[int] = (MINUTES,)) -> Object:
    """A test that at each of these minutes exactly these alerts fire, of all the rules."""
    # promtool holds an alert to exactly the labels given here, so no test may leave out a released one.
    for labels in alerts:
        gone = set(RELEASED["alerts"].get(labels["alertname"], {}).get("labels", [])) - set(labels)
        assert not gone, f"{labels['alertname']} was released with the labels {gone}"
    samples = [{"labels": selector("", labels), "value": 1} for labels in alerts]
    query = 'count without (alertstate, severity, job) (ALERTS{alertstate="firing"})'
    return {"input_series": series,
            "promql_expr_test": [{"expr": query, "eval_time": f"{minute}m", "exp_samples": samples} for minute in at]}


def check(tests: dict[str, Object]) -> None:
    """Raises with promtool's report if any of the named tests fails, or any rule fails to evaluate."""
    # One run each, because promtool does not name the test behind a failed expression.
    for name, test in tests.items():
        with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
            json.dump({"rule_files": [str(RULES_FILE)], "evaluation_interval": "1m",
                       "tests": [{"interval": "1m", **test}]}, file)
            file.flush()
            run = subprocess.run(["promtool", "test", "rules", file.name], capture_output=True, text=True, check=False)
        if run.returncode != 0:
            raise AssertionError(f"{name}: {run.stdout.strip()}\n{run.stderr}")
