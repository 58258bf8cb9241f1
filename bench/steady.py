"""Watches running programs for a while, scraping them as Prometheus would."""
import sched
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from .node import Node
from .programs import DESCRIPTOR_BYTES, SCRAPE_SECONDS, Exporter, Program, Scrape

# A whole number of the periods of scrapes, and of all that the agent does for the whole node at once.
CYCLE_SECONDS = 120
# The agent polls a new container more often for this long.
YOUTH_SECONDS = 120
# One pod in this many is replaced each minute.
TURNOVER = 25


@dataclass
class Usage:
    cpu_per_minute: float = 0
    pss_samples: list[int] = field(default_factory=list)
    anonymous_samples: list[int] = field(default_factory=list)
    charged_samples: list[int] = field(default_factory=list)
    descriptors: int = 0
    scrapes: list[Scrape] = field(default_factory=list)

    @property
    def pss(self) -> float:
        return statistics.median(self.pss_samples)

    @property
    def anonymous(self) -> float:
        return statistics.median(self.anonymous_samples)

    @property
    def charged(self) -> float | None:
        return statistics.median(self.charged_samples) if self.charged_samples else None

    @property
    def memory(self) -> float:
        """Not PSS, which depends on how much of its code a program has mapped at the moment."""
        return self.anonymous + DESCRIPTOR_BYTES * self.descriptors

    @property
    def scrape_seconds(self) -> float:
        return statistics.median(scrape.seconds for scrape in self.scrapes)

    def sample(self, program: Program) -> None:
        if isinstance(program, Exporter):
            self.scrapes.append(program.scrape())
        self.pss_samples.append(program.memory())
        self.anonymous_samples.append(program.memory("Pss_Anon"))
        if charged := program.charged_memory():
            self.charged_samples.append(charged)


def sleep_until(moment: float) -> None:
    time.sleep(max(0.0, moment - time.monotonic()))


def watch(programs: Sequence[Program], seconds: int, churning: Sequence[Node] = ()) -> list[Usage]:
    """Meanwhile pods are replaced on the `churning` nodes, at even intervals."""
    usages = [Usage() for _ in programs]
    agenda = sched.scheduler()
    began = time.monotonic()
    for offset in range(0, seconds, SCRAPE_SECONDS):
        # In turn, so that no scrape waits for another.
        for turn, (program, usage) in enumerate(zip(programs, usages), 1):
            agenda.enterabs(began + offset + SCRAPE_SECONDS * turn / (len(programs) + 1), 0, usage.sample, (program,))
    for node in churning:
        count = len(node.pods) * seconds // (60 * TURNOVER)
        # Between the scrapes.
        for number in range(count):
            agenda.enterabs(began + seconds * (number + 0.25) / count, 0, node.replace_oldest)
    cpu_before = [program.cpu_seconds() for program in programs]
    agenda.run()
    sleep_until(began + seconds)
    minutes = (time.monotonic() - began) / 60
    for program, usage, before in zip(programs, usages, cpu_before):
        usage.cpu_per_minute = (program.cpu_seconds() - before) / minutes
    for program, usage in zip(programs, usages):
        usage.descriptors = program.descriptors()
    return usages


def at_rest(programs: Sequence[Program], seconds: int) -> list[Usage]:
    """Leaves out two scrape periods, in which the programs finish starting."""
    watch(programs, 2 * SCRAPE_SECONDS)
    return watch(programs, seconds)
