"""--trace writes what ovni accepts. Its rules are checked here, and by any ovniemu on PATH."""
import json
import os
import shutil
import struct
import subprocess
from collections import defaultdict

import pytest
from builds import build_plugin
from dvms import HOLD, release
from event_logs import OFTEN, logged, lose_a_node
from harness import PATIENCE, PIPE, PREFIX, SIMULATED, read_lines, sh, wait_until

TRACE = ("--trace", "trace")
RANK_CPU, RANK_RSS, RANK_VSIZE, THREAD_CPU, THREAD_STATE = range(5)
STEPS = {("new", "OHx"): "running", ("running", "OHp"): "paused", ("paused", "OHr"): "running",
         ("running", "OAs"): "running", ("running", "OM="): "running", ("running", "OHe"): "ended"}


class Stream:
    def __init__(self, folder):
        metadata = json.loads((folder / "stream.json").read_text())
        self.ovni, self.notes = metadata["ovni"], metadata["orted"]
        assert (metadata["version"], self.ovni["part"], self.ovni["finished"]) == (3, "thread", 1)
        assert self.ovni["require"] == {"ovni": "1.1.0"}
        assert set(self.ovni["lib"]) == {"version", "commit"} and "/" not in self.ovni["loom"]
        assert min(self.ovni[key] for key in ("pid", "tid", "app_id")) > 0
        assert 0 <= self.ovni["rank"] < self.ovni["nranks"]
        self.events = list(self.decode((folder / "stream.obs").read_bytes()))
        self.marks, self.cpus = defaultdict(list), []
        self.replay()

    @staticmethod
    def decode(data):
        assert struct.unpack_from("=4sI", data) == (b"ovni", 1)
        at = 8
        while at < len(data):
            flags, code, clock = struct.unpack_from("=B3sQ", data, at)
            start, at = at + 12, at + 12 + (flags and flags + 1)
            assert flags < 16 and at <= len(data)
            yield clock, code.decode(), data[start:at]

    def replay(self):
        state, last = "new", 0
        for clock, code, payload in self.events:
            assert clock >= last
            state, last = STEPS[state, code], clock
            if code == "OM=":
                value, mark = struct.unpack("=qi", payload)
                assert value != 0 and self.ovni["mark"][str(mark)]["chan_type"] == "single"
                self.marks[mark].append(value)
            elif code in ("OHx", "OAs"):
                self.cpus.append((clock, struct.unpack_from("=i", payload)[0]))
        assert state == "ended"
        self.cpus.append((last, -1))


def check_loom(streams):
    assert len({(each.ovni["pid"], each.ovni["tid"]) for each in streams}) == len(streams)
    cpus = {(cpu["index"], cpu["phyid"]) for each in streams
            for cpu in each.ovni.get("loom_cpus", [])}
    assert sorted(index for index, _ in cpus) == list(range(len({phyid for _, phyid in cpus}) or 1))
    stays = sorted((cpu, start, end) for each in streams
                   for (start, cpu), (end, _) in zip(each.cpus, each.cpus[1:]) if cpu != -1)
    assert all(0 <= cpu < len(cpus) for cpu, _, _ in stays)
    assert all(one[0] != other[0] or one[2] < other[1] for one, other in zip(stays, stays[1:]))
    for each in streams:
        each.os_cpus = [dict(cpus)[cpu] for _, cpu in each.cpus if cpu != -1]


def read_trace(folder):
    """Its streams, by job and rank, with each rank's first thread before its others."""
    streams = [Stream(path.parent) for path in folder.rglob("stream.json")]
    for loom in {each.ovni["loom"] for each in streams}:
        check_loom([each for each in streams if each.ovni["loom"] == loom])
    starts = [each.events[0][0] for each in streams]
    assert max(starts) - min(starts) <= 3600e9
    if shutil.which("ovniemu"):
        result = subprocess.run(["ovniemu", "-l", folder], capture_output=True, timeout=PATIENCE)
        assert result.returncode == 0, result.stderr.decode()[-2000:]
    return sorted(streams, key=lambda each: (each.notes["job"], each.ovni["rank"],
                                             each.ovni["pid"] != each.ovni["tid"]))


