"""What `make static` wrote, and how this machine, an amd64, runs it."""
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).resolve().parent
REPO = HERE.parents[1]


class Build(NamedTuple):
    arch: str
    compiler: str
    emulator: tuple[str, ...]

    @property
    def file(self) -> Path:
        return REPO / f"dist/cpulens-linux-{self.arch}"

    @property
    def work(self) -> Path:
        return REPO / "build-static" / self.arch


AMD64 = Build("amd64", "x86_64-linux-gnu-gcc", ())
ARM64 = Build("arm64", "aarch64-linux-gnu-gcc", ("qemu-aarch64",))


def call(*argv: str | Path, **options: Any) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300, **options)
