"""Stdout and stderr behave like a pipe."""
import random
import re
import select
import signal
import subprocess
import time
from collections import Counter

import pytest
from dvms import release
from harness import PATIENCE, PIPE, SANITIZED, lines, read_lines, read_proc, sh, wait_until

# Writes seeded lines of its rank's letter, in writes that end anywhere.
CHATTER = """
import os, random, sys
rank = int(os.environ["PMI_RANK"])
chance = random.Random(rank)
longest, count = int(sys.argv[1]), int(sys.argv[2])
text = b"".join(bytes([65 + rank]) * chance.randint(1, longest) + b"\\n" for _ in range(count))
while text:
    text = text[os.write(int(sys.argv[3]), text[:chance.randint(1, 3 * longest + 5000)]):]
"""


def chatter(longest, count, fd=1):
    return ["/usr/bin/python3", "-c", CHATTER, longest, count, fd]


def chatter_of(rank, longest, count):
    chance = random.Random(rank)
    return [bytes([65 + rank]) * chance.randint(1, longest) for _ in range(count)]


def test_last_line_without_newline_is_kept(prun, layout):
    assert prun.ok(*layout(1), "printf", "abc") == b"abc"
    assert prun.ok(*layout(3), "printf", "abc") == b"abcabcabc"


def test_streams_stay_apart(prun, layout):
    result = prun(*layout(3), *sh("echo out; echo err >&2"))
    assert (result.stdout, result.stderr) == (3 * b"out\n", 3 * b"err\n")


def test_streams_keep_their_order_in_one_file(prun, layout):
    script = "for i in $(seq 200); do echo $i; echo $i >&2; done"
    result = prun(*layout(1), *sh(script), stderr=subprocess.STDOUT)
    assert result.stdout.split() == [b"%d" % i for i in range(1, 201) for _ in "12"]


def test_binary_output_is_unchanged(prun, layout, tmp_path):
    data = random.Random(1).randbytes(5_000_000) + bytes(1_000_000)
    (tmp_path / "data").write_bytes(data)
    assert prun.ok(*layout(3), *sh("[ $PMI_RANK != 2 ] || cat data")) == data


@pytest.mark.parametrize("longest, count", [(80, 30000), (100_000, 60), (10_000_000, 2)])
def test_lines_never_mix(prun, layout, longest, count):
    out = prun.ok(*layout(4), *chatter(longest, count)).split(b"\n")
    for rank in range(4):
        mine = [line for line in out if line[:1] == bytes([65 + rank])]
        assert mine == chatter_of(rank, longest, count)


def test_lines_of_both_streams_never_mix_in_one_file(prun, layout):
    result = prun(*layout(2)[:-2], "--tag-output", "-n", 1, *chatter(200_000, 30), ":",
                  "-n", 1, *chatter(200_000, 30, 2), stderr=subprocess.STDOUT)
    assert sorted(result.stdout.splitlines()) == sorted(
        [b"[1,0]<stdout>:" + line for line in chatter_of(0, 200_000, 30)] +
        [b"[1,1]<stderr>:" + line for line in chatter_of(1, 200_000, 30)])


@pytest.mark.parametrize("pause", [0.02, 0.4])
def test_a_pause_does_not_split_a_line(prun, layout, pause):
    out = prun.ok(*layout(4), "--tag-output", *sh(f"printf AB; sleep {pause}; echo CD"))
    assert lines(out) == [f"[1,{rank}]<stdout>:ABCD" for rank in range(4)]


def test_a_line_cut_by_the_programs_buffer_waits_for_its_rest(prun):
    script = """[ $PMI_RANK = 1 ] && { sleep 0.3; echo other; exit; }
    { echo first; head -c 4090 /dev/zero | tr '\\0' x; } >block; cat block; sleep 3; echo y"""
    assert lines(prun.ok("-n", 2, *sh(script))) == ["first", "other", 4090 * "x" + "y"]


def test_a_prompt_appears_before_its_answer(prun, layout):
    job = prun.start(*layout(2), *sh('[ $PMI_RANK = 1 ] || { printf "N = "; read n; echo $n; }'),
                     stdin=PIPE)
    assert select.select([job.stdout], [], [], 5)[0]
    assert job.stdout.read(4) == b"N = "
    assert job.communicate(b"7\n") == (b"7\n", b"")


def test_an_open_line_does_not_silence_the_others(prun, layout):
    script = """if [ $PMI_RANK = 0 ]; then printf open; read n; echo rest
    else while [ ! -e go ]; do sleep 0.05; done; echo other; fi"""
    job = prun.start(*layout(2), "--tag-output", *sh(script), stdin=PIPE)
    assert job.stdout.read(18) == b"[1,0]<stdout>:open"
    (prun.folder / "go").touch()
    assert read_lines(job, 2) == ["", "[1,1]<stdout>:other"]
    assert job.communicate(b"\n")[0] == b"[1,0]<stdout>:rest\n"


def test_a_closed_stream_holds_back_nobody(prun, layout):
    script = """if [ $PMI_RANK = 0 ]; then exec >&-; touch closed
    else until [ -e closed ]; do sleep 0.05; done; sleep 0.1; echo here; fi; read n"""
    job = prun.start(*layout(2), "--stdin", "all", *sh(script), stdin=PIPE)
    assert read_lines(job, 1) == ["here"]
    assert release(job) == 0


def test_time_stamps(prun):
    out = prun.ok("-n", 1, "--timestamp-output", "--tag-output", "printf", r"a\n\nb").decode()
    stamp = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3} \[1,0\]<stdout>:"
    assert re.fullmatch(f"{stamp}a\n{stamp}\n{stamp}b", out)


