"""A persistent DVM runs many jobs, each as if it had daemons of its own."""
import json
import os
import random
import signal
import socket
from pathlib import Path

import pytest
from dvms import HOLD, release
from harness import (DEVNULL, PATIENCE, PIPE, PREFIX, SIMULATED, lines, read_lines, scaled, sh,
                     state_of, wait_until)
from topologies import cpu_set, single_cores, write_xml


def read_placement(job):
    text = b""
    for line in job.stderr:
        text += line
        if text.count(b"{") == text.count(b"}"):
            break
    return json.loads(text)["ranks"]


def test_each_job_has_its_submitters_surroundings(prun, dvm, layout, tmp_path):
    dvm.start(*layout(2)[:-2], *([] if layout.is_remote else ["-H", "localhost:2"]))
    for word in ("one", "two"):
        (tmp_path / word).mkdir()
        result = prun("-n", 2, "--keep-going", *sh("echo $WORD $PWD $(cat); exit 7"),
                      env={"WORD": word}, cwd=tmp_path / word, input=b"typed")
        assert result.returncode == 7
        assert lines(result.stdout) == [f"{word} {tmp_path / word}",
                                        f"{word} {tmp_path / word} typed"]
    assert dvm.states() == []


@pytest.mark.parametrize("hosts", [("-H", "localhost:4"), (*SIMULATED, "-H", "a:2,b:2")])
def test_mpi_jobs_run_side_by_side_and_in_turn(prun, dvm, mpi, hosts):
    dvm.start(*hosts)
    jobs = [prun.start("-n", 2, "--map-by", "node", mpi) for _ in range(5)]
    for job in jobs:
        out, err = job.communicate(timeout=60)
        assert (job.returncode, lines(out), err) == (0, ["0 of 2 sum 1", "1 of 2 sum 1"], b"")


def test_a_job_waits_for_its_slots_and_small_ones_pass_it_only_so_often(prun, dvm):
    dvm.start("-H", "localhost:64")
    first, large = dvm.hold("-n", 1), prun.start("-n", 64, "true")
    wait_until(lambda: dvm.states() == ["running", "queued"])
    for _ in range(16):
        prun.ok("-n", 1, "true")
    late = dvm.hold("-n", 1)
    assert dvm.states() == ["running", "queued", "queued"]
    assert dvm.ask("status")["nodes"] == [
        {"name": "localhost", "slots": 64, "used": 1, "state": "up"}]
    assert (release(first), large.wait(PATIENCE), release(late)) == (0, 0, 0)


def test_time_in_the_queue_does_not_count_against_the_limit(prun, dvm):
    dvm.start("-H", "localhost:1")
    first = prun.start("--timeout", 1, *sh("echo; exec sleep 100"))
    read_lines(first, 1)
    assert prun.ok("--timeout", 0.5, "echo", "ran") == b"ran\n"
    assert first.wait(PATIENCE) == 124


@pytest.mark.parametrize("options, words", [
    ("-n 3", "the DVM gives 2"), ("-H localhost:3", "the DVM has 2 slots"),
    ("-H other", "other is not among the hosts of the DVM"), ("--gpus-per-rank 9", "GPUs"),
    ("--fanout 2", "give --fanout to ortectl start"), ("--dvm other", "no DVM named other"),
    ("--dvm a/b", "is not a name"), ("--rankfile nothing", "nothing")])
def test_what_can_never_run_is_refused_at_once(prun, dvm, options, words):
    dvm.start("-H", "localhost:2")
    holder = dvm.hold("-n", 1)
    assert words in prun.refuses(*options.split(), "true")
    prun.ok("--oversubscribe", "-n", 3, "true")
    release(holder)


