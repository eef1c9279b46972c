"""Finds the TCP ports on which a daemon listens."""
import os

from harness import read_proc


def listening_ports(pid):
    sockets = {os.readlink(f"/proc/{pid}/fd/{fd}") for fd in os.listdir(f"/proc/{pid}/fd")}
    rows = [row.split() for row in read_proc(pid, "net/tcp").decode().splitlines()[1:]]
    return [int(row[1].split(":")[1], 16) for row in rows
            if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]


def port_of_links(prun, root):
    contact, = (prun.folder / "tmp").glob(f"pmix.{os.uname().nodename}.tool.*")
    for_pmix = int(contact.read_text().split()[0].rpartition(":")[2])
    [port] = set(listening_ports(root)) - {for_pmix}
    return port
