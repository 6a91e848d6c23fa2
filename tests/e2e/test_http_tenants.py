"""Patterns, lanes, rates, order and quotas over HTTP. Every answer is held against openapi.yaml."""

import json
from urllib.parse import quote

import pytest

from harness.failures import dropped_job


@pytest.fixture
def client(web):
    return web.daemon.connect()


def patch(web, name, **settings):
    return web.request("PATCH", f"tubes/{name}/settings", json.dumps(settings))


def given(settings):
    return {key: value for key, value in settings.items() if value is not None}


def report(web, name):
    return {part: given(each) for part, each in web.get(f"tubes/{name}/settings").json.items()}


def test_each_new_setting_is_set_in_its_usual_form_and_cleared(web, client):
    typed = {"weight": 3, "rate": "100/60s", "burst": 2**32 - 1, "lane_by": "/a%20b/c%25",
             "lane_max_reserved": 0, "ordered": False, "max_bytes": "8G"}
    expected = typed | {"rate": "100/m", "max_bytes": 8 << 30}
    assert given(patch(web, "t", **typed).json) == expected
    assert given(web.get("tubes/t").json["settings"]) == expected
    assert client.stats_tube("t")["lane-by"] == "/a%20b/c%25"
    assert given(patch(web, "t", **expected).json) == expected
    assert set(patch(web, "t", **dict.fromkeys(typed)).json) == \
        {"max_attempts", "backoff", "jitter", "max_jobs", "max_reserved"}


def test_a_setting_comes_from_the_tube_or_the_longest_pattern(web):
    patch(web, "*", weight=1, max_jobs=9, ordered=True)
    patch(web, "tenant-%2A", weight=2, rate="10/s", ordered="none")
    assert given(patch(web, "tenant-7", rate="none", burst=5).json) == {"rate": "none", "burst": 5}
    in_effect = {"max_jobs": 9, "weight": 2, "burst": 5}
    assert report(web, "tenant-7") == {
        "own": {"rate": "none", "burst": 5},
        "in_effect": in_effect,
        "from": {"max_jobs": "*", "weight": "tenant-*", "ordered": "tenant-*", "rate": "tenant-7",
                 "burst": "tenant-7"}}
    assert given(web.get("tubes/tenant-7").json["settings"]) == in_effect
    patch(web, "tenant-7", rate=None)
    assert report(web, "tenant-7")["in_effect"]["rate"] == "10/s"


def test_the_settings_of_a_pattern_and_of_a_future_tube_make_no_tube(web):
    patch(web, "*", max_jobs=9)
    patch(web, "tenant-*", weight=2)
    inherited = {"in_effect": {"max_jobs": 9, "weight": 2},
                 "from": {"max_jobs": "*", "weight": "tenant-*"}}
    assert report(web, "tenant-*") == inherited | {"own": {"weight": 2}}
    assert report(web, "tenant-8") == report(web, "tenant-8*") == inherited | {"own": {}}
    assert web.get("tubes/tenant-8").refusal == (404, "not_found")
    assert [tube["name"] for tube in web.get("tubes").json["tubes"]] == ["default"]


def test_every_setting_can_be_lifted(web):
    values = {"max_attempts": 2, "jitter": 3, "max_jobs": 4, "max_reserved": 5, "history": 6,
              "reset_on_kick": True, "weight": 7, "rate": "8/s", "burst": 9, "lane_by": "/a",
              "lane_max_reserved": 10, "ordered": True, "max_bytes": 11}
    lifted = dict.fromkeys(values, "none")
    patch(web, "*", **values)
    assert given(patch(web, "t", **lifted).json) == lifted
    assert report(web, "t") == {"own": lifted, "in_effect": {}, "from": dict.fromkeys(values, "t")}


def test_patterns_are_listed_by_page_and_go_with_their_last_setting(web):
    assert web.get("patterns").json == {"patterns": [], "next": None}
    weights = {"*": 1, "a+b/*": 2, "a*": 3, "ab*": 4, "z*": 5}
    for pattern, weight in weights.items():
        patch(web, quote(pattern, safe=""), weight=weight)
    patch(web, "tube", weight=6)
    assert len(web.get("patterns?limit=2").json["patterns"]) == 2
    listed = web.pages("patterns?limit=2", "patterns")
    assert sorted((each["pattern"], given(each["settings"])) for each in listed) == \
        sorted((pattern, {"weight": weight}) for pattern, weight in weights.items())
    patch(web, "a*", weight=None)
    assert {each["pattern"] for each in web.get("patterns").json["patterns"]} == \
        set(weights) - {"a*"}


def test_a_bad_value_is_named_and_changes_nothing(web):
    for name, bad in [("weight", 0), ("rate", "10"), ("rate", "0/s"), ("burst", 0),
                      ("lane_by", "tenant"), ("lane_by", "/a b"), ("lane_max_reserved", -1),
                      ("ordered", "maybe"), ("max_bytes", "much")]:
        response = patch(web, "t*", max_jobs=1, **{name: bad})
        assert (response.status, response.json["error"]["parameter"]) == (400, name)
    for method, target, name in [
        ("GET", "tubes/a*b/settings", "tube"), ("GET", "tubes/a**/settings", "tube"),
        ("GET", f"tubes/{'a' * 200}*/settings", "tube"), ("GET", "tubes/t*", "tube"),
        ("POST", "tubes/t*/pause", "tube"), ("POST", "tubes/t*/jobs", "tube"),
        ("GET", "tubes/*/lanes", "tube"), ("GET", "tubes/default/lanes?limit=1001", "limit"),
        ("GET", "patterns?limit=0", "limit"), ("POST", f"tubes/t/jobs?lane={'x' * 201}", "lane"),
    ]:
        response = web.request(method, target)
        assert (response.status, response.json["error"]["parameter"]) == (400, name), target
    assert web.get("patterns").json["patterns"] == []
    assert web.get("server").json["totals"]["puts"] == 0


