"""Times one command under a time limit, and leaves none of its processes behind.

The harness sleeps while the clock runs: output goes to files in memory, to be read afterwards.
"""

import fcntl
import os
import re
import select
import signal
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import BinaryIO, Callable, Optional

from . import descendants
from .errors import Hung, Wrong

# How long a launcher's daemons may outlive it. The next run waits, and is not disturbed by them.
LINGER_SECONDS = 1.0

# Runs beside the command, before the reader starts. It gets a view of the output so far.
Observer = Callable[[Callable[[], str]], float]


@dataclass(frozen=True)
class Command:
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Pipeline:
    """feeder | command | reader"""
    command: Command
    feeder: Optional[Command] = None
    reader: Optional[Command] = None
    observer: Optional[Observer] = None


@dataclass(frozen=True)
class Outcome:
    seconds: float
    stdout: str
    stderr: str
    observed: float


def execute(pipeline: Pipeline, limit: float) -> Outcome:
    """Raises Hung after `limit` seconds, and Wrong unless every stage exits with 0."""
    try:
        outcome = execute_and_leave(pipeline, limit)
        descendants.end_all(LINGER_SECONDS)
        return outcome
    finally:
        descendants.end_all(0)


def execute_and_leave(pipeline: Pipeline, limit: float) -> Outcome:
    """Like execute, but ends no process, so that a DVM lives on. The caller must end them."""
    with _memory_file() as stdout, _memory_file() as stderr:
        try:
            seconds, observed = _run(pipeline, stdout, stderr, limit)
        except (Hung, Wrong) as failure:
            said = " ".join(re.sub("-{4,}", "", _contents(stderr)).split())[:200]
            raise type(failure)(f"{failure}: {said}" if said else str(failure)) from None
        return Outcome(seconds, _contents(stdout), _contents(stderr), observed)


def _run(pipeline: Pipeline, stdout: BinaryIO, stderr: BinaryIO,
         limit: float) -> tuple[float, float]:
    with ExitStack() as files:
        nothing = files.enter_context(open(os.devnull, "rb"))
        source, feed = _pipe(files)
        drain, sink = _pipe(files)
        stages = []

        start = time.perf_counter()
        stages.append(_spawn(pipeline.command, source if pipeline.feeder else nothing,
                             sink if pipeline.reader else stdout, stderr))
        if pipeline.feeder:
            stages.append(_spawn(pipeline.feeder, nothing, feed, stderr))
        observed = pipeline.observer(lambda: _contents(stdout)) if pipeline.observer else 0.0
        if pipeline.reader:
            stages.append(_spawn(pipeline.reader, drain, stdout, stderr))

    for pid in stages:
        if not _ends_by(pid, start + limit):
            raise Hung(f"still running after {limit:g} s")
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        if status != 0:
            raise Wrong(f"exit status {status}" if status > 0 else f"killed by signal {-status}")
    return time.perf_counter() - start, observed


def _spawn(command: Command, *stdio: BinaryIO) -> int:
    actions = [(os.POSIX_SPAWN_DUP2, file.fileno(), fd) for fd, file in enumerate(stdio)]
    # A group of its own, as some launchers signal their whole group. Python ignores SIGPIPE.
    return os.posix_spawnp(command.argv[0], command.argv, {**os.environ, **command.env},
                           file_actions=actions, setpgroup=0, setsigdef=[signal.SIGPIPE])


def _ends_by(pid: int, deadline: float) -> bool:
    handle = os.pidfd_open(pid)
    try:
        return bool(select.select([handle], [], [], max(0, deadline - time.perf_counter()))[0])
    finally:
        os.close(handle)


def _pipe(files: ExitStack) -> tuple[BinaryIO, BinaryIO]:
    read_end, write_end = os.pipe()
    return files.enter_context(open(read_end, "rb")), files.enter_context(open(write_end, "wb"))


def _memory_file() -> BinaryIO:
    # Several processes share it, and only appending keeps their writes from overlapping.
    fd = os.memfd_create("output")
    fcntl.fcntl(fd, fcntl.F_SETFL, os.O_APPEND)
    return open(fd, "r+b")


def _contents(file: BinaryIO) -> str:
    size = os.fstat(file.fileno()).st_size
    return os.pread(file.fileno(), size, 0).decode(errors="replace")
