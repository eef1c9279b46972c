"""Real sshd and Slurm, on test hosts in network namespaces."""
import re

import pytest
from clients import greetings
from clusters import succeeds

GREETINGS = greetings(4)


# MPICH 4.0 hangs in MPI_Finalize over TCP under any launcher: see docs/clusters.md.
@pytest.fixture(params=["openmpi4", "openmpi5", "mpich5"])
def mpi(request, build_mpi):
    return build_mpi(request.param)


@pytest.mark.parametrize("options", ["", "--fanout 1", "--oob tcp --fanout 1 --no-tree-spawn"])
def test_mpi_over_ssh(cluster, mpi, options):
    assert succeeds(cluster(f"prun {options} -H n1,n2:2,n3 {mpi}")) == GREETINGS


@pytest.mark.parametrize("mpi", ["mvapich", "intelmpi"], indirect=True)
def test_mpichs_derivatives_over_ssh_and_slurm(cluster, mpi):
    script = f"prun -H n1,n2:2,n3 {mpi} && salloc -Q -N3 -n4 prun --map-by node {mpi}"
    assert succeeds(cluster(script, "--slurm")) == sorted(2 * GREETINGS)


def test_mpich_4_on_one_remote_host(cluster, build_mpi):
    assert succeeds(cluster(f"prun -H n2:4 {build_mpi('mpich4')}")) == GREETINGS


def test_mpi_in_a_slurm_allocation(cluster, mpi):
    assert succeeds(cluster(f"salloc -Q -N3 -n4 prun --fanout 1 {mpi}", "--slurm")) == GREETINGS


def test_slurm_runs_the_daemons_in_one_step(cluster):
    script = ("salloc -Q -N3 --ntasks-per-node=2 prun sh -c "
              "'echo $(hostname) $(tr \"\\0\" \"\\n\" </proc/$PPID/environ | grep STEP_ID=)'")
    assert succeeds(cluster(script, "--slurm")) == 2 * ["n1"] + 2 * ["n2 SLURM_STEP_ID=0"] + 2 * [
        "n3 SLURM_STEP_ID=0"]


def test_a_batch_job_with_stdin(cluster):
    script = """sbatch -Q -N2 -n2 -o out --wrap 'seq 50000 | prun --stdin 1 wc -l; echo end $?'
    until grep -qs end out; do sleep 0.1; done; cat out"""
    assert succeeds(cluster(script, "--slurm")) == ["0", "50000", "end 0"]


def test_a_daemon_killed_under_slurm(cluster):
    script = "salloc -Q -N3 -n3 prun sh -c '[ $PMI_RANK != 2 ] || kill -9 $PPID; stray 99'"
    result = cluster(script, "--slurm")
    assert (result.returncode, result.stdout) == (125, b"")
    assert b"lost the daemon on n3" in result.stderr


def test_users_ports_and_ipv6(cluster):
    script = """printf 'root@n2 port=2222 slots=1\\nfd77::3 slots=1\\n' >hosts
    prun --hostfile hosts sh -c 'echo ${SSH_CONNECTION#* * }'"""
    assert succeeds(cluster(script)) == ["10.77.0.2 2222", "fd77::3 22"]


def test_hosts_that_share_a_bridge_address(cluster, mpi):
    script = f"""prun --oob tcp --fanout 1 -H n2,n3 hostname &&
    prun --oob tcp --iface eth0 -H n1,n2:2,n3 {mpi}"""
    assert succeeds(cluster(script, "--docker0")) == [*GREETINGS, "n2", "n3"]


@pytest.mark.parametrize("host, words", [
    ("stranger@n2", "Permission denied"),
    ("n9", "Could not resolve hostname"),
    ("10.77.0.99", "No route to host|timed out"),
])
def test_ssh_failures_are_explained(cluster, host, words):
    result = cluster(f"prun -H n3,{host} true; status=$?; settle; (exit $status)")
    assert (result.returncode, result.stdout) == (125, b"")
    assert re.search(f"cannot start a daemon on .*ssh exited with 255: .*({words})",
                     result.stderr.decode())


@pytest.mark.parametrize("options", [pytest.param("", marks=pytest.mark.unsanitized),
                                     "--oob tcp --link-timeout 3"])
