"""lane-by, lane= and lane-max-reserved: turns within one tube."""

import json

import pytest

from harness.bulk import delete_all, list_jobs
from harness.finished import edit, fail_all, find_jobs, finish_all, take
from harness.turns import (configure, held_back, hold_all, lanes, next_job, put_lanes, put_many,
                           tenant_body, turns, waiting, work_off)
from harness.usage import MIB


def lane_of(client, body, options=""):
    return client.stats_job(client.put_with(body, options)).get("lane")


def test_which_bodies_have_a_lane(client):
    configure(client, "default lane-by=/t")
    for body, lane in {
        '{"t": "acme"}': "acme", ' {"x": {"t": 1}, "y": ["t"], "t" :\n7 } ': "7", '{"t":"7"}': "7",
        '{"t": -1.50e3}': "-1.50e3", '{"t": true}': "true", '{"t": false}': "false",
        '{"t": 0}': "0", r'{"\u0074": "a\/b\n\"\u0041"}': 'a/b\n"A',
        '{"t": "%s"}' % ("x" * 300): "x" * 200,
        **dict.fromkeys(['{"t": null}', '{"t": "null"}', '{"t": ""}', '{"t": {"a": 1}}',
                         '{"t": [1]}', '{"T": 1}', '{"x": {"t": 1}}', '["t"]', "t=1", "",
                         '{"t": "acme', '{"t":']),
    }.items():
        assert lane_of(client, body.encode()) == lane, body


def test_a_name_is_one_lane_however_its_json_spells_it(client):
    configure(client, "default lane-by=/t")
    for escaped in True, False:
        client.put(json.dumps({"t": "Zoë 🫘"}, ensure_ascii=escaped).encode())
    client.put_with(b"", "lane=Zoë%20🫘")
    assert lanes(client) == {"Zoë 🫘".encode().decode("latin-1"): 3}


def test_what_a_pointer_reaches(client):
    body = json.dumps({"a": {"b": [4, 5]}, "c/d~": 6, "e f%": 7, "": 8,
                       "body": json.dumps({"tenantId": 'x"y'})}).encode()
    for pointer, lane in {"/a/b/1": "5", "/a/b/2": None, "/c~1d~0": "6", "/e%20f%25": "7", "/": "8",
                          "/body/tenantId": 'x"y'}.items():
        configure(client, f"default lane-by={pointer}")
        assert lane_of(client, body) == lane, pointer


def test_the_limits_on_the_json_that_is_read(start):
    client = start("-z", "4M", "--tube", "default lane-by=/tenant_id").connect()
    assert lane_of(client, tenant_body("near", MIB - 100)) == "near"
    assert lane_of(client, tenant_body("far", MIB)) is None
    assert lane_of(client, b'{"tenant_id": "first", "x": "%s"}' % (b"." * 3 * MIB)) == "first"
    for depth, lane in (100, "1"), (200, None), (100_000, None):
        nest = b"[" * depth + b"]" * depth
        assert lane_of(client, b'{"x": %s, "tenant_id": 1}' % nest) == lane


def test_a_named_lane_beats_the_body(client):
    configure(client, "default lane-by=/tenant_id")
    for option, lane in {"lane=b": "b", "lane=": "a", "lane=null": "null", "lane=007": "007",
                         "lane=%00%0D%0A%25%ff": "\0\r\n%\xff", "lane=" + "%20" * 200: " " * 200
                         }.items():
        assert lane_of(client, tenant_body("a"), option) == lane
    for option in "lane=" + "x" * 201, "lane=100%", "lane=a lane=b":
        client.expect(f"put-with 1 {option}", "BAD_FORMAT", b"a")


def test_lanes_take_turns_and_jobs_without_one_share_a_turn(client):
    put_lanes(client, "aaaa---bbc")
    deliveries = ""
    for _ in range(10):
        shown = client.job("peek-ready").body.decode()
        deliveries += turns(client, 1)
        assert deliveries[-1] == shown
    assert deliveries == "a-bca-ba-a"


def test_a_new_lane_joins_the_back_of_the_line(client):
    put_lanes(client, "aaabbb")
    assert turns(client, 1) == "a"
    put_lanes(client, "cc")
    assert turns(client, 7) == "bacbacb"


def test_a_lane_that_empties_after_each_job_starves_no_other(client):
    put_lanes(client, "a" * 10)
    for _ in range(10):
        put_lanes(client, "b")
        assert sorted(turns(client, 2)) == ["a", "b"]


def test_priority_goes_first_among_lanes_and_within_one(client):
    put_lanes(client, "aabb")
    put_lanes(client, "bbb", "pri=1")
    client.expect("set-job 2 pri=0", "UPDATED")
    assert work_off(client) == [2, 5, 6, 7, 1, 3, 4]


def test_jobs_from_before_the_setting_share_a_lane_and_later_ones_keep_theirs(client):
    put_many(client, "default", [tenant_body("a")] * 3)
    configure(client, "default lane-by=/tenant_id")
    put_many(client, "default", [tenant_body("b")] * 2)
    configure(client, "default lane-by=default")
    client.put_with(tenant_body("c"), "")
    assert lanes(client) == {"": 4, "b": 2}
    assert work_off(client) == [1, 4, 2, 5, 3, 6]
    assert "current-lanes" not in client.stats_tube("default")


