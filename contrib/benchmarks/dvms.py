"""Persistent DVMs: how each is started, given a job and stopped."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from . import descendants
from .errors import Hung, Unavailable, Wrong
from .execute import LINGER_SECONDS, Command, Pipeline, execute_and_leave
from .launchers import FLOOR, PRRTE, Launcher
from .paths import scratch

SLOTS = 4
HOST = f"localhost:{SLOTS}"
NAME = f"bench-{os.getpid()}"
CONTROL_SECONDS = 10
SESSION_PREFIX = "orted-session."


@dataclass(frozen=True)
class Dvm:
    """With no commands it is the floor, where a job is a bare process."""
    client: tuple[str, ...] = ()
    start: Optional[Command] = None
    stop: Optional[Command] = None

    def job(self, ranks: int, program: str) -> list[str]:
        return [*self.client, "-n", str(ranks), program] if self.client else [program]

    @contextmanager
    def running(self, *others: "Dvm") -> Iterator[None]:
        """Afterwards no process is left, whatever happened."""
        try:
            for dvm in self, *others:
                _control(dvm.start)
            yield
        except BaseException:
            for dvm in self, *others:
                with suppress(Hung, Wrong):
                    _control(dvm.stop)
            raise
        else:
            for dvm in self, *others:
                _control(dvm.stop)
            descendants.end_all(LINGER_SECONDS)
        finally:
            descendants.end_all(0)


@dataclass(frozen=True)
class Holdings:
    """What a daemon holds at one moment."""
    rss: int
    descriptors: int
    files: int


def dvm_of(launcher: Launcher) -> Dvm:
    if launcher.name == FLOOR:
        return Dvm()
    return _prrte(launcher) if launcher.name == PRRTE else product_dvm(launcher, NAME)


def root_holdings(product: Launcher) -> Holdings:
    status = _control(_ortectl(product, "status", NAME, "--json"))
    try:
        root = Path("/proc", str(json.loads(status)["pid"]))
        rss = re.findall(r"^VmRSS:\s+(\d+) kB", (root / "status").read_text(), re.MULTILINE)[0]
        opened = [Path(os.path.realpath(link)) for link in (root / "fd").iterdir()]
    except (ValueError, LookupError, OSError) as failure:
        raise Wrong(f"cannot inspect the root daemon: {failure!r}") from None
    return Holdings(int(rss) * 1024, len(opened), _session_files(opened))


def _session_files(opened: list[Path]) -> int:
    """A daemon keeps its private folder open, to lock it."""
    folders = {path for path in opened if path.name.startswith(SESSION_PREFIX)}
    if not folders:
        raise Wrong("the root daemon has no private folder open")
    return sum(len(subfolders) + len(files)
               for folder in folders for _, subfolders, files in os.walk(folder))


def product_dvm(product: Launcher, name: str) -> Dvm:
    return Dvm((product.locate(), "--dvm", name),
               _ortectl(product, "start", name, "-H", HOST), _ortectl(product, "stop", name))


def _ortectl(product: Launcher, subcommand: str, name: str, *options: str) -> Command:
    return Command([_beside(product, "ortectl"), subcommand, "--dvm", name, *options])


def _prrte(launcher: Launcher) -> Dvm:
    uri = scratch("prte-uri")
    address = ("--dvm-uri", f"file:{uri}")
    start = [_beside(launcher, "prte"), "--allow-run-as-root", "--daemonize", "-H", HOST,
             "--report-uri", str(uri)]
    # PRRTE has no queue: it refuses a job that finds no free slot or core.
    client = (_beside(launcher, "prun"), "--allow-run-as-root", *address,
              "--map-by", ":oversubscribe", "--bind-to", "none")
    return Dvm(client, Command(start), Command([_beside(launcher, "pterm"), *address]))


def _beside(launcher: Launcher, name: str) -> str:
    path = Path(launcher.locate()).with_name(name)
    if not path.exists():
        raise Unavailable(f"{path} is not installed")
    return str(path)


def _control(command: Optional[Command]) -> str:
    return execute_and_leave(Pipeline(command), CONTROL_SECONDS).stdout if command else ""
