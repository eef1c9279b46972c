"""The daemon hands out shared memory to the ranks of a job, and takes it back."""
import json
import os
import signal
from pathlib import Path

import pytest
from dvms import release
from harness import PATIENCE, PIPE, SIMULATED, lines, read_lines, read_proc, sh, wait_until

MB = 1 << 20


@pytest.fixture(scope="session")
def client(build_shm):
    return build_shm("shm_segments")


def results(output):
    return [line.split()[1] for line in output.decode().splitlines()]


def listed(prun, *fields):
    shown = json.loads(prun.run(["ortectl", "segments", "--json"]).stdout)["segments"]
    return sorted(tuple(segment[field] for field in fields) for segment in shown)


@pytest.mark.parametrize("backing", ["memfd", "posix"])
def test_the_ranks_of_a_node_share_a_segment_by_its_name(prun, client, backing):
    out = prun.ok("--shmem", backing, *SIMULATED, "-H", "a:3,b:3", client,
                  "attach,x,100", "count,3",
                  "attach,y,5000", "count,3")
    assert lines(out) == 12 * ["attach 0"] + 12 * ["count 3"]


def test_jobs_do_not_share_their_names_and_a_dvm_keeps_nothing(prun, dvm, client):
    root = dvm.start("-H", "localhost:4")
    jobs = [prun.start("-n", 1, client, f"attach,x,{size}", "count,1", "hold", "die", stdin=PIPE)
            for size in (64, 128)]
    assert [read_lines(job, 2) for job in jobs] == 2 * [["attach 0", "count 1"]]
    assert listed(prun, "name", "size", "submitter") == [("x", 64, jobs[0].pid),
                                                         ("x", 128, jobs[1].pid)]
    for job in jobs:
        job.communicate(b"\n", timeout=PATIENCE)
    assert not any("memfd" in os.path.realpath(fd) for fd in Path(f"/proc/{root}/fd").iterdir())


def test_a_segment_goes_with_its_last_user_even_a_killed_one(prun, client):
    job = prun.start("--keep-going", "--stdin", "all", "-n", 2, client,
                     "attach,both,4096", "count,2",
                     "1:attach,own\033,8192", "hold", "1:die", "hold", "detach", "hold", stdin=PIPE)
    read_lines(job, 5)
    assert listed(prun, "name", "users") == [("both", 2), ("own\033", 1)]
    table = prun.run(["ortectl", "segments"]).stdout
    assert b"8.0 KiB" in table and b"own\\x1b" in table
    for left in [("both", 1)], []:
        job.stdin.write(b"\n")
        job.stdin.flush()
        wait_until(lambda: listed(prun, "name", "users") == left)
    job.communicate(b"\n", timeout=PATIENCE)


def test_closing_the_library_detaches_its_segments(prun, client):
    steps = "attach,x,4096 attach,y,8192 hold close hold"
    job = prun.start("-n", 1, *sh(f"echo $$; exec {client} {steps}"), stdin=PIPE)
    rank = int(read_lines(job, 3)[0])
    assert listed(prun, "name") == [("x",), ("y",)] and b"memfd:" in read_proc(rank, "maps")
    job.stdin.write(b"\n")
    job.stdin.flush()
    assert read_lines(job, 2) == ["hold 0", "close 0"]
    wait_until(lambda: listed(prun, "name") == [])
    assert job.poll() is None and b"memfd:" not in read_proc(rank, "maps")
    assert release(job) == 0


def test_a_name_that_was_given_up_starts_as_zeroes(prun, client):
    steps = ["attach,x,64", "count,1", "detach", "detach", "attach,x,128", "count,1"]
    assert results(prun.ok("-n", 1, client, *steps)) == ["0", "1", "0", "EINVAL", "0", "1"]


@pytest.mark.parametrize("step, error", [
    ("attach,x,4097", "EINVAL"), ("attach,x,4096,0", "EINVAL"), ("attach,x,4096,-1,1", "EINVAL"),
    ("attach,y,0", "EINVAL"), ("attach,,1", "EINVAL"), ("attach,y,1,999", "EINVAL"),
    ("attach,y,1,5000", "EINVAL"), ("attach,y,1,-1,6", "EINVAL"), ("attach,y,-1", "EDQUOT"),
    (f"attach,{256 * 'n'},1", "ENAMETOOLONG"), ("peer,0", "EINVAL"), ("peer,2", "EINVAL"),
    ("peer,-1", "EINVAL"), ("peer,1", "EHOSTUNREACH")])
def test_a_bad_request_is_an_error_at_the_call(prun, client, step, error):
    out = prun.ok(*SIMULATED, "-H", "a,b", client, "0:attach,x,4096", f"0:{step}", "0:attach,y,9")
    assert results(out) == ["0", error, "0"]


