"""Scripts and frameworks that were written for mpirun or Hydra run unchanged."""
import json
import os
import re
import shlex
import shutil
import socket
import subprocess

import pytest
from clients import greetings
from harness import LOCAL_SSH, PREFIX, SIMULATED, SOURCE, lines, sh, write_script

COMPAT = PREFIX / "libexec/orted/compat"
DATA = SOURCE / "test/data/dialects"
NAMES = ["mpirun", "mpiexec", "mpiexec.hydra", "prterun"]
WHERE = sh("echo $PMI_RANK $PMIX_HOSTNAME")
ROLES = ["0 manager yes", "1 busy worker yes", "2 busy worker yes"]
HARDWARE = ["--topology", "package:2 numa:1 l2:2 core:2 pu:2"]


@pytest.fixture
def run(prun, tmp_path):
    """Runs a command line with the compat folder first on PATH, and an ssh that stays here."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/ssh").symlink_to(LOCAL_SSH)
    prun.env["PATH"] = f"{COMPAT}:{tmp_path}/bin:{prun.env['PATH']}"

    def run(line, *more, **options):
        result = prun.run([*shlex.split(line), *more], **options)
        assert (result.returncode, result.stderr) == (0, b"")
        return lines(result.stdout)

    return run


@pytest.fixture
def logins(prun, run, tmp_path):
    """The arguments of each ssh, which may be any that the real one takes."""
    (tmp_path / "bin/ssh").unlink()
    write_script(tmp_path / "bin/ssh", f'echo "$*" >>{tmp_path}/logins\n'
                 f'shift $(($# - 3)); exec {LOCAL_SSH} "$@"')
    return lambda: lines((tmp_path / "logins").read_bytes())


def hide_mpiexec(prun, target):
    """Puts another installation's mpiexec behind ours."""
    folder = prun.folder / "bin"
    (folder / "mpiexec").symlink_to(write_script(folder / target, "exit 9"))


def plan(prun, line, **options):
    out = prun.ok("--dry-run", "--json", *HARDWARE, *shlex.split(line), "true", **options)
    return [(rank["host"], rank["cpus"]) for rank in json.loads(out)["ranks"]]


# Spellings

@pytest.mark.parametrize("size", ["-n 2", "--n 2", "-np=2", "--np=2", "-c 2", "--npernode=2"])
def test_one_dash_or_two_with_or_without_equals(run, size):
    assert run(f"prun {size} echo hi") == ["hi", "hi"]


@pytest.mark.parametrize("typed, meant", [
    ("--hostfiel", "--hostfile"), ("-oversubcribe", "--oversubscribe"), ("--map_by=x", "--map-by"),
    ("--tag", "--tag-output"), ("-genvlst", "--genvlist"), ("-n4", "-n"), ("--Wdir", "--wdir"),
])
def test_an_unknown_option_suggests_the_nearest(prun, typed, meant):
    assert prun.refuses(typed, "true").endswith(f"; did you mean {meant}?\n")


@pytest.mark.parametrize("line, words", [
    ("--max-restarts 2", "--max-restarts is not supported; no rank is restarted"),
    ("--max-restarts=2", "--max-restarts is not supported"),
    ("--hnp file:x", "--hnp is not supported; use ortectl start"),
    ("-pmi-port", "-pmi-port is not supported"),
    ("--ntasks=2", "--ntasks is not supported; use -n"),
    ("-bind-to user:0,1", "-bind-to user:0,1 is not supported; use --rankfile"),
    ("-bind-to ib", "-bind-to ib is not supported"),
    ("-bind-to core -map-by core:2", "only with the same -bind-to"),
    ("--map-by dist:span", "use --gpus-per-rank"),
    ("-membind interleave:0", "use one of: none firsttouch"),
    ("-launcher lsf", '"lsf" is not supported; use ssh'),
    ("--output xml", '"xml" is not supported; use tag, timestamp'),
    ("--output dir", "needs =VALUE"),
    ("--runtime-options fwd-environment=false", "cannot be switched off"),
    ("-usize INFINITE", "or SYSTEM"),
    ("-outfile-pattern out.%t", "no other % than"),
    ("-outfile-pattern /dev/null/x", "cannot keep the output in /dev/null"),
    ("-npersocket 0", '-npersocket: "0" is not a number'),
    ("--dialect french", "prun, mpirun, prterun or hydra"),
    ("--tune absent", "cannot read absent"),
    ("-f a true : -f b", "a job has one host file"),
    ("true : -ppn none", '-ppn: "none" is not a number'),
    ("-genv", "NAME VALUE or NAME=VALUE"),
    ("--app file", "the command cannot name one too"),
    ("-" + 5000 * "x", "there is no option"),
])
def test_what_cannot_be_done_is_refused_by_name(prun, line, words):
    assert words in prun.refuses(*line.split(), "true")


