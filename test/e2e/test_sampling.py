"""What the daemons measure, and how they start the ranks of an accounted job."""
import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from harness import (PATIENCE, PIPE, PRUN, SANITIZED, parent_of, read_lines, read_proc, sh,
                     state_of, wait_until, write_script)

MIB = 2**20
REPORT = ["--report-json", "r.json"]
UNSAMPLED = [*REPORT, "--sample-interval", "1h"]
BURN = "python3 -Sc 'import time\nwhile time.process_time() < 0.3: pass'"
HOG = "dd if=/dev/zero of=/dev/null bs=400M count=1"
CGROUPS = Path("/sys/fs/cgroup")

each_component = pytest.mark.parametrize("pstat", ["procfs", "cgroup"])


def ranks(prun):
    return json.loads((prun.folder / "r.json").read_text())["ranks"]


def samples(prun):
    path = prun.folder / "events"
    whole_lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [event for event in map(json.loads, whole_lines) if event["event"] == "sample"]


def cgroup_of(pid, controller=""):
    match = re.search(f":{controller}:/(.*)", read_proc(pid, "cgroup").decode())
    mount = controller or ("" if (CGROUPS / "cgroup.procs").exists() else "unified")
    return CGROUPS / mount / match[1] if match else None


@pytest.fixture
def home():
    folder = cgroup_of("self")
    if not folder or not os.access(folder, os.W_OK):
        pytest.skip("needs a cgroup of version 2 that it may write to")
    return folder


@each_component
def test_a_short_rank_has_exact_figures(prun, pstat):
    prun.ok("--pstat", pstat, *UNSAMPLED, "-n", 1, "true", ":", "-n", 1, *sh(BURN), ":", "-n", 1,
            "dd", "if=/dev/zero", "of=/dev/null", "bs=40M", "count=1", "status=none")
    small, busy, large = ranks(prun)
    assert 0 < small["max_rss"] < (16 if SANITIZED else 2) * MIB and small["cput"] < 0.1
    assert 0.3 <= busy["cput"] < 0.45
    assert 40 * MIB <= large["max_rss"] < 44 * MIB
    if os.geteuid() == 0:
        assert large["written_bytes"] == 40 * MIB <= large["read_bytes"] < 41 * MIB


@each_component
def test_an_orphan_counts_once_and_for_its_own_rank(prun, pstat):
    script = f"test $PMI_RANK = 0 || (setsid env -i {BURN} &) | cat"
    prun.ok("--pstat", pstat, *REPORT, "--sample-interval", "0.02", "-n", 2, *sh(script))
    idle, busy = ranks(prun)
    assert idle["cput"] < 0.1 and 0.3 <= busy["cput"] < 0.45


def test_a_cgroup_knows_an_orphan_that_has_lost_its_mark(prun, home):
    script = "(prlimit --locks=5 dd if=/dev/zero of=/dev/null bs=40M count=1 2>&1 &)|cat; sleep .2"
    prun.ok(*UNSAMPLED, "-n", 1, *sh(script))
    assert ranks(prun)[0]["max_rss"] >= 40 * MIB


@each_component
def test_children_that_nobody_waits_for_count(prun, pstat):
    program = """if True:
        import os, signal, time
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        for _ in range(2):
            reader, writer = os.pipe()
            if os.fork() == 0:
                while time.process_time() < 0.2:
                    pass
                time.sleep(0.3)
                os._exit(0)
            os.close(writer)
            os.read(reader, 1)
        time.sleep(0.3)"""
    prun.ok("--pstat", pstat, *REPORT, "--sample-interval", "0.02", "-n", 1, "python3", "-Sc",
            program)
    assert 0.38 <= ranks(prun)[0]["cput"] < 0.6


