"""The JSON API does what the text protocol does, as safely, and as the OpenAPI file says."""

import re

import pytest

from harness.bulk import bury_all, distinct_bodies, job_count, put_all
from harness.programs import ROOT
from harness.web import OPENAPI, Web, failed_job


def test_the_openapi_file_and_the_manual_have_the_routes(web):
    served = {(route["method"], route["path"]): route["parameters"]
              for route in web.get("/api/v1").json["routes"]}
    assert served == {
        (method.upper(), path): [each["name"] for each in operation.get("parameters", [])]
        for path, operations in OPENAPI["paths"].items()
        for method, operation in operations.items() if method != "parameters"}
    manual = re.findall(r"^\| `([A-Z]+) (\S+)`", (ROOT / "docs/http-api.md").read_text(), re.M)
    assert {(method, f"/api/v1{path}") for method, path in manual} == \
        {route for route in served if route[1].startswith("/api/v1/")}


def schemas_in(node):
    if isinstance(node, dict):
        yield node
        node = node.values()
    if not isinstance(node, (str, int)):
        for item in node:
            yield from schemas_in(item)


def test_the_openapi_file_marks_every_integer_that_can_pass_31_bits():
    integers = [schema for schema in schemas_in(OPENAPI) if "integer" in schema.get("type", "")]
    assert len(integers) > 30
    assert [schema for schema in integers
            if schema.get("format") != "int64" and schema.get("maximum", 2**31) >= 2**31] == []


@pytest.mark.parametrize("body", [b"", b"x\r\ndelete 1\r\n", bytes(range(256)) * 1000],
                         ids=["empty", "commands", "large"])
def test_a_body_is_any_bytes(start_web, body):
    web = start_web("-z", "1M")
    assert web.post("tubes/a%2Fb+c/jobs?pri=7&TTR=1.5&max-attempts=3&key=k+1", body).status == 201
    assert web.post("tubes/a%2Fb+c/jobs?key=k+1", b"twin").json == {"id": 1, "created": False}
    assert web.daemon.connect().job("peek 1").body == body
    job = web.get("jobs/1").json
    assert [job[key] for key in ("tube", "pri", "ttr_ms", "max_attempts", "key", "bytes")] == \
        ["a/b+c", 7, 1500, 3, "k+1", len(body)]
    download = web.get("jobs/1/body")
    assert download.body == body
    assert download.headers["Content-Disposition"].startswith("attachment")
    assert web.get("jobs/1/body?limit=5").body == body[:5]


def test_a_failed_job_is_read_retried_and_deleted(web):
    client = web.daemon.connect()
    failed_job(client, "mail", b"body", b"bad \xff\n")
    failure = web.get("jobs/1").json["failure"]
    assert (failure["cause"], failure["error_preview"]) == ("failed", "bad \ufffd\n")
    assert web.get("jobs/1/error").body == b"bad \xff\n"
    assert web.post("jobs/1/retry").status == 204
    assert web.post("jobs/1/retry").refusal == (409, "wrong_state")
    client.job("reserve-job 1")
    assert web.get("jobs/1").json["worker"] == "%s:%d" % client.socket.getsockname()
    assert web.request("DELETE", "jobs/1").refusal == (409, "wrong_state")
    client.expect("return 1", "RETURNED")
    assert web.request("DELETE", "jobs/1").status == 204
    assert web.request("DELETE", "jobs/1").refusal == (404, "not_found")


def test_settings_and_pauses(web):
    client = web.daemon.connect()
    web.request("PATCH", "tubes/~../settings", '{"max_attempts": 5.0, "backoff": "linear:2"}')
    settings = web.request("PATCH", "tubes/~../settings", '{"backoff": null, "max_jobs": 0}').json
    assert [settings[key] for key in ("max_attempts", "backoff", "max_jobs")] == [5, None, 0]
    assert web.post("tubes/~../jobs").refusal == (409, "over_limit")
    web.post("tubes/~../pause?seconds=900")
    assert client.stats_tube("..")["pause"] == 900
    web.post("tubes/~../resume")
    assert web.get("tubes/~..").json["pause_left_ms"] is None


# tests/http has the bad input that needs no parser of HTTP.
def test_bad_input_is_named_and_changes_nothing(web):
    client = web.daemon.connect()
    client.put()
    for method, target, body, cause in [
        ("POST", "tubes/default/flush?state=all", '{"older_than": 9}', "no body"),
        ("POST", "tubes/default/jobs?key=a%20tube=b", "x", "no spaces"),
        ("POST", "tubes/default/jobs?pri=1%0D%0Aquit", "x", "bad pri"),
        ("POST", "tubes/a%0Ab%ff/jobs", "x", "bad tube"),
        ("GET", "jobs/%zz", None, "percent-encoded"),
    ]:
        response = web.request(method, target, body)
        assert response.refusal == (400, "bad_request")
        assert cause in response.json["error"]["message"]
    assert job_count(client) == 1


def test_the_server_and_a_page_of_tubes_fit_the_openapi_file(web):
    web.post("tubes/t/jobs", b"x")
    assert web.get("server").json["jobs"]["ready"] == 1
    assert [tube["name"] for tube in web.pages("tubes?limit=1", "tubes")] == ["default", "t"]


def test_long_lists_kicks_and_flushes(start_web, binlog):
    web = start_web("-b", binlog, "-s", 4096)
    client = web.daemon.connect()
    ids = [*put_all(client, distinct_bodies(1300, 20))]
    bury_all(client, ids[:99:-1])
    listed = web.pages("tubes/default/jobs?state=ready&limit=70", "jobs")
    assert [job["id"] for job in listed] == ids[:100]
    assert web.post("tubes/default/kick?state=buried&limit=1100").json == {"count": 1100}
    assert web.post("tubes/default/flush?state=all&older_than=900").json == {"count": 0}
    assert web.post("tubes/default/flush?state=ready").json == {"count": 1200}
    assert job_count(web.daemon.crash_and_restart()) == 100


def test_an_answer_waits_for_the_sync(start_web, binlog, tmp_path):
    trace = tmp_path / "trace"
    web = start_web("-b", binlog, "-f0", wrapper=[
        "env", "ASAN_OPTIONS=detect_leaks=0", "strace", "-D", "-f", "-y", "-s", "256", "-o", trace,
        "-e", "trace=pwrite64,fdatasync,sendto,sendmsg", "-e", "inject=fdatasync:delay_enter=50ms"])
    assert web.post("tubes/t/jobs", b"precious").status == 201
    web.get("/healthz")
    between = re.search(r"precious(.*)201 Created", trace.read_text(), re.DOTALL)[1]
    assert re.search(r"fdatasync.*= 0", between)
    web.daemon.crash_and_restart()
    assert Web(web.daemon).get("jobs/1/body").body == b"precious"
