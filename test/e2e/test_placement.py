"""Where ranks go: by dry runs on assumed hardware, and for real on this host."""
import json
import os
import random
from collections import Counter

import pytest
from harness import PREFIX, SIMULATED, lines, sh, write_script
from topologies import cpu_set, dry_run, single_cores, write_xml

TWO_BY_FOUR = "package:2 numa:1 l3:1 core:4 pu:2"
ALLOWED = sh("echo $PMI_RANK $(awk '/Cpus_allowed_list/ {print $2}' /proc/self/status)")


def cpus_of(prun, options, topology=TWO_BY_FOUR, **more):
    ranks = dry_run(prun, topology, *options.split(), "true", **more)
    return " ".join(rank["cpus"] or "-" for rank in ranks)


def hosts_of(prun, options):
    return "".join(rank["host"] for rank in dry_run(prun, TWO_BY_FOUR, *options.split(), "true"))


@pytest.mark.parametrize("options, expected", [
    ("-n 1", "0-15"),
    ("-n 2", "0-7 8-15"),
    ("-n 3", "0-3 4-7 8-15"),
    ("", "0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15"),
    ("-n 9", "- - - - - - - - -"),
    ("-n 2 --bind-to none", "- -"),
    ("-n 2 --bind-to core", "0-1 2-3"),
    ("-n 2 --bind-to hwthread", "0 1"),
    ("-n 3 --bind-to socket", "0-7 0-7 8-15"),
    ("-n 2 --map-by core --bind-to hwthread", "0 2"),
    ("-n 4 --map-by package", "0-3 4-7 8-11 12-15"),
    ("-n 3 --map-by package --bind-to core", "0-1 2-3 8-9"),
    ("-n 3 --map-by NUMA --bind-to core --rank-by slot", "0-1 8-9 2-3"),
    ("-n 6 --map-by core --rank-by socket", "0-1 8-9 2-3 10-11 4-5 6-7"),
    ("--map-by slot:PE=2", "0-3 4-7 8-11 12-15"),
    ("-n 2 --map-by core:PE=3", "0-5 8-13"),
    ("-n 2 --cpus-per-rank 3 --cpu-set 0-5", "0-5 6-11"),
    ("--map-by package:PE=3", "0-5 8-13"),
    ("-n 2 --cpus-per-rank 3 --use-hwthread-cpus", "0-2 3-5"),
    ("-n 2 --map-by :hwtcpus,pe=2", "0-1 2-3"),
    ("-n 2 --bind-to core:2", "0-3 4-7"),
    ("--map-by ppr:2:l3cache --bind-to core", "0-1 2-3 8-9 10-11"),
    ("--map-by ppr:1:socket:PE=2", "0-3 8-11"),
    ("--map-by ppr:2:node", "0-7 8-15"),
    ("-N 2 --map-by package --bind-to core", "0-1 8-9"),
    ("--cpu-set 1,6-7", "2-3 12-13 14-15"),
    ("-n 2 --cpu-set 1,6 --bind-to none", "2-3,12-13 2-3,12-13"),
    ("-n 3 --cpu-set 1-2 --bind-to core:overload-allowed --rank-by slot", "2-3 4-5 2-3"),
    ("--map-by pe-list=6,1-2,6:ordered", "12-13 2-3 4-5"),
    ("-n 1 true : -n 1", "0-7 8-15"),
    ("-n 1 true : --cpus-per-rank 2 -n 2", "8-15 0-3 4-7"),
    ("--bind-to core -n 1 true : --bind-to none -n 1 true : --bind-to package -n 1", "0-1 - 0-7"),
])
def test_binding(prun, options, expected):
    assert cpus_of(prun, options) == expected


