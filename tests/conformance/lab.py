"""Installs what the guest runs, each thing once, under the lab's directory."""
import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPO = HERE.parents[1]
LAB = Path(os.environ["CPULENS_LAB"]).resolve() / "runtimes"

Word = str | Path


def run(*command: Word, cwd: Path | None = None, **env: str) -> str:
    """Returns the command's output. Its errors go to the terminal."""
    done = subprocess.run(command, cwd=cwd, env={**os.environ, **env}, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, text=True, check=True)
    return done.stdout.strip()


def conda(name: str) -> Path:
    """Returns the prefix of an entry of packages.txt."""
    entries = [line.split() for line in (HERE / "packages.txt").read_text().splitlines()]
    specs = {words[0]: words[1:] for words in entries if words}[name]
    prefix = LAB / "rt" / name
    if not (prefix / ".done").exists():
        print(f"Installing {name}")
        run(REPO / "scripts/conda-install", prefix, *specs, MAMBA_ROOT_PREFIX=str(LAB / "mamba"))
    return prefix
