"""Compares dry runs with those of the real PRRTE.

Each request gets the same answer from both, or falls under a rule that says what ours is. Most
rules name another request, to which PRRTE must give our answer. docs/placement.md has the reasons.
"""
import json
import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import pytest
from builds import CONDA
from harness import SOURCE
from topologies import cpu_set, single_cores, write_xml
from xml.etree import ElementTree

PRTERUN = CONDA / "openmpi5/bin/prterun"
SYNTHETIC = {
    "smt": "package:2 numa:1 l3:1 l2:4 l1:1 core:1 pu:2",
    "numa": "package:2 numa:2 l3:2 l2:1 l1:2 core:1 pu:1",
    "interleaved": "package:2 numa:2 l3:1 l2:3 l1:1 core:1 pu:2(indexes=2*12:1*2)",
}
TYPES = {"hwthread": "PU", "core": "Core", "l1cache": "L1Cache", "l2cache": "L2Cache",
         "l3cache": "L3Cache", "numa": "NUMANode", "package": "Package"}
OBJECTS = list(TYPES)
FILES = {
    "ranks": "rank 0=a slot=0,2\nrank 1=b slot=1:0-2\nrank 2=a slot=1:*\nrank 3=b slot=1-2\n",
    "relative": "rank 0=+n1 slot=3\nrank 1=+n0 slot=0:1\n",
    "sorted": "rank 0=b slot=1\nrank 1=a slot=2-3\nrank 2=b slot=0,4\n",
    "shuffled": "rank 1=a slot=2-3\nrank 0=b slot=1\nrank 2=b slot=0,4\n",
    "names": "b\na\nb\nc\n",
    "names-and-cores": "b 1\na 2-3\nb 0,4\n",
    "counts": "a slots=2\nb slots=3\n",
    "capped": "a slots=2\nb slots=3 max_slots=4\n",
}


@dataclass(frozen=True)
class Request:
    topology: str
    map_by: str = ""
    bind_to: str = ""
    rank_by: str = ""
    hosts: str = "a:4,b:6"  # or a host file
    counts: tuple = (7,)  # for each program; 0 for no -n

    def words(self):
        words = ["--hostfile" if self.hosts in FILES else "-H", self.hosts] if self.hosts else []
        for name in "map_by", "bind_to", "rank_by":
            if getattr(self, name):
                words += ["--" + name.replace("_", "-"), getattr(self, name)]
        for count in self.counts:
            words += [*(["-n", count] if count else []), "true", ":"]
        return words[:-1]

    @property
    def mapped(self):
        return next((word for word in self.map_by.split(":") if word in TYPES), None)

    @property
    def width(self):
        return int((re.findall(r"PE=(\d+)", self.map_by) or [0])[0])

    @property
    def listed_cores(self):
        return [int(core) for text in re.findall(r"pe-list=([\d,]+)", self.map_by)
                for core in text.split(",")]

    @property
    def slots(self):
        return {host: int(count) for host, count in re.findall(r"(\w+):(\d+)", self.hosts)}


def round_robin_requests(request):
    for bind_to in ["", "none", *OBJECTS]:
        yield replace(request, bind_to=bind_to)
    for rank_by in "slot", "node", "fill", "span":
        yield replace(request, rank_by=rank_by, hosts="a:4,b:6,c:4", counts=(12,))
    for bind_to in "hwthread", "core":
        yield replace(request, map_by=request.map_by + ":HWTCPUS", bind_to=bind_to)
    for qualifier, hosts, count in [
            ("PE=2", "a:4,b:4", 6), ("PE=3", "a:2,b:3", 4), ("PE=3:HWTCPUS", "a:2,b:2", 0),
            ("OVERSUBSCRIBE", "a:2,b:3", 9), ("NOLOCAL", "localhost:2,a:4,b:4", 8)]:
        yield replace(request, map_by=f"{request.map_by}:{qualifier}", hosts=hosts, counts=(count,),
                      bind_to="" if "PE" in qualifier else request.bind_to)
    yield replace(request, hosts="a:4,b:4", counts=(0,))
    yield replace(request, hosts="a:6", counts=(5,))
    yield replace(request, counts=(11,))
    yield replace(request, counts=(3, 4))
    yield replace(request, hosts="a:40", counts=(19,))
    yield replace(request, hosts="a:40", counts=(19,),
                  bind_to=request.bind_to + ":overload-allowed")


