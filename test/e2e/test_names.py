"""The name service, through MPI, PMIx and PMI-1."""
from itertools import product

import pytest
from clients import PMI_SHELL
from harness import LAYOUTS, PATIENCE, SIMULATED, lines, sh


@pytest.mark.parametrize("library, layout", [
    *product(["openmpi4", "openmpi5", "mpich4", "mpich5"], LAYOUTS),
    ("mvapich", "here"), ("intelmpi", "here")], indirect=["layout"])
def test_mpi_publishes_and_looks_up(prun, build_mpi, layout, library):
    out = prun.ok(*layout(3), build_mpi(library, "mpi_names"))
    assert out == 3 * b"tag#0$port=7$ then nothing\n"


@pytest.mark.parametrize("scene", ["wait-for-names", "wait-in-vain", "read-once", "own-names",
                                   "name-ends-with-rank", "leave-while-waiting"])
def test_pmix_names(prun, pmix_services, layout, scene):
    assert prun.ok(*layout(3), pmix_services, scene) == 3 * b"ok\n"


def test_a_name_is_seen_only_within_its_range(prun, pmix_services):
    assert prun.ok(*SIMULATED, "-H", "a:2,b", pmix_services, "ranges") == 3 * b"ok\n"


def test_names_pass_between_the_jobs_of_a_dvm(prun, dvm, pmix_services):
    dvm.start(*SIMULATED, "-H", "a,b")
    waiting = prun.start("-n", 1, pmix_services, "inherit-names")
    assert prun.ok("-n", 1, pmix_services, "leave-names") == b"ok\n"
    assert waiting.communicate(timeout=PATIENCE) == (b"ok\n", b"")
    for scene in "inherit-names", "leave-names":
        assert prun.ok("-n", 1, pmix_services, scene) == b"ok\n"


def test_pmi1_and_pmix_share_their_names(prun, pmix_services, layout):
    script = PMI_SHELL + """
    ask cmd=publish_name service=question port=why; echo "$reply"
    ask cmd=publish_name service=question port=how; echo "$reply"
    until ask cmd=lookup_name service=answer; [ "${reply#*rc=0}" != "$reply" ]; do sleep 0.01; done
    echo "$reply"
    for service in words number; do ask cmd=lookup_name service=$service; echo "$reply"; done
    ask cmd=publish_name service=x; echo "$reply"
    ask cmd=finalize"""
    out = prun.ok(*layout(2)[:-1], 1, *sh(script), ":", "-n", 1, pmix_services, "answer-pmi1")
    assert lines(out) == sorted([
        "cmd=publish_result rc=0", "cmd=publish_result rc=1 msg=name_is_taken",
        "cmd=lookup_result rc=0 port=because", "cmd=lookup_result rc=1 msg=not_a_port",
        "cmd=lookup_result rc=1 msg=not_a_port", "cmd=publish_result rc=1 msg=bad_service_or_port",
        "ok"])
