"""Loads what deploy/ ships: the rules, the dashboard, and the chart as helm renders it."""

import functools
import json
import re
import subprocess
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parents[2]
VERSION = (ROOT / "VERSION").read_text().strip()
CHART = ROOT / "deploy/helm/cpulens"
RULES_FILE = CHART / "files/alerts.yaml"
DASHBOARD_FILE = CHART / "files/dashboard.json"

Object = dict[str, Any]


class Rejected(Exception):
    """helm refused the values."""


@functools.cache
def _template(chart: Path, values: str, release: str, kube_version: str) -> str:
    result = subprocess.run(
        [ROOT / "build/tools/helm/bin/helm", "template", release, chart, "--namespace=monitoring",
         f"--kube-version={kube_version}", "--values=-"], input=values, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise Rejected(result.stderr)
    return result.stdout


def _role_of(item: Object) -> str:
    found = re.search("-(viewer|reports|reader)$", item["metadata"]["name"])
    return f"{found[1]} " if found else ""


def render(values: Object | None = None, release: str = "cpulens", kube_version: str = "1.34.0",
           chart: Path = CHART) -> dict[str, Object]:
    """Returns the chart's objects by kind, in helm's order. Those not for the agents are as in "viewer Role"."""
    text = _template(chart, json.dumps(values or {}), release, kube_version)
    objects = [document for document in yaml.load_all(text, yaml.CSafeLoader) if document]
    by_kind = {_role_of(item) + item["kind"]: item for item in objects}
    assert len(by_kind) == len(objects), "two objects of one kind"
    return by_kind


def rules_with(settings: Object) -> Object:
    """The rule file that the chart makes of these values of prometheus.rules."""
    rule_file: Object = render({"prometheus": {"rules": {"enabled": True, **settings}}})["PrometheusRule"]["spec"]
    return rule_file


def rules_of(rule_file: Object) -> list[Object]:
    return [rule for group in rule_file["groups"] for rule in group["rules"]]


def alerts_of(rule_file: Object) -> dict[str, Object]:
    return {rule["alert"]: rule for rule in rules_of(rule_file) if "alert" in rule}


RULES: Object = yaml.load(RULES_FILE.read_text(), yaml.CSafeLoader)
DASHBOARD: Object = json.loads(DASHBOARD_FILE.read_text())


def panel_queries() -> list[tuple[str, Object]]:
    """Returns each target with its panel's title. A collapsed row holds its panels inside itself."""
    panels = [panel for outer in DASHBOARD["panels"] for panel in [outer, *outer.get("panels", [])]]
    return [(panel["title"], target) for panel in panels for target in panel.get("targets", [])]


def expand(query: str, variables: dict[str, str]) -> str:
    """Fills in the dashboard's variables."""
    return re.sub(r"\$[a-z_]+", lambda match: variables[match.group()], query)


def variable_queries() -> dict[str, str]:
    return {item["name"]: item["query"] for item in DASHBOARD["templating"]["list"] if item["type"] == "query"}
