"""ortectl's ps, top, stats and events show what running jobs and their nodes do."""
import json
import os
import re
import select
import shutil
import signal
import socket
import sys
import time

import pytest
from dvms import release
from harness import PATIENCE, PIPE, PRUN, SIMULATED, read_lines, sh, wait_until

HOLD = sh("echo $PPID; read line; true")
# Rank 0 has burnt time. Rank 1 has a child that holds memory, and a thread with an odd name.
WORK = """
import os, sys, threading, time
def odd():
    with open("/proc/thread-self/comm", "wb") as comm:
        comm.write(b"odd\\033[2J\\xc2\\x9b")
    print(os.getpid(), flush=True)
    sys.stdin.read()
if os.environ["PMI_RANK"] == "0":
    while time.process_time() < 0.5:
        pass
    print(os.getpid(), flush=True)
    sys.stdin.read()
elif os.fork() == 0:
    ballast = b"x" * (64 << 20)
    threading.Thread(target=odd).start()
else:
    os.wait()
"""
ODD = r"{odd\x1b[2J\xc2\x9b}"


def ctl(prun, *args):
    result = prun.run(["ortectl", *args])
    assert (result.returncode, result.stderr) == (0, b"")
    return json.loads(result.stdout) if "--json" in args else result.stdout.decode()


def refusal(prun, *args):
    result = prun.run(["ortectl", *args])
    assert (result.returncode, result.stdout, result.stderr.count(b"\n")) == (1, b"", 1)
    return result.stderr.decode()


def hold(prun, count, *args, program=HOLD):
    """The job, and the number that each rank printed."""
    job = prun.start("--stdin", "all", "--tag-output", "-n", count, *args, *program, stdin=PIPE)
    return job, [int(re.search(r"\d+$", line)[0]) for line in sorted(read_lines(job, count))]


@pytest.fixture
def work(prun):
    job, pids = hold(prun, 2, *SIMULATED, "-H", "n1,n2", program=[sys.executable, "-c", WORK])
    yield job, pids
    assert release(job) == 0


@pytest.fixture
def on_dvm(prun, dvm):
    """The options that choose a running DVM. A job without them has daemons of its own."""
    dvm.start("--dvm", "work", *SIMULATED, "-H", "n1:20,n2:20")
    return "--dvm", prun.env.pop("ORTED_DVM")


def test_ps_gives_programs_every_figure(prun, work):
    job, pids = work
    for command in "ps", "top":
        shown, = ctl(prun, command, "--json", "--pid", job.pid)["jobs"]
        busy, large = shown["rank_list"]
        assert (busy["rank"], busy["host"], busy["pid"]) == (0, "n1", pids[0])
        assert 0.45 < busy["cput"] < 5 and busy["rss"] < 64 << 20
        assert 64 << 20 < large["pss"] < large["rss"] < large["vsize"]
        assert (large["threads"], large["phase"], large["exit"]) == (3, "running", None)
        assert abs(large["time"] - time.time()) < 30
        assert [each["pid"] for each in large["processes"]] == sorted([large["pid"], pids[1]])
        child, = [each for each in large["processes"] if each["pid"] == pids[1]]
        assert child["max_rss"] > 64 << 20 and child["priority"] == 20 + os.nice(0)
        tids = sorted(map(int, os.listdir(f"/proc/{pids[1]}/task")))
        assert [thread["tid"] for thread in child["thread_list"]] == tids
        assert "odd\033[2J\x9b" in [thread["name"] for thread in child["thread_list"]]


def test_ps_gives_people_two_tables(prun, work):
    job, pids = work
    jobs, ranks = [table.splitlines() for table in ctl(prun, "ps").split("\n\n")]
    assert jobs[0].split() == ["JOB", "STATE", "RANKS", "SUBMITTER", "SECONDS", "COMMAND"]
    assert jobs[1].split()[:4] == ["1", "running", "2", str(job.pid)]
    assert ranks[1].split()[:5] == ["1", str(job.pid), "0", "n1", str(pids[0])]
    end = ranks[0].index("RSS") + 3
    assert len(ranks) == 3 and 64 < float(re.search(r"([\d.]+) MiB$", ranks[2][:end])[1]) < 128
    threads = ctl(prun, "ps", "--threads")
    assert ODD in threads and len(threads.splitlines()) == 3 + 3 + 3 + 4


