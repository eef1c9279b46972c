"""Inputs far from the usual: long lines, tiny writes, a large environment, queue or report."""

import json
import shutil
from dataclasses import dataclass, replace

from . import checks
from .dvms import SLOTS, dvm_of
from .execute import Command, Outcome, Pipeline, execute, execute_and_leave
from .launchers import Job, Launcher
from .paths import scratch
from .programs import DRAIN
from .streams import JOB_TIME
from .workloads import TIME, Figures, Procedure, Start, Trial, Workload

VARIABLE_BYTES = 1000


@dataclass
class LargeEnvironment(Start):
    size: int = 0

    def trial(self, launcher: Launcher) -> Trial:
        trial = super().trial(launcher)
        env = {f"V{i}": "x" * VARIABLE_BYTES for i in range(self.size // VARIABLE_BYTES)}
        return replace(trial, pipeline=Pipeline(replace(trial.pipeline.command, env=env)))


@dataclass
class Copy(Workload):
    """Every rank copies a file of lines to a pipe, in writes of one size."""
    ranks: int
    size: int
    line: int
    write: int

    def trial(self, launcher: Launcher) -> Trial:
        path = scratch("lines")
        path.write_bytes((b"x" * (self.line - 1) + b"\n") * (self.size // self.line))
        argv = ["/bin/dd", f"if={path}", f"bs={self.write}", "status=none"]
        command = launcher.command(Job(self.ranks, argv))
        return Trial(Pipeline(command, reader=Command([DRAIN.path()])), self.judge)

    def judge(self, outcome: Outcome) -> Figures:
        received = checks.number(checks.record(outcome.stdout, "bytes="), "bytes")
        checks.expect("the byte count", received, self.ranks * self.size)
        return {TIME: outcome.seconds}


@dataclass
class Accounted(Workload):
    """Ranks that do nothing, with all reports and perhaps a trace."""
    ranks: int
    traces: bool = False

    def trial(self, launcher: Launcher) -> Procedure:
        report, trace = scratch("report.json"), scratch("trace")
        options = ["--report", "--report-json", str(report), "--report-html", f"{report}.html",
                   *(["--trace", str(trace)] if self.traces else [])]

        def run(limit: float) -> Figures:
            command = launcher.command(Job(self.ranks, [*options, "/bin/true"]))
            outcome = execute(Pipeline(command), limit)
            checks.expect("the ranks", len(json.loads(report.read_text())["ranks"]), self.ranks)
            checks.expect("the streams", len(list(trace.rglob("stream.obs"))),
                          self.ranks * self.traces)
            shutil.rmtree(trace, ignore_errors=True)
            return {TIME: outcome.seconds}

        return Procedure(run)


# Fills the DVM, queues the jobs behind that, and times them from the moment that it comes free.
BACKLOG = """fifo=$1 jobs=$2 slots=$3; shift 3; ortectl=${1%/*}/ortectl; mkfifo "$fifo"
await() { until "$ortectl" status "${@:3}" | grep -q " $1"; do sleep 0.05; done; }
"$@" -n "$slots" sh -c '[ $PMI_RANK != 0 ] || read line <"$0"' "$fifo" & await "1 running" "$@"
for job in $(seq "$jobs"); do "$@" -n 1 /bin/echo ran & done; await "$jobs queued" "$@"
start=$(date +%s%N); echo >"$fifo"; wait; echo "nanoseconds=$(($(date +%s%N) - start))"; rm "$fifo"
"""


@dataclass
class Backlog(Workload):
    jobs: int
    ranks: int = 1

    def trial(self, launcher: Launcher) -> Procedure:
        dvm = dvm_of(launcher)
        command = Command(["bash", "-c", BACKLOG, "-", str(scratch("fifo")), str(self.jobs),
                           str(SLOTS), *dvm.client])

        def run(limit: float) -> Figures:
            with dvm.running():
                output = execute_and_leave(Pipeline(command), limit).stdout
            checks.expect("the jobs that ran", output.count("ran\n"), self.jobs)
            record = checks.record(output, "nanoseconds=")
            return {JOB_TIME: checks.number(record, "nanoseconds") / 1e9 / self.jobs}

        return Procedure(run)
