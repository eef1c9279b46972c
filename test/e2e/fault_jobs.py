"""The jobs of the fault test, each of which knows the ways in which it may end."""
import json
import re
import threading
from functools import cache

from harness import DEVNULL, PATIENCE, lines, sh


@cache
def numbers(count):
    return "".join(f"{number}\n" for number in range(1, count + 1)).encode()


class Job:
    """One rank on each of its nodes. The ranks of a gated job cannot end while the gate is shut."""
    options = ()
    has_input = False

    def __init__(self, number, chance, nodes, pmix):
        self.name = f"job{number}"
        self.nodes = set(chance.sample(nodes, chance.choice([1, 2, 3, len(nodes)])))
        self.is_gated = chance.random() < 0.5
        self.count = chance.choice([1, 300, 30000])
        self.pmix = pmix
        self.process = None
        self.may_succeed = True
        self.failures = []
        self.reading = threading.Event()
        self.output = bytearray()

    def start(self, prun, gate):
        self.folder = prun.folder / self.name
        self.folder.mkdir()
        (self.folder / "input").write_bytes(numbers(self.count))
        script = self.script() + (f" && exec flock -s {gate} true" if self.is_gated else "")
        hosts = ",".join(f"n{node}:1" for node in sorted(self.nodes))
        # LeakSanitizer's check at exit never ends if its process is paused meanwhile.
        env = {"TEST_JOB": self.name, "ASAN_OPTIONS": prun.env["ASAN_OPTIONS"] + ":detect_leaks=0"}
        with open(self.folder / "input") as source, open(self.folder / "errors", "w") as errors:
            self.process = prun.start("--tag-output", "-H", hosts, *self.options, *sh(script),
                                      stdin=source if self.has_input else DEVNULL, stderr=errors,
                                      cwd=self.folder, env=env)
        self.reading.set()
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def read(self):
        while self.reading.wait() and (data := self.process.stdout.read1()):
            self.output += data

    def may_fail(self, status, cause, surely=False):
        self.failures.append((status, cause))
        self.may_succeed &= not (surely and self.is_gated)

    def script(self):
        return f"seq {self.count}"

    def expected(self, rank):
        return numbers(self.count)

    def check_success(self, errors):
        assert errors == "", f"{self} succeeded, but said {errors!r}"

    def check_output(self):
        tagged = 0
        for rank in range(len(self.nodes)):
            tag = re.search(rb"^\[\d+,%d\]<stdout>: ?" % rank, self.output, re.MULTILINE)
            assert tag, f"{self}: rank {rank} has no output"
            own = re.findall(rb"\n%s(.*)" % re.escape(bytes(tag[0])), b"\n" + self.output)
            is_exact = b"\n".join(own) + b"\n" == self.expected(rank)
            assert is_exact, f"{self}: the output of rank {rank} differs"
            tagged += len(own)
        assert self.output.count(b"\n") == tagged

    def check(self):
        self.reader.join(PATIENCE)
        assert not self.reader.is_alive(), f"{self}: its stdout is still open"
        status, errors = self.process.returncode, (self.folder / "errors").read_text()
        if status == 0 and self.may_succeed:
            self.check_output()
            self.check_success(errors)
        else:
            assert any(status == code and re.search(cause, errors) for code, cause in
                       self.failures), f"{self} gave {status} {errors!r}, not {self.failures}"

    def __repr__(self):
        return f"{self.name} ({type(self).__name__} on {sorted(self.nodes)})"


class Stdin(Job):
    options = ("--stdin", "all")
    has_input = True

    def script(self):
        return "cat"


class Wireup(Job):
    def script(self):
        return f"{self.pmix} {'collect' if self.count > 1 else 'direct'}"

    def expected(self, rank):
        return b"%d of %d\n" % (rank, len(self.nodes))


class Share(Job):
    options = ("--share", "DATA=input")

    def script(self):
        return "cat $ORTED_SHARE_DATA"


class Reported(Job):
    options = ("--events", "events", "--report-json", "report", "--sample-interval", "0.02")

    def check_success(self, errors):
        super().check_success(errors)
        report = json.loads((self.folder / "report").read_text())
        assert [rank["exit"] for rank in report["ranks"]] == [0] * len(self.nodes)
        events = [json.loads(line)["event"]
                  for line in lines((self.folder / "events").read_bytes())]
        assert (events.count("rank_exit"), events.count("job_end")) == (len(self.nodes), 1)


class Limited(Job):
    options = ("--limit", "mem=4gb,cput=100", "--sample-interval", "0.02")


class Overdue(Job):
    options = ("--limit", "walltime=0.1")

    def __init__(self, *args):
        super().__init__(*args)
        self.may_succeed = False
        self.may_fail(124, "walltime")

    def script(self):
        return "exec sleep 100"


KINDS = [Job, Stdin, Wireup, Wireup, Share, Reported, Limited, Overdue]
