"""Reads a job's log of events, and makes events happen."""
import json
import os

from harness import PATIENCE, SIMULATED, read_lines, sh

OFTEN = ("--sample-interval", "50ms")
LOSE_B = sh('echo; [ $PMI_RANK = 0 ] || { read go <go; kill -9 $PPID; }; sleep 60')


def lose_a_node(prun, *options):
    """Kills the daemon of rank 1, on b, once both ranks run."""
    os.mkfifo(prun.folder / "go")
    job = prun.start(*SIMULATED, "-H", "a,b", *options, *LOSE_B)
    read_lines(job, 2)
    (prun.folder / "go").write_text("\n")
    job.communicate(timeout=PATIENCE)
    assert job.returncode == 125


def parse(data, name=None):
    events = [json.loads(line) for line in data.split(b"\n")[:-1]]
    return [event for event in events if name in (None, event["event"])]


def logged(prun, name=None):
    path = prun.folder / "log"
    return parse(path.read_bytes(), name) if path.exists() else []
