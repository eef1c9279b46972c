"""The C programs, compiled when first needed and again only when stale."""

import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from .errors import Unavailable
from .paths import BUILD, MPICH5, OPENMPI5, SOURCES


@dataclass(frozen=True)
class Program:
    name: str
    source: str
    compiler: str = "cc"
    prefix: Optional[Path] = None  # of a library outside the loader's search path
    package: Optional[str] = None  # for pkg-config
    options: tuple[str, ...] = ()

    def path(self) -> str:
        compiler = shutil.which(self.compiler)
        if not compiler:
            raise Unavailable(f"{self.compiler} is not installed")
        target = BUILD / self.name
        inputs = (SOURCES / self.source, *SOURCES.glob("*.h"), Path(__file__), Path(compiler))
        newest = max(path.stat().st_mtime for path in inputs)
        if not target.exists() or target.stat().st_mtime < newest:
            self._compile(target)
        return str(target)

    def _compile(self, target: Path) -> None:
        BUILD.mkdir(parents=True, exist_ok=True)
        command = [self.compiler, "-std=c11", "-D_GNU_SOURCE", "-O2", "-o", str(target),
                   str(SOURCES / self.source), *self.options]
        if self.prefix:
            command.append(f"-Wl,-rpath,{self.prefix}/lib")
        if self.package:
            command += shlex.split(_run_tool(["pkg-config", "--cflags", "--libs", self.package]))
        _run_tool(command)


def _run_tool(command: list[str]) -> str:
    # The wrappers from conda-forge default to a compiler that comes in another package.
    env = {**os.environ, "OMPI_CC": "gcc", "MPICH_CC": "gcc"}
    try:
        done = subprocess.run(command, env=env, capture_output=True, text=True)
    except OSError as error:
        raise Unavailable(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise Unavailable(f"{command[0]} failed: {' '.join(done.stderr.split())[:300]}")
    return done.stdout


SPAWN = Program("spawn", "spawn.c")
WHERE = Program("where", "where.c")
IDLE = Program("idle", "idle.c")
LINES = Program("lines", "lines.c")
DRAIN = Program("drain", "drain.c")
WIREUP = Program("wireup", "wireup.c", package="pmix")
ALLREDUCE_OMPI4 = Program("allreduce-ompi4", "allreduce.c", "mpicc.openmpi")
ALLREDUCE_OMPI5 = Program("allreduce-ompi5", "allreduce.c", f"{OPENMPI5}/bin/mpicc", OPENMPI5)
ALLREDUCE_MPICH4 = Program("allreduce-mpich4", "allreduce.c", "mpicc.mpich")
ALLREDUCE_MPICH5 = Program("allreduce-mpich5", "allreduce.c", f"{MPICH5}/bin/mpicc", MPICH5)
FAMILY_OMPI4 = Program("family-ompi4", "family.c", "mpicc.openmpi")
FAMILY_OMPI5 = Program("family-ompi5", "family.c", f"{OPENMPI5}/bin/mpicc", OPENMPI5)
FAMILY_MPICH5 = Program("family-mpich5", "family.c", f"{MPICH5}/bin/mpicc", MPICH5)
ATTACH = Program("attach", "attach.c")
EXCHANGE = Program("exchange", "exchange.c")
