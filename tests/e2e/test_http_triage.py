"""The API's routes for history, search, repairs, connections and trends. Each answer is held
against the OpenAPI file."""

import json
from urllib.parse import quote

import pytest

from harness.failures import dropped_job, laravel_body
from harness.waiting import wait_until
from harness.web import failed_job


@pytest.fixture
def web(start_web):
    return start_web("--history", "1h")


def ids(web, query, tube="*"):
    return [job["id"] for job in web.pages(f"tubes/{tube}/jobs?{query}&limit=2", "jobs")]


def fail_both_ways(client):
    """Jobs 1 and 2 are buried, and 3 to 5 are in the history. The odd ones are customer 7's."""
    failed_job(client, "mail", laravel_body("Mail", 7), b"no route to 10.0.0.1\ntrace")
    failed_job(client, "sms", laravel_body("Sms", 8), b"no route to 10.0.0.2\ntrace")
    dropped_job(client, "mail", laravel_body("Mail", 7, "Zoë"), b"no route to 10.0.0.3\ntrace")
    dropped_job(client, "mail", laravel_body("Mail", 8), b"card declined")
    dropped_job(client, "mail", laravel_body("Bill", 7), b"card declined")


def test_a_finished_job_is_read_and_put_again(web):
    client = web.daemon.connect()
    job = client.put_with(b"\xffbody", "tube=mail key=k pri=3 max-attempts=9")
    client.job(f"reserve-job {job}")
    assert web.post(f"jobs/{job}/report", b"boom\nline two").status == 204
    held = web.get(f"jobs/{job}").json
    assert (held["error_bytes"], held["last_attempts"][0]["ending"]) == (13, "running")
    client.expect(f"delete {job}", "DELETED")

    assert web.get(f"jobs/{job}").refusal == (404, "not_found")
    finished = web.get(f"history/{job}").json
    assert (finished["outcome"], finished["rerun_as"]) == ("failed", None)
    assert [(each["ending"], each["error"]) for each in finished["last_attempts"]] == \
        [("failed", "boom\nline two")]
    assert web.get(f"history/{job}/body").body == b"\xffbody"
    assert web.get(f"history/{job}/body?limit=2").body == b"\xffb"
    assert web.get(f"history/{job}/error").body == b"boom\nline two"

    again = web.post(f"history/{job}/rerun")
    assert (again.status, again.json) == (201, {"id": 2, "created": True})
    assert web.get(f"history/{job}").json["rerun_as"] == 2
    assert [web.get("jobs/2").json[key] for key in ("tube", "key", "pri")] == ["mail", "k", 3]
    assert web.post(f"history/{job}/rerun").json == {"id": 2, "created": False}
    assert web.post("history/2/rerun").refusal == (404, "not_found")
    assert web.post("jobs/99/report", b"late").refusal == (404, "not_found")


def test_a_report_can_say_that_the_job_was_put_again(web):
    client = web.daemon.connect()
    client.put()
    client.reserve()
    web.post("jobs/1/report?retried=true&tube=default", b"once more")
    client.expect("delete 1", "DELETED")
    assert web.get("history/1").json["outcome"] == "retried"
    assert ids(web, "state=failures") == []


def test_a_body_that_the_history_has_not_kept(start_web):
    web = start_web("--history", "1h", "-z", "2M")
    dropped_job(web.daemon.connect(), "big", b"x" * 1_500_000, b"boom")
    assert web.get("history/1").json["body_lost"]
    assert web.get("history/1/body").refusal == (500, "body_lost")
    assert web.post("history/1/rerun").refusal == (500, "body_lost")
    assert web.post("tubes/big/rerun").json["no_body"] == 1