@pytest.mark.parametrize("options, expected", [
    ("-H a:3,b:3 -n 4", "aaab"),
    ("-H a:3,b:1 -n 4 --map-by node", "abaa"),
    ("-H a:3,b:3 -n 4 --rank-by node", "abaa"),
    ("-H a:3,b:3 -n 4 --map-by node --rank-by slot", "aabb"),
    ("-H a:8,b:8 -n 6 --map-by package:SPAN", "aabbaa"),
    ("-H a:8,b:8 --map-by ppr:1:package", "aabb"),
    ("-H a:8,b:8 -n 3 --map-by slot:PE=4", "aab"),
    ("-H a,b -n 3 --map-by :OVERSUBSCRIBE", "aab"),
    ("-H localhost,b --map-by slot:NOLOCAL", "b"),
    ("-H a:2,b:3 -n 9 --map-by core:SPAN:OVERSUBSCRIBE", "aaaabbbbb"),
    ("-H a:4,b:4 -n 4 --cpu-set 0-2", "aaab"),
    ("-H a:2,b:6 -n 5 -N 3", "aabbb"),
    ("-H a:4,b:4 --map-by ppr:2:package -n 3 true : -n 4", "aaaabbb"),
    ("-H b,a,b --map-by seq", "bab"),
    ("-H a:2,b:2 -n 1 true : -n 3", "aabb"),
    ("-H b:2 true : -H a,b", "bbab"),
])
def test_hosts(prun, options, expected):
    assert hosts_of(prun, options) == expected


@pytest.mark.parametrize("options, expected", [
    ("-hosts a,b -ppn 2 -n 2 true : -n 3", "aabba"),
    ("-hosts a:2,b:2 -n 3 true : -n 4", "aabbaab"),
    ("-hosts a,b,c -n 4 true : -n 1 true : -n 2", "abcabca"),
])
def test_hydras_programs_share_one_round_of_the_slots(prun, options, expected):
    out = prun.run([PREFIX / "libexec/orted/compat/mpiexec.hydra", "--dry-run", "--json",
                    "--topology", TWO_BY_FOUR, *options.split(), "true"]).stdout
    assert "".join(rank["host"] for rank in json.loads(out)["ranks"]) == expected


@pytest.mark.parametrize("threads, options, topology, expected", [
    ("2", "-n 1", "core:2 pu:1", "0-1"),
    ("2", "-n 2", "core:2 pu:1", "- -"),
    ("2", "-n 2", "core:2 pu:2", "0-1 2-3"),
    ("4,2", "-n 3", "package:2 core:6 pu:1", "0-3 4-7 8-11"),
])
def test_threads_get_room(prun, threads, options, topology, expected):
    assert cpus_of(prun, options, topology, env={"OMP_NUM_THREADS": threads}) == expected


def test_forcing_too_few_cpus_gives_a_warning(prun):
    result = prun("-n", 1, "--bind-to", "hwthread", "true", env={"OMP_NUM_THREADS": "2"})
    assert result.returncode == 0 and b"warning: OMP_NUM_THREADS is 2" in result.stderr


@pytest.mark.parametrize("options, words", [
    ("-H a:9 --bind-to core -n 9", "9 bound ranks need 9 cores, but a has room for 8; use -n 8"),
    ("-n 3 --map-by package:PE=3", "need 9 cores (3 each, within one package)"),
    ("--map-by ppr:5:package --bind-to core", "need 10 cores"),
    ("-n 3 --map-by ppr:1:package", "ppr:1:package on this host gives 2"),
    ("-H a:2 --map-by ppr:2:package", "4 ranks on a need 4 slots, but -H gives 2"),
    ("-H a:2 --map-by ppr:2:package -n 4", "4 ranks need 4 slots, but -H gives 2"),
    ("-H a:4 -N 2 -n 3", "2 on each of 1 hosts from -H are 2"),
    ("-n 9 --map-by :NOOVERSUBSCRIBE", "9 ranks need 9 slots"),
    ("--map-by l2cache", "has no l2cache"),
    ("--bind-to l2cache", "has no l2cache"),
    ("--cpu-set 8", "only 8 cores"),
    ("--cpu-set 3-1", "expected numbers and ranges"),
    ("--map-by sockte", '"sockte" is none of'),
    ("--map-by core:PE=0", '"0" is not a number'),
    ("--map-by ppr:2", "a count and an object"),
    ("--bind-to cure", '"cure" is none of'),
    ("--rank-by height", '"height" is none of'),
    ("--cpu-kind fast", "performance or efficiency"),
    ("--cpu-kind efficiency", "no core of that"),
    ("--map-by :NOLOCAL", "NOLOCAL leaves no host"),
    ("--map-by seq", "needs --hostfile"),
    ("--gpus-per-rank 1", "has enough for 0"),
])
def test_an_impossible_request_is_one_line(prun, options, words):
    assert words in prun.refuses("--dry-run", "--topology", TWO_BY_FOUR, *options.split(), "true")


@pytest.mark.parametrize("topology, words", [("nothing.xml", "neither a file nor"),
                                             ("/etc/passwd", "cannot read a topology"),
                                             ("package:999 core:999 pu:999", "limit of 8192")])
