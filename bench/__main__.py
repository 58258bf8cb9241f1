"""Measures $CPULENS. All but fleet, publish, images, page and calls need root and, but for v2, cgroup v1.

Exits with 1 if a target is missed, and with 2 if it could not measure.
Downloads are kept under $CPULENS_LAB (default /var/tmp/cpulens-lab).
"""
import argparse
import os
import signal
import subprocess
import sys

from support import guest
from support.processes import ServerExited

from . import (calls, cgroups, changes, churn, cost, fleet, gain, history, images, lab, page, publish, scale, soak,
               start, v2)
from .report import Report
from .steady import CYCLE_SECONDS

ON_CGROUPS = {"cost": cost.run, "scale": scale.run, "start": start.run, "churn": churn.run, "changes": changes.run,
              "history": history.run, "v2": v2.run, "soak": soak.run, "gain": gain.run}
ANYWHERE = {"fleet": fleet.run, "publish": publish.run, "images": images.run, "page": page.run, "calls": calls.run}
SECONDS = {"cost": cost.SECONDS, "soak": 1200}
BENCHMARKS = [*ANYWHERE, *ON_CGROUPS]
USUAL = [name for name in BENCHMARKS if name not in ("soak", "gain")]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("names", nargs="*", default=USUAL, metavar="BENCHMARK",
                        help=f"{', '.join(BENCHMARKS)} (default: all but soak and gain)")
    parser.add_argument("--seconds", type=int, metavar="N",
                        help="how long to measure (default: 120, but 360 for cost and 1200 for soak)")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in BENCHMARKS]:
        parser.error(f"no benchmark named {unknown[0]}: choose from {', '.join(BENCHMARKS)}")
    if options.seconds is not None and (options.seconds <= 0 or options.seconds % CYCLE_SECONDS):
        parser.error(f"--seconds must be a positive multiple of {CYCLE_SECONDS}, to hold all of the agent's periods")
    if not os.access(os.environ["CPULENS"], os.X_OK):
        parser.error(f"no binary at {os.environ['CPULENS']}: run make static, or set CPULENS")
    return options


def measure(options: argparse.Namespace, report: Report) -> None:
    names = [name for name in options.names if name in ON_CGROUPS]
    if cgroups.V2 and set(names) - {"v2"}:
        raise lab.BenchError(f"this machine has cgroup v2, where only {', '.join(ANYWHERE)} and v2 can run")
    # First, since a child's peak memory is never below that of this process.
    for name, run in ANYWHERE.items():
        if name in options.names:
            run(report)
    needs_guest = "v2" in names and not cgroups.V2
    if needs_guest:
        names.remove("v2")
        guest.fetch("amd64")
    if names or needs_guest:
        lab.prepare(with_cadvisor="cost" in names)
    if names:
        lab.isolate()
        with cgroups.subtree() as top:
            for name in names:
                ON_CGROUPS[name](top, options.seconds or SECONDS.get(name, CYCLE_SECONDS), report)
    if needs_guest:
        v2.run_in_a_guest(options.seconds or CYCLE_SECONDS)


def main() -> int:
    options = parse_options()
    # Unwinding removes the cgroups.
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)
    report = Report()
    try:
        measure(options, report)
    except (lab.BenchError, ServerExited, OSError, subprocess.CalledProcessError, KeyboardInterrupt) as error:
        print(f"bench/run: {str(error) or 'interrupted'}", file=sys.stderr)
        return 2
    print(f"{report.met} targets met, {report.missed} missed")
    return 1 if report.missed else 0


if __name__ == "__main__":
    sys.exit(main())
