"""Starts a persistent DVM, and holds jobs on it."""
import json

from harness import PATIENCE, PIPE, sh, wait_until

HOLD = sh("echo $$; read line")  # runs until its stdin is closed


class Dvm:
    def __init__(self, prun):
        self.prun = prun

    def ctl(self, *args, **options):
        return self.prun.run(["ortectl", *args], **options)

    def start(self, *args, **options):
        """Later commands use this DVM. Returns the pid of its root."""
        result = self.ctl("start", "--json", *args, **options)
        assert (result.returncode, result.stderr) == (0, b""), result
        shown = json.loads(result.stdout)
        self.prun.env["ORTED_DVM"] = shown["name"]
        return shown["pid"]

    def stop(self):
        result = self.ctl("stop")
        assert result.returncode == 0, result

    def ask(self, command):
        return json.loads(self.ctl(command, "--json").stdout)

    def states(self):
        return [job["state"] for job in self.ask("ps")["jobs"]]

    def hold(self, *args):
        """Returns once the DVM knows of the job."""
        job = self.prun.start("--stdin", "all", *args, *HOLD, stdin=PIPE)
        wait_until(lambda: job.pid in [each["submitter"] for each in self.ask("ps")["jobs"]])
        return job

    def refuses(self, *args):
        result = self.ctl(*args)
        assert (result.returncode, result.stdout) == (1, b""), result
        assert result.stderr.startswith(b"ortectl: ") and result.stderr.count(b"\n") == 1
        return result.stderr.decode()


def release(job):
    job.communicate(b"\n" * 8, timeout=PATIENCE)
    return job.returncode
