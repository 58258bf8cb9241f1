"""The recorded nodes of tests/data/nodes."""

from pathlib import Path

from .processes import run

ARCHIVES = Path(__file__).resolve().parents[1] / "data/nodes"


def root_flags(node: Path) -> list[str]:
    return [f"--root={node}/root", f"--state-dir={node}/state"]


def node_flags(node: Path) -> list[str]:
    return [*root_flags(node), f"--kube-objects={node}/api"]


def unpack_node(name: str, directory: Path) -> Path:
    """Returns `directory`/`name`, which has root/, api/ and truth.tsv. A second call leaves it as it is."""
    recording = directory / name
    if not recording.exists():
        recording.mkdir(parents=True)
        run("tar", "--no-same-owner", "-C", recording, "-xzf", ARCHIVES / f"{name}.tar.gz")
    return recording
