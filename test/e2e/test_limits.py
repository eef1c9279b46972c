"""Limits are enforced, and a job that runs out of time says what its ranks were doing."""
import json
import os
import re
import shutil
import signal
import time

import pytest
from harness import PATIENCE, SIMULATED, lines, parent_of, read_lines, sh

APART = [*SIMULATED, "--fanout", 1, "-H", "a,b,c"]


def exceeded(prun, *args):
    """The one line, and the one event, of a job that passes a limit."""
    message = prun.refuses("--events", "log", *args, status=124)
    events = [json.loads(line) for line in (prun.folder / "log").read_text().splitlines()]
    event, = [each for each in events if each["event"] == "limit_exceeded"]
    assert (events[-1]["event"], events[-1]["exit"]) == ("job_end", 124)
    return message, event


def test_cpu_time_sums_over_all_nodes(prun, consume):
    steps = [consume, "cpu=0.3", "1:cpu=0.5", "sleep=99"]
    message, event = exceeded(prun, *APART, "--limit", "cput=1", *steps)
    assert re.search(r"cput limit of 1 s: it used 1\.\d+ s, and the largest, rank 1 on b, used 0\.",
                     message)
    assert (event["resource"], event["limit"], event["rank"]) == ("cput", 1, 1)
    assert 1 < event["use"] < 1.3


def test_cpu_time_of_processes_that_have_gone_counts(prun, consume):
    script = f"for i in 1 2 3 4; do (setsid env -i {consume} cpu=0.1 &); done; sleep 99"
    assert "cput limit" in exceeded(prun, "-n", 1, "--limit", "cput=0.35", *sh(script))[0]


@pytest.mark.parametrize("interval", ["0.05", "99"])
def test_one_process_has_its_own_cpu_limit(prun, consume, interval):
    message, event = exceeded(prun, "-n", 2, "--limit", "pcput=00:00:01", "--sample-interval",
                              interval, consume, "1:cpu=99", "sleep=99")
    assert "pcput limit of 1 s: a process of rank 1 on" in message and 1 <= event["use"] < 3


def test_a_job_within_its_limits_is_left_alone(prun, consume):
    limits = "cput=1:00,pcput=30,mem=200mb,pmem=100MB,vmem=1gb,pvmem=512m,file=128kw,walltime=1:0:0"
    prun.ok(*APART, "--limit", limits, consume, "touch=30", "write=0.9", "sleep=0.2")


def test_memory_sums_over_all_nodes(prun, consume):
    steps = [consume, "touch=30", "2:touch=15", "sleep=99"]
    message, event = exceeded(prun, *APART, "--limit", "mem=100mb", *steps)
    assert "mem limit of 100 MiB: it used 10" in message and "rank 2 on c" in message
    assert 100 << 20 < event["use"] < 112 << 20


def test_a_shared_page_counts_once(prun, consume, tmp_path):
    (tmp_path / "shared").write_bytes(bytes(40 << 20))
    prun.ok("-n", 4, "--limit", "mem=60mb", consume, "share=40", "sleep=0.6")
    exceeded(prun, "-n", 4, "--limit", "mem=60mb", consume, "share=40", "touch=8", "sleep=99")


@pytest.mark.parametrize("resource", ["mem", "pmem"])
def test_a_peak_between_two_samples_is_not_missed(prun, consume, resource):
    message, event = exceeded(prun, "-n", 2, "--limit", f"{resource}=20mb", "--sample-interval", 99,
                              consume, "1:touch=40")
    assert f"{resource} limit of 20.0 MiB" in message and event["rank"] == 1


def test_resident_and_virtual_sizes_are_watched(prun, consume):
    assert "a process of rank 1" in exceeded(prun, "-n", 2, "--limit", "pmem=2048kw", consume,
                                             "1:touch=20", "sleep=99")[0]
    assert "vmem limit of 1.0 GiB" in exceeded(prun, *APART, "--limit", "vmem=1gb", consume,
                                               "reserve=400", "sleep=99")[0]


def test_the_address_space_of_a_process_cannot_pass_its_limit(prun, consume):
    message = prun.refuses("-n", 1, "--limit", "pvmem=100mb", consume, "reserve=101", status=12)
    assert "under a pvmem limit of 100 MiB" in message


@pytest.mark.parametrize("wrapper", [[], sh('"$@" 2>&-; exit $?') + ["-"]])
def test_no_file_grows_past_its_limit(prun, consume, tmp_path, wrapper):
    result = prun("-n", 2, "--limit", "file=1mb", *wrapper, consume, "1:write=2")
    assert result.returncode == 124 and b"file limit of 1.0 MiB: rank 1 on" in result.stderr
    assert (tmp_path / "written").stat().st_size == 0


