"""prun --batch runs one job a line."""
import signal
from collections import Counter

import pytest
from harness import PATIENCE, SIMULATED, lines, read_lines, wait_until


def test_each_line_has_its_own_options(prun, tmp_path):
    (tmp_path / "jobs").write_bytes(
        b"\xef\xbb\xbf-n 2 -x A=two printenv A\r\n\r\n# none\r\n"
        b"\t-H b printenv PMIX_HOSTNAME\r\n-n 1 echo 'a  b' : -n 1 cat")
    assert lines(prun.ok(*SIMULATED, "-H", "a,b", "--batch", "jobs", input=b"not read\n")) == [
        "a  b", "b", "two", "two"]


def test_many_jobs_run_on_a_dvm_which_stays(prun, dvm):
    dvm.start("--dvm", "mine", "-H", "localhost:3")
    text = "".join(f"-n 1 echo {i}\n" for i in range(300))
    out = prun.ok("--dvm", "mine", "--batch", "/dev/stdin", input=text.encode())
    assert sorted(map(int, out.split())) == list(range(300))
    dvm.stop()


def test_failures_are_listed_and_only_they_run_again(prun, tmp_path):
    (tmp_path / "jobs").write_text("-n 1 echo one\n-n 1 cat later\n-n 1 echo one\n--nonsense\n")
    command = ["--batch", "jobs", "--batch-log", "log"]
    result = prun(*command)
    assert (result.returncode, result.stdout) == (1, b"one\none\n")
    summary = result.stderr.decode().split("prun: 2 of 4 jobs failed:\n")[1]
    assert sorted(summary.splitlines()) == ["prun:   status 125: --nonsense",
                                            "prun:   status 1: -n 1 cat later"]
    (tmp_path / "later").write_text("two\n")
    (tmp_path / "jobs").write_text("-n 1 echo one\n" * 3 + "-n 1 cat later\n")
    assert lines(prun.ok("-q", *command)) == ["one", "two"]
    assert prun.ok("-q", *command) == b""


def test_a_log_of_format_1_with_a_cut_record_is_resumed(prun, tmp_path):
    (tmp_path / "jobs").write_text("-n 1 echo a\n-n 1 echo b\n")
    (tmp_path / "log").write_text("orted batch log 1\n0\t-n 1 echo a\n0\t-n 1 ec")
    assert prun.ok("-q", "--batch", "jobs", "--batch-log", "log") == b"b\n"
    assert (tmp_path / "log").read_text() == "orted batch log 1\n0\t-n 1 echo a\n0\t-n 1 echo b\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_the_batch(prun, tmp_path, number):
    (tmp_path / "jobs").write_text("sh -c 'echo up; exec sleep 100'\n" * 20)
    batch = prun.start("-H", "localhost:1", "--batch", "jobs")
    assert read_lines(batch, 1) == ["up"]
    batch.send_signal(number)
    assert batch.wait(PATIENCE) == (143 if number == signal.SIGTERM else -9)
    errors = batch.stderr.read()
    assert number == signal.SIGKILL or (b"15 of 20 jobs were not started" in errors
                                        and errors.count(b"got SIGTERM") == 1)
    wait_until(lambda: not prun.processes())


@pytest.mark.parametrize("args, words", [
    ("--batch nothing", "nothing"), ("--batch /dev/null", "holds no job"),
    ("--batch open", "open:2: a quote is not closed"), ("--batch jobs true", "cannot name one"),
    ("-n 2 --batch jobs", "put them on the lines"), ("--batch-log log true", "needs --batch"),
    ("--batch jobs --batch-log jobs", "is not a batch log"),
    ("--batch jobs --dvm absent", "no DVM named absent")])
def test_a_bad_batch_runs_nothing(prun, tmp_path, args, words):
    (tmp_path / "jobs").write_text("echo ran\n")
    (tmp_path / "open").write_text("echo ran\necho 'a\n")
    assert words in prun.refuses(*args.split())
    assert (tmp_path / "jobs").read_text() == "echo ran\n"


def test_a_dry_run_finishes_nothing_and_a_resumed_batch_keeps_its_files(prun, tmp_path):
    (tmp_path / "jobs").write_text("-n 1 echo first\n-n 1 cat later\n")
    command = ["-q", "--batch", "jobs", "--batch-log", "log", "--output-filename", "out"]
    prun.ok("--dry-run", *command)
    assert prun(*command).stdout == b"first\n"
    (tmp_path / "later").write_text("second\n")
    prun.ok(*command)
    assert [(tmp_path / f"out/{job}/rank.0/stdout").read_text() for job in (1, 2)] == [
        "first\n", "second\n"]


def test_the_lines_of_different_jobs_stay_whole(prun, tmp_path):
    (tmp_path / "jobs").write_text("".join(
        f"-n 1 sh -c 'yes {letter * 36} | head -n 200000'\n" for letter in "abc"))
    assert Counter(prun.ok("-H", "localhost:3", "--batch", "jobs").decode().split()) == {
        letter * 36: 200000 for letter in "abc"}
