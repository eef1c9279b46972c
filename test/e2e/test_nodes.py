"""Hosts, the start of daemons, and their loss, with stand-ins for ssh and srun."""
import json
import os
import re
import signal
import socket

import pytest
from harness import (LOCAL_SSH, PATIENCE, PREFIX, SIMULATED, lines, parent_of, read_lines, sh,
                     wait_until, write_script)
from ports import port_of_links

DAEMON = f"{PREFIX}/libexec/orted/orted"
WHERE = sh("echo $PMI_RANK $PMIX_HOSTNAME")
WAIT = sh("echo $PMI_RANK $$; setsid sleep 99 & wait")


def hosts_of(out):
    return [line.split()[1] for line in sorted(lines(out), key=lambda line: int(line.split()[0]))]


def logins(prun, *args, **options):
    log = prun.folder / "ssh.log"
    log.write_text("")
    prun.ok("--ssh", LOCAL_SSH, *args, "true", env={"SSH_LOG": str(log), **options.pop("env", {})})
    return lines(log.read_bytes())


def start_and_find_daemons(prun, *args, count):
    job = prun.start(*args, *WAIT)
    pids = dict(map(int, line.split()) for line in read_lines(job, count))
    return job, [parent_of(pids[rank]) for rank in range(count)]


@pytest.mark.parametrize("args, expected", [
    (["-H", "a:2,b"], "aab"),
    (["-H", "a,b", "-H", "a"], "aab"),
    (["-H", "a:2,b:2", "-n", 3], "aab"),
    (["-H", "a:4,b:4", "-N", 1], "ab"),
    (["-H", "a,b", "-n", 5, "--oversubscribe"], "aaabb"),
])
def test_ranks_fill_the_slots_in_order(prun, args, expected):
    assert hosts_of(prun.ok(*SIMULATED, *args, *WHERE)) == list(expected)


def test_given_slots_are_a_limit(prun, tmp_path):
    (tmp_path / "hosts.txt").write_text("a slots=4\nb:4\n")
    assert prun.refuses("--hostfile", "hosts.txt", "-n", 16, "true") == (
        "prun: 16 ranks need 16 slots, but hosts.txt gives 8; use -n 8 or --oversubscribe\n")


