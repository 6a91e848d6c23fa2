"""kill -9 at random moments of live traffic, compaction and recovery.

HARICOT_KILLS sets the number of kills under traffic, and HARICOT_SEED the commands and flags.
"""

import os
import random
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.bulk import distinct_bodies, expect_all
from harness.daemon import LOOPBACK
from harness.programs import SANITIZED
from harness.traffic import Traffic
from harness.waiting import wait_until

KILLS = int(os.environ.get("HARICOT_KILLS", 25))
SEED = int(os.environ.get("HARICOT_SEED", 1))
MODES = ["-F", "-f50", "-f1", "-f0"]
SEGMENT_SIZES = [4096, 16384, 65536]


def kill_under_traffic(daemon, clients, commands):
    """Returns the daemon's stats from shortly before."""
    killed = threading.Event()
    goal = sum(client.acknowledged for client in clients) + commands
    with ThreadPoolExecutor(len(clients)) as pool:
        connections = [daemon.connect() for _ in range(len(clients) + 1)]
        runs = [pool.submit(client.run, connection, killed)
                for client, connection in zip(clients, connections)]
        try:
            wait_until(lambda: sum(client.acknowledged for client in clients) >= goal
                       or any(run.done() for run in runs), "the traffic")
            stats = connections[-1].stats()
            # Or else the kill would always come just after a turn of the daemon's loop.
            time.sleep(commands % 50 / 10_000)
        finally:
            killed.set()
            daemon.kill()
        for run in runs:
            run.result()
    for connection in connections:
        connection.close()
    return stats


def kill_during_start(flags, after):
    with subprocess.Popen([SANITIZED, *LOOPBACK, *map(str, flags)],
                          stderr=subprocess.PIPE) as process:
        time.sleep(after)
        process.kill()
        assert process.wait() == -signal.SIGKILL, process.stderr.read()


def crowd_out_the_traffic(client):
    """Fills the memory with tubes of one small body each. Any tube that has more must give way."""
    puts = ((f"put-with 1500 tube=other-{n}", body)
            for n, body in enumerate(distinct_bodies(800, 1500)))
    expect_all(client, puts, "INSERTED")
    client.close()


@pytest.mark.parametrize("limits", [(), ("--max-disk", "1G", "--max-memory", "2M")],
                         ids=["in-memory", "max-disk"])
def test_nothing_acknowledged_is_lost_altered_or_brought_back(start, binlog, limits):
    generator = random.Random(SEED)
    clients = [Traffic(f"tube-{n}", random.Random(generator.random())) for n in range(3)]
    daemon = start("-b", binlog, "-s", 65536 if limits else 4096, *limits)
    if limits:
        crowd_out_the_traffic(daemon.connect())
    highest_id = moved = read = 0
    start_time = 0.02
    for kill in range(KILLS):
        stats = kill_under_traffic(daemon, clients, generator.randint(1, 800))
        moved += stats["binlog-records-migrated"]
        read += stats.get("total-body-reads", 0)
        daemon.flags = ("-b", binlog, MODES[kill % len(MODES)], "-s",
                        generator.choice(SEGMENT_SIZES), *limits)
        if generator.random() < 0.3:
            kill_during_start(daemon.flags, generator.uniform(0, start_time))
        began = time.monotonic()
        daemon.start()
        start_time = time.monotonic() - began

        connection = daemon.connect()
        ids = [job for client in clients for job in client.check(connection)]
        connection.close()
        assert len(set(ids)) == len(ids) and all(job > highest_id for job in ids)
        highest_id = max([highest_id, *ids])

    assert moved > 0, "compaction never ran"
    assert (read > 10 * KILLS) == bool(limits), f"{read} bodies were read back"
    print(f"{KILLS} kills, {sum(client.acknowledged for client in clients)} commands acknowledged,",
          f"{highest_id} jobs put, {moved} records moved, {read} bodies read back")
