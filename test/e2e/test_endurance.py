"""A DVM's daemons do not grow with the jobs that they have run."""
import os
import re
import statistics
import time
from pathlib import Path

import pytest
from harness import (PATIENCE, SANITIZED, SIMULATED, lines, read_lines, read_proc, scaled, sh,
                     wait_until)

STRETCHES = 5
UNTIL_DEREGISTERED = 0.7


def size_of(pid):
    return 1024 * int(re.search(rb"RssAnon:\s+(\d+)", read_proc(pid, "status"))[1])


def sizes(prun):
    """The bytes of each process that serves PMIx."""
    return {pid: size_of(pid) for pid in prun.processes()
            if b"pmi_pmix.so" in read_proc(pid, "maps")}


@pytest.fixture
def growth(prun, dvm, pmix, tmp_path):
    """The bytes for each job by which a daemon grows, while another PMIx job stays connected."""
    if SANITIZED:
        pytest.skip("ASan holds freed memory back")

    def measure(hosts, job, count, status=0):
        dvm.start(*hosts)
        # Rank 1 is no client, so rank 0 never leaves its fence.
        staying = prun.start("-n", 1, pmix, ":", "-n", 1, "sleep", 100)
        wait_until(lambda: sizes(prun))
        (tmp_path / "jobs").write_text(f"{job}\n" * count)
        history = []
        for _ in range(STRETCHES):
            assert prun("--batch", "jobs").returncode == status
            time.sleep(UNTIL_DEREGISTERED)
            history.append(sizes(prun))
        assert staying.poll() is None
        dvm.stop()
        staying.wait(PATIENCE)
        # The heap also jumps whenever more jobs overlap than ever before.
        return max(statistics.median_low(after[pid] - before[pid]
                                         for before, after in zip(history, history[1:]))
                   for pid in history[0]) / count

    return measure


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


@pytest.mark.timeout(scaled(120, 1500))
def test_a_stream_of_jobs_costs_the_same_at_its_end(prun, dvm, tmp_path):
    count = scaled(200, 70000 // STRETCHES)
    (tmp_path / "jobs").write_text("-n 1 true\n" * count)
    root = dvm.start("-H", "localhost:2")
    folder = Path(prun.ok("-n", 1, "printenv", "PMIX_SERVER_TMPDIR").decode().strip())

    def holdings():
        return len(os.listdir(f"/proc/{root}/fd")) + len(os.listdir(folder))

    def cpu_time():
        return int(read_proc(root, "schedstat").split()[0])

    held, sizes, costs = holdings(), [], []
    for _ in range(STRETCHES):
        before = cpu_time()
        prun.ok("--quiet", "--batch", "jobs", limit=scaled(60, 600))
        sizes.append(size_of(root))
        costs.append(cpu_time() - before)
    wait_until(lambda: holdings() <= held)
    assert SANITIZED or sizes[-1] - sizes[0] < 256 << 10
    # Its CPU time, since the rate depends on what else runs.
    assert costs[-1] < 2 * costs[0]


def test_a_refused_client_does_no_harm(prun, dvm, pmix):
    poisoned_heap = {"MALLOC_PERTURB_": "85", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    dvm.start("-H", "localhost:2", env=poisoned_heap)
    refused = f"PMIX_MCA_psec=none PMIX_SECURITY_MODE=none {pmix}"
    assert len(lines(prun("-n", 2, *sh(f"{refused} || {pmix}")).stdout)) == 2
    time.sleep(UNTIL_DEREGISTERED)
    assert lines(prun.ok("-n", 2, pmix)) == ["0 of 2", "1 of 2"]
    dvm.stop()


@pytest.mark.skipif(SANITIZED, reason="ASan holds freed memory back")
def test_tools_that_have_left_are_forgotten(prun, pmix_tool):
    job = prun.start("-n", 1, *sh("echo; sleep 100"))
    read_lines(job, 1)
    history = []
    for _ in range(2):
        assert all(prun.run([pmix_tool, job.pid, "table"]).returncode == 0 for _ in range(30))
        history.append(sum(sizes(prun).values()))
    assert history[1] - history[0] < 30 * 10_000
    job.terminate()
    job.wait(PATIENCE)