def test_filters_find_live_and_finished_jobs(web):
    fail_both_ways(web.daemon.connect())
    assert ids(web, "state=failures") == [1, 2, 5, 4, 3]
    assert ids(web, "state=failures", tube="sms") == [2]
    assert ids(web, "state=live") == [1, 2]
    assert ids(web, f"state=finished&contains={quote('Zoë')}") == [3]
    assert ids(web, "state=finished&outcome=done") == []
    assert ids(web, "state=failures&error=card%20declined") == [5, 4]
    assert ids(web, "state=failures&label=App%5CJobs%5CMail&cause=failed") == [1, 4, 3]
    assert ids(web, "state=failures&where=/data/customer=7&where=/data/name=Ada") == [1, 5]
    assert ids(web, "state=failures&older_than=1h") == []
    assert web.get("tubes/unknown/jobs?state=ready").refusal == (404, "not_found")
    assert ids(web, "state=finished", tube="unknown") == []


def test_counts_by_group_lead_back_to_their_jobs(web):
    fail_both_ways(web.daemon.connect())
    count = web.get("tubes/*/count?state=failures&group_by=error").json
    assert (count["count"], count["finished"]) == (5, 3)
    groups = [(each["key"], each["count"], each["finished"], each["id"])
              for each in count["groups"]]
    assert groups == [("no route to #", 3, 1, 3), ("card declined", 2, 2, 5)]
    assert ids(web, f"state=failures&reason={quote(count['groups'][0]['key'])}") == [1, 2, 3]
    largest = web.get("tubes/mail/count?state=failures&group_by=/data/customer&limit=1").json
    assert ([each["key"] for each in largest["groups"]], largest["ungrouped"]) == (["7"], 1)


def test_both_kinds_of_failure_are_retried_by_filter_and_only_once(web):
    client = web.daemon.connect()
    fail_both_ways(client)
    mark = web.get("tubes/*/count?state=failures").json["mark"]
    late = dropped_job(client, "mail", laravel_body("Mail", 7), b"late")
    terms = f"where=/data/customer=7&mark={mark}"
    assert web.post(f"tubes/*/kick?state=buried&{terms}").json == {"count": 1}
    assert web.post(f"tubes/*/rerun?{terms}").json == \
        {"count": 2, "stopped": None, "no_body": 0, "key_taken": 0, "jobs": []}
    assert web.post(f"tubes/*/rerun?{terms}").json["count"] == 0
    assert ids(web, "state=failures") == [2, late, 4]
    assert ids(web, "state=finished&rerun=true") == [5, 3]
    assert web.post("tubes/*/flush?state=ready&contains=Bill&limit=5").json == {"count": 1}


def test_jobs_are_moved_and_given_a_priority(web):
    client = web.daemon.connect()
    for key in "abc":
        client.put_with(key.encode(), f"tube=old key={key}")
    client.put_with(b"twin", "tube=new key=b")
    assert web.post("tubes/old/set?state=all&pri=5&contains=a").json["count"] == 1
    assert web.post("jobs/3/set?pri=6&state=ready").status == 204
    assert web.post("jobs/3/move?to=new").status == 204
    assert web.post("jobs/2/move?to=new").refusal == (409, "key_taken")
    assert web.post("tubes/old/move?state=ready&to=new").json == \
        {"count": 1, "stopped": None, "no_body": 0, "key_taken": 1, "jobs": [{"id": 2, "key": "b"}]}
    assert [(job["id"], job["pri"]) for job in web.pages("tubes/new/jobs?state=all", "jobs")] == \
        [(1, 5), (3, 6), (4, 1024)]
    web.request("PATCH", "tubes/full/settings", '{"max_jobs": 1}')
    stopped = web.post("tubes/new/move?state=all&to=full").json
    assert (stopped["count"], stopped["stopped"]) == (1, "max-jobs")


