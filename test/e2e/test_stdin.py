"""Stdin reaches the ranks that should have it, whole and once."""
import hashlib
import random

import pytest
from harness import lines, sh

DIGEST = 'echo $PMI_RANK $(sleep 0.2; sha256sum)'


def digests(data, readers, count):
    return [f"{rank} {hashlib.sha256(data if rank in readers else b'').hexdigest()} -"
            for rank in range(count)]


@pytest.mark.parametrize("size", [0, 65537, 50_000_000])
@pytest.mark.parametrize("reader", [0, 2])
def test_input_arrives_whole(prun, layout, tmp_path, size, reader):
    data = random.Random(size).randbytes(size)
    command = [*layout(3), *(["--stdin", reader] if reader else []), *sh(DIGEST)]
    assert lines(prun.ok(*command, input=data)) == digests(data, [reader], 3)
    (tmp_path / "data").write_bytes(data)
    assert lines(prun.ok(*command, stdin=open(tmp_path / "data"))) == digests(data, [reader], 3)
    (tmp_path / "data").unlink()


def test_input_to_all(prun, layout):
    data = random.Random(2).randbytes(5_000_000)
    out = prun.ok(*layout(4), "--stdin", "all", *sh(DIGEST), input=data)
    assert lines(out) == digests(data, range(4), 4)


def test_ranks_that_leave_do_not_hold_up_input_to_all(prun, layout):
    out = prun.ok(*layout(3), "--stdin", "all", *sh("[ $PMI_RANK != 1 ] || wc -c"),
                  input=bytes(9_000_000))
    assert out == b"9000000\n"


def test_input_that_nobody_reads_is_left_alone(prun):
    assert prun.shell("seq 3 | while read x; do prun -n 2 echo $x; done | uniq").stdout == \
        b"1\n2\n3\n"


def test_stdin_none_leaves_input_alone(prun, layout):
    result = prun.run(["bash", "-c", 'seq 2 | { "$@"; echo rest; cat; }', "-", "prun", *layout(2),
                       "--stdin", "none", "cat"])
    assert result.stdout == b"rest\n1\n2\n"


def test_endless_input_is_not_read_ahead_without_bound(prun, remote, tmp_path):
    with open(tmp_path / "endless", "w+b") as file:
        file.truncate(1 << 40)
        prun.ok(*remote(2), "--stdin", 1, "sleep", 0.5, stdin=file)
        assert file.raw.seek(0, 1) < 4 << 20


def test_a_rank_that_does_not_exist_is_refused(prun):
    assert "the last rank is 1" in prun.refuses("-n", 2, "--stdin", 2, "cat")
