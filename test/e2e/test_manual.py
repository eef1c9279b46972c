"""Runs the manual's examples as they are written, and follows its links."""
import re
import shutil
import subprocess
from collections import namedtuple

import pytest
from builds import SANITIZER_FLAGS, shm_flags
from harness import LOCAL_SSH, PREFIX, SOURCE, write_script

PAGES = [*sorted(SOURCE.glob("*.md")), *sorted(SOURCE.glob("docs/*.md"))]
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
Block = namedtuple("Block", "page language text")

# Commands that match are left out of their examples.
NOT_RUN = {
    r"contrib/(quickstart|check|lint|bench)": "it builds, tests or times this tree for minutes",
    r"contrib/testhosts": "test_cluster.py runs it, with and without Slurm",
    r"\./autogen|\./configure|make\b|contrib/build-deb|sudo apt|module ":
        "contrib/check-install takes these steps",
    r"ovniemu": "Debian lacks it; test_trace.py runs one that is on PATH",
}

# What the reader has, or does, around the example that contains the key.
SITUATIONS = {
    "ortectl events |": """
        ortectl start -q
        (while prun --dvm default -n 1 false 2>/dev/null; [ ! -s seen ]; do :; done; ortectl stop) &
        { EXAMPLE
        } >seen
        wait $!
        grep -q rank_exit seen""",
    "ortectl start --hostfile hosts --prometheus": "EXAMPLE\nortectl stop\ntest -s */orted.prom",
    "ortectl release": "EXAMPLE\nwait $!",
}
PATHS = {"/opt/orted": str(PREFIX), "/var/lib/prometheus/": ""}

# Nobody types the next command before a job in the background has started.
AWAIT_JOB = """
until ! kill -0 $! || ortectl ps --pid $! --json | grep -q '"phase": *"running"'; do
    sleep 0.02
done 2>/dev/null"""

# A file's content is known by its first words, and given to prun as `file`.
FILES = {
    "# prun --app": "--app file",
    "# orted.conf": "-n 1 true",
    "# Comments start": "--dry-run --topology 'core:4 pu:1' --hostfile file true",
    "# the words after": "-H a:4 --batch file",
    "rank 0=": "--dry-run --topology 'package:2 core:4 pu:1' -H a:2,b:2 --rankfile file true",
}

# The program around the C fragment that contains the key.
PROGRAMS = {
    "orted_segment_attach": """
        int main(void) {
            EXAMPLE
            return ((char *)table)[(1 << 20) - 1];
        }""",
    "orted_channel_read": """
        #include <orted/shm.h>
        static size_t total;
        static void use(const char *data, size_t size) { total += size; }
        int main(void) {
            orted_shm_t *shm;
            orted_channel_t *channel;
            char buffer[64];
            int peer_rank = 1 - atoi(getenv("PMIX_RANK"));
            if (peer_rank == 0)
                return orted_shm_open(&shm) || orted_channel_open(shm, 0, &channel) ||
                       orted_channel_write(channel, "hello", 5) != 5;
            EXAMPLE
            return total != 5 || count != -EPIPE;
        }""",
    "dss_pack_record": "EXAMPLE",
    "dss_register": """
        struct point { int16_t x; };
        static const struct dss_record point_record =
            DSS_RECORD(struct point, DSS_FIELD(struct point, x, DSS_INT16));
        static bool add(struct error *err) {
            EXAMPLE
            return true;
        }
        int main(void) { struct error err; return !add(&err) || add(&err); }""",
}


def read_blocks():
    for page in PAGES:
        for language, text in FENCE.findall(page.read_text()):
            yield Block(page.name, language, text)
    for page in sorted(SOURCE.glob("man/*.1.in")):
        for text in re.findall(r"^\.EX\n(.*?)^\.EE", page.read_text(), re.M | re.S):
            yield Block(page.name, "sh", text.replace("\\-", "-"))


BLOCKS = list(read_blocks())


def commands_of(block):
    return block.text.replace("\\\n", "").splitlines()


def is_left_out(command, patterns=NOT_RUN):
    return any(re.match(rf"(\w+=\S* +)*({pattern})", command) for pattern in patterns)


def each(blocks):
    return pytest.mark.parametrize("block", blocks, ids=lambda block: block.page)


def blocks_in(language):
    return [block for block in BLOCKS if block.language == language]


def frame_for(block, frames):
    return next((frame for key, frame in frames.items() if key in block.text), None)


