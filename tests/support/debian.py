"""Unpacks packages of any Debian release and architecture under $CPULENS_LAB, each once, without installing them."""
import os
from pathlib import Path

from .processes import run

DOWNLOADS = Path(os.environ["CPULENS_LAB"]).resolve() / "debian"


def _apt_options(suite: str, arch: str) -> list[str]:
    """Gives apt a state of its own, so that it reads another Debian release and leaves the system's lists alone."""
    mirrors = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", "Identifier: Packages").split()
    if not mirrors:
        raise SystemExit("apt knows no Debian mirror: run apt-get update")
    state = DOWNLOADS / suite / arch / "apt"
    (state / "lists/partial").mkdir(parents=True, exist_ok=True)
    keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
    (state / "sources.list").write_text(f"deb [arch={arch} signed-by={keyring}] {mirrors[0]} {suite} main\n")
    settings = {"Dir::Etc::SourceList": state / "sources.list", "Dir::Etc::SourceParts": "-", "Dir::Cache": state,
                "Dir::State::Lists": state / "lists", "Dir::State::Status": "/dev/null", "APT::Sandbox::User": "root",
                "APT::Architecture": arch, "APT::Architectures": arch, "Debug::NoLocking": "true",
                "Acquire::Languages": "none"}
    options = [f"-o{name}={value}" for name, value in settings.items()]
    run("apt-get", *options, "-qq", "update")
    return options


def unpack(suite: str, package: str, *, meta: bool = False, dependencies: bool = False, arch: str = "amd64") -> Path:
    """Unpacks a package, or a metapackage's one dependency. The upstream version is left in the file `version`.

    With `dependencies`, all that it needs comes into the same tree.
    """
    root = DOWNLOADS / suite / arch / package
    if (root / "version").exists():
        return root
    print(f"Unpacking {package} for {arch} from Debian {suite}")
    options = _apt_options(suite, arch)
    if meta:
        package = run("apt-cache", *options, "depends", package).split("Depends:")[1].split()[0]
    root.mkdir(parents=True, exist_ok=True)
    action = ["install", "--download-only", "--no-install-recommends"] if dependencies else ["download"]
    run("apt-get", *options, f"-oDir::Cache::Archives={root}", "-qq", *action, package, cwd=root)
    version = run("dpkg-deb", "--field", next(root.glob(f"{package}_*.deb")), "Version").rpartition("-")[0]
    for archive in list(root.glob("*.deb")):
        run("dpkg-deb", "--extract", archive, root)
        archive.unlink()
    (root / "version").write_text(version)
    return root