def test_ps_names_a_silent_node_and_does_not_wait_for_stopped_roots(prun, on_dvm):
    job, daemons = hold(prun, 2, *on_dvm, "-N", 1)
    others = [hold(prun, 1) for _ in range(3)]
    roots = [pids[0] for _, pids in others]
    assert re.search(r"SECONDS +DVM +COMMAND\n.* work +sh -c", ctl(prun, "ps", *on_dvm))
    for pid in daemons[1], *roots:
        os.kill(pid, signal.SIGSTOP)
    result = prun.run(["ortectl", "ps", "--json"], limit=9)
    for pid in daemons[1], *roots:
        os.kill(pid, signal.SIGCONT)
    shown = json.loads(result.stdout)
    assert [rank["host"] for rank in shown["jobs"][0]["rank_list"]] == ["n1"]
    assert (shown["silent_nodes"], sorted(shown["silent_daemons"])) == (["n2"], sorted(roots))
    assert b"node n2 is silent" in result.stderr
    for each in job, *[other for other, _ in others]:
        assert release(each) == 0


class Terminal:
    def __init__(self, prun):
        self.prun = prun

    def tmux(self, *args):
        result = self.prun.run(["tmux", "-S", "tmux", "-f", "/dev/null", *args])
        assert result.returncode == 0, result.stderr
        return result.stdout.decode()

    def open(self, command):
        script = (f"before=$(stty -g); {command}; status=$?; "
                  'test "$before" = "$(stty -g)" && echo "restored $status"; read line')
        self.tmux("new-session", "-d", "-x", 80, "-y", 12, *sh(script))

    def shows(self, pattern, *keys):
        if keys:
            self.tmux("send-keys", *keys)
        return wait_until(lambda: re.search(pattern, self.tmux("capture-pane", "-p"), re.M)).string


@pytest.fixture
def terminal(prun):
    if not shutil.which("tmux"):
        pytest.skip("needs the package tmux")
    terminal = Terminal(prun)
    yield terminal
    terminal.tmux("kill-server")
    wait_until(lambda: not prun.processes("tmux: server") + prun.processes("ortectl"))


def test_top_sorts_draws_bars_and_restores_the_terminal(prun, work, terminal):
    terminal.open("ortectl top")
    terminal.shows(r"Jobs: 1 running, 0 queued  Ranks: 2(.*\n)+q quit")
    terminal.shows(r"By memory(.*\n)+.* n2 .* MiB \[\|{8}\].*\n.* n1 .* MiB \[\|* +\]", "m")
    terminal.shows(r"By memory, reversed(.*\n)+.* n1 .*\n.* n2 ", "m")
    terminal.shows(r"By time(.*\n)+.* n1 .*\n.* n2 ", "t")
    terminal.shows("{python", "H")
    assert "VSIZE" not in terminal.shows("{odd", "End")
    terminal.tmux("resize-window", "-x", 170, "-y", 20)
    assert terminal.shows(r"VSIZE(.*\n){17}q quit").count(ODD) == 1
    assert "RANK" not in terminal.shows("restored 0", "q")


def test_top_scrolls_and_follows_the_jobs(prun, on_dvm, terminal):
    def shows_ranks(first, last, *keys):
        terminal.shows(rf"COMMAND\n[ \d]* {first} n.*\n(.*\n)+[ \d]* {last} n.*\nq", *keys)

    terminal.open("trap : INT; ortectl top --dvm work")
    terminal.shows("Jobs: 0 running")
    job, _ = hold(prun, 12, *on_dvm, "--bind-to", "none")
    shows_ranks(0, 7, "r")
    shows_ranks(1, 8, "Down")
    shows_ranks(4, 11, "End", "Down")
    shows_ranks(0, 7, "PPage")
    root = ctl(prun, "status", "--json")["pid"]
    os.kill(root, signal.SIGSTOP)
    shows_ranks(11, 4, "r")
    os.kill(root, signal.SIGCONT)
    assert release(job) == 0
    terminal.shows("Jobs: 0 running")
    terminal.shows("restored 0", "C-c")


