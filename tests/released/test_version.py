"""VERSION is the version of everything that is shipped."""

import re
import unittest
from pathlib import Path

import yaml

from support.agent import call
from support.processes import run

ROOT = Path(__file__).resolve().parents[2]
VERSION = (ROOT / "VERSION").read_text().strip()


class Version(unittest.TestCase):
    def test_the_binary_the_chart_and_the_plugin_have_it(self):
        chart = yaml.safe_load((ROOT / "deploy/helm/cpulens/Chart.yaml").read_text())
        self.assertEqual([call("--version").stdout.split()[1], chart["version"], chart["appVersion"],
                          run(ROOT / "deploy/kubectl-cpulens", "--version").split()[1]], 4 * [VERSION])

    def test_the_changelog_starts_with_it_and_has_only_earlier_ones_below(self):
        versions = re.findall(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.M)
        self.assertEqual(versions[0], VERSION)
        numbers = [tuple(map(int, version.split("."))) for version in versions]
        self.assertEqual(numbers, sorted(set(numbers), reverse=True))
