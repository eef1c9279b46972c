"""What sampling costs. Every rank runs a little between sweeps, or most of it would be skipped."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import checks, descendants
from .errors import Hung, Wrong
from .launchers import PRUN, Job, Launcher
from .programs import IDLE
from .workloads import Figures, Metric, Procedure, Workload

SWEEP_CPU = Metric("sweep CPU", "ms", 1e3)
GROWTH = Metric("growth", "%", 100)
CORE_SHARE = Metric("share of a core", "%", 100)

SWEEP_INTERVAL = 0.1
SWEEPS = 15
SHARE_SECONDS = 5
SETTLE_SECONDS = 2  # the first sweeps come faster
PS_MOST_PIDS = 255  # it fails with more
PS_FIELDS = "pid,comm,state,time,pcpu,pri,nlwp,vsz,rss,psr,rchars,wchars"


@dataclass
class Sweep(Workload):
    """The daemon's whole CPU time for each sweep, against that of one call of ps."""
    ranks: int
    bystanders: int

    def trial(self, launcher: Launcher) -> Procedure:
        def run(limit: float) -> Figures:
            is_product = launcher.name == PRUN
            commands = (_job(launcher, self.ranks, "--sample-interval", str(SWEEP_INTERVAL))
                        if is_product else [[IDLE.path(), str(SWEEP_INTERVAL)]] * self.ranks)
            with _running(commands, self.ranks, limit) as ranks:
                def cost() -> float:
                    return _sweep_seconds(ranks) if is_product else _ps_seconds(launcher, ranks)
                alone = cost()
                for _ in range(self.bystanders):
                    os.posix_spawnp("sleep", ["sleep", str(limit)], os.environ)
                return {SWEEP_CPU: alone, GROWTH: cost() / alone - 1}
        return Procedure(run)


@dataclass
class Watching(Workload):
    """The daemon's share of one core, at the default interval."""
    ranks: int

    def trial(self, launcher: Launcher) -> Procedure:
        def run(limit: float) -> Figures:
            with _running(_job(launcher, self.ranks), self.ranks, limit) as ranks:
                time.sleep(SETTLE_SECONDS)
                return {CORE_SHARE: _daemon_seconds(ranks, SHARE_SECONDS) / SHARE_SECONDS}
        return Procedure(run)


def _job(launcher: Launcher, ranks: int, *options: str) -> list[list[str]]:
    job = Job(ranks, ["--report", *options, IDLE.path(), str(SWEEP_INTERVAL)])
    return [launcher.command(job).argv]


@contextmanager
def _running(commands: list[list[str]], count: int, limit: float) -> Iterator[list[int]]:
    """Gives the pids of the ranks. Afterwards no process is left."""
    program, deadline = IDLE.path(), time.monotonic() + limit
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]
    try:
        started = [os.posix_spawn(argv[0], argv, {**os.environ, "PMI_RANK": "0"},
                                  file_actions=quiet) for argv in commands]
        while len(ranks := [pid for pid in descendants.find()
                            if descendants.runs(pid, program)]) < count:
            if time.monotonic() > deadline:
                raise Hung(f"not every rank had started after {limit:g} s")
            time.sleep(0.1)
        yield ranks
        # Asked to end, the product removes its files and cgroups.
        for pid in started:
            os.kill(pid, signal.SIGTERM)
        for pid in started:
            os.waitpid(pid, 0)
    finally:
        descendants.end_all(0)


def _daemon_seconds(ranks: list[int], seconds: float) -> float:
    """The CPU time that the ranks' parent uses in the next `seconds`."""
    try:
        daemon = Path(f"/proc/{ranks[0]}/stat").read_text().rpartition(")")[2].split()[1]
        before = _cpu_seconds(daemon)
        time.sleep(seconds)
        return _cpu_seconds(daemon) - before
    except OSError as failure:
        raise Wrong(f"the job has ended: {failure}") from None


def _cpu_seconds(pid: str) -> float:
    return sum(int(path.read_text().split()[0])
               for path in Path("/proc", pid, "task").glob("*/schedstat")) / 1e9


def _sweep_seconds(ranks: list[int]) -> float:
    time.sleep(3 * SWEEP_INTERVAL)
    return _daemon_seconds(ranks, SWEEPS * SWEEP_INTERVAL) / SWEEPS


def _ps_seconds(launcher: Launcher, ranks: list[int]) -> float:
    """With -q it reads only those processes, which is the least that it can do."""
    ranks = ranks[:PS_MOST_PIDS]
    command = [launcher.locate(), "-q", ",".join(map(str, ranks)), "-o", PS_FIELDS, "--no-headers"]
    total = 0.0
    for _ in range(SWEEPS):
        time.sleep(SWEEP_INTERVAL)
        with subprocess.Popen(command, stdout=subprocess.PIPE) as ps:
            lines = ps.stdout.readlines() if ps.stdout else []
            usage = os.wait4(ps.pid, 0)[2]
        checks.expect("the lines of ps", len(lines), len(ranks))
        total += usage.ru_utime + usage.ru_stime
    return total / SWEEPS
