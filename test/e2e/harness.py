"""Runs the installed product, and finds what it leaves behind."""
import contextlib
import os
import signal
import subprocess
import time
import uuid
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
PREFIX = Path(os.environ.get("TEST_PREFIX", SOURCE / "build/install")).resolve()
PRUN = str(PREFIX / "bin/prun")
LOCAL_SSH = str(SOURCE / "test/clients/local-ssh")
SANITIZED = b"libasan" in Path(PRUN).read_bytes()
PIPE = subprocess.PIPE
DEVNULL = subprocess.DEVNULL

# Far above any healthy run, and far below the sleeps by which a test shows that nobody waited.
PATIENCE = 30
# How often a test repeats what may race or leak.
ROUNDS = int(os.environ.get("TEST_ROUNDS", 25))
LONG_ROUNDS = 500
long_form = pytest.mark.skipif(ROUNDS < LONG_ROUNDS, reason=f"needs TEST_ROUNDS={LONG_ROUNDS}")


def scaled(short, long):
    """A count that is `short` by default, and `long` with TEST_ROUNDS=500."""
    return max(short, short + (long - short) * (ROUNDS - 25) // (LONG_ROUNDS - 25))


def wait_until(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def read_proc(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_bytes()
    except OSError:
        return b""


def state_of(pid):
    return read_proc(pid, "stat").rpartition(b") ")[2][:1].decode()


def parent_of(pid):
    return int(read_proc(pid, "stat").rpartition(b") ")[2].split()[1])


def send(pid, number):
    """Signals a process that may have gone."""
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)


def lines(data):
    return sorted(data.decode().splitlines())


def sh(script):
    return ["sh", "-c", script]


def write_script(path, text):
    path.write_text("#!/bin/sh\n" + text + "\n")
    path.chmod(0o755)
    return str(path)


class Launcher:
    """Starts prun in a clean environment that marks every process descended from it."""

    def __init__(self, folder):
        self.folder = folder
        self.started = []
        self.reports = folder / "sanitizer"
        (folder / "tmp").mkdir()
        self.env = {
            "PATH": f"{PREFIX}/bin:/usr/bin:/bin:/usr/sbin:/sbin",
            "HOME": str(folder),
            "TMPDIR": str(folder / "tmp"),
            "TEST_MARK": uuid.uuid4().hex,
            "ASAN_OPTIONS": f"log_path={self.reports}",
            "UBSAN_OPTIONS": f"log_path={self.reports}:halt_on_error=1:print_stacktrace=1",
            "LSAN_OPTIONS": f"suppressions={SOURCE}/test/e2e/lsan.supp:print_suppressions=0",
        }

    def spawn(self, command, env=None, **options):
        options = {"stdin": DEVNULL, "stdout": PIPE, "stderr": PIPE, "cwd": self.folder, **options}
        env = {name: value for name, value in {**self.env, **(env or {})}.items()
               if value is not None}
        self.started.append(subprocess.Popen([str(word) for word in command], env=env, **options))
        return self.started[-1]

    def run(self, command, input=None, limit=PATIENCE, **options):
        if input is not None:
            options["stdin"] = PIPE
        process = self.spawn(command, **options)
        out, err = process.communicate(input, timeout=limit)
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def start(self, *args, **options):
        return self.spawn([PRUN, *args], **options)

    def __call__(self, *args, **options):
        return self.run([PRUN, *args], **options)

    def ok(self, *args, **options):
        """The stdout of a run that must succeed without a word on stderr."""
        result = self(*args, **options)
        assert (result.returncode, result.stderr) == (0, b"")
        return result.stdout

    def refuses(self, *args, status=125, **options):
        """The one line with which a run must fail."""
        result = self(*args, **options)
        assert (result.returncode, result.stdout) == (status, b""), result.stderr
        assert result.stderr.startswith(b"prun: ") and result.stderr.count(b"\n") == 1
        return result.stderr.decode()

    def shell(self, script, **options):
        return self.run(["bash", "-c", script], **options)

    def processes(self, name=None):
        mark = f"TEST_MARK={self.env['TEST_MARK']}".encode()
        return [int(pid) for pid in os.listdir("/proc")
                if pid.isdigit() and mark in read_proc(pid, "environ")
                and name in (None, read_proc(pid, "comm").decode().strip())]

    def kill_all(self):
        for pid in self.processes():
            send(pid, signal.SIGKILL)
        for process in self.started:
            process.kill()
            process.wait()


class Layout:
    """Where the ranks run: here, or each on a node of its own."""

    def __init__(self, *options):
        self.options = options
        self.is_remote = bool(options)

    def __call__(self, count):
        hosts = ["-H", f"n[1-{count}]"] if self.is_remote else []
        return [*self.options, *hosts, "-n", str(count)]


SIMULATED = ("--plm", "local")
REMOTE_LAYOUTS = {
    "chain": Layout(*SIMULATED, "--fanout", "1"),
    "binary-tcp": Layout(*SIMULATED, "--fanout", "2", "--oob", "tcp", "--iface", "lo"),
    "ssh": Layout("--ssh", LOCAL_SSH, "--iface", "lo"),
}
LAYOUTS = {"here": Layout(), **REMOTE_LAYOUTS}


def read_lines(process, count):
    return [process.stdout.readline().decode().strip() for _ in range(count)]
