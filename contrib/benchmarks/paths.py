"""Where the harness finds its sources and the peers, and where it builds."""

import os
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
CHECKOUT = SOURCES.parent.parent
BUILD = CHECKOUT / "build" / "bench"
DEFAULT_PRUN = CHECKOUT / "build" / "install" / "bin" / "prun"
LOCAL_SSH = SOURCES / "local-ssh"
TESTHOSTS = CHECKOUT / "contrib" / "testhosts"

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "orted"
OPENMPI5 = CACHE / "openmpi5"
MPICH5 = CACHE / "mpich5"


def scratch(name: str) -> Path:
    """In the folder that lasts for one run of the harness."""
    return Path(os.environ["BENCH_SCRATCH"], name)
