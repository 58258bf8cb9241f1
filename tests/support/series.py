"""Looks up samples by name and labels."""

import urllib.request
from typing import NamedTuple

from prometheus_client.parser import text_string_to_metric_families

# A proxy named in the environment must not be asked for the lab's addresses.
_HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Sample(NamedTuple):
    name: str
    labels: dict[str, str]
    value: float


class Series:
    def __init__(self, samples: list[Sample]) -> None:
        self.samples = samples

    @staticmethod
    def parse(text: str) -> "Series":
        families = text_string_to_metric_families(text)  # type: ignore[no-untyped-call]
        return Series([Sample(s.name, s.labels, s.value) for family in families for s in family.samples])

    def select(self, name: str, **labels: str) -> list[Sample]:
        return [s for s in self.samples if s.name == name and labels.items() <= s.labels.items()]

    def value(self, name: str, **labels: str) -> float:
        found = self.select(name, **labels)
        assert len(found) == 1, f"no single {name}{labels} among {self.select(name)}"
        return found[0].value

    def total(self, name: str, **labels: str) -> float:
        return sum(s.value for s in self.select(name, **labels))


def fetch(url: str) -> str:
    with _HTTP.open(url, timeout=30) as response:
        body: bytes = response.read()
    return body.decode()
