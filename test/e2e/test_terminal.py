"""At an interactive shell, prun behaves like any other command."""
import os
import pty
import re
import select

import pytest
from harness import PATIENCE, state_of, wait_until, write_script


class Terminal:
    def __init__(self, prun):
        self.fd, shell_end = pty.openpty()
        self.seen = ""
        self.shell = prun.spawn(["setsid", "--ctty", "bash", "--norc", "--noediting", "-ib"],
                                env={"PS1": "ready> ", "TERM": "dumb"},
                                stdin=shell_end, stdout=shell_end, stderr=shell_end)
        os.close(shell_end)
        self.expect("ready> ")

    def type(self, text):
        os.write(self.fd, text.encode())

    def expect(self, pattern):
        """Returns what came up to and with the match."""
        while not (match := re.search(pattern, self.seen)):
            assert select.select([self.fd], [], [], PATIENCE)[0], f"no {pattern} in {self.seen!r}"
            self.seen += os.read(self.fd, 4096).decode()
        passed, self.seen = self.seen[:match.end()], self.seen[match.end():]
        return passed


@pytest.fixture
def terminal(prun):
    terminal = Terminal(prun)
    yield terminal
    terminal.shell.kill()
    terminal.shell.wait()
    os.close(terminal.fd)


def command(layout, count):
    return "prun " + " ".join(f"'{word}'" for word in layout(count))


def test_ranks_buffer_by_lines_and_read_the_keyboard(terminal, layout):
    terminal.type(f"{command(layout, 2)} sed s/ping/pong/; echo status $?\n")
    terminal.type("ping\n")
    terminal.expect("\npong\r\n")
    terminal.type("\x04")
    terminal.expect("status 0")


def test_type_ahead_is_left_for_the_shell(terminal):
    terminal.type("prun -n 2 sleep 0.3\necho $((6 * 7))\n")
    terminal.expect("42")


def test_ctrl_c_reaches_each_rank_once_and_ends_a_loop(terminal, layout, tmp_path):
    (tmp_path / "count.py").write_text(
        "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [2]); print('up')\n"
        "signal.sigwait([2]); print('more:', signal.sigtimedwait([2], 0.3))")
    write_script(tmp_path / "loop", f"for i in 1 2; do {command(layout, 2)} python3 count.py; done")
    terminal.type("bash loop\n")
    terminal.expect(r"up\s+up")
    terminal.type("\x03")
    assert re.findall(r"more: (\w+)", terminal.expect("ready> ")) == ["None", "None"]
    terminal.type("echo status $?\n")
    terminal.expect("status 130")


def test_ctrl_z_stops_the_ranks_and_fg_resumes_them(terminal, layout, prun):
    terminal.type(f"{command(layout, 2)} sleep 99\n")
    wait_until(lambda: len(prun.processes("sleep")) == 2)
    terminal.type("\x1a")
    terminal.expect("Stopped")
    wait_until(lambda: {state_of(pid) for pid in prun.processes("sleep")} == {"T"})
    terminal.type("fg\n")
    wait_until(lambda: {state_of(pid) for pid in prun.processes("sleep")} == {"S"})
    terminal.type("\x03")
    wait_until(lambda: not prun.processes("prun"))


def test_a_background_job_leaves_the_keyboard_alone(terminal, layout):
    terminal.type(f"{command(layout, 2)} sleep 1 &\n")
    terminal.type("sleep 0.3\n")
    terminal.type("echo $((6 * 7))\n")
    terminal.expect("42")
    terminal.expect("Done")


def test_other_ranks_cannot_get_stuck_on_the_terminal(terminal):
    terminal.type("prun -n 1 true : -n 1 cat /dev/tty; echo status $?\n")
    terminal.expect("status 1\r")


def test_a_slow_launch_names_the_hosts_that_it_waits_for(terminal, tmp_path):
    write_script(tmp_path / "slow", '[ $1 = slow ] && sleep 2; shift; exec "$@"')
    terminal.type("prun --ssh ./slow -H quick,slow true; echo status $?\n")
    terminal.expect(r"waiting for slow\x1b\[K")
    terminal.expect("status 0")


def test_a_wrapped_rank_0_gets_its_signal_and_its_time(terminal, tmp_path):
    write_script(tmp_path / "save", "sleep 99 & trap 'sleep 0.7; echo saved; exit' TERM; wait")
    terminal.type("prun -n 1 --timeout 1 sh -c './save; :'; echo status $?\n")
    assert "saved" in terminal.expect("status 124")


def test_a_job_on_a_dvm_reads_the_terminal_and_takes_ctrl_c(terminal):
    terminal.type("ortectl start; prun --dvm default -n 1 sed s/a/b/\n")
    terminal.expect("DVM ready")
    terminal.type("cat\n")
    terminal.expect("cbt")
    terminal.type("\x03")
    terminal.expect("ready> ")
    terminal.type("echo status=$?; ortectl stop; echo stop=$?\n")
    terminal.expect("status=130")
    terminal.expect("stop=0")


def test_a_batch_shows_its_progress(terminal):
    terminal.type("yes -- '-n 1 true' | head -n 3 | prun --batch /dev/stdin; echo status=$?\n")
    terminal.expect("of 3 jobs have ended, 0 failed")
    terminal.expect("status=0")


def test_ctrl_c_on_a_batch_ends_the_script_too(terminal, tmp_path):
    (tmp_path / "jobs").write_text("-n 1 sh -c 'echo up; exec sleep 100'\n")
    terminal.type("bash -c 'prun --batch jobs; echo went-$?'; echo status=$?\n")
    terminal.expect("up\r")
    terminal.type("\x03")
    assert "went-" not in terminal.expect("ready> ")
