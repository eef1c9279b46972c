"""One round of the fault test: a DVM's life, with the jobs and faults that a seed chooses."""
import contextlib
import fcntl
import random
import re
import subprocess
import time
from signal import SIGCONT, SIGSTOP

import fault_jobs
import fault_kinds
import pytest
from fault_kinds import LINK_PORTS, ROOT, send
from harness import PATIENCE, SIMULATED, lines, parent_of, read_proc, sh, wait_until

NODES = range(1, 9)
SHORT_TIMEOUT = "2"
LOST_NODE = r"lost the daemon on n\d|n\d has no daemon|the daemon on n\d lost its guardian"
LOST_DVM = "lost the DVM|no DVM|the DVM (was stopped|is stopping)|lost its guardian"


def name_of(pid):
    return read_proc(pid, "comm").strip()


def parent_named(pid, name):
    """The parent in a list, if it has that name."""
    with contextlib.suppress(IndexError):
        return [parent for parent in [parent_of(pid)] if name_of(parent) == name]
    return []


class Round:
    def __init__(self, seed, prun, pmix, temporary_folders):
        chance = self.chance = random.Random(seed)
        self.prun, self.temporary_folders = prun, temporary_folders
        self.phase = chance.choice(["launch", "shutdown", "jobs", "jobs", "jobs", "jobs"])
        self.faults = chance.choices(fault_kinds.OF_THE_DVM if self.phase == "launch" else
                                     fault_kinds.ALL, k=chance.choice([1, 1, 2, 3]))
        self.fanout = chance.choice([1, 2, 3, 8])
        self.uses_tcp = chance.random() < 0.15 or fault_kinds.drop_packets in self.faults
        # With few slots jobs queue, and might do so behind a stalled one.
        self.slots = 4 if fault_kinds.stall_reader in self.faults else chance.choice([2, 4])
        self.jobs = [chance.choice(fault_jobs.KINDS)(number, chance, NODES, pmix)
                     for number in range(chance.randint(2, 4))]
        self.daemons = {}  # by node, once it is known which is which
        self.lost = set()
        self.before_gate, self.after_jobs = contextlib.ExitStack(), contextlib.ExitStack()

    def __repr__(self):
        return (f"{[fault.__name__ for fault in self.faults]} during {self.phase}, fan-out "
                f"{self.fanout}, {'tcp' if self.uses_tcp else 'channel'}, {self.jobs}")

    def some(self, candidates):
        """One of them in a list, or none. It draws one number however many there are."""
        index = int(self.chance.random() * len(candidates))
        return candidates[index:index + 1]

    def some_job(self):
        return self.some([job for job in self.jobs if job.process])

    def some_rank(self):
        return self.some([(job, pid) for pid in self.prun.processes() if parent_named(pid, b"orted")
                          for job in self.jobs
                          if f"TEST_JOB={job.name}".encode() in read_proc(pid, "environ")])

    def some_daemon(self, but_root=False):
        """Its node is None while that is not known."""
        known = [(node, pid) for node, pid in self.daemons.items() if node not in self.lost]
        if not self.daemons and not self.lost:
            known = [(None, pid) for pid in self.prun.processes("orted") if self.guardian_of(pid)]
        return self.some([(node, pid) for node, pid in known
                          if not (but_root and b"--detached" in read_proc(pid, "cmdline"))])

    def guardian_of(self, daemon):
        return parent_named(daemon, b"job-guardian")

    def subtree(self, top):
        nodes = {top or ROOT}
        for node in NODES:
            if (node - 1) // self.fanout in nodes:
                nodes.add(node)
        return nodes

    def lose(self, top, surely=True):
        lost = self.subtree(top)
        self.lost |= lost
        for job in self.jobs:
            if job.nodes & lost:
                job.may_fail(125, LOST_NODE, surely and top is not None)
            if ROOT in lost:
                job.may_fail(125, LOST_DVM)

    def dawdle(self, seconds=0.04):
        time.sleep(seconds * self.chance.random() ** 2)

    def pause(self, pid):
        send(pid, SIGSTOP)
        self.dawdle(0.2)
        send(pid, SIGCONT)

    def perform(self, actions):
        for action in actions:
            self.dawdle()
            action(self)

    def wait(self, process, what):
        try:
            process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            left = [read_proc(pid, "stat")[:40] for pid in self.prun.processes()]
            pytest.fail(f"{what} hangs, beside {left}")

    def start_dvm(self):
        self.prun.env |= {"ORTED_DVM": "default", "ORTED_GRACE": "0.1"}
        if self.phase == "launch" or set(self.faults) & set(fault_kinds.SILENT):
            self.prun.env["ORTED_LINK_TIMEOUT"] = SHORT_TIMEOUT
            self.prun.env["ORTED_LAUNCH_TIMEOUT"] = "4" if self.phase == "launch" else None
        tcp = ["--iface", "lo", "--port-range", f"{LINK_PORTS[0]}-{LINK_PORTS[-1]}"]
        starter = self.prun.spawn(["ortectl", "start", *SIMULATED, "--fanout", self.fanout,
                                   "-H", f"n[1-8]:{self.slots}", *(tcp if self.uses_tcp else [])])
        if self.phase == "launch":
            self.perform(self.faults)
        self.wait(starter, "ortectl start")
        errors = starter.stderr.read().decode()
        if self.phase == "launch" and starter.returncode == 1:
            assert re.fullmatch("ortectl: .*(daemon|DVM|No space|Too many open).*\n", errors)
            return False
        assert (starter.returncode, errors) == (0, "")
        return True

    def find_daemons(self):
        for line in lines(self.prun.ok("-N", 1, *sh("echo ${PMIX_HOSTNAME#n} $PPID"))):
            node, pid = map(int, line.split())
            self.daemons[node] = pid
        self.daemons[ROOT] = parent_of(parent_of(self.daemons[1]))

    def begin_stop(self):
        self.stopper = self.prun.spawn(["ortectl", "stop"])
        for job in self.jobs:
            job.may_fail(125, LOST_DVM)

    def run_jobs(self):
        gate = self.prun.folder / "gate"
        actions = [lambda _, job=job: job.start(self.prun, gate) for job in self.jobs]
        if self.phase == "jobs":
            for fault in self.faults:
                actions.insert(self.chance.randint(1, len(actions)), fault)
        if self.phase == "shutdown":
            actions += [Round.begin_stop, *self.faults]
        with open(gate, "w") as lock, self.before_gate:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.perform(actions)
            self.dawdle()
        for job in sorted(self.jobs, key=lambda job: not job.reading.is_set()):
            job.reading.set()
            self.wait(job.process, job)

    def check_survivors(self):
        wait_until(lambda: all(name_of(pid) in (b"orted", b"job-guardian", b"")
                               for pid in self.prun.processes()))
        alive = [f"n{node}" for node in NODES if node not in self.lost]
        if alive:
            hosts = ",".join(f"{name}:{self.slots}" for name in alive)  # so all must be free
            result = self.prun("-H", hosts, "-N", 1, "printenv", "PMIX_HOSTNAME")
            assert (result.stderr, result.returncode, lines(result.stdout)) == (b"", 0, alive)

    def stop_dvm(self):
        if self.phase == "shutdown":
            self.wait(self.stopper, "ortectl stop")
        result = self.prun.run(["ortectl", "stop"])
        if self.phase != "shutdown" and ROOT not in self.lost:
            assert (result.returncode, result.stderr, self.prun.processes()) == (0, b"", [])

    def play(self):
        with self.after_jobs:
            is_up = self.start_dvm()
            if is_up and self.phase != "launch":
                self.find_daemons()
            if is_up:
                self.run_jobs()
        if is_up:
            for job in self.jobs:
                job.check()
            if self.phase != "shutdown":
                self.check_survivors()
            self.stop_dvm()
        wait_until(lambda: not self.prun.processes())