def ppr_requests(request):
    for bind_to in "", "none", "core", "package":
        yield replace(request, bind_to=bind_to)
    for rank_by in "slot", "node", "fill", "span":
        yield replace(request, rank_by=rank_by)
    yield replace(request, map_by=request.map_by + ":PE=2", bind_to="")
    yield replace(request, map_by=request.map_by + ":HWTCPUS", bind_to="hwthread")
    yield replace(request, map_by=request.map_by + ":OVERSUBSCRIBE", hosts="a:1")
    yield replace(request, hosts="a:1")
    yield replace(request, counts=(3,))


def listed_requests(topology):
    for file, qualifier, counts in product(["ranks", "relative", "sorted"], ["", ":HWTCPUS"],
                                           [(0,), (2,), (1, 1)]):
        yield Request(topology, f"rankfile:file={file}{qualifier}", counts=counts)
    yield Request(topology, "rankfile:file=ranks", hosts="", counts=(0,))
    yield Request(topology, "rankfile:file=shuffled", counts=(0,))
    yield Request(topology, "seq:file=names-and-cores", counts=(0,))
    for bind_to, count in product(["core", "package", "none"], [0, 3, 5]):
        yield Request(topology, "seq", bind_to, hosts="names", counts=(count,))
    yield Request(topology, "seq", "core", hosts="b,a,b", counts=(0,))
    yield Request(topology, "seq:PE=2", hosts="names", counts=(0,))
    for map_by, bind_to, count in [
            ("1,2,3", "", 5), ("1,2,3", "core", 5), ("1,2,3:ordered", "", 5),
            ("3,1,2:ordered", "", 5), ("3,1,2:ordered", "", 0), ("1,6:ordered", "", 3),
            ("5,2,1:ordered:HWTCPUS", "", 4)]:
        yield Request(topology, "pe-list=" + map_by, bind_to, counts=(count,))


def other_requests(topology):
    for bind_to in ["none", *OBJECTS]:
        yield Request(topology, bind_to=bind_to)
    yield Request(topology, "node", "core", hosts="counts", counts=(4,))
    yield Request(topology, "slot:OVERSUBSCRIBE", "core", hosts="capped", counts=(10,))
    yield Request(topology, "slot:OVERSUBSCRIBE", "core", hosts="a:4", counts=(19,))
    yield Request(topology, "ppr:3:node", "core", counts=(3, 4))
    yield Request(topology, "ppr:3:node", "core", hosts="a:2,b:6", counts=(5,))
    yield Request(topology, "ppr:2:package", "core", counts=(4, 4))


def requests():
    for topology in SYNTHETIC:
        for map_by in ["slot", "node", *OBJECTS, "package:SPAN", "numa:SPAN"]:
            unit = "hwthread" if map_by == "hwthread" else "core"
            yield from round_robin_requests(Request(topology, map_by, unit))
        for pattern in "3:node", "2:package", "1:numa", "2:l3cache":
            yield from ppr_requests(Request(topology, "ppr:" + pattern, "core", hosts="a:16,b:16",
                                            counts=(0,)))
        yield from listed_requests(topology)
        yield from other_requests(topology)
    yield Request("numa", "slot:PE=3", hosts="a:5,b:5", counts=(10,))
    yield Request("smt", "slot:PE=6", hosts="a:1,b:1", counts=(2,))
    yield Request("hybrid", "slot", "core", hosts="a:8", counts=(6,))


