"""--report, --report-json and --report-html."""
import json
import re
import signal
import subprocess

import pytest
from harness import PATIENCE, PREFIX, SANITIZED, SIMULATED, SOURCE, read_lines, sh

MIB = 2**20
DAY = 86400
ALL_FORMS = ["--report", "--report-json", "r.json", "--report-html", "r.html"]
MARKUP = "</script><!--<b>%DATA%"


def read_json(prun):
    return json.loads((prun.folder / "r.json").read_text())


def read_page(prun, *clicks):
    """The texts in each part of the page, once its scripts have run."""
    return json.loads(subprocess.check_output(
        ["node", SOURCE / "test/clients/read_page.js", prun.folder / "r.html", *clicks],
        timeout=PATIENCE))


def column(report, field):
    return [rank[field] for rank in report["ranks"]]


def test_json_has_each_rank_in_order(prun, layout):
    out = prun.ok(*layout(3), "--report-json", "r.json", *sh("echo $PMI_RANK $$"))
    report = read_json(prun)
    assert (report["version"], report["exit"], report["cause"]) == (1, 0, None)
    assert report["command"] == sh("echo $PMI_RANK $$")
    assert [f"{rank['rank']} {rank['pid']}" for rank in report["ranks"]] == sorted(
        out.decode().splitlines())
    assert column(report, "exit") == [0, 0, 0]
    assert not layout.is_remote or column(report, "host") == ["n1", "n2", "n3"]
    assert all(rank["max_rss"] > 0 and 0 <= rank["cput"] and
               0 < rank["walltime"] <= report["walltime"] for rank in report["ranks"])


def test_all_forms_name_who_ate_the_memory_and_who_sat_idle(prun):
    program = """if True:
        import os, time
        rank = int(os.environ["PMI_RANK"])
        held = b"x" * (200 * 2**20 if rank == 1 else 0)
        while rank != 2 and time.process_time() < 0.7:
            pass
        open(f"done{rank}", "w").close()
        while not all(os.path.exists(f"done{other}") for other in range(3)):
            time.sleep(0.05)"""
    result = prun(*SIMULATED, "-H", "a,b,c", *ALL_FORMS, "python3", "-c", program)
    table = result.stderr.decode()
    assert (result.returncode, result.stdout) == (0, b"")
    assert re.search(r"most memory +rank 1 on b: 2\d\d MiB", table)
    assert re.search(r"idle +rank 2 on c: ", table)
    report = read_json(prun)
    assert 200 * MIB < report["ranks"][1]["max_rss"] < 260 * MIB
    assert 0.6 < report["ranks"][0]["cput"] < 2
    assert {"Most memory", "rank 1 on b", "Idle", "rank 2 on c"} <= set(read_page(prun)["findings"])


def test_failure_is_told_from_the_ranks_that_were_stopped(prun):
    result = prun(*SIMULATED, "-H", "a,b", *ALL_FORMS, *sh(
        "[ $PMI_RANK = 0 ] && touch up && exec sleep 100;"
        "until [ -e up ]; do sleep 0.01; done; kill -USR1 $$"))
    report = read_json(prun)
    assert result.returncode == report["exit"] == 128 + signal.SIGUSR1
    assert column(report, "outcome") == ["stopped", "failed"]
    assert report["ranks"][1]["signal"] == signal.SIGUSR1 and "SIGUSR1" in report["cause"]
    assert re.search(r"\n  failed +rank 1 on b: SIGUSR1\n", result.stderr.decode())
    assert read_page(prun)["findings"][:3] == ["Failed", "rank 1 on b", ": SIGUSR1"]


def test_rank_that_aborts_has_failed(prun):
    result = prun("-n", "2", "--report-json", "r.json", "bash", "-c",
                  "[ $PMI_RANK = 1 ] && echo cmd=abort exitcode=7 >&$PMI_FD; exec sleep 100")
    first, second = read_json(prun)["ranks"]
    assert (result.returncode, first["cause"], second["outcome"]) == (7, None, "failed")
    assert "aborted the job with code 7" in second["cause"]


def test_interrupted_job_is_reported(prun):
    job = prun.start("-n", "2", *ALL_FORMS, *sh("echo up; exec sleep 100"))
    read_lines(job, 2)
    job.send_signal(signal.SIGINT)
    assert b"exit 130 after" in job.communicate(timeout=PATIENCE)[1]
    report = read_json(prun)
    assert (report["exit"], column(report, "outcome")) == (130, ["stopped"] * 2)
    assert "Failed, exit 130" in read_page(prun)["heading"]