@pytest.mark.parametrize("options, env", [
    ([], {}),
    (["-H", "localhost", "--oversubscribe"], {}),
    (["-H", "localhost"], {"OMPI_MCA_rmaps_base_oversubscribe": "1"}),
    (["-H", "localhost"], {"PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}),
])
def test_each_way_to_oversubscribe_runs_unbound_and_yields(prun, options, env):
    count = 2 * os.cpu_count()
    out = prun.ok(*options, "-n", count, *sh("echo $OMPI_MCA_mpi_oversubscribe $(nproc)"), env=env)
    assert lines(out) == count * [f"1 {len(os.sched_getaffinity(0))}"]


def test_hosts_without_counts_give_their_own_cores(prun, tmp_path):
    ssh = write_script(tmp_path / "rsh", 'export HWLOC_SYNTHETIC="core:${1#c} pu:2"\n'
                                         'shift; exec "$@"')
    (tmp_path / "hosts").write_text("c3\nc1\nc03\nc2\n")
    out = prun.ok("--ssh", ssh, "--fanout", 2, "--hostfile", "hosts", *WHERE)
    assert hosts_of(out) == 3 * ["c3"] + ["c1"] + 3 * ["c03"] + 2 * ["c2"]


@pytest.mark.parametrize("text", ["localhost slots=2\n", "localhost slots=2\r\n", "localhost:2",
                                  "\ufeff\n\tLocalHost\tSLOTS=2 # two\n", "::1 slots=2"])
def test_a_host_file_reads_however_it_was_saved(prun, tmp_path, text):
    (tmp_path / "hosts").write_bytes(text.encode())
    assert prun.ok("--hostfile", "hosts", "echo") == b"\n\n"


def test_a_bad_line_is_refused_with_its_place(prun, tmp_path):
    (tmp_path / "hosts").write_text("a\n\na@b@c\n")
    assert "hosts:3: " in prun.refuses("--hostfile", "hosts", "true")
    assert "-oProxy" in prun.refuses("-H", "-oProxyCommand=x", "true")


def test_ssh_gets_names_users_and_ports_as_written(prun, tmp_path):
    (tmp_path / "hosts").write_text("alice@w.1.test slots=2\nw.2.test user=bob\nn3 port=2222\n"
                                    "[fd00::2]:1")
    assert logins(prun, "--hostfile", "hosts") == [
        f"{login} {DAEMON} --child"
        for login in ["-p 2222 n3", "alice@w.1.test", "bob@w.2.test", "fd00::2"]]


def test_this_machines_names_are_one_node_without_ssh(prun):
    names = f"{socket.gethostname()},localhost,127.0.0.1,[::1]:2"
    assert logins(prun, "-H", names) == []
    assert prun.ok("-H", names, "printenv", "MPI_LOCALNRANKS") == 5 * b"5\n"


def test_so_are_its_short_and_long_names(prun, tmp_path, as_root):
    (tmp_path / "names").write_text("127.0.1.1 w.one.test w\n")
    for own in "w", "w.one.test":
        script = (f"hostname {own}; mount --bind names /etc/hosts; "
                  "prun --ssh false -H w,w.one.test printenv MPI_LOCALNRANKS")
        assert prun.run(["unshare", "-mu", *sh(script)]).stdout == b"2\n2\n"


def test_a_launch_with_ipv6_loopback_only(prun, as_root):
    script = ("ip link set lo up; ip address del 127.0.0.1/8 dev lo; "
              "prun -H '[::1]:2' echo here && prun --plm local --oob tcp -H a,b echo there")
    result = prun.run(["unshare", "-n", *sh(script)])
    assert (result.stdout, result.stderr) == (2 * b"here\n" + 2 * b"there\n", b"")


def test_unused_hosts_get_no_daemon(prun):
    assert len(logins(prun, "-H", "n[1-50]", "-n", 2)) == 2


def test_ranks_get_host_variables_from_their_own_node(prun):
    out = prun.ok("--ssh", LOCAL_SSH, "-H", "a,b", *sh("echo $HOSTNAME$SSH_TTY"),
                  env={"HOSTNAME": "login", "SSH_TTY": "/dev/pts/9"})
    assert lines(out) == ["a", "b"]


def test_the_remote_shell_may_be_tcsh_and_may_chatter(prun, tmp_path):
    shell = write_script(tmp_path / "login", 'echo Welcome; echo motd >&2; exec tcsh "$@"')
    assert hosts_of(prun.ok("--ssh", LOCAL_SSH, "-H", "a,b", *WHERE, env={"SSH_SHELL": shell})) == [
        "a", "b"]


@pytest.mark.parametrize("oob", ["channel", "tcp"])
def test_who_starts_the_daemons(prun, oob):
    def starters(*options):
        job, daemons = start_and_find_daemons(prun, *SIMULATED, "--oob", oob, "--iface", "lo",
                                              "--fanout", 2, "-H", "n[1-7]", *options, count=7)
        found = {parent_of(parent_of(daemon)) for daemon in daemons}
        job.terminate()
        job.wait()
        return len(found)

    assert (starters(), starters("--no-tree-spawn")) == (4, 1)


def test_a_failed_login_names_host_command_status_and_stderr(prun, tmp_path):
    ssh = write_script(tmp_path / "rsh", 'echo $1 >>tries\n[ $1 != n4 ] || '
                       '{ echo "Permission denied (publickey)." >&2; exit 255; }; shift; exec "$@"')
    message = prun.refuses("--ssh", ssh, "--fanout", 2, "-H", "n[3-8]", "true")
    assert message.startswith("prun: cannot start a daemon on n4: rsh exited with 255: "
                              f"Permission denied (publickey). (the command was: {ssh} n4 {DAEMON}")
    assert (tmp_path / "tries").read_text().count("n4") == 1


def test_hosts_need_not_be_able_to_log_in_to_each_other(prun, tmp_path):
    ssh = write_script(tmp_path / "rsh", '[ -z "$IS_REMOTE" ] || { echo Permission denied >&2; '
                                         'exit 255; }; shift; IS_REMOTE=1 exec "$@"')
    out = prun.ok("--ssh", ssh, "--fanout", 2, "-H", "n[1-5]", "--stdin", 4, "cat", input=b"hi")
    assert out == b"hi"


@pytest.mark.parametrize("script, words", [
    ("exec /nowhere/orted", "exited with 127: .*/nowhere/orted: not found"),
    ("echo No route to host >&2; exit 255", "exited with 255: No route to host"),
    ("echo still here >&2; sleep 99", "no answer in 1 s: still here"),
    (r"printf '\001orted link: protocol 0\n'; sleep 99", r"speaks protocol 0 and .* protocol \d"),
    ("exit 0", "exited with 0"),
])
def test_a_daemon_that_does_not_come(prun, tmp_path, script, words):
    ssh = write_script(tmp_path / "rsh", script)
    seconds = 1 if "no answer" in words else 3  # a failed login is retried until then
    message = prun.refuses("--ssh", ssh, "--launch-timeout", seconds, "-H", "far", "true")
    assert re.search("cannot start a daemon on far: .*" + words, message)


def test_a_daemon_refuses_another_protocol_by_name(prun):
    result = prun.run([DAEMON, "--child"], input=b"\1orted link: protocol 0\n")
    assert result.returncode == 125 and b"speaks protocol 0" in result.stderr


def test_a_missing_ssh_is_named(prun):
    assert "cannot run ssh: No such file" in prun.refuses("-H", "far", "/bin/true",
                                                          env={"PATH": "/nowhere"})


def test_kubeflows_variables_and_hosts_that_come_up_late(prun, tmp_path):
    (tmp_path / "hosts").write_text("w-0.job.svc slots=1\nw-1.job.svc slots=1\n")
    ssh = write_script(tmp_path / "rsh", '[ "$1" = "-x y" ] || exit 3; echo >>$2\n'
                       '[ $(wc -l <$2) = 3 ] || exit 255; shift 2; exec "$@"')
    env = {"OMPI_MCA_orte_default_hostfile": "hosts", "OMPI_MCA_plm_rsh_agent": ssh,
           "OMPI_MCA_plm_rsh_args": "'-x y'"}
    assert hosts_of(prun.ok(*WHERE, env=env)) == ["w-0.job.svc", "w-1.job.svc"]


def test_a_killed_daemon_is_reported(prun, remote):
    job, daemons = start_and_find_daemons(prun, *remote(4), count=4)
    os.kill(daemons[1], signal.SIGKILL)
    assert job.wait(5) == 125
    assert re.fullmatch(rb"prun: lost the daemon on n2: .*killed by SIGKILL.*\n", job.stderr.read())


def test_a_frozen_daemon_is_reported(prun, remote):
    job, daemons = start_and_find_daemons(prun, *remote(4), "--link-timeout", 2, count=4)
    os.kill(daemons[3], signal.SIGSTOP)
    assert job.wait(PATIENCE) == 125
    assert b"lost the daemon on n4: it has been silent for 2 s" in job.stderr.read()


def test_a_terminated_daemon_ends_the_job(prun, remote):
    job, daemons = start_and_find_daemons(prun, *remote(2), count=2)
    os.kill(daemons[1], signal.SIGTERM)
    assert job.wait(PATIENCE) == 125
    assert job.stderr.read() == b"prun: the daemon on n2 got SIGTERM\n"


def test_keep_going_outlives_a_node(prun):
    script = "[ $PMI_RANK != 1 ] || kill -9 $PPID; sleep 1; echo $PMI_RANK"
    result = prun(*SIMULATED, "--keep-going", "-H", "a,b,c", *sh(script))
    assert (result.returncode, lines(result.stdout)) == (125, ["0", "2"])


def test_a_busy_node_and_a_stalled_reader_lose_nobody(prun, remote):
    script = "for i in 1 2 3 4; do timeout 3 sh -c 'while :; do :; done' & done; yes | head -c 9M"
    result = prun.run(["bash", "-c", '"$@" | (sleep 3; wc -c)', "-", "prun", *remote(3),
                       "--link-timeout", 2, *sh(script)])
    assert (result.stdout, result.stderr) == (b"%d\n" % (27 << 20), b"")


def test_a_suspended_prun_loses_nobody(prun):
    job = prun.start("--link-timeout", 0.5, "-n", 1, *sh("echo; sleep 2.5"))
    read_lines(job, 1)
    job.send_signal(signal.SIGSTOP)
    wait_until(lambda: not prun.processes("sh"))
    job.send_signal(signal.SIGCONT)
    assert job.wait(PATIENCE) == 0


def test_tcp_keeps_to_its_ports(prun):
    job, daemons = start_and_find_daemons(prun, *SIMULATED, "--iface", "lo", "--port-range",
                                          "24310-24319", "-H", "a,b", count=2)
    assert 24310 <= port_of_links(prun, parent_of(parent_of(daemons[0]))) <= 24319
    job.terminate()
    assert job.wait() == 143


def test_tcp_explains_why_it_cannot_listen(prun):
    options = [*SIMULATED, "--oob", "tcp", "-H", "a", "--iface"]
    assert "no interface named eth9" in prun.refuses(*options, "eth9", "true")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Address already in use" in prun.refuses(*options, "lo", "--port-range",
                                                        taken.getsockname()[1], "true")


def test_a_daemon_without_a_way_back(prun, tmp_path, as_root):
    ssh = write_script(tmp_path / "rsh", 'shift; exec unshare -n sh -c "ip link set lo up; $*"')
    assert hosts_of(prun.ok("--ssh", ssh, "-H", "a", *WHERE)) == ["a"]
    message = prun.refuses("--ssh", ssh, "--oob", "tcp", "-H", "a", "true")
    assert re.search(r"daemon on a: .*127.0.0.1 port \d+: Connection refused", message)


def test_each_of_slurms_tasks_is_a_rank_with_at_least_its_cpus(prun):
    env = {"SLURM_JOB_ID": "1", "SLURM_JOB_NODELIST": "n[01-03,7]", "SLURM_CPUS_PER_TASK": "4",
           "SLURM_TASKS_PER_NODE": "2(x3),1"}
    out = prun.ok("--dry-run", "--json", "--topology", "core:8 pu:1", "true", env=env)
    assert [(rank["host"], rank["cpus"]) for rank in json.loads(out)["ranks"]] == [
        *((host, cpus) for host in ("n01", "n02", "n03") for cpus in ("0-3", "4-7")), ("n7", "0-7")]


def test_slurm_is_asked_once_for_whole_nodes(prun, tmp_path):
    (tmp_path / "bin").mkdir()
    write_script(tmp_path / "bin/srun", 'echo "$@" >srun.log; echo "srun: error: no" >&2; exit 1')
    env = {"SLURM_JOB_ID": "1", "SLURM_JOB_NODELIST": "n[01-03,7]", "SLURM_CPUS_PER_TASK": "4",
           "SLURM_TASKS_PER_NODE": "2(x3),1", "PATH": f"{tmp_path}/bin:/usr/bin"}
    assert re.search("SLURM_TASKS_PER_NODE.* gives 7", prun.refuses("-n", 8, "true", env=env))
    assert "srun exited with 1: srun: error: no" in prun.refuses("--iface", "lo", "true", env=env)
    assert {"--whole", "--cpu-bind=none", "--ntasks=4", "--nodelist=n01,n02,n03,n7"} <= set(
        (tmp_path / "srun.log").read_text().split())


@pytest.mark.parametrize("env, text", [
    ({"PBS_NODEFILE": "file", "PBS_JOBID": "1"}, "a\na\nb\n"),
    ({"LSB_MCPU_HOSTS": "a 2 b 1", "LSB_JOBID": "1"}, ""),
    ({"PE_HOSTFILE": "file", "JOB_ID": "1"}, "a 2 all.q@a UNDEFINED\nb 1 all.q@b UNDEFINED\n"),
])
def test_other_schedulers_allocations(prun, tmp_path, env, text):
    (tmp_path / "file").write_text(text)
    assert hosts_of(prun.ok("--ssh", LOCAL_SSH, *WHERE, env=env)) == list("aab")


def test_a_host_file_may_be_a_pipe(prun):
    assert prun.shell("prun --hostfile <(echo localhost slots=3) echo").stdout == b"\n\n\n"
    assert prun.ok("--hostfile", "/dev/stdin", "echo", input=b"localhost:3") == b"\n\n\n"


def test_a_node_that_has_finished_is_not_missed(prun):
    script = """if [ $PMI_RANK = 1 ]; then echo $PPID >daemon
    else sleep 1; kill -9 $(cat daemon); sleep 1; echo on; fi"""
    assert prun.ok(*SIMULATED, "-H", "a,b", *sh(script)) == b"on\n"


def test_a_lost_subtree_is_reported_once(prun):
    result = prun(*SIMULATED, "--oob", "tcp", "--iface", "lo", "--no-tree-spawn", "--fanout", 1,
                  "--keep-going", "-H", "a,b,c,d",
                  *sh("sleep 0.5; [ $PMI_RANK != 1 ] || kill -9 $PPID; sleep 1"))
    assert re.fullmatch(rb"prun: lost the daemon on b: .*3 of 4 ranks went with it\n",
                        result.stderr)
