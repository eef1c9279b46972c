"""Copies one file into the memory of several test hosts, over real sshd or under Slurm."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from . import checks
from .errors import Unavailable
from .execute import Command, Outcome, Pipeline
from .launchers import PRUN, SCP, Launcher
from .paths import TESTHOSTS
from .workloads import TIME, Figures, Trial, Workload

SOURCE, COPY = "/dev/shm/source", "/dev/shm/copy"
# The untimed round warms the logins and the hosts' memory. The last one counts the right copies.
SCRIPT = """set -e; head -c {size} /dev/urandom >{source}; sum=$(cksum <{source})
send() {{ {send}; }}
send; {remove}; start=$(date +%s%N); send; end=$(date +%s%N)
echo "right=$({read} | grep -cx "$sum") nanoseconds=$((end - start))"
"""


@dataclass
class Share(Workload):
    """The product's time includes starting its daemons, and a job."""
    ranks: int
    size: int
    slurm: bool = False

    def trial(self, launcher: Launcher) -> Trial:
        if os.geteuid() != 0:
            raise Unavailable("the test hosts need root")
        hosts = " ".join(f"n{number + 2}" for number in range(self.ranks))
        script = SCRIPT.format(size=self.size, source=SOURCE, **self.steps(launcher, hosts))
        allocation = ["salloc", "-Q", "-w", hosts.replace(" ", ",")] if self.slurm else []
        keep = Path(launcher.locate()).parents[1] if launcher.name == PRUN else Path.cwd()
        return Trial(Pipeline(Command(
            ["env", "-u", "TMPDIR", str(TESTHOSTS), "--hosts", str(self.ranks + 1), "--keep",
             str(keep), *(["--slurm"] if self.slurm else []), *allocation, "bash", "-c", script])),
            self.judge)

    def steps(self, launcher: Launcher, hosts: str) -> dict[str, str]:
        program = shlex.quote(launcher.locate())
        each = f"for host in {hosts}; do"
        if launcher.name == PRUN:
            where = "" if self.slurm else "-H " + hosts.replace(" ", ",")
            job = f"{program} {where} -N 1 --share F={SOURCE}"
            return {"send": f"{job} true", "remove": ":",
                    "read": f"{job} sh -c 'cksum <$ORTED_SHARE_F'"}
        send = (f"{each} {program} -Oq {SOURCE} $host:{COPY} & done; wait" if launcher.name == SCP
                else f"{program} {SOURCE} {COPY}")
        return {"send": send, "remove": f"{each} on-host $host rm {COPY}; done",
                "read": f"{each} on-host $host sh -c 'cksum <{COPY}'; done"}

    def judge(self, outcome: Outcome) -> Figures:
        record = checks.record(outcome.stdout, "right=")
        checks.expect("the right copies", checks.number(record, "right"), self.ranks)
        return {TIME: checks.number(record, "nanoseconds") / 1e9}
