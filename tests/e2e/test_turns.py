"""weight: tubes take turns."""

from harness.bulk import expect_all
from harness.finished import finish_all
from harness.programs import RELEASE
from harness.turns import configure, fill, hold_all, put_lanes, put_many, turns, waiting, watching


def assert_smooth(deliveries, **weights):
    """In every stretch, each tube is within two deliveries of its share."""
    for tube, weight in weights.items():
        share = weight / sum(weights.values())
        lead = [deliveries[:end].count(tube) - share * end for end in range(len(deliveries) + 1)]
        assert max(lead) - min(lead) <= 2, deliveries


def test_a_job_is_among_the_next_two_behind_a_flood_of_100_000(start):
    daemon = start("--tube", "* weight=1", program=RELEASE)
    client, worker = daemon.connect(), watching(daemon, "A", "B")
    fill(client, A=100_000 + 20, B=1)
    assert "B" in turns(worker, 2)
    assert turns(worker, 19) == "A" * 19
    fill(client, B=1)
    assert client.stats_tube("A")["current-jobs-ready"] == 100_000
    assert "B" in turns(worker, 2)


def test_without_weights_the_oldest_job_is_next_and_a_setting_changes_that_at_once(daemon, client):
    fill(client, A=20, B=20)
    worker = watching(daemon, "A", "B")
    assert turns(worker, 4) == "AAAA"
    configure(client, "* weight=1")
    assert turns(worker, 6) in ("ABABAB", "BABABA")
    configure(client, "* weight=default")
    assert turns(worker, 4) == "AAAA"


def test_deliveries_are_in_proportion_and_spread_out(daemon, client):
    configure(client, "A weight=1", "B weight=3", "C weight=6")
    fill(client, A=100, B=100, C=100)
    assert_smooth(turns(watching(daemon, "A", "B", "C"), 100), A=1, B=3, C=6)


def test_a_changed_weight_applies_at_once(daemon, client):
    configure(client, "A weight=1", "B weight=1000000")
    fill(client, A=100, B=100)
    worker = watching(daemon, "A", "B")
    assert turns(worker, 30).count("A") <= 1
    configure(client, "A weight=1000000")
    assert_smooth(turns(worker, 30), A=1, B=1)
    configure(client, "* weight=1", "A weight=default", "B weight=2")
    assert_smooth(turns(worker, 30), A=1, B=2)


def test_priority_goes_first_and_costs_no_later_turns(daemon, client):
    configure(client, "* weight=1")
    fill(client, A=20, B=20)
    put_many(client, "B", [b"!"] * 20, "pri=1")
    worker = watching(daemon, "A", "B")
    assert turns(worker, 20) == "!" * 20
    assert_smooth(turns(worker, 20), A=1, B=1)


def test_tubes_without_a_weight_share_one_turn_and_keep_their_order(daemon, client):
    configure(client, "W weight=2")
    for tube in "xxyzyxzzyx":
        fill(client, **{tube: 1})
    fill(client, W=30)
    deliveries = turns(watching(daemon, "W", "x", "y", "z"), 30)
    assert deliveries.replace("W", "") == "xxyzyxzzyx"
    assert_smooth(deliveries.translate(str.maketrans("yz", "xx")), W=2, x=1)


def test_turns_are_counted_for_the_server(daemon, client):
    configure(client, "A weight=2", "B weight=1")
    fill(client, A=30, B=30)
    assert_smooth("".join(turns(watching(daemon, "A", "B"), 1) for _ in range(30)), A=2, B=1)


def test_a_tube_saves_up_no_turns_while_it_is_empty_held_back_or_unwatched(daemon, client):
    configure(client, "* weight=1")
    fill(client, A=300)
    worker = watching(daemon, "A", "B")
    assert turns(worker, 30) == "A" * 30
    fill(client, B=100)
    assert_smooth(turns(worker, 10), A=1, B=1)
    for stop, go in [("pause-tube B 600", "pause-tube B 0"), ("ignore B", "watch B"), *(
            (f"configure-tube B {key}=0", f"configure-tube B {key}=default")
            for key in ("max-reserved", "lane-max-reserved"))]:
        worker.ask(stop)
        assert turns(worker, 30) == "A" * 30
        worker.ask(go)
        assert_smooth(turns(worker, 10), A=1, B=1)


def test_a_tube_that_comes_and_goes_does_not_starve_the_others(daemon, client):
    configure(client, "* weight=1")
    fill(client, A=30)
    worker, deliveries = watching(daemon, "A"), ""
    for _ in range(20):
        if client.ask("stats-tube B") == "NOT_FOUND":
            fill(client, B=1)
        worker.expect("watch B", "WATCHING 2")
        deliveries += turns(worker, 1)
        worker.expect("ignore B", "WATCHING 1")
    assert_smooth(deliveries, A=1, B=1)


def test_a_worker_of_one_tube_does_not_starve_either_tube_at_a_worker_of_both(daemon, client):
    configure(client, "* weight=1")
    fill(client, A=100, B=100)
    turns(watching(daemon, "A"), 50)
    assert_smooth(turns(watching(daemon, "A", "B"), 20), A=1, B=1)


def test_a_tube_that_had_a_worker_of_its_own_waits_for_at_most_1024_deliveries(daemon, client):
    configure(client, "* weight=1")
    fill(client, A=3000, B=1100)
    shared = watching(daemon, "A", "B")
    turns(shared, 2)
    expect_all(watching(daemon, "A"), ["reserve"] * 2900, "RESERVED")
    assert b"A" in [reply.data for reply in expect_all(shared, ["reserve"] * 1026, "RESERVED")]


def test_reserve_job_takes_no_turn(daemon, client):
    configure(client, "* weight=1")
    fill(client, A=40, B=40)
    finish_all(client, range(1, 21))
    assert_smooth(turns(watching(daemon, "A", "B"), 20), A=1, B=1)


def test_waiting_workers_get_their_jobs_by_weight_when_a_pause_ends(daemon, client):
    configure(client, "A weight=1", "B weight=3")
    client.expect("pause-all 600", "PAUSED")
    fill(client, A=20, B=20)
    workers = [waiting(daemon, "A", "B") for _ in range(12)]
    client.expect("pause-all 0", "PAUSED")
    assert_smooth("".join(worker.read_job().body.decode() for worker in workers), A=1, B=3)


def test_tubes_take_turns_and_within_each_its_lanes(daemon, client):
    configure(client, "* weight=1", "t weight=2")
    put_lanes(client, "aaaabbbb", tube="t")
    fill(client, U=8)
    deliveries = turns(watching(daemon, "t", "U"), 12)
    assert deliveries.replace("U", "") == "abababab"
    assert_smooth(deliveries.replace("b", "a"), a=2, U=1)


def test_every_limit_at_once(daemon, client):
    configure(client, "* weight=1 rate=1/h burst=4 max-reserved=3 lane-max-reserved=2",
              "lanes rate=none", "rate max-reserved=none lane-max-reserved=none",
              "order ordered=true")
    tubes = {"lanes": "aaaaa", "rate": "aaaaa", "order": "aabb", "tube": "abcde"}
    for tube, lanes in tubes.items():
        put_lanes(client, lanes, tube=tube)
    assert sorted(hold_all(watching(daemon, *tubes))) == [1, 2, 6, 7, 8, 9, 11, 13, 15, 16, 17]
    assert [client.stats_tube(tube).get("held-back") for tube in tubes] == [
        "lane_max_reserved", "rate", "ordered", None]
