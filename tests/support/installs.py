"""Installs what the guests run, each thing once, under the lab's directory."""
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


def npm(spec: str) -> Path:
    """Returns the directory of a package such as pm2@7.0.4. None of its scripts is run."""
    prefix = LAB / "npm" / spec.replace("/", "_")
    if not (prefix / ".done").exists():
        print(f"Installing {spec}")
        prefix.mkdir(parents=True, exist_ok=True)
        tools = conda("node24") / "bin"
        run(tools / "npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", prefix, spec,
            PATH=f"{tools}:{os.environ['PATH']}")
        (prefix / ".done").touch()
    return prefix / "node_modules" / spec.rpartition("@")[0]


def runc() -> Path:
    """Builds the stand-in for runc."""
    LAB.mkdir(parents=True, exist_ok=True)
    run("gcc", "-O2", "-Wall", "-Werror", "-static", "-o", LAB / "runc", HERE / "runc.c")
    return LAB / "runc"