def test_samples_follow_descendants_and_never_lose_time(prun):
    holder = "python3 -Sc 'import time; x = b\"x\" * (60 << 20); time.sleep(99)'"
    job = prun.start("--pstat", "procfs", "--events", "events", "--sample-interval", 0.02, "-n", 1,
                     *sh(f"{BURN}; (setsid {holder} &); {holder} & read line"), stdin=PIPE)
    wait_until(lambda: any(each["rss"] > 120 * MIB and each["state"] == "S" and
                           each["cpu_percent"] < 1 for each in samples(prun)))
    assert job.communicate(b"\n", timeout=PATIENCE) == (b"", b"")
    times = [each["cput"] for each in samples(prun)]
    assert times == sorted(times) and times[-1] >= 0.29
    assert any(each["state"] == "R" and each["cpu_percent"] > 1 for each in samples(prun))


def test_few_descriptors_suffice(prun):
    result = prun.shell("ulimit -n 256; prun -n 40 --events events --sample-interval 0.1 "
                        "sh -c 'sleep 1 | sleep 1 | sleep 1'")
    assert (result.returncode, result.stderr) == (0, b"")
    assert len({each["rank"] for each in samples(prun) if each["threads"] == 4}) == 40


def test_an_accounted_rank_starts_like_any_other(prun):
    script = ("umask; pwd; ls /proc/self/fd; ulimit -n; echo $LD_PRELOAD; cat /proc/$PPID/comm; "
              "test $(cut -d' ' -f5 /proc/$$/stat) = $$ && echo leads; "
              "grep -E 'SigBlk|SigIgn|Cpus_allowed' /proc/self/status")
    command = ["-n", 2, "--tag-output", "--wdir", "/", "-x", "LD_PRELOAD=libm.so.6", *sh(script)]
    plain = sorted(prun.ok(*command).splitlines())
    assert sorted(prun.ok(*REPORT, *command).splitlines()) == plain


def test_the_ranks_environment_does_not_act_on_the_starter(prun):
    result = prun(*REPORT, "-n", 1, "-x", "LD_PRELOAD=/no/such.so", "true")
    assert result.stderr.count(b"/no/such.so") == 1


def test_an_accounted_rank_says_why_it_cannot_run(prun, tmp_path):
    script = tmp_path / "script"
    write_script(script, "")
    script.write_text("#!/no/such/shell\n")
    assert "its interpreter was not found" in prun.refuses(*REPORT, "-n", 1, script, status=126)
    assert "was not found" in prun.refuses(*REPORT, "-n", 1, "no-such", status=127)
    assert "no pstat component" in prun.refuses("--pstat", "no-such", "-n", 1, "true")


def test_an_accounted_rank_can_be_held(prun):
    job = prun.start("-q", *REPORT, "--stop-on-exec", "-n", 1, "echo", "ran")
    pid, = wait_until(lambda: prun.processes("echo"))
    wait_until(lambda: state_of(pid) == "T")
    os.kill(pid, signal.SIGCONT)
    assert job.communicate(timeout=PATIENCE) == (b"ran\n", b"")


def test_kernel_limits_stay_below_inherited_ones(prun):
    result = prun.shell("ulimit -f 1000; prun -n 1 --cputmult 2 --limit pcput=5,pvmem=1gb,file=1gb "
                        "prlimit --raw --noheadings -o SOFT,HARD --as --cpu --fsize")
    assert result.stdout.decode().splitlines() == [f"{2**30} {2**30}", "3 5", "1024000 1024000"]


@pytest.mark.parametrize("killed", ["nobody", "daemon", "all"])
def test_cgroups_are_removed(prun, home, killed):
    job = prun.start(*REPORT, "-n", 1, *sh("setsid sleep 99 >&- 2>&- & echo $$; read line"),
                     stdin=PIPE)
    rank = int(read_lines(job, 1)[0])
    daemon, group = parent_of(rank), cgroup_of(rank).parents[1]
    assert group.parent == home and group.exists()
    victims = {"nobody": [], "daemon": [daemon], "all": [job.pid, parent_of(daemon), daemon]}
    for each in signal.SIGSTOP, signal.SIGKILL:
        for pid in victims[killed]:
            os.kill(pid, each)
    job.communicate(b"\n", timeout=PATIENCE)
    wait_until(lambda: prun.ok("-n", 1, "true") == b"" and not group.exists())


