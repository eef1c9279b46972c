"""What the product is to reach on a row, judged from the medians of one of the row's figures."""

from dataclasses import dataclass
from typing import Optional, Protocol

from .launchers import PRUN
from .workloads import LEAD, MEMORY, Metric


@dataclass(frozen=True)
class Verdict:
    measured: str
    met: bool


class Goal(Protocol):
    metric: Optional[Metric]  # None for the row's first

    def describe(self) -> str:
        ...

    def judge(self, medians: dict[str, float]) -> Optional[Verdict]:
        """None if a figure that the goal needs is missing."""


class Faster:
    """At least `factor` times as fast as the best of the peers."""

    def __init__(self, factor: float, *peers: str) -> None:
        self.factor = factor
        self.peers = peers
        self.metric: Optional[Metric] = None

    def describe(self) -> str:
        peers = self.peers[0] if len(self.peers) == 1 else "the best of " + ", ".join(self.peers)
        return f"{self.factor:.3g}x {peers}"

    def judge(self, medians: dict[str, float]) -> Optional[Verdict]:
        measured = [peer for peer in self.peers if peer in medians]
        if PRUN not in medians or not measured:
            return None
        best = min(measured, key=medians.__getitem__)
        return self.verdict(medians[best] / medians[PRUN], best)

    def verdict(self, ratio: float, peer: str) -> Verdict:
        return Verdict(f"{ratio:.2f}x {peer}", ratio >= self.factor)


class Leads(Faster):
    """The same, where each peer's run timed the product too, and gave the ratio."""

    def __init__(self, factor: float, *peers: str) -> None:
        super().__init__(factor, *peers)
        self.metric = LEAD

    def judge(self, medians: dict[str, float]) -> Optional[Verdict]:
        leads = [(medians[peer], peer) for peer in self.peers if peer in medians]
        return self.verdict(*min(leads)) if leads else None


class Under:
    """`limit` is in the metric's unit."""

    def __init__(self, limit: float, metric: Metric = MEMORY) -> None:
        self.limit = limit
        self.metric: Optional[Metric] = metric
        self.unit, self.scale = metric.unit, metric.scale

    def describe(self) -> str:
        return f"under {self.limit:g} {self.unit}"

    def judge(self, medians: dict[str, float]) -> Optional[Verdict]:
        if PRUN not in medians:
            return None
        value = medians[PRUN] * self.scale
        return Verdict(f"{value:.1f} {self.unit}", value < self.limit)


class Within(Under):
    """A change of rate, up or down, of less than `limit`."""

    def describe(self) -> str:
        return f"rate within {self.limit:g} {self.unit}"

    def judge(self, medians: dict[str, float]) -> Optional[Verdict]:
        if PRUN not in medians:
            return None
        value = medians[PRUN] * self.scale
        return Verdict(f"{value:+.1f} {self.unit}", abs(value) < self.limit)


class Completes:
    metric: Optional[Metric] = None

    def describe(self) -> str:
        return "completes"

    def judge(self, medians: dict[str, float]) -> Optional[Verdict]:
        return Verdict(f"{medians[PRUN]:.2f} s", True) if PRUN in medians else None
