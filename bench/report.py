"""Prints figures, and keeps count of the targets."""


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.1f} ms"


def mib(size: float) -> str:
    return f"{size / 2**20:,.1f} MiB"


class Report:
    def __init__(self) -> None:
        self.met = 0
        self.missed = 0

    def row(self, label: str, *cells: str) -> None:
        print(f"  {label:<28}" + "".join(f"{cell:>16}" for cell in cells))

    def target(self, met: bool, text: str) -> None:
        self.met += met
        self.missed += not met
        print(f"  {'met   ' if met else 'MISSED'}  {text}")