def read_ranks(prun, name="trace"):
    return [each for each in read_trace(prun.folder / name) if each.ovni["pid"] == each.ovni["tid"]]


def facts(streams, *keys):
    return [tuple({**each.notes, **each.ovni}[key] for key in keys) for each in streams]


def test_each_node_is_a_loom_and_each_program_an_app(prun):
    out = prun.ok(*SIMULATED, "-H", "a:2,b.example", *TRACE, "-n", 1, *sh("echo $$"), ":", "-n", 2,
                  "true")
    ranks = read_ranks(prun)
    assert facts(ranks, "loom", "app_id", "rank", "nranks", "exit") == [
        ("a", 1, 0, 3, 0), ("a", 2, 1, 3, 0), ("b.example", 2, 2, 3, 0)]
    assert ranks[0].ovni["pid"] == int(out)


def test_threads_and_their_use_are_marked(prun):
    script = """if True:
        import sys, threading
        held, done = b'x' * (30 << 20), []
        def spin():
            while not done: pass
        worker = threading.Thread(target=spin)
        worker.start()
        print(worker.native_id, flush=True)
        input()
        done.append(1)
        sys.stdin.read()"""
    job = prun.start("-n", 1, "--bind-to", "core", *TRACE, *OFTEN, "--events", "log", "python3",
                     "-c", script, stdin=PIPE)
    tid = int(read_lines(job, 1)[0])

    def samples(threads):
        return [each["cput"] for each in logged(prun, "sample") if each["threads"] == threads]

    wait_until(lambda: len(set(samples(2))) > 4)
    job.stdin.write(b"\n")
    job.stdin.flush()
    wait_until(lambda: logged(prun, "sample")[-1]["threads"] == 1)
    assert release(job) == 0
    first, worker = read_trace(prun.folder / "trace")
    assert worker.ovni["tid"] == tid and worker.ovni["pid"] == first.ovni["pid"]
    assert first.events[0][0] < worker.events[0][0] < worker.events[-1][0] < first.events[-1][0]
    assert 30 << 10 < max(first.marks[RANK_RSS]) < min(100 << 10, max(first.marks[RANK_VSIZE]))
    assert max(first.marks[RANK_CPU]) > 20 and max(worker.marks[THREAD_CPU]) > 20
    assert ord("S") in first.marks[THREAD_STATE] and ord("R") in worker.marks[THREAD_STATE]
    assert first.os_cpus[0] == int(first.notes["cpus"].replace("-", ",").split(",")[0])


def test_a_long_stream_is_written_in_pieces(prun):
    script = ("import glob, time\nheld = []\nwhile not glob.glob('trace/*/*/*/stream.obs'):\n"
              "    held.append(b'x' * 50_000); time.sleep(0.005)")
    prun.ok("-n", 1, *TRACE, "--sample-interval", "10ms", "python3", "-c", script)
    rank, = read_ranks(prun)
    assert len(rank.events) > 150 and rank.notes["exit"] == 0


@pytest.mark.parametrize("binding, on_cpus", [("none", 0), ("core:overload-allowed", 1)])
def test_ranks_that_share_a_cpu(prun, binding, on_cpus):
    cpu = max(os.sched_getaffinity(0))
    job = prun.spawn(["taskset", "-c", cpu, "prun", "-n", 4, "--oversubscribe", *TRACE, *OFTEN,
                      "--bind-to", binding, "--stdin", "all", *HOLD], stdin=PIPE)
    read_lines(job, 4)
    assert release(job) == 0
    assert [each for rank in read_ranks(prun) for each in rank.os_cpus][:1] == [cpu] * on_cpus


def test_a_crashed_rank_and_those_that_were_ended(prun):
    script = "ulimit -c 0; [ $PMI_RANK = 0 ] || { sleep 0.2; kill -SEGV $$; }; sleep 60"
    assert prun("-n", 2, *TRACE, *OFTEN, *sh(script)).returncode == 139
    assert facts(read_ranks(prun), "exit") == [(143,), (139,)]


