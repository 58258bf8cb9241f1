"""Boots this machine's own files under systemd and cgroup v2, and runs scripts/test on the live tests there."""
import os
import sys
from pathlib import Path

from .host_files import run_in_guest

REPO = Path(__file__).resolve().parents[2]


def main() -> int:
    if not (REPO / "build/tests/live_tests").exists():
        raise SystemExit("the live tests are not built: run make test-v2")
    return run_in_guest(Path(os.environ["CPULENS_LAB"]).resolve() / "guest-live",
                        ["env", f"CPULENS={Path(os.environ['CPULENS']).resolve()}", str(REPO / "scripts/test"),
                         str(REPO / "build"), "-L", "live", "--no-tests=error", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
