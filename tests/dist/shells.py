"""Presses Tab in real shells."""

import os
import pty
import subprocess
import tempfile
from pathlib import Path

# What is typed after `cpulens`, and the arguments that Tab makes of it, beside node.json and recordings/.
CASES = {
    "--insp": "--inspect",
    "--list --web.l": "--list --web.listen-address",
    "-o ma": "-o markdown",
    "--output j": "--output json",
    "--output=p": "--output=patch",
    "--weight-formula q": "--weight-formula quadratic",
    "--replay no": "--replay node.json",
    "--replay=no": "--replay=node.json",
    "--check a.yaml no": "--check a.yaml node.json",
    "--root rec": "--root recordings",
    "--root no": "--root no",
    "--namespace no": "--namespace no",
    "--cgroup-root rec": "--cgroup-root rec",
}


def _scratch() -> "tempfile.TemporaryDirectory[str]":
    scratch = tempfile.TemporaryDirectory()
    Path(scratch.name, "node.json").touch()
    Path(scratch.name, "recordings").mkdir()
    return scratch


def _type(shell: list[str], setup: str) -> dict[str, str]:
    """Runs each completed line, with a function in place of cpulens that notes its arguments."""
    keys = [setup, 'cpulens() { echo "${*%/}" >>calls; }', *(f"cpulens {typed}\t" for typed in CASES), "exit\n"]
    keyboard, terminal = pty.openpty()
    with _scratch() as directory:
        os.write(keyboard, "\n".join(keys).encode())
        subprocess.run(["setsid", "--ctty", "--wait", *shell], stdin=terminal, stdout=terminal, stderr=terminal,
                       cwd=directory, env={"PATH": os.defpath, "HOME": directory, "TERM": "vt100"}, timeout=60)
        os.close(keyboard)
        os.close(terminal)
        return dict(zip(CASES, Path(directory, "calls").read_text().splitlines(), strict=True))


def in_bash(file: Path) -> dict[str, str]:
    return _type(["bash", "--norc", "-i"], f". /usr/share/bash-completion/bash_completion; . '{file}'")


def in_zsh(file: Path) -> dict[str, str]:
    return _type(["zsh", "-f", "-i"], f"fpath=('{file.parent}' $fpath); autoload compinit; compinit -u -D")


def in_fish(file: Path) -> dict[str, str]:
    completed = {}
    with _scratch() as directory:
        for typed in CASES:
            offers = subprocess.check_output(
                ["fish", "--no-config", "-c", "function cpulens; end; source $argv[1]; complete -C $argv[2]",
                 str(file), f"cpulens {typed}"], cwd=directory, text=True)
            *before, last = typed.split()
            # fish also offers what has the typed letters further in, but Tab takes one that starts with them.
            words = [line.split("\t")[0].rstrip("/") for line in offers.splitlines() if line.startswith(last)]
            completed[typed] = " ".join(before + (words or [last]))
    return completed
