"""ordered: each lane runs one job at a time, in the order they first became ready."""

import pytest

from harness.finished import edit, fail_all, take
from harness.turns import configure, held_back, hold_all, next_job, put_lanes, waiting, work_off


@pytest.fixture
def daemon(start):
    return start("--history", "1h", "--tube", "* ordered=true")


@pytest.fixture(params=["a", "-"], ids=["lane", "whole-tube"])
def put(request, client):
    """Puts that many jobs, all in one lane or all in none."""
    return lambda count, *options, **keywords: put_lanes(client, request.param * count, *options,
                                                         **keywords)


def test_one_job_runs_at_a_time_whatever_the_priorities(client, put):
    for priority in 9, 5, 0:
        put(1, f"pri={priority}")
    assert client.job("peek-ready").id == 1
    assert (hold_all(client), held_back(client)) == ([1], "ordered")
    client.expect("set-job 2 pri=99", "UPDATED")
    edit(client, 2, b"x" * 5000)
    client.expect("delete 1", "DELETED")
    assert (held_back(client), work_off(client)) == (None, [2, 3])


def test_lanes_run_side_by_side_and_compete_by_their_next_jobs(client):
    put_lanes(client, "a-")
    put_lanes(client, "ab", "pri=0")
    assert hold_all(client) == [4, 1, 2]
    assert {lane["lane"]: lane["held-back"] for lane
            in client.document("list-lanes default")["lanes"]} == {"a": "ordered", "": "", "b": ""}


@pytest.mark.parametrize("ending", ["release 1 9999 0", "return 1", "force-release 1", "quit"])
def test_a_job_that_comes_back_keeps_its_place(daemon, client, put, ending):
    put(2, tube="t")
    take(client, 1)
    worker = waiting(daemon, "t")
    client.send(ending)
    assert worker.read_job().id == 1
    assert next_job(worker) is None


def test_a_job_that_times_out_runs_again_before_the_next(daemon, client):
    client.put_with(b"slow", "ttr=0.05")
    client.put_with(b"next", "pri=0")
    assert (client.reserve().id, daemon.connect().reserve().id) == (1, 1)


def test_a_job_that_fails_runs_again_before_the_next(client, put):
    put(2, "backoff=steps:0.05")
    assert client.fail(client.reserve().id, b"no") == "RETRYING 1"
    assert client.reserve().id == 1


@pytest.mark.parametrize("change, order", [
    ("kick-job 1", [1, 2]), ("delete 1", [2]), ("move-job 1 other", [2]),
    ("flush-tube t delayed", [2]), ("configure-tube t ordered=false", [2]),
    ("configure-tube * ordered=default", [2])])
def test_a_job_that_waits_for_its_retry_holds_its_lane(daemon, client, put, change, order):
    put(2, tube="t")
    client.expect(f"release {take(client, 1)} 1024 600", "RELEASED")
    worker = waiting(daemon, "t")
    assert held_back(client, "t") == "ordered"
    client.ask(change)
    first = worker.read_job().id
    worker.expect(f"delete {first}", "DELETED")
    assert [first, *work_off(worker)] == order


@pytest.mark.parametrize("kick", ["kick-job 1", "kick 1", "kick-tube * buried"])
def test_a_buried_job_holds_nothing_and_goes_last_when_kicked(client, put, kick):
    put(3, "max-attempts=1")
    assert client.fail(client.reserve().id, b"no") == "BURIED"
    assert hold_all(client) == [2]
    assert client.ask(kick).startswith("KICKED")
    last, = put(1)
    assert 3 < client.stats_job(1)["place"] < last
    assert next_job(client) is None
    client.expect("delete 2", "DELETED")
    assert work_off(client) == [3, 1, last]


def test_buried_jobs_that_are_kicked_together_go_in_the_order_of_their_burial(client, put):
    put(4)
    for job in 3, 1, 2:
        client.expect(f"bury {take(client, job)} 0", "BURIED")
    client.expect("kick 9", "KICKED 3")
    assert work_off(client) == [4, 3, 1, 2]


def test_a_job_in_its_first_delay_holds_nothing_and_goes_last_when_that_ends(client, put):
    kicked, = put(1, "delay=600")
    running, ready = put(2)
    assert hold_all(client) == [running]
    due, = put(1, "delay=0.05")
    client.wait_for(f"stats-job {due}", "state", "ready")
    client.expect(f"kick-job {kicked}", "KICKED")
    last, = put(1)
    client.expect(f"delete {running}", "DELETED")
    assert work_off(client) == [ready, due, kicked, last]


def test_a_moved_job_keeps_its_place_and_a_rerun_goes_last(client, put):
    failed, first = put(2)
    moved, = put(1, tube="other")
    later, = put(1)
    fail_all(client, [failed])
    rerun = int(client.ask(f"rerun-job {failed}").removeprefix("INSERTED "))
    client.expect(f"move-job {moved} default", "MOVED")
    assert work_off(client) == [first, moved, later, rerun]


def test_a_bulk_move_keeps_the_order_of_an_ordered_tube(client, put):
    put(3, tube="other")
    client.expect(f"bury {take(client, 1)} 1024", "BURIED")
    client.expect("kick-job 1", "KICKED")
    assert client.document("move-jobs other ready to=default")["count"] == 3
    assert work_off(client) == [2, 3, 1]


def test_reserve_job_jumps_the_line_and_then_holds_it(client, put):
    put(3)
    assert (take(client, 3), next_job(client), take(client, 2)) == (3, None, 2)
    client.expect("delete 3", "DELETED")
    assert next_job(client) is None
    client.expect("return 2", "RETURNED")
    assert work_off(client) == [1, 2]


def test_it_can_be_turned_on_and_off_while_the_tube_has_jobs(client, put):
    configure(client, "default ordered=none lane-max-reserved=5")
    for priority in range(6, 0, -1):
        put(1, f"pri={priority}")
    assert (client.reserve().id, client.reserve().id) == (6, 5)
    client.expect("release 5 2 600", "RELEASED")
    configure(client, "default ordered=true")
    for job in 6, 5:
        assert next_job(client) is None
        client.expect(f"delete {job}", "DELETED")
    assert hold_all(client) == [1]
    configure(client, "default ordered=false")
    assert hold_all(client) == [4, 3, 2]
