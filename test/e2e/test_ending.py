"""How a job ends: its status, its message, and that nothing is left."""
import os
import re
import signal
import time

import pytest
from harness import (PATIENCE, SANITIZED, lines, long_form, parent_of, read_lines, send, sh,
                     wait_until, write_script)

FAMILY = "setsid sleep 99 & sleep 99 & echo $$; wait"
DEAF = 'trap "" INT TERM; echo up; sleep 99; :'


def test_first_failure_ends_the_job_with_one_message(prun, layout):
    message = prun.refuses(*layout(4), "--grace", 99,
                           *sh("[ $PMI_RANK != 2 ] || exit 3; sleep 99"), status=3)
    assert re.fullmatch(r"prun: rank 2 \(pid \d+ on \S+\) exited with 3 after [\d.]+ s; "
                        r"ending the other 3 ranks\n", message)


def test_message_follows_the_ranks_last_words(prun, layout):
    result = prun(*layout(2), *sh("[ $PMI_RANK = 0 ] && sleep 99; printf why >&2; kill -SEGV $$"))
    assert result.returncode == 139
    assert re.match(rb"why\nprun: rank 1 .* was killed by SIGSEGV", result.stderr)


def test_an_early_success_ends_nothing(prun, layout):
    assert prun.ok(*layout(2), *sh("[ $PMI_RANK = 1 ] || { sleep 1; echo done; }")) == b"done\n"


@long_form
def test_not_even_after_half_a_minute(prun):
    script = "[ $PMI_RANK = 1 ] || { sleep 35; echo done; }"
    assert prun.ok("-n", 2, *sh(script), limit=90) == b"done\n"


def test_keep_going(prun, layout):
    script = "case $PMI_RANK in 0) exit 3;; 1) sleep 0.5; exit 4;; esac; sleep 1; echo done"
    result = prun(*layout(3), "--keep-going", *sh(script))
    assert (result.returncode, result.stdout) == (3, b"done\n")
    assert re.findall(rb"rank (\d) .* exited with (\d)", result.stderr) == [
        (b"0", b"3"), (b"1", b"4")]


def test_a_program_that_cannot_start(prun, layout, tmp_path):
    (tmp_path / "plain").write_text("")
    (tmp_path / "junk").write_bytes(b"\0\1")
    (tmp_path / "dos").write_bytes(b"#!/bin/sh\r\n")
    os.chmod(tmp_path / "junk", 0o755)
    os.chmod(tmp_path / "dos", 0o755)
    for name, status, words in [("nothing", 127, "nothing was not found"),
                                ("./nothing", 127, "./nothing was not found"),
                                ("./plain", 126, "Permission denied"), ("/", 126, "Is a directory"),
                                ("./junk", 126, "neither a program"), ("./dos", 126, "CRLF")]:
        assert words in prun.refuses(*layout(3), name, status=status)


@pytest.mark.parametrize("redirect", ["", ">/dev/null 2>&1"])
def test_a_detached_process_is_ended_and_not_waited_for(prun, layout, redirect):
    script = f"setsid sleep 99 {redirect} & echo done"
    assert prun.ok(*layout(2), "--grace", 99, *sh(script)) == b"done\ndone\n"


def test_a_detached_process_cannot_talk_for_ever(prun):
    assert prun("-n", 2, *sh("setsid yes &"), stdout=open("/dev/null", "w")).returncode == 0


def test_time_limit(prun, layout):
    result = prun(*layout(2), "--timeout", 1, "--grace", "200ms", *sh(DEAF))
    assert (result.returncode, result.stderr) == (
        124, b"prun: the job passed its time limit of 1 s; sleeping: ranks 0-1\n")


def test_one_interrupt_kills_after_the_grace_time(prun, layout):
    job = prun.start(*layout(2), "--grace", 0.3, *sh(DEAF))
    read_lines(job, 2)
    job.send_signal(signal.SIGINT)
    assert job.wait(PATIENCE) == 130


def test_a_second_interrupt_does_not_wait(prun, layout):
    job = prun.start(*layout(2), "--grace", 99, *sh(DEAF))
    read_lines(job, 2)
    job.send_signal(signal.SIGINT)
    assert b"got SIGINT" in job.stderr.readline()
    time.sleep(0.2)
    job.send_signal(signal.SIGINT)
    assert job.wait(PATIENCE) == 130


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_at_any_moment_of_the_start(prun, layout, ending):
    for step in range(15):
        job = prun.start(*layout(6), "sleep", 99)
        time.sleep(step * 0.002)
        job.send_signal(ending)
        assert job.wait(PATIENCE) in (128 + ending, -ending)
        assert job.returncode != 130 or prun.processes() == []
        wait_until(lambda: not prun.processes())


@pytest.mark.parametrize("wrapper", ["exec ./save", "./save; :"])
def test_ranks_get_time_to_save(prun, layout, tmp_path, wrapper):
    write_script(tmp_path / "save",
                 "sleep 99 & trap 'sleep 1; echo saved; exit' TERM; echo up; wait")
    job = prun.start(*layout(2), "--grace", 99, *sh(wrapper))
    read_lines(job, 2)
    job.terminate()
    assert job.communicate(timeout=PATIENCE)[0] == b"saved\nsaved\n"
    assert job.returncode == 143


