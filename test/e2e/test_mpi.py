"""Unmodified programs of every MPI run, and end, as they should."""
import os
import re
import signal
import time

import pytest
from clients import greetings
from harness import ROUNDS, SANITIZED, SIMULATED, lines, read_lines, sh, wait_until


def test_ranks_find_each_other(prun, every_mpi):
    assert lines(prun.ok("-n", 3, every_mpi)) == greetings(3)


def test_ranks_find_each_other_through_a_shell(prun, mpi):
    assert lines(prun.ok("-n", 3, *sh(f"{mpi}; :"))) == greetings(3)


def test_ranks_find_each_other_across_nodes(prun, mpi, remote):
    assert lines(prun.ok(*remote(4), mpi)) == greetings(4)


# MPICH 4.0 shuts the socket down for good.
@pytest.mark.parametrize("mpi", ["openmpi4", "openmpi5", "mpich5"], indirect=True)
def test_a_script_can_run_two_programs_in_turn(prun, mpi):
    assert lines(prun.ok("-n", 2, *sh(f"{mpi} && {mpi}"))) == sorted(2 * greetings(2))


def test_a_job_can_run_inside_another(prun, mpi):
    assert lines(prun.ok("-n", 1, "prun", "-n", 3, mpi)) == greetings(3)


def test_a_slurm_allocation_does_not_make_singletons(prun, every_mpi):
    env = {"SLURM_JOBID": "7", "SLURM_JOB_ID": "7", "SLURM_NODELIST": "localhost",
           "SLURM_TASKS_PER_NODE": "2", "SLURM_PROCID": "0", "PBS_JOBID": "8"}
    assert lines(prun.ok(every_mpi, env=env)) == greetings(2)


def test_mpi_knows_programs_nodes_and_universe(prun, every_mpi):
    out = prun.ok(*SIMULATED, "-H", "a:2,b:3", "-n", 1, every_mpi, "describe", ":",
                  "-n", 2, every_mpi, "describe")
    assert [line for line in lines(out) if line.startswith("rank")] == [
        "rank 0 app 0 node 2 universe 5", "rank 1 app 1 node 2 universe 5",
        "rank 2 app 1 node 1 universe 5"]


def test_mpi_knows_its_node_when_ranks_are_dealt_in_turn(prun, every_mpi):
    out = prun.ok(*SIMULATED, "-H", "a:2,b:1", "--map-by", "node", every_mpi, "describe")
    assert re.findall(r"node (\d)", "".join(lines(out))) == ["2", "1", "2"]


def test_mpi4py(prun, mpi4py):
    script = "from mpi4py import MPI; c = MPI.COMM_WORLD; print(c.rank, c.size, c.allreduce(1))"
    assert lines(prun.ok("-n", 3, "/usr/bin/python3", "-c", script)) == ["0 3 3", "1 3 3", "2 3 3"]


def test_exit_is_never_a_race(prun, build_mpi):
    program = build_mpi("openmpi4")
    for _ in range(ROUNDS):
        out = prun.ok("-n", 16, program, "time-exit")
        returned = time.clock_gettime(time.CLOCK_MONOTONIC)
        shown = lines(out)
        assert shown[:16] == greetings(16) and len(shown) == 32
        last_exit = max(float(line.split()[-1]) for line in shown[16:])
        assert returned - last_exit < (5 if SANITIZED else 1)


def test_exit_code_after_init_is_never_lost(prun, mpi):
    for _ in range(ROUNDS):
        assert prun("-n", 2, mpi, "all-exit", 3).returncode == 3


@pytest.mark.parametrize("scene, status, words", [
    (["one-crashes"], 139, "was killed by SIGSEGV"),
    (["one-aborts", 7], 7, "aborted the job with code 7"),
    (["one-aborts", 256], 1, "aborted the job with code 256"),
    (["one-aborts", 0], 1, "aborted the job with code 0"),
    (["one-exits", 0], 1, "without calling MPI_Finalize"),
])
def test_first_failure_decides(prun, every_mpi, scene, status, words):
    result = prun("-n", 3, every_mpi, *scene)
    assert result.returncode == status
    [message] = re.findall(r"^prun: .*", result.stderr.decode(), re.MULTILINE)
    assert re.match(r"prun: rank 1 \(pid \d+ on \S+\)", message) and words in message


def test_abort_crosses_nodes(prun, mpi, remote):
    result = prun(*remote(3), mpi, "one-aborts", 9)
    assert result.returncode == 9 and b"on n2) aborted" in result.stderr


def test_open_mpi_5_gets_its_message_out(prun, build_mpi):
    assert b"MPI_ABORT was invoked" in prun("-n", 2, build_mpi("openmpi5"), "one-aborts", 2).stderr


@pytest.mark.parametrize("options", [[], ["--keep-going"], [*SIMULATED, "-H", "a,b"]])
def test_a_rank_that_never_inits_is_named(prun, every_mpi, options):
    result = prun(*options, "--grace", 99, "-n", 2, *sh(f'[ $PMI_RANK = 1 ] || exec {every_mpi}'))
    assert result.returncode != 0
    assert re.search(rb"prun: .*rank 1 .*without calling MPI_Init", result.stderr)


def test_ranks_may_all_skip_finalize(prun, mpi):
    assert prun("-n", 1, mpi, "all-exit", 0).returncode == 0


# Debian's MPICH 4 is built without dynamic processes.
@pytest.mark.parametrize("mpi", ["openmpi4", "openmpi5", "mpich5"], indirect=True)
def test_a_parent_does_not_wait_for_a_child_without_mpi(prun, mpi):
    result = prun("-n", 1, mpi, "spawn")
    assert result.returncode == 1
    assert b"prun: rank 0 of a spawned job exited without calling MPI_Init" in result.stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_segment_outlives_a_killed_job(prun, every_mpi, ending):
    before = os.listdir("/dev/shm")
    job = prun.start("-n", 2, every_mpi, "wait")
    read_lines(job, 2)
    job.send_signal(ending)
    wait_until(lambda: not prun.processes())
    assert os.listdir("/dev/shm") == before


def test_runs_in_a_bare_container(prun, build_mpi, as_root):
    env = {"HOME": None, "PATH": "/nowhere", "TMPDIR": None, "OMPI_ALLOW_RUN_AS_ROOT": "1",
           "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    for name in "openmpi4", "mpich4":
        out = prun.ok("--allow-run-as-root", "-n", 2, build_mpi(name), env=env)
        assert lines(out) == greetings(2)


@pytest.mark.parametrize("mpi", ["openmpi4", "openmpi5", "mpich5"], indirect=True)
def test_a_rank_that_skips_the_second_program_is_named(prun, mpi):
    result = prun("-n", 2, *sh(f"{mpi}; [ $PMI_RANK = 1 ] || {mpi}"))
    assert result.returncode != 0
    assert re.search(rb"prun: .*rank 1 .*without calling MPI_Init again", result.stderr)


def test_inherited_choices_of_pmix_break_nothing(prun, mpi):
    env = {"PMIX_MCA_psec": "munge", "PMIX_MCA_gds": "ds21"}
    assert lines(prun.ok("-n", 2, mpi, env=env)) == greetings(2)
