"""The processes that this one started, directly or not: finding, weighing and ending them."""

import ctypes
import os
import re
import signal
import time
from collections import defaultdict
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Keeps daemons that detach among our descendants."""
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1), 0, 0, 0) != 0:
        raise OSError(ctypes.get_errno(), "cannot become a subreaper")


def find() -> list[int]:
    children = _children_by_parent()
    found = list(children[os.getpid()])
    for pid in found:
        found.extend(children[pid])
    return found


def runs(pid: int, program: str) -> bool:
    try:
        return os.path.samefile(f"/proc/{pid}/exe", program)
    except OSError:
        return False


def proportional_set_size(pid: int) -> int:
    match = re.search(rb"^Pss: +(\d+) kB", _read(pid, "smaps_rollup"), re.MULTILINE)
    return int(match[1]) * 1024 if match else 0


def end_all(grace: float) -> None:
    """Returns when no descendant is left. Those that outlast `grace` seconds are killed."""
    deadline = time.monotonic() + grace
    while _reap():
        if time.monotonic() >= deadline:
            # Only children: their ids cannot be reused before we reap them. Their own children
            # then become ours, for the next pass.
            for pid in _children_by_parent()[os.getpid()]:
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.002)


def _reap() -> bool:
    """Collects the children that have ended, and says whether any remain."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0] != 0:
            pass
    except ChildProcessError:
        return False
    return True


def _children_by_parent() -> defaultdict[int, list[int]]:
    children: defaultdict[int, list[int]] = defaultdict(list)
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        fields = _read(pid, "stat").rpartition(b")")[2].split()
        if fields:
            children[int(fields[1])].append(pid)
    return children


def _read(pid: int, name: str) -> bytes:
    """A file about a process, or nothing if the process has gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""