def test_every_spelling_is_in_the_manual():
    manual = "".join(page.read_text() for page in (SOURCE / "docs").glob("*.md"))
    table = (SOURCE / "orted/tools/spellings.c").read_text()
    rows = re.findall(r'^    (?:[A-Z_]+\(|\{)"([^"]+)"', table, re.MULTILINE)
    assert len(rows) > 50
    assert [name for row in rows for name in row.split()
            if not re.search(rf"`--?{name}[` ]", manual)] == []


# Placement

@pytest.mark.parametrize("theirs, ours", [
    ("-npersocket 2", "--map-by ppr:2:package"),
    ("--ppr 1:l2cache", "--map-by ppr:1:l2cache"),
    ("-pernode", "--ppn 1"),
    ("-n 4 -bynode", "-n 4 --map-by node"),
    ("-n 3 -bycore --bind-to-socket", "-n 3 --map-by core --bind-to package"),
    ("-n 3 --bind-to-core", "-n 3 --bind-to core"),
    ("-n 2 --cpus-per-proc 3", "-n 2 --cpus-per-rank 3"),
    ("-n 2 --cpu-list 2,5", "-n 2 --cpu-set 2,5"),
    ("-n 2 -bind-to core:2 -map-by core:2", "-n 2 --map-by slot:PE=2"),
    ("-n 2 -bind-to l2dcache:1", "-n 2 --bind-to l2cache"),
    ("-n 2 -bind-to machine", "-n 2 --bind-to none"),
    ("-n 2 --mca hwloc_base_binding_policy none", "-n 2 --bind-to none"),
    ("-n 2 --prtemca rmaps_default_mapping_policy node", "-n 2 --map-by node"),
])
def test_other_spellings_place_alike(prun, theirs, ours):
    default = plan(prun, "-H a:8,b:8 " + " ".join(re.findall(r"-n \d", ours)))
    assert plan(prun, f"-H a:8,b:8 {theirs}") == plan(prun, f"-H a:8,b:8 {ours}") != default


@pytest.mark.parametrize("name", ["OMPI_MCA_hwloc_base_binding_policy", "HYDRA_BINDING",
                                  "PRTE_MCA_hwloc_default_binding_policy"])
def test_a_variable_gives_the_binding_unless_an_option_does(prun, name):
    assert plan(prun, "-H a", env={name: "core"}) == [("a", "0-1")]
    assert plan(prun, "-H a --bind-to hwthread", env={name: "core"}) == [("a", "0")]


def test_a_rank_file(prun, tmp_path):
    (tmp_path / "ranks").write_text("rank 0=a slot=1:1\n")
    assert plan(prun, "-H a -rf ranks") == [("a", "10-11")]


def test_gpus_are_asked_for_in_hydras_words(prun):
    for words in "-gpus-per-proc 1", "-bind-to gpu", "-bind-to gpu:1 -map-by gpu:1":
        assert "GPU" in prun.refuses("--dry-run", *HARDWARE, "-n", 1, *words.split(), "true")


def test_placement_holds_for_every_program_unless_one_overrides_it(prun):
    ranks = plan(prun, "-H a:3 --bind-to core true : --bind-to none true :")
    assert ranks == [("a", "0-1"), ("a", None), ("a", "2-3")]


def test_hosts_belong_to_their_programs_if_a_later_one_has_some(prun):
    assert [host for host, _ in plan(prun, "-H a,b true :")] == ["a", "b"]
    assert [host for host, _ in plan(prun, "-n 1 -H a:2 true : -n 1 -H b:2")] == ["a", "b"]
    assert [host for host, _ in plan(prun, "-hosts a,b -host b true : -host a")] == ["b", "a"]


