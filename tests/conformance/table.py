"""Reads and writes the tables in tests/data/measured."""
import re
from pathlib import Path
from typing import NamedTuple

from support.installs import REPO

MEASURED = REPO / "tests/data/measured"
UNSET = "-"


class Question(NamedTuple):
    """Every column but the answer."""
    runtime: str
    version: str
    cgroup: str
    node_cpus: str
    shares: str
    weight: str
    quota_us: str
    period_us: str
    parent_quota_us: str
    cgroupns: str
    cpuset: str
    affinity: str
    controllers: str
    env: str
    args: str
    probe: str


Table = dict[Question, int]


def read(path: Path) -> Table:
    rows = [line.split("\t") for line in path.read_text().splitlines()[1:]]
    return {Question(*row[:-1]): int(row[-1]) for row in rows}


def recorded() -> Table:
    """The committed rows that were measured on a kernel booted as the guest's is."""
    paths = [MEASURED / name for name in ("observed.tsv", "extended.tsv", "musl-sysconf.tsv")]
    return {question: count for path in paths if path.exists() for question, count in read(path).items()}


def _natural_order(question: Question) -> list[str]:
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(12), cell) for cell in question]


def add(path: Path, rows: Table) -> None:
    table = (read(path) if path.exists() else {}) | rows
    lines = [(*Question._fields, "observed")]
    lines += [(*question, str(table[question])) for question in sorted(table, key=_natural_order)]
    path.write_text("".join("\t".join(line) + "\n" for line in lines))
