"""Only the owner gets in, and nobody who calls without leave holds up a job."""
import base64
import contextlib
import ctypes
import os
import re
import select
import shlex
import shutil
import socket
import sys
import tempfile
from pathlib import Path

import pytest
from clusters import succeeds
from dvms import release
from harness import (LOCAL_SSH, PATIENCE, PIPE, PREFIX, SIMULATED, lines, read_lines, read_proc, sh,
                     wait_until, write_script)
from ports import listening_ports, port_of_links

OTHER_USER = 65534
IN_ATTRIB, IN_CREATE = 0x4, 0x100
TCP = ["--oob", "tcp", "--iface", "lo"]

ON_ANY_NODE = {
    "read output": ": </proc/$RANK_PID/fd/1",
    "attach a segment": "shm_segments attach,x,100 | grep 'attach 0'",
    "ask the broker": "python3 -c \"import socket; s = socket.socket(socket.AF_UNIX, "
                      "socket.SOCK_SEQPACKET); s.connect('$ORTED_BROKER'); s.send(b'?'); "
                      "assert s.recv(99)\"",
    "read a shared file": "grep -x content $ORTED_SHARE_x",
    "be a client": "pmix_client | grep '0 of 1'",
    "be a tool": "env -i TMPDIR=$CONTACTS $(which pmix_tool) 1 table | grep EXECUTING",
}
AT_THE_ROOT = {
    "submit": "prun --dvm default -n 1 echo ran | grep ran",
    "signal": "ortectl kill -s CONT 1",
    "list jobs": "ortectl ps | grep attempts",
    "read statistics": "ortectl stats",
}
# Run as a rank, so the other user knows all that a rank knows, and is even its descendant.
ATTEMPTS = f"""
export RANK_PID=$$ CONTACTS=$(mktemp -d -p /dev/shm) HOME=/ LSAN_OPTIONS=detect_leaks=0
chmod 755 $CONTACTS
printf '%s\\n4.2.2\\n' "$PMIX_SERVER_URI4" >$CONTACTS/pmix.$(hostname).tool.1
try() {{
    for user in {OTHER_USER} 0; do
        setpriv --reuid $user --regid $user --clear-groups sh -c "$2" >/dev/null 2>&1 &&
            echo "$user can $1"
    done
}}
while [ $# -gt 0 ]; do try "$1" "$2"; shift 2; done
rm -r $CONTACTS"""


