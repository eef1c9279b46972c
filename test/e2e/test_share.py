"""Files and programs travel down the tree, and each node holds one copy."""
import hashlib
import os
import random
import shutil

import pytest
from harness import (LOCAL_SSH, PATIENCE, PIPE, PREFIX, SIMULATED, lines, read_lines, sh,
                     wait_until, write_script)

MB = 1 << 20


def write(path, size, seed=0):
    data = random.Random(seed).randbytes(size)
    path.write_bytes(data)
    return hashlib.sha256(data).hexdigest()


@pytest.mark.parametrize("seed", range(3))
def test_every_rank_reads_each_file_whole(prun, layout, tmp_path, seed):
    choice = random.Random(seed)
    sizes = [choice.choice([0, 1, 256 << 10, choice.randrange(5 * MB)]) for _ in range(seed + 2)]
    sums = " ".join(write(tmp_path / f"{i} x", size, i) for i, size in enumerate(sizes))
    options = [word for i in range(len(sizes)) for word in ("--share", f"F{i}={i} x")]
    script = "echo" + "".join(f' $(sha256sum <"$ORTED_SHARE_F{i}" | cut -c-64)'
                              for i in range(len(sizes)))
    assert lines(prun.ok(*layout(4), *options, *sh(script))) == 4 * [sums]


@pytest.mark.parametrize("oob", ["channel", "tcp"])
def test_nodes_without_ranks_pass_on_files_larger_than_what_they_keep(prun, dvm, tmp_path, oob):
    sums = [write(tmp_path / f"{i}", size, i) for i, size in enumerate([13 * MB + 1, 5, 7 * MB])]
    dvm.start(*SIMULATED, "--oob", oob, "--fanout", 1, "-H", "a,b,c")
    out = prun.ok("-H", "a,c", *(f"--share=F{i}={i}" for i in range(3)),
                  *sh("sha256sum $ORTED_SHARE_F0 $ORTED_SHARE_F1 $ORTED_SHARE_F2 | cut -c-64"))
    assert lines(out) == sorted(2 * sums)


def test_a_large_file_needs_no_tcp_plugin(prun, tmp_path):
    shutil.copytree(PREFIX / "libexec", tmp_path / "libexec", symlinks=True,
                    ignore=shutil.ignore_patterns("oob_tcp.so"))
    shutil.copytree(PREFIX / "bin", tmp_path / "bin")
    (tmp_path / "data").touch()
    os.truncate(tmp_path / "data", 64 * MB)
    result = prun.run([tmp_path / "bin/prun", "--ssh", LOCAL_SSH, "-H", "a", "--share", "D=data",
                       *sh("wc -c <$ORTED_SHARE_D")])
    assert (result.returncode, result.stdout) == (0, b"%d\n" % (64 * MB)), result


def test_an_empty_file_is_shared_too(prun, layout, tmp_path):
    (tmp_path / "empty").touch()
    assert prun.ok(*layout(2), "--share", "e=empty", *sh("wc -c <$ORTED_SHARE_e")) == b"0\n0\n"


def test_a_node_has_one_copy_that_can_be_mapped_but_not_changed(prun, tmp_path):
    (tmp_path / "mesh.h5").write_text("grid")
    (tmp_path / "use.py").write_text("""import mmap, os
path = os.environ["ORTED_SHARE_MESH"]
with open(path, "rb") as file:
    seen = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)[:].decode()
for change in lambda: os.write(os.open(path, os.O_WRONLY), b"x"), lambda: os.truncate(path, 0):
    try:
        change()
    except PermissionError:
        seen += "!"
print(os.stat(path).st_ino, os.path.basename(path), seen)
""")
    rows = lines(prun.ok(*SIMULATED, "-H", "a:3,b:3", "--share", "mesh=mesh.h5",
                         "python3", "use.py"))
    assert len(rows) == 6 and len(set(rows)) == 2
    assert {row.split(maxsplit=1)[1] for row in rows} == {"mesh.h5 grid!!"}


def test_only_the_nodes_with_ranks_keep_a_copy(prun, dvm, tmp_path):
    write(tmp_path / "data", MB)
    dvm.start(*SIMULATED, "--fanout", 1, "-H", "a,b:2")
    job = prun.start("-H", "b:2", "--share", "D=data", "--stdin", "all",
                     *sh("echo; read line"), stdin=PIPE)
    read_lines(job, 2)
    wait_until(lambda: [(each["host"], each["kind"], each["size"], each["users"])
                        for each in dvm.ask("segments")["segments"]] == [("b", "file", MB, 2)])
    job.communicate(b"\n", timeout=PATIENCE)


