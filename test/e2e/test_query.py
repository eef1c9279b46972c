"""ortectl query gives PBS's answers, about this host or a node of a DVM."""
import json
import os
import re
import signal
import sys
import time
from pathlib import Path

import pytest
from harness import PATIENCE, PIPE, SIMULATED, read_lines, read_proc, sh, state_of, wait_until

# The leader of a session reaps one child, and keeps another; each has burnt 0.2 s.
SESSION = """
import os, sys, time
def burn():
    while time.process_time() < 0.2:
        pass
if os.fork() == 0:
    burn()
    os._exit(0)
os.wait()
if os.fork() == 0:
    ballast = b"x" * (32 << 20)
    burn()
    print(os.getpid(), flush=True)
sys.stdin.read()
"""


def ask(prun, *words, status=0, **options):
    result = prun.run(["ortectl", "query", *words], **options)
    assert result.returncode == status, result
    assert result.stderr.count(b"\n") == status
    return result.stdout.decode().splitlines()


def kb(answer):
    assert re.fullmatch(r"\d+kb", answer)
    return int(answer[:-2])


def field(text, key):
    return int(re.search(rf"^{key}:\s+(\d+)", text, re.M)[1])


@pytest.fixture
def session(prun):
    leader = prun.spawn([sys.executable, "-c", SESSION], stdin=PIPE, start_new_session=True)
    pids = leader.pid, int(read_lines(leader, 1)[0])
    wait_until(lambda: all(state_of(pid) == "S" for pid in pids))
    yield pids
    leader.communicate(timeout=PATIENCE)
    wait_until(lambda: not prun.processes())


def test_a_session_is_the_sum_of_its_processes(prun, session):
    leader, child = session
    assert ask(prun, f"pids[session={leader}]") == ["%d %d" % tuple(sorted(session))]

    def answers(name):
        return ask(prun, f"{name}[proc={leader}]", f"{name}[proc={child}]",
                   f"{name}[session={leader}]")

    times = answers("cput")
    assert all(re.fullmatch(r"\d+\.\d\d", each) and float(each) >= 0.17 for each in times)
    assert float(times[2]) == pytest.approx(float(times[0]) + float(times[1]))
    sizes = [field(read_proc(pid, "status").decode(), "VmSize") for pid in session]
    assert list(map(kb, answers("mem"))) == [*sizes, sum(sizes)]
    small, large, both = map(kb, answers("resi"))
    assert small < 32 << 10 < large < sizes[1] and both == small + large


def test_times_are_weighed_by_the_nodes_factors(prun, dvm):
    began = time.monotonic()
    burner = prun.spawn([sys.executable, "-c", SESSION], stdin=PIPE)
    read_lines(burner, 1)
    queries = f"cput[proc={burner.pid}]", f"walltime[proc={burner.pid}]"
    cput, walltime = ask(prun, *queries)
    assert int(walltime) <= time.monotonic() - began + 0.1
    factors = {"ORTED_CPUTMULT": "2,n2:3", "ORTED_WALLMULT": "100"}
    weighed = ask(prun, *queries, env=factors)
    assert float(weighed[0]) == pytest.approx(2 * float(cput))
    assert 35 <= int(weighed[1]) <= 100 * (time.monotonic() - began + 0.1)
    dvm.start(*SIMULATED, "-H", "n1,n2", env=factors)
    for host, factor in ("n1", 2), ("n2", 3):
        weighed = ask(prun, "--host", host, queries[0])
        assert float(weighed[0]) == pytest.approx(factor * float(cput))
    dvm.stop()
    burner.communicate(timeout=PATIENCE)
    wait_until(lambda: not prun.processes())


