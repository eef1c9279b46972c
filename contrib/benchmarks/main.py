"""The command line of contrib/bench."""

import argparse
import json
import os
import signal
import sys
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path

from . import descendants, launchers, machine, report, sandbox
from .measure import MAX_RUNS, Result, Setup, measure
from .paths import DEFAULT_PRUN
from .rows import SECTIONS, Row

DESCRIPTION = """Runs prun, other launchers and a bare posix_spawn (the floor) in turn, checks
every run, and prints Markdown tables. The exit status is 1 if a run of prun hung or was wrong; a
missed goal does not change it."""

# These would tune one launcher, or send the ranks to real hosts.
FOREIGN_VARIABLES = ("ORTED_", "OMPI_", "PRTE_", "PMIX_", "PMI_", "HYDRA_", "MPIEXEC_", "SLURM_",
                     "PBS_", "LSB_", "SGE_", "PE_HOSTFILE", "BENCH_")

Selection = dict[str, list[Row]]


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    selection = _select(parser, options.rows or (["*"] if options.list else _default_rows()))
    if options.list:
        _list(selection)
        return 0
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        with tempfile.TemporaryDirectory(prefix="bench-") as scratch:
            return _run(selection, options, Path(scratch))
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=DESCRIPTION)
    parser.add_argument("rows", nargs="*", metavar="ROW",
                        help="a row's name, or a pattern such as 'nodes-*' "
                             "(default: all but 'endurance-*', which take minutes)")
    parser.add_argument("--list", action="store_true", help="show the rows and run nothing")
    parser.add_argument("--prun", type=Path, default=DEFAULT_PRUN, metavar="PATH",
                        help="the installed prun to measure (default: build/install/bin/prun)")
    parser.add_argument("--runs", type=_count, metavar="N",
                        help=f"timed runs for each launcher (default: {MAX_RUNS}; fewer if slow)")
    parser.add_argument("--only", type=_launcher_names, default=launchers.NAMES,
                        metavar="LAUNCHER,...", help=f"some of {', '.join(launchers.NAMES)}")
    parser.add_argument("--json", type=argparse.FileType("w"), metavar="FILE",
                        help="also write every sample there, in seconds and bytes")
    return parser


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return int(text)


def _launcher_names(text: str) -> tuple[str, ...]:
    names = tuple(text.split(","))
    for name in names:
        if name not in launchers.NAMES:
            raise argparse.ArgumentTypeError(f"{name} is none of {', '.join(launchers.NAMES)}")
    return names


def _default_rows() -> list[str]:
    return [row.name for rows in SECTIONS.values() for row in rows if not row.on_request]


def _select(parser: argparse.ArgumentParser, patterns: list[str]) -> Selection:
    wanted = set()
    for pattern in patterns:
        matches = {row.name for rows in SECTIONS.values() for row in rows
                   if fnmatchcase(row.name, pattern)}
        if not matches:
            parser.error(f"no row matches {pattern}; --list shows them")
        wanted |= matches
    selection = {title: [row for row in rows if row.name in wanted]
                 for title, rows in SECTIONS.items()}
    return {title: rows for title, rows in selection.items() if rows}


def _list(selection: Selection) -> None:
    for title, rows in selection.items():
        print(title)
        for row in rows:
            print(f"  {row.name:18}{row.title:42}{','.join((launchers.PRUN, *row.rivals))}")


def _prepare_environment(scratch: Path) -> None:
    for name in list(os.environ):
        if name.startswith(FOREIGN_VARIABLES):
            del os.environ[name]
    os.environ["TMPDIR"] = os.environ["BENCH_SCRATCH"] = str(scratch)
    for host in sandbox.host_names(sandbox.MAX_SSH_HOSTS):
        (scratch / host).mkdir()


def _run(selection: Selection, options: argparse.Namespace, scratch: Path) -> int:
    _prepare_environment(scratch)
    descendants.adopt_orphans()
    setup = Setup(launchers.all_launchers(options.prun.absolute()), options.only, options.runs,
                  sandboxed=sandbox.enter(scratch))
    facts = machine.describe(setup)
    print(report.machine(facts), flush=True)

    results: list[Result] = []
    for title, rows in selection.items():
        section = [_measure_with_progress(row, setup) for row in rows]
        print(report.section(title, section), flush=True)
        results += section
    print(report.goals(results))
    if options.json:
        with options.json as file:
            print(json.dumps(report.document(facts, results), indent=1), file=file)
    return int(any(result.product_failed for result in results))


def _measure_with_progress(row: Row, setup: Setup) -> Result:
    if sys.stderr.isatty():
        print(f"bench: {row.name}", file=sys.stderr)
    return measure(row, setup)
