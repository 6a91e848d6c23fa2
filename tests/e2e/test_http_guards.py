"""Who may use the HTTP port, and its limits."""

import email.utils
import socket
import ssl
import time

import pytest

from harness.daemon import refused_start
from harness.waiting import wait_until
from harness.web import HTTP, OPENAPI, Web, read_response

TOKEN = "0123456789abcdef-token"
ROUTES = [(method.upper(),
           path.format(tube="default", id=1, file="app.js", schedule="s", group="g"))
          for path, operations in OPENAPI["paths"].items()
          for method in operations if method != "parameters"]
CHANGES = [route for route in ROUTES if route[0] != "GET"]
PUT = b"POST /api/v1/tubes/t/jobs HTTP/1.1\r\nHost: localhost\r\n"


def test_the_token_guards_all_but_health_checks_and_the_page(start_web, tmp_path):
    (tmp_path / "token").write_bytes(f"\ufeff{TOKEN} \r\n".encode())
    web = start_web("--http-token-file", tmp_path / "token")
    assert [path for method, path in ROUTES if web.request(method, path).status != 401] == \
        ["/", "/assets/app.js", "/healthz", "/readyz"]
    for wrong in (TOKEN, f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer"):
        assert web.get("server", Authorization=wrong).refusal == (401, "unauthorized")
    assert web.get("server", Authorization=f"bearer  {TOKEN}").status == 200


def test_an_unsafe_or_useless_setting_stops_the_start(tmp_path):
    assert "--http-token-file" in refused_start("--http", "0.0.0.0:0")
    assert "--http-token-file" in refused_start("--http", "[::]:0", "--check-config")
    assert "No such file" in refused_start(*HTTP, "--http-token-file", tmp_path / "token")
    (tmp_path / "token").write_text("\n")
    assert "one word of 16" in refused_start(*HTTP, "--http-token-file", tmp_path / "token")
    assert "without a scheme" in refused_start(*HTTP, "--http-host", "https://queue.test")


def test_read_only_refuses_every_change(start_web):
    web = start_web("--http-read-only")
    assert {web.request(*route).refusal for route in CHANGES} == {(403, "read_only")}
    assert web.get("server").json["read_only"]


def test_another_page_cannot_use_it(start_web):
    web = start_web("--http-host", "Queue.test")
    assert {web.request(*route, Host="evil.test").refusal for route in ROUTES} == \
        {(403, "unknown_host")}
    for host in ("queue.TEST.:443", "localhost", "[::1]:80"):
        assert web.get("server", Host=host).status == 200
    for headers in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"},
                    {"Sec_Fetch_Site": "same-site"}):
        assert {web.request(*route, **headers).refusal for route in CHANGES} == \
            {(403, "foreign_origin")}
    assert web.post("tubes/t/jobs", Origin=web.url).status == 201
    assert web.get("jobs/1/retry").refusal == (405, "method_not_allowed")
    assert "default-src 'none'" in web.get("/").headers["Content-Security-Policy"]


def test_the_host_of_a_whole_url_is_the_one_that_counts(web):
    def get(url, host="localhost"):
        return read_response(web.dial(f"GET {url} HTTP/1.1\r\nHost: {host}\r\n\r\n".encode()))

    assert get(f"{web.url}/api/v1/tubes?limit=1").json["tubes"][0]["name"] == "default"
    assert get("HTTPS://[::1]/healthz", host="other.test").body == b"ok\n"
    assert get("http://localhost").body == get("http://localhost?a").body == get("/").body
    assert get("http://evil.test/api/v1/server").refusal == (403, "unknown_host")
    for url in ("http://localhost@evil.test/", "http:///healthz", "ftp://localhost/", "http://"):
        assert get(url).refusal == (400, "bad_request")
    foreign = web.dial(b"POST http://localhost/api/v1/tubes/t/jobs HTTP/1.1\r\nHost: evil.test\r\n"
                       b"Origin: http://evil.test\r\n\r\n")
    assert read_response(foreign).refusal == (403, "foreign_origin")


def test_a_query_may_have_what_clients_leave_unencoded(web):
    assert web.get("/healthz?a[]=1").status == 200
    odd = 'GET /readyz?a={"é"|^`\\<>} HTTP/1.0\r\n\r\n'
    assert read_response(web.dial(odd.encode())).status == 200
    assert "'a[]'" in web.get("server?a[]=1").json["error"]["message"]
    web.post("tubes/t/jobs?key=user[7]")
    assert web.get("jobs/1").json["key"] == "user[7]"