class Runner:
    """An answer has the host and the CPUs of each rank. It is None for a refusal."""

    def __init__(self, prun):
        self.prun = prun
        self.theirs = cache(self.theirs)
        self.objects = cache(self.objects)
        (prun.folder / "prrte").mkdir()
        for name, text in FILES.items():
            (prun.folder / name).write_text(text)
        for name, text in SYNTHETIC.items():
            prun.run(["lstopo-no-graphics", "-i", text, "--of", "xml", name]).check_returncode()
        write_xml(prun.folder / "hybrid", [single_cores(0, 8)],
                  kinds=[(range(4), {}), (range(4, 8), {})])

    def objects(self, topology, name):
        """The CPUs of each, in logical order."""
        found = ElementTree.parse(self.prun.folder / topology).iter("object")
        masks = [int(each.get("cpuset"), 16) for each in found if each.get("type") == TYPES[name]]
        return [{cpu for cpu in range(32) if mask >> cpu & 1} for mask in masks]

    def ours(self, request):
        result = self.prun("--dry-run", "--json", "--topology", request.topology, *request.words())
        assert result.returncode in (0, 125), (request, result.stderr)
        return None if result.returncode else [
            (rank["host"], rank["cpus"] and cpu_set(rank["cpus"]))
            for rank in json.loads(result.stdout)["ranks"]]

    def theirs(self, request):
        result = self.prun.run(
            [PRTERUN, "--allow-run-as-root", "--prtemca", "hwloc_use_topo_file", request.topology,
             "--prtemca", "prte_do_not_resolve", 1, "--runtime-options", "donotlaunch",
             "--display", "map", *request.words()],
            env={"TMPDIR": str(self.prun.folder / "prrte")}, limit=10)
        ranks = {}
        for section in result.stdout.decode().split("Data for node: ")[1:]:
            for rank, text in re.findall(r"Process rank: (\d+) Bound: (.*)", section):
                ranks[int(rank)] = section.split()[0], self.read_cpus(request.topology, text)
        return [ranks[rank] for rank in range(len(ranks))] or None

    def read_cpus(self, topology, text):
        """From "package[0][core:L0-1]" or "package[1][hwt:L8]", where 8 is in fact an OS index."""
        cpus = [self.objects(topology, "core")[index] if unit == "core" else {index}
                for unit, indexes in re.findall(r"\[(core|hwt):L([\d,-]+)\]", text)
                for index in cpu_set(indexes)]
        assert cpus or text == "N/A"
        return set().union(*cpus) or None


RULES = {}


def rule(name):
    """A rule returns the answer that we must give, or None if it does not apply."""
    return lambda function: RULES.setdefault(name, function)


@rule("Shares")
def shares(run, request, ours):
    """Many divisions are even, so this checks ours: a partition of each mapped object."""
    if request.bind_to or request.width or re.search("file=|ordered", request.map_by):
        return None
    whole = run.theirs(replace(request, bind_to=request.mapped or "core"))
    if not request.mapped and not request.listed_cores:
        whole = [(host, set().union(*run.objects(request.topology, "core"))) for host, _ in whole]
    for place in whole:
        parts = [cpus for (host, cpus), each in zip(ours, whole) if (host, each[1]) == place]
        if sorted(cpu for part in parts for cpu in part) != sorted(place[1]):
            return None
    return [(host, cpus) for (host, _), (_, cpus) in zip(whole, ours, strict=True)]


@rule("Hardware threads")
def hardware_threads(run, request, ours):
    if request.bind_to == "hwthread" and not run.theirs(request):
        return run.theirs(replace(request, map_by=(request.map_by or "hwthread") + ":HWTCPUS"))


@rule("Wider binding")
def wider_binding(run, request, ours):
    if request.mapped and request.bind_to in TYPES and not run.theirs(request):
        wide = run.objects(request.topology, request.bind_to)
        return [(host, next((each for each in wide if cpus <= each), None))
                for host, cpus in run.theirs(replace(request, bind_to=request.mapped)) or []]


@rule("PE of a small object")
def pe_of_a_small_object(run, request, ours):
    if request.width and request.mapped in ("core", "hwthread") and not run.theirs(request):
        unit = ":HWTCPUS" if request.mapped == "hwthread" or "HWTCPUS" in request.map_by else ""
        return run.theirs(replace(request, map_by=f"slot:PE={request.width}{unit}"))


