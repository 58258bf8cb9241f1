"""The docs cover what is shipped."""

import re
import unittest
from pathlib import Path

import yaml

import shipped

ALERTS = shipped.alerts_of(shipped.RULES)


class Docs(unittest.TestCase):
    def test_each_alert_links_to_a_runbook_of_its_own(self):
        headings = re.findall(r"^#+ (Cpulens\w+)$", (shipped.ROOT / "docs/alerts.md").read_text(), re.MULTILINE)
        self.assertCountEqual(headings, ALERTS)
        for name, alert in ALERTS.items():
            self.assertEqual(alert["annotations"]["runbook_url"], f"docs/alerts.md#{name.lower()}")

    def test_each_alert_has_a_promtool_test(self):
        tested = re.findall(r'"(Cpulens\w+)"', Path(__file__).with_name("test_alerts.py").read_text())
        self.assertEqual(set(tested), set(ALERTS))

    def test_each_setting_of_the_rules_is_in_the_alerts_page_with_its_default(self):
        page = (shipped.ROOT / "docs/alerts.md").read_text()
        rules = yaml.safe_load((shipped.CHART / "values.yaml").read_text())["prometheus"]["rules"]
        defaults = {f"{section}.{name}": str(value) for section in ("thresholds", "durations")
                    for name, value in rules[section].items()}
        self.assertEqual(dict(re.findall(r"^\| `((?:thresholds|durations)\.\w+)` \| (\S+) ", page, re.MULTILINE)),
                         defaults)

    def test_each_chart_value_is_in_the_install_page(self):
        page = (shipped.ROOT / "docs/guides/install.md").read_text()
        values = yaml.safe_load((shipped.CHART / "values.yaml").read_text())
        self.assertEqual([name for name in values if not re.search(rf"`{name}[`.]", page)], [])
