"""Jobs start other jobs, and connect to them."""
import os
from collections import Counter

import pytest
from harness import PATIENCE, PIPE, SIMULATED, lines, read_lines, scaled, sh, wait_until

HERE = ["-H", "localhost:4"]
APART = [*SIMULATED, "-H", "a:2,b:2", "--map-by", "node"]


@pytest.fixture(params=["openmpi4", "openmpi5", "mpich5"])
def program(request, build_mpi):
    """Debian's MPICH 4 is built without dynamic processes."""
    return build_mpi(request.param, "mpi_spawn")


@pytest.mark.parametrize("hosts", [HERE, APART])
def test_children_join_their_parents_and_prun_waits_for_them(prun, program, hosts):
    shown = [line.split(" on ")[0] for line in lines(prun.ok(*hosts, "-n", 2, program, "late"))]
    assert shown == ["child late 0 of 4", "child late 1 of 4", "parent 4"]


@pytest.mark.parametrize("program", ["mvapich", "intelmpi"], indirect=True)
def test_mpichs_derivatives_spawn_too(prun, program):
    assert lines(prun.ok(*SIMULATED, "-H", "a:1,b:*", "-n", 1, program, "late", 1, "b")) == [
        "child late 0 of 3 on b", "child late 1 of 3 on b", "parent 3"]


def test_several_programs_start_on_the_host_that_is_named(prun, program):
    assert lines(prun.ok(*SIMULATED, "-H", "a:1,b:*", "-n", 1, program, "multiple", 1, "b")) == [
        "child a b 0 of 4 on b", "child c 1 of 4 on b", "child c 2 of 4 on b", "parent 4"]


@pytest.mark.parametrize("hosts", [HERE, APART])
def test_many_rounds_need_no_more_descriptors(prun, program, hosts):
    result = prun.run(["prlimit", "--nofile=256", "prun", *hosts, "-n", 2, program, "rounds", 15],
                      limit=90)
    assert (result.returncode, result.stdout) == (0, b"parent 60\n")


@pytest.mark.timeout(scaled(120, 1500))
def test_spawns_without_a_free_slot_leave_no_descriptor(prun, build_mpi):
    program = build_mpi("openmpi4", "mpi_spawn")
    count = scaled(8, 1000)
    job = prun.spawn(["prlimit", "--nofile=256", "prun", "-H", "localhost:2", "-n", 1, *sh(
        f"for n in 1 {count}; do {program} rounds $n; echo $PPID; read line; done")], stdin=PIPE)
    table = f"/proc/{read_lines(job, 2)[1]}/fd"
    at_first = len(os.listdir(table))
    job.stdin.write(b"\n")
    job.stdin.flush()
    assert read_lines(job, 2)[0] == f"parent {3 * count}"
    wait_until(lambda: len(os.listdir(table)) <= at_first)
    assert job.communicate(b"\n", timeout=PATIENCE) == (b"", b"")


@pytest.mark.parametrize("mode, status, words", [("fail", 9, b"exited with 9"),
                                                 ("missing", 127, b"/no/such/program")])
def test_a_failed_child_ends_its_parent(prun, program, mode, status, words):
    result = prun("-n", 1, program, mode)
    assert result.returncode == status and words in result.stderr


def test_an_impossible_spawn_fails_and_says_why(prun, program):
    result = prun("-n", 1, program, "late", 1, "elsewhere")
    assert result.returncode != 0 and b"elsewhere is not among the hosts" in result.stderr


@pytest.mark.parametrize("program", ["openmpi4", "openmpi5", "mpich5", "mvapich", "intelmpi"],
                         indirect=True)
def test_a_parent_can_go_on_after_an_impossible_spawn(prun, program):
    result = prun("-n", 1, program, "in-vain")
    assert (result.returncode, result.stdout) == (0, b"parent 0\n"), result.stderr
    assert b"elsewhere is not among the hosts" in result.stderr


def test_a_child_adds_to_its_parents_output_file(prun, program, tmp_path):
    prun.ok("--outfile-pattern", "out", "-n", 1, program, "late", 2)
    assert len(lines((tmp_path / "out").read_bytes())) == 5


