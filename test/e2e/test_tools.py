"""PMIx tools and debuggers attach to a job, and ortectl finds one that has no DVM."""
import json
import os
import shutil
import signal
import subprocess
import time

import pytest
from harness import (PATIENCE, PIPE, SIMULATED, lines, read_lines, read_proc, sh, state_of,
                     wait_until)

HOLD = sh("echo $PMIX_RANK $$; read line")


def table(prun, tool, pid, which="table"):
    result = prun.run([tool, pid, which])
    assert result.returncode == 0, result.stderr
    return [line.split(maxsplit=4) for line in result.stdout.decode().splitlines()]


def pids_of(prun, job, count):
    def started():
        shown = prun.run(["ortectl", "ps", "--json", "--pid", job.pid]).stdout
        ranks = json.loads(shown)["jobs"][0]["rank_list"] if shown else []
        pids = [rank["pid"] for rank in ranks if rank["pid"]]
        return len(pids) == count and pids
    return wait_until(started)


def test_a_tool_reads_the_process_table(prun, pmix_tool, layout):
    job = prun.start(*layout(3), "--stdin", "all", *HOLD, stdin=PIPE)
    ranks = sorted(line.split() for line in read_lines(job, 3))
    rows = table(prun, pmix_tool, job.pid)
    assert [row[:2] for row in rows] == ranks
    assert {(row[3], row[4]) for row in rows} == {("/usr/bin/sh", "PROC EXECUTING")}
    assert len({row[2] for row in rows}) == (3 if layout.is_remote else 1)
    jobs = prun.run([pmix_tool, job.pid, "pmix.qry.nsinfo"]).stdout.decode()
    assert "=sh -c echo $PMIX_RANK $$; read line;pmix.job.size=3;" in jobs
    refusal = prun.run([pmix_tool, job.pid, "stranger", "table"]).stderr
    assert refusal in (b"NOT-FOUND\n", b"PMIX_ERR_NOT_FOUND\n")  # OpenPMIx 4.2, and 5
    assert prun.run([pmix_tool, job.pid, "kill"]).returncode == 0
    assert job.wait(PATIENCE) == 137


def test_a_rank_reads_the_table_of_its_job_and_of_its_node(prun, pmix_tool):
    hosts = [*SIMULATED, "--fanout", 1, "-H", "a:1,b:2"]
    for which, expected in ("table", 3 * ["0a", "1b", "2b"]), ("local", ["0a", *2 * ["1b", "2b"]]):
        rows = [row.split() for row in lines(prun.ok(*hosts, pmix_tool, 0, which, "fence"))]
        assert [row[0] + row[2] for row in rows] == sorted(expected)


def test_a_tool_finds_a_dvm_by_the_pid_of_its_root(prun, dvm, pmix_tool):
    root = dvm.start(*SIMULATED, "-H", "a,b")
    job = prun.start("-H", "b", *HOLD, stdin=PIPE)
    rank = read_lines(job, 1)[0].split()
    assert [row[:3] for row in table(prun, pmix_tool, root)] == [[*rank, "b"]]
    dvm.stop()
    assert job.wait(PATIENCE) == 125


@pytest.mark.parametrize("by", ["tool", "ortectl"])
@pytest.mark.parametrize("option", ["--stop-on-exec", "--stop-in-init"])
def test_a_held_job_waits_until_it_is_released(prun, pmix_tool, layout, option, by):
    job = prun.start(*layout(2), option, pmix_tool, 0, "fence")
    assert f"ortectl release --pid {job.pid}".encode() in job.stderr.readline()
    pids = pids_of(prun, job, 2)
    if option == "--stop-on-exec":
        wait_until(lambda: [state_of(pid) for pid in pids] == ["T", "T"])
        assert b"pmix_tool" in read_proc(pids[0], "maps")
        assert b"libpmix" not in read_proc(pids[0], "maps")
    else:
        wait_until(lambda: all("CONNECTED" in row[4] for row in table(prun, pmix_tool, job.pid)))
    time.sleep(0.2)
    assert job.poll() is None
    release = [pmix_tool, job.pid, "release"] if by == "tool" else [
        "ortectl", "release", "--pid", job.pid]
    assert prun.run(release).returncode == 0
    assert job.wait(PATIENCE) == 0


@pytest.mark.parametrize("library", ["openmpi4", "openmpi5"])
def test_open_mpi_is_held_in_its_init(prun, build_mpi, library):
    job = prun.start("-q", "-n", 2, "--stop-in-init", build_mpi(library))
    pids_of(prun, job, 2)
    with pytest.raises(subprocess.TimeoutExpired):
        job.wait(1)
    prun.run(["ortectl", "release", "--pid", job.pid])
    assert lines(job.communicate(timeout=PATIENCE)[0]) == ["0 of 2 sum 1", "1 of 2 sum 1"]


def test_gdb_takes_over_a_held_rank(prun):
    if not shutil.which("gdb"):
        pytest.skip("needs gdb")
    job = prun.start("-q", "-n", 1, "--stop-on-exec", "echo", "ran")
    pid, = pids_of(prun, job, 1)
    shown = prun.run(["gdb", "-batch", "-nx", "-p", pid, "-ex", "bt"]).stdout
    assert b"_start" in shown or b"ld-linux" in shown
    os.kill(pid, signal.SIGCONT)
    assert job.communicate(timeout=PATIENCE) == (b"ran\n", b"")


def test_a_held_job_can_be_ended(prun):
    job = prun.start("-q", "-n", 2, "--stop-on-exec", "true")
    pids_of(prun, job, 2)
    assert prun.run(["ortectl", "kill", "--pid", job.pid]).returncode == 0
    assert job.wait(PATIENCE) == 143


def test_ps_shows_jobs_without_a_dvm(prun):
    assert json.loads(prun.run(["ortectl", "ps", "--json"]).stdout) == {"jobs": []}
    jobs = [prun.start("-n", 1, *HOLD, stdin=PIPE) for _ in range(2)]
    pids = [int(read_lines(job, 1)[0].split()[1]) for job in jobs]
    shown = json.loads(prun.run(["ortectl", "ps", "--json"]).stdout)["jobs"]
    assert {(job["submitter"], job["dvm"], job["rank_list"][0]["pid"]) for job in shown} == {
        (job.pid, None, pid) for job, pid in zip(jobs, pids)}
    assert b"no prun of yours" in prun.run(["ortectl", "ps", "--pid", 1]).stderr
    for job in jobs:
        job.communicate(b"\n", timeout=PATIENCE)
