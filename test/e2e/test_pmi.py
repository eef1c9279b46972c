"""The PMIx and PMI-1 servers, through plain clients."""
import re

import pytest
from clients import PMI_SHELL
from harness import SANITIZED, SIMULATED, lines, sh


def everyone(count):
    return sorted(f"{rank} of {count}" for rank in range(count))


@pytest.mark.parametrize("scene", ["collect", "direct", "early-get", "subsets"])
def test_pmix_exchanges_data(prun, pmix, layout, scene):
    assert lines(prun.ok(*layout(5), pmix, scene)) == everyone(5)


@pytest.mark.parametrize("scene", ["collect", "direct", "subsets"])
def test_pmix_exchanges_data_among_uneven_nodes(prun, pmix, scene):
    out = prun.ok(*SIMULATED, "--fanout", 2, "-H", "a:3,localhost:2,b,c:2,d", pmix, scene)
    assert lines(out) == everyone(9)


def test_large_values_travel_compressed(prun, pmix):
    result = prun(*SIMULATED, "--timing", "-H", "n[1-12]", pmix, "collect", 4000)
    assert lines(result.stdout) == everyone(12)
    assert int(re.search(rb"sent=(\d+)", result.stderr)[1]) < 12 * 12 * 4000 / 2


def test_megabyte_values(prun, pmix, remote):
    assert lines(prun.ok(*remote(3), pmix, "collect", 3000000)) == everyone(3)


@pytest.mark.parametrize("scene", [["get-from-the-gone", 0], ["get-from-the-gone", 1],
                                   ["fence-without-the-last"], ["fence-in-vain"]])
def test_no_request_waits_for_ever(prun, pmix, remote, scene):
    assert lines(prun.ok(*remote(3), pmix, *scene)) == everyone(3)


@pytest.mark.parametrize("hosts", [["-n", 3], [*SIMULATED, "-H", "a,b:2"]])
@pytest.mark.parametrize("delay", [0, 200])
def test_no_fence_waits_for_a_neighbour_that_has_left(prun, pmix, hosts, delay):
    assert lines(prun.ok(*hosts, pmix, "fence-without-the-last", delay)) == everyone(3)


def test_pmix_describes_the_job(prun, pmix):
    out = prun.ok(*SIMULATED, "-H", "w.1.test:2,w.2.test", "-n", 1, pmix, "describe", ":",
                  "-n", 2, pmix, "describe")
    assert lines(out)[3:] == [
        "rank 0 host w.1.test node 0 local 0/2 peers 0,1 app 0 next w.1.test",
        "rank 1 host w.1.test node 0 local 1/2 peers 0,1 app 1 next w.2.test",
        "rank 2 host w.2.test node 1 local 0/1 peers 2 app 1 next w.1.test"]


def test_abort_text_stays_on_its_line(prun, pmix, layout):
    assert r"out of\x0acheese; ending" in prun.refuses(*layout(2), pmix, "abort", 5, status=5)


def test_log_reaches_stderr(prun, pmix, layout):
    assert prun(*layout(2), pmix, "log").stderr == b"logged\nlogged\n"


@pytest.mark.heavy
def test_a_thousand_clients_on_one_node(prun, pmix):
    assert lines(prun.ok("-n", 1000, pmix, limit=100)) == everyone(1000)


@pytest.mark.heavy
def test_a_thousand_nodes(prun, pmix):
    count = 128 if SANITIZED else 1024  # that many sanitized daemons would not fit in memory
    assert lines(prun.ok(*SIMULATED, "-H", f"n[1-{count}]", pmix, limit=110)) == everyone(count)


def test_pmi1_keys_cross_the_barrier(prun, layout):
    script = PMI_SHELL + """
    for round in 1 2 3; do
        ask cmd=put $store key=k$round-$PMI_RANK value=a=b $round-$PMI_RANK
        ask cmd=barrier_in
        ask cmd=get $store key=k$round-$(( (PMI_RANK + 1) % PMI_SIZE )); echo "$reply"
    done
    ask cmd=finalize"""
    assert lines(prun.ok(*layout(4), *sh(script))) == [
        f"cmd=get_result rc=0 value=a=b {round}-{rank}" for round in (1, 2, 3) for rank in range(4)]


def test_pmi1_answers_at_once_what_it_does_not_have(prun):
    script = PMI_SHELL + """
    for request in "get $store key=PMI_process_mapping" "get $store key=none" \
            "get kvsname=other key=x" "lookup_name service=x"; do
        ask cmd=$request; [ $PMI_RANK != 0 ] || echo "$reply"
    done
    ask cmd=finalize"""
    assert prun.ok(*SIMULATED, "-H", "a:2,b:2,c", *sh(script)).decode().splitlines() == [
        "cmd=get_result rc=0 value=(vector,(0,2,2),(2,1,1))",
        "cmd=get_result rc=-1 msg=no_such_key", "cmd=get_result rc=-1 msg=no_such_key",
        "cmd=lookup_result rc=1 msg=no_such_name"]


@pytest.mark.parametrize("count, env, answer", [
    (3, {}, "rc=0 value=(vector,(0,2,1),(0,1,1))"),
    (220, {}, "rc=0 value=(vector,(0,2,1))"),
    (220, {"I_MPI_ROOT": "/opt/intel"}, "rc=-1 msg=no_such_key"),
])
def test_pmi1_mapping_is_cut_to_one_round_only_if_need_be(prun, count, env, answer):
    script = PMI_SHELL + 'ask cmd=get $store key=PMI_process_mapping; echo "$reply"'
    out = prun.ok(*SIMULATED, "-H", "a:110,b:110", "--map-by", "node", "-n", count,
                  *sh(f"[ $PMI_RANK = 0 ] || exit 0; {script}; ask cmd=finalize"), env=env)
    assert out.decode() == f"cmd=get_result {answer}\n"


def test_pmi1_barrier_does_not_wait_for_a_rank_that_has_left(prun, layout):
    script = PMI_SHELL + "[ $PMI_RANK = 1 ] || ask cmd=barrier_in; ask cmd=finalize"
    assert "barrier for one that has ended" in prun.refuses(*layout(3), *sh(script))


@pytest.mark.parametrize("request_, words", [
    ("echo cmd=init pmi_version=2 pmi_subversion=0", "PMI-2"),
    ("echo cmd=dance", 'no command "dance"'),
])
def test_pmi1_refuses_a_broken_client(prun, request_, words):
    assert words in prun.refuses("-n", 1, *sh(f"{request_} >&$PMI_FD; sleep 99"))
