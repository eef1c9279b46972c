"""Private network and mount namespaces for the whole benchmark.

The peers listen on every interface and look up every host name. In here no packet can leave,
the made-up names resolve from a file, and what a killed run leaves in /dev/shm goes when we exit.
"""

import ctypes
import fcntl
import os
import socket
import struct
from pathlib import Path
from typing import Optional

CLONE_NEWNS = 0x00020000
CLONE_NEWUSER = 0x10000000
CLONE_NEWNET = 0x40000000
MS_BIND = 0x1000
MS_REC = 0x4000
MS_PRIVATE = 0x40000
SIOCSIFFLAGS = 0x8914
SIOCSIFADDR = 0x8916
SIOCBRADDBR = 0x89A0
IFF_UP = 0x1

BRIDGE = b"bench0"
BRIDGE_ADDRESS = "10.0.0.1"

# The hosts that local-ssh can reach.
MAX_SSH_HOSTS = 254

_libc = ctypes.CDLL(None, use_errno=True)


def host_names(count: int) -> list[str]:
    return [f"n{number}" for number in range(1, count + 1)]


def enter(scratch: Path) -> bool:
    """Moves this process into the namespaces, or leaves it untouched and returns False."""
    # There is no way back from a half-made sandbox, so a child tries first.
    child = os.fork()
    if child == 0:
        status = 1
        try:
            _isolate(scratch)
            status = 0
        finally:
            os._exit(status)
    if os.waitpid(child, 0)[1] != 0:
        return False
    _isolate(scratch)
    return True


def _isolate(scratch: Path) -> None:
    if os.geteuid() != 0:
        _enter_user_namespace()
    _check(_libc.unshare(CLONE_NEWNET | CLONE_NEWNS))
    _mount("none", "/", None, MS_REC | MS_PRIVATE)
    _mount("tmpfs", "/dev/shm", b"tmpfs", 0)
    _replace_resolver(scratch)
    _add_interfaces()


def _add_interfaces() -> None:
    # PRRTE's daemons do not use loopback, even when told to. A bridge with no ports serves them.
    address = struct.pack("16sH2x4s16x", BRIDGE, socket.AF_INET, socket.inet_aton(BRIDGE_ADDRESS))
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCBRADDBR, struct.pack("16s", BRIDGE))
        fcntl.ioctl(control, SIOCSIFADDR, address)
        for name in (b"lo", BRIDGE):
            fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", name, IFF_UP))


def _enter_user_namespace() -> None:
    uid, gid = os.geteuid(), os.getegid()
    _check(_libc.unshare(CLONE_NEWUSER))
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
    Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")


def _replace_resolver(scratch: Path) -> None:
    # Launchers skip ssh for an address that they take for their own: 127.0.0.1 or 127.0.1.1.
    hosts = [f"127.0.2.{number} {name}"
             for number, name in enumerate(host_names(MAX_SSH_HOSTS), start=1)]
    _cover("/etc/hosts", scratch, [f"127.0.0.1 localhost {socket.gethostname()}", *hosts])
    databases = Path("/etc/nsswitch.conf").read_text().splitlines()
    others = [line for line in databases if not line.startswith("hosts:")]
    _cover("/etc/nsswitch.conf", scratch, [*others, "hosts: files"])
    # nscd would answer from outside the namespaces.
    if os.path.isdir("/run/nscd"):
        _mount("tmpfs", "/run/nscd", b"tmpfs", 0)


def _cover(target: str, scratch: Path, lines: list[str]) -> None:
    source = scratch / os.path.basename(target)
    source.write_text("\n".join(lines) + "\n")
    _mount(str(source), target, None, MS_BIND)


def _mount(source: str, target: str, kind: Optional[bytes], flags: int) -> None:
    _check(_libc.mount(os.fsencode(source), os.fsencode(target), kind, ctypes.c_ulong(flags), None))


def _check(result: int) -> None:
    if result != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