def test_running_jobs_hold_disjoint_cores(prun, dvm):
    dvm.start()
    slots = dvm.ask("status")["nodes"][0]["slots"]
    jobs = [dvm.hold("-n", 1) for _ in range(slots)]
    masks = [os.sched_getaffinity(int(read_lines(job, 1)[0])) for job in jobs]
    assert sum(map(len, masks)) == len(set().union(*masks))
    assert [release(job) for job in jobs] == [0] * slots


@pytest.mark.parametrize("topology", ["core:8 pu:1", "core:4 pu:2"])
def test_a_slot_is_as_wide_as_slurms_task(prun, dvm, topology):
    prun.env |= {"SLURM_JOB_ID": "1", "SLURM_JOB_NODELIST": "localhost",
                 "SLURM_TASKS_PER_NODE": "2", "SLURM_CPUS_PER_TASK": "4"}
    dvm.start("--topology", topology)
    jobs = [dvm.hold("--report-bindings", "--json", "-n", 1) for _ in range(2)]
    assert [read_placement(job)[0]["cpus"] for job in jobs] == ["0-3", "4-7"]
    assert [release(job) for job in jobs] == [0, 0]
    for wish in "--map-by core", "--cpu-set 0-1", "--map-by ppr:1:core":
        out = prun.ok("--dry-run", "--json", "-n", 2, *wish.split(), "true")
        assert all(len(cpu_set(rank["cpus"])) <= 2 for rank in json.loads(out)["ranks"])


def test_random_jobs_never_share_a_core_or_a_gpu(prun, dvm, tmp_path):
    dvm.start("--topology", write_xml(tmp_path / "gpus.xml", [single_cores(0, 4),
                                                              single_cores(4, 4)], gpus=[0, 0, 1]))
    wishes = ["-n 1", "-n 2", "-n 1 --cpus-per-rank 3", "-n 1 --gpus-per-rank 2",
              "-n 2 --gpus-per-rank 1", "-n 1 --bind-to package", "-n 2 --map-by package",
              "-n 1 -x OMP_NUM_THREADS=4", "-n 1 --cpu-set 2-3"]
    chance, jobs, seats = random.Random(5), {}, {}
    for _ in range(40):
        job = dvm.hold("--report-bindings", "--json", *chance.choice(wishes).split())
        jobs[job.pid] = job
        while True:
            running = [each["submitter"] for each in dvm.ask("ps")["jobs"]
                       if each["state"] == "running"]
            for pid in set(running) - set(seats):
                seats[pid] = read_placement(jobs[pid])
            held = [item for pid in running for item in
                    {("gpu", gpu) for rank in seats[pid] for gpu in rank["gpus"]}
                    | {("cpu", cpu) for rank in seats[pid] for cpu in cpu_set(rank["cpus"])}]
            assert len(held) == len(set(held))
            if len(jobs) < 5:
                break
            release(jobs.pop(chance.choice(running)))
    dvm.ctl("stop")
    assert len(seats) > 30 and {job.wait(PATIENCE) for job in jobs.values()} == {125}


def test_a_killed_prun_ends_its_job_alone(prun, dvm):
    dvm.start("-H", "localhost:2")
    victim, other = prun.start("-n", 1, *sh("echo $$; exec sleep 100")), dvm.hold("-n", 1)
    rank = int(read_lines(victim, 1)[0])
    victim.kill()
    wait_until(lambda: dvm.states() == ["running"])
    assert not Path(f"/proc/{rank}").exists()
    assert release(other) == 0


def test_a_stalled_reader_stalls_its_job_alone_and_not_the_stop(prun, dvm):
    dvm.start(*SIMULATED, "-H", "a:2")
    stalled = prun.start("-n", 1, "--grace", 0.1, "yes")
    read_lines(stalled, 1)
    assert len(prun.ok("-n", 1, "head", "-c", 30000000, "/dev/zero")) == 30000000
    dvm.stop()
    assert stalled.wait(PATIENCE) == 125