def test_an_edit_a_move_and_a_rerun_keep_the_lane(start):
    client = start("--history", "1h", "--tube", "* lane-by=/tenant_id").connect()
    job, plain = put_many(client, "default", [tenant_body("a"), b"{}"])
    for each in job, plain:
        edit(client, each, tenant_body("b", 5000))
    assert client.document("move-jobs default all to=other")["count"] == 2
    assert (lanes(client), lanes(client, "other")) == ({}, {"a": 1, "": 1})
    assert [each.get("lane") for each in list_jobs(client, "other", "ready")] == ["a", None]
    fail_all(client, [job, plain])
    assert [each.get("lane") for each in find_jobs(client, "* finished")] == [None, "a"]
    assert client.document("rerun-jobs *")["count"] == 2
    assert lanes(client, "other") == {"a": 1, "b": 1}


def test_a_key_is_unique_in_the_tube_whatever_the_lane(client):
    client.put_with(b"a", "key=k lane=a")
    client.expect("put-with 1 key=k lane=b", "EXISTS 1", b"b")
    assert lanes(client) == {"a": 1}


def test_bulk_changes_reach_every_lane(client):
    put_lanes(client, "aab-")
    put_lanes(client, "ac", "state=buried")
    put_lanes(client, "bd", "delay=600")
    assert [job["id"] for job in list_jobs(client, "default", "ready")] == [1, 2, 3, 4]
    assert client.document("set-jobs default all pri=5")["count"] == 8
    client.expect("kick 9", "KICKED 2")
    client.expect("kick 9", "KICKED 2")
    client.expect("flush-tube default ready contains=a", "FLUSHED 3")
    assert sorted(turns(client, 4)) == ["-", "b", "c", "d"]
    client.expect("flush-tube default all", "FLUSHED 1")
    assert client.document("list-lanes default") == {"count": 0, "lanes": []}


def test_the_largest_lanes_are_listed_with_what_holds_them(client):
    configure(client, "default lane-max-reserved=1")
    put_lanes(client, "b--aaa")
    put_lanes(client, "a", "delay=600")
    take(client, 4)
    assert client.document("list-lanes default limit=2") == {"count": 2, "lanes": [
        {"lane": "a", "jobs": 4, "ready": 2, "reserved": 1, "held-back": "lane_max_reserved"},
        {"lane": "", "jobs": 2, "ready": 2, "reserved": 0, "held-back": ""}]}
    assert (client.stats_tube("default")["current-lanes"], held_back(client)) == (2, None)
    client.expect("list-lanes absent", "NOT_FOUND")
    client.expect("list-lanes default limit=1001", "BAD_FORMAT")


def test_a_flood_stands_out_among_thousands_of_lanes_and_all_are_freed(client):
    configure(client, "default lane-by=/tenant_id")
    jobs = put_many(client, "default", map(tenant_body, [*range(5000), *["flood"] * 9, 1, 1]))
    listed = client.document("list-lanes default limit=2")
    assert (listed["count"], [lane["lane"] for lane in listed["lanes"]]) == (5001, ["flood", "1"])
    delete_all(client, jobs)
    assert client.document("list-lanes default")["count"] == 0


def test_a_full_lane_waits_while_others_go_on(client):
    configure(client, "default lane-max-reserved=2")
    put_lanes(client, "aaa", "pri=0")
    put_lanes(client, "---b")
    assert (hold_all(client), held_back(client)) == ([1, 2, 4, 7, 5], "lane_max_reserved")
    configure(client, "default lane-max-reserved=1")
    client.expect("delete 1", "DELETED")
    assert next_job(client) is None
    client.expect("delete 2", "DELETED")
    assert hold_all(client) == [3]


@pytest.mark.parametrize("ending", ["delete 1", "bury 1 0", "release 1 0 600", "force-delete 1",
                                    "configure-tube t lane-max-reserved=2", "quit"])
def test_a_waiting_worker_gets_a_job_when_its_lane_has_room(daemon, client, ending):
    configure(client, "t lane-max-reserved=1 backoff=steps:600")
    put_lanes(client, "aa", tube="t")
    take(client, 1)
    worker = waiting(daemon, "t")
    client.send(ending)
    assert worker.read_job().id == 2


def test_a_job_that_times_out_frees_its_lane(daemon, client):
    configure(client, "default lane-max-reserved=1 max-attempts=1")
    for _ in range(2):
        client.put_with(b"a", "lane=a ttr=0.05")
    assert (client.reserve().id, daemon.connect().reserve().id) == (1, 2)


def test_reserve_job_ignores_the_limit_but_its_job_counts(client):
    configure(client, "default lane-max-reserved=1")
    put_lanes(client, "aaab")
    assert (take(client, 3), take(client, 2), hold_all(client)) == (3, 2, [4])
    finish_all(client, [1])


def test_max_reserved_and_a_pause_hold_all_lanes_and_cost_none_its_turn(client):
    configure(client, "default max-reserved=1")
    put_lanes(client, "aabbcc")
    assert (hold_all(client), held_back(client)) == ([1], None)
    client.expect("pause-tube default 600", "PAUSED")
    client.expect("delete 1", "DELETED")
    assert next_job(client) is None
    client.expect("pause-tube default 0", "PAUSED")
    assert turns(client, 5) == "bcabc"
