import ctypes
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from builds import COMPILERS, CONDA, build_pmix, compile_command, shm_flags
from clusters import LEFTOVERS
from dvms import Dvm
from harness import LAYOUTS, PREFIX, REMOTE_LAYOUTS, SANITIZED, SOURCE, Launcher, read_proc

pytest.register_assert_rewrite("event_logs", "fault_jobs", "fault_round")

# A guardian kills the simulated daemons below a dead one, even while LeakSanitizer scans them.
KILLED_IN_LEAK_CHECK = r"(==\d+==Unable to get registers from thread \d+\.\n)*"
CLONE_NEWNS, CLONE_NEWNET = 0x20000, 0x40000000


def pytest_collection_modifyitems(config, items):
    if SANITIZED:
        dropped = [item for item in items if item.get_closest_marker("unsanitized")]
        config.hook.pytest_deselected(items=dropped)
        items[:] = [item for item in items if item not in dropped]


@pytest.fixture(scope="session", autouse=True)
def heeds_interrupts():
    """A script's background commands ignore SIGINT, and would hand that on to every prun."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def isolated():
    """As root, gives these tests a /dev/shm of their own, and no network but loopback."""
    if ctypes.CDLL(None).unshare(CLONE_NEWNS | CLONE_NEWNET) != 0:
        return False
    subprocess.run("mount --make-rprivate / && mount -t tmpfs shm /dev/shm && ip link set lo up",
                   shell=True, check=True)
    return True


@pytest.fixture
def as_root(isolated):
    if not isolated:
        pytest.skip("needs root, to make namespaces and change users")


@pytest.fixture
def prun(tmp_path):
    """Every test also checks that no process or file of its jobs is left."""
    before = set(os.listdir("/dev/shm"))
    launcher = Launcher(tmp_path)
    yield launcher
    left = [read_proc(pid, "cmdline") for pid in launcher.processes()]
    launcher.kill_all()
    reports = [report.read_text() for report in tmp_path.glob("sanitizer.*")]
    assert [text for text in reports if not re.fullmatch(KILLED_IN_LEAK_CHECK, text)] == []
    assert left == []
    assert set(os.listdir("/dev/shm")) - before == set()
    assert os.listdir(tmp_path / "tmp") == []


@pytest.fixture
def dvm(prun):
    dvm = Dvm(prun)
    yield dvm
    dvm.ctl("stop")


@pytest.fixture
def cluster(prun, as_root, tmp_path_factory):
    def run(script, *options):
        for tool in ["sshd", "nft", *(["slurmctld"] if "--slurm" in options else [])]:
            if not shutil.which(tool, path=prun.env["PATH"]):
                pytest.skip(f"needs {tool}")
        keep = ["--keep", PREFIX, "--keep", tmp_path_factory.getbasetemp()]
        return prun.run([SOURCE / "contrib/testhosts", *keep, *options, "bash", "-c",
                         f"{LEFTOVERS}{script}\nstatus=$?; leftovers; exit $status"],
                        env={"HOME": "/root", "TMPDIR": None, "XDG_CACHE_HOME": str(CONDA.parent)},
                        limit=100)
    return run


@pytest.fixture(params=LAYOUTS)
def layout(request):
    return LAYOUTS[request.param]


@pytest.fixture(params=REMOTE_LAYOUTS)
def remote(request):
    return REMOTE_LAYOUTS[request.param]


@pytest.fixture(scope="session")
def build_mpi(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mpi")

    def build(name, client="mpi_client", within="test/clients", flags=()):
        compiler, source = COMPILERS[name]
        if not shutil.which(compiler):
            pytest.skip(f"{name} needs {source}")
        program = folder / client / name
        program.parent.mkdir(exist_ok=True)
        rpath = [f"-Wl,-rpath,{CONDA / name}/lib"] if isinstance(compiler, Path) else []
        if not program.exists():
            subprocess.run([*compile_command(name, SOURCE / within / f"{client}.c"), "-o", program,
                            *rpath, *flags],
                           env={**os.environ, "OMPI_CC": "gcc", "MPICH_CC": "gcc"}, check=True)
        return str(program)

    return build


@pytest.fixture(params=["openmpi4", "mpich4", "openmpi5", "mpich5"])
def mpi(request, build_mpi):
    return build_mpi(request.param)


@pytest.fixture(params=COMPILERS)
def every_mpi(request, build_mpi):
    """Also MPICH's derivatives, which start too slowly to join every test."""
    return build_mpi(request.param)


@pytest.fixture(scope="session")
def mpi4py():
    if subprocess.run(["/usr/bin/python3", "-c", "import mpi4py"]).returncode:
        pytest.skip("needs the package python3-mpi4py")


@pytest.fixture(scope="session")
def pmix(tmp_path_factory):
    return build_pmix(tmp_path_factory.mktemp("pmix"), "pmix_client")


@pytest.fixture(scope="session")
def pmix_services(tmp_path_factory):
    return build_pmix(tmp_path_factory.mktemp("pmix"), "pmix_services")


@pytest.fixture(scope="session")
def pmix_tool(tmp_path_factory):
    return build_pmix(tmp_path_factory.mktemp("pmix"), "pmix_tool")


@pytest.fixture(scope="session")
def consume(tmp_path_factory):
    program = tmp_path_factory.mktemp("consume") / "consume"
    subprocess.run(["gcc", SOURCE / "test/clients/consume.c", "-o", program], check=True)
    return str(program)


@pytest.fixture(scope="session")
def build_shm(tmp_path_factory):
    def build(client):
        program = tmp_path_factory.mktemp("shm") / client
        subprocess.run(["gcc", "-D_GNU_SOURCE", SOURCE / f"test/clients/{client}.c", "-o", program,
                        *shm_flags()], check=True)
        return str(program)

    return build
