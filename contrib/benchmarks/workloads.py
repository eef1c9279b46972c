"""The kinds of work: what to run under a launcher, how to check it, and which figures it gives."""

import os
import signal
import time
from dataclasses import dataclass, replace
from typing import Callable, Optional, Union

from . import checks, descendants
from .errors import Hung, Wrong
from .execute import Command, Outcome, Pipeline, execute
from .launchers import FLOOR, Job, Launcher, Nodes
from .programs import DRAIN, IDLE, LINES, WHERE, WIREUP, Program

LINE_WIDTH = 80
FENCES = 20
IDLE_START_SECONDS = 10
SETTLE_SECONDS = 0.2
STALL_SECONDS = 1.5
TALLY = Command(["awk", "{ seen[$0]++ } END { for (line in seen) print seen[line], line }"])


@dataclass(frozen=True)
class Metric:
    name: str
    unit: str
    scale: float  # from seconds or bytes to the unit


TIME = Metric("time", "ms", 1e3)
FENCE_TIME = Metric("fence", "ms", 1e3)
ROUND_TIME = Metric("round", "ms", 1e3)
MEMORY = Metric("PSS", "MB", 1e-6)
ROOT_CPU = Metric("root CPU", "ms", 1e3)
ROOT_MEMORY = Metric("root peak RSS", "MB", 1e-6)
ROOT_SENT = Metric("root sent", "kB", 1e-3)
LEAD = Metric("over prun in the same run", "x", 1)

Figures = dict[Metric, float]


@dataclass(frozen=True)
class Trial:
    pipeline: Pipeline
    judge: Callable[[Outcome], Figures]  # raises Wrong

    def run(self, limit: float) -> Figures:
        return self.judge(execute(self.pipeline, limit))


@dataclass(frozen=True)
class Procedure:
    """A trial of several commands, each under the time limit."""
    run: Callable[[float], Figures]  # raises Hung or Wrong


AnyTrial = Union[Trial, Procedure]


class Workload:
    nodes: Nodes = Nodes.ONE
    ranks: int
    needs_prun = False  # whether prun starts the rivals too

    def trial(self, launcher: Launcher) -> AnyTrial:
        raise NotImplementedError

    def audit(self, launcher: Launcher) -> Optional[AnyTrial]:
        """An untimed run, for what cannot be checked without slowing the timed one."""
        return None


@dataclass
class Start(Workload):
    """Starts ranks that do nothing."""
    ranks: int
    nodes: Nodes = Nodes.ONE

    def trial(self, launcher: Launcher) -> Trial:
        def judge(outcome: Outcome) -> Figures:
            checks.expect("the output", outcome.stdout, "")
            return {TIME: outcome.seconds}
        return Trial(Pipeline(launcher.command(Job(self.ranks, ["/bin/true"], self.nodes))), judge)

    def audit(self, launcher: Launcher) -> Optional[Trial]:
        def judge(outcome: Outcome) -> Figures:
            checks.placement(outcome.stdout, self.ranks, self.nodes)
            return {}
        return Trial(Pipeline(launcher.command(Job(self.ranks, [WHERE.path()], self.nodes))), judge)


