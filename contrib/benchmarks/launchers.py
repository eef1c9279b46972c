"""The product, its peers and the floor: how each is asked to run the same job."""

import shutil
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Callable, Optional

from .errors import Unavailable
from .execute import Command
from .paths import LOCAL_SSH, MPICH5, OPENMPI5
from .programs import SPAWN
from .sandbox import host_names

PRUN, ORTE, PRRTE, HYDRA4, HYDRA5, FLOOR = "prun", "orte", "prrte", "hydra4", "hydra5", "floor"
PS = "ps"  # no launcher, but the rival of a sweep
SCP, SBCAST = "scp", "sbcast"  # and those of --share
NAMES = (PRUN, ORTE, PRRTE, HYDRA4, HYDRA5, FLOOR, PS, SCP, SBCAST)


class Nodes(Enum):
    ONE = auto()
    SSH = auto()  # a node for each rank, reached through local-ssh
    SIMULATED = auto()  # a node for each rank, started by the product's own means


@dataclass(frozen=True)
class Job:
    ranks: int
    argv: list[str]
    nodes: Nodes = Nodes.ONE
    tagged: bool = False
    stdin: bool = False  # whether rank 0 reads it


@dataclass(frozen=True)
class Launcher:
    name: str
    locate: Callable[[], str]
    options: Callable[[Job], list[str]]
    version_option: Optional[str] = "--version"

    def command(self, job: Job, env: Optional[dict[str, str]] = None) -> Command:
        return Command([self.locate(), *self.options(job), *job.argv], env or {})


def all_launchers(prun: Path) -> dict[str, Launcher]:
    launchers = (
        Launcher(PRUN, _installed(str(prun)), _prun_options),
        Launcher(ORTE, _installed("mpirun.openmpi"), _orte_options),
        Launcher(PRRTE, _installed(f"{OPENMPI5}/bin/mpirun"), _prrte_options),
        Launcher(HYDRA4, _installed("mpiexec.hydra"), _hydra_options),
        Launcher(HYDRA5, _installed(f"{MPICH5}/bin/mpiexec.hydra"), _hydra_options),
        Launcher(FLOOR, SPAWN.path, _floor_options, version_option=None),
        Launcher(PS, _installed("ps"), lambda job: []),
        Launcher(SCP, _installed("scp"), lambda job: [], version_option=None),
        Launcher(SBCAST, _installed("sbcast"), lambda job: [], version_option=None),
    )
    return {launcher.name: launcher for launcher in launchers}


def _installed(program: str) -> Callable[[], str]:
    def locate() -> str:
        path = shutil.which(program)
        if not path:
            raise Unavailable(f"{program} is not installed")
        return path
    return locate


def _host_list(job: Job) -> str:
    return ",".join(f"{name}:1" for name in host_names(job.ranks))


def _prun_options(job: Job) -> list[str]:
    options = ["-n", str(job.ranks)]
    if job.nodes is Nodes.SSH:
        options += ["--ssh", str(LOCAL_SSH), "-H", _host_list(job)]
    if job.nodes is Nodes.SIMULATED:
        options += ["--plm", "local", "-H", _host_list(job)]
    if job.tagged:
        options.append("--tag-output")
    if job.stdin:
        options += ["--stdin", "0"]
    return options


def _open_mpi_options(job: Job, remote: list[str]) -> list[str]:
    options = ["--allow-run-as-root", "-n", str(job.ranks)]
    if job.nodes is Nodes.ONE:
        return [*options, "--oversubscribe"]
    # Oversubscribed, PRRTE puts every rank on the first host. Bound, all would share core 0.
    return [*options, "--bind-to", "none", "-H", _host_list(job), *remote]


def _orte_options(job: Job) -> list[str]:
    remote = ["--mca", "plm_rsh_agent", str(LOCAL_SSH)]
    return _open_mpi_options(job, remote) + (["--tag-output"] if job.tagged else [])


def _prrte_options(job: Job) -> list[str]:
    remote = ["--prtemca", "plm_ssh_agent", str(LOCAL_SSH)]
    return _open_mpi_options(job, remote) + (["--output", "tag"] if job.tagged else [])


def _hydra_options(job: Job) -> list[str]:
    options = ["-n", str(job.ranks)]
    if job.nodes is not Nodes.ONE:
        options += ["-launcher", "ssh", "-launcher-exec", str(LOCAL_SSH),
                    "-hosts", _host_list(job)]
    if job.tagged:
        options.append("-prepend-rank")
    return options


def _floor_options(job: Job) -> list[str]:
    return ([] if job.nodes is Nodes.ONE else ["--ssh", str(LOCAL_SSH)]) + [str(job.ranks)]
