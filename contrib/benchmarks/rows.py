"""What is measured. A new measurement is a new row; the product takes part in all of them."""

from dataclasses import dataclass, replace

from .extremes import Accounted, Backlog, Copy, LargeEnvironment
from .goals import Completes, Faster, Goal, Leads, Under, Within
from .launchers import FLOOR, HYDRA4, HYDRA5, ORTE, PRRTE, PS, SBCAST, SCP, Nodes
from .library import Attach, Exchange
from .placement import DryRun
from .programs import (ALLREDUCE_MPICH4, ALLREDUCE_MPICH5, ALLREDUCE_OMPI4, ALLREDUCE_OMPI5,
                       FAMILY_MPICH5, FAMILY_OMPI4, FAMILY_OMPI5)
from .sampling import CORE_SHARE, GROWTH, Sweep, Watching
from .sharing import Share
from .streams import JOB_TIME, RATE_CHANGE, Batch, Endurance, PmixEndurance, RoundTrip, Stream
from .workloads import (ROOT_MEMORY, TIME, Allreduce, Fence, IdleMemory, Scale, Spawn,
                        StalledMemory, Start, Stdin, Stdout, Wireup, Workload)

MB = 1_000_000
HYDRAS = (HYDRA4, HYDRA5)
PMIX_PEERS = (ORTE, PRRTE)
PEERS = PMIX_PEERS + HYDRAS

# The variables through which the product tells an MPI library what not to probe.
HINTS = ("OMPI_MCA_mtl", "OMPI_MCA_btl", "OMPI_MCA_btl_tcp_if_include", "OMPI_MCA_reachable",
         "UCX_MEM_EVENTS")


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    workload: Workload
    rivals: tuple[str, ...] = ()
    goals: tuple[Goal, ...] = ()
    hinted: bool = False  # whether the rivals get the product's HINTS
    limit: float = 15  # seconds for one run
    on_request: bool = False  # whether it runs only when named


MPI = (
    Row("ompi4-2", "Open MPI 4, 2 ranks",
        Allreduce(2, ALLREDUCE_OMPI4), (ORTE,), (Faster(10, ORTE),)),
    Row("ompi4-16", "Open MPI 4, 16 ranks",
        Allreduce(16, ALLREDUCE_OMPI4), (ORTE,), (Faster(4, ORTE),)),
    Row("ompi5-2", "Open MPI 5, 2 ranks",
        Allreduce(2, ALLREDUCE_OMPI5), (PRRTE,), (Faster(3, PRRTE),)),
    Row("ompi5-16", "Open MPI 5, 16 ranks",
        Allreduce(16, ALLREDUCE_OMPI5), (PRRTE,)),
    Row("mpich4-2", "MPICH 4, 2 ranks",
        Allreduce(2, ALLREDUCE_MPICH4), (HYDRA4,), (Faster(1, HYDRA4), Faster(2, HYDRA4))),
    Row("mpich4-16", "MPICH 4, 16 ranks",
        Allreduce(16, ALLREDUCE_MPICH4), (HYDRA4,), (Faster(1, HYDRA4), Faster(2, HYDRA4))),
    Row("mpich5-2", "MPICH 5, 2 ranks",
        Allreduce(2, ALLREDUCE_MPICH5), (HYDRA5,)),
)

MPI_HINTED = tuple(
    replace(row, name=f"hinted-{row.name}", title=f"{row.title}, same hints", goals=(), hinted=True)
    for row in MPI)

ONE_NODE = (
    Row("true-2", "/bin/true, 2 ranks",
        Start(2), (*PEERS, FLOOR), (Faster(5, PRRTE), Faster(1.2, HYDRA5))),
    # Without ORTE, which hangs on most runs of this size.
    Row("true-256", "/bin/true, 256 ranks",
        Start(256), (PRRTE, *HYDRAS, FLOOR), (Faster(1.5, *HYDRAS),), limit=8),
    Row("pmix-64", "PMIx put, fence, get; 64 ranks",
        Wireup(64), PMIX_PEERS, (Faster(1.8, PRRTE),)),
    Row("stdout", "256 MB of lines from 4 ranks",
        Stdout(4, 256 * MB), (*PEERS, FLOOR), (Faster(1, *HYDRAS),), limit=40),
    Row("stdout-tagged", "256 MB of lines from 4 ranks, tagged",
        Stdout(4, 256 * MB, tagged=True), PEERS, (Faster(5, ORTE),), limit=40),
)