def test_top_needs_a_terminal_and_prun_no_curses(prun):
    assert "needs a terminal" in refusal(prun, "top")
    assert b"curses" not in prun.run(["readelf", "-d", PRUN]).stdout


def test_stats_counts_clears_and_sets_the_interval(prun, on_dvm):
    def received(*args):
        node, = ctl(prun, "stats", "--json", "--host", "n2", *args)["nodes"]
        assert (node["name"], node["state"]) == ("n2", "up")
        assert node["memory_total"] > node["memory_free"] > 0 and node["interval"] > 0
        return next(each for each in node["counters"]
                    if (each["device"], each["name"]) == ("lo", "received_bytes"))

    before = received()
    with socket.socket(type=socket.SOCK_DGRAM) as loop:
        loop.bind(("127.0.0.1", 0))
        loop.sendto(bytes(50000), loop.getsockname())
        loop.recv(1)
    after = received()
    assert after["total"] - before["total"] == after["difference"] >= 50000
    assert re.search(r"^n2 +interface +lo +received_bytes +\d{5}(.*\n)+.*only when asked",
                     ctl(prun, "stats"), re.M)
    assert received("--clear")["total"] == 0
    assert "every 90 s" in ctl(prun, "stats", "--interval", "1:30")
    assert ctl(prun, "stats", "--json")["interval"] == 90
    assert ctl(prun, "stats", "--json", "--interval", "off")["interval"] == 0
    assert re.search("^n1 +interface +lo +send_errors +0 ", ctl(prun, "stats", "--all"), re.M)
    assert "--interval needs" in refusal(prun, "stats", "--interval", "soon")
    assert "no node named n3" in refusal(prun, "stats", "--host", "n3")


def test_stats_reaches_a_job_without_a_dvm(prun):
    job, _ = hold(prun, 2, *SIMULATED, "-H", "n1,n2")
    assert "no DVM" in refusal(prun, "stats")
    nodes = ctl(prun, "stats", "--json", "--pid", job.pid)["nodes"]
    assert [(node["name"], node["state"]) for node in nodes] == [("n1", "up"), ("n2", "up")]
    assert release(job) == 0


def watch(prun, *args):
    """Returns once the first sample is on its way."""
    viewer = prun.spawn(["ortectl", "events", *args])
    assert select.select([viewer.stdout], [], [], PATIENCE)[0]
    return viewer


def events_of(viewer):
    out, err = viewer.communicate(timeout=PATIENCE)
    assert (viewer.returncode, err) == (0, b"")
    return [json.loads(line) for line in out.splitlines()]


def test_events_follows_a_job_to_its_end(prun):
    assert "no DVM or job" in refusal(prun, "events")
    first, _ = hold(prun, 1)
    viewers = [watch(prun)]
    second, _ = hold(prun, 2)
    assert "2 jobs are running; choose one with --pid" in refusal(prun, "events")
    viewers.append(watch(prun, "--pid", second.pid))
    for job, viewer, size in zip((first, second), viewers, (1, 2)):
        assert release(job) == 0
        names = [event["event"] for event in events_of(viewer)]
        assert names.count("rank_exit") == size and names[-1] == "job_end"


def test_events_of_a_dvm_end_quietly(prun, on_dvm):
    job, _ = hold(prun, 1, *on_dvm)
    interrupted, unread, last = [watch(prun) for _ in range(3)]
    interrupted.send_signal(signal.SIGINT)
    events_of(interrupted)
    assert release(job) == 0
    unread.stdout.close()
    assert (unread.wait(PATIENCE), unread.stderr.read()) == (0, b"")
    prun(*on_dvm, "-n", 1, "false")
    ctl(prun, "stop")
    ends = [event for event in events_of(last) if event["event"] == "job_end"]
    assert [(end["job"], end["exit"]) for end in ends] == [(1, 0), (2, 1)]