def test_user_signal_reaches_each_rank_once(prun, layout):
    script = ("import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [10]); print(flush=True)\n"
              "signal.sigwait([10]); print(signal.sigtimedwait([10], 0.3))")
    job = prun.start(*layout(3), "/usr/bin/python3", "-c", script)
    read_lines(job, 3)
    job.send_signal(signal.SIGUSR1)
    assert job.communicate() == (3 * b"None\n", b"") and job.returncode == 0


def test_nohup_holds(prun):
    job = prun.spawn(["nohup", "prun", "-n", 1, *sh("echo up; sleep 0.5; kill -HUP $$; echo on")])
    read_lines(job, 1)
    job.send_signal(signal.SIGHUP)
    assert job.communicate()[0] == b"on\n"


@pytest.mark.parametrize("victims", [["prun"], ["orted"], ["job-guardian"], ["prun", "orted"],
                                     ["prun", "job-guardian"]])
def test_nothing_survives_a_kill(prun, layout, victims):
    job = prun.start(*layout(3), *sh(FAMILY))
    read_lines(job, 3)
    pids = [pid for name in victims for pid in prun.processes(name)]
    deadline = time.monotonic() + (5 if SANITIZED else 2)
    for pid in pids:
        send(pid, signal.SIGKILL)
    wait_until(lambda: not prun.processes(), deadline - time.monotonic())
    if "prun" not in victims:
        assert job.wait(PATIENCE) == 125 and b"daemon on" in job.stderr.read()


def test_prun_cleans_up_when_daemon_and_guardian_are_killed(prun):
    job = prun.start("-n", 2, *sh(FAMILY))
    daemon = parent_of(int(read_lines(job, 2)[0]))
    os.killpg(os.getpgid(daemon), signal.SIGKILL)
    assert job.wait(PATIENCE) == 125
    assert prun.processes() == []


def test_the_next_run_clears_a_dead_jobs_files_and_no_others(prun):
    where = "echo $OMPI_MCA_btl_vader_backing_directory; exec sleep 99"
    live, dead = prun.start("-n", 1, *sh(where)), prun.start("-n", 1, *sh(where))
    live_folder, dead_folder = (os.path.dirname(read_lines(job, 1)[0]) for job in (live, dead))
    [guardian] = [pid for pid in prun.processes("job-guardian") if parent_of(pid) == dead.pid]
    dead.send_signal(signal.SIGSTOP)
    os.killpg(guardian, signal.SIGKILL)
    dead.kill()
    wait_until(lambda: len(prun.processes()) == 4)
    assert os.path.exists(dead_folder)
    prun.ok("true")
    assert not os.path.exists(dead_folder) and os.stat(live_folder).st_mode & 0o777 == 0o700
    live.terminate()
    live.wait()


def test_only_abandoned_library_segments_are_removed(prun):
    held, mine = "/dev/shm/mpich_shar_tmpHELD", "/dev/shm/my-data"
    job = prun.start("-n", 1, *sh(f"touch /dev/shm/mpich_shar_tmpLEFT {held} {mine}; echo; read x"),
                     stdin=-1)
    read_lines(job, 1)
    with open(held):
        job.communicate(b"\n")
    assert not os.path.exists("/dev/shm/mpich_shar_tmpLEFT")
    os.unlink(held)
    os.unlink(mine)


def test_a_frozen_root_is_not_waited_for(prun):
    job = prun.start("--link-timeout", 1, "-n", 1, *sh(FAMILY))
    os.kill(parent_of(int(read_lines(job, 1)[0])), signal.SIGSTOP)
    assert job.wait(PATIENCE) == 125 and b"silent for 1 s" in job.stderr.read()


def test_running_out_of_descriptors_is_explained(prun):
    result = prun.shell("ulimit -n 100; prun -n 200 sleep 99")
    assert result.returncode == 125 and b"Too many open files" in result.stderr


def test_a_low_soft_limit_stops_nothing_and_is_passed_on(prun):
    assert lines(prun.shell("ulimit -Sn 64; prun -n 200 sh -c 'ulimit -n'").stdout) == 200 * ["64"]


def test_an_interrupt_that_comes_twice_at_once_keeps_the_grace_time(prun):
    script = "trap 'sleep 0.3; echo saved; exit' INT; echo up; while :; do sleep 0.1; done"
    job = prun.start("-n", 1, *sh(script))
    read_lines(job, 1)
    job.send_signal(signal.SIGINT)
    time.sleep(0.002)
    job.send_signal(signal.SIGINT)
    assert job.communicate()[0] == b"saved\n"


def test_the_time_limit_also_ends_the_wait_for_a_reader(prun):
    job = prun.start("--timeout", 1, "--grace", 0, "-n", 1, "head", "-c", 200000, "/dev/zero")
    assert job.wait(PATIENCE) == 124
