"""What a queue must outlast. Each takes pytest's `request`, and returns a server with a history
and a function. That function causes the upheaval, and returns the server that then has the jobs."""

from harness.bulk import distinct_bodies
from harness.finished import compact_all
from harness.handover import hand_over
from harness.small_disk import SmallDisk
from harness.turns import put_many
from harness.usage import MIB

HISTORY = ("--history", "1h")
SMALL_SEGMENTS = ("-s", 32 * 1024)


def _durable(request, *flags):
    return request.getfixturevalue("start")("-b", request.getfixturevalue("binlog"), *HISTORY,
                                            *flags)


def _crashed(daemon):
    daemon.crash_and_restart()
    return daemon


def crash(request):
    daemon = _durable(request)
    return daemon, lambda: _crashed(daemon)


def compaction(request):
    daemon = _durable(request, *SMALL_SEGMENTS)

    def compact_twice():
        for _ in range(2):
            compact_all(daemon.connect())
            daemon.crash_and_restart()
        return daemon

    return daemon, compact_twice


def handover(request):
    daemon = request.getfixturevalue("start")(*HISTORY)

    def hand_it_over():
        hand_over(daemon)
        return daemon

    return daemon, hand_it_over


def backup(request):
    daemon, command = request.getfixturevalue("start")(*HISTORY), request.getfixturevalue("command")

    def restore_elsewhere():
        command(daemon)("backup", "file")
        other = _durable(request)
        command(other)("restore", "file")
        return _crashed(other)

    return daemon, restore_elsewhere


def failover(request):
    cluster = request.getfixturevalue("start_cluster")(*HISTORY, size=2)
    follower, = cluster.followers()

    def lose_the_leader():
        cluster.leader().kill()
        return cluster.leader()

    return follower, lose_the_leader


def eviction(request):
    daemon = _durable(request, "--max-disk", "1G", "--max-memory", "1M")

    def push_bodies_out():
        client = daemon.connect()
        put_many(client, "filler", distinct_bodies(50, 60_000))
        assert client.stats()["current-bytes-on-disk"] > MIB
        return _crashed(daemon)

    return daemon, push_bodies_out


UPHEAVALS = [crash, compaction, handover, backup, failover, eviction]


def on_small_disk(request):
    """Returns a server, and a function that fills its disk until even a small put is refused."""
    disk = SmallDisk(request.getfixturevalue("tmp_path") / "disk", MIB)
    request.getfixturevalue("cleanup").callback(disk.close)
    daemon = request.getfixturevalue("start")("-b", disk.folder, *SMALL_SEGMENTS)

    def fill_disk():
        disk.take_space()
        client = daemon.connect()
        for size in 4000, 1:
            while client.ask(f"put-with {size} tube=filler", b"x" * size) != "OUT_OF_MEMORY":
                pass

    return daemon, fill_disk