def test_nooversubscribe_makes_the_cores_a_limit(prun):
    assert "slots" in prun.refuses("--nooversubscribe", "-n", os.cpu_count() + 1, "true")


def test_the_name_chooses_the_defaults(prun, run):
    assert run("mpiexec.hydra echo hi") == ["hi"]
    assert run("prun --dialect hydra echo hi") == ["hi"]
    assert run("mpiexec.hydra -launcher fork -host a,b -n 3", *WHERE) == ["0 a", "1 b", "2 a"]
    for command, env in ("mpirun", {}), ("mpiexec.hydra", {"ORTED_DIALECT": "mpirun"}):
        assert prun.run([command, "-host", "a,b", "-n", 3, "true"], env=env).returncode == 125


@pytest.mark.parametrize("option", ["--display map,bind", "--display-map", "-display=BIND"])
def test_display_reports_the_bindings(prun, option):
    assert prun(*option.split(), "true").stderr == prun("--report-bindings", "true").stderr != b""


# Variables

def test_genv_is_for_all_and_env_for_one(run):
    show = "sh -c 'echo $PMI_RANK $A $B $C'"
    out = run(f"mpiexec.hydra -env A own -genv A all -genv B=x=y {show} : -genv=C=3 {show}")
    assert out == ["0 own x=y 3", "1 all x=y 3"]


def test_lists_limit_what_is_inherited(run):
    env = {"A": "1", "B": "2"}
    show = "sh -c 'echo $PMI_RANK $A $B $C $OMPI_MCA_d'"
    assert run(f"mpiexec.hydra -genvnone -genv C 3 --mca d 4 {show}", env=env) == ["0 3 4"]
    out = run(f"mpiexec.hydra -genvlist A {show} : -envlist B {show} : -envall {show} "
              f": -envnone {show}", env=env)
    assert out == ["0 1", "1 2", "2 1 2", "3"]


def test_x_takes_a_prefix(run):
    env = {"SLURM_PROCID": "7", "SLURM_LOCALID": "8", "PMI_PORT": "9"}
    show = sh("echo $SLURM_PROCID $SLURM_LOCALID $PMI_PORT")
    assert run("prterun -n 1 -x SLURM_*", *show, env=env) == ["7 8"]


def test_prefix_and_path_find_the_program(run, tmp_path):
    (tmp_path / "mpi/bin").mkdir(parents=True)
    write_script(tmp_path / "mpi/bin/tool", "echo $LD_LIBRARY_PATH.")
    assert run("mpirun -n 1 --prefix mpi tool") == [f"{tmp_path}/mpi/lib."]
    assert run("mpirun -n 1 --path mpi/bin tool") == ["."]


def test_parameters_go_to_their_owner(prun, run):
    assert run("prterun -n 1 --pmixmca gds hash printenv PMIX_MCA_gds") == ["hash"]
    assert prun("--prtemca", "odd", 1, "true").stderr == (
        b"prun: --prtemca odd has no effect on this launcher\n")
    assert run("mpirun -q --prtemca odd 1 true") == []


def test_a_tuning_file_yields_to_options(run, tmp_path):
    (tmp_path / "one").write_text('a = "x y"\nb = file\nrmaps_base_oversubscribe = true\n')
    (tmp_path / "two").write_text("-x D=4 --mca c 3\n")
    show = sh("echo $OMPI_MCA_a $OMPI_MCA_b $OMPI_MCA_c $D")
    out = run("mpirun --mca b option --tune one,two -H localhost -n 2", *show)
    assert out == 2 * ["x y option 3 4"]


@pytest.mark.parametrize("options", ["-disable-auto-cleanup", "--enable-recovery",
                                     "--mca orte_abort_on_non_zero_status 0",
                                     "--runtime-options error-nonzero-status=false"])
def test_ways_to_keep_going(prun, options):
    result = prun(*options.split(), "sh", "-c", "exit 3", ":", *sh("sleep 0.2; echo done"))
    assert (result.returncode, result.stdout) == (3, b"done\n")