def test_a_nodes_factors_weigh_its_time(prun, consume):
    factors = ["--cputmult", "0.1,[b-c]x:1,b:10"]
    assert "is not a factor" in prun.refuses(*factors, "true")
    _, event = exceeded(prun, *APART, "--cputmult", "0.1,n[1,2]:3,B:10", "--limit", "cput=2",
                        consume, "cpu=0.25", "sleep=99")
    assert event["host"] == "b"
    started = time.monotonic()
    message, _ = exceeded(prun, *APART, "--wallmult", "c:300", "--limit", "walltime=1:00",
                          "sleep", 99)
    assert "walltime limit of 60 s: it has run for" in message
    assert 0.2 <= time.monotonic() - started < 20


def test_limits_add_up_and_hold_in_a_dvm(prun, dvm, consume):
    dvm.start("--cputmult", 10, *SIMULATED, "-H", "a,b")
    assert "cput" in exceeded(prun, "--limit", "cput=1", "--limit", "mem=1gb",
                              consume, "cpu=0.1", "sleep=99")[0]
    prun.ok(consume, "cpu=0.1")


@pytest.mark.parametrize("limit, words", [
    ("mem=16384pb", "not a size"), ("mem=1024pw", "not a size"), ("mem=1.5gb", "not a size"),
    ("mem=99999999999999999999999", "not a size"), ("mem=-1", "not a size"), ("mem=0", "nothing"),
    ("cput=99999999999:00:00", "not a time"), ("cput=1:2:3:4", "not a time"), ("cput=0", "a time"),
    ("ncpus=2", 'no limit "ncpus"'), ("mem", "needs =VALUE"), (",", "NAME=VALUE")])
def test_a_bad_limit_is_refused(prun, limit, words):
    assert words in prun.refuses("--limit", limit, "true")
    assert words in prun.refuses("true", env={"ORTED_LIMIT": limit})


def test_a_time_limit_says_what_each_rank_was_doing(prun, consume, layout):
    script = f"""case $PMI_RANK in 0) exec {consume} cpu=99;; 1) kill -STOP $$;; 2) exit;; esac
        exec sleep 99"""
    assert prun.refuses(*layout(5), "--timeout", 1.5, *sh(script), status=124).endswith(
        "1.5 s; running: rank 0; sleeping: ranks 3-4; stopped: rank 1; ended: rank 2\n")


@pytest.mark.parametrize("hosts", [["-n", 4], [*SIMULATED, "-H", "a:2,b:2"]])
def test_a_time_limit_names_the_ranks_that_a_fence_waits_for(prun, pmix_tool, hosts):
    script = f"[ $PMI_RANK = 2 ] && exec sleep 99; exec {pmix_tool} 0 fence"
    assert prun.refuses(*hosts, "--limit", "walltime=2", *sh(script), status=124).endswith(
        "; waiting in a fence: ranks 0-1,3; missing from it: rank 2; "
        "yet to call MPI_Init: rank 2\n")


def test_a_frozen_node_does_not_keep_the_others_running(prun):
    job = prun.start(*SIMULATED, "-H", "a,b", "--timeout", 1,
                     *sh("echo $PMI_RANK $$; exec sleep 99"))
    daemon = parent_of(int(sorted(read_lines(job, 2))[1].split()[1]))
    os.kill(daemon, signal.SIGSTOP)
    assert job.stderr.readline().endswith(
        b"sleeping: rank 0; on nodes that do not answer: rank 1\n")
    os.kill(daemon, signal.SIGCONT)
    assert job.wait(PATIENCE) == 124


def test_ranks_are_grouped_by_their_stacks(prun, consume):
    if not shutil.which("eu-stack") and not shutil.which("gdb"):
        pytest.skip("needs eu-stack or gdb")
    result = prun(*SIMULATED, "-H", "a:2,b:2", "--timeout", 1, "--get-stack-traces", consume,
                  "2:cpu=99", "sleep=99", limit=60)
    head, odd, common = result.stderr.decode().split("prun: the stack of ")
    assert result.returncode == 124 and "time limit" in head
    assert odd.startswith("rank 2:\n") and "main" in odd and "sleep" not in odd
    assert common.startswith("ranks 0-1,3:\n") and "usleep" in common
    assert "needs --timeout" in prun.refuses("--get-stack-traces", "true")


def test_a_pmix_client_learns_what_its_job_uses(prun, pmix_tool, consume):
    script = (f"{consume} cpu=0.2 touch=$((10 + 20 * PMI_RANK)); "
              f"exec {pmix_tool} 0 fence orted.qry.usage fence")
    rows = [dict(fact.split("=") for fact in row.split(";")[:-1])
            for row in lines(prun.ok(*SIMULATED, "-H", "a,b", "--limit", "mem=1gb", *sh(script)))]
    assert [(row["pmix.rank"], row["pmix.hname"]) for row in rows] == (
        2 * [("0", "a")] + 2 * [("1", "b")])
    assert all(0.18 < float(row["orted.cput"]) < 1 and
               0 < int(row["orted.pss"]) <= int(row["orted.rss"]) for row in rows)
