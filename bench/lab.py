"""The benchmark's programs, and the namespaces that it runs in."""
import ctypes
import os
import re
import shutil
import subprocess
from pathlib import Path

SOURCE = Path(__file__).parent
# On the private /run.
WORK = Path("/run/bench")
HELPERS = WORK / "helpers"
LOG_LINKS = Path("/var/log/containers")

CLONE_NEWNS = 0x00020000
CLONE_NEWNET = 0x40000000


class BenchError(Exception):
    """The run is void: no figure from it could be trusted."""


def downloads() -> Path:
    return Path(os.environ["CPULENS_LAB"]) / "bench"


def prepare(with_cadvisor: bool) -> None:
    built = downloads() / "helpers"
    built.mkdir(parents=True, exist_ok=True)
    subprocess.run(["make", "-s", "-C", built, "-f", SOURCE / "helpers/Makefile"], check=True)
    if with_cadvisor and not (downloads() / "cadvisor").exists():
        subprocess.run([SOURCE / "fetch-cadvisor", downloads() / "cadvisor"], check=True)


def isolate() -> None:
    """Leaves this process and its children only a loopback device, and none of the machine's sockets in /run."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNS | CLONE_NEWNET) != 0:
        raise BenchError(f"cannot make namespaces ({os.strerror(ctypes.get_errno())}): run as root")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for directory in "/run", "/var/log":
        subprocess.run(["mount", "--no-mtab", "-t", "tmpfs", "tmpfs", directory], check=True)
    LOG_LINKS.mkdir()
    shutil.copytree(downloads() / "helpers", HELPERS)


def private_copy(binary: Path, name: str) -> Path:
    """Copies a program with its libraries, as an image does, so that no other process takes a share of its PSS."""
    copy = WORK / "images" / name / name
    if not copy.exists():
        copy.parent.mkdir(parents=True)
        shutil.copy(binary, copy)
        libraries = subprocess.run(["ldd", binary], capture_output=True, text=True).stdout
        for library in re.findall(r"=> (/\S+)", libraries):
            shutil.copy(library, copy.parent)
    return copy
