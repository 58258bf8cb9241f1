"""The docs cover what is shipped, and their links resolve."""

import re
import unittest
from pathlib import Path

import yaml

import shipped

ALERTS = shipped.alerts_of(shipped.RULES)
PAGES = [*shipped.ROOT.glob("*.md"), *shipped.ROOT.glob("docs/**/*.md"), *shipped.ROOT.glob("tests/**/*.md")]


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)$", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, source, folder):
    path, _, anchor = link.partition("#")
    target = folder / path if path else source
    return target.exists() and (not anchor or anchor in anchors_of(target))


class Docs(unittest.TestCase):
    def test_each_alert_has_a_runbook_of_its_own(self):
        headings = re.findall(r"^#+ (Cpulens\w+)$", (shipped.ROOT / "docs/alerts.md").read_text(), re.MULTILINE)
        self.assertCountEqual(headings, ALERTS)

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

    def test_each_relative_link_resolves(self):
        broken = [f"{page.relative_to(shipped.ROOT)}: {link}" for page in PAGES
                  for link in re.findall(r"\]\(([^):]+)\)", prose_of(page)) if not resolves(link, page, page.parent)]
        self.assertEqual(broken, [])

    def test_each_page_that_the_chart_names_exists(self):
        broken = [f"{file.name}: {link}" for file in shipped.CHART.rglob("*") if file.is_file()
                  for link in re.findall(r"docs/[\w/-]+\.md(?:#[\w-]+)?", file.read_text())
                  if not resolves(link, file, shipped.ROOT)]
        self.assertEqual(broken, [])

    def test_the_readme_lists_each_page(self):
        readme = (shipped.ROOT / "README.md").read_text()
        pages = [str(page.relative_to(shipped.ROOT)) for page in shipped.ROOT.glob("docs/**/*.md")]
        self.assertEqual([page for page in pages if f"]({page})" not in readme], [])
