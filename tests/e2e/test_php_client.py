"""The client class of client/php."""

import socket

import pytest

from harness.php_package import PhpClient, Thrown
from harness.ports import Ports, reserve_port
from harness.stand_ins import StandIn, relay
from harness.web import failed_job

# With a byte that is not UTF-8.
AWKWARD = 'Zoë "a\\b" 100%41 \0\udcff\t\r\nflush-tube mail all\r\n'


@pytest.fixture
def daemon(start):
    return start("--history", "1h")


@pytest.fixture
def connect(spawn, tmp_path):
    return lambda address, **options: PhpClient(spawn, tmp_path, address, **options)


@pytest.fixture
def php(connect, daemon):
    return connect(daemon.address)


def ids(page):
    return [job["id"] for job in page["items"]]


def test_a_job_from_its_put_to_its_burial(php, client):
    options = {"priority": 7, "ttr": 90.5, "key": "order-7", "rule": {"maxAttempts": 2}}
    assert php.put("mail", AWKWARD, **options) == {"id": 1, "created": True, "replaced": False}
    assert php.put("mail", "", **options) == {"id": 1, "created": False, "replaced": False}
    job = client.stats_job(1)
    assert (job["pri"], job["ttr-ms"], job["max-attempts"]) == (7, 90500, 2)

    client.put(b"in default")
    assert php.reserve(["mail"]) == {"id": 1, "body": AWKWARD}
    assert (php.touch(1), php.returnJob(1), php.returnJob(1)) == (True, True, False)
    php.reserve(["mail"])
    assert php.fail(1, "first", {"backoff": "linear:30"}) == {"buried": False, "retryInSeconds": 30}
    assert (php.reserve(["mail"]), php.fail(1, "not held"), php.kickJob(1)) == (None, None, True)
    php.reserve(["other", "mail"])
    assert php.fail(1, AWKWARD)["buried"]

    job = php.showJob(1)
    assert (job["state"], job["error"], job["stats"]["key"]) == ("buried", AWKWARD, "order-7")
    assert [attempt["error"] for attempt in job["lastAttempts"][-2:]] == ["first", AWKWARD]
    assert (php.peek(1), php.peekError(1), php.peek(9), php.showJob(9)) == (
        AWKWARD, AWKWARD, None, None)


def test_finished_jobs_are_shown_and_run_again(php):
    for body in "first", "second":
        job = php.put("007", body)["id"]
        php.reserve(["007"])
        assert php.report(job, "Error: no", tube="007") and php.delete(job)
    job = php.showJob(1)
    assert (job["tube"], job["state"], job["outcome"]) == ("007", "finished", "failed")
    assert (php.peek(1), php.peekFinished(1), php.report(9, "")) == (None, "first", False)
    assert (php.rerunJob(1), php.rerunJob(9)) == (
        {"id": 3, "created": True, "replaced": False}, None)
    assert ids(php.findJobs("*", "finished", {"outcome": "failed", "rerun": False})) == [2]
    assert (php.rerunJobs("*")["count"], php.peek(4)) == (1, "second")


def test_finding_and_counting(php, client):
    for number in range(5):
        failed_job(client, "mail", b'{"to/cc": "Ann %d", "n": %d}' % (number % 2, number),
                   b"Error: no user %d\ntrace" % number)
    first = php.findJobs("mail", "buried", {"where": {"/to~1cc": "Ann 0"}}, limit=2)
    last = php.findJobs("mail", "buried", {"where": {"/to~1cc": "Ann 0"}}, after=first["next"])
    assert (ids(first), ids(last), last["next"]) == ([1, 3], [5], None)
    assert last["items"][0]["error"] == "Error: no user 4"
    assert ids(php.findJobs("*", "live", {"where": {"/to~1cc": "Ann 1", "/n": 3}})) == [4]
    assert ids(php.findJobs("*", "failures", {"error": "user 2", "cause": "failed"})) == [3]
    assert (ids(php.listJobs("mail", "buried", limit=2)), php.listJobs("no", "ready")) == (
        [1, 2], None)

    (group,) = php.countJobs("*", "failures", groupBy="error")["groups"]
    assert (group["key"], group["count"], group["latestTube"]) == ("Error: no user #", 5, "mail")
    assert php.countJobs("*", "failures", {"reason": group["key"]})["count"] == 5
    count = php.countJobs("mail", "all", groupBy="/to~1cc", limit=1)
    assert (count["count"], count["ungrouped"], count["groups"][0]["key"]) == (5, 2, "Ann 0")


