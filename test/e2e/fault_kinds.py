"""What the fault test does to a round. Each fault tells the jobs that it touches what to expect."""
import contextlib
import ctypes
import errno
import itertools
import os
import resource
import shutil
import socket
import struct
from pathlib import Path
from signal import SIGKILL, SIGSTOP, SIGTERM

from harness import read_proc, send

ROOT = 0
LINK_PORTS = range(20000, 20100)
SYS_PIDFD_GETFD = 438
SO_ATTACH_FILTER = 26
RETURN_NOTHING = struct.pack("HBBI", 6, 0, 0, 0)  # a packet filter of one instruction


def descriptors(pid):
    with contextlib.suppress(OSError):
        return [int(name) for name in os.listdir(f"/proc/{pid}/fd")]
    return []


def borrow_socket(pid, fd):
    handle = os.pidfd_open(pid)
    copy = ctypes.CDLL(None).syscall(SYS_PIDFD_GETFD, handle, fd, 0)
    os.close(handle)
    try:
        return socket.socket(fileno=copy)
    except (OSError, ValueError) as error:
        os.close(copy)
        raise OSError from error


def tcp_link_to_parent(pid):
    for fd in descriptors(pid):
        with contextlib.suppress(OSError), borrow_socket(pid, fd) as link:
            if link.family != socket.AF_UNIX and link.getpeername()[1] in LINK_PORTS:
                return link.dup()
    raise OSError


def limit_descriptors(pid, spare):
    """Returns what lifts the limit."""
    def set_limit(limits):
        with contextlib.suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)

    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    set_limit((len(descriptors(pid)) + spare, hard))
    return lambda: set_limit((hard, hard))


def fill(folder, with_files):
    """Takes all of its bytes, and perhaps all of its inodes. Returns what frees them."""
    ballast = Path(folder) / "ballast"
    try:
        ballast.mkdir(exist_ok=True)
        with open(ballast / "bytes", "ab", buffering=0) as file:
            for number in itertools.count():
                if with_files:
                    (ballast / str(number)).touch()
                file.write(bytes(4096 if with_files else 1 << 20))
    except OSError as error:
        assert error.errno == errno.ENOSPC
    return lambda: shutil.rmtree(ballast, ignore_errors=True)


def kill_rank(round):
    for job, pid in round.some_rank():
        is_alive = read_proc(pid, "cmdline") != b""
        send(pid, SIGKILL)
        job.may_fail(137, r"rank \d+ \(pid %d on n\d\) was killed by SIGKILL" % pid, is_alive)


def pause_rank(round):
    for _, pid in round.some_rank():
        round.pause(pid)


def stop_rank_and_give_up(round):
    for job, pid in round.some_rank():
        send(pid, SIGSTOP)
        terminate(job)


def terminate(job):
    job.process.terminate()
    job.may_fail(-SIGTERM, "^$")  # before it has set itself up
    job.may_fail(128 + SIGTERM, "got SIGTERM|^$")  # silently, if the DVM has not taken the job


def terminate_submitter(round):
    for job in round.some_job():
        terminate(job)


def kill_submitter(round):
    for job in round.some_job():
        job.process.kill()
        job.may_fail(-SIGKILL, "", surely=True)


def pause_submitter(round):
    for job in round.some_job():
        if job.process.poll() is None:
            round.pause(job.process.pid)


def stall_reader(round):
    for job in round.some_job():
        job.reading.clear()


def kill_daemon(round):
    for node, pid in round.some_daemon():
        send(pid, SIGKILL)
        round.lose(node)


def kill_guardian(round):
    for node, pid in round.some_daemon():
        for guardian in round.guardian_of(pid):
            send(guardian, SIGKILL)
            round.lose(node, surely=False)


def pause_daemon(round):
    for _, pid in round.some_daemon():
        round.pause(pid)


def freeze_daemon(round):
    for node, pid in round.some_daemon():
        send(pid, SIGSTOP)
        round.lose(node)


def cut_link(round):
    for node, pid in round.some_daemon(but_root=True):
        for guardian in round.guardian_of(pid):
            with contextlib.suppress(OSError):
                with tcp_link_to_parent(pid) if round.uses_tcp else \
                        borrow_socket(guardian, 0) as link:
                    link.shutdown(socket.SHUT_RDWR)
                round.lose(node)


def drop_packets(round):
    program = ctypes.create_string_buffer(RETURN_NOTHING)
    for node, pid in round.some_daemon(but_root=True):
        with contextlib.suppress(OSError), tcp_link_to_parent(pid) as link:
            link.setsockopt(socket.SOL_SOCKET, SO_ATTACH_FILTER,
                            struct.pack("HP", 1, ctypes.addressof(program)))
            round.lose(node, surely=False)


def fill_folders(round):
    with_files = round.chance.random() < 0.5
    for folder in round.temporary_folders:
        round.after_jobs.callback(fill(folder, with_files))
    for job in round.jobs:
        job.may_fail(125, "No space left on device")


def exhaust_descriptors(round):
    for node, pid in round.some_daemon():
        lift = limit_descriptors(pid, round.chance.randrange(12))
        # Submitters wait their turn at a root that has none to spare.
        (round.before_gate if node in (ROOT, None) else round.after_jobs).callback(lift)
        for job in round.jobs:
            if job.nodes & round.subtree(node):  # to pass a shared file on takes one too
                job.may_fail(125, "Too many open files")


SILENT = [freeze_daemon, drop_packets]
OF_THE_DVM = [kill_daemon, kill_guardian, pause_daemon, cut_link, fill_folders,
              exhaust_descriptors, *SILENT]
ALL = [kill_rank, pause_rank, stop_rank_and_give_up, terminate_submitter, kill_submitter,
       pause_submitter, stall_reader, fill_folders, exhaust_descriptors, *OF_THE_DVM]
