"""Looks up samples by name and labels."""

import urllib.request
from typing import NamedTuple


class Sample(NamedTuple):
    name: str
    labels: dict[str, str]
    value: float


class Series:
    def __init__(self, samples: list[Sample]) -> None:
        self._samples = samples

    def select(self, name: str, **labels: str) -> list[Sample]:
        return [s for s in self._samples if s.name == name and labels.items() <= s.labels.items()]

    def value(self, name: str, **labels: str) -> float:
        found = self.select(name, **labels)
        assert len(found) == 1, f"no single {name}{labels} among {self.select(name)}"
        return found[0].value

    def total(self, name: str, **labels: str) -> float:
        return sum(s.value for s in self.select(name, **labels))


def fetch(url: str) -> str:
    with urllib.request.urlopen(url, timeout=30) as response:
        body: bytes = response.read()
    return body.decode()