def test_a_job_leaves_nothing_while_others_run(prun, dvm, pmix):
    dvm.start("-H", "localhost:4")
    other = prun.start("-n", 1, *sh("(setsid sleep 100 & echo $!); read line"), stdin=PIPE)
    spared = int(read_lines(other, 1)[0])
    script = "exec 2>&-; (setsid sleep 100 >&- & echo $!); env -i sleep 100 >&- & echo $!; sleep .1"
    for pid in lines(prun.ok("-n", 1, *sh(script))):
        assert not Path(f"/proc/{pid}").exists()
    assert state_of(spared) == "S"
    release(other)

    def footprint():
        prun.ok("-n", 2, pmix)
        return (len(os.listdir(f"/proc/{daemon}/fd")), len(list(Path("/dev/shm").rglob("*"))))
    daemon = dvm.ask("status")["pid"]
    before = footprint()
    for _ in range(30):
        footprint()
    wait_until(lambda: all(now <= then for now, then in zip(footprint(), before)))


def test_a_lost_node_fails_only_the_jobs_that_need_it(prun, dvm):
    dvm.start(*SIMULATED, "-H", "a:1,b:1")
    on_a = dvm.hold("-H", "a")
    on_b = prun.start("-H", "b", *sh("echo $PPID; exec sleep 100"))
    daemon = int(read_lines(on_b, 1)[0])
    both, either = dvm.hold("-n", 2), dvm.hold("-n", 1)
    os.kill(daemon, signal.SIGKILL)
    assert (on_b.wait(PATIENCE), both.wait(PATIENCE)) == (125, 125)
    assert b"1 of 1 ranks went with it" in on_b.stderr.read()
    assert [node["state"] for node in dvm.ask("status")["nodes"]] == ["up", "lost"]
    assert "b has no daemon" in prun.refuses("-H", "b", "true")
    assert (release(on_a), release(either)) == (0, 0)


def test_kill_signals_a_job_or_cancels_it(prun, dvm):
    dvm.start("-H", "localhost:1")
    running = prun.start(*sh("trap 'echo got' USR1; echo up; while :; do sleep 9 & wait; done"))
    read_lines(running, 1)
    queued = dvm.hold()
    assert "is queued" in dvm.refuses("kill", "-s", "usr1", "2")
    assert "no job 3" in dvm.refuses("kill", "3")
    dvm.ctl("kill", "2")
    assert (queued.wait(PATIENCE), queued.stdout.read()) == (143, b"")
    dvm.ctl("kill", "-s", "SIGUSR1", "1")
    assert read_lines(running, 1) == ["got"]
    dvm.ctl("kill", "-s", "9", "1")
    assert running.wait(PATIENCE) == 137


def test_ps_keeps_a_command_as_text(prun, dvm):
    dvm.start()
    word = "\"\\\033[2J\né"
    job = prun.start("-n", 1, *HOLD, word, os.fsdecode(b"\xff"), stdin=PIPE)
    read_lines(job, 1)
    assert dvm.ask("ps")["jobs"][0]["command"][-2:] == [word, "?"]
    shown = dvm.ctl("ps").stdout
    assert b"[2J\\x0a" in shown and b"\033" not in shown
    release(job)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_dvm_ends_its_jobs_and_cleans_up(prun, dvm, number):
    dvm.start("-H", "localhost:1")
    running, queued = dvm.hold(), dvm.hold()
    os.kill(dvm.ask("status")["pid"], number)
    assert (running.wait(PATIENCE), queued.wait(PATIENCE)) == (125, 125)
    wait_until(lambda: not prun.processes())


def test_dvms_are_told_apart_by_name_and_allocation(prun, dvm):
    assert "no DVM of yours" in dvm.refuses("status")
    assert json.loads(dvm.ctl("start", "--dvm", "a", "--json").stdout)["name"] == "a"
    assert "running already" in dvm.refuses("start", "--dvm", "a")
    dvm.ctl("start", "--dvm", "b")
    assert "several DVMs" in dvm.refuses("stop")
    assert "in this allocation" in prun.refuses("--dvm", "a", "true", env={"PBS_JOBID": "7.x"})
    assert dvm.ctl("stop", "--dvm", "a").returncode == 0
    assert dvm.ask("status")["name"] == "b"


