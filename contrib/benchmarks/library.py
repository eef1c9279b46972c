"""The client library beside its rivals. prun starts them all, and a rival's run times both."""

import zlib
from dataclasses import dataclass, replace
from pathlib import Path

from . import checks
from .execute import Outcome, Pipeline
from .launchers import HYDRA4, HYDRA5, ORTE, PRRTE, PRUN, Job, Launcher
from .programs import (ALLREDUCE_MPICH4, ALLREDUCE_MPICH5, ALLREDUCE_OMPI4, ALLREDUCE_OMPI5, ATTACH,
                       EXCHANGE, Program)
from .workloads import LEAD, Figures, Metric, Trial, Workload

CALL_TIME = Metric("time", "ns", 1e9)

# For the compiler of the MPI that each peer comes with.
MPI_PROGRAMS = {ORTE: ALLREDUCE_OMPI4, PRRTE: ALLREDUCE_OMPI5,
                HYDRA4: ALLREDUCE_MPICH4, HYDRA5: ALLREDUCE_MPICH5}


@dataclass
class Exchange(Workload):
    """Messages between two ranks, as exchange.c describes. The floor is a bare cache line."""
    pattern: str
    size: int
    ranks: int = 2
    needs_prun = True

    def trial(self, launcher: Launcher) -> Trial:
        program = EXCHANGE
        if launcher.name in MPI_PROGRAMS:
            program = replace(MPI_PROGRAMS[launcher.name], name=f"exchange-{launcher.name}",
                              source=EXCHANGE.source, options=("-DWITH_MPI",))
        return _trial(launcher, self.ranks, program, self.pattern, str(self.size))


@dataclass
class Attach(Workload):
    kind: str
    ranks: int = 1
    needs_prun = True

    def trial(self, launcher: Launcher) -> Trial:
        return _trial(launcher, self.ranks, ATTACH, self.kind)


def _trial(launcher: Launcher, ranks: int, program: Program, *arguments: str) -> Trial:
    def judge(outcome: Outcome) -> Figures:
        record = checks.record(outcome.stdout, "own=")
        if launcher.name == PRUN:
            return {CALL_TIME: checks.number(record, "own")}
        return {CALL_TIME: checks.number(record, "rival"), LEAD: checks.number(record, "lead")}
    path = _with_library(program, Path(launcher.locate()).resolve().parents[1]).path()
    return Trial(Pipeline(launcher.command(Job(ranks, [path, *arguments]))), judge)


def _with_library(program: Program, prefix: Path) -> Program:
    options = (f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lorted-shm")
    return replace(program, name=f"{program.name}-{zlib.crc32(bytes(prefix)):x}",
                   options=program.options + options)
