"""Topologies that hwloc's synthetic descriptions cannot express, as XML."""
import json


def mask(cpus):
    value = sum(1 << cpu for cpu in cpus)
    return ",".join(f"0x{value >> shift & 0xffffffff:08x}"
                    for shift in range(max(cpus, default=0) // 32 * 32, -1, -32))


def element(kind, cpus, nodes, inner="", extra=""):
    sets = (f'cpuset="{mask(cpus)}" complete_cpuset="{mask(cpus)}" '
            f'nodeset="{mask(nodes)}" complete_nodeset="{mask(nodes)}"')
    return f'<object type="{kind}" {sets} {extra}>\n{inner}</object>\n'


def gpu(bus, vendor):
    return (f'<object type="PCIDev" pci_busid="0000:{bus:02x}:00.0" '
            f'pci_type="0302 [{vendor}:20b0] [0000:0000] a1" pci_link_speed="0"/>\n')


def write_xml(path, packages, gpus=(), vendor="10de", kinds=(), memory=None, caches=()):
    """`packages` lists each package's cores, as lists of CPUs. Each is a NUMA node too, unless
    `memory` lists those that are. `caches` lists those with an L3 cache.
    `gpus` gives each GPU's package, in the order of the bus. `kinds` is pairs of CPUs and infos."""
    inner = ""
    nodes = memory or range(len(packages))
    for index, cores in enumerate(packages):
        cpus = sum(cores, [])
        near = [index] if index in nodes else []
        parts = ""
        for core in cores:
            threads = "".join(element("PU", [cpu], near, extra=f'os_index="{cpu}"') for cpu in core)
            parts += element("Core", core, near, threads, f'os_index="{core[0]}"')
        if index in caches:
            parts = element("L3Cache", cpus, near, parts, 'depth="3" cache_type="0"')
        if near:
            parts += element("NUMANode", cpus, near,
                             extra=f'os_index="{index}" local_memory="4096"')
        parts += "".join(gpu(bus + 1, vendor) for bus, home in enumerate(gpus) if home == index)
        inner += element("Package", cpus, near, parts, f'os_index="{index}"')
    cpus = [cpu for cores in packages for core in cores for cpu in core]
    allowed = f'os_index="0" allowed_cpuset="{mask(cpus)}" allowed_nodeset="{mask(nodes)}"'
    text = element("Machine", cpus, nodes, inner, allowed)
    for rank, (members, infos) in enumerate(kinds):
        text += f'<cpukind cpuset="{mask(members)}" forced_efficiency="{rank}">\n' + "".join(
            f'<info name="{name}" value="{value}"/>\n' for name, value in infos.items()
        ) + "</cpukind>\n"
    path.write_text('<?xml version="1.0" encoding="UTF-8"?>\n'
                    '<!DOCTYPE topology SYSTEM "hwloc2.dtd">\n'
                    f'<topology version="2.0">\n{text}</topology>\n')
    return str(path)


def single_cores(first, count):
    return [[cpu] for cpu in range(first, first + count)]


def cpu_set(text):
    ranges = [[int(end) for end in part.split("-")] for part in text.split(",")]
    return {cpu for ends in ranges for cpu in range(ends[0], ends[-1] + 1)}


def dry_run(prun, topology, *args, **options):
    """`args` ends with the program."""
    return json.loads(prun.ok("--dry-run", "--json", "--topology", topology, *args,
                              **options))["ranks"]
