"""Event plugins hear what happens, and never get in a job's way."""
import json
import os
import re
import signal
import socket
import time
from collections import Counter

import pytest
from builds import build_plugin
from dvms import release
from event_logs import OFTEN, logged, lose_a_node, parse
from harness import PATIENCE, PIPE, SIMULATED, SOURCE, read_lines, sh, wait_until
from prometheus_client.parser import text_string_to_metric_families

NASTY = 'é"b\\n\n\x1b[2J%s\x7f'


def metrics(prun):
    text = (prun.folder / "m.prom").read_text()
    families = list(text_string_to_metric_families(text))
    assert all(family.documentation and family.type in ("counter", "gauge") for family in families)
    assert len({family.name for family in families}) == len(families)
    samples = [sample for family in families for sample in family.samples]
    found = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert len(found) == len(samples)
    return found


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    build_plugin(folder, "test/clients/event_odd.c", "future", "stuck", "dry")
    return ("--plugin-path", folder)


def test_the_log_tells_a_jobs_story(prun):
    second = sh("echo $$; [ $PMI_RANK = 1 ] || kill -USR1 $$; exit 3")
    before = time.time()
    result = prun(*SIMULATED, "-H", "a:2,b", "--keep-going", "--events", "log", "-n", 1, "true",
                  NASTY, os.fsdecode(b"\xff"), ":", "-n", 2, *second)
    events = [event for event in logged(prun) if "sample" not in event["event"]]
    start, end = events[0], events[-1]
    assert (start["event"], start["version"], start["size"]) == ("job_start", 1, 3)
    assert start["command"] == ["true", NASTY, "?", ":", *second] and start["hosts"] == ["a", "b"]
    assert (end["event"], end["exit"]) == ("job_end", result.returncode)
    times = [before, *(event["time"] for event in events), time.time()]
    assert times == sorted(times) and 0 < end["walltime"] < times[-1] - before
    assert {event["job"] for event in events} == {start["job"]}
    exits = sorted(logged(prun, "rank_exit"), key=lambda event: event["rank"])
    assert [(each["host"], each["program"], each["exit"], each["signal"]) for each in exits] == [
        ("a", 0, 0, None), ("a", 1, 3, None), ("b", 1, 128 + signal.SIGUSR1, signal.SIGUSR1)]
    assert {each["pid"] for each in exits[1:]} == set(map(int, result.stdout.split()))
    assert {each["pid"] for each in exits} == {each["pid"] for each in logged(prun, "rank_start")}
    assert all(each["max_rss"] > 100_000 for each in exits)


def test_samples_reach_the_log_while_the_job_runs_and_every_field_is_documented(prun):
    script = "import sys; held = b'x' * (30 << 20); sys.stdin.read()"
    job = prun.start("-n", 1, "--events", "log", *OFTEN, "python3", "-c", script, stdin=PIPE)
    sample, *_ = wait_until(lambda: [each for each in logged(prun, "sample")
                                     if each["rss"] > 30 << 20 and each["state"] == "S"])
    node, *_ = wait_until(lambda: logged(prun, "node_sample"))
    assert release(job) == 0
    assert (sample["rank"], sample["threads"], sample["command"]) == (0, 1, "python3")
    assert sample["rss"] <= sample["max_rss"] < 100 << 20 and sample["rss"] < sample["vsize"]
    assert node["memory_total"] > node["memory_free"] > 0 and "job" not in node
    assert "received_bytes" in node["counters"]["interface"]["lo"]
    documented = set(re.findall(r"`(\w+)`", (SOURCE / "docs/events.md").read_text()))
    assert {name for event in logged(prun) for name in [event["event"], *event]} <= documented


def test_a_limit_is_logged(prun):
    assert prun("-n", 1, "--events", "log", "--limit", "mem=10mb", *OFTEN, "python3", "-c",
                "import time; held = b'x' * (40 << 20); time.sleep(60)").returncode == 124
    event, = logged(prun, "limit_exceeded")
    assert (event["resource"], event["limit"], event["rank"]) == ("mem", 10 << 20, 0)
    assert event["use"] >= event["limit"] and "mem" in event["message"]


