"""Options, settings, and what a rank starts with."""
import os
import shutil
import socket
import tempfile
from pathlib import Path

import pytest
from harness import PREFIX, PRUN, SOURCE, lines, sh, write_script


def test_rank_variables_of_both_families(prun):
    names = ("$PMI_RANK $PMIX_RANK $OMPI_COMM_WORLD_RANK $PMI_SIZE $OMPI_COMM_WORLD_SIZE "
             "$MPI_LOCALRANKID $OMPI_COMM_WORLD_LOCAL_RANK $MPI_LOCALNRANKS "
             "$OMPI_COMM_WORLD_LOCAL_SIZE")
    assert lines(prun.ok("--plm", "local", "-H", "a,b:2", *sh(f"echo {names}"))) == [
        "0 0 0 3 3 0 0 1 1", "1 1 1 3 3 0 0 2 2", "2 2 2 3 3 1 1 2 2"]


def test_default_is_one_rank_for_each_core(prun):
    cpus = os.sched_getaffinity(0)
    cores = {Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings").read_text()
             for cpu in cpus}
    assert len(lines(prun.ok("echo"))) == len(cores)
    assert prun.run(["taskset", "-c", min(cpus), "prun", "echo"]).stdout == b"\n"


def test_more_ranks_than_cores_run_and_yield(prun):
    count = 2 * os.cpu_count()
    assert prun.ok("-n", count, "printenv", "OMPI_MCA_mpi_oversubscribe") == count * b"1\n"
    assert prun.ok("-n", 1, "printenv", "OMPI_MCA_mpi_oversubscribe") == b"0\n"


@pytest.mark.parametrize("is_crowded, env, mode", [
    (False, {}, "unset"), (True, {}, "1"), (True, {"I_MPI_WAIT_MODE": "0"}, "0"),
    (True, {"I_MPI_THREAD_YIELD": "2"}, "unset")])
def test_intel_mpi_is_told_to_wait_on_a_crowded_node(prun, is_crowded, env, mode):
    count = os.cpu_count() + 1 if is_crowded else 1
    assert lines(prun.ok("-n", count, *sh("echo ${I_MPI_WAIT_MODE-unset}"), env=env)) == count * [
        mode]


def test_programs_joined_by_a_colon(prun, layout):
    out = prun.ok(*layout(3)[:-2], "-n", 2, "-x", "A=1", *sh("echo $PMI_RANK $A $PWD"), ":",
                  "--wdir", "/usr", *sh("echo $PMI_RANK $A $PWD $(pwd -P)"))
    assert lines(out) == [f"0 1 {prun.folder}", f"1 1 {prun.folder}", "2 /usr /usr"]


def test_ranks_get_the_submitters_environment_folder_and_umask(prun, layout):
    odd = "a b\n'\"$(x)\\ \xe9"
    out = prun.ok(*layout(1), *sh('printf %s "$ODD" "$1"; pwd; umask'), "-", odd,
                  env={"ODD": odd}, umask=0o27)
    assert out.decode() == f"{odd}{odd}{prun.folder}\n0027\n"


def test_a_large_environment(prun, layout):
    env = {f"BIG{i}": 100 * "x" for i in range(8000)}
    assert prun.ok(*layout(2), *sh("env | grep -c ^BIG"), env=env) == b"8000\n8000\n"


def test_an_outer_launchers_variables_are_removed(prun):
    env = {"PMI_PORT": "x", "SLURM_LOCALID": "0", "OMPI_MCA_ess": "x", "PMIX_SERVER_URI5": "x"}
    env["KEPT"] = "kept"
    assert prun("-n", 1, "printenv", *env, env=env).stdout == b"kept\n"


def test_ranks_start_clean(prun, layout):
    result = prun.run(["bash", "-c", 'trap "" INT PIPE CHLD; exec 8</dev/null; exec "$@"', "-",
                       "prun", *layout(2)[:-2], "grep", "^Sig[BI]", "/proc/self/status", ":",
                       "ls", "/proc/self/fd"])
    assert lines(result.stdout) == [*"01236", "SigBlk:\t" + 16 * "0", "SigIgn:\t" + 16 * "0"]


def test_a_program_is_also_found_in_the_current_folder(prun, tmp_path):
    write_script(tmp_path / "mine", "pwd")
    assert prun.ok("-n", 1, "--wdir", "/", "mine") == b"/\n"


def test_options_after_the_program_are_its_own(prun):
    assert prun.ok("-np=1", "--", "echo", "-n", "--help") == b"--help"


def test_mca_sets_a_parameter_of_open_mpi_or_a_setting(prun):
    out = prun.ok("-mca", "some_key", "a b", "--mca", "tag_output", "1", "-n", 1, "printenv",
                  "OMPI_MCA_some_key")
    assert out == b"[1,0]<stdout>:a b\n"