MEMORY = (
    Row("memory-idle", "16 idle ranks",
        IdleMemory(16), PEERS, (Under(6),)),
    Row("memory-stalled", "128 MB from 16 ranks to a stalled reader",
        StalledMemory(16, 128 * MB), PEERS, (Under(32),)),
)

MANY_NODES = (
    Row("nodes-true", "/bin/true, 64 nodes",
        Start(64, Nodes.SSH), (*PEERS, FLOOR), (Faster(8, ORTE), Faster(1, *HYDRAS)), limit=10),
    Row("nodes-pmix", "PMIx put, fence, get; 64 nodes",
        Wireup(64, Nodes.SSH), PMIX_PEERS, (Faster(4, PRRTE),)),
    Row("nodes-fence", "An empty fence, 16 nodes",
        Fence(16, Nodes.SSH), PMIX_PEERS, (Faster(2, PRRTE),)),
    Row("nodes-fence-1k", "A fence with 1 KB a rank, 16 nodes",
        Fence(16, Nodes.SSH, bytes_per_rank=1024), PMIX_PEERS, (Faster(2, PRRTE),)),
    Row("nodes-stdout", "64 MB of lines from 4 nodes",
        Stdout(4, 64 * MB, Nodes.SSH), PEERS, (Faster(1, *PEERS),)),
    Row("nodes-stdin", "64 MB to a remote rank",
        Stdin(64 * MB), PEERS, (Faster(1, *PEERS),)),
)

SCALE = (
    Row("scale-64", "64 nodes", Scale(64)),
    Row("scale-256", "256 nodes", Scale(256), limit=60),
    Row("scale-1024", "1,024 nodes", Scale(1024), goals=(Completes(),), limit=120),
)

PLACEMENT = (
    Row("place-10k", "10,000 ranks on 100 nodes", DryRun(100), (PRRTE,)),
    Row("place-100k", "100,000 ranks on 1,000 nodes", DryRun(1_000)),
    Row("place-1m", "1,000,000 ranks on 10,000 nodes", DryRun(10_000),
        goals=(Under(1000, TIME), Under(200, ROOT_MEMORY))),
)

DVM = (
    # PRRTE hangs on some runs, and a short limit keeps that cheap.
    Row("dvm-rate", "/bin/true jobs from 4 submitters",
        Stream(500, prrte_jobs=32), (PRRTE, FLOOR), (Faster(20, PRRTE), Under(1, JOB_TIME)),
        limit=5),
    Row("dvm-batch", "/bin/true jobs from a batch file",
        Batch(1000), (FLOOR,), (Faster(0.5, FLOOR),)),
    Row("dvm-round-trip", "One /bin/true job's round trip",
        RoundTrip(51, prrte_jobs=5), (PRRTE,), (Faster(30, PRRTE),), limit=5),
    Row("endurance-true", "100,000 /bin/true jobs",
        Endurance(100_000), goals=(Within(10, RATE_CHANGE),), limit=600, on_request=True),
    Row("endurance-pmix", "10,000 PMIx wire-ups of 2 ranks",
        PmixEndurance(10_000, ranks=2), goals=(Within(10, RATE_CHANGE),), limit=600,
        on_request=True),
)

SPAWN = (
    Row("spawn-ompi4", "Open MPI 4", Spawn(1, FAMILY_OMPI4), (ORTE,), (Faster(2, ORTE),), limit=6),
    Row("spawn-ompi5", "Open MPI 5", Spawn(1, FAMILY_OMPI5), (PRRTE,), (Faster(2, PRRTE),)),
    Row("spawn-mpich5", "MPICH 5", Spawn(1, FAMILY_MPICH5), (HYDRA5,), (Faster(2, HYDRA5),)),
)

SAMPLING = (
    Row("sample-sweep", "A sweep of 256 ranks, then beside 2,000 other processes",
        Sweep(256, bystanders=2000), (PS,), (Faster(2, PS), Under(20, GROWTH)), limit=30),
    Row("sample-share", "64 ranks with --report",
        Watching(64), goals=(Under(0.5, CORE_SHARE),), limit=30),
)