def test_a_bad_topology_is_refused(prun, topology, words):
    assert words in prun.refuses("--dry-run", "--topology", topology, "true")


def test_a_rank_file(prun, tmp_path):
    (tmp_path / "ranks").write_bytes("\ufeff# mine\r\nRANK 1 = b\tSlot=1: 0 - 1\r\n\r\n"
                                     "rank 0=a slot=0, 2\r\nrank 3=a slot=0:3;1:*\r\n"
                                     "rank 2=b".encode())
    ranks = dry_run(prun, TWO_BY_FOUR, "--rankfile", "ranks", "true")
    assert [(rank["host"], rank["cpus"]) for rank in ranks] == [
        ("a", "0-1,4-5"), ("b", "8-11"), ("b", "0-7,12-15"), ("a", "6-15")]
    (tmp_path / "ranks").write_text("rank 0=+n1 slot=1\nrank 1=+n0 slot=2\n")
    assert hosts_of(prun, "-H a,b --map-by rankfile:file=ranks true :") == "ba"


@pytest.mark.parametrize("text, options, words", [
    ("rank 0=a slot=0\nrank 0=a slot=1", "", "ranks:2: rank 0 has a line already"),
    ("rank 1=a slot=0", "", "no line for rank 0"),
    ("rank zero=a", "", "ranks:1: expected a line"),
    ("rank 0=-oBad slot=0", "", "ranks:1: "),
    ("# nothing", "", "ranks places no rank"),
    ("rank 0=a slot=0 1", "", "slot=0 1: expected numbers and ranges"),
    ("rank 0=a slot=2:0", "", "only 2 packages"),
    ("rank 0=a slot=1:4", "", "only 4 cores"),
    ("rank 0=a slot=0", "-n 2", "2 ranks need a line each, but ranks has 1"),
    ("rank 0=a slot=0", "-H b", "puts rank 0 on a, which is not among the hosts of -H"),
    ("rank 0=a slot=0", "--map-by core", "both place the ranks"),
])
def test_a_bad_rank_file(prun, tmp_path, text, options, words):
    (tmp_path / "ranks").write_text(text)
    assert words in prun.refuses("--dry-run", "--topology", TWO_BY_FOUR, "--rankfile", "ranks",
                                 *options.split(), "true")


def test_seq_follows_the_host_file(prun, tmp_path):
    (tmp_path / "hosts").write_text("b slots=2\na\nb\n")
    assert hosts_of(prun, "--hostfile hosts --map-by seq") == "bab"


def test_a_seq_file_may_give_cores(prun, tmp_path):
    (tmp_path / "seq").write_text("a S1:C0\n+n1 *\na 1, 2\n")
    assert hosts_of(prun, "-H a:2,b --map-by seq:file=seq") == "aba"
    assert cpus_of(prun, "-H a:2,b --map-by seq:file=seq") == "8-9 0-15 2-5"


def test_cores_outside_every_numa_node_form_one_of_their_own(prun, tmp_path):
    xml = write_xml(tmp_path / "node.xml", [single_cores(0, 2), single_cores(2, 2)], memory=[0])
    assert cpus_of(prun, "-n 2 --map-by numa", xml) == "0-1 2-3"


def test_cores_outside_every_cache_form_one_of_their_own(prun, tmp_path):
    xml = write_xml(tmp_path / "node.xml", [single_cores(0, 2), single_cores(2, 2)], caches=[1])
    assert cpus_of(prun, "--map-by ppr:1:l3cache --bind-to l3cache", xml) == "0-1 2-3"


def test_a_core_whose_threads_differ_in_kind_is_used(prun, tmp_path):
    xml = write_xml(tmp_path / "node.xml", [[[0, 2], [1, 3]]], kinds=[([0, 1], {}), ([2, 3], {})])
    assert cpus_of(prun, "", xml) == "0,2 1,3"


@pytest.fixture(params=[({"CoreType": "IntelAtom"}, {"CoreType": "IntelCore"}), ({}, {}),
                        ({"FrequencyMaxMHz": 1800}, {"FrequencyMaxMHz": 3000})])
def hybrid(request, tmp_path):
    """8 efficiency cores, and then 8 performance cores with two threads."""
    strong = [[cpu, cpu + 1] for cpu in range(8, 24, 2)]
    return write_xml(tmp_path / "hybrid.xml", [single_cores(0, 8) + strong],
                     kinds=zip([range(8), range(8, 24)], request.param))


