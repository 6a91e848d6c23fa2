"""Resident memory stays within 1.15 times --max-memory and 32 MiB, whatever clients do."""

import socket

from harness.bulk import delete_all, expect_all, pipeline, put_command
from harness.programs import RELEASE
from harness.usage import MIB, peak_resident


def assert_within_bound(daemon, limit):
    assert peak_resident(daemon) < 1.15 * limit + 32 * MIB


def fill(client, size):
    """Puts until a put is refused, and returns the ids."""
    ids = []
    while True:
        replies = pipeline(client, [put_command(b"x" * size)] * (400_000 // size))
        ids += [int(reply.status.split()[1]) for reply in replies if "INSERTED" in reply.status]
        if replies[-1].status == "OUT_OF_MEMORY":
            return ids


def test_when_small_jobs_leave_holes_that_large_ones_cannot_use(start):
    daemon = start("--max-memory", "96M", program=RELEASE)
    client = daemon.connect()
    small = fill(client, 970)
    delete_all(client, (job for job in small if job % 4))
    fill(client, 8000)
    assert client.stats()["current-memory"] < 64 * MIB
    # The holes still take what fits them.
    assert len(fill(client, 970)) > len(small) / 4
    assert_within_bound(daemon, 96 * MIB)


def test_when_the_pages_of_deleted_jobs_are_too_scattered_to_use(start):
    daemon = start("--max-memory", "96M", "-z", "1M", program=RELEASE)
    client = daemon.connect()
    jobs = fill(client, 8192)
    delete_all(client, (job for job in jobs if job % 16))
    assert len(fill(client, 250_000)) > 300
    assert_within_bound(daemon, 96 * MIB)


def test_when_many_connections_watch_many_tubes(start):
    daemon = start("--max-memory", "4M", program=RELEASE)
    watches = b"".join(b"watch tube-%d\r\n" % tube for tube in range(2000))
    for _ in range(250):
        worker = daemon.connect()
        worker.write(watches + b"quit-not\r\n")
        replies = b""
        while not replies.endswith(b"UNKNOWN_COMMAND\r\n"):
            replies += worker.socket.recv(MIB)
        assert b"WATCHING 65\r\n" in replies
    assert replies.endswith(b"OUT_OF_MEMORY\r\nUNKNOWN_COMMAND\r\n")
    assert_within_bound(daemon, 4 * MIB)


def test_when_long_lists_are_not_read(start, tmp_path):
    # A Unix socket, since the buffers of TCP would take a whole list.
    daemon = start("--max-memory", "24M", "-l", f"unix:{tmp_path}/socket", program=RELEASE)
    client = daemon.connect()
    names = [f"{number:0200}" for number in range(19_000)]
    expect_all(client, (f"configure-tube {name} max-jobs=1" for name in names), "CONFIGURED")
    readers = [daemon.connect() for _ in range(40)]
    for reader in readers:
        reader.send("list-tubes")
        reader.socket.recv(1, socket.MSG_PEEK)
    expect_all(client, (f"configure-tube {name} max-jobs=default" for name in names), "CONFIGURED")
    assert readers[0].read_reply().data.decode().split()[2::2] == ["default", *names]
    assert_within_bound(daemon, 24 * MIB)
