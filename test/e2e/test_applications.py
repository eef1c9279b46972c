"""Debian's builds of real applications get the right results, here and across the test hosts."""
import re
import shutil
import sysconfig
from pathlib import Path

import pytest

HPCC_EXAMPLE = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
SCALAPACK = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH") or "", "scalapack")

# A melting crystal. Its velocities come from the atoms' positions, whichever rank owns them.
LAMMPS_INPUT = """
lattice fcc 0.8442
region box block 0 6 0 6 0 6
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 3.0 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
fix 1 all nve
thermo_style custom step temp pe etotal press
thermo 10
run 50
"""

# One system of equations, solved on a row of ranks and on a column of them.
LU_INPUT = """'title'
'machine'
'unused'
6 output to stdout
1 size
6 M
6 N
1 block size
2
1 number of right-hand sides
1
1 block size for them
1
2 grids
1 2 P
2 1 Q
1.0 threshold
F no condition estimate
"""
LU_PASSED = {"passed": 2, "failed": 0, "skipped": 0}


def installed(program, package):
    return shutil.which(program) or pytest.skip(f"needs the package {package}")


@pytest.fixture(params=["here", "ssh", "slurm"])
def launch(request, prun):
    """Returns what two ranks print. The hosts share their cores, so more would spin in turn."""
    def run(command):
        if request.param == "here":
            result = prun.shell(f"prun -n 2 {command}", limit=100)
        elif request.param == "ssh":
            result = request.getfixturevalue("cluster")(f"prun -H n2,n3 {command}")
        else:
            result = request.getfixturevalue("cluster")(f"salloc -Q -N2 prun {command}", "--slurm")
        assert (result.returncode, result.stderr) == (0, b"")
        return result.stdout.decode()
    return run


@pytest.mark.heavy
@pytest.mark.parametrize("launch", ["here", "ssh"], indirect=True)
def test_hpcc_passes_its_own_checks(launch, tmp_path):
    program = installed("hpcc", "hpcc")
    text = HPCC_EXAMPLE.read_text()
    for name, value in {"Ns": 120, "NBs": 20, "Ps": 1, "Qs": 2}.items():
        text = re.sub(rf"(?m)^\d+(?= +{name}$)", str(value), text)
    (tmp_path / "hpccinf.txt").write_text(text)
    assert launch(program) == ""
    report = (tmp_path / "hpccoutf.txt").read_text()
    assert re.search(r"\|\|Ax-b\|\|_oo.* PASSED", report) and "FAILED" not in report
    summary = dict(re.findall(r"(?m)^(\w+)=(.*)$", report))
    expected = {"Success": "1", "CommWorldProcs": "2", "HPL_N": "120", "PTRANS_residual": "0",
                "MPIRandomAccess_Errors": "0"}
    assert {name: summary[name] for name in expected} == expected


def thermodynamics(output):
    table = re.search(r"(?ms)^Step .*?\n(.*?)^Loop time", output)[1]
    return [float(number) for number in table.split()]


def test_lammps_agrees_with_one_rank(prun, launch, tmp_path):
    command = f"{installed('lmp', 'lammps')} -in melt -log none"
    (tmp_path / "melt").write_text(LAMMPS_INPUT)
    alone = thermodynamics(prun.ok("-n", 1, *command.split()).decode())
    assert alone[::5] == [0, 10, 20, 30, 40, 50] and alone[1] == 3
    output = launch(command)
    assert "on 2 procs for 50 steps with 864 atoms" in output
    # The order of a sum may change the last of the eight digits.
    assert thermodynamics(output) == pytest.approx(alone, rel=2e-7)


def lu_solver(folder, library):
    (folder / "LU.dat").write_text(LU_INPUT)
    return installed(SCALAPACK / f"{library}-tests/xdlu", "scalapack-mpi-test")


def lu_counts(output):
    return {outcome: int(count) for count, outcome in
            re.findall(r"(\d+) tests (?:completed and )?(passed|failed|skipped)", output)}


def test_scalapack_on_open_mpi(launch, tmp_path):
    assert lu_counts(launch(lu_solver(tmp_path, "openmpi"))) == LU_PASSED


@pytest.mark.parametrize("launch", ["here"], indirect=True)
def test_scalapack_on_mpich(launch, tmp_path):
    assert lu_counts(launch(lu_solver(tmp_path, "mpich"))) == LU_PASSED


def test_scalapack_on_mpich_across_hosts_up_to_finalize(cluster, tmp_path):
    """MPICH 4.0 may then hang under any launcher: see docs/clusters.md."""
    solver = lu_solver(tmp_path, "mpich")
    result = cluster(f"""GFORTRAN_UNBUFFERED_PRECONNECTED=y prun -H n2,n3 {solver} >out &
    until grep -qs 'END OF TESTS' out || ! kill -0 $!; do sleep 0.1; done
    kill $!; wait; settle""")
    assert result.stdout == b""
    assert lu_counts((tmp_path / "out").read_text()) == LU_PASSED