@pytest.mark.parametrize("args, words", [
    ("", "no command"), ("begin", "no command"), ("start -n 2", "belong to a job"),
    ("start --timeout 5", "--timeout belongs to a job"), ("start true", "takes no"),
    ("start -H far --ssh false", "far"), ("start --hostfile nothing", "nothing"),
    ("ps -s 9", "no such option"), ("kill", "number of a job"), ("kill -s X 1", "not a signal")])
def test_a_bad_command_is_one_line(dvm, args, words):
    assert words in dvm.refuses(*args.split())


def test_info_shows_where_each_setting_comes_from(dvm, tmp_path):
    (tmp_path / ".config/orted").mkdir(parents=True)
    (tmp_path / ".config/orted/orted.conf").write_text("fanout = 3\ngrace = 1\n")
    shown = json.loads(dvm.ctl("info", "--json", env={"ORTED_GRACE": "2"}).stdout)["settings"]
    assert [shown[name] for name in ("fanout", "grace", "stdin")] == [
        {"value": "3", "source": "user file"}, {"value": "2", "source": "environment"},
        {"value": "0", "source": "default"}]


def test_ranks_that_have_ended_hold_no_slot_for_a_stalled_reader(prun, dvm):
    dvm.start("-H", "localhost:4")
    stalled = prun.start("-n", 4, "head", "-c", 30000, "/dev/zero")
    wait_until(dvm.states)
    prun.ok("-n", 4, "true")
    assert len(stalled.communicate(timeout=PATIENCE)[0].replace(b"\n", b"")) == 120000


@pytest.mark.parametrize("start, first, second", [
    ("--plm local -H a:2,b:2", "-H a:2", "-H a:2,b:2 -n 1"),
    ("--topology gpus.xml", "-n 4 --cpu-set 0-3", "-n 4 --cpu-set 4-7 --bind-to core"),
    ("--topology gpus.xml", "-n 1 --gpus-per-rank 1 -x CUDA_VISIBLE_DEVICES=0",
     "-n 1 --gpus-per-rank 1 -x CUDA_VISIBLE_DEVICES=1")])
def test_a_job_does_not_wait_for_what_it_cannot_use(prun, dvm, tmp_path, start, first, second):
    write_xml(tmp_path / "gpus.xml", [single_cores(0, 4), single_cores(4, 4)], gpus=[0, 1])
    dvm.start(*start.split())
    holder = dvm.hold(*first.split())
    prun.ok(*second.split(), "true")
    release(holder)


def test_output_files_follow_the_submitter(prun, dvm, tmp_path):
    dvm.start()
    prun.ok("-n", 1, "--output-filename", "out", "true", umask=0o077)
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "out").rglob("*")} == {0}
    assert prun("-n", 1, "--outfile-pattern", "/dev/stderr", "echo", "a").stderr == b"a\n"
    os.mkfifo(tmp_path / "unread")
    assert "unread" in prun.refuses("--outfile-pattern", "unread", "true")


def test_a_rank_can_run_prun_on_a_full_dvm(prun, dvm):
    dvm.start("-H", "localhost:1")
    assert prun.ok("prun", "-n", 1, "echo", "inner") == b"inner\n"


def test_each_of_a_burst_of_submitters_gets_its_own_output_and_status(prun, dvm):
    dvm.start("-H", "localhost:2")
    holder = dvm.hold("-n", 2)
    jobs = {n: prun.start("-n", 1, *sh(f"echo {n}; exit {n % 5}"), stderr=DEVNULL)
            for n in range(scaled(60, 500))}
    wait_until(lambda: len(dvm.states()) > 20)
    for n in 3, 10, 17:
        jobs.pop(n).kill()
    release(holder)
    for n, job in jobs.items():
        assert (job.communicate(timeout=PATIENCE)[0], job.returncode) == (b"%d\n" % n, n % 5)
    assert prun.ok("-n", 1, "echo", "alive") == b"alive\n"