def test_ranks_that_never_started(prun):
    assert prun(*SIMULATED, "-H", "a:2,b", *TRACE, "/no/such/program").returncode == 127
    assert facts(read_ranks(prun), "loom", "rank") == [("a", 0), ("a", 1), ("b", 2)]


def test_a_rank_that_was_lost_with_its_node(prun):
    lose_a_node(prun, *TRACE, *OFTEN)
    assert facts(read_ranks(prun), "loom", "exit") == [("a", 143), ("b", None)]


def test_a_spawned_job_is_another_app(prun, build_mpi):
    program = build_mpi("openmpi4", "mpi_spawn")
    prun.ok("-H", "localhost:4", "-n", 2, *TRACE, *OFTEN, program, "late")
    assert facts(read_ranks(prun), "app_id", "rank") == [(1, 0), (1, 1), (2, 0), (2, 1)]


def test_each_job_of_a_batch_has_its_own_trace(prun, tmp_path):
    (tmp_path / "jobs").write_text("-n 1 true\n-n 2 true\n")
    prun.ok("-H", "localhost:2", "--trace", "trace%j", "--batch", "jobs")
    assert [len(read_ranks(prun, name)) for name in ("trace1", "trace2")] == [1, 2]


def test_two_jobs_cannot_write_one_trace(prun, tmp_path):
    prun.ok("-n", 1, *TRACE, "true")
    job = prun.start("-n", 2, *TRACE, "--stdin", "all", *HOLD, stdin=PIPE)
    wait_until(lambda: not list(tmp_path.glob("trace/loom.*")))  # it has claimed the folder
    result = prun("-n", 1, *TRACE, "true")
    assert result.returncode == 125 and b"another job is writing" in result.stderr
    assert release(job) == 0
    assert facts(read_ranks(prun), "rank", "nranks") == [(0, 2), (1, 2)]


def test_ranks_that_start_hours_apart_with_one_pid(prun, tmp_path):
    build_plugin(tmp_path, "test/clients/event_odd.c", "aged")
    prun.ok("-n", 3, "--plugin-path", ".", "--event-plugins", "aged", "true",
            env={"ORTED_EVENT_AGED_OVNI": f"{PREFIX}/libexec/orted/plugins/event_ovni.so"})
    ranks = read_ranks(prun, "aged")
    assert sorted(facts(ranks, "pid")) == [(77,), (1 << 22,), ((1 << 22) + 1,)]
    assert all([code for _, code, _ in rank.events[:3]] == ["OHx", "OHp", "OHr"] for rank in ranks)


def test_more_ranks_than_descriptors(prun):
    result = prun.run(["prlimit", "--nofile=128", "prun", *SIMULATED, "-H", "n[1-16]:12",
                       "--fanout", 4, *TRACE, "true"])
    assert (result.returncode, result.stderr) == (0, b"")
    assert facts(read_ranks(prun), "rank") == [(rank,) for rank in range(192)]


def test_an_earlier_trace_goes_and_other_files_stay(prun, tmp_path):
    prun.ok(*SIMULATED, "-H", "a:2,b", *TRACE, "true")
    others = [tmp_path / "trace/notes", next(tmp_path.glob("trace/loom.a/*/*")) / "notes"]
    for path in others:
        path.write_text("mine")
    prun.ok(*SIMULATED, "-H", "c", *TRACE, "true")
    assert facts(read_ranks(prun), "loom") == [("c",)]
    assert [path.read_text() for path in others] == ["mine", "mine"]
    assert not (tmp_path / "trace/loom.b").exists()


@pytest.mark.parametrize("top", ["trace", "trace/ovni"])
def test_another_programs_trace_is_left_alone(prun, tmp_path, top):
    theirs = tmp_path / top / "loom.a/proc.1/thread.1/stream.json"
    theirs.parent.mkdir(parents=True)
    theirs.write_text('{"ovni": {"lib": {"commit": "1234567"}}}')
    result = prun("-n", 1, *TRACE, "true")
    assert result.returncode == 125 and b"part of another trace" in result.stderr
    assert list(tmp_path.rglob("stream.*")) == [theirs]