def test_only_accounted_jobs_get_cgroups_and_a_dvm_keeps_none(prun, dvm, home):
    def show(*options):
        return prun.ok(*options, "-n", 1, "grep", "^0::", "/proc/self/cgroup").decode().strip()
    assert show() == show(*REPORT, "--pstat", "procfs") != show(*REPORT)
    dvm.start()
    name, = {show(*REPORT).split("/")[-3] for _ in range(3)}
    wait_until(lambda: not list((home / name).glob("*/cgroup.procs")))
    notes = Path("/dev/shm", name).glob("outside.*")
    assert [os.readlink(note) for note in notes].count(str(home / name)) == 1
    dvm.stop()
    wait_until(lambda: not (home / name).exists())


@pytest.fixture(params=["log", "count"])
def cramped(request, prun, as_root):
    """Runs a script as a rank with little memory. In a pid namespace the log is of no use."""
    own = cgroup_of("self", "memory") or cgroup_of("self")
    group = own / f"test-{prun.env['TEST_MARK']}"
    limits = {"memory.limit_in_bytes": 250 * MIB, "memory.swappiness": 0,
              "memory.max": 250 * MIB, "memory.swap.max": 0}
    if not os.access(own, os.W_OK):
        pytest.skip("needs a memory cgroup that it may write to")
    group.mkdir()
    try:
        if not [(group / name).write_text(str(value))
                for name, value in limits.items() if (group / name).exists()]:
            pytest.skip("needs the memory controller")
        hide = ["unshare", "-pf", "--mount-proc"] if request.param == "count" else []
        enter = sh(f'echo $$ >{group}/cgroup.procs && exec "$@"')
        yield lambda script: prun.run([*enter, "sh", *hide, PRUN, "-n", 1, *sh(script)])
    finally:
        wait_until(lambda: not (group / "cgroup.procs").read_text())
        group.rmdir()


@pytest.mark.parametrize("script, is_blamed", [
    (f"exec {HOG}", True),
    (f"{HOG}; exit $?", True),
    ("kill -9 $$", False),
    ("exit 137", False),
    (f"{HOG}; sleep 1.5; kill -9 $$", False),
    (f"({HOG} &) | cat; sleep 1.5; exit 137", False),
], ids=["itself", "its-child", "kill", "exit", "kill-later", "exit-later"])
def test_only_the_oom_killer_is_called_that(cramped, script, is_blamed):
    result = cramped(f"echo $$; {script}")
    assert result.returncode == 137
    assert (b"out of memory" in result.stderr) == is_blamed, result.stderr
    facts = rb"rank 0 \(pid %d on \S+\) .* at \d+ MiB \(the limit there is 250 MiB\)"
    assert bool(re.search(facts % int(result.stdout), result.stderr)) == is_blamed, result.stderr


@pytest.mark.parametrize("debugger", ["eu-stack", "gdb", None])
def test_a_stack_is_that_of_the_busiest_process(prun, tmp_path, debugger):
    if debugger and not shutil.which(debugger):
        pytest.skip(f"needs {debugger}")
    if debugger:
        (tmp_path / debugger).symlink_to(shutil.which(debugger))
    program = "import time; time.sleep(99)"
    result = prun("-n", 1, "--timeout", 1.5, "--get-stack-traces", "/bin/sh", "-c",
                  f"/usr/bin/python3 -Sc '{program}'; exit", env={"PATH": str(tmp_path)})
    expected = b"Py_BytesMain\n" if debugger else b"(neither eu-stack nor gdb was found)\n"
    assert result.returncode == 124 and expected in result.stderr, result.stderr


def test_ranks_in_a_pmi1_barrier_are_known(prun):
    waiter = sh("echo cmd=barrier_in >&$PMI_FD; read x <&$PMI_FD")
    result = prun("--timeout", 2, "-n", 2, *waiter, ":", "-n", 1, "sleep", 99)
    assert b"waiting in a fence: ranks 0-1; missing from it: rank 2" in result.stderr
