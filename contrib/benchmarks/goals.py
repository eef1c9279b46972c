"""What the product is to reach on a row, judged from the medians of the row's first figure."""

from dataclasses import dataclass
from typing import Optional, Protocol

from .launchers import PRUN


@dataclass(frozen=True)
class Verdict:
    measured: str
    met: bool


class Goal(Protocol):
    def describe(self) -> str:
        ...

    def judge(self, medians: dict[str, float]) -> Optional[Verdict]:
        """None if a figure that the goal needs is missing."""


class Faster:
    """At least `factor` times as fast as the best of the peers."""

    def __init__(self, factor: float, *peers: str) -> None:
        self.factor = factor
        self.peers = peers

    def describe(self) -> str:
        peers = self.peers[0] if len(self.peers) == 1 else "the best of " + ", ".join(self.peers)
        return f"{self.factor:g}x {peers}"

    def judge(self, medians: dict[str, float]) -> Optional[Verdict]:
        measured = [peer for peer in self.peers if peer in medians]
        if PRUN not in medians or not measured:
            return None
        best = min(measured, key=medians.__getitem__)
        ratio = medians[best] / medians[PRUN]
        return Verdict(f"{ratio:.2f}x {best}", ratio >= self.factor)


@dataclass(frozen=True)
class Under:
    megabytes: float

    def describe(self) -> str:
        return f"under {self.megabytes:g} MB"

    def judge(self, medians: dict[str, float]) -> Optional[Verdict]:
        if PRUN not in medians:
            return None
        megabytes = medians[PRUN] / 1e6
        return Verdict(f"{megabytes:.1f} MB", megabytes < self.megabytes)


class Completes:
    def describe(self) -> str:
        return "completes"

    def judge(self, medians: dict[str, float]) -> Optional[Verdict]:
        return Verdict(f"{medians[PRUN]:.2f} s", True) if PRUN in medians else None
