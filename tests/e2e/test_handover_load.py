"""Handovers beside clients that move many bytes."""

import contextlib
import threading

from harness.bulk import distinct_bodies, expect_all, put_all
from harness.connection import frame
from harness.handover import Program, hand_over
from harness.programs import RELEASE


@contextlib.contextmanager
def flooding(client):
    """Puts large jobs and flushes them again, as fast as the daemon takes them."""
    batch = frame("put 0 0 60 60000", bytes(60_000)) * 16 + frame("flush-tube flood all")
    client.expect("use flood", "USING flood")
    over = threading.Event()

    def write():
        while not over.is_set():
            client.write(batch)
        client.send("use default")

    def read():
        while (status := client.read_status()) != "USING default":
            words.add(status.split()[0])

    words = set()
    threads = [threading.Thread(target=work) for work in (write, read)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        over.set()
        for thread in threads:
            thread.join()
    assert words == {"INSERTED", "FLUSHED"}


def test_clients_that_outrun_the_new_process_are_held_back(start, tmp_path):
    program = Program(tmp_path, RELEASE)
    daemon = start(program=program.path)
    client = daemon.connect()
    put_all(client, distinct_bodies(5000, 2000))
    # The go-between does nothing but slow the stream down.
    program.intercept("go", "nothing")
    with flooding(daemon.connect()):
        hand_over(daemon)
    assert client.stats_tube("default")["current-jobs-ready"] == 5000


def test_a_large_request_is_given_time_to_end_before_the_pause(start):
    daemon = start("-z", "40M")
    client, producer = daemon.connect(), daemon.connect()
    request = frame("put 0 0 60 30000000", bytes(30_000_000))
    producer.write(request[:-100])

    def finish():
        daemon.wait_for_log(r"the handover waits .* \d\d MiB of requests and replies")
        producer.write(request[-100:])

    hand_over(daemon, meanwhile=finish)
    assert producer.read_status() == "INSERTED 1"
    expect_all(client, ["delete 1"], "DELETED")