def test_a_body_is_replaced_and_a_held_job_is_taken(web):
    worker = web.daemon.connect()
    job = worker.put(b"old")
    assert web.request("PUT", f"jobs/{job}/body?state=ready", b"new\r\n\xff").status == 204
    assert web.post(f"jobs/{job}/release").refusal == (409, "wrong_state")
    assert worker.reserve() == (job, b"new\r\n\xff")
    assert web.request("PUT", f"jobs/{job}/body", b"x").refusal == (409, "wrong_state")
    assert web.post(f"jobs/{job}/release").status == 204
    worker.reserve()
    assert web.request("DELETE", f"jobs/{job}?force=true&state=reserved").status == 204
    assert web.get(f"history/{job}").json["last_attempts"][0]["ending"] == "taken"


def test_connections_are_listed_and_closed(web):
    producer, worker = web.daemon.connect(), web.daemon.connect()
    job = producer.put()
    worker.expect("watch mail", "WATCHING 2")
    worker.reserve()
    assert [each["producer"] for each in web.pages("connections?limit=1", "connections")] == \
        [True, False]
    [listed] = web.get("connections?workers=true").json["connections"]
    assert (listed["address"], sorted(listed["watched"]), listed["held"]) == \
        ("%s:%d" % worker.socket.getsockname(), ["default", "mail"], [job])
    assert web.request("DELETE", f"connections/{listed['id']}").status == 204
    assert worker.read_to_end() == b""
    assert producer.stats_job(job)["state"] == "ready"
    assert web.request("DELETE", f"connections/{listed['id']}").refusal == (404, "not_found")


def test_tubes_say_why_they_need_attention(web):
    client = web.daemon.connect()
    client.put()
    dropped_job(web.daemon.connect(), "mail", b"x", b"boom")
    web.request("PATCH", "tubes/calm/settings", '{"jitter": 1}')
    web.request("PATCH", "tubes/full/settings", '{"max_jobs": 0}')
    web.post("tubes/default/pause")
    assert [(tube["name"], tube["held_back"], tube["attention"])
            for tube in web.pages("tubes?attention=true", "tubes")] == [
        ("default", "paused", ["held_back"]), ("full", None, ["full"]),
        ("mail", None, ["failed_jobs"])]
    server = web.get("server").json
    assert [server[f"history_{key}"] for key in ("ms", "jobs", "failures")] == [3600000, 1, 1]


def test_the_new_settings_are_there_only_while_set(web):
    def patch(**settings):
        answer = web.request("PATCH", "tubes/t/settings", json.dumps(settings)).json
        return {key: value for key, value in answer.items() if value is not None}, len(answer)

    assert patch(history="10m", reset_on_kick=True) == ({"history": 600, "reset_on_kick": True}, 7)
    assert patch(history=None, reset_on_kick=None) == ({}, 5)


def test_a_trend_has_what_happened(web):
    assert web.get("server/trend?span=day").json["end_at"] is None
    fail_both_ways(web.daemon.connect())
    wait_until(lambda: web.get("server/trend").json["buried"][-1:] == [2], "a sample")
    server, tube = web.get("server/trend").json, web.get("tubes/mail/trend").json
    assert (server["step_ms"], sum(server["puts"]), sum(server["failures"])) == (5000, 5, 5)
    assert (sum(tube["puts"]), sum(tube["deletes"]), tube["buried"][-1]) == (4, 3, 1)


def test_a_bad_value_names_its_parameter(web):
    web.post("tubes/t/jobs", b"x")
    for method, target, parameter in [
        ("GET", "tubes/*/jobs?state=live&where=customer", "where"),
        ("GET", f"tubes/*/jobs?state=live&contains={'x' * 257}", "contains"),
        ("GET", "tubes/*/count?state=live&group_by=colour", "group_by"),
        ("GET", "server/trend?span=week", "span"),
        ("POST", "tubes/t/move?state=all", "to"),
        ("POST", "tubes/t/set?state=all&pri=high", "pri"),
        ("POST", "tubes/*/jobs", "tube"),
        ("DELETE", "jobs/1?force=please", "force"),
    ]:
        error = web.request(method, target).json["error"]
        assert (error["code"], error["parameter"]) == ("bad_request", parameter)
        assert error["expected"] in error["message"]
