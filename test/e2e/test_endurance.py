"""A DVM's daemons do not grow with the PMIx jobs that they have run."""
import re
import statistics
import time

import pytest
from harness import SANITIZED, SIMULATED, lines, read_proc, sh, wait_until

ROUNDS = 5
UNTIL_DEREGISTERED = 0.7


def sizes(prun):
    """The bytes of each process that serves PMIx."""
    return {pid: 1024 * int(re.search(rb"RssAnon:\s+(\d+)", read_proc(pid, "status"))[1])
            for pid in prun.processes() if b"pmi_pmix.so" in read_proc(pid, "maps")}


@pytest.fixture
def growth(prun, pmix, tmp_path):
    """The bytes for each job by which a daemon grows, while another PMIx job stays connected."""
    if SANITIZED:
        pytest.skip("ASan holds freed memory back")

    def measure(hosts, job, count, status=0):
        assert prun.run(["ortectl", "start", *hosts]).returncode == 0
        prun.env["ORTED_DVM"] = "default"
        # Rank 1 is no client, so rank 0 never leaves its fence.
        staying = prun.start("-n", 1, pmix, ":", "-n", 1, "sleep", 100)
        wait_until(lambda: sizes(prun))
        (tmp_path / "jobs").write_text(f"{job}\n" * count)
        history = []
        for _ in range(ROUNDS + 1):
            assert prun("--batch", "jobs").returncode == status
            time.sleep(UNTIL_DEREGISTERED)
            history.append(sizes(prun))
        assert staying.poll() is None
        # The heap also jumps whenever more jobs overlap than ever before.
        return max(statistics.median_low(after[pid] - before[pid]
                                         for before, after in zip(history, history[1:]))
                   for pid in history[0]) / count

    yield measure
    prun.run(["ortectl", "stop"])


def test_ended_jobs_are_forgotten(growth, pmix):
    assert growth(["-H", "localhost:6"], f"-n 2 {pmix}", 40) < 1000


def test_so_are_those_whose_ranks_were_killed(growth, pmix):
    assert growth(["-H", "localhost:6"], f"-n 2 {pmix} abort 3", 60, status=1) < 1000


def test_the_data_of_a_fence_between_nodes_is_freed(growth, pmix):
    job = f"-n 2 -H b,c {pmix} collect 100000"
    assert growth([*SIMULATED, "-H", "a:2,b:1,c:1"], job, 10) < 30000


def test_what_spawned_jobs_learn_of_each_other_is_freed(growth, build_mpi):
    job = f"-n 2 {build_mpi('openmpi4', 'mpi_spawn')} rounds"
    assert growth(["-H", "localhost:6"], job, 4) < 15000


def test_a_refused_client_does_no_harm(prun, pmix):
    poisoned_heap = {"MALLOC_PERTURB_": "85", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    assert prun.run(["ortectl", "start", "-H", "localhost:2"], env=poisoned_heap).returncode == 0
    prun.env["ORTED_DVM"] = "default"
    refused = f"PMIX_MCA_psec=none PMIX_SECURITY_MODE=none {pmix}"
    assert len(lines(prun("-n", 2, *sh(f"{refused} || {pmix}")).stdout)) == 2
    time.sleep(UNTIL_DEREGISTERED)
    assert lines(prun.ok("-n", 2, pmix)) == ["0 of 2", "1 of 2"]
    assert prun.run(["ortectl", "stop"]).returncode == 0
