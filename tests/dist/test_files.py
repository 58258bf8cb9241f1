"""dist/ holds a whole release, and each file is what it claims to be."""

import json
import re
import tarfile
import tempfile
import unittest
from pathlib import Path

from support.processes import run

from . import shells

REPO = Path(__file__).resolve().parents[2]
DIST = REPO / "dist"
CHART = REPO / "deploy/helm/cpulens"
HELM = REPO / "build/tools/helm/bin/helm"
ARCHITECTURES = ("amd64", "arm64")
VERSION = run(REPO / "build/cpulens", "--version").split()[1]
DEB = DIST / f"cpulens_{VERSION}_{run('dpkg', '--print-architecture').strip()}.deb"


def components(architecture):
    table = REPO / f"build-static/{architecture}/components.tsv"
    return [line.split("\t") for line in table.read_text().splitlines()]


def checksums():
    return {name: digest for digest, name in map(str.split, (DIST / "SHA256SUMS").read_text().splitlines())}


class Files(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_it_holds_a_release_and_nothing_of_an_earlier_one(self):
        (DIST / "cpulens_0.0.1_amd64.deb").touch()
        run(REPO / "packaging/dist/build")
        self.assertCountEqual([file.name for file in DIST.iterdir()], [
            "cpulens-linux-amd64", "cpulens-linux-arm64", "cpulens-relink-amd64.tar.gz", "cpulens-relink-arm64.tar.gz",
            DEB.name, f"cpulens-{VERSION}.tgz", "kubectl-cpulens", "cpulens.spdx.json", "THIRD-PARTY-NOTICES.txt",
            "SHA256SUMS"])

    def test_the_checksums_cover_every_other_file(self):
        run("sha256sum", "--check", "--strict", "SHA256SUMS", cwd=DIST)
        self.assertCountEqual([*checksums(), "SHA256SUMS"], [file.name for file in DIST.iterdir()])

    def test_the_plugin_runs(self):
        self.assertIn("Usage: kubectl cpulens", run(DIST / "kubectl-cpulens", "--help"))

    def test_helm_takes_the_chart_as_one_that_it_packed(self):
        ours = DIST / f"cpulens-{VERSION}.tgz"
        run(HELM, "package", CHART, "--destination", self.scratch)
        helms = self.scratch / ours.name
        with tarfile.open(ours) as archive, tarfile.open(helms) as expected:
            self.assertCountEqual([member.name for member in archive if not member.isdir()], expected.getnames())
        run(HELM, "lint", "--strict", ours)
        self.assertEqual(run(HELM, "template", ours), run(HELM, "template", helms))

    def test_the_validator_of_spdx_takes_the_sbom(self):
        run(REPO / "build/tools/spdx/bin/pyspdxtools", "--infile", DIST / "cpulens.spdx.json", "--version", "SPDX-2.3")

    def test_the_sbom_has_each_binary_with_its_checksum_and_components(self):
        sbom = json.loads((DIST / "cpulens.spdx.json").read_text())
        packages = {package["SPDXID"]: package for package in sbom["packages"]}
        for architecture in ARCHITECTURES:
            name = f"cpulens-linux-{architecture}"
            binary, = (package for package in packages.values() if package.get("packageFileName") == name)
            self.assertEqual(binary["checksums"], [{"algorithm": "SHA256", "checksumValue": checksums()[name]}])
            linked = [packages[link["relatedSpdxElement"]] for link in sbom["relationships"]
                      if link["spdxElementId"] == binary["SPDXID"]]
            self.assertEqual({(package["name"], package["versionInfo"]) for package in linked},
                             {(source, version) for source, version, _ in components(architecture)})

    def test_the_notices_have_each_copyright_file_and_what_it_refers_to(self):
        notices = (DIST / "THIRD-PARTY-NOTICES.txt").read_text()
        for architecture in ARCHITECTURES:
            for name, version, path in components(architecture):
                text = (REPO / path).read_text()
                self.assertTrue(text.strip() in notices, path)
                for licence in re.findall(r"/usr/share/common-licenses/[^\s'\"`,)]+", text):
                    self.assertTrue(Path(licence.rstrip(".")).read_text().strip() in notices, licence)
                if name in ("glibc", "libseccomp"):
                    self.assertTrue(f"apt-get source {name}={version}\n" in notices, name)

    def test_each_unpacked_kit_links_the_released_binary(self):
        for architecture in ARCHITECTURES:
            run("tar", "-xf", DIST / f"cpulens-relink-{architecture}.tar.gz", cwd=self.scratch)
            run("./link", "relinked", cwd=self.scratch / f"cpulens-relink-{architecture}")
            run("cmp", self.scratch / f"cpulens-relink-{architecture}/relinked", DIST / f"cpulens-linux-{architecture}")

    def test_the_completions_in_the_deb_work_in_each_shell(self):
        run("dpkg-deb", "--extract", DEB, self.scratch)
        for complete, path in ((shells.in_bash, "bash-completion/completions/cpulens"),
                               (shells.in_zsh, "zsh/vendor-completions/_cpulens"),
                               (shells.in_fish, "fish/vendor_completions.d/cpulens.fish")):
            with self.subTest(path):
                self.assertEqual(complete(self.scratch / "usr/share" / path), shells.CASES)