def test_each_allocation_finds_its_own_dvm_and_no_dead_one(prun, dvm):
    def within(job_id, *command):
        return prun.run(command, env={"SLURM_JOB_ID": job_id, "ORTED_RAS": "localhost"}).stdout

    def start(job_id):
        return json.loads(within(job_id, "ortectl", "start", "--json"))["pid"]

    roots = {job_id: start(job_id) for job_id in "12"}
    dead = Path(f"/dev/shm/orted-session.0.{prun.env['TEST_MARK']}")
    dead.mkdir(0o700)
    with socket.socket(socket.AF_UNIX) as door:
        door.bind(f"{dead}/dvm-1:default")
    for job_id, root in roots.items():
        out = within(job_id, "prun", "--dvm", "default", "-n", 1, *sh("echo $PPID"))
        within(job_id, "ortectl", "stop")
        assert out == b"%d\n" % root
    prun.ok("true")
    assert not dead.exists()


def test_more_submitters_than_descriptors_wait_their_turn(prun, dvm):
    prun.shell("ulimit -n 256; ortectl start -H localhost:2")
    holder = dvm.hold("--dvm", "default", "-n", 2)
    jobs = [prun.start("--dvm", "default", "-n", 1, "true") for _ in range(70)]
    jobs[-1].terminate()
    assert jobs.pop().wait(PATIENCE) in (143, -15)
    release(holder)
    assert {job.wait(PATIENCE) for job in jobs} == {0}


@pytest.mark.parametrize("options", [[], ["--daemonize"]])
def test_scripts_for_prrte_run(prun, dvm, options):
    compat = PREFIX / "libexec/orted/compat"
    prte = prun.spawn([compat / "prte", *options, "--report-uri", "uri", *SIMULATED, "-H", "a:2"])
    assert read_lines(prte, 1) == ["DVM ready"]
    assert prun.ok("--dvm-uri", "file:uri", "printenv", "PMIX_HOSTNAME") == b"a\na\n"
    assert options or prte.poll() is None
    assert prun.run([compat / "pterm", "--dvm-uri", "file:uri"]).returncode == 0
    assert prte.wait(PATIENCE) == 0
    assert "no DVM" in dvm.refuses("status")


def test_a_stray_that_hides_is_killed_with_its_job(prun, dvm):
    dvm.start()
    pid = prun.ok("-n", 1, *sh("setsid env -i sh -c 'echo $$; exec sleep 99 >&- 2>&-' | head -1 &"
                               "sleep 0.2")).strip().decode()
    assert state_of(pid) == ""


def test_info_lists_the_components(dvm, tmp_path):
    (tmp_path / "ras_mine.so").touch()
    shown = json.loads(dvm.ctl("info", "--json", env={"ORTED_PLUGIN_PATH": "."}).stdout)
    found = {name: each["components"] for name, each in shown["frameworks"].items()}
    assert (found["ras"]["mine"], found["plm"]["ssh"]) == ("./ras_mine.so", "built in")
    assert Path(found["oob"]["tcp"]).exists()


def test_a_process_set_belongs_to_a_job(dvm):
    assert "belong to a job" in dvm.refuses("start", "--pset", "workers")


def test_a_rank_file_that_nobody_writes_does_not_stop_the_dvm(prun, dvm, tmp_path):
    dvm.start("-H", "localhost:2")
    os.mkfifo(tmp_path / "ranks")
    assert "nothing has come from the pipe" in prun.refuses("--rankfile", "ranks", "true")
    assert prun.shell("prun --rankfile <(sleep 0.1; echo rank 0=localhost slot=0) echo ran"
                      ).stdout == b"ran\n"