def test_the_quota_counts_what_the_job_holds_now(prun, client):
    steps = [f"attach,a,{3 * MB}", f"attach,a,{3 * MB}", f"attach,b,{MB}", "detach",
             f"attach,c,{MB + 1}", f"attach,d,{MB}"]
    assert results(prun.ok("--shm-quota", "4mb", "-n", 1, client, *steps)) == [
        "0", "0", "0", "0", "EDQUOT", "0"]


def test_more_than_the_node_has_is_refused(prun, client):
    out = prun.ok("--shm-quota", "4pb", "-n", 1, client, f"attach,x,{1 << 50}")
    assert out == b"attach ENOMEM\n"


def test_more_than_the_cgroup_has_is_refused(prun, client, as_root):
    own = [line.split(":")[2] for line in Path("/proc/self/cgroup").read_text().splitlines()
           if line.split(":")[1] == "memory"]
    if not own:
        pytest.skip("needs the memory controller of cgroup v1")
    group = Path(f"/sys/fs/cgroup/memory{own[0]}/orted-test-{os.getpid()}")
    group.mkdir()
    try:
        (group / "memory.limit_in_bytes").write_text("200M")
        result = prun.shell(f"echo $$ >{group}/tasks; prun -n 1 {client} attach,a,{100 * MB} touch "
                            f"attach,b,{100 * MB}")
    finally:
        group.rmdir()
    assert (result.returncode, results(result.stdout)) == (0, ["0", "0", "ENOMEM"])


def test_a_full_dev_shm_is_an_error_and_no_sigbus(prun, client, as_root):
    result = prun.run(["unshare", "--mount", "sh", "-c",
                       "mount -t tmpfs -o size=4m shm /dev/shm && "
                       f"prun --shmem posix -n 1 {client} attach,a,{5 * MB} "
                       f"attach,b,{3 * MB} touch"])
    assert (result.returncode, results(result.stdout)) == (0, ["ENOMEM", "0", "0"])


def test_the_size_is_sealed(prun, client, as_root):
    out = prun.ok("-n", 1, client, "attach,x,4096", "shrink", "touch")
    assert results(out) == ["0", "EPERM", "0"]


def test_a_segment_can_be_placed(prun, client):
    steps = ["attach,x,4096,0", "node", "attach,x,4096", "node", "attach,y,4096", "node"]
    assert results(prun.ok("-n", 1, client, *steps)) == ["0", "0", "0", "0", "0", "99"]


def test_huge_pages_are_there_or_refused_at_the_call(prun, client):
    free = next(int(line.split()[1]) for line in Path("/proc/meminfo").read_text().splitlines()
                if line.startswith("HugePages_Free"))
    steps = ["attach,x,100,-1,1", *(["touch"] if free else [])]
    assert results(prun.ok("-n", 1, client, *steps)) == (["0", "0"] if free else ["ENOMEM"])


def test_the_kernel_says_who_asks(prun, client):
    script = f"""echo $ORTED_BROKER; PMI_RANK=1 PMIX_RANK=1 {client} peer,0
        (setsid sh -c 'sleep 0.1; env -i ORTED_BROKER=$ORTED_BROKER {client} peer,0' &)
        read line"""
    job = prun.start("-n", 1, *sh(script), ":", "-n", 1, "true", stdin=PIPE)
    door, *answers = read_lines(job, 3)
    assert answers == 2 * ["peer EINVAL"]  # each is rank 0, whatever it claims
    assert prun.run([client], env={"ORTED_BROKER": door}).stdout == b"open EACCES\n"
    assert prun.run([client]).stdout == b"open ENOTCONN\n"
    job.communicate(b"\n", timeout=PATIENCE)


def test_channels_take_memory_only_once_they_are_opened(prun, client):
    job = prun.start("--stdin", "all", "-n", 4, client, "1:peer,3", "hold", stdin=PIPE)
    read_lines(job, 1)
    assert listed(prun, "kind", "name", "users") == [("channel", "1-3", 1)]
    job.communicate(b"\n", timeout=PATIENCE)


def test_a_listing_says_which_node_is_missing_from_it(prun):
    job = prun.start(*SIMULATED, "-H", "a", *sh("echo $PPID; read line"), stdin=PIPE)
    daemon = int(read_lines(job, 1)[0])
    os.kill(daemon, signal.SIGSTOP)
    try:
        assert b"node a is silent" in prun.run(["ortectl", "segments"]).stderr
    finally:
        os.kill(daemon, signal.SIGCONT)
    job.communicate(b"\n", timeout=PATIENCE)
