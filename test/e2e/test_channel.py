"""Channels carry every byte in order, wake their sleepers, and report a peer that has gone."""
import os
import re
import subprocess

import pytest
from builds import shm_flags
from harness import PREFIX, SANITIZED, SIMULATED, SOURCE, lines

LIBRARY = PREFIX / "lib/liborted-shm.so"
CLIENTS = SOURCE / "test/clients"


def output_of(*command):
    return subprocess.check_output(command, text=True, timeout=60)


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    program = tmp_path_factory.mktemp("channel") / "channel_client"
    output_of("gcc", "-O1", CLIENTS / "channel_client.c", "-o", program, *shm_flags())
    return program


def on_cpus(count):
    return lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])


def test_vectors_are_gathered_and_scattered_and_the_rest_is_kept(prun, client):
    assert prun.ok("-n", 2, client, "vectors") == b"ne two\n"


def test_data_can_be_written_and_read_in_place(prun, client):
    assert prun.ok("-n", 2, client, "no-copy") == b"place\n"


def test_wrong_arguments_and_far_peers_are_refused(prun, client):
    out = prun.ok(*SIMULATED, "-H", "a:2,b:1", "-n", 2, client, "misuse", ":", "-n", 1, "true")
    assert out == b"refused\n" * 2


def test_data_waits_for_a_peer_that_opens_after_the_writer_has_ended(prun, client):
    assert prun.ok("-n", 2, client, "late") == b"100000\n"


def test_a_wait_sleeps_until_its_timeout_or_the_end_of_a_peer_that_never_opens(prun, client):
    assert prun.ok("-n", 2, client, "never") == b"Broken pipe\n"


def test_a_peer_killed_in_mid_write_leaves_only_whole_packets(prun, client):
    result = prun("--keep-going", "-n", 2, client, "killed")
    assert (result.returncode, result.stdout) == (137, b"65536\n")
    assert b"SIGKILL" in result.stderr and b"line" not in result.stderr


def test_a_scribbling_peer_causes_an_error(prun, client):
    assert prun.ok("-n", 2, client, "scribble") == b"Bad message\n"


def test_no_wake_up_is_lost_as_a_reader_falls_asleep(prun, client):
    assert prun.ok("-n", 2, client, "race") == b"301000\n" * 2


@pytest.mark.parametrize("cpus", [1, 2])
@pytest.mark.parametrize("scene, result", [("all-to-all", 7 * 2 << 20), ("token", 1000)])
def test_oversubscribed_ranks_make_progress(prun, client, cpus, scene, result):
    assert lines(prun.ok("-n", 8, client, scene, preexec_fn=on_cpus(cpus))) == [str(result)] * 8


def test_thread_sanitizer_finds_no_race(tmp_path):
    sources = ["opal/shmem/alarm.c", "opal/shmem/bell.c", "opal/shmem/ring.c",
               "orted/client/channel.c", "orted/client/wait.c", "test/clients/channel_threads.c"]
    output_of("gcc", "-D_GNU_SOURCE", "-O1", "-g", "-fsanitize=thread", "-fno-builtin",
              f"-I{SOURCE}", f"-I{SOURCE}/orted/include", "-o", tmp_path / "threads",
              *(SOURCE / source for source in sources))
    # Its shadow memory does not fit among the random addresses of newer kernels.
    assert output_of("setarch", "-R", tmp_path / "threads") == f"moved {20 << 20} each way\n"


def test_the_library_exports_what_the_header_and_the_manual_name():
    exported = set(output_of("nm", "-D", "--defined-only", "-j", LIBRARY).split())
    header = (PREFIX / "include/orted/shm.h").read_text()
    manual = (PREFIX / "share/man/man3/orted-shm.3").read_text()
    assert exported == set(re.findall(r"\b(orted_\w+)\(", header))
    assert exported == set(re.findall(r"\\fB(orted_\w+)\\fP\(", manual))


@pytest.mark.skipif(SANITIZED, reason="the sanitizers bring libraries of their own")
def test_the_library_needs_only_libc_and_neither_prints_nor_aborts():
    assert re.findall(r"NEEDED +(\S+)", output_of("objdump", "-p", LIBRARY)) == ["libc.so.6"]
    imported = output_of("nm", "-D", "--undefined-only", "-j", LIBRARY)
    assert re.findall(r"^(?:abort|_?exit|__assert_fail|perror|f?puts|std(?:out|err))\b", imported,
                      re.M) == []


@pytest.mark.parametrize("mpi_name", ["openmpi4", "openmpi5", "mpich4", "mpich5"])
def test_the_example_works_beside_every_mpi(prun, build_mpi, mpi_name):
    if SANITIZED and mpi_name == "mpich5":
        pytest.skip("MPICH 5's own MPI_Init reads past a buffer")
    program = build_mpi(mpi_name, "beside_mpi", "contrib/examples", shm_flags())
    out = prun.ok("-n", 3, program, env={"LSAN_OPTIONS": "detect_leaks=0"})
    assert lines(out) == [f"rank {rank} tells rank 0 that their node adds up to 3"
                          for rank in (1, 2)]
