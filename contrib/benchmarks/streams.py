"""Streams of small jobs through a DVM. Every run has a new DVM, started outside the timing."""

import statistics
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from . import checks
from .dvms import NAME, SLOTS, Dvm, Holdings, dvm_of, product_dvm, root_holdings
from .execute import Command, Outcome, Pipeline, execute_and_leave
from .launchers import FLOOR, PRRTE, Launcher
from .paths import scratch
from .programs import WIREUP
from .workloads import Figures, Metric, Procedure, Workload

TRUE, ECHO = "/bin/true", "/bin/echo"
AUDITED_JOBS = 12
TURNS = 5

JOB_TIME = Metric("time a job", "ms", 1e3)
RATE_CHANGE = Metric("change of rate", "%", 100)


@dataclass
class Stream(Workload):
    """Jobs from as many submitters as there are slots. A job's argument is its number."""
    jobs: int
    prrte_jobs: int = 0
    ranks: int = 1

    def trial(self, launcher: Launcher) -> Procedure:
        return Procedure(partial(self.measure, launcher, dvm_of(launcher)))

    def audit(self, launcher: Launcher) -> Procedure:
        return Procedure(partial(self.check_numbers, launcher, dvm_of(launcher)))

    def measure(self, launcher: Launcher, dvm: Dvm, limit: float) -> Figures:
        jobs = self.prrte_jobs if launcher.name == PRRTE else self.jobs
        with dvm.running():
            return {JOB_TIME: self.time_a_job(launcher, dvm, jobs, limit)}

    def check_numbers(self, launcher: Launcher, dvm: Dvm, limit: float) -> Figures:
        with dvm.running():
            outcome = _run(self.command(launcher, dvm, ECHO, AUDITED_JOBS), limit)
        checks.expect("the list of jobs that reported", sorted(outcome.stdout.splitlines()),
                      sorted(_numbers(AUDITED_JOBS) * self.ranks))
        return {}

    def time_a_job(self, launcher: Launcher, dvm: Dvm, jobs: int, limit: float) -> float:
        outcome = _run(self.command(launcher, dvm, TRUE, jobs), limit)
        checks.expect("the output", outcome.stdout, "")
        return outcome.seconds / jobs

    def command(self, launcher: Launcher, dvm: Dvm, program: str, jobs: int) -> Command:
        return Command(["xargs", "-a", _job_file(_numbers(jobs)), f"-P{SLOTS}", "-n1",
                        *dvm.job(self.ranks, program)])


class Batch(Stream):
    """The same jobs from one file. The floor is still xargs."""

    def command(self, launcher: Launcher, dvm: Dvm, program: str, jobs: int) -> Command:
        if launcher.name == FLOOR:
            return super().command(launcher, dvm, program, jobs)
        lines = (f"-n {self.ranks} {program} {number}" for number in _numbers(jobs))
        return Command([*dvm.client, "--batch", _job_file(lines)])


class RoundTrip(Stream):
    """One job at a time, each timed alone. The median leaves out a new DVM's slow first job."""

    def time_a_job(self, launcher: Launcher, dvm: Dvm, jobs: int, limit: float) -> float:
        outcomes = [_run(Command(dvm.job(self.ranks, TRUE)), limit) for _ in range(jobs)]
        checks.expect("the output", "".join(outcome.stdout for outcome in outcomes), "")
        return statistics.median(outcome.seconds for outcome in outcomes)


class Endurance(Stream):
    """Compares the last tenth of a long stream with the first of a fresh DVM, and the root after
    its first and its last. The two take turns, since a machine's own speed drifts by more."""

    def measure(self, launcher: Launcher, dvm: Dvm, limit: float) -> Figures:
        tenth = self.jobs // 10
        fresh = product_dvm(launcher, f"{NAME}-fresh")
        with dvm.running(fresh):
            self.time_a_job(launcher, dvm, tenth, limit)
            young = root_holdings(launcher)
            self.time_a_job(launcher, dvm, self.jobs - 2 * tenth, limit)
            turns = [[self.time_a_job(launcher, each, tenth // TURNS, limit)
                      for each in (fresh, dvm)] for _ in range(TURNS)]
            old = root_holdings(launcher)
        first, last = (statistics.mean(times) for times in zip(*turns))
        return {**_tenth_figures("first", first, young), **_tenth_figures("last", last, old),
                RATE_CHANGE: first / last - 1}


class PmixEndurance(Endurance):
    """Every job is a wire-up, which ignores a lone argument."""

    def trial(self, launcher: Launcher) -> Procedure:
        WIREUP.path()  # only here can a row still be skipped
        return super().trial(launcher)

    def time_a_job(self, launcher: Launcher, dvm: Dvm, jobs: int, limit: float) -> float:
        outcome = _run(self.command(launcher, dvm, WIREUP.path(), jobs), limit)
        size = self.ranks
        found = Counter(" ".join(line.split()[:3]) for line in outcome.stdout.splitlines())
        expected = {f"rank={rank} size={size} value={(rank - 1) % size + (rank + 1) % size}": jobs
                    for rank in range(size)}
        checks.expect("the count of each report", dict(found), expected)
        return outcome.seconds / jobs


def _tenth_figures(which: str, seconds: float, root: Holdings) -> Figures:
    return {Metric(f"{which} tenth: time a job", "ms", 1e3): seconds,
            Metric(f"{which} tenth: root RSS", "MB", 1e-6): root.rss,
            Metric(f"{which} tenth: root descriptors", "", 1): root.descriptors,
            Metric(f"{which} tenth: root files", "", 1): root.files}


def _run(command: Command, limit: float) -> Outcome:
    return execute_and_leave(Pipeline(command), limit)


def _numbers(count: int) -> list[str]:
    return [str(number) for number in range(count)]


def _job_file(lines: Iterable[str]) -> str:
    path = scratch("jobs")
    path.write_text("".join(f"{line}\n" for line in lines))
    return str(path)
