"""Searches and bulk repairs that take many turns, or wait for bodies on disk."""

import contextlib
import json
import signal
from pathlib import Path

import pytest

from harness.bulk import assert_holds, bodies_of, expect_all, put_all
from harness.connection import frame
from harness.finished import count_jobs, fail_all, find_ids, find_jobs, read_document
from harness.handover import hand_over
from harness.log_folder import flip, locate, segments
from harness.programs import RELEASE
from harness.stalls import Stall
from harness.waiting import PATIENCE, wait_until

SMALL_MEMORY = ("--max-disk", "1G", "--max-memory", "1M")
CUSTOMERS = 7


def orders(count, size):
    """As Laravel words them. The job with id N is of customer N % CUSTOMERS."""
    return [json.dumps({"job": f"<order {number}>", "displayName": f"App\\Jobs\\Kind{number % 2}",
                        "filler": "." * size,
                        "data": {"customer": number % CUSTOMERS, "name": f"Zoë {number};"}}
                       ).encode() for number in range(1, count + 1)]


def slow_to_search(number):
    return json.dumps({"number": number, "filler": [[]] * 2500, "slow": True,
                       "customer": number % CUSTOMERS}).encode()


def of_customer(jobs, customer):
    return [job for job in jobs if job % CUSTOMERS == customer]


@contextlib.contextmanager
def frozen(daemon):
    """All that is sent meanwhile has arrived when the daemon next looks."""
    daemon.signal(signal.SIGSTOP)
    try:
        wait_until(lambda: "State:\tT" in Path(f"/proc/{daemon.pid}/status").read_text(),
                   "the daemon to stop")
        yield
    finally:
        daemon.signal(signal.SIGCONT)


def put_orders(daemon):
    with contextlib.closing(daemon.connect()) as client:
        return put_all(client, orders(600, 4000))


@pytest.fixture
def backlog(start, binlog):
    """A daemon that has most bodies only on disk, and those bodies by id."""
    daemon = start("-b", binlog, *SMALL_MEMORY)
    return daemon, put_orders(daemon)


@pytest.fixture
def stalled_backlog(start, binlog, cleanup):
    """The same, but no read of a body ends before `Stall.end`."""
    stall = Stall(binlog / "haricot.00000001", "pread64", "1+")
    daemon = start("-b", binlog, *SMALL_MEMORY, program=RELEASE, wrapper=stall.wrapper)
    cleanup.callback(lambda: Stall.end(daemon.pid))
    return daemon, put_orders(daemon)


def begin(daemon, line):
    """Returns the asker, once the daemon has begun the command."""
    asker = daemon.connect()
    asker.write(frame("use begun") + frame(line))
    assert asker.read_status() == "USING begun"
    return asker


def test_bodies_on_disk_are_searched_and_grouped(backlog):
    daemon, jobs = backlog
    client = daemon.connect()
    assert find_ids(client, "* live where=/data/customer=3", limit=10) == of_customer(jobs, 3)
    assert client.stats()["total-body-reads"] > len(jobs) / 2
    [found] = find_jobs(client, "default ready contains=Zoë%20599;")
    assert (found["id"], found["label"]) == (599, "App\\Jobs\\Kind1")
    assert count_jobs(client, "* all contains=App\\Jobs\\Kind0") == len(jobs) / 2
    groups = client.document("count-jobs * ready group-by=/data/customer")["groups"]
    assert {group["key"]: group["count"] for group in groups} == {
        str(customer): len(of_customer(jobs, customer)) for customer in range(CUSTOMERS)}
    assert find_ids(client, "default ready") == [*jobs]


def test_many_searches_at_once_share_a_small_memory(backlog):
    daemon, jobs = backlog
    askers = [daemon.connect() for _ in range(3 * CUSTOMERS)]
    for number, asker in enumerate(askers):
        asker.send(f"count-jobs * ready where=/data/customer={number % CUSTOMERS}")
    assert [read_document(asker)["count"] for asker in askers] == [
        len(of_customer(jobs, number % CUSTOMERS)) for number in range(len(askers))]


def test_repairs_by_a_filter_on_bodies_on_disk_outlast_a_kill(backlog):
    daemon, jobs = backlog
    client = daemon.connect()
    moved, urgent, flushed = (of_customer(jobs, customer) for customer in (1, 2, 3))
    assert client.document("move-jobs * all to=b where=/data/customer=1")["count"] == len(moved)
    assert client.document("set-jobs * all pri=5 where=/data/customer=2")["count"] == len(urgent)
    client.expect("flush-tube * ready where=/data/customer=3", f"FLUSHED {len(flushed)}")
    client = daemon.crash_and_restart()
    assert find_ids(client, "b ready") == moved
    assert [job["id"] for job in find_jobs(client, "* ready") if job["pri"] == 5] == urgent
    assert_holds(client, {job: body for job, body in jobs.items() if job not in flushed})


