"""Schedules, groups, expiry and kept keys in the JSON API. tests/http has what depends on time."""

from urllib.parse import quote

import pytest

from harness.rights import ADMIN, AT_SHOP, Caller, config, shop
from harness.waiting import wait_until
from harness.web import Web


@pytest.fixture(params=["alone", "through a follower"])
def anywhere(request):
    if request.param == "alone":
        return request.getfixturevalue("start_web")("--history", "1h")
    return Web(request.getfixturevalue("start_cluster")("--history", "1h", size=1).add())


def picked(document, names):
    return [document[name] for name in names.split()]


def test_a_schedule_is_added_changed_run_paused_and_removed(anywhere):
    web, body, path = anywhere, bytes(range(256)), "schedules/a%2Fb"
    query = f"cron={quote('0 12 29 feb *')}&tz=europe/paris&tube=t&pri=7&lane=a%20b&max-attempts=2"
    added = web.request("PUT", f"{path}?{query}", body)
    assert (added.status, added.json["change"]) == (201, "added")
    assert picked(added.json, "name cron tz every_ms last_at options") == [
        "a/b", "0 12 29 feb *", "Europe/Paris", None, None,
        {"pri": "7", "lane": "a b", "max_attempts": "2"}]
    assert [(each["at"][4:], each["local"][4:]) for each in added.json["next_times"]] == \
        [("-02-29T11:00:00.000Z", "-02-29T12:00:00+01:00")] * 3
    assert web.request("PUT", f"{path}?{query}", body).json["change"] == "unchanged"
    assert web.get(f"{path}/body").body == body

    assert web.post(f"{path}/pause").status == 204
    run = web.post(f"{path}/run")
    assert run.status == 201
    assert picked(web.get(f"jobs/{run.json['id']}").json, "tube pri lane") == ["t", 7, "a b"]
    changed = web.request("PUT", f"{path}?every=1000d", b"new")
    assert (changed.status, *picked(changed.json, "change tube paused next_at options")) == \
        (200, "changed", "default", True, None, {})
    assert web.post(f"{path}/resume").status == 204
    assert [each["paused"] for each in web.pages("schedules?limit=1", "schedules")] == [False]
    assert web.request("DELETE", path).status == 204
    assert web.get(path).refusal == (404, "not_found")


def test_groups_expiry_and_keys(anywhere):
    web, client = anywhere, anywhere.daemon.connect()
    for query in "group=g/1", "group=g/1&ttl=1h", "wait_for=g/1&group=~h":
        assert web.post(f"tubes/t/jobs?{query}", b"x").status == 201
    client.expect("delete 1", "DELETED")
    group = web.get("groups/g%2F1").json
    assert picked(group, "members ready done waiting") == [1, 1, 1, 1]
    assert [(job["id"], job["expires_at"] is not None) for job in group["jobs"]] == [(2, True)]
    assert picked(web.get("groups/~~h").json["jobs"][0], "state waiting wait_for") == \
        ["delayed", True, "g/1"]
    assert [each["name"] for each in web.pages("groups?limit=1", "groups")] == ["g/1", "~h"]
    web.post("tubes/t/flush?state=ready")
    wait_until(lambda: web.get("tubes/t/jobs?state=buried&cause=flushed").json["jobs"], "a burial")

    settings = '{"key_by": "/id", "key_ttl": "1h", "ttl": 0.001}'
    assert picked(web.request("PATCH", "tubes/k/settings", settings).json, "key_ttl ttl") == \
        [3600, 0.001]
    web.post("tubes/k/jobs", b"stale")
    wait_until(lambda: web.get("tubes/k/jobs?state=finished&outcome=expired").json["jobs"],
               "an expiry")
    job = web.post("tubes/k/jobs?ttl=0", b'{"id": "a"}').json["id"]
    assert web.post("tubes/k/jobs?ttl=0&on_duplicate=replace", b'{"id":"a"}').json == \
        {"id": job, "created": False, "replaced": True}
    web.request("DELETE", f"jobs/{job}")
    assert web.post("tubes/k/jobs", b'{"id": "a"}').json == {"id": job, "created": False}
    assert picked(web.get("tubes/k").json["totals"], "expired duplicates") == [1, 2]
    assert [picked(each, "id tube key") for each in web.pages("tubes/*/keys?limit=1", "keys")] == \
        [[job, "k", "a"]]
    assert web.request("DELETE", "tubes/k/keys?key=a").status == 204
    assert web.post("tubes/k/jobs", b'{"id": "a"}').status == 201


def test_a_tenant_sees_only_its_own_part(start_web, tmp_path):
    web = start_web(*config(tmp_path, ADMIN, shop("operate")))
    for tube in "bank-1", "shop-1":
        web.request("PUT", f"schedules/{tube}?every=1000d&tube={tube}")
        web.daemon.connect().ask(f"keep-key {tube} key=k ttl=1h")
        for group in tube, "both":
            web.post(f"tubes/{tube}/jobs?group={group}")
    tenant = Caller(web.daemon, AT_SHOP)
    assert [each["name"] for each in tenant.pages("schedules?limit=1", "schedules")] == ["shop-1"]
    assert [each["tube"] for each in tenant.pages("tubes/*/keys?limit=1", "keys")] == ["shop-1"]
    assert [picked(each, "name members done") for each in tenant.pages("groups?limit=1", "groups")
            ] == [["both", 1, None], ["shop-1", 1, 0]]
    assert [job["tube"] for job in tenant.get("groups/both").json["jobs"]] == ["shop-1"]
    assert tenant.get("groups/bank-1").refusal == (404, "not_found")
    for target in "bank-1?every=1d&tube=shop-1", "shop-1?every=1d&tube=bank-1", "shop-1?every=1d":
        response = tenant.request("PUT", f"schedules/{target}")
        assert response.refusal == (403, "forbidden"), target
    assert [each["tube"] for each in web.get("schedules").json["schedules"]] == ["bank-1", "shop-1"]