def test_a_file_that_changes_is_an_error(prun, tmp_path):
    write(tmp_path / "data", MB)
    ssh = write_script(tmp_path / "ssh", f'printf x | dd of={tmp_path}/data conv=notrunc 2>&-\n'
                       f'touch -d "1 hour" {tmp_path}/data; exec {LOCAL_SSH} "$@"')
    assert "data has changed" in prun.refuses("--ssh", ssh, "-H", "n1", "--share", "D=data", "echo")


def test_a_file_that_changes_while_it_is_read_is_an_error(prun, tmp_path):
    with open(tmp_path / "data", "wb") as file:
        file.truncate(1024 * MB)
        job = prun.start("-n", 1, "--share", "D=data", "echo", "ran")
        wait_until(lambda: b"file" in prun.run(["ortectl", "segments"]).stdout or job.poll())
        file.truncate(1000 * MB)
    out, err = job.communicate(timeout=60)
    assert (job.returncode, out) == (125, b"") and b"data has changed" in err


def test_a_node_without_room_is_named(prun, tmp_path):
    write(tmp_path / "data", 2 * MB)
    assert "has no room for" in prun.refuses("--shm-quota", "1m", "--share", "D=data", "echo")
    assert "(2.0 MiB): the job's --shm-quota is 1.0 MiB" in prun.refuses(
        *SIMULATED, "-H", "a,b", "--shm-quota", "1m", "--share", "D=data", "echo")
    os.truncate(tmp_path / "data", 1 << 40)
    message = prun.refuses("--shm-quota", "2tb", "--share", "D=data", "echo")
    assert f"{os.uname().nodename} has no room" in message and "too little memory" in message


@pytest.mark.parametrize("values, words", [
    (["D=missing"], "cannot read"), (["D=."], "not a regular file"), (["D"], "NAME=FILE"),
    (["a-b=/bin/sh"], "only letters"), (["d=/bin/sh", "D=/bin/sh"], "given twice")])
def test_a_bad_share_is_refused(prun, values, words):
    assert words in prun.refuses(*(word for each in values for word in ("--share", each)), "true")


def test_a_time_limit_ends_a_transfer_that_is_stuck(prun, tmp_path):
    write(tmp_path / "data", 8 * MB)
    ssh = write_script(tmp_path / "ssh",
                       "{ dd bs=64k count=200 status=none | stdbuf -o0 head -c 1M; "
                       f'sleep 3; }} | {LOCAL_SSH} "$@"')
    result = prun("--ssh", ssh, "-H", "n1", "--share", "D=data", "--timeout", 0.5, "echo", "ran")
    assert (result.returncode, result.stdout) == (124, b"")


def test_a_terminal_shows_the_progress(prun, tmp_path):
    write(tmp_path / "data", 8 * MB)
    slow = ("import os, time\n"
            "while data := os.read(0, 1 << 16): os.write(1, data); time.sleep(0.005)")
    (tmp_path / "slow.py").write_text(slow)
    ssh = write_script(tmp_path / "ssh", f'python3 {tmp_path}/slow.py | {LOCAL_SSH} "$@"')
    shown = prun.run(["script", "-qec", f"prun --ssh {ssh} -H n1 --share D=data true", "/dev/null"])
    assert shown.returncode == 0 and b" of 8.0 MiB\033[K" in shown.stdout
    assert shown.stdout.endswith(b"\r\033[K")


@pytest.mark.parametrize("options", [[], ["--report-json", "/dev/null"]])
def test_programs_reach_hosts_that_cannot_see_them(prun, tmp_path, as_root, options):
    (tmp_path / "home").mkdir()
    shutil.copy("/bin/cat", tmp_path / "home/solver")
    write_script(tmp_path / "home/setup", 'echo "$1 $(basename $0)"; [ -w . ]')
    ssh = write_script(tmp_path / "ssh", f"""cd /; exec unshare --mount sh -c \\
        'mount -t tmpfs none {tmp_path} && exec {LOCAL_SSH} "$@"' - "$@" """)
    job = ["--ssh", ssh, *options, "-H", "n1,n2",
           "-n", 1, "./solver", "/proc/self/comm", ":", "-n", 1,
           "./setup", "ran"]
    assert prun(*job, cwd=tmp_path / "home").returncode == 125
    out = prun.ok("--preload-binary", *job, cwd=tmp_path / "home")
    assert lines(out) == ["ran setup", "solver"]


def test_a_file_that_hides_its_size_is_not_shared_as_empty(prun):
    assert "does not tell its size" in prun.refuses("--share", "A=/proc/cpuinfo", "true")