def test_hydras_launcher_options_and_variables(run, logins, tmp_path):
    assert run("mpiexec.hydra -launcher ssh -launcher-exec", LOCAL_SSH, "-hosts", "a", *WHERE) == [
        "0 a"]
    assert run("mpiexec.hydra -hosts b", *WHERE, env={"HYDRA_LAUNCHER": "fork"}) == ["0 b"]
    assert not (tmp_path / "logins").exists()
    env = {"HYDRA_BOOTSTRAP": "slurm", "HYDRA_LAUNCHER_EXTRA_ARGS": "--external-launcher"}
    assert run("mpiexec.hydra -hosts c", *WHERE, env=env) == ["0 c"]
    assert logins()[0].startswith("-x")


@pytest.mark.parametrize("env", [
    {"HYDRA_IFACE": "absent0", "MPIEXEC_PORT_RANGE": "50000:50100"},
    {"OMPI_MCA_oob_tcp_if_include": "absent0", "ORTED_OOB": "tcp"},
])
def test_variables_choose_the_network(prun, env):
    assert "no interface named absent0" in prun.refuses(*SIMULATED, "-H", "a", "true", env=env)


# Output

@pytest.mark.parametrize("line, tagged", [
    ("mpirun --tag-output", "[1,0]<stdout>:hi"),
    ("prterun --output tag", "[1,0]<stdout>: hi"),
    ("mpiexec.hydra -l", "[0] hi"),
    ("mpiexec.hydra --tag-output", "[0] hi"),
    ("mpirun -prepend-rank", "[0] hi"),
    ("mpiexec.hydra -prepend-pattern %h/%g/%p/%r%%", f"{socket.gethostname()}/0/0/0%hi"),
    ("mpiexec.hydra -prepend-pattern " + 200 * "x", 200 * "x" + "hi"),
])
def test_each_dialect_has_its_tag(run, line, tagged):
    assert run(f"{line} -n 1 echo hi") == [tagged]


def test_patterns_take_the_streams_into_files(run, tmp_path):
    (tmp_path / "out.0").write_text("from an earlier run")
    assert run("mpiexec.hydra -launcher fork -hosts a,b -n 3 -l -outfile-pattern out.%r "
               "-errfile-pattern logs/%h", *sh("printf x; sleep 0.2; echo y; echo e >&2")) == []
    assert [(tmp_path / f"out.{rank}").read_text() for rank in range(3)] == [
        "[0] xy\n", "[1] xy\n", "[2] xy\n"]
    assert lines((tmp_path / "logs/a").read_bytes()) == ["[0] e", "[2] e"]


def test_a_stream_without_a_pattern_is_still_shown(prun, tmp_path):
    result = prun("-n", 1, "-errfile-pattern", "errors", *sh("echo o; echo e >&2"),
                  stderr=subprocess.STDOUT)
    assert (result.stdout, (tmp_path / "errors").read_text()) == (b"o\n", "e\n")


def test_a_full_file_is_named(prun):
    assert "cannot write to /dev/full" in prun.refuses("-outfile-pattern", "/dev/full", "echo")


def test_output_directives(run, tmp_path):
    both = sh("echo o; echo e >&2")
    assert run("prterun -n 1 --output merge", *both) == ["e", "o"]
    assert run("prterun -n 1 --output dir=d:nocopy", *both) == []
    assert (tmp_path / "d/1/rank.0/stderr").read_text() == "e\n"
    assert run("prterun -n 1 --output file=100% echo o") == ["o"]
    assert (tmp_path / "100%.0.out").read_text() == "o\n"
    [line] = run("prterun -n 1 --output TAG,timestamp:raw echo o")
    assert re.fullmatch(r"2\S+ \[1,0]<stdout>: o", line)


# Files of programs

@pytest.mark.parametrize("save", [
    lambda text: text,
    lambda text: "\ufeff" + text.replace("\n", " \r\n\r\n"),
    lambda text: text.replace(" -", "\t-").rstrip(),
])
@pytest.mark.parametrize("line, sample", [("mpirun -x SHARED=yes --app", "programs.app"),
                                          ("mpiexec.hydra -configfile", "programs.config")])
def test_programs_come_from_a_file(run, tmp_path, line, sample, save):
    (tmp_path / "file").write_bytes(save((DATA / sample).read_text()).encode())
    assert run(line, "file") == ROLES