def test_refused_job_is_reported(prun):
    result = prun("-H", "localhost:1", "-n", "2", *ALL_FORMS, "true")
    report = read_json(prun)
    assert (result.returncode, report["exit"], report["ranks"]) == (125, 125, [])
    assert "slots" in report["cause"] and b"none started" in result.stderr
    assert report["cause"] in read_page(prun)["heading"]


def test_missing_program_has_no_figures(prun):
    assert prun("-n", "2", *ALL_FORMS, "./missing").returncode == 127
    report = read_json(prun)
    assert (report["exit"], column(report, "pid"), column(report, "cput")) == (
        127, [None] * 2, [None] * 2)
    assert "Failed, exit 127" in read_page(prun)["heading"]


def test_passed_limit_is_reported(prun):
    assert prun("-n", "1", "--limit", "walltime=1", *ALL_FORMS, "sleep", "100").returncode == 124
    limit = read_json(prun)["limit_exceeded"]
    assert (limit["resource"], limit["limit"]) == ("walltime", 1) and limit["use"] >= 1
    assert "Limit exceeded, exit 124" in read_page(prun)["heading"]


def test_json_follows_the_output_in_the_same_file(prun):
    prun.shell("prun -n 1 --report-json /dev/stdout echo hello >>out")
    first, second = (prun.folder / "out").read_text().splitlines()
    assert (first, json.loads(second)["exit"]) == ("hello", 0)


@pytest.fixture(scope="session")
def feeder(tmp_path_factory):
    program = tmp_path_factory.mktemp("report") / "report_feed"
    helpers = "alloc error files log size strv text".split()
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-I.", "-Iorted/include", "-rdynamic", "-o", program,
                    *["-fsanitize=address,undefined"] * SANITIZED, "test/clients/report_feed.c",
                    *[f"opal/util/{name}.c" for name in helpers], "-ldl"],
                   cwd=SOURCE, check=True, timeout=4 * PATIENCE)
    return program


@pytest.fixture
def feed(prun, feeder):
    """Gives the events to the plugin, and returns its table."""
    def run(*events, status=0, json_path="r.json"):
        result = prun.run([feeder, PREFIX / "libexec/orted/plugins/event_report.so"],
                          env={"report": "yes", "report_json": json_path, "report_html": "r.html"},
                          input="".join(events).encode(errors="surrogateescape"))
        assert result.returncode == status, result.stderr
        return result.stderr.decode(errors="replace")
    return run


def event(kind, time, *fields, job=1, host="", text=""):
    return "\t".join(map(str, [kind, 1e9 + time, job, host, text, *fields])) + "\n"


def job_start(size, command="solver", parent=0, host="a", job=1):
    return event("job_start", 0, size, parent, host, command, job=job) + "".join(
        event("rank_start", 0, rank, 100 + rank, host=host, job=job) for rank in range(size))


def rank_exit(rank, status=0, wall=60, cput=50, rss=100 * MIB, written=0, oom=0, host="a", **more):
    return event("rank_exit", wall, rank, 100 + rank, status, wall, cput, rss, written, oom,
                 host=host, **more)


def job_end(status=0, wall=60, **more):
    return event("job_end", wall, status, wall, **more)


def test_table_is_that_of_the_manual(feed):
    table = feed(job_start(4), rank_exit(0, written=900 * MIB), rank_exit(1, cput=0.4),
                 rank_exit(2, rss=2048 * MIB), rank_exit(3, cput=52), job_end())
    assert f"```\n{table}```" in (SOURCE / "docs/reports.md").read_text()


@pytest.mark.parametrize("usual, odd", [
    ({"rss": MIB}, {"rss": 20 * MIB}),
    ({"rss": 1000 * MIB}, {"rss": 1200 * MIB}),
    ({"cput": 0.01}, {"cput": 1}),
    ({"cput": 0.1, "wall": 0.1}, {"cput": 0.001, "wall": 0.5}),
    ({}, {"cput": 1, "wall": 1}),
])
def test_trivial_difference_is_no_outlier(prun, feed, usual, odd):
    table = feed(job_start(3), rank_exit(0, **usual), rank_exit(1, **usual), rank_exit(2, **odd),
                 job_end())
    assert read_json(prun)["outliers"] == [] and "rank 2" not in table