def test_performance_cores_fill_first(prun, hybrid):
    strong = " ".join(f"{cpu}-{cpu + 1}" for cpu in range(8, 24, 2))
    assert cpus_of(prun, "-n 1", hybrid) == "0-23"
    assert cpus_of(prun, "-n 2", hybrid) == "8-15 16-23"
    assert cpus_of(prun, "-n 8", hybrid) == cpus_of(prun, "-n 8 --bind-to core", hybrid) == strong
    assert cpus_of(prun, "-n 10", hybrid) == strong + " 0-3 4-7"
    assert cpus_of(prun, "-n 16", hybrid) == strong + " 0 1 2 3 4 5 6 7"
    assert cpus_of(prun, "--cpu-kind performance", hybrid) == strong
    assert cpus_of(prun, "--cpu-kind performance -n 9", hybrid) == " ".join(9 * ["8-23"])
    assert (b"  package 0 efficiency  [ . . . . . . . . ]\n"
            b"  package 0 performance [ 0 0 0 0 1 1 1 1 ]\n"
            ) in prun.ok("--dry-run", "--topology", hybrid, "-n", 2, "true")


def test_a_slightly_faster_core_is_no_other_kind(prun, tmp_path):
    kinds = [(range(2, 8), {"FrequencyMaxMHz": 4600}), (range(2), {"FrequencyMaxMHz": 4800})]
    topology = write_xml(tmp_path / "turbo.xml", [single_cores(0, 8)], kinds=kinds)
    assert cpus_of(prun, "-n 2", topology) == "0-3 4-7"


@pytest.fixture
def four_gpus(tmp_path):
    """Three packages of four cores, with GPU 0 on the last, 1 to 3 on the first."""
    return write_xml(tmp_path / "gpus.xml", [single_cores(4 * i, 4) for i in range(3)],
                     gpus=[2, 0, 0, 0])


def gpus_of(prun, topology, options, **more):
    return [(rank["gpus"], rank["cpus"])
            for rank in dry_run(prun, topology, *options.split(), "true", **more)]


def test_ranks_get_their_own_gpus_and_the_nearest_cores(prun, four_gpus):
    assert gpus_of(prun, four_gpus, "--gpus-per-rank 1") == [
        ([0], "8-11"), ([1], "0-1"), ([2], "2"), ([3], "3")]
    assert gpus_of(prun, four_gpus, "--gpus-per-rank 1 -n 2 --cpus-per-rank 2") == [
        ([0], "8-9"), ([1], "0-1")]
    assert gpus_of(prun, four_gpus, "--gpus-per-rank 1 -n 2 --bind-to core") == [
        ([0], "8"), ([1], "0")]
    assert gpus_of(prun, four_gpus, "--gpus-per-rank 2 -n 1 --map-by package") == [([1, 2], "0-3")]


def test_gpus_come_from_the_inherited_list(prun, four_gpus):
    env = {"CUDA_VISIBLE_DEVICES": "3,0"}
    assert gpus_of(prun, four_gpus, "--gpus-per-rank 1", env=env) == [([3], "0-3"), ([0], "8-11")]
    assert "enough for 2 within CUDA_VISIBLE_DEVICES" in prun.refuses(
        "--dry-run", "--topology", four_gpus, "--gpus-per-rank", 1, "-n", 3, "true", env=env)
    assert gpus_of(prun, four_gpus, "--gpus-per-rank 1",
                   env={"CUDA_VISIBLE_DEVICES": "GPU-1f"}) == [(["GPU-1f"], "0-11")]
    assert "not a list of distinct GPUs" in prun.refuses(
        "--topology", four_gpus, "--gpus-per-rank", 1, "true", env={"CUDA_VISIBLE_DEVICES": 'a"b'})


@pytest.mark.parametrize("mode, expected", [("hide", ["0 2 0", "1 3 0"]),
                                            ("hint", ["0 2,3 0", "1 2,3 1"])])
@pytest.mark.parametrize("vendor, variable", [("10de", "CUDA_VISIBLE_DEVICES"),
                                              ("1002", "ROCR_VISIBLE_DEVICES")])
