"""PMIx groups and process sets, and the MPI Sessions that rest on them."""
import subprocess

import pytest
from harness import SIMULATED, lines

HAS_GROUPS = subprocess.run(["pkg-config", "--atleast-version=4.2.4", "pmix"]).returncode == 0
needs_groups = pytest.mark.skipif(not HAS_GROUPS, reason="needs OpenPMIx 4.2.4 or later")
BUILT_IN = "sets mpi://WORLD mpi://SELF mpix://SHARED"


@pytest.fixture
def sessions(build_mpi):
    return build_mpi("openmpi5", "mpi_sessions")


def sums(out):
    return [line for line in lines(out) if not line.startswith("sets")]


def members(name, count):
    return [f"{name} {rank} of {count} sum {sum(range(count))}" for rank in range(count)]


@needs_groups
def test_open_mpi_makes_communicators_from_a_session(prun, sessions, layout):
    assert sums(prun.ok(*layout(4), sessions, "mpi://WORLD")) == members("mpi://WORLD", 4)


def test_mpich_makes_communicators_from_a_session(prun, build_mpi, layout):
    out = prun.ok(*layout(3), build_mpi("mpich5", "mpi_sessions"), "mpi://WORLD")
    assert sums(out) == members("mpi://WORLD", 3)


@needs_groups
def test_each_node_makes_its_own_communicator(prun, sessions):
    out = prun.ok(*SIMULATED, "-H", "a:2,b:3", sessions, "mpix://SHARED", "mpi://WORLD")
    assert sums(out) == sorted(members("mpix://SHARED", 2) + members("mpix://SHARED", 3) +
                               members("mpi://WORLD", 5))


@needs_groups
@pytest.mark.parametrize("scene", ["groups", "group-without-the-last"])
def test_pmix_groups(prun, pmix_services, remote, scene):
    assert prun.ok(*remote(4), pmix_services, scene) == 4 * b"ok\n"


@pytest.mark.skipif(HAS_GROUPS, reason="needs OpenPMIx before 4.2.4")
def test_an_old_library_is_named_as_the_obstacle(prun, sessions, layout):
    result = prun(*layout(3), sessions, "mpi://WORLD")
    assert result.returncode != 0
    assert b"need orted built with OpenPMIx 4.2.4 or later" in result.stderr


def test_a_session_lists_the_process_sets(prun, sessions, layout):
    assert lines(prun.ok(*layout(2), sessions)) == 2 * [BUILT_IN]


def test_queries_are_answered_or_refused_at_once(prun, pmix_services, layout):
    out = prun.ok(*layout(2)[:-1], 1, "--pset", "sea", pmix_services, "queries", ":",
                  "-n", 1, "--pset", "air", pmix_services, "queries")
    assert out == 2 * b"ok\n"


def test_a_set_needs_a_name_that_fits_in_a_list(prun):
    assert "comma" in prun.refuses("--pset", "a,b", "true")
