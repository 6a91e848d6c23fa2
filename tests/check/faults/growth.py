"""Under steady churn, neither etcd's database nor any process may grow."""

import contextlib
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

MIB = 1 << 20
BODY = bytes(16 << 10)
# Two stretches have more commits than the 6,000 that a member keeps in memory. Each passes several
# times the 16 MiB after which etcd is compacted.
JOBS_PER_STRETCH = 6000
SAMPLES_PER_STRETCH = 40


def churn(node, jobs):
    with contextlib.closing(node.connect()) as connection:
        for _ in range(jobs):
            connection.send(f"put 0 0 60 {len(BODY)}", BODY)
            connection.send("reserve")
            assert connection.read_status().startswith("INSERTED ")
            connection.send(f"delete {connection.read_job().id}")
            assert connection.read_status() == "DELETED"


def sizes(machines):
    """In bytes. A member's mapped database is left out of its memory."""
    found = {}
    for name, pid in machines.pids().items():
        status = Path(f"/proc/{pid}/status").read_text()
        found[f"memory of {name}"] = int(re.search(r"RssAnon:\s*(\d+)", status)[1]) << 10
    for member in machines.members:
        status = member.request("/v3/maintenance/status", {})
        found[f"database of {member.name}"] = int(status["dbSize"])
    return found


def peaks_of_a_stretch(machines):
    jobs = JOBS_PER_STRETCH // SAMPLES_PER_STRETCH // len(machines.nodes)
    samples = []
    with ThreadPoolExecutor() as pool:
        for _ in range(SAMPLES_PER_STRETCH):
            list(pool.map(lambda node: churn(node, jobs), machines.nodes))
            samples.append(sizes(machines))
    return {name: max(sample[name] for sample in samples) for name in samples[0]}


def check_growth(machines):
    """Prints the peaks of three stretches, and returns whether the last kept to the others."""
    stretches = [peaks_of_a_stretch(machines) for _ in range(3)]
    print(f"\nPeaks in MiB, over three times {JOBS_PER_STRETCH * len(BODY) // MIB} MiB of jobs")
    is_level = True
    for name in stretches[0]:
        *earlier, last = peaks = [stretch[name] for stretch in stretches]
        # Go's collector lets a member's memory swing by a tenth and more.
        grows = last > max(earlier) * 1.2 + 8 * MIB
        is_level &= not grows
        print(f"{name:<28}" + "".join(f"{peak / MIB:8.1f}" for peak in peaks) + "  GROWS" * grows)
    return is_level