def test_a_lost_node_is_logged(prun):
    lose_a_node(prun, "--events", "log", "--prometheus", "m.prom")
    assert [event["host"] for event in logged(prun, "node_lost")] == ["b"]
    assert [each["exit"] for each in logged(prun, "rank_exit") if each["rank"] == 1] == [None]
    found = metrics(prun)
    assert (found["orted_nodes_lost_total",], found["orted_ranks_running",]) == (1, 0)


def test_long_lines_of_many_jobs_stay_whole_in_a_fifo(prun, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    keeper = os.open(tmp_path / "fifo", os.O_RDWR)  # so that no job's end is the reader's
    with open(tmp_path / "log", "wb") as log:
        reader = prun.spawn(["dd", "if=fifo", "bs=512"], stdout=log)
    jobs = [prun.start("-n", 1, "--events", "fifo", "true", word * 100_000) for word in "abcd"]
    assert [job.wait(PATIENCE) for job in jobs] == [0] * 4
    os.close(keeper)
    reader.wait(PATIENCE)
    assert sorted(event["command"][1] for event in logged(prun, "job_start")) == [
        word * 100_000 for word in "abcd"]


def test_the_jobs_of_a_batch_share_their_sinks(prun, tmp_path):
    (tmp_path / "jobs").write_text("-n 1 true\n" * 20)
    prun.ok("--events", "log", "--prometheus", "m.prom", "--batch", "jobs")
    assert len({event["job"] for event in logged(prun, "job_end")}) == 20
    assert metrics(prun)["orted_jobs_ended_total", "success"] == 20


def test_a_log_that_cannot_be_written_fails_the_run_but_not_the_ranks(prun):
    result = prun("-n", 1, "--events", "/dev/full", "echo", "ran")
    assert (result.returncode, result.stdout) == (125, b"ran\n")
    assert b"/dev/full: No space left" in result.stderr


def test_the_example_builds_outside_the_tree(prun, tmp_path):
    build_plugin(tmp_path, "contrib/examples/event_corehours.c", "corehours")
    options = ("--plugin-path", ".", "--event-plugins", "corehours", "-n", 2)
    result = prun(*options, "python3", "-c", "import time\nwhile time.process_time() < 0.1: pass",
                  env={"ORTED_EVENT_COREHOURS_PRICE": "3600"})
    bill = re.fullmatch(rb"2 ranks took \S+ core hours, which cost (\S+)\n", result.stderr)
    assert result.returncode == 0 and 0.18 < float(bill[1]) < 2
    result = prun(*options, "echo", env={"ORTED_EVENT_COREHOURS_PRICE": "dear"})
    assert (result.returncode, result.stdout) == (0, b"\n\n")
    assert re.fullmatch(rb"prun: .*corehours.*'dear' is not a number\n", result.stderr)


@pytest.mark.parametrize("name, words", [("absent", "absent"), ("future", "interface 2"),
                                         ("dry", "out of ink"), ("ovni", "needs --trace")])
def test_a_bad_plugin_is_named_and_harms_nothing(prun, odd, name, words):
    result = prun(*odd, "--event-plugins", name, "--events", "log", "-n", 1, "echo", "ran")
    assert (result.returncode, result.stdout) == (0, b"ran\n")
    message, = result.stderr.decode().splitlines()
    assert name in message and words in message
    assert len(logged(prun, "job_end")) == 1


def test_sinks_that_block_stall_no_job(prun, odd, tmp_path):
    """All three wait out prun's patience together."""
    for name in ("unopened", "unread"):
        os.mkfifo(tmp_path / name)
    with open(tmp_path / "unread", "r+b", buffering=0):
        jobs = [prun.start(*options, *OFTEN, "-n", 2, *sh("echo ran"), "x" * 100_000)
                for options in (["--events", "unopened"], ["--events", "unread"],
                                [*odd, "--event-plugins", "stuck", "--events", "log"])]
        for job in jobs:
            assert read_lines(job, 2) == ["ran", "ran"]
        end, = wait_until(lambda: logged(prun, "job_end"))
        messages = [job.communicate(timeout=PATIENCE)[1] for job in jobs]
    assert end["exit"] == 0 and [job.returncode for job in jobs] == [125, 125, 0]
    assert all(name in text for name, text in zip((b"jsonl", b"jsonl", b"stuck"), messages))


def test_syslog_gets_one_printable_line_for_each_event(prun, as_root, tmp_path):
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev/null").touch()
    own_dev = ["unshare", "-m", *sh('mount --bind /dev/null dev/null && mount --rbind dev /dev && '
                                    'exec prun --event-plugins syslog -n 1 "$@"'), "sh"]
    result = prun.run([*own_dev, "true"])
    assert result.returncode == 0 and b"cannot reach /dev/log" in result.stderr
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as logger:
        logger.bind(str(tmp_path / "dev/log"))
        logger.settimeout(PATIENCE)
        result = prun.run([*own_dev, *OFTEN, "--events", "log", *sh("sleep 0.2; exit 3"), NASTY,
                           "x" * 5000])
        got = [logger.recv(8192).decode("ascii") for _ in range(4)]
    assert result.returncode == 3 and all(line.isprintable() and len(line) < 1024 for line in got)
    assert [re.match(r"<(\d+)>orted\[\d+\]: (\w+) job=\d", line).groups() for line in got] == [
        ("13", "job_start"), ("14", "rank_start"), ("12", "rank_exit"), ("12", "job_end")]
    assert r'"\u00E9\"b\\n\n\u001B[2J%s\x7f"' in got[0] and "xx... hosts=" in got[0]
    assert " rank=0 " in got[2] and " exit=3 " in got[2]


def test_metrics_show_a_running_job_and_forget_it_afterwards(prun, tmp_path):
    (tmp_path / NASTY).symlink_to("/bin/cat")
    job = prun.start(*SIMULATED, "-H", "a,b", "--prometheus", "m.prom", *OFTEN, "--stdin", "all",
                     f"./{NASTY}", stdin=PIPE, umask=0o077)
    wait_until((tmp_path / "m.prom").exists)
    wait_until(lambda: all((name, host) in {(key[0], key[-1]) for key in metrics(prun)}
                           for name in ("orted_rank_resident_bytes", "orted_node_load1")
                           for host in "ab"))
    found = metrics(prun)
    assert (found["orted_jobs_running",], found["orted_ranks_running",]) == (1, 2)
    assert [key[2] for key in found if key[0] == "orted_job_ranks"] == [
        "./" + NASTY.replace("\x1b", "?")]
    assert found["orted_node_memory_bytes", "b"] > found["orted_node_memory_free_bytes", "b"] > 0
    assert ("orted_node_interface_received_bytes_total", "a", "lo") in found
    assert release(job) == 0
    found = metrics(prun)
    assert (found["orted_jobs_running",], found["orted_ranks_running",]) == (0, 0)
    assert found["orted_ranks_ended_total", "success"] == 2
    assert "job_id" not in (tmp_path / "m.prom").read_text()
    assert [path.stat().st_mode & 0o777 for path in tmp_path.glob("m.prom*")] == [0o644]


def test_metrics_never_replace_what_is_not_a_file(prun, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "link").symlink_to("m.prom")
    (tmp_path / "m.prom").touch()
    result = prun("-n", 1, "--prometheus", "fifo", "true")
    assert result.returncode == 125 and b"not a regular file" in result.stderr
    prun.ok("-n", 1, "--prometheus", "link", "true")
    assert (tmp_path / "fifo").is_fifo() and (tmp_path / "link").is_symlink()
    assert metrics(prun)["orted_jobs_started_total",] == 1


def test_a_dvms_sinks_hear_all_jobs(prun, dvm, tmp_path):
    dvm.start("-H", "localhost:2", "--events", "log", "--prometheus", "m.prom",
              "--sample-interval", "1h")
    (tmp_path / "jobs").write_text("-n 2 true\n" * 40)
    versions, began = set(), time.monotonic()
    batch = prun.start("--batch", "jobs")
    while batch.poll() is None:
        versions.add((tmp_path / "m.prom").exists() and (tmp_path / "m.prom").stat().st_mtime_ns)
        time.sleep(0.005)
    assert batch.returncode == 0 and len(versions) <= time.monotonic() - began + 4
    assert prun("-n", 1, "--events", "own", "false").returncode == 1
    wait_until(lambda: metrics(prun)["orted_jobs_ended_total", "failure"] == 1)
    assert metrics(prun)["orted_ranks_started_total",] == 81
    assert "job_id" not in (tmp_path / "m.prom").read_text()
    assert [event["exit"] for event in parse((tmp_path / "own").read_bytes(), "job_end")] == [1]
    dvm.ctl("stop")
    assert Counter(event["exit"] for event in logged(prun, "job_end")) == {0: 40, 1: 1}


def test_a_dry_run_spares_the_files_of_a_real_one(prun, dvm, tmp_path):
    files = {"--events": "old", "--report-json": "r.json", "--prometheus": "m.prom"}
    options = ["--dry-run", "--report", *(word for pair in files.items() for word in pair)]
    for name in files.values():
        (tmp_path / name).write_text("kept")
    (tmp_path / "jobs").write_text("-n 1 true\n")
    prun.ok(*options, "--batch", "jobs")
    prun.ok(*options, "true")
    dvm.start("--events", "log")
    prun.ok(*options, "true")
    dvm.ctl("stop")
    assert [(tmp_path / name).read_text() for name in files.values()] == ["kept"] * 3
    assert logged(prun, "job_end") == []


def test_a_stuck_sink_lets_go_of_the_submitters_stderr(prun, dvm, odd):
    dvm.start(*odd)
    result = prun("--event-plugins", "stuck", "-n", 1, "true", limit=10)
    assert result.returncode == 0 and b"stuck" in result.stderr


def test_events_does_not_wait_for_a_job_whose_sinks_alone_are_left(prun, dvm, odd):
    dvm.start(*odd)
    job = prun.start("--event-plugins", "stuck", "--events", "log", "-n", 1, "true")
    wait_until(lambda: logged(prun, "job_end"))
    assert dvm.ctl("events", "--pid", job.pid, limit=10).returncode == 1
    job.wait(PATIENCE)


def test_a_report_lists_only_the_lost_hosts_of_its_job(prun, dvm, tmp_path):
    dvm.start(*SIMULATED, "-H", "a:1,b:1")
    bystander = dvm.hold("-H", "a", "--report-json", "a.json")
    prun("-H", "b", "--report-json", "b.json", *sh("kill -9 $PPID; sleep 60"))
    assert release(bystander) == 0
    assert [json.loads((tmp_path / name).read_text())["lost_hosts"]
            for name in ("a.json", "b.json")] == [[], ["b"]]


@pytest.mark.parametrize("option", ["--events", "--report-json", "--report-html", "--prometheus",
                                    "--trace"])
def test_an_output_that_cannot_be_written_is_refused_before_the_job(prun, tmp_path, option):
    assert f"{option} cannot write /proc/no/x" in prun.refuses(option, "/proc/no/x", "touch", "ran")
    assert not (tmp_path / "ran").exists()


def test_each_job_of_a_batch_has_a_report_and_all_share_the_log(prun, tmp_path):
    (tmp_path / "jobs").write_text("-n 1 true\n-n 2 false\n")
    assert "needs %j" in prun.refuses("--batch", "jobs", "--report-json", "r.json")
    prun("--batch", "jobs", "-H", "localhost:2", "--report-json", "r%j.json", "--events", "log")
    assert [json.loads((tmp_path / f"r{n}.json").read_text())["exit"] for n in (1, 2)] == [0, 1]
    assert (tmp_path / "log").read_text().count('"job_end"') == 2
    (tmp_path / "jobs").write_text("-n 1 true\n")
    result = prun("--batch", "jobs", "-H", "localhost:2", "--events", "/dev/full")
    assert result.returncode == 125 and b"No space left" in result.stderr