@dataclass
class Allreduce(Workload):
    """MPI_Init, one sum and MPI_Finalize."""
    ranks: int
    program: Program

    def trial(self, launcher: Launcher) -> Trial:
        return Trial(Pipeline(launcher.command(Job(self.ranks, [self.program.path()]))), self.judge)

    def judge(self, outcome: Outcome) -> Figures:
        reports = checks.placement(outcome.stdout, self.ranks, self.nodes)
        checks.values(reports, lambda rank: self.ranks * (self.ranks + 1) // 2)
        return {TIME: outcome.seconds}


@dataclass
class Spawn(Allreduce):
    """Rounds of spawn, merge and disconnect, timed inside the program."""

    def judge(self, outcome: Outcome) -> Figures:
        record = checks.record(outcome.stdout, "round=")
        checks.expect("the ranks that met", checks.number(record, "ranks"), self.ranks + 2)
        return {ROUND_TIME: checks.number(record, "round")}


@dataclass
class Wireup(Workload):
    """PMIx put, fence with data, and get from both neighbours."""
    ranks: int
    nodes: Nodes = Nodes.ONE

    def trial(self, launcher: Launcher) -> Trial:
        return Trial(Pipeline(self.command(launcher)), self.judge)

    def command(self, launcher: Launcher, *arguments: str) -> Command:
        return launcher.command(Job(self.ranks, [WIREUP.path(), *arguments], self.nodes))

    def judge(self, outcome: Outcome) -> Figures:
        reports = checks.placement(outcome.stdout, self.ranks, self.nodes)
        checks.values(reports, lambda rank: (rank - 1) % self.ranks + (rank + 1) % self.ranks)
        return self.figures(outcome)

    def figures(self, outcome: Outcome) -> Figures:
        return {TIME: outcome.seconds}


@dataclass
class Fence(Wireup):
    """Fences after a wire-up, timed inside the program."""
    bytes_per_rank: int = 0

    def command(self, launcher: Launcher, *arguments: str) -> Command:
        return super().command(launcher, str(FENCES), str(self.bytes_per_rank))

    def figures(self, outcome: Outcome) -> Figures:
        return {FENCE_TIME: checks.number(checks.record(outcome.stdout, "fence="), "fence")}


@dataclass
class Scale(Wireup):
    """A wire-up, with what it cost the root daemon by its own account."""
    nodes: Nodes = Nodes.SIMULATED

    def command(self, launcher: Launcher, *arguments: str) -> Command:
        return replace(super().command(launcher), env={"ORTED_TIMING": "1"})

    def figures(self, outcome: Outcome) -> Figures:
        used = checks.record(outcome.stderr, "prun: root used ")
        return {TIME: outcome.seconds, ROOT_CPU: checks.number(used, "cpu"),
                ROOT_MEMORY: checks.number(used, "max_rss"), ROOT_SENT: checks.number(used, "sent")}


@dataclass
class Stdout(Workload):
    """Lines from every rank into a pipe with a fast reader."""
    ranks: int
    total_bytes: int
    nodes: Nodes = Nodes.ONE
    tagged: bool = False

    @property
    def lines(self) -> int:
        return self.total_bytes // self.ranks // LINE_WIDTH

    def command(self, launcher: Launcher) -> Command:
        argv = [LINES.path(), str(self.lines), str(LINE_WIDTH)]
        return launcher.command(Job(self.ranks, argv, self.nodes, self.tagged))

    def trial(self, launcher: Launcher) -> Trial:
        return Trial(Pipeline(self.command(launcher), reader=Command([DRAIN.path()])), self.judge)

    def judge(self, outcome: Outcome) -> Figures:
        received = int(checks.number(checks.record(outcome.stdout, "bytes="), "bytes"))
        if not self.tagged:
            checks.expect("the byte count", received, self.total_bytes)
        elif received < self.total_bytes + self.ranks * self.lines * len("[0]"):
            raise Wrong(f"{received} bytes are too few for every line and its tag")
        return {TIME: outcome.seconds}

    def audit(self, launcher: Launcher) -> Optional[Trial]:
        def judge(outcome: Outcome) -> Figures:
            checks.whole_lines(outcome.stdout, self.ranks, self.lines, LINE_WIDTH, self.tagged)
            return {}
        if launcher.name == FLOOR:
            return None
        return Trial(Pipeline(self.command(launcher), reader=TALLY), judge)


@dataclass
class Stdin(Workload):
    """Lines from a pipe to one remote rank."""
    total_bytes: int
    ranks: int = 1
    nodes: Nodes = Nodes.SSH

    def trial(self, launcher: Launcher) -> Trial:
        feeder = Command([LINES.path(), str(self.total_bytes // LINE_WIDTH), str(LINE_WIDTH)],
                         {"PMI_RANK": "0"})
        command = launcher.command(Job(self.ranks, [DRAIN.path()], self.nodes, stdin=True))
        return Trial(Pipeline(command, feeder=feeder), self.judge)

    def judge(self, outcome: Outcome) -> Figures:
        report = checks.record(outcome.stdout, "bytes=")
        checks.expect("the byte count", report.get("bytes"), str(self.total_bytes))
        checks.expect("the host", report.get("host"), "n1")
        return {TIME: outcome.seconds}


@dataclass
class IdleMemory(Workload):
    """The runtime's own memory while its ranks do nothing."""
    ranks: int

    def trial(self, launcher: Launcher) -> Trial:
        command = launcher.command(Job(self.ranks, [IDLE.path()]))
        return Trial(Pipeline(command, observer=self.observe), self.judge)

    def observe(self, stdout: Callable[[], str]) -> float:
        deadline = time.monotonic() + IDLE_START_SECONDS
        while len(checks.records(stdout(), "rank=")) < self.ranks:
            if time.monotonic() > deadline:
                raise Hung(f"not every rank had started after {IDLE_START_SECONDS} s")
            time.sleep(0.01)
        time.sleep(SETTLE_SECONDS)
        program = IDLE.path()
        size = _runtime_memory(program)
        for pid in descendants.find():
            if descendants.runs(pid, program):
                os.kill(pid, signal.SIGUSR1)
        return size

    def judge(self, outcome: Outcome) -> Figures:
        checks.placement(outcome.stdout, self.ranks, self.nodes)
        return _memory_figure(outcome)


class StalledMemory(Stdout):
    """The runtime's own memory while nobody reads its stdout. Afterwards no byte may be missing."""

    def trial(self, launcher: Launcher) -> Trial:
        return Trial(replace(super().trial(launcher).pipeline, observer=self.observe), self.judge)

    def observe(self, stdout: Callable[[], str]) -> float:
        time.sleep(STALL_SECONDS)
        return _runtime_memory(LINES.path())

    def judge(self, outcome: Outcome) -> Figures:
        super().judge(outcome)
        return _memory_figure(outcome)

    def audit(self, launcher: Launcher) -> Optional[Trial]:
        return None


def _runtime_memory(rank_program: str) -> int:
    return sum(descendants.proportional_set_size(pid) for pid in descendants.find()
               if not descendants.runs(pid, rank_program))


def _memory_figure(outcome: Outcome) -> Figures:
    if outcome.observed == 0:
        raise Wrong("no process of the runtime was there to measure")
    return {MEMORY: outcome.observed}
