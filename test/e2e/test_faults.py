"""Whatever breaks, and whenever, each prun returns with the cause, and nothing is left.

A round's seed is in its name. It fixes the jobs, the faults and the delays, but not the races.
"""
import contextlib
import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest
from fault_kinds import descriptors, fill, limit_descriptors
from fault_round import Round
from harness import PATIENCE, PIPE, SIMULATED, lines, read_lines, sh, wait_until

FIRST_SEED = int(os.environ.get("TEST_SEED", 0))
ROUNDS = int(os.environ.get("TEST_ROUNDS", 16))
HERE = ("-H", "localhost:4")


@pytest.fixture
def small_folders(as_root, prun):
    folders = ["/dev/shm", prun.env["TMPDIR"]]
    for folder in folders:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m,nr_inodes=300", "small", folder],
                       check=True)
    yield folders
    left = [name for folder in folders for name in os.listdir(folder)]
    subprocess.run(["umount", "--lazy", *folders], check=True)
    assert left == []


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + ROUNDS))
def test_round(prun, pmix, small_folders, seed):
    round = Round(seed, prun, pmix, small_folders)
    print(round)
    round.play()


def test_a_frozen_root_keeps_no_submitter_and_no_reader_waiting(prun, dvm):
    daemon = dvm.start(*HERE, "--link-timeout", 1)
    running = prun.start("-n", 1, *sh("echo; exec sleep 100"))
    read_lines(running, 1)
    os.kill(daemon, signal.SIGSTOP)
    assert "DVM" in prun.refuses("true")
    assert b"lost the DVM" in running.communicate(timeout=PATIENCE)[1]
    dvm.ctl("stop")
    wait_until(lambda: not prun.processes())


def test_a_job_fails_if_its_node_is_lost_while_the_launch_is_on_its_way(prun, dvm):
    dvm.start(*SIMULATED, "--fanout", 1, "-H", "a:2,b:2,c:2")
    a, c = (int(prun.ok("-H", host, *sh("echo $PPID"))) for host in "ac")
    bystander = prun.start("-H", "b", *sh("echo; read line"), stdin=PIPE)
    read_lines(bystander, 1)
    os.kill(a, signal.SIGSTOP)
    job = prun.start("-H", "c", "true")
    wait_until(lambda: dvm.ask("status")["running"] == 2)
    os.kill(c, signal.SIGKILL)
    time.sleep(0.5)  # for b to report it, knowing only of the bystander
    os.kill(a, signal.SIGCONT)
    errors = job.communicate(timeout=PATIENCE)[1]
    bystander.communicate(b"\n", timeout=PATIENCE)
    assert (job.returncode, bystander.returncode) == (125, 0)
    assert b"lost the daemon on c" in errors


def test_a_frozen_daemon_on_a_tcp_link_goes_with_its_ranks(prun, dvm):
    dvm.start(*SIMULATED, "--oob", "tcp", "--iface", "lo", "--link-timeout", 2, "-H", "a:1")
    job = prun.start(*sh("echo $PPID; exec sleep 100"))
    os.kill(int(read_lines(job, 1)[0]), signal.SIGSTOP)
    assert job.wait(PATIENCE) == 125
    wait_until(lambda: not prun.processes("sleep"))


def test_pmix_works_again_once_there_is_space(prun, pmix, small_folders, dvm):
    dvm.start(*HERE)
    empty = fill("/dev/shm", with_files=True)
    result = prun("-n", 2, pmix)
    assert result.returncode == 125 and b"No space left on device" in result.stderr
    empty()
    assert lines(prun.ok("-n", 2, pmix)) == ["0 of 2", "1 of 2"]


def leave_descriptors(pid, count):
    """Lets it open exactly `count` more, whatever holes its table has. Returns what lifts that."""
    taken = set(descriptors(pid))
    free = sorted(set(range(len(taken) + count + 1)) - taken)
    return limit_descriptors(pid, free[count] - len(taken))