def test_the_node_is_described_as_proc_does(prun):
    meminfo = Path("/proc/meminfo").read_text()
    ncpus, physmem, totmem, availmem, load, idle = ask(
        prun, "ncpus", "physmem", "totmem", "availmem", "loadave", "idletime")
    assert int(ncpus) == len(re.findall("^processor", Path("/proc/cpuinfo").read_text(), re.M))
    assert kb(physmem) == field(meminfo, "MemTotal")
    assert kb(totmem) == kb(physmem) + field(meminfo, "SwapTotal")
    assert 0 < kb(availmem) < kb(totmem)
    assert re.fullmatch(r"\d+\.\d\d", load) and abs(float(load) - os.getloadavg()[0]) < 10
    assert 0 <= int(idle) <= time.clock_gettime(time.CLOCK_BOOTTIME)


def test_users_and_sessions_leave_out_root(prun, as_root):
    users = [4001, 4001, 4_000_000_000, 0]
    shells = [prun.spawn(sh("read x"), stdin=PIPE, user=user, cwd="/", start_new_session=True)
              for user in users]
    sessions, nsessions, nusers = ask(prun, "sessions", "nsessions", "nusers")
    assert [str(shell.pid) in sessions.split() for shell in shells] == [True, True, True, False]
    assert "0" not in sessions.split() and int(nsessions) >= 3 and int(nusers) >= 2
    for shell in shells:
        shell.communicate(timeout=PATIENCE)


def test_size_is_a_files_length_or_the_free_space(prun, tmp_path):
    file = tmp_path / "a,b][c]"
    file.touch()
    os.truncate(file, (5 << 30) + 1023)
    length, free = map(kb, ask(prun, f"size[file={file}]", "size[fs=/dev/shm]"))
    system = os.statvfs("/dev/shm")
    assert length == 5 << 20
    assert free == pytest.approx(system.f_bfree * system.f_frsize / 1024, rel=0.1)


def test_errors_are_told_apart_and_keep_their_lines(prun, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    errors = {
        "missing parameter": ["cput", "pids[]", "quota[type=harddata,dir=/]"],
        "bad parameter": ["cput[proc=x]", "mem[proc=1][session=1]", "ncpus[proc=1]", "resi[proc=1",
                          "pids[proc=1]", "size[file=relative]", "cput[proc=-1]", "cput[a\n\033]"],
        "no such object": ["cput[proc=99999999]", "pids[session=99999999]", "size[fs=/proc/none]"],
        "system failure": [f"size[file={tmp_path}/loop]"],
        "unknown query": ["nothing", ""],
    }
    queries = [query for each in errors.values() for query in each] + ["size[file=/dev/null]"]
    kinds = [kind for kind, each in errors.items() for _ in each]
    shown = ask(prun, *queries, status=1)
    assert [line.split(":")[0] for line in shown] == [f"? {kind}" for kind in kinds] + ["0kb"]
    assert "\033" not in "".join(shown)
    answers = json.loads(ask(prun, "--json", *queries, status=1)[0])["answers"]
    assert [answer["query"] for answer in answers] == queries
    assert [answer.get("error") for answer in answers] == [*kinds, None]
    assert answers[-1]["value"] == "0kb"


def test_a_node_of_a_dvm_answers_for_itself(prun, dvm):
    def refusal(host):
        result = prun.run(["ortectl", "query", "--host", host, "ncpus"])
        assert (result.returncode, result.stdout) == (1, b"")
        return result.stderr.decode()

    assert "no DVM" in refusal("n2")
    dvm.start(*SIMULATED, "-H", "n1,n2")
    daemon = int(prun.ok("-H", "n2", "-n", 1, *sh("echo $PPID")))
    queries = ["physmem", "cput", *["size[file=/proc/none]", "ncpus"] * 20]
    assert ask(prun, "--host", "n2", *queries, status=1) == ask(prun, *queries, status=1)
    assert "no node named n3" in refusal("n3")
    os.kill(daemon, signal.SIGSTOP)
    assert "node n2 is silent" in refusal("n2")
    os.kill(daemon, signal.SIGCONT)
