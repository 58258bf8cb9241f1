"""Runs commands and servers, and waits for what they do."""

import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


class CommandError(Exception):
    """A command failed."""


def run(*argv: str | Path, stdin: str = "", cwd: Path | None = None) -> str:
    """Returns the command's output."""
    result = subprocess.run(argv, input=stdin, cwd=cwd, capture_output=True, text=True, timeout=900)
    if result.returncode != 0:
        raise CommandError(f"{' '.join(map(str, argv))}: exit status {result.returncode}\n{result.stderr}")
    return result.stdout


def eventually(check: Callable[[], T], seconds: float, pause: float = 0.5) -> T:
    """Repeats the check until it stops failing, and raises its last failure at the deadline."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return check()
        except (AssertionError, CommandError, LookupError, OSError):
            if time.monotonic() > deadline:
                raise
        time.sleep(pause)


class ServerExited(Exception):
    """A server ended while something waited for it."""


class Server:
    """A background process whose output is appended to a log."""

    def __init__(self, log: Path, *argv: str | Path, env: Mapping[str, str] | None = None) -> None:
        self.log = log
        with log.open("a") as output:
            self.process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self, seconds: float = 30) -> int:
        """Asks it to end, kills it if it has not by then, and returns its exit status."""
        self.process.terminate()
        try:
            self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            self.kill()
        return self.process.returncode

    def wait_until(self, check: Callable[[], T], seconds: float, pause: float = 0.5) -> T:
        """Like eventually(), but gives up as soon as the server has exited."""
        def check_while_running() -> T:
            if self.process.poll() is not None:
                raise ServerExited(f"exit status {self.process.returncode}: {self.log.read_text()[-2000:]}")
            return check()

        return eventually(check_while_running, seconds, pause)