def test_output_files_hold_each_ranks_own_bytes(prun, layout, tmp_path):
    for _ in range(2):
        result = prun(*layout(2), "--output-filename", "a/b", "--tag-output",
                      *sh("echo out$PMI_RANK; printf err >&2"))
    assert lines(result.stdout) == ["[1,0]<stdout>:out0", "[1,1]<stdout>:out1"]
    assert (tmp_path / "a/b/1/rank.1/stdout").read_text() == "out1\n"
    assert (tmp_path / "a/b/1/rank.0/stderr").read_text() == "err"


def test_an_unusable_output_folder_is_refused(prun):
    assert "/dev/null/x" in prun.refuses("--output-filename", "/dev/null/x", "true")


def runtime_memory(prun):
    daemons = prun.processes("prun") + prun.processes("orted") + prun.processes("job-guardian")
    return sum(int(re.search(rb"Pss: +(\d+)", read_proc(pid, "smaps_rollup"))[1]) * 1024
               for pid in daemons)


def test_idle_ranks_cost_little_memory(prun):
    job = prun.start("-n", 16, *sh("echo up; sleep 99"))
    read_lines(job, 16)
    assert SANITIZED or runtime_memory(prun) < 6e6
    job.terminate()
    job.wait()


def test_a_slow_reader_slows_the_ranks_and_loses_nothing(prun, layout):
    job = prun.start(*layout(4), *sh("yes $PMI_RANK$PMI_RANK | head -c 30000000; touch done"))
    time.sleep(1)
    assert not (prun.folder / "done").exists()
    assert SANITIZED or runtime_memory(prun) < 32e6
    out = job.communicate()[0]
    assert Counter(out) == {10: 40_000_000, **{48 + rank: 20_000_000 for rank in range(4)}}


def test_a_stalled_stdout_does_not_stall_stderr_or_a_signal(prun, layout):
    job = prun.start(*layout(2), "--grace", 0, *sh("yes & sleep 0.5; echo alive >&2; wait"))
    assert [job.stderr.readline() for _ in range(2)] == 2 * [b"alive\n"]
    job.send_signal(signal.SIGTERM)
    assert job.wait(PATIENCE) == 143
    assert b"dropping the output" in job.stderr.read()


def test_output_waits_for_its_reader_after_the_ranks_have_gone(prun, layout):
    job = prun.start(*layout(2), *sh("head -c 60000 /dev/zero; touch $PMI_RANK"))
    wait_until(lambda: (prun.folder / "0").exists() and (prun.folder / "1").exists())
    time.sleep(1)
    assert job.communicate() == (bytes(120000), b"")


def test_a_reader_that_leaves_ends_the_job_quietly(prun, layout):
    result = prun.run(["bash", "-c", '"$@" | head -n 1; echo ${PIPESTATUS[0]}', "-", "prun",
                       *layout(2), "yes"])
    assert (result.stdout, result.stderr) == (b"y\n141\n", b"")


def test_a_full_disk_is_a_failure(prun):
    result = prun("-n", 1, "echo", "x", stdout=open("/dev/full", "w"))
    assert result.returncode == 125 and b"stdout: No space left" in result.stderr


def test_a_filter_that_outlives_its_rank_is_heard(prun, layout):
    script = "exec > >(sleep 0.1; tr a-z A-Z); echo late"
    assert prun.ok(*layout(2), "bash", "-c", script) == b"LATE\nLATE\n"


def test_closed_and_non_blocking_descriptors(prun):
    assert prun.shell("prun -n 2 sh -c 'cat; echo x' <&- >&- 2>&-").returncode == 0
    script = ("(python3 -c 'import os; os.set_blocking(1, False)'; "
              "prun -n 1 head -c 3000000 /dev/zero) | (sleep 0.3; wc -c)")
    assert prun.shell(script).stdout == b"3000000\n"


@pytest.mark.parametrize("update", [".", r"\r50%%"])
@pytest.mark.parametrize("layout", ["here", "chain"], indirect=True)
def test_a_progress_bar_does_not_slow_the_others(prun, layout, update):
    script = f"""if [ $PMI_RANK = 0 ]; then until [ -e done ]; do printf '{update}'; sleep 0.05
    done; else for i in $(seq 20); do yes | head -c 2M; sleep 0.1; done; touch done; fi"""
    out = prun.ok(*layout(2), *sh(script), limit=PATIENCE if SANITIZED else 15)
    assert out.count(b"y\n") == 20 << 20


def test_lines_cut_by_pythons_buffer_never_mix(prun):
    script = """import os, time
rank = int(os.environ["PMI_RANK"])
time.sleep(0.3 * rank)
for step in range(500):
    print("rank", rank, "step", step, "value", step * 7919, "end")
    if step == 350:
        time.sleep(3)"""
    assert lines(prun.ok("-n", 3, "/usr/bin/python3", "-c", script)) == sorted(
        f"rank {rank} step {step} value {step * 7919} end"
        for rank in range(3) for step in range(500))


@pytest.mark.unsanitized
def test_a_prompt_that_ends_a_block_still_appears(prun):
    script = "import os; os.write(1, 4091 * b'x' + b'\\nN = '); os.read(0, 1)"
    job = prun.start("/usr/bin/python3", "-c", script, ":", "true", stdin=PIPE)
    assert job.stdout.read(4096).endswith(b"N = ")
    job.communicate(b"7")
