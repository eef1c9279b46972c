"""Dry runs: placing many ranks on assumed hardware, and printing where each would go."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from . import checks
from .errors import Wrong
from .execute import Command, Outcome, Pipeline
from .launchers import PRUN, Launcher, Nodes
from .paths import scratch
from .sandbox import host_names
from .workloads import ROOT_MEMORY, TIME, Figures, Trial, Workload

CORES = 100
TOPOLOGY = f"package:2 core:{CORES // 2} pu:1"

Place = tuple[str, ...]  # rank, host and core


@dataclass
class DryRun(Workload):
    """A rank on every core, mapped by package and numbered by node."""
    hosts: int
    nodes: Nodes = Nodes.SIMULATED

    def __post_init__(self) -> None:
        self.ranks = self.hosts * CORES

    def trial(self, launcher: Launcher) -> Trial:
        hostfile = scratch("dry-run-hosts")
        hostfile.write_text("".join(f"{name} slots={CORES}\n" for name in host_names(self.hosts)))
        job = ["--hostfile", str(hostfile), "-n", str(self.ranks), "--map-by", "package",
               "--rank-by", "node", "--bind-to", "core", "/bin/true"]
        if launcher.name == PRUN:
            options = ["--dry-run", "--json", "--timing", "--topology", TOPOLOGY]
            return Trial(Pipeline(Command([launcher.locate(), *options, *job])), self.judge_prun)
        options = ["--allow-run-as-root", "--runtime-options", "donotlaunch", "--display", "map"]
        command = Command([launcher.locate(), *options, *job], {"HWLOC_SYNTHETIC": TOPOLOGY})
        return Trial(Pipeline(command), self.judge_prrte)

    def judge_prun(self, outcome: Outcome) -> Figures:
        ranks = re.finditer(r'"rank": (\d+), "host": "(\w+)", "cpus": "(\d+)"', outcome.stdout)
        self.check(rank.groups() for rank in ranks)
        used = checks.record(outcome.stderr, "prun: root used ")
        return {TIME: outcome.seconds, ROOT_MEMORY: checks.number(used, "max_rss")}

    def judge_prrte(self, outcome: Outcome) -> Figures:
        places = [(rank, section.split()[0], core)
                  for section in outcome.stdout.split("Data for node: ")[1:]
                  for rank, core in re.findall(r"rank: (\d+) Bound: \S+core:L?(\d+)]$", section,
                                               re.MULTILINE)]
        self.check(iter(sorted(places, key=lambda place: int(place[0]))))
        return {TIME: outcome.seconds}

    def check(self, places: Iterator[Place]) -> None:
        names = host_names(self.hosts)
        for rank in range(self.ranks):
            turn, host = divmod(rank, self.hosts)
            expected = (str(rank), names[host], str(turn % 2 * CORES // 2 + turn // 2))
            checks.expect("a rank with its host and core", next(places, None), expected)
        if next(places, None):
            raise Wrong(f"more than {self.ranks} ranks were placed")