@pytest.mark.parametrize("args, words", [
    ([], "no program"),
    (["true", ":"], "missing before or after"),
    (["--frobnicate", "true"], "no option --frobnicate"),
    (["--time", "1", "true"], "no option --time"),
    (["-n"], "-n needs a value"),
    (["-n", "0", "true"], '"0" is not a number'),
    (["-n", "-1", "true"], '"-1" is not a number'),
    (["-n", "99999999999", "true"], "is not a number"),
    (["--timeout", "soon", "true"], '--timeout: "soon" is not a time'),
    (["--tag-output=1", "true"], "takes no value"),
    (["--mca", "key"], "a key and a value"),
    (["-x", "=1", "true"], "NAME=VALUE"),
    (["--wdir", "/nowhere", "true"], "cannot enter the folder /nowhere"),
    (["--plm", "pigeon", "true"], 'no plm component "pigeon"'),
    (["--\x1b[31m", "true"], r"\x1b[31m"),
])
def test_bad_usage_is_one_clear_line(prun, args, words):
    assert words in prun.refuses(*args)


def test_settings_come_from_options_then_variables_then_the_file(prun, tmp_path):
    file = tmp_path / ".config/orted/orted.conf"
    file.parent.mkdir(parents=True)
    file.write_bytes("\ufeff# mine\r\n\r\nPPN\t= 1 # one\r\nTag-Output = yes".encode())
    assert prun.ok("echo") == b"[1,0]<stdout>:\n"
    assert prun.ok("echo", env={"ORTED_PPN": "2", "ORTED_TAG_OUTPUT": "no"}) == b"\n\n"
    assert len(lines(prun.ok("-N", 3, "echo", env={"ORTED_PPN": "2"}))) == 3
    assert "ORTED_GRACE" in prun.refuses("true", env={"ORTED_GRACE": "x"})
    file.write_text("\ngrase = 1")
    assert f'{file}:2: there is no setting "grase"' in prun.refuses("true")


def test_the_manual_names_every_option(prun):
    manual = "".join(page.read_text() for page in (SOURCE / "docs").glob("*.md"))
    for line in prun.ok("--help").decode().splitlines():
        if line.startswith("  -"):
            assert f"`{line.split()[0].rstrip(',')}" in manual


def test_prun_links_neither_pmix_nor_hwloc(prun):
    symbols = prun.run(["nm", PRUN]).stdout
    assert b" event_base_loop" in symbols and b" PMIx_" not in symbols and b" hwloc_" not in symbols


def test_a_moved_tree_runs_mpi_for_an_ordinary_user(prun, build_mpi, as_root):
    with tempfile.TemporaryDirectory(prefix="it's a $tree ") as folder:
        os.chmod(folder, 0o755)
        shutil.copytree(PREFIX, folder + "/tree")
        program = shutil.copy(build_mpi("openmpi4"), folder)
        ssh = shutil.copy(SOURCE / "test/clients/local-ssh", folder)
        for hosts in [], ["--ssh", f'"{ssh}"'.replace("$", r"\$"), "--iface", "lo", "-H", "a,b"]:
            result = prun.run([folder + "/tree/bin/prun", *hosts, "-n", 2, program], user=65534,
                              cwd="/", env={"HOME": "/", "LSAN_OPTIONS": "detect_leaks=0"})
            assert (lines(result.stdout), result.stderr) == (["0 of 2 sum 1", "1 of 2 sum 1"], b"")


def test_without_dev_shm_the_temporary_folder_serves(prun, as_root):
    result = prun.run(["unshare", "-m", *sh("mount -o remount,bind,ro /dev/shm && "
                                            "prun -n 1 printenv PMIX_SERVER_TMPDIR")])
    assert result.stdout.startswith(prun.env["TMPDIR"].encode())


def test_messages_name_this_host(prun):
    assert f"on {socket.gethostname()})" in prun.refuses("-n", 1, "false", status=1)


def test_a_plugin_builds_against_the_installed_headers(prun):
    build = prun.shell("cc -shared -fPIC $(pkg-config --cflags orted-plugin) -o ras_pair.so "
                       f"{SOURCE}/test/clients/ras_pair.c",
                       env={"PKG_CONFIG_PATH": f"{PREFIX}/lib/pkgconfig"})
    assert (build.returncode, build.stderr) == (0, b"")
    out = prun.ok("--plm", "local", "--plugin-path", ".", "printenv", "PMIX_HOSTNAME",
                  env={"ORTED_RAS": "pair", "ORTED_RAS_PAIR_STEM": "node"})
    assert lines(out) == ["node1", "node2"]


def test_a_default_mapping_gives_way_to_a_rank_file(prun, tmp_path):
    (tmp_path / "ranks").write_text("rank 0=localhost")
    env = {"OMPI_MCA_rmaps_base_mapping_policy": "node", "ORTED_PPN": "3"}
    assert prun.ok("--rankfile", "ranks", "echo", env=env) == b"\n"
    assert prun.ok("--map-by", "ppr:2:node", "echo", env={"ORTED_RANKFILE": "ranks"}) == b"\n\n"


def test_a_umask_that_shuts_out_the_owner(prun):
    script = "stat -c %a $PMIX_SERVER_TMPDIR; umask"
    assert prun.ok("-n", 1, *sh(script), umask=0o777) == b"700\n0777\n"