def test_every_response_has_the_date(web):
    malformed = read_response(web.dial(b"?\r\n\r\n"))
    for response in (web.get("/healthz"), web.get("nothing"), malformed):
        date = email.utils.parsedate_to_datetime(response.headers["Date"])
        assert response.headers["Date"] == email.utils.format_datetime(date, usegmt=True)
        assert abs(date.timestamp() - time.time()) < 60


def test_allow_applies(start_web):
    web = start_web("--allow", "127.0.0.2")
    with pytest.raises(ConnectionError):
        web.get("/healthz")


def test_https(start, certificates):
    daemon = start("--http", "tls:127.0.0.1:0", "--tls-cert", certificates.server.cert,
                   "--tls-key", certificates.server.key)
    web = Web(daemon, ssl.create_default_context(cafile=certificates.ca))
    web.post("tubes/t/jobs", b"x" * 60000)
    assert web.get("jobs/1/body").body == b"x" * 60000


def test_oversized_and_malformed_requests(web):
    chunked = PUT + b"Transfer-Encoding: chunked\r\n\r\n"
    for request, status in [
        (PUT + b"X: " + b"x" * 17000 + b"\r\n\r\n", 431),
        (b"GET /" + b"x" * 17000, 431),
        (chunked + b"1;" + b"x" * 40000, 431),
        (PUT + b"Content-Length: 65536\r\n\r\n", 413),
        (chunked + b"10000\r\n", 413),
        (PUT + b"Transfer-Encoding: gzip\r\n\r\n", 400),
        (PUT + b"Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n", 400),
        (b"GET / HTTP/1.1\r\n\r\n", 400),
        (b"put 0 0 60 5\r\nhello\r\n", 400),
    ]:
        assert read_response(web.dial(request)).status == status, request[:90]
    assert web.get("server").json["totals"]["puts"] == 0


def test_the_ways_that_clients_send(web):
    peer = web.dial(PUT + b"Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n")
    assert peer.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    peer.sendall(b"2\r\nab\r\n1\r\nc\r\n0\r\n\r\nHEAD /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n"
                 b"\r\nGET /api/v1/jobs/1/body HTTP/1.0\r\n\r\n")
    answers = peer.makefile("rb").read()
    assert answers.count(b"HTTP/1.") == 3 and b"# HELP" not in answers
    assert answers.endswith(b"\r\n\r\nabc")


def test_an_old_client_is_not_told_to_continue(web):
    client = web.daemon.connect()
    before = client.stats()["current-memory"]
    peer = web.dial(b"POST /api/v1/tubes/t/jobs HTTP/1.0\r\n"
                    b"Expect: 100-continue\r\nContent-Length: 60000\r\n\r\n")
    wait_until(lambda: client.stats()["current-memory"] > before + 50000, "the head to be read")
    peer.sendall(bytes(60000))
    assert peer.makefile("rb").readline().split()[1] == b"201"


def test_an_upload_counts_toward_max_memory_until_it_is_given_up(start_web):
    web = start_web("-z", "4M", "--max-memory", "5M")
    head = PUT + b"Expect: 100-continue\r\nContent-Length: 3000000\r\n\r\n"
    first = web.dial(head)
    assert first.recv(100).startswith(b"HTTP/1.1 100")
    assert read_response(web.dial(head)).refusal == (503, "out_of_memory")
    first.close()
    client = web.daemon.connect()
    wait_until(lambda: client.stats()["current-memory"] < 1 << 20, "the memory to be given back")


def test_a_slow_download_outlasts_its_job_and_does_not_delay_a_stop(start_web):
    web = start_web("-z", "16M")
    body = bytes(range(256)) * 60000
    web.post("tubes/t/jobs", body)
    slow, stuck = [web.dial(b"GET /api/v1/jobs/1/body HTTP/1.0\r\n\r\n") for _ in range(2)]
    assert slow.recv(1, socket.MSG_PEEK) == stuck.recv(1) == b"H"
    assert web.request("DELETE", "jobs/1").status == 204
    assert read_response(slow).body == body
    web.daemon.stop()


def test_idle_connections_make_way_and_slow_ones_time_out(web):
    idle = [web.dial() for _ in range(128)]
    assert read_response(web.dial(b"GET /healthz HTTP/1.0\r\n\r\n")).status == 200
    assert idle[0].recv(1) == b""
    slow = []
    for _ in range(128):
        slow.append(web.dial(PUT + b"Expect: 100-continue\r\nContent-Length: 9\r\n\r\n"))
        assert slow[-1].recv(100).startswith(b"HTTP/1.1 100")
    assert read_response(web.dial()).refusal == (503, "too_many_connections")
    assert read_response(slow[0]).refusal == (408, "timeout")
