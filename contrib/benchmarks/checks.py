"""Judges what a run printed. Each check raises Wrong with what it found."""

import re
from collections import Counter
from typing import Callable

from .errors import Wrong
from .launchers import Nodes
from .sandbox import host_names

Fields = dict[str, str]


def expect(what: str, found: object, expected: object) -> None:
    if found != expected:
        raise Wrong(f"{what} is {str(found)[:80]!r}, not {str(expected)[:80]!r}")


def records(text: str, prefix: str) -> list[Fields]:
    """The name=value pairs of each line that starts with `prefix`."""
    return [dict(re.findall(r"(\w+)=(\S+)", line))
            for line in text.splitlines() if line.startswith(prefix)]


def record(text: str, prefix: str) -> Fields:
    found = records(text, prefix)
    if len(found) != 1:
        raise Wrong(f"{len(found)} lines start with {prefix!r}, not one")
    return found[0]


def number(fields: Fields, name: str) -> float:
    try:
        return float(fields[name])
    except (KeyError, ValueError):
        raise Wrong(f"the output has no number for {name}") from None


def placement(stdout: str, ranks: int, nodes: Nodes) -> list[Fields]:
    """Every rank reported once, from where it was to run. Returns the reports in rank order."""
    reports = sorted(records(stdout, "rank="), key=lambda report: number(report, "rank"))
    expect("the count of ranks that reported", len(reports), ranks)
    expect("the list of ranks", [report["rank"] for report in reports],
           [str(rank) for rank in range(ranks)])
    if nodes is Nodes.SSH:
        expect("the list of hosts", sorted(report.get("host", "") for report in reports),
               sorted(host_names(ranks)))
    if nodes is Nodes.SIMULATED:
        expect("the count of daemons", len({report.get("parent") for report in reports}), ranks)
    return reports


def values(reports: list[Fields], value_of_rank: Callable[[int], int]) -> None:
    for rank, report in enumerate(reports):
        expect(f"the job size at rank {rank}", report.get("size"), str(len(reports)))
        expect(f"the result of rank {rank}", report.get("value"), str(value_of_rank(rank)))


def whole_lines(tally: str, ranks: int, count: int, width: int, tagged: bool) -> None:
    """`tally` has a line "COUNT TEXT" for each distinct line that the ranks of lines.c gave."""
    whole: Counter[int] = Counter()
    broken = 0
    for entry in tally.splitlines():
        times, _, line = entry.partition(" ")
        owners = [rank for rank in range(ranks) if _is_line_of(rank, line, width, tagged)]
        if owners:
            whole[owners[0]] += int(times)
        else:
            broken += int(times)
    if broken:
        raise Wrong(f"{broken:,} lines are split or mixed")
    expect("the count of lines by rank", [whole[rank] for rank in range(ranks)], [count] * ranks)


def _is_line_of(rank: int, line: str, width: int, tagged: bool) -> bool:
    # Tags differ, but all have the rank as the last thing in brackets: [3], [1,3]<stdout>:
    tag = rf"\[([^\]]*\D)?{rank}\](<stdout>)?:? ?" if tagged else ""
    letter = chr(ord("A") + rank % 26)
    return re.fullmatch(rf"{tag}{letter}{{{width - 1}}}", line) is not None
