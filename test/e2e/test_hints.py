"""Hints make MPI start faster, and never undo a choice of the user or the site."""
import os
import subprocess

import pytest
from harness import LOCAL_SSH

pytestmark = pytest.mark.skipif(
    any(map(os.path.exists, ["/dev/infiniband", "/dev/nvidiactl", "/dev/kfd", "/dev/dri"])),
    reason="this host has devices, for which no hint is given")


def variable(prun, name, *options, program="printenv", **more):
    entries = prun.ok(*options, "-n", 1, program, "--null", **more).decode().split("\0")[:-1]
    found = dict(entry.split("=", 1) for entry in entries)
    assert found["PMI_RANK"] == "0"
    return found.get(name, "")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def test_absent_hardware_is_left_out(prun):
    assert variable(prun, "OMPI_MCA_mtl") == "^psm,psm2,ofi"
    assert variable(prun, "UCX_MEM_EVENTS") == "no"
    assert variable(prun, "OMPI_MCA_mtl", "--mpi-hints", "no") == ""


def test_nothing_is_left_out_beside_a_fabric(prun, as_root):
    result = prun.run(["unshare", "-m", "sh", "-c", "mount -t tmpfs none /sys/class && "
                       "mkdir -p /sys/class/infiniband/mlx5_0 && prun -n 1 env"])
    assert b"PMI_RANK=0" in result.stdout
    assert b"OMPI_MCA_mtl" not in result.stdout and b"UCX_MEM_EVENTS" not in result.stdout


def test_variables_and_options_win(prun):
    assert variable(prun, "OMPI_MCA_btl", env={"OMPI_MCA_btl": "^tcp"}) == "^tcp"
    assert variable(prun, "OMPI_MCA_btl", "--mca", "btl", "self,tcp") == "self,tcp"
    assert variable(prun, "OMPI_MCA_mtl", "-x", "OMPI_MCA_mtl=ofi") == "ofi"
    assert variable(prun, "OMPI_MCA_mtl", "--mca", "pml", "cm") == ""
    assert variable(prun, "UCX_MEM_EVENTS", "--mca", "pml", "ucx") == ""


def test_one_interface_option_reaches_every_library(prun):
    names = "FI_TCP_IFACE", "UCX_NET_DEVICES", "OMPI_MCA_btl_tcp_if_include"
    assert prun.ok("--ssh", LOCAL_SSH, "--iface", "lo", "-H", "a,b", "printenv", *names) == (
        6 * b"lo\n")


@pytest.mark.parametrize("file, text, name", [
    (".openmpi/mca-params.conf", "\ufeff# mine\r\nbtl\t=  ^tcp\r\n", "OMPI_MCA_btl"),
    (".openmpi/mca-params.conf", "--mca btl self,vader", "OMPI_MCA_btl"),
    (".openmpi/mca-params.conf", "btl_sm_backing_directory = /x",
     "OMPI_MCA_btl_vader_backing_directory"),
    ("site/etc/openmpi-mca-params.conf", "mtl = psm2", "OMPI_MCA_mtl"),
    ("ucx.conf", "UCX_MEM_EVENTS=yes", "UCX_MEM_EVENTS"),
])
def test_files_win(prun, tmp_path, file, text, name):
    env = {"LD_LIBRARY_PATH": f"{tmp_path}/site/lib"}
    (tmp_path / "site/lib").mkdir(parents=True)
    assert variable(prun, name, env=env) != ""
    write(tmp_path / file, text)
    assert variable(prun, name, env=env) == ""


def test_the_programs_own_installation_is_found(prun, tmp_path):
    write(tmp_path / "mpi/etc/openmpi-mca-params.conf", "btl = self,tcp")
    (tmp_path / "mpi/lib").mkdir()
    source = b'#include <unistd.h>\nint main(int c, char **v) { return execvp("printenv", v); }'
    subprocess.run(["gcc", "-xc", "-", "-o", tmp_path / "app", "-Wl,-rpath,$ORIGIN/mpi/lib"],
                   input=source, check=True)
    assert variable(prun, "OMPI_MCA_btl", program="./app") == ""
    assert variable(prun, "OMPI_MCA_mtl", program="./app") == "^psm,psm2,ofi"


def test_only_mpich_programs_get_hwlocs_variables(prun, build_mpi):
    assert variable(prun, "HWLOC_XMLFILE") == ""
    job = prun.start("-n", 1, build_mpi("mpich4"), "wait")
    job.stdout.readline()
    [rank] = prun.processes(os.path.basename(build_mpi("mpich4"))[:15])
    assert b"\0HWLOC_XMLFILE=/dev/shm/" in open(f"/proc/{rank}/environ", "rb").read()
    job.terminate()
    job.wait()