@pytest.mark.parametrize("has_served", [False, True])
def test_a_lack_of_descriptors_fails_only_the_job_whose_client_came(prun, pmix, dvm, has_served):
    daemon = dvm.start(*HERE)
    if has_served:
        prun.ok("-n", 1, pmix)
    bystander = prun.start("-n", 1, *sh(f"echo; read line; exec {pmix}"), stdin=PIPE)
    job = prun.start("-n", 2, "--stdin", "all", *sh(f"echo; read line; exec {pmix}"), stdin=PIPE)
    read_lines(bystander, 1)
    read_lines(job, 2)
    lift = leave_descriptors(daemon, 0)
    os.write(job.stdin.fileno(), b"\n")  # closing it would free descriptors in the daemon
    assert job.wait(PATIENCE) == 125 and b"Too many open files" in job.stderr.read()
    lift()
    assert bystander.communicate(b"\n", timeout=PATIENCE) == (b"0 of 1\n", b"")


@pytest.mark.parametrize("limit", range(16, 32, 2))
def test_the_pmix_server_is_not_started_without_room_to_finish(prun, pmix, dvm, limit):
    dvm.start(*SIMULATED, "-H", "a,b")
    job = prun.start(*sh(f"""[ $PMI_RANK = 0 ] || {{ echo $PPID; exec sleep 100; }}
                             read line; exec {pmix} early-get"""), stdin=PIPE)
    node = int(read_lines(job, 1)[0])
    lift = limit_descriptors(node, limit - len(descriptors(node)))
    assert b"Too many open files" in job.communicate(b"\n", timeout=PATIENCE)[1]
    lift()
    assert lines(prun.ok(pmix)) == ["0 of 2", "1 of 2"]


def test_sharing_names_a_lack_of_descriptors_wherever_it_strikes(prun, dvm, tmp_path):
    (tmp_path / "data").write_text("x")
    daemon = dvm.start(*SIMULATED, "-H", "a")
    at_rest = len(descriptors(daemon))
    for room in range(7, 24):
        wait_until(lambda: len(descriptors(daemon)) <= at_rest + 1)
        lift = leave_descriptors(daemon, room)
        result = prun(*(f"--share=F{i}=data" for i in range(3)), "true")
        lift()
        assert result.returncode == 0 or b"Too many open files" in result.stderr, result
    assert result.returncode == 0


def test_the_owners_silent_callers_cannot_fill_the_root(prun, dvm, as_root):
    daemon = dvm.start(*HERE)
    limit_descriptors(daemon, 100)
    [door] = Path("/dev/shm").glob("orted-session.*/dvm-*")
    with contextlib.ExitStack() as callers:
        for _ in range(12):
            callers.enter_context(socket.socket(socket.AF_UNIX)).connect(str(door))
        assert prun.ok("-n", 1, "echo", "in") == b"in\n"


def test_a_submitter_waits_for_room_for_its_descriptors(prun, dvm):
    daemon = dvm.start(*HERE)
    time.sleep(0.2)  # for the daemon to close those of ortectl
    lift = leave_descriptors(daemon, 2)
    job = prun.start("true")
    time.sleep(0.3)
    assert job.poll() is None
    lift()
    errors = job.communicate(timeout=PATIENCE)[1]
    assert (job.returncode, errors) == (0, b"")


def test_a_job_that_only_waits_for_its_sink_is_not_told_of_the_stop(prun, dvm, tmp_path):
    dvm.start(*HERE)
    os.mkfifo(tmp_path / "report")
    with open(os.open(tmp_path / "report", os.O_RDWR), "r+b", buffering=0) as pipe:
        pipe.write(bytes(65536))
        job = prun.start("--events", "events", "--report-json", "report", "true")
        events = tmp_path / "events"
        wait_until(lambda: events.exists() and "job_end" in events.read_text())
        stopper = prun.spawn(["ortectl", "stop"])
        wait_until(lambda: b"is stopping" in prun("true").stderr)
        pipe.read(65536)
        assert (job.wait(PATIENCE), job.stderr.read(), stopper.wait(PATIENCE)) == (0, b"", 0)
