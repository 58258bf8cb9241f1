"""Watches running programs for a while, scraping them as Prometheus would."""
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from .programs import SCRAPE_SECONDS, Exporter, Program, Scrape

# A whole number of both scrape and rescan periods.
CYCLE_SECONDS = 30
# Between the scrapes of different programs, so that none waits for another.
STAGGER_SECONDS = 3


@dataclass
class Usage:
    cpu_per_minute: float = 0
    pss_samples: list[int] = field(default_factory=list)
    scrapes: list[Scrape] = field(default_factory=list)

    @property
    def pss(self) -> float:
        return statistics.median(self.pss_samples)

    @property
    def scrape_seconds(self) -> float:
        return statistics.median(scrape.seconds for scrape in self.scrapes)


def sleep_until(moment: float) -> None:
    time.sleep(max(0.0, moment - time.monotonic()))


def measure(programs: Sequence[Program], seconds: int) -> list[Usage]:
    """Leaves out the first scrape period, in which the programs finish starting."""
    _watch(programs, SCRAPE_SECONDS)
    return _watch(programs, seconds)


def _watch(programs: Sequence[Program], seconds: int) -> list[Usage]:
    usages = [Usage() for _ in programs]
    began = time.monotonic()
    cpu_before = [program.cpu_seconds() for program in programs]
    for offset in range(0, seconds, SCRAPE_SECONDS):
        for turn, (program, usage) in enumerate(zip(programs, usages), 1):
            sleep_until(began + offset + turn * STAGGER_SECONDS)
            if isinstance(program, Exporter):
                usage.scrapes.append(program.scrape())
            usage.pss_samples.append(program.memory())
    sleep_until(began + seconds)
    minutes = (time.monotonic() - began) / 60
    for program, usage, before in zip(programs, usages, cpu_before):
        usage.cpu_per_minute = (program.cpu_seconds() - before) / minutes
    return usages