def test_changing_one_job(php, client):
    php.put("mail", "old", key="k")
    php.put("taken", "other", key="k")
    assert php.editJob(1, AWKWARD) and php.setJob(1, 3) and php.moveJob(1, "slow")
    job = client.stats_job(1)
    assert (job["tube"], job["pri"], php.peek(1)) == ("slow", 3, AWKWARD)
    with pytest.raises(Thrown, match="Refused: .* EXISTS 2"):
        php.moveJob(1, "taken")
    client.job("reserve-job 1")
    assert (php.editJob(1, ""), php.forceRelease(1), php.forceRelease(1)) == (False, True, False)
    client.job("reserve-job 1")
    assert (php.delete(1), php.forceDelete(1), php.peek(1)) == (False, True, None)


def test_changing_many_jobs(php):
    for body in "a1", "a2", "b":
        php.put("mail", body, delay=600, key=body)
    php.put("slow", "other", key="a2")
    assert php.setJobs("mail", "delayed", 5, {"contains": "a"})["count"] == 2
    assert php.moveJobs("mail", "all", "slow", {"contains": "a"}) == {
        "count": 1, "stopped": "", "noBody": 0, "keyTaken": 1, "keyTakenIds": [2]}
    assert (php.kickJobs("*", "delayed", limit=2), php.kickJobs("no", "buried")) == (2, 0)
    mark = php.mark()
    php.put("mail", "later")
    assert php.flushJobs("*", "all", {"olderThan": 600}) == 0
    assert php.flushJobs("*", "all", {"mark": mark}) == 4


def test_settings_and_switches(php, client):
    php.configureTube("mail", {"max-attempts": 5, "history": "1m", "reset-on-kick": True})
    php.configureTube("mail", {"max-attempts": None})
    assert php.statsTube("mail") == client.stats_tube("mail")
    assert [php.statsTube("mail")[key] for key in ("max-attempts", "history", "reset-on-kick")] \
        == ["default", 60, True]
    php.pauseAll(600)
    php.drain(True)
    assert (php.stats()["pause-all"], php.statsTube("no")) == (600, None)
    with pytest.raises(Thrown, match="Refused: .* DRAINING"):
        php.put("mail", "job")
    php.drain(False)
    with pytest.raises(Thrown, match="Refused: .* JOB_TOO_BIG"):
        php.put("mail", "x" * 1_000_000)
    assert php.put("mail", "job")["id"] == 1


def test_lanes(php):
    php.configureTube("mail", {"lane-by": "/t", "ordered": True})
    for lane in AWKWARD, AWKWARD, "007", "", None:
        php.put("mail", '{"t": true}' if lane == "" else "", lane=lane)
    assert [php.showJob(job)["lane"] for job in range(2, 6)] == [AWKWARD, "007", "true", ""]
    php.reserve(["mail"])
    assert php.listLanes("mail", limit=1) == {"count": 3, "largest": [
        {"name": AWKWARD, "jobs": 2, "ready": 1, "reserved": 1, "heldBack": "ordered"}]}
    assert php.listLanes("no") is None
    php.delete(1)
    assert php.findJobs("mail", "finished")["items"][0]["lane"] == AWKWARD
    with pytest.raises(Thrown, match="Refused: .* BAD_FORMAT"):
        php.put("mail", "", lane="x" * 201)