@pytest.mark.parametrize("second", ["a:2", "b:2", "a,b"])
def test_jobs_of_a_dvm_spawn_connect_and_accept(prun, dvm, program, second):
    prun.env["UCX_TLS"] = "tcp,self"  # or MPICH's address is too long for a port's name
    prun.env["UCX_LOG_LEVEL"] = "error"
    dvm.start(*SIMULATED, "-H", "a:4,b:2")
    server = prun.start("-H", "a:2", program, "accept")
    assert read_lines(server, 1) == ["open"]
    assert prun.ok("-H", second, program, "connect") == b"parent 4\n"
    assert (server.wait(PATIENCE), server.stdout.read()) == (0, b"parent 4\n")
    assert prun.ok("-H", "a:4", program, "rounds", 2) == b"parent 12\n"


@pytest.mark.parametrize("hosts", [HERE, APART])
def test_mpi4py_futures(prun, tmp_path, hosts, mpi4py):
    (tmp_path / "pool.py").write_text("""from mpi4py.futures import MPIPoolExecutor
if __name__ == "__main__":
    with MPIPoolExecutor(3) as pool:
        print(sum(pool.map(abs, range(-9, 0))))
""")
    assert prun.ok(*hosts, "-n", 1, "/usr/bin/python3", "pool.py") == b"45\n"


def test_the_time_limit_holds_for_children_too(prun, program):
    assert prun("--timeout", 1, "-n", 1, program, "rounds", 100000).returncode == 124


def test_keep_going_does_not_wait_for_a_child_that_never_joined(prun, program):
    assert prun("--keep-going", "-n", 1, program, "shell:exit 3").returncode == 3


def test_the_lines_of_parent_and_child_stay_whole(prun, program):
    flood = "yes $(printf %036d {}) | head -n 300000"
    child = f"shell:{program} rounds; {flood.format(1)}"
    parent = f'"$@" >/dev/null; {flood.format(2)}'
    job = prun.start("-n", 1, "sh", "-c", parent, "-", program, child)
    assert Counter(job.communicate(timeout=PATIENCE)[0].split()) == {
        b"%036d" % 1: 600000, b"%036d" % 2: 300000}


def test_a_childs_stalled_reader_does_not_outlast_the_time_limit(prun, program):
    job = prun.start("--timeout", 2, "--grace", 0.1, "-n", 1, program,
                     f"shell:{program} rounds; yes")
    assert job.wait(PATIENCE) == 124


def test_a_child_that_is_larger_than_the_allocation_is_refused(prun, program):
    result = prun("-H", "localhost:1", program, "late")
    assert result.returncode != 0 and b"2 ranks need as many slots, but -H gives 1" in result.stderr
    assert b"parent 3" in prun.ok("-H", "localhost:1", "--oversubscribe", program, "late")


def test_a_child_is_reached_on_a_host_with_both_kinds_of_address(prun, program, as_root):
    network = """ip link set lo up; ip link add v0 up type veth peer name v1; ip link set v1 up
        ip address add 10.9.0.1/24 dev v0; ip address add fd09::1/64 dev v0 nodad; exec "$@" """
    result = prun.run(["unshare", "--net", "sh", "-ec", network, "-", "prun", "-n", 2, program,
                       "rounds", 1])
    assert (result.returncode, result.stdout) == (0, b"parent 4\n")


def test_a_child_that_passes_a_limit_is_told_from_its_parent(prun, program):
    result = prun("--limit", "file=1gb", "-n", 1, program, "shell:exec truncate -s 2G big")
    assert result.returncode == 124 and b"a spawned job passed its file limit" in result.stderr


def test_a_time_limit_shows_the_ranks_of_children_too(prun, build_mpi):
    result = prun("--timeout", 3, "--get-stack-traces", "-n", 1, build_mpi("openmpi4", "mpi_spawn"),
                  "shell:exec sleep 99", limit=60)
    child = result.stderr.partition(b"prun: it has spawned job 2; sleeping: ranks 0-1\n")[2]
    assert result.returncode == 124 and b"nanosleep" in child