@pytest.fixture
def shell(prun):
    """Runs a script among stand-ins for the manual's programs, files and hosts."""
    folder = prun.folder
    for name in "a.out manager worker simulate".split():
        write_script(folder / name, 'test -n "$PMIX_RANK"')
    write_script(folder / "solver", 'test $# = 0 || test "$(cat "$1")" = mesh')
    for name, text in {"hosts": "node1:4\nnode2:4\n", "jobs.txt": "-n 1 ./a.out\n" * 2,
                       "mesh.h5": "mesh"}.items():
        (folder / name).write_text(text)
    (folder / "node-exporter").mkdir()
    (folder / "test").symlink_to(SOURCE / "test")
    (folder / "contrib").symlink_to(SOURCE / "contrib")
    env = {"ORTED_SSH": LOCAL_SSH, "ORTED_IFACE": "lo",
           "PKG_CONFIG_PATH": f"{PREFIX}/lib/pkgconfig"}
    return lambda script: prun.shell(f"set -eo pipefail\n{script}", env=env)


@each([block for block in blocks_in("sh") if not all(map(is_left_out, commands_of(block)))])
def test_shell_example_succeeds(shell, block):
    if "| jq" in block.text and not shutil.which("jq"):
        pytest.skip("needs the package jq")
    script = "\n".join(command + (AWAIT_JOB if re.search(r" &( +#.*)?$", command) else "")
                       for command in commands_of(block) if not is_left_out(command))
    for written, real in PATHS.items():
        script = script.replace(written, real)
    result = shell((frame_for(block, SITUATIONS) or "EXAMPLE").replace("EXAMPLE", script))
    assert result.returncode == 0, result.stderr.decode()


@each(blocks_in("console"))
def test_session_prints_what_is_shown(shell, block):
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block.text, re.M):
        printed = shell(f"exec 2>&1\n{command}").stdout.decode()
        if "query" in command:  # the answers describe this machine
            printed, shown = (re.sub(r"^\d+", "N", text, flags=re.M) for text in (printed, shown))
        assert printed == shown


@pytest.mark.parametrize("start", FILES)
def test_example_file_is_accepted(shell, prun, start):
    [block] = [block for block in BLOCKS if block.text.startswith(start)]
    path = prun.folder / (".config/orted/orted.conf" if block.language == "ini" else "file")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(block.text)
    result = shell(f"prun {FILES[start]}")
    assert result.returncode == 0, result.stderr.decode()


def libraries_for(block):
    if "dss_" in block.text:
        return [f"-I{SOURCE}", *SOURCE.glob("opal/dss/*.c"), *SOURCE.glob("opal/util/*.c"),
                *SANITIZER_FLAGS]
    return shm_flags()


@each(blocks_in("c"))
def test_c_example_runs(prun, block):
    frame = frame_for(block, PROGRAMS)
    assert frame, "this fragment needs a program around it, in PROGRAMS"
    includes = "".join(re.findall(r"^#include.*\n", block.text, re.M))
    (prun.folder / "example.c").write_text("#include <errno.h>\n#include <stdlib.h>\n" + includes +
                                           frame.replace("EXAMPLE", "\n" + block.text))
    subprocess.run(["gcc", "-D_GNU_SOURCE", "-Werror=implicit", "example.c", *libraries_for(block)],
                   cwd=prun.folder, check=True)
    if "dss_print" in block.text:
        assert prun.ok("-n", "1", "./a.out").decode() == BLOCKS[BLOCKS.index(block) + 1].text
    else:
        prun.ok("-n", "2", "./a.out", env={"LSAN_OPTIONS": "detect_leaks=0"})


def test_no_example_hides_in_a_block_of_another_kind():
    command = re.compile(r"^(\$ |(prun|ortectl|mpi\w+|cc) [^\[]|contrib/|#include)", re.M)
    assert [block for block in BLOCKS if block.language not in ("sh", "console", "c") and (
        block.language not in ("", "ini", "json") or command.search(block.text))
        and "──" not in block.text] == []


def test_every_exception_is_still_needed():
    commands = [command for block in blocks_in("sh") for command in commands_of(block)]
    assert [pattern for pattern in NOT_RUN
            if not any(is_left_out(command, [pattern]) for command in commands)] == []
    assert [key for key in [*SITUATIONS, *PATHS, *PROGRAMS]
            if not any(key in block.text for block in BLOCKS)] == []


def prose_of(page):
    return FENCE.sub("", page.read_text())


def links_of(page):
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        path, _, anchor = target.partition("#")
        if "://" not in path:
            yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose_of(page), re.M)]


def test_every_link_leads_somewhere():
    assert [(page.name, target.name, anchor) for page in PAGES for target, anchor in links_of(page)
            if not target.exists() or anchor and anchor not in anchors_of(target)] == []


def test_readme_links_every_page():
    readme = SOURCE / "README.md"
    assert set(PAGES) - {target for target, _ in links_of(readme)} == {readme}