@pytest.mark.parametrize("lane, shown", [
    (b"a b%20+&\"\r\n", "a b%20+&\"\r\n"), ("é".encode() * 100, "é" * 100), (b"\xffx", "\ufffdx")],
    ids=["signs", "longest", "binary"])
def test_a_lane_is_any_bytes(web, lane, shown):
    assert web.post(f"tubes/t/jobs?lane={quote(lane)}", b"x").status == 201
    assert web.get("jobs/1").json["lane"] == shown
    assert [each["lane"] for each in web.get("tubes/t/lanes").json["lanes"]] == [shown]


def test_a_lane_comes_from_the_put_or_the_body_and_stays_in_the_history(web, client):
    patch(web, "t", lane_by="/tenant", history="1h")
    for query, body in [("", '{"tenant": 7}'), ("?lane=named", '{"tenant": 7}'),
                        ("?lane=", '{"tenant": "a"}'), ("", "not JSON")]:
        web.post(f"tubes/t/jobs{query}", body)
    lanes = ["7", "named", "a", None]
    assert [job["lane"] for job in web.get("tubes/t/jobs?state=ready").json["jobs"]] == lanes
    web.post("tubes/t/flush?state=all")
    assert [web.get(f"history/{job}").json["lane"] for job in (1, 2, 3, 4)] == lanes
    assert web.get(f"jobs/{web.post('history/2/rerun').json['id']}").json["lane"] == "named"


def test_lanes_are_listed_largest_first(web, client):
    assert web.get("tubes/t/lanes").refusal == (404, "not_found")
    patch(web, "t", lane_max_reserved=1)
    web.post("tubes/t/jobs")
    assert web.get("tubes/t/lanes").json == {"count": 0, "lanes": []}
    assert web.get("tubes/t").json["lanes"] is None
    for options in ["lane=small"] * 2 + ["lane=big"] * 3 + ["lane=big delay=600"]:
        client.put_with(b"x", f"tube=t {options}")
    client.job("reserve-job 4")
    lanes = [
        {"lane": "big", "jobs": 4, "ready": 2, "reserved": 1, "held_back": "lane_max_reserved"},
        {"lane": "small", "jobs": 2, "ready": 2, "reserved": 0, "held_back": None},
        {"lane": None, "jobs": 1, "ready": 1, "reserved": 0, "held_back": None}]
    assert web.get("tubes/t/lanes").json == {"count": 2, "lanes": lanes}
    assert web.get("tubes/t/lanes?limit=1").json == {"count": 2, "lanes": lanes[:1]}
    assert web.get("tubes/t").json["lanes"] == 2
    assert [line for line in web.get("/metrics").body.splitlines()
            if line.startswith(b"haricot_tube_lanes")] == [b'haricot_tube_lanes{tube="t"} 2']


@pytest.mark.parametrize("reason, value", [("rate", "1/h"), ("lane_max_reserved", 1),
                                           ("ordered", True)])
def test_a_tube_that_keeps_to_a_setting_is_held_back_but_needs_no_attention(web, client, reason,
                                                                            value):
    def standing():
        tube = web.get("tubes/default").json
        return tube["held_back"], tube["attention"]

    patch(web, "*", **{reason: value})
    client.put()
    client.put()
    client.reserve()
    assert standing() == (reason, [])
    assert web.get("tubes?attention=true").json["tubes"] == []
    web.post("tubes/default/pause")
    assert standing() == ("paused", ["held_back"])
    web.post("tubes/default/resume")
    patch(web, "default", **{reason: "none"})
    assert standing() == (None, [])


def test_a_retried_job_of_an_ordered_tube_has_a_place_behind_the_others(web, client):
    patch(web, "default", ordered=True)
    first, second = client.put_with(b"x", "state=buried"), client.put()
    web.post(f"jobs/{first}/retry")
    assert web.get(f"jobs/{second}").json["place"] is None
    assert web.get(f"jobs/{first}").json["place"] > second


def test_max_bytes_refuses_every_way_in(web, client):
    patch(web, "t*", max_bytes=10, history="1h")
    finished = dropped_job(client, "t", b"abc", b"boom")
    inside = client.put_with(b"12345678", "tube=t")
    outside = client.put_with(b"abc", "tube=other")
    for method, target, body in [
        ("POST", "tubes/t/jobs", b"abc"), ("POST", f"jobs/{outside}/move?to=t", None),
        ("PUT", f"jobs/{inside}/body", b"x" * 11), ("POST", f"history/{finished}/rerun", None),
    ]:
        response = web.request(method, target, body)
        assert response.refusal == (409, "over_limit"), target
        assert "max_bytes" in response.json["error"]["message"]
    for target in ("tubes/other/move?state=all&to=t", "tubes/t/rerun"):
        sweep = web.post(target).json
        assert (sweep["count"], sweep["stopped"]) == (0, "max-bytes")
    assert "full" not in web.get("tubes/t").json["attention"]
    assert web.post("tubes/t/jobs", b"ab").status == 201
    assert "full" in web.get("tubes/t").json["attention"]


def test_a_server_without_rules_reports_no_rights(web):
    assert web.get("server").json["rights"] is None