def test_the_commands_options_hold_for_the_whole_file(run, tmp_path):
    (tmp_path / "file").write_text("-H b:2 printenv PMIX_HOSTNAME :\n-n 1 -H a pwd\n")
    assert run("mpirun --plm local -H a:2,b:2 --app file -n 2 -wdir /usr") == ["/usr", "b", "b"]


def test_a_files_first_line_does_not_undo_the_commands_placement(prun, tmp_path):
    (tmp_path / "file").write_text("--bind-to none true\ntrue\n")
    out = prun.ok("--dry-run", "--json", *HARDWARE, "-n", 1, "--bind-to", "core", "--app", "file")
    assert [rank["cpus"] for rank in json.loads(out)["ranks"]] == [None, "0-1"]


@pytest.mark.parametrize("text, words", [
    ("# nothing", "file names no program"),
    ("true\n-np x true", 'file:2: -np: "x" is not a number'),
    ("echo 'a", "file:1: a quote is not closed"),
    ("true\n-n 2", "options, but no program"),
    ("-n 2 : true", "file:1: a program is missing"),
    ("true \\", "ends with a backslash"),
    ("--app file", "only one file"),
])
def test_a_faulty_file_is_refused_with_its_line(prun, tmp_path, text, words):
    (tmp_path / "file").write_text(text)
    assert words in prun.refuses("--app", "file")


# Every name, and the frameworks

@pytest.mark.parametrize("name", NAMES)
def test_any_mpi_runs_under_any_name(run, mpi, name):
    assert run(f"{name} -n 3", mpi) == greetings(3)


@pytest.mark.parametrize("mpi", ["openmpi4", "mpich5"], indirect=True)
def test_mpi_runs_with_nothing_inherited(run, mpi):
    assert run("mpiexec.hydra -genvnone -launcher fork -hosts a,b", mpi) == greetings(2)


def test_the_links_survive_a_move(prun, tmp_path):
    shutil.copytree(PREFIX, tmp_path / "tree", symlinks=True)
    folder = tmp_path / "tree/libexec/orted/compat"
    links = {link.name: link.resolve() for link in folder.iterdir()}
    assert {links.pop("prte"), links.pop("pterm")} == {tmp_path / "tree/bin/ortectl"}
    assert links == {
        name: tmp_path / "tree/bin/prun" for name in NAMES}
    assert prun.run([folder / "mpiexec.hydra", "echo"]).stdout == b"\n"


def families(version):
    """Those that Horovod would recognise."""
    words = {"Open MPI": "ompi", "OpenRTE": "ompi", "MPICH": "mpich", "HYDRA": "mpich"}
    return {family for word, family in words.items() if word in " ".join(version)}


@pytest.mark.parametrize("line, family", [
    ("mpirun --version", {"ompi"}), ("prterun -V", {"ompi"}), ("prun --version", set()),
    ("mpiexec.hydra --version", {"mpich"}), ("mpiexec.hydra -info", {"mpich"}),
    ("env ORTED_DIALECT=hydra mpirun --version", {"mpich"}),
])
def test_version_names_orted_and_one_family(run, line, family):
    version = run(line)
    assert families(version) == family and "(orted)" in " ".join(version)


@pytest.mark.parametrize("hidden, family", [("orterun", "ompi"), ("mpiexec.hydra", "mpich")])
def test_mpiexec_follows_the_one_that_it_hides(prun, run, hidden, family):
    hide_mpiexec(prun, hidden)
    assert families(run("mpiexec --version")) == {family}


def test_horovod_with_open_mpi(run, logins, tmp_path):
    out = run("mpirun --allow-run-as-root --tag-output -np 3 -H a:2,b:1 -bind-to none -map-by slot "
              "-mca pml ob1 -mca btl ^openib -mca plm_rsh_no_tree_spawn true "
              "-mca plm_rsh_num_concurrent 2 --timestamp-output -mca plm_rsh_args '-p 2222 -i key' "
              "-mca btl_tcp_if_include lo -x NCCL_SOCKET_IFNAME=lo --output-filename logs "
              "-x HOME -x PATH -x UNSET",
              *sh("echo $OMPI_COMM_WORLD_LOCAL_RANK $OMPI_MCA_pml $NCCL_SOCKET_IFNAME"))
    assert sorted(line.split(" ", 1)[1] for line in out) == [
        "[1,0]<stdout>:0 ob1 lo", "[1,1]<stdout>:1 ob1 lo", "[1,2]<stdout>:0 ob1 lo"]
    assert (tmp_path / "logs/1/rank.1/stdout").read_text() == "1 ob1 lo\n"
    assert [login[:14] for login in logins()] == 2 * ["-p 2222 -i key"]


