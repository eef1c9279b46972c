"""Past each limit of docs/prun.md, the refusal is quick and clear."""
import pytest
from harness import SANITIZED, SIMULATED, lines, long_form

# ASan reserves terabytes of addresses.
CAPS = "--cpu=20" if SANITIZED else f"--cpu=5 --as={1 << 30}"
WORD = "$(printf %0100000d 0)"

PAST_A_LIMIT = {
    "ranks": ("-n 10000001 true", "from 1 to 10000000"),
    "ranks of all programs": ("-H 'n[1-200]:60000' -n 6000000 true : -n 6000000 true",
                              "12000000 ranks pass the limit of 10000000"),
    "ranks of all slots": ("-H 'n[1-100000]:60000' true", "pass the limit of 10000000"),
    "ranks on a node": ("-n 65536 true", "limit of 65535 on each host"),
    "slots": ("-H a:1000001 true", "from 1 to 1000000"),
    "hosts": ("--hostfile <(seq -f n%.0f 100001) true", "limit of 100000 hosts"),
    "range": ("-H 'n[1-999999999999999999]' true", "limit of 100000 hosts"),
    "product of ranges": ("-H 'n[1-999][1-999][1-999][1-999]' true", "limit of 100000 hosts"),
    "repeated ranges": ("--hostfile <(yes 'n[1-100000]' | head -100000) true",
                        "limit of 1000000 names"),
    "host name": ("-H n$(printf %0255d 0) true", "longer than 255 characters"),
    "cpus": ("--topology 'package:999 core:999 pu:999' true", "limit of 8192 CPUs"),
    "host file": ("--hostfile <(yes) true", "limit of 64 MiB"),
    "rank file": ("--rankfile <(yes) true", "limit of 64 MiB"),
    "parameter file": ("--tune <(yes) true", "limit of 64 MiB"),
    "batch file": ("--batch <(yes)", "limit of 64 MiB"),
    "one endless line": ("--app <(yes | tr -d '\\n')", "limit of 64 MiB"),
    "programs": ("--app <(yes | head -c 60M)", "limit of 100000 programs"),
    "submission": (f"-x A={WORD} --app <(yes true | head -50000)", "limit of 256 MiB"),
    "one variable": (f"-n 1 --app <(echo -x A={WORD}{WORD} true)", "Argument list too long"),
    "shares": ("$(seq -f '--share s%g=/bin/true' 257) true", "256 files at most"),
    "time": ("--timeout 1000000001 true", "--timeout"),
    "line of PMI-1": ("-n 1 sh -c 'yes | tr -d \"\\n\" >&$PMI_FD'", "limit of 64 KiB"),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_past_a_limit(prun, limit):
    words, reason = PAST_A_LIMIT[limit]
    result = prun.shell(f"prlimit {CAPS} prun --plm local {words}; status=$?; wait; exit $status")
    assert (result.returncode, result.stdout) == (126 if limit == "one variable" else 125, b"")
    [message] = lines(result.stderr)
    assert message.startswith("prun: ") and reason in message and len(message) < 300


@long_form
@pytest.mark.heavy
def test_a_fence_that_passes_the_limit_fails_its_job_and_no_node(prun, dvm, pmix):
    prun.env.update(PMIX_MCA_pcompress="^zlib", PMIX_MCA_pcompress_base_silence_warning="1")
    dvm.start(*SIMULATED, "-H", "a,b", "--link-timeout", 100)
    message = prun.refuses("-n", 2, pmix, "bulk", 513, limit=100)
    assert "data for one fence or request passes the limit of 1 GiB" in message
    assert lines(prun.ok("-n", 2, pmix)) == ["0 of 2", "1 of 2"]
