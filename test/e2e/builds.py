"""Compiles the programs and plugins that the tests run."""
import os
import subprocess
from pathlib import Path

from harness import PATIENCE, PREFIX, SANITIZED, SOURCE

CONDA = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "orted"
SANITIZER_FLAGS = ["-fsanitize=address,undefined"] if SANITIZED else []
COMPILERS = {
    "openmpi4": ("mpicc.openmpi", "the package libopenmpi-dev"),
    "mpich4": ("mpicc.mpich", "the package libmpich-dev"),
    "openmpi5": (CONDA / "openmpi5/bin/mpicc", "micromamba, for conda-forge's openmpi"),
    "mpich5": (CONDA / "mpich5/bin/mpicc", "micromamba, for conda-forge's mpich"),
    "mvapich": (CONDA / "mvapich/bin/mpicc", "micromamba, for conda-forge's mvapich"),
    "intelmpi": (CONDA / "intelmpi/bin/mpiexec", "micromamba, for conda-forge's impi_rt"),
}


def compile_command(name, source):
    if name != "intelmpi":
        return [COMPILERS[name][0], source]
    # Its package has no headers, but it shares its ABI with MPICH.
    headers = subprocess.check_output(["pkg-config", "--cflags-only-I", "mpich"], text=True).split()
    return ["gcc", *headers, source, CONDA / name / "lib/libmpi.so"]


def build_pmix(folder, client):
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "pmix"], text=True).split()
    subprocess.run(["gcc", "-D_GNU_SOURCE", SOURCE / f"test/clients/{client}.c", "-o",
                    folder / client, *flags], check=True)
    return str(folder / client)


def build_plugin(folder, source, *names):
    flags = subprocess.check_output(["pkg-config", "--cflags", "orted-plugin"], text=True,
                                    env={**os.environ, "PKG_CONFIG_PATH": PREFIX / "lib/pkgconfig"})
    first, *others = (folder / f"event_{name}.so" for name in names)
    subprocess.run(["cc", "-Wall", "-Werror", "-shared", "-fPIC", *flags.split(), SOURCE / source,
                    "-o", first], cwd=folder, check=True, timeout=PATIENCE)
    for other in others:
        other.symlink_to(first)


def shm_flags():
    """What a program needs to use the installed liborted-shm."""
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs",
                                     PREFIX / "lib/pkgconfig/orted-shm.pc"], text=True).split()
    return [*flags, *SANITIZER_FLAGS]
