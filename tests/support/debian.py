"""Unpacks packages of any Debian release under $CPULENS_LAB, each once, without installing them."""
import os
from pathlib import Path

from .processes import run

DOWNLOADS = Path(os.environ["CPULENS_LAB"]).resolve() / "debian"


def _apt_options(suite: str) -> list[str]:
    """Gives apt a state of its own, so that it reads another Debian release and leaves the system's lists alone."""
    mirrors = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", "Identifier: Packages").split()
    if not mirrors:
        raise SystemExit("apt knows no Debian mirror: run apt-get update")
    state = DOWNLOADS / suite / "apt"
    (state / "lists/partial").mkdir(parents=True, exist_ok=True)
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (state / "sources.list").write_text(f"deb [arch=amd64 signed-by={keyring}] {mirrors[0]} {suite} main\n")
    settings = {"Dir::Etc::SourceList": state / "sources.list", "Dir::Etc::SourceParts": "-", "Dir::Cache": state,
                "Dir::State::Lists": state / "lists", "Dir::State::Status": "/dev/null", "APT::Sandbox::User": "root",
                "Acquire::Languages": "none"}
    options = [f"-o{name}={value}" for name, value in settings.items()]
    run("apt-get", *options, "-qq", "update")
    return options


def unpack(suite: str, package: str, *, meta: bool = False) -> Path:
    """Unpacks a package, or a metapackage's one dependency. The upstream version is left in the file `version`."""
    root = DOWNLOADS / suite / package
    if (root / "version").exists():
        return root
    print(f"Unpacking {package} from Debian {suite}")
    options = _apt_options(suite)
    if meta:
        package = run("apt-cache", *options, "depends", package).split("Depends:")[1].split()[0]
    root.mkdir(parents=True, exist_ok=True)
    run("apt-get", *options, "-qq", "download", package, cwd=root)
    archive = next(root.glob("*.deb"))
    run("dpkg-deb", "--extract", archive, root)
    (root / "version").write_text(run("dpkg-deb", "--field", archive, "Version").rpartition("-")[0])
    archive.unlink()
    return root
