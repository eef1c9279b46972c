"""PMIx events, and the jobs that outlive a rank or a node by them."""
import pytest
from harness import PATIENCE, SIMULATED, lines, read_lines


@pytest.fixture
def ulfm(build_mpi):
    return build_mpi("openmpi5", "mpi_ulfm")


def survivors(*ranks):
    return [f"{rank} of {len(ranks)} sum {sum(ranks)}" for rank in ranks]


@pytest.mark.parametrize("scene", ["event-for-all", "event-for-one"])
def test_an_event_reaches_its_range_once(prun, pmix_services, layout, scene):
    assert prun.ok(*layout(5), pmix_services, scene) == 5 * b"ok\n"


def test_clients_hear_who_died(prun, pmix_services, layout):
    result = prun(*layout(4), "--with-ft", "ulfm", pmix_services, "death")
    assert (result.returncode, result.stdout) == (137, 3 * b"ok\n")


def test_survivors_of_a_rank_shrink_and_finalize(prun, ulfm, layout):
    result = prun(*layout(4), "--with-ft", "ulfm", ulfm, "kill", 1)
    assert (result.returncode, lines(result.stdout)) == (137, survivors(0, 2, 3))
    assert b"prun: rank 1 " in result.stderr


@pytest.mark.parametrize("how, ranks, status, left", [
    ("kill", [3], 137, [0, 1, 2]),
    ("exit", [0, 2], 3, [1, 3]),
    ("kill", [2, 3], 137, [0, 1]),
    ("node", [2], 125, [0, 1]),
    ("node", [0], 125, [2, 3]),
])
def test_survivors_on_two_nodes(prun, ulfm, how, ranks, status, left):
    result = prun(*SIMULATED, "-H", "a:2,b:2", "--with-ft=ulfm", ulfm, how, *ranks)
    assert (result.returncode, lines(result.stdout)) == (status, survivors(*left))


def test_survivors_of_a_node_deep_in_the_tree(prun, ulfm):
    result = prun(*SIMULATED, "--fanout", 1, "-H", "a,b,c,d", "--with-ft", "ulfm", ulfm, "node", 2)
    assert (result.returncode, lines(result.stdout)) == (125, survivors(0, 1))


def test_a_death_is_no_news_to_another_job(prun, dvm, ulfm, build_mpi):
    dvm.start(*SIMULATED, "-H", "a:3,b:3")
    bystander = prun.start("-n", 2, "--map-by", "node", build_mpi("openmpi4"), "wait")
    read_lines(bystander, 2)
    result = prun("-n", 4, "--with-ft", "ulfm", ulfm, "kill", 1)
    assert (result.returncode, lines(result.stdout)) == (137, survivors(0, 2, 3))
    bystander.terminate()
    assert bystander.wait(PATIENCE) == 143


def test_writing_to_a_dead_peer_kills_no_survivor(prun):
    assert prun.ok("-n", 1, "--with-ft", "ulfm", "grep", "SigBlk", "/proc/self/status") == (
        b"SigBlk:\t0000000000001000\n")


def test_a_job_without_a_fault_succeeds(prun, ulfm):
    assert lines(prun.ok("-n", 2, "--with-ft", "ulfm", ulfm, "kill")) == survivors(0, 1)


def test_without_the_option_a_death_ends_the_job(prun, ulfm):
    result = prun("-n", 3, "--with-ft", "no", ulfm, "kill", 1)
    assert (result.returncode, result.stdout) == (137, b"")


def test_an_unknown_kind_of_tolerance_is_refused(prun):
    assert "ulfm or no" in prun.refuses("--with-ft", "magic", "true")
