"""The chart and the rules still have each released name. tests/deploy checks the labels of alerts that fire."""

import json
import unittest
from pathlib import Path

import yaml

from support.released import RELEASED

CHART = Path(__file__).resolve().parents[2] / "deploy/helm/cpulens"
SCHEMA = json.loads((CHART / "values.schema.json").read_text())
RULES = [rule for group in yaml.safe_load((CHART / "files/alerts.yaml").read_text())["groups"]
         for rule in group["rules"]]


def value_names(schema, above=""):
    """What helm accepts, as in "image.tag", and as in "tier=full" for a choice."""
    if "$ref" in schema:
        schema = SCHEMA["definitions"][schema["$ref"].rpartition("/")[2]]
    names = {f"{above}={choice}" for choice in schema.get("enum", [])}
    for key, inner in schema.get("properties", {}).items():
        name = f"{above}.{key}".lstrip(".")
        names |= {name, *value_names(inner, name)}
    return names


class Deploy(unittest.TestCase):
    def test_chart_values(self):
        self.assertEqual(set(RELEASED["chart_values"]) - value_names(SCHEMA), set())

    def test_the_kind_of_the_reports(self):
        released = RELEASED["cpu_report"]
        lines = (CHART / "templates/reports/crd.yaml").read_text().splitlines()
        definition = yaml.safe_load("\n".join(line for line in lines if "{{" not in line))
        spec = definition["spec"]
        self.assertEqual((definition["metadata"]["name"], spec["group"], spec["scope"]),
                         (released["name"], released["group"], released["scope"]))
        self.assertEqual({key: spec["names"].get(key) for key in released["names"]}, released["names"])
        [version] = [one for one in spec["versions"] if one["name"] == released["version"] and one["served"]]
        fields = version["schema"]["openAPIV3Schema"]["properties"]["report"]["properties"]
        self.assertEqual(set(released["report"]) - set(fields), set())

    def test_alerts_and_their_severities(self):
        self.assertEqual({(name, alert["severity"]) for name, alert in RELEASED["alerts"].items()}
                         - {(rule["alert"], rule["labels"]["severity"]) for rule in RULES if "alert" in rule}, set())

    def test_recording_rules(self):
        shipped = {rule["record"] + "".join(f"{{{key}={value}}}" for key, value in rule.get("labels", {}).items())
                   for rule in RULES if "record" in rule}
        self.assertEqual(set(RELEASED["recording_rules"]) - shipped, set())