def test_both_sides_of_a_cut_clean_up(cluster, options):
    script = f"""prun {options} -H n2,n3 sh -c 'setsid stray 99 & stray 99' &
    until [ $(pgrep -cx stray) = 4 ]; do sleep 0.1; done
    on-host n3 nft 'add table inet cut;
        add chain inet cut in {{ type filter hook input priority 0; policy drop; }};
        add chain inet cut out {{ type filter hook output priority 0; policy drop; }}'
    SECONDS=0; wait $!; echo status $? $((SECONDS < 30)); settle"""
    result = cluster(script)
    assert result.stdout == b"status 125 1\n"
    assert b"lost the daemon on n3: it has been silent" in result.stderr


# The root is on n1, so its link has one end on n2 and n3, and the link between them has two.
@pytest.mark.parametrize("options, rule, ends", [
    ("", "accept", 3), ("", "drop", 2), ("", "reject", 2), ("--oob channel", "accept", 0)])
def test_a_large_file_takes_tcp_where_no_firewall_is_in_the_way(cluster, options, rule, ends):
    script = f"""nft 'add table inet wall;
        add chain inet wall in {{ type filter hook input priority 0; }};
        add rule inet wall in tcp flags == syn {rule}'
    head -c 64M /dev/urandom >data; sum=$(cksum <data)
    prun {options} --fanout 1 -H n2,n3 --share D=data \\
        sh -c 'cksum <$ORTED_SHARE_D; ss -Htp state established' >out
    echo copies $(grep -cx "$sum" out) ends $(grep -c '"orted"' out); rm data"""
    assert succeeds(cluster(script)) == [f"copies 2 ends {ends}"]


def test_killing_prun_clears_every_host(cluster):
    script = """prun -H n1,n2,n3 sh -c 'setsid stray 99 & stray 99' &
    until [ $(pgrep -cx stray) = 6 ]; do sleep 0.1; done
    disown; kill -9 $!; sleep 2"""
    assert succeeds(cluster(script)) == []


@pytest.mark.parametrize("scope", ["", "--full"])
def test_slurms_warning_reaches_every_rank_once(cluster, tmp_path, scope):
    (tmp_path / "count.py").write_text(
        "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [10]); print('up', flush=True)\n"
        "signal.sigwait([10]); signal.sigtimedwait([10], 0.2)\n"
        "print('more:', signal.sigtimedwait([10], 1))")
    script = f"""export SLURM_EXACT=1
    job=$(sbatch --parsable -N3 -n3 -o out --wrap 'exec prun python3 count.py')
    until [ "$(grep -cs up out)" = 3 ]; do sleep 0.1; done
    scancel {scope} -s USR1 $job
    until [ "$(grep -c more out)" = 3 ]; do sleep 0.1; done; settle; grep more out"""
    assert succeeds(cluster(script, "--slurm")) == 3 * ["more: None"]


DVM_SCRIPT = """ortectl start -q {hosts} && export ORTED_DVM=default && prun -n 4 {mpi} &&
    yes -- '-n 1 hostname' | head -n 40 >jobs && prun --batch jobs | wc -l
    status=$?; ortectl stop; exit $status"""


def test_a_dvm_over_ssh(cluster, mpi):
    script = DVM_SCRIPT.format(hosts="--fanout 1 -H n1:1,n2:2,n3:1", mpi=mpi)
    assert succeeds(cluster(f"({script})")) == [*GREETINGS, "40"]


def test_a_dvm_in_a_slurm_allocation(cluster, build_mpi, tmp_path):
    (tmp_path / "script").write_text(DVM_SCRIPT.format(hosts="", mpi=build_mpi("openmpi4")))
    assert succeeds(cluster("salloc -Q -N3 -n4 bash script", "--slurm")) == [*GREETINGS, "40"]


def test_a_frozen_daemon_goes_with_its_ranks_while_slurms_step_lasts(cluster, tmp_path):
    (tmp_path / "script").write_text("""ortectl start -q --link-timeout 2
    prun --dvm default -H n3 sh -c 'kill -STOP $PPID; exec stray 99' 2>/dev/null; echo status $?
    while pgrep -x stray >/dev/null && ((SECONDS < 20)); do sleep 0.1; done
    echo strays $(pgrep -cx stray); prun --dvm default -H n2 hostname; ortectl stop""")
    assert succeeds(cluster("salloc -Q -N3 -n3 bash script", "--slurm")) == [
        "n2", "status 125", "strays 0"]