def test_a_search_passes_a_damaged_body_and_its_job_is_buried(backlog, binlog):
    daemon, jobs = backlog
    client = daemon.connect()
    flip(*locate(segments(binlog), b"<order 500>"))
    assert count_jobs(client, "default ready contains=order") == len(jobs) - 1
    [lost] = find_jobs(client, "* failures")
    assert (lost["id"], lost["body-lost"]) == (500, True)


def test_others_are_served_in_the_middle_of_a_search(daemon, client):
    first, *_, last = put_all(client, orders(2000, 4000))
    other = daemon.connect()
    assert other.is_served()
    with frozen(daemon):
        client.send("count-jobs default ready contains=order")
        other.write(frame(f"delete {first}") + frame(f"delete {last}"))
    assert [other.read_status(), other.read_status()] == ["DELETED"] * 2
    # It had counted the one, and had not reached the other.
    assert read_document(client)["count"] == 1999


def test_an_asker_that_has_stopped_sending_still_gets_a_quick_answer(daemon, client):
    put_all(client, orders(14, 100))
    with frozen(daemon):
        client.send("count-jobs * live where=/data/customer=1")
        client.half_close()
    assert read_document(client)["count"] == 2


def test_a_search_reads_no_more_once_its_asker_has_left(stalled_backlog):
    daemon, jobs = stalled_backlog
    client = daemon.connect()
    closed, reset, half_closed = (begin(daemon, "count-jobs * live contains=no") for _ in range(3))
    closed.close()
    reset.reset()
    half_closed.half_close()
    client.wait_for("stats", "current-connections", 3)
    # A client that may only have stopped sending is given a second, by the server's own clock.
    expect_all(client, ["watch empty", "ignore default"], "WATCHING")
    client.expect("reserve-with-timeout 1", "TIMED_OUT")
    Stall.end(daemon.pid)
    assert half_closed.read_to_end() == b"TIMED_OUT\r\n"
    client.wait_for("stats", "current-connections", 1)
    assert client.stats()["total-body-reads"] < len(jobs) / 2


def hand_over_while_stalled(daemon):
    old = daemon.pid

    def end_the_stall_once_handed_over():
        wait_until(lambda: "handed over to" in daemon.log, "the handover")
        Stall.end(old)

    hand_over(daemon, meanwhile=end_the_stall_once_handed_over)


def test_a_search_and_a_move_that_wait_for_the_disk_go_on_through_a_handover(stalled_backlog):
    daemon, jobs = stalled_backlog
    client = daemon.connect()
    moved = of_customer(jobs, 1)
    mover = begin(daemon, "move-jobs default ready to=b where=/data/customer=1")
    counter = begin(daemon, "count-jobs * live where=/data/customer=2")
    assert 0 < client.stats_tube("b")["current-jobs-ready"] < len(moved)
    client.put_with(jobs[moved[0]], "tube=default")

    hand_over_while_stalled(daemon)
    assert read_document(mover)["count"] == len(moved)
    assert read_document(counter)["count"] == len(of_customer(jobs, 2))
    assert find_ids(client, "b ready") == moved


def test_reruns_go_on_through_a_handover_and_put_each_job_once(start, binlog):
    daemon = start("-b", binlog, "--history", "1h")
    client = daemon.connect()
    keyed = client.put_with(slow_to_search(0), "key=taken")
    jobs = put_all(client, [slow_to_search(number) for number in range(50 * CUSTOMERS)])
    fail_all(client, [keyed, *jobs])
    last = client.put_with(b"in its place", "key=taken")
    # Together these take several times as long as the handover.
    askers = [daemon.connect() for _ in range(CUSTOMERS)]
    for customer, asker in enumerate(askers):
        asker.socket.settimeout(3 * PATIENCE)
        asker.send(f"rerun-jobs * {'where=/slow=true ' * 7} where=/customer={customer}")
    wait_until(lambda: client.stats()["current-jobs-ready"] > 1, "the reruns to begin")

    hand_over(daemon)
    answers = [read_document(asker) for asker in askers]
    assert [answer["count"] for answer in answers] == [len(jobs) / CUSTOMERS] * CUSTOMERS
    assert (answers[0]["key-taken"], answers[0]["jobs"]) == (1, [{"id": keyed, "key": "taken"}])
    client = daemon.crash_and_restart()
    fresh = bodies_of(client, range(last + 1, last + len(jobs) + 2))
    assert sorted(fresh.values()) == sorted(jobs.values())
    assert find_ids(client, "* failures") == [keyed]