@pytest.fixture(scope="module")
def public(pmix, pmix_tool, build_shm):
    """The product and its clients, where any user can run them."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(PREFIX, folder, symlinks=True, dirs_exist_ok=True)
        for client in pmix, pmix_tool, build_shm("shm_segments"):
            shutil.copy(client, folder / "bin")
        write_script(folder / "bin/attempts", ATTEMPTS)
        (folder / "data").write_text("content\n")
        assert os.system(f"chmod -R a+rX {folder}") == 0
        yield folder


def attempt_on_both_hosts(public, first, second, prelude=":"):
    """A script for a DVM, and what it prints if only the owner succeeds."""
    script = f"cd /; export PATH={public}/bin:$PATH LD_LIBRARY_PATH={public}/lib"
    expected = []
    for host, attempts in (first, {**ON_ANY_NODE, **AT_THE_ROOT}), (second, ON_ANY_NODE):
        words = shlex.join(word for pair in attempts.items() for word in pair)
        script += (f"\nprun --dvm default -H {host} -n 1 --share x={public}/data "
                   f"sh -c '{prelude}; exec attempts \"$@\"' - {words}")
        expected += [f"0 can {name}" for name in attempts]
    return script, sorted(expected)


def test_another_user_can_do_nothing_on_any_host(cluster, public):
    script, expected = attempt_on_both_hosts(public, "n1", "n2")
    result = cluster(f"ortectl start -H n1:2,n2:2 >/dev/null\n{script}\nortectl stop; settle; true",
                     "--keep", public)
    assert succeeds(result) == expected


def test_nor_when_the_owner_has_opened_the_folders(prun, dvm, public, as_root):
    dvm.start(*SIMULATED, "-H", "localhost:2,far:2")
    script, expected = attempt_on_both_hosts(public, "localhost", "far",
                                             "chmod -R a+rwX $PMIX_SERVER_TMPDIR")
    assert lines(prun.shell(script).stdout) == expected


@contextlib.contextmanager
def as_other_user():
    os.seteuid(OTHER_USER)
    try:
        yield
    finally:
        os.seteuid(0)


def call(address):
    caller = socket.socket(socket.AF_INET if isinstance(address, tuple) else socket.AF_UNIX)
    caller.settimeout(PATIENCE)
    caller.connect(address)
    return caller


def test_the_root_itself_hangs_up_on_another_user(dvm, as_root):
    dvm.start()
    door, = Path("/dev/shm").glob("orted-session.*/dvm-*")
    with as_other_user(), pytest.raises(PermissionError):
        call(str(door))
    door.parent.chmod(0o755)
    door.chmod(0o777)
    with call(str(door)) as owner, as_other_user(), call(str(door)) as other:
        assert other.recv(1) == b""
        assert select.select([owner], [], [], 0)[0] == []


def test_another_users_decoy_of_a_dvm_is_not_called(prun, dvm, as_root):
    with as_other_user():
        decoy = tempfile.TemporaryDirectory(prefix="orted-session.", dir="/dev/shm")
        door = socket.socket(socket.AF_UNIX)
        door.bind(f"{decoy.name}/dvm-0:default")
        door.listen(0)
    with decoy, door, call(door.getsockname()):  # the next caller would wait in connect
        dvm.start()
        assert prun.ok("-n", 1, "echo", "ours") == b"ours\n"
        assert dvm.ask("ps")["jobs"] == []
        assert dvm.ctl("stop").returncode == 0
        assert os.listdir(decoy.name) == ["dvm-0:default"]


@pytest.fixture
def keyed_job(prun, tmp_path):
    """A verbose job whose links are TCP, with the port of its root and the key of its tree."""
    ssh = write_script(tmp_path / "rsh", f'tee boot | {LOCAL_SSH} "$@"')
    with open(tmp_path / "log", "wb") as log:
        job = prun.start("-v", "--ssh", ssh, *TCP, "--events", "events", "-H", "localhost,far",
                         "--stdin", "all", *sh("echo $PMI_RANK $PPID; read line"),
                         env={"PASSWORD": "hunter2"}, stdin=PIPE, stderr=log)
    root = int(dict(line.split() for line in read_lines(job, 2))["0"])
    key = wait_until(lambda: re.search(rb"\x04key..\0\0\0\x20(.{32})",
                                       (tmp_path / "boot").read_bytes(), re.DOTALL))[1]
    return job, port_of_links(prun, root), key


def test_only_the_key_opens_a_link(prun, keyed_job):
    job, port, key = keyed_job
    wrong, right = (prun.run(["openssl", "s_client", "-connect", f"127.0.0.1:{port}", "-tls1_3",
                              "-psk", guess.hex(), "-psk_identity", "orted daemon 0"])
                    for guess in (bytes(32), key))
    assert wrong.returncode != 0 and b"alert" in wrong.stderr
    assert b"Reused, TLSv1.3" in right.stdout
    assert release(job) == 0


def test_no_secret_is_shown(prun, keyed_job, tmp_path):
    job, _, key = keyed_job
    commands, environments = (b"".join(read_proc(pid, name) for pid in prun.processes())
                              for name in ("cmdline", "environ"))
    job.communicate(b"typed-secret\n", timeout=PATIENCE)
    logs = (tmp_path / "log").read_bytes() + (tmp_path / "events").read_bytes()
    assert b"--child" in commands and b"hunter2" in environments
    assert b"reports from daemon 1" in logs and b"job_end" in logs
    for secret in key[:6], b"hunter2", b"typed-secret":
        places = commands + logs + (environments if secret == key[:6] else b"")
        forms = secret, secret.hex().encode(), secret.hex(" ").encode(), base64.b64encode(secret)
        for form in forms:
            assert form.lower() not in places.lower()


# A rank, since the broker hangs up on anyone else at once. 40 callers would pass any patience if
# each held the daemon up for a second.
NUISANCE = """
import glob, os, random, socket, struct, sys
def pmix(size): return struct.pack("=iIII", -1, 2**32 - 1, size, 0)
rubbish = random.Random(1).randbytes(3000)
openings = [b"", b"\\xff", rubbish, b"\\x16\\x03\\x01\\x02\\x00\\x01", b"\\x01orted link: ",
            pmix(90) + b"native", pmix(2**31), pmix(3000) + rubbish,
            pmix(20) + b"native\\0\\x10" + bytes(12)]
