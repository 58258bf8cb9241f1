"""Runs released runtimes in a QEMU guest and compares their CPU counts with `$CPULENS --predict`.

Downloads are kept under $CPULENS_LAB (default /var/tmp/cpulens-lab).
"""
import argparse
import os
import sys
from pathlib import Path

from . import predict, qemu, table
from .sets import SETS

# The cases name CPUs up to 7.
MIN_CPUS = 8


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("sets", nargs="*", default=["default"], metavar="SET", help=", ".join(SETS))
    parser.add_argument("--cgroup", choices=("v1", "v2"), help="only this version (default: both)")
    parser.add_argument("--cpus", type=int, default=12, help="the guest's CPUs (default: 12)")
    parser.add_argument("--record", type=Path, metavar="FILE",
                        help="add the rows that tests/data/measured lacks to FILE, instead of asking cpulens")
    options = parser.parse_args()
    if unknown := [name for name in options.sets if name not in SETS]:
        parser.error(f"no set named {unknown[0]}: choose from {', '.join(SETS)}")
    if options.cpus < MIN_CPUS:
        parser.error(f"--cpus must be at least {MIN_CPUS}")
    if not options.record and not os.access(os.environ["CPULENS"], os.X_OK):
        parser.error(f"no binary at {os.environ['CPULENS']}: run make, or set CPULENS")
    return options


def main() -> int:
    options = parse_options()
    jobs = list(dict.fromkeys(job for name in options.sets for job in SETS[name]()))
    recorded = table.recorded()
    passed = failed = 0
    for cgroup in [options.cgroup] if options.cgroup else ["v2", "v1"]:
        rows, problems = qemu.measure(jobs, cgroup, options.cpus)
        for question, count in rows.items():
            problem = None
            if recorded.get(question, count) != count:
                problem = f"{' '.join(question)}\n  measured {count}, recorded {recorded[question]}"
            elif not options.record:
                problem = predict.disagreement(os.environ["CPULENS"], question, count)
            if problem:
                problems.append(problem)
            else:
                passed += 1
        if options.record:
            new = {question: count for question, count in rows.items() if question not in recorded}
            table.add(options.record, new)
            print(f"Added {len(new)} of {len(rows)} rows to {options.record}")
        for problem in problems:
            print(f"FAILED {problem}")
        failed += len(problems)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