def test_what_is_unknown_is_null(prun, feed):
    table = feed(event("job_start", 0, 3, 0, "a", "solver"), event("rank_start", 0, 1, 101),
                 rank_exit(0, status=137, oom=1), rank_exit(1, status=-1),
                 event("rank_exit", 1, 2, 0, -1), job_end(125))
    report = read_json(prun)
    assert column(report, "outcome") == ["failed", "lost", "not_started"]
    assert column(report, "pid") == [100, 101, None]
    assert column(report, "exit") == [137, None, None]
    assert column(report, "max_rss") == [100 * MIB, None, None]
    assert "rank 0 on a: out of memory" in table and "1 failed; 1 lost; 1 not started" in table
    assert "ranks: 1 not started, 1 lost, 1 failed" in read_page(prun)["tiles"]


def test_spawned_jobs_are_kept_apart(prun, feed):
    table = feed(job_start(1), job_start(2, "child", parent=1, job=2), rank_exit(0, job=2),
                 rank_exit(1, rss=900 * MIB, job=2), job_end(job=2),
                 job_end(125, job=3, text="no such host"), rank_exit(0), job_end())
    report = read_json(prun)
    child, refused = report["spawned_jobs"]
    assert (report["exit"], column(report, "rank")) == (0, [0])
    assert (child["parent"], child["command"], column(child, "rank")) == (1, ["child"], [0, 1])
    assert (refused["exit"], refused["cause"]) == (125, "no such host")
    assert "rank 1 of job 2 on a: 900 MiB" in table
    assert {"child", "no such host"} <= set(read_page(prun)["jobs"])


def test_users_text_stays_text(prun, feed):
    table = feed(job_start(1, MARKUP + " \x1b[2J\udcff", host=MARKUP),
                 rank_exit(0, status=1, host=MARKUP, text=MARKUP), job_end(1, text=MARKUP))
    assert "\\x1b[2J" in table and "\x1b" not in table
    assert read_json(prun)["command"] == [MARKUP, "\x1b[2J?"]
    source = (prun.folder / "r.html").read_text()
    assert "<!--" not in source and not re.search(r"innerHTML|\b(src|href)=|url\(", source)
    page = read_page(prun)
    assert MARKUP in page["heading"] and MARKUP in page["ranks"]


def test_thousands_of_ranks_stay_readable(prun, feed):
    table = feed(job_start(4000), *[
        rank_exit(rank, rss=(rank if rank % 100 == 99 else 100) * MIB) for rank in range(4000)
    ], job_end())
    assert table.count("\n") == 13 and "and 36 more" in table
    assert re.findall(r"rank (\d+) on", table) == ["3999", "3899", "3799"]
    page = read_page(prun, "Peak memory", "Memory", "Whole job")
    assert "3999 · a: most memory" in page["timeline"] and "rank 3999" in page["rss-legend"]
    assert page["ranks"][11:14] == ["3999", "a", "4099"] and "50 of 4,000 ranks" in page["more"]


def test_days_of_samples_are_thinned_without_losing_a_peak(prun, feed):
    times = range(5, 3 * DAY, 5)
    feed(job_start(1), *[event("sample", time, 0, time / 2, (777 if time == DAY else 1) * MIB)
                         for time in times], rank_exit(0, wall=3 * DAY), job_end(wall=3 * DAY))
    data = re.search(r'application/json">(.*?)</script', (prun.folder / "r.html").read_text(), re.S)
    [points] = json.loads(data[1])["points"]
    spans, cputs, sizes = points[0::3], points[1::3], points[2::3]
    assert 128 < len(spans) <= 256 and max(spans) < 1000 * 3 * DAY / 64
    assert (sum(spans), sum(cputs)) == (times[-1] * 1000, times[-1] * 500)
    assert sorted(sizes)[-2:] == [1024, 777 * 1024]


def test_full_disk_is_named_and_the_other_forms_are_written(prun, feed):
    told = feed(job_start(1), rank_exit(0), job_end(), status=1, json_path="/dev/full")
    assert told.endswith("cannot write /dev/full: No space left on device\n")
    assert "Succeeded, exit 0" in read_page(prun)["heading"]
