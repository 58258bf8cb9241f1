"""The quick checks of packaging/ and scripts/. tests/dist has those that need a whole release."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from dist import shells
from support.processes import CommandError, run

PACKAGING = Path(__file__).resolve().parents[2] / "packaging"


class Help(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.made = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        run(PACKAGING / "deb/write-help", os.environ["CPULENS"], cls.made)
        cls.help = run(os.environ["CPULENS"], "--help")
        cls.flags = {name for names in re.findall(r"^  (-\S+)", cls.help, re.MULTILINE) for name in names.split(",")}

    def test_the_man_page_renders_without_a_warning_and_has_an_entry_for_each_flag(self):
        page = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=300n", self.made / "cpulens.1"],
                              capture_output=True, text=True, check=True)
        self.assertEqual(page.stderr, "")
        entries = re.findall(r"^ +(-\S+)", page.stdout, re.MULTILINE)
        self.assertEqual({name for names in entries for name in names.split(",")}, self.flags)
        for example in self.help.split("Examples:\n")[1].strip().splitlines():
            self.assertIn(example.strip(), map(str.strip, page.stdout.splitlines()))

    def test_each_shell_is_told_of_each_flag(self):
        bash, zsh, fish = ((self.made / name).read_text() for name in ("cpulens", "_cpulens", "cpulens.fish"))
        self.assertEqual(set(re.search(r"-W '(-.*)'", bash)[1].split()), self.flags)
        self.assertEqual(set(re.findall(r"^  '\*?(-[\w.-]+)", zsh, re.MULTILINE)), self.flags)
        self.assertEqual({("-" if kind == "s" else "--") + name for kind, name in re.findall(r" -([sl]) (\S+)", fish)},
                         self.flags)

    def test_bash_completes_flags_values_and_paths(self):
        self.assertEqual(shells.in_bash(self.made / "cpulens"), shells.CASES)

    def test_the_unit_and_its_settings_name_only_flags_that_exist(self):
        for name in ("cpulens.service", "cpulens.default"):
            named = set(re.findall(r"--[\w.-]+", (PACKAGING / "deb/debian" / name).read_text()))
            self.assertIn("--web.listen-address", named)
            self.assertLessEqual(named, self.flags)


class Describe(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.root / "dist").mkdir()
        (self.root / "glibc").write_text("Made-up holders. See `/usr/share/common-licenses/LGPL-2.1'.\n")
        (self.root / "zlib").write_text("Other holders. The packaging: /usr/share/common-licenses/GPL-2.\n")

    def describe(self, **tables):
        for architecture, table in tables.items():
            (self.root / "build-static" / architecture).mkdir(parents=True, exist_ok=True)
            (self.root / "build-static" / architecture / "components.tsv").write_text(table)
            (self.root / f"dist/cpulens-linux-{architecture}").write_text(architecture)
        run(sys.executable, "-B", PACKAGING / "dist/describe.py", "1.2.3", *tables, cwd=self.root)

    def describe_two(self):
        self.describe(amd64="glibc\t2.36-9+deb12u1\tglibc\nzlib\t1:1.2.13~rc-1\tzlib\n",
                      arm64="glibc\t2.36-8\tglibc\nzlib\t1:1.2.13~rc-1\tzlib\n")

    def test_the_sbom_ties_each_binary_to_its_own_components(self):
        self.describe_two()
        sbom = json.loads((self.root / "dist/cpulens.spdx.json").read_text())
        packages = {package["SPDXID"]: package for package in sbom["packages"]}
        self.assertEqual((len(sbom["packages"]), len(packages)), (5, 5))
        for identifier in packages:
            self.assertRegex(identifier, r"^SPDXRef-[A-Za-z0-9.-]+$")
        links = [(packages[link["spdxElementId"]], packages[link["relatedSpdxElement"]])
                 for link in sbom["relationships"] if link["relationshipType"] == "STATIC_LINK"]
        self.assertEqual(
            [(binary["packageFileName"], library["externalRefs"][0]["referenceLocator"], library["licenseDeclared"])
             for binary, library in links],
            [("cpulens-linux-amd64", "pkg:deb/debian/glibc@2.36-9%2Bdeb12u1?arch=source", "LGPL-2.1-or-later"),
             ("cpulens-linux-amd64", "pkg:deb/debian/zlib@1:1.2.13~rc-1?arch=source", "Zlib"),
             ("cpulens-linux-arm64", "pkg:deb/debian/glibc@2.36-8?arch=source", "LGPL-2.1-or-later"),
             ("cpulens-linux-arm64", "pkg:deb/debian/zlib@1:1.2.13~rc-1?arch=source", "Zlib")])
        arm64 = links[-1][0]
        self.assertEqual((arm64["versionInfo"], arm64["licenseDeclared"], arm64["checksums"][0]["checksumValue"]),
                         ("1.2.3", "NOASSERTION", hashlib.sha256(b"arm64").hexdigest()))

    def test_the_notices_have_whole_licences_and_the_source_of_what_is_under_the_lgpl(self):
        self.describe_two()
        notices = (self.root / "dist/THIRD-PARTY-NOTICES.txt").read_text()
        for file in (self.root / "zlib", *(Path("/usr/share/common-licenses", name) for name in ("LGPL-2.1", "GPL-2"))):
            self.assertEqual(notices.count(file.read_text().strip()), 1, file)
        self.assertEqual(re.findall(r"apt-get source (\S+)", notices), ["glibc=2.36-8", "glibc=2.36-9+deb12u1"])

    def test_what_cannot_be_stated_fails_and_writes_nothing(self):
        (self.root / "vague").write_text("See /usr/share/common-licenses/Unheard-Of.\n")
        for table, complaint in (("glibc-extra\t1\tglibc\n", "no licence is stated for glibc-extra"),
                                 ("zlib\t1\tabsent\n", "absent"), ("zlib\t1\tvague\n", "Unheard-Of"),
                                 ("zlib\t\tzlib\n", "not a package, a version and"), ("", "is empty")):
            with self.subTest(table), self.assertRaisesRegex(CommandError, complaint):
                self.describe(amd64=table)
        self.assertEqual([file.name for file in (self.root / "dist").iterdir()], ["cpulens-linux-amd64"])


class AllSuites(unittest.TestCase):
    def run_all(self, *failing):
        """With a make that builds nothing. Returns the status, make's calls, and the summary's suites and results."""
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "make").write_text('#!/bin/sh\necho "$*" >>"$0.calls"\n[ ! -e "$0.$1.fails" ]\n')
        (folder / "make").chmod(0o755)
        for target in failing:
            (folder / f"make.{target}.fails").touch()
        done = subprocess.run([PACKAGING.parent / "scripts/test-all"], capture_output=True, text=True,
                              env={"PATH": f"{folder}:/usr/bin:/bin"})
        summary = [re.fullmatch(r"(.*?) +(passed|FAILED) +\d+ min \d\d s", line).groups()
                   for line in done.stdout.split("\n\n")[-1].splitlines()]
        return done.returncode, (folder / "make.calls").read_text().replace("ARGS=", "").splitlines(), dict(summary)

    def test_each_suite_has_a_line_and_a_failure_stops_none(self):
        status, calls, results = self.run_all("static-test", "e2e")
        self.assertEqual(list(results), [call.strip() for call in calls])
        self.assertEqual([suite for suite, result in results.items() if result == "FAILED"], ["static-test", "e2e"])
        self.assertEqual(status, 1)

    def test_it_runs_each_target_that_tests_and_that_ci_leaves_out(self):
        status, calls, _ = self.run_all()
        targets = set(re.findall(r"^([\w-]+):", (PACKAGING.parent / "Makefile").read_text(), re.MULTILINE))
        others = {"all", "run", "clean", "deb", "dist", "static", "test-packages", "test-programs", "test-all", "bench"}
        self.assertEqual({call.split()[0] for call in calls}, targets - others - {"test", "lint"})
        self.assertEqual(status, 0)