def _exchange_row(name: str, title: str, workload: Exchange, *factors: float) -> Row:
    return Row(name, title, workload, (*PEERS, FLOOR) if name == "channel-8" else PEERS,
               tuple(Leads(factor, *PEERS) for factor in factors))


CHANNEL = (
    _exchange_row("channel-8", "8 B", Exchange("echo", 8), 1.3),
    _exchange_row("channel-4k", "4 KiB", Exchange("echo", 4 << 10), 1),
    _exchange_row("channel-64k", "64 KiB", Exchange("echo", 64 << 10), 1.5, 2),
    _exchange_row("channel-1m", "1 MiB", Exchange("echo", 1 << 20), 1.5, 2),
    _exchange_row("channel-64k-same", "64 KiB, unchanged", Exchange("resend", 64 << 10), 1.5, 2),
    _exchange_row("channel-1m-same", "1 MiB, unchanged", Exchange("resend", 1 << 20), 1.5, 2),
    _exchange_row("channel-stream", "A stream of 8 B messages", Exchange("stream", 8), 2),
)

SEGMENTS = tuple(
    Row(f"attach-{kind}", title, Attach(kind), (FLOOR,), (Leads(1 / 3, FLOOR),))
    for kind, title in (("new", "Attaching new segments"),
                        ("existing", "Attaching existing segments"),
                        ("lone", "Attaching one new segment, after a pause")))

SHARING = (
    Row("share-ssh", "Over ssh", Share(4, 256 * MB), (SCP,), (Faster(2, SCP),), limit=60),
    Row("share-slurm", "Under Slurm", Share(4, 256 * MB, slurm=True), (SBCAST,),
        (Faster(2, SBCAST),), limit=60),
)

EXTREMES = (
    Row("large-ranks", "/bin/true, 2,000 ranks", Start(2000), (HYDRA5, FLOOR), limit=30),
    Row("large-env", "/bin/true, 64 ranks, 1 MB of variables",
        LargeEnvironment(64, size=MB), (PRRTE, HYDRA5, FLOOR)),
    Row("large-lines", "200 MB in lines of 10 MB from 4 ranks",
        Copy(4, 50 * MB, line=10 * MB, write=1 << 16), (PRRTE, HYDRA5, FLOOR)),
    Row("large-drip", "1 MB in writes of 1 byte from 2 ranks",
        Copy(2, MB // 2, line=80, write=1), (PRRTE, HYDRA5, FLOOR)),
    Row("large-stdin", "640 MB to a remote rank", Stdin(640 * MB), (HYDRA5,), limit=30),
    Row("large-modex", "A fence with 100 KB a rank, 4 nodes",
        Fence(4, Nodes.SSH, bytes_per_rank=100_000), PMIX_PEERS),
    Row("large-queue-100", "A job, of 100 that are queued", Backlog(100)),
    Row("large-queue-1000", "A job, of 1,000 that are queued", Backlog(1000), limit=30),
    Row("large-report-400", "Reports of 400 ranks", Accounted(400)),
    Row("large-report-4000", "Reports of 4,000 ranks", Accounted(4000), limit=60),
    Row("large-trace-4000", "Those, and a trace", Accounted(4000, traces=True), limit=60),
)

SECTIONS = {
    "MPI: init, allreduce, finalize": MPI,
    "MPI, with the peers given the product's hints": MPI_HINTED,
    "One node": ONE_NODE,
    "Memory of the runtime's own processes": MEMORY,
    "Many nodes, with a local script in place of ssh": MANY_NODES,
    "Scale: PMIx put, fence, get on simulated nodes": SCALE,
    "Placement: dry runs": PLACEMENT,
    "A persistent DVM": DVM,
    "Spawn 2 ranks, merge and disconnect": SPAWN,
    "Sampling: CPU time of the daemon": SAMPLING,
    "A channel, one way, beside each peer's MPI (which also matches messages)": CHANNEL,
    "Segments of 4 KiB, beside shm_open, ftruncate and mmap": SEGMENTS,
    "256 MB to 4 test hosts": SHARING,
    "Large inputs": EXTREMES,
}