def test_patterns(php):
    php.configureTube("*", {"rate": "10/s", "lane-by": "/a=b"})
    php.configureTube("t-*", {"rate": "none"})
    assert php.showSettings("t-1") == {"rate": {"value": "none", "from": "t-*"},
                                       "lane-by": {"value": "/a=b", "from": "*"}}
    first = php.listPatterns(limit=1)
    assert first["items"] + php.listPatterns(after=first["next"])["items"] == [
        {"name": "*", "settings": {"rate": "10/s", "lane-by": "/a=b"}},
        {"name": "t-*", "settings": {"rate": "none"}}]


def test_a_refusal_for_want_of_a_right_costs_no_held_job(connect, start, tmp_path):
    config = tmp_path / "haricot.toml"
    config.write_text('[[access]]\nname = "shop"\ntubes = ["shop-*"]\nmay = ["put", "work"]\n')
    php = connect(start("--config", config).address)
    held = php.put("shop-a", "held")["id"]
    php.reserve(["shop-a"])
    php.put("shop-b", "not asked for")
    for method, *arguments in [("put", "other", "drain on\r\n"), ("editJob", 2, "drain on\r\n"),
                               ("findJobs", "*", "all"), ("drain", True)]:
        with pytest.raises(Thrown, match="Refused: .* FORBIDDEN: its access rules do not give"):
            getattr(php, method)(*arguments)
    with pytest.raises(Thrown, match="Refused: .* BAD_FORMAT"):
        php.reserve(["shop-b", "other"])
    assert (php.reserve(["shop-a"]), php.touch(held)) == (None, True)


def test_a_watch_that_is_refused_costs_no_held_job(php):
    php.put("a", "held")
    php.reserve(["a"])
    php.put("b", "not asked for")
    with pytest.raises(Thrown, match="Refused: .* BAD_FORMAT"):
        php.reserve(["b", "b@d"])
    assert (php.reserve(["a"]), php.touch(1)) == (None, True)


def test_connections_are_listed_and_closed(php, client):
    client.put()
    client.reserve()
    first = php.listConnections(limit=1)
    (worker,), (own,) = first["items"], php.listConnections(after=first["next"])["items"]
    assert (worker["isWorker"], worker["watched"], worker["held"]) == (True, ["default"], [1])
    assert (worker["isSelf"], own["isSelf"], own["held"]) == (False, True, [])
    assert php.closeConnection(worker["id"]) and client.read_to_end() == b""


def test_backup_and_restore(php, connect, start, tmp_path):
    for _ in range(10):
        php.put("mail", "x" * 60_000)
    file = tmp_path / "backup"
    assert php.backup([str(file), "w"]) == file.stat().st_size
    other = connect(start().address)
    with pytest.raises(Thrown, match="REFUSED not-a-backup"):
        other.restore([__file__, "r"])
    other.abandonRestore()
    assert (other.restore([str(file), "r"]), other.peek(10)) == (10, "x" * 60_000)


def test_a_cluster(connect, start_cluster):
    php = connect(start_cluster(size=1).leader().address)
    cluster = php.statsCluster()
    assert [(node["name"], node["role"]) for node in cluster["nodes"]] == [
        (cluster["leader"], "leader")]
    assert len(php.statsEtcd()) == 1
    with pytest.raises(Thrown, match="NO_SUCCESSOR"):
        php.stepDown()


@pytest.mark.parametrize("text", [AWKWARD, "a limit=1", "%20"])
def test_a_filters_text_is_only_text(php, text):
    php.put("mail", f"<{text}>")
    php.put("mail", "a b")
    assert ids(php.findJobs("mail", "ready", {"contains": text})) == [1]
    for other in {"error": text}, {"label": text}, {"reason": text}, {"where": {"/a": text}}:
        assert php.flushJobs("mail", "all", other) == 0
    assert php.stats()["current-jobs-ready"] == 2