@pytest.mark.parametrize("env", [{"ORTED_DIALECT": "hydra"}, {}])
def test_horovod_with_mpich(run, logins, tmp_path, env):
    assert run("mpirun -l -np 4 -ppn 2 -hosts a,b -bind-to none -map-by slot -bootstrap=ssh "
               "-bootstrap-exec-args '-p 2222' -iface lo -genv NCCL_SOCKET_IFNAME=lo "
               "-outfile-pattern log", *sh("echo $HOSTNAME $NCCL_SOCKET_IFNAME"), env=env) == []
    assert lines((tmp_path / "log").read_bytes()) == [
        "[0] a lo", "[1] a lo", "[2] b lo", "[3] b lo"]
    assert [login[:7] for login in logins()] == 2 * ["-p 2222"]


def test_deepspeed_with_open_mpi(run, tmp_path):
    (tmp_path / "hostfile").write_text("worker-1 slots=2\nworker-2 slots=1\n")
    out = run("mpirun -n 3 -hostfile hostfile --mca btl ^openib --mca btl_tcp_if_include eth0 "
              "-x UCX_TLS=tcp",
              *sh("echo $OMPI_COMM_WORLD_RANK $HOSTNAME $OMPI_MCA_btl_tcp_if_include $UCX_TLS"))
    assert out == ["0 worker-1 eth0 tcp", "1 worker-1 eth0 tcp", "2 worker-2 eth0 tcp"]


@pytest.mark.parametrize("name", ["mpirun", "mpiexec.hydra"])
def test_deepspeed_with_mpich(run, name):
    out = run(f"{name} -n 4 -ppn 2 -genv A=1 -genv MASTER_PORT 29500 -hosts a,b",
              *sh("echo $PMIX_RANK $PMI_RANK $MPI_LOCALRANKID $HOSTNAME $A $MASTER_PORT"))
    assert out == [f"{rank} {rank} {rank % 2} {'ab'[rank // 2]} 1 29500" for rank in range(4)]


@pytest.mark.parametrize("prefix, ssh", [("OMPI_MCA_orte", "OMPI_MCA_plm_rsh_args"),
                                         ("PRTE_MCA_prte", "PRTE_MCA_plm_ssh_args")])
def test_kubeflow_with_open_mpi(run, logins, tmp_path, prefix, ssh):
    (tmp_path / "hostfile").write_text("pi.0.svc slots=1\npi.1.svc\n")
    env = {f"{prefix}_default_hostfile": "hostfile", f"{prefix}_keep_fqdn_hostnames": "true",
           f"{prefix}_set_default_slots": "2", ssh: "-o ConnectionAttempts=10"}
    assert run("mpirun", *WHERE, env=env) == ["0 pi.0.svc", "1 pi.1.svc", "2 pi.1.svc"]
    assert [login.split(" -x")[0] for login in logins()] == 2 * [env[ssh]]


@pytest.mark.parametrize("name", ["mpirun", "mpiexec.hydra"])
def test_kubeflow_with_mpich(run, logins, tmp_path, name):
    (tmp_path / "hostfile").write_text("pi.0.svc:2\npi.1.svc:1\n")
    env = {"HYDRA_HOST_FILE": "hostfile", "HYDRA_LAUNCH_EXTRA_ARGS": "-o ConnectionAttempts=10"}
    assert run(f"{name} -n 3", *WHERE, env=env) == ["0 pi.0.svc", "1 pi.0.svc", "2 pi.1.svc"]
    assert [login.split(" -x")[0] for login in logins()] == 2 * ["-o ConnectionAttempts=10"]