family, kind, address = {
    "pmix": (socket.AF_INET, socket.SOCK_STREAM,
             ("127.0.0.1", int(os.environ["PMIX_SERVER_URI4"].rpartition(":")[2]))),
    "links": (socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", int(sys.argv[2]))),
    "root": (socket.AF_UNIX, socket.SOCK_STREAM,
             *glob.glob(os.environ["PMIX_SERVER_TMPDIR"] + "/dvm-*")),
    "broker": (socket.AF_UNIX, socket.SOCK_SEQPACKET, os.environ["ORTED_BROKER"]),
}[sys.argv[1]]
callers = []
for opening in 40 * openings:
    callers.append(socket.socket(family, kind))
    callers[-1].connect(address)
    if opening:
        callers[-1].send(opening)
print("calling", flush=True)
input()
"""


@pytest.mark.parametrize("listener", ["pmix", "links", "root", "broker"])
def test_silence_fragments_and_rubbish_delay_no_job(prun, dvm, public, listener):
    dvm.start(*SIMULATED, *TCP, "-H", "localhost:2,far")
    port = port_of_links(prun, dvm.ask("status")["pid"])
    nuisance = prun.start("-n", 1, "python3", "-c", NUISANCE, listener, port, stdin=PIPE)
    assert read_lines(nuisance, 1) == ["calling"]
    out = prun.ok("-n", 2, *sh(f"cd {public}/bin; ./pmix_client; ./shm_segments attach,x,100"),
                  env={"LD_LIBRARY_PATH": f"{public}/lib"})
    assert lines(out) == ["0 of 2", "1 of 2", "attach 0", "attach 0"]
    assert release(nuisance) == 0


def test_a_crowd_at_the_port_leaves_descriptors_for_the_launch(prun, pmix, tmp_path):
    ssh = write_script(tmp_path / "rsh", "touch waiting; until [ -e go ]; do sleep 0.05; done\n"
                                         f'exec {LOCAL_SSH} "$@"')
    job = prun.spawn(["prlimit", "--nofile=256", "prun", "--ssh", ssh, *TCP, "--launch-timeout", 20,
                      "-H", "localhost,far", pmix])
    wait_until((tmp_path / "waiting").exists)
    [port] = [port for pid in prun.processes("orted") for port in listening_ports(pid)]
    with contextlib.ExitStack() as crowd:
        for _ in range(400):
            crowd.enter_context(call(("127.0.0.1", port))).send(b"\x16")
        (tmp_path / "go").touch()
        out, err = job.communicate(timeout=PATIENCE)
    assert (lines(out), err) == (["0 of 2", "1 of 2"], b"")


def test_folders_are_private_from_their_creation(prun, pmix, as_root):
    libc = ctypes.CDLL(None)
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", 0) as changes:
        libc.inotify_add_watch(changes.fileno(), b"/dev/shm", IN_CREATE | IN_ATTRIB)
        job = prun.start("-n", 1, "--share", "x=/bin/true", *sh(f"{pmix}; read line"), stdin=PIPE,
                         umask=0)
        read_lines(job, 1)
        events = re.findall(rb"(....).{8}orted-session", changes.read(4096), re.DOTALL)
    assert [int.from_bytes(mask, sys.byteorder) & 0xfff for mask in events] == [IN_CREATE]
    folder, = Path("/dev/shm").iterdir()
    assert {path.stat().st_mode & 0o777 for path in folder.glob("**")} == {0o700}
    assert release(job) == 0


@pytest.mark.parametrize("ending", ["true", "kill -9 $PPID"])
def test_clean_up_follows_no_link_out_of_the_folder(prun, tmp_path, ending):
    kept = tmp_path / "kept"
    (kept / "empty").mkdir(parents=True)
    (kept / "file").write_text("precious")
    (kept / "link").symlink_to("file")
    kept.chmod(0o750)
    stale = Path(f"/dev/shm/orted-session.0.{prun.env['TEST_MARK']}")
    stale.symlink_to(kept)
    script = f"""cd $PMIX_SERVER_TMPDIR; mkdir -p deep/er {kept}/${{PWD##*/}}
    ln -s {kept} deep/er/folder; ln -s {kept}/file file; ln {kept}/file hard 2>/dev/null
    for path in {kept} {kept}/*; do ln -s $path outside.$(ls | grep -c outside); done
    job=$OMPI_MCA_btl_vader_backing_directory; rm -rf $job; ln -s {kept} $job
    basename $PWD >{tmp_path}/name; {ending}"""
    prun("-n", 1, *sh(script))
    stale.unlink()
    name = (tmp_path / "name").read_text().strip()
    assert not os.path.exists(f"/dev/shm/{name}")
    assert sorted(os.listdir(kept)) == ["empty", "file", "link", name]
    assert ((kept / "link").read_text(), kept.stat().st_mode & 0o777) == ("precious", 0o750)