def test_ranks_are_told_their_gpus(prun, tmp_path, mode, expected, vendor, variable):
    xml = write_xml(tmp_path / "gpus.xml", [single_cores(0, 4)], [0, 0, 0, 0], vendor)
    out = prun.ok(*SIMULATED, "-H", "a:2", "--gpus-per-rank", 1, "--gpu-mode", mode,
                  *sh(f"echo $PMI_RANK ${variable} $ORTED_GPUS"),
                  env={variable: "2,3", "HWLOC_XMLFILE": xml})
    assert lines(out) == expected


def test_the_drawing(prun):
    assert prun.ok("--dry-run", "--topology", TWO_BY_FOUR, "-H", "a:3,b,c", "-n", 4,
                   "--cpus-per-rank", 3, "--use-hwthread-cpus", "true").decode() == """\
a: 3 ranks on 2 packages, 8 cores
  package 0 [ 0 0+1 1 . ]
  package 1 [ 2 2 . . ]
  rank 0: cpus 0-2
  rank 1: cpus 3-5
  rank 2: cpus 8-10
b: 1 rank on 2 packages, 8 cores
  package 0 [ 3 3 . . ]
  package 1 [ . . . . ]
  rank 3: cpus 0-2
"""


def test_a_dry_run_starts_nothing_and_asks_hosts_only_if_it_must(prun, tmp_path):
    ssh = write_script(tmp_path / "rsh", 'touch called; export HWLOC_SYNTHETIC="core:${1#c} pu:1"\n'
                                         'shift; exec "$@"')
    command = ["--ssh", ssh, "--dry-run", "--json", "-H", "c2:2,c6:2", "touch", "ran"]
    prun.ok("--topology", TWO_BY_FOUR, *command)
    assert not (tmp_path / "called").exists()
    assert [rank["cpus"] for rank in json.loads(prun.ok(*command))["ranks"]] == [
        "0", "1", "0-2", "3-5"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("options", ["", "-n 1", "--bind-to hwthread", "--map-by package -n 1",
                                     "--cpu-set 0 -n 3", "--bind-to none -n 1"])
def test_ranks_really_run_where_the_report_says(prun, options):
    result = prun("--report-bindings", "--json", *options.split(), *ALLOWED)
    real = {int(rank): cpu_set(cpus) for rank, cpus in map(str.split, lines(result.stdout))}
    assert real == {rank["rank"]: cpu_set(rank["cpus"]) if rank["cpus"] else os.sched_getaffinity(0)
                    for rank in json.loads(result.stderr)["ranks"]}


def test_remote_ranks_are_bound_too(prun, remote):
    out = prun.ok(*remote(2), "--bind-to", "hwthread", *ALLOWED)
    assert [len(cpu_set(line.split()[1])) for line in lines(out)] == [1, 1]


def test_ranks_stay_within_the_launchers_cpus(prun):
    last = max(os.sched_getaffinity(0))
    for options in [], ["--bind-to", "core"], ["--bind-to", "package"], ["--cpu-set", 0]:
        out = prun.run(["taskset", "-c", last, "prun", *options, *ALLOWED]).stdout
        assert out == b"0 %d\n" % last


def test_a_lone_rank_keeps_the_node(prun):
    assert cpu_set(prun.ok("-n", 1, *ALLOWED).split()[1].decode()) == os.sched_getaffinity(0)


def test_memory_follows_the_cpus(prun):
    if not os.path.exists("/proc/self/numa_maps"):
        pytest.skip("this kernel has no NUMA policies")
    show = ["-n", 1, "awk", "NR == 1 {print $2}", "/proc/self/numa_maps"]
    assert prun.ok("--bind-to", "core", *show).startswith(b"prefer:")
    assert prun.ok("--bind-to", "none", *show) == b"default\n"
    interleaved = ["hwloc-bind", "--mempolicy", "interleave", "--membind", "all", "--"]
    assert prun.run([*interleaved, "prun", "--bind-to", "core", *show]).stdout.startswith(b"inter")


def test_pmix_gives_cpus_locality_and_topology(prun, pmix):
    cpu = min(os.sched_getaffinity(0))
    [binding] = lines(prun.ok("-n", 1, "--bind-to", "hwthread", pmix, "binding"))[1:]
    assert binding.startswith(f"cpus {cpu} locality SK0:") and ":CR0:HT0" in binding


def test_bound_mpi_ranks_share_memory(prun, mpi):
    out = prun.ok("--bind-to", "hwthread:overload-allowed", "-n", 2, mpi, "describe")
    assert out.count(b"node 2") == 2


def test_a_million_ranks(prun):
    out = prun.ok("--dry-run", "--json", "--topology", "package:2 core:50 pu:1", "-H",
                  "n[1-10000]:100", "--map-by", "package:span", "--bind-to", "core", "true")
    assert out.count(b"\n") == 1_000_002
    assert out.endswith(b'{"rank": 999999, "host": "n10000", "cpus": "99", "gpus": []}\n]}\n')


def random_node(chance, path):
    """Uneven packages, whose CPUs are numbered in no order and with gaps."""
    threads = chance.choice([1, 2])
    numbers = iter(chance.sample(range(120), 120))
    packages = [sorted(sorted(next(numbers) for _ in range(threads))
                       for _ in range(chance.randint(1, 9)))
                for _ in range(chance.randint(1, 4))]
    packages.sort()
    gpus = [chance.randrange(len(packages)) for _ in range(chance.randint(1, 6))]
    return write_xml(path, packages, gpus), packages, gpus


@pytest.mark.parametrize("seed", range(8))
def test_default_binding_on_random_nodes(prun, tmp_path, seed):
    chance = random.Random(seed)
    for _ in range(25):
        xml, packages, _ = random_node(chance, tmp_path / "node.xml")
        cores = [set(core) for package in packages for core in package]
        threads = chance.choice([1, 1, 2, 3])
        count = chance.randint(1, len(cores))
        ranks = dry_run(prun, xml, "-n", count, "true", env={"OMP_NUM_THREADS": str(threads)})
        everything = set().union(*cores)
        if count * threads > len(everything):
            assert {rank["cpus"] for rank in ranks} == {None}
            continue
        shares = [cpu_set(rank["cpus"]) for rank in ranks]
        assert sorted(cpu for share in shares for cpu in share) == sorted(everything)
        assert min(map(len, shares)) >= threads
        if threads == 1:
            assert all(core <= share or not core & share for core in cores for share in shares)
        if threads == 1 and count * min(map(len, packages)) >= len(cores):
            assert all(any(share <= set(sum(package, [])) for package in packages)
                       for share in shares)


@pytest.mark.parametrize("seed", range(8))
def test_random_requests_on_random_nodes(prun, tmp_path, seed):
    chance = random.Random(seed)
    placed = 0
    for _ in range(40):
        xml, packages, gpus = random_node(chance, tmp_path / "node.xml")
        slots = {host: chance.randint(1, 8) for host in "abc"[:chance.randint(1, 3)]}
        count = chance.randint(1, sum(slots.values()))
        width = chance.choice([1, 1, 2])
        binding = chance.choice(["", "core", "hwthread", "package"])
        options = ["-H", ",".join(f"{host}:{n}" for host, n in slots.items()), "-n", count,
                   "--map-by", chance.choice(["slot", "node", "core", "package", "numa:span",
                                              "hwthread", "ppr:3:package"]) +
                   (f":PE={width}" if width > 1 else ""),
                   "--rank-by", chance.choice(["slot", "node", "fill", "span"]),
                   *(["--bind-to", binding] if binding else []),
                   *(["--gpus-per-rank", 1] if chance.random() < 0.3 else [])]
        result = prun("--dry-run", "--json", "--topology", xml, *options, "true")
        if result.returncode:
            assert (result.returncode, result.stderr.count(b"\n")) == (125, 1), options
            assert b"; use " in result.stderr, options
            continue
        placed += 1
        ranks = json.loads(result.stdout)["ranks"]
        assert [rank["rank"] for rank in ranks] == list(range(count))
        assert all(n <= slots[host] for host, n in Counter(r["host"] for r in ranks).items())
        held = [(rank["host"], gpu) for rank in ranks for gpu in rank["gpus"]]
        assert len(set(held)) == (count if "--gpus-per-rank" in options else 0)
        assert all(gpu < len(gpus) for _, gpu in held)
        used = [(rank["host"], cpu) for rank in ranks if rank["cpus"]
                for cpu in cpu_set(rank["cpus"])]
        assert {cpu for _, cpu in used} <= {cpu for p in packages for core in p for cpu in core}
        if binding or width > 1:
            assert all(rank["cpus"] and len(cpu_set(rank["cpus"])) >= width for rank in ranks)
        shares_a_core = binding == "core" and options[5].startswith("hwthread")
        assert len(set(used)) == len(used) or binding == "package" or shares_a_core, options
    assert placed >= 10