def test_a_value_that_is_not_one_word_is_never_sent(php, client):
    for text in "a\r\ndrain on", "a\ndrain on", "a\n", "a limit=1", "a\tb", "a\0", "", "a" * 1024:
        for method, *arguments in [
            ("put", text, "job"), ("put", "mail", "job", None, None, None, text),
            ("fail", 1, "", {"backoff": text}), ("report", 1, "", text), ("moveJob", 1, text),
            ("flushJobs", text, "all"), ("flushJobs", "*", "all", {"mark": text}),
            ("findJobs", "*", "all", {"cause": text}), ("findJobs", "*", "all", {}, text),
            ("moveJobs", "*", "all", text), ("configureTube", "mail", {"backoff": text}),
            ("closeConnection", text), ("statsTube", text),
            ("editJob", -1, "drain on"), ("flushJobs", "*", "all", {"contains": ""}),
            ("flushJobs", "*", "all", {"where": {"/a=b": "c"}}),
        ]:
            with pytest.raises(Thrown, match="InvalidArgumentException"):
                getattr(php, method)(*arguments)
    with pytest.raises(Thrown, match="InvalidArgumentException"):
        php.configureTube("mail", {"jitter=1\r\ndrain on\r\n": 1})
    assert client.stats()["total-connections"] == 1


def test_beanstalkd_gets_no_block_that_it_would_run(connect, beanstalkd):
    client = beanstalkd.connect()
    php = connect(f"unix://{beanstalkd.address}")
    text = "put 0 0 60 1\r\nx"
    for method, *arguments in [("put", "mail", text), ("fail", 1, text), ("report", 1, text),
                               ("editJob", 1, text), ("showJob", 1)]:
        with pytest.raises(Thrown, match="Unsupported"):
            getattr(php, method)(*arguments)
    assert php.stats()["cmd-put"] == client.stats()["total-jobs"] == 0


def test_after_a_restart_it_reserves_from_the_same_tubes(connect, start, cleanup):
    port = reserve_port(cleanup)
    php = connect(("127.0.0.1", port))
    for _ in range(2):
        with pytest.raises(Thrown, match="ConnectionFailed: .* cannot connect"):
            php.stats()
        daemon = start("-p", port)
        daemon.connect().put(b"in default")
        php.put("mail", "in mail")
        assert php.reserve(["mail"])["body"] == "in mail"
        daemon.kill()


def test_a_command_whose_reply_is_lost_is_not_sent_again(connect, daemon, client, cleanup):
    network = StandIn(lambda peer: relay(peer, daemon, lambda reply: b"INSERTED" in reply), cleanup)
    php = connect(network.address)
    with pytest.raises(Thrown, match="ConnectionFailed"):
        php.put("mail", "job")
    assert php.stats()["total-jobs"] == 1


def test_a_reserve_may_wait_longer_than_the_timeout(connect, daemon):
    assert connect(daemon.address, timeout=1).reserve(["mail"], 2) is None


def test_a_server_that_reads_nothing_does_not_hold_up_a_large_put(connect, cleanup):
    def serve(peer):
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        peer.sendall(b"BAD_FORMAT\r\nOK 10\r\nput-with <\r\n")
        cleanup.enter_context(peer.dup())

    with pytest.raises(Thrown, match="no reply within 0.5 s"):
        connect(StandIn(serve, cleanup).address, timeout=0.5).put("mail", "x" * 10_000_000)


def test_the_child_of_a_fork_has_its_own_connection(php):
    php.put("mail", "job")
    php.reserve(["mail"])
    assert (php.touchInChild(1), php.touch(1)) == (False, True)


def test_tls(connect, start, certificates):
    address = "tls://%s:%d" % Ports(start, certificates, "tls").address
    php = connect(address, tls={"cafile": str(certificates.ca)})
    assert php.peek(php.put("mail", "x" * 60_000)["id"]) == "x" * 60_000
    assert php.stats()["total-connections"] == 1
    with pytest.raises(Thrown, match="(?s)ConnectionFailed: .*certificate verify failed"):
        connect(address).stats()