@pytest.mark.parametrize("line, env", [("mpiexec.hydra -usize 5", {}),
                                       ("mpiexec", {"MPIEXEC_UNIVERSE_SIZE": "5"}),
                                       ("mpiexec -host localhost:5", {})])
def test_mpi4pys_ways_to_set_the_universe(run, mpi, line, env):
    assert "rank 0 app 0 node 1 universe 5" in run(f"{line} -n 1", mpi, "describe", env=env)


@pytest.mark.parametrize("name", NAMES)
def test_mpi4py_sees_no_wrong_launcher(run, name, mpi4py):
    script = ("import os; from mpi4py import MPI; "
              "print(MPI.COMM_WORLD.size, os.getenv('PMI_SIZE'), os.getenv('HYDI_CONTROL_FD'))")
    assert run(f"{name} -n 2 /usr/bin/python3 -Werror -c", script) == 2 * ["2 2 None"]


@pytest.mark.parametrize("folder, line", [
    (".openmpi", "rmaps_base_oversubscribe=true"),
    (".prte", "rmaps_default_mapping_policy = :oversubscribe"),
])
def test_mpi4pys_parameter_files(prun, run, tmp_path, folder, line):
    command = "mpirun -host localhost -n 2 echo hi"
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "mca-params.conf").write_text(
        f"plm=isolated\nplm_ssh_agent=false\nbtl=tcp,self\nnot a parameter\n{line}\n")
    assert run(command) == ["hi", "hi"]
    assert prun.run(command.split(), env={"ORTED_OVERSUBSCRIBE": "no"}).returncode == 125


def test_a_parameter_file_names_the_default_hosts(prun, run, tmp_path):
    for host in "ab":
        (tmp_path / host).write_text(f"{host} slots=1")
    (tmp_path / ".openmpi").mkdir()
    file = tmp_path / ".openmpi/mca-params.conf"
    file.write_text("orte_default_hostfile = a\nplm_rsh_agent = ssh : rsh\n")
    assert run("mpirun", *WHERE) == ["0 a"]
    assert run("mpirun", *WHERE, env={"HYDRA_HOST_FILE": "b"}) == ["0 b"]
    assert run("mpirun --default-hostfile a", *WHERE, env={"HYDRA_HOST_FILE": "b"}) == ["0 a"]
    file.write_text("rmaps_base_oversubscribe = perhaps\n")
    result = prun("true")
    assert result.returncode == 0 and b"mca-params.conf:1" in result.stderr


@pytest.mark.parametrize("name, hidden, is_mpich", [
    ("mpirun", "orterun", False), ("mpiexec", "orterun", False), ("prterun", "orterun", False),
    ("mpiexec.hydra", "orterun", True), ("mpiexec", "mpiexec.hydra", True),
])
def test_petsc_sees_the_launcher_of_its_library(prun, run, name, hidden, is_mpich):
    hide_mpiexec(prun, hidden)
    assert "--oversubscribe" in "".join(run(f"{name} -help all"))
    env = "".join(run(f"{name} --oversubscribe -n 1 printenv", env={"OMPI_COMM_WORLD_SIZE": "9"}))
    assert "MPIR_CVAR_CH3" not in env
    assert ("OMPI_COMM_WORLD_SIZE" in env) != is_mpich


@pytest.mark.parametrize("compiler, flags", [("mpicc.openmpi", "--oversubscribe;--bind-to;none"),
                                             ("mpicc.mpich", "-genv;A;1")])
def test_a_cmake_project_finds_us_and_passes_ctest(prun, run, tmp_path, compiler, flags):
    if not shutil.which("cmake") or not shutil.which(compiler):
        pytest.skip(f"needs cmake and {compiler}")
    run("cmake -B build -S", DATA / "cmake", f"-DMPI_C_COMPILER={shutil.which(compiler)}",
        f"-DMPIEXEC_PREFLAGS={flags}", limit=60)
    cache = (tmp_path / "build/CMakeCache.txt").read_text()
    assert f"MPIEXEC_EXECUTABLE:FILEPATH={COMPAT}/mpiexec\n" in cache
    run("cmake --build build", limit=60)
    assert "100% tests passed, 0 tests failed out of 3" in run("ctest --test-dir build", limit=60)
