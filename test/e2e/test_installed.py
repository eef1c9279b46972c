"""The man pages and the shells' completions. contrib/check-install has the ways to install."""
import os
import pty
import re
import select
import shutil

import pytest
from harness import PATIENCE, PREFIX, SOURCE, write_script

SHARE = PREFIX / "share"
PAGES = ["man1/prun.1", "man1/ortectl.1", "man3/orted-shm.3", "man8/orted.8"]
SHELLS = {
    "bash": (["bash", "--norc", "-i"], f". {SHARE}/bash-completion/completions/ortectl"),
    "zsh": (["zsh", "-f", "-i"],
            f"fpath=({SHARE}/zsh/site-functions $fpath); autoload compinit; compinit -u -D"),
}


def output_of(prun, *command):
    if not shutil.which(command[0], path=prun.env["PATH"]):
        pytest.skip(f"needs the package {command[0]}")
    result = prun.run(command)
    assert (result.returncode, result.stderr) == (0, b""), result.stdout
    return result.stdout.decode()


def words_of_page(prun, page):
    text = output_of(prun, "mandoc", "-Tascii", "-Owidth=999", SHARE / "man" / page)
    return " ".join(re.sub(".\b", "", text).split())


@pytest.mark.parametrize("page", PAGES)
def test_man_page_is_well_formed(prun, page):
    assert output_of(prun, "mandoc", "-Tlint", "-Wstyle", SHARE / "man" / page) == ""
    assert not re.search(r"@\w+@|%HELP", words_of_page(prun, page))


@pytest.mark.parametrize("program", ["prun", "ortectl"])
def test_man_page_has_every_entry_of_the_help(prun, program):
    page = words_of_page(prun, f"man1/{program}.1")
    entries = re.findall(r"^  \S.*(?:\n   .*)?", output_of(prun, program, "--help"), re.M)
    assert len(entries) > 20
    assert [entry for entry in entries if " ".join(entry.split()) not in page] == []


def test_daemons_man_page_has_exactly_its_options(prun):
    page = words_of_page(prun, "man8/orted.8").replace("--plm", "")
    source = (SOURCE / "orted/tools/orted.c").read_text()
    assert set(re.findall(r"--\w+", page)) == set(re.findall(r'"(--\w+)"', source))


def test_start_lists_the_options_of_a_dvm_and_not_those_of_a_job(prun):
    options = output_of(prun, "ortectl", "--help").partition("Options of start:")[2].split()
    assert "--fanout" in options and "--timeout" not in options


def read_until(terminal, pattern):
    seen = b""
    while not (match := re.search(pattern, seen)):
        assert select.select([terminal], [], [], PATIENCE)[0], seen
        seen += os.read(terminal, 4096)
    return match


COMPLETIONS = {
    "prun --overs": "prun --oversubscribe",
    "prun -n 2 --machinef": "prun -n 2 --machinefile",
    "prun -H a:2,b --mca key value --tag": "prun -H a:2,b --mca key value --tag-output",
    "prun --gpu-mode hin": "prun --gpu-mode hint",
    "prun --hostfile my_h": "prun --hostfile my_hosts",
    "prun -n 2 ortect": "prun -n 2 ortectl",
    "prun -n 2 ./my_p": "prun -n 2 ./my_program",
    "prun true my_h": "prun true my_hosts",
    "prun true --overs": "prun true --overs",
    "prun true : --wdi": "prun true : --wdir",
    "ortectl seg": "ortectl segments",
    "ortectl ps --thr": "ortectl ps --threads",
    "ortectl stop --thr": "ortectl stop --thr",
    "ortectl stop --js": "ortectl stop --json",
    "ortectl start --fan": "ortectl start --fanout",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_in_a_real_shell(prun, shell):
    command, setup = SHELLS[shell]
    output_of(prun, shell, "--version")
    (prun.folder / "my_hosts").touch()
    write_script(prun.folder / "my_program", "")
    terminal, its_end = pty.openpty()
    process = prun.spawn(["setsid", "--ctty", *command], env={"TERM": "vt100"},
                         stdin=its_end, stdout=its_end, stderr=its_end)
    os.write(terminal, f"{setup}; bindkey -e; show() {{ echo \"=$*=$((6*7))\"; }}; show\n".encode())
    read_until(terminal, rb"==42")
    completed = {}
    for typed in COMPLETIONS:
        os.write(terminal, f"{typed}\t\x01show \n".encode())  # Ctrl-A goes to the line's start
        completed[typed] = read_until(terminal, rb"=([^=\n]*)=42")[1].decode()
    os.write(terminal, b"exit\n")
    process.wait(PATIENCE)
    os.close(terminal)
    os.close(its_end)
    assert completed == COMPLETIONS