@rule("PE across packages")
def pe_across_packages(run, request, ours):
    if request.map_by.startswith("slot:PE=") and request.counts[0] == sum(request.slots.values()):
        cores, width = run.objects(request.topology, "core"), request.width
        packages = len(run.objects(request.topology, "package"))
        if min(request.slots.values()) > len(cores) // packages // width * packages:
            return [(host, set().union(*cores[i * width:][:width]))
                    for host, slots in request.slots.items() for i in range(slots)]


@rule("Numbering without an object")
def numbering_without_an_object(run, request, ours):
    if request.rank_by in ("fill", "span") and not request.mapped and not run.theirs(request):
        return run.theirs(replace(request, rank_by="slot" if request.rank_by == "fill" else "node"))


@rule("Exact count")
def exact_count(run, request, ours):
    if request.map_by.startswith("ppr") and request.counts[0] and run.theirs(request):
        return run.theirs(request)[:sum(request.counts)]


@rule("Slots first")
def slots_first(run, request, ours):
    if "OVERSUBSCRIBE" not in request.map_by or not request.counts[0]:
        return None
    slots, most = ({"a": 2, "b": 3}, {"b": 4}) if request.hosts == "capped" else (request.slots, {})
    extra = (host for _ in range(request.counts[0]) for host in slots
             if slots[host] != most.get(host))
    while sum(slots.values()) < request.counts[0]:
        slots[next(extra)] += 1
    return run.theirs(replace(request, map_by=request.map_by.replace(":OVERSUBSCRIBE", ""),
                              hosts=",".join(f"{host}:{count}" for host, count in slots.items())))


@rule("Shared cores")
def shared_cores(run, request, ours):
    if "OVERSUBSCRIBE" in request.map_by and not run.theirs(request):
        return run.theirs(replace(request, map_by=request.map_by.replace(":OVERSUBSCRIBE", ""),
                                  bind_to=request.bind_to + ":overload-allowed",
                                  hosts=f"a:{request.counts[0]}"))


@rule("Cores of a list")
def cores_of_a_list(run, request, ours):
    if request.listed_cores and request.bind_to == "core":
        return run.theirs(replace(request, map_by=request.map_by + ":ordered", bind_to=""))


@rule("A list on every host")
def a_list_on_every_host(run, request, ours):
    if request.listed_cores and request.counts == (0,):
        count = len(request.listed_cores) * len(request.slots)
        return run.theirs(replace(request, counts=(count,)))


@rule("Files as written")
def files_as_written(run, request, ours):
    if request.map_by in ("rankfile:file=shuffled", "seq:file=names-and-cores"):
        return run.theirs(replace(request, map_by="rankfile:file=sorted"))


@rule("Performance cores first")
def performance_cores_first(run, request, ours):
    if request.topology == "hybrid":
        return run.theirs(replace(request, map_by="pe-list=4,5,6,7,0,1,2,3:ordered", bind_to=""))


def classify(run, request):
    ours = run.ours(request)
    if ours == run.theirs(request):
        return "Same placement" if ours else "Both refuse"
    return next((name for name, expected in RULES.items()
                 if ours and expected(run, request, ours) == ours), None)


@pytest.mark.timeout(400)  # for the sanitizers
def test_every_difference_from_prrte_is_a_documented_rule(prun, as_root):
    if not PRTERUN.exists():
        pytest.skip("needs PRRTE, from conda-forge's openmpi by micromamba")
    run = Runner(prun)
    verdicts = {request: classify(run, request) for request in dict.fromkeys(requests())}
    unexplained = [f"{request}\n  ours:  {run.ours(request)}\n  PRRTE: {run.theirs(request)}"
                   for request, verdict in verdicts.items() if not verdict]
    assert not unexplained, "\n".join(unexplained)

    counts = Counter(verdicts.values())
    assert counts["Same placement"] >= 300
    page = (SOURCE / "docs/placement.md").read_text().partition("## Differences from PRRTE")[2]
    documented = {name: int(n) for name, n in re.findall(r"^\| ([\w ]+) \| (\d+) \|", page, re.M)}
    assert set(counts) <= set(documented), counts
    version = re.search(r"\d+\.\d+\.\d+", prun.run([PRTERUN, "--version"]).stdout.decode())[0]
    if f"PRRTE {version}" in page:
        assert counts == documented
