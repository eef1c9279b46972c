"""The hardware and versions that the figures belong to."""

import os
import platform
import re
from pathlib import Path

from .errors import Hung, Unavailable, Wrong
from .execute import Command, Pipeline, execute
from .measure import Setup

VERSION_SECONDS = 10


def describe(setup: Setup) -> dict[str, str]:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    model = _find("/proc/cpuinfo", r"^model name\s*: (.*)") or platform.machine()
    system = _find("/etc/os-release", r'^PRETTY_NAME="?([^"\n]*)')
    facts = {
        "CPUs": f"{len(os.sched_getaffinity(0))} of {model}",
        "memory": f"{memory / 2**30:.1f} GiB",
        "system": f"{system}, Linux {platform.release()}",
        "load at the start": f"{os.getloadavg()[0]:.2f}",
        "network": "a private namespace" if setup.sandboxed else "the host's",
        "libpmix": _version(["pkg-config", "--modversion", "pmix"]),
    }
    for name in setup.only:
        launcher = setup.launchers[name]
        if launcher.version_option:
            try:
                facts[name] = _version([launcher.locate(), launcher.version_option])
            except Unavailable as reason:
                facts[name] = str(reason)
    return facts


def _find(path: str, pattern: str) -> str:
    text = Path(path).read_text() if os.path.exists(path) else ""
    match = re.search(pattern, text, re.MULTILINE)
    return match[1] if match else ""


def _version(argv: list[str]) -> str:
    """The first line of output that holds a version number."""
    try:
        output = execute(Pipeline(Command(argv)), VERSION_SECONDS).stdout
    except (OSError, Hung, Wrong):
        output = ""
    match = re.search(r".*\d\.\d.*", output)
    return " ".join(match[0].replace("Version:", "").split()) if match else "unknown"
