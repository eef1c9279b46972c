"""Judges a script that ran on the test hosts."""
from harness import lines

# After the commands: whatever still runs of a job, or lies in a host's /dev/shm or /tmp.
LEFTOVERS = """
leftovers() {
    for name in orted job-guardian stray; do pgrep -lx $name; done
    for host in n1 n2 n3; do on-host $host find /dev/shm /tmp -mindepth 1 -maxdepth 1 \
        -name '*orted*' -o -path '/dev/shm/*'; done
}
settle() { for i in $(seq 100); do [ -n "$(leftovers)" ] || return; sleep 0.1; done; }
cp /bin/sleep $TESTHOSTS_SHARED/stray; PATH=$PATH:$TESTHOSTS_SHARED
"""


def succeeds(result):
    # Open MPI 5 says this of two ranks on one of these hosts, under its own launcher too.
    errors = [line for line in lines(result.stderr) if "Unable to find reachable" not in line]
    assert (result.returncode, errors) == (0, []), result
    return lines(result.stdout)
