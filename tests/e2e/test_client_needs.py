"""Details of beanstalkd's behaviour that client libraries and exporters depend on."""

import re

import pytest

from harness.connection import frame

STATS_COMMANDS = ["stats", "stats-tube default", "stats-job 1"]
NEW_KEY = re.compile(r'[a-z0-9-]+: (\d+(\.\d+)?|"([ !#-\[\]-~]|\\[ -~])*")')


def lines_of(client, command):
    """A YAML reply as clients see it that split it by hand."""
    first, *lines = client.request(command).data.decode("ascii").splitlines()
    assert first == "---"
    return lines


def fields_of(client, command):
    return dict(line.split(": ", 1) for line in lines_of(client, command))


def test_a_put_is_refused_with_a_classic_word(client):
    client.expect("configure-tube default max-jobs=1", "CONFIGURED")
    client.put()
    client.expect("put 0 0 60 1", "OUT_OF_MEMORY", b"x")
    client.expect("drain on", "DRAINING")
    client.expect("use other", "USING other")
    client.expect("put 0 0 60 1", "DRAINING", b"x")


def test_release_answers_released_also_when_it_buries(client):
    job = client.put_with(b"job", "max-attempts=1")
    client.reserve()
    client.expect(f"release {job} 0 0", "RELEASED")
    assert client.stats_job(job)["state"] == "buried"


@pytest.mark.parametrize("command", STATS_COMMANDS)
def test_classic_stats_keys_come_first_in_their_order_and_form(client, beanstalkd, command):
    reference = beanstalkd.connect()
    client.put()
    reference.put()
    ours, theirs = fields_of(client, command), fields_of(reference, command)
    assert list(ours)[:len(theirs)] == list(theirs)
    theirs.pop("id", None)
    for key, value in theirs.items():
        for number in (r"\d+", r"\d+\.\d{6}"):
            assert bool(re.fullmatch(number, ours[key])) == bool(re.fullmatch(number, value)), key


@pytest.mark.parametrize("command", STATS_COMMANDS)
def test_new_stats_keys_are_flat_and_hold_numbers_or_quoted_ascii(client, beanstalkd, command):
    reference = beanstalkd.connect()
    reference.put()
    client.expect("configure-tube default backoff=steps:1,2.5 jitter=10", "CONFIGURED")
    client.put_with(b"job", r'key="a\b":#{} max-attempts=2')
    client.reserve()
    new_lines = lines_of(client, command)[len(lines_of(reference, command)):]
    assert new_lines
    assert [line for line in new_lines if not NEW_KEY.fullmatch(line)] == []
    assert client.stats_job(1)["key"] == r'"a\b":#{}'


@pytest.mark.parametrize("tube, written", [
    ("emails", "emails"), ("a+b/c;d.e$f_(g)-1", "a+b/c;d.e$f_(g)-1"), ("nothing", "nothing"),
    ("123", '"123"'), ("_x", "_x"), ("True", '"True"'), ("n", '"n"'), ("OFF", '"OFF"'),
    ("null", '"null"'),
])
def test_a_tube_name_is_quoted_only_where_yaml_would_misread_it(client, tube, written):
    client.expect(f"use {tube}", f"USING {tube}")
    client.expect(f"watch {tube}", "WATCHING 2")
    job = fields_of(client, f"stats-job {client.put()}")
    assert (job["tube"], job["state"]) == (written, "ready")
    assert fields_of(client, f"stats-tube {tube}")["name"] == written
    for listing in ("list-tubes", "list-tubes-watched"):
        assert lines_of(client, listing) == ["- default", f"- {tube}"]


def test_how_the_server_describes_itself(daemon, client):
    stats = fields_of(client, "stats")
    assert re.fullmatch(r'"1\.13\.0\+haricot\.\d+\.\d+\.\d+"', stats["version"])
    assert re.fullmatch(r"[a-z]\w+", stats["id"])
    assert stats["pid"] == str(daemon.pid)
    for key in ("hostname", "os", "platform"):
        assert re.fullmatch(r'".+"', stats[key])


def test_reserves_counts_deliveries_only_and_survives_a_kick(client):
    job = client.put()
    client.job(f"peek {job}")
    client.reserve()
    client.expect(f"touch {job}", "TOUCHED")
    client.expect(f"bury {job} 0", "BURIED")
    client.expect("kick 1", "KICKED 1")
    assert client.stats_job(job)["reserves"] == 1
    client.reserve()
    assert client.stats_job(job)["reserves"] == 2


def test_ids_count_up_from_one_and_a_refused_put_takes_none(client):
    assert client.put() == 1
    client.expect("put 0 0 60 65536", "JOB_TOO_BIG", b"x" * 65536)
    client.write(b"put 0 0 60 1\r\nxyz")
    assert client.read_status() == "EXPECTED_CRLF"
    assert client.put() == 2


def test_tubes_are_listed_in_the_order_they_were_made(client):
    for tube in "zmab":
        client.ask(f"watch {tube}")
    client.expect("ignore z", "WATCHING 4")
    client.expect("watch z", "WATCHING 5")
    assert client.document("list-tubes") == ["default", "m", "a", "b", "z"]


def test_time_left_rounds_down(client):
    stats = client.stats_job(client.put_with(b"job", "delay=100.999"))
    assert 80 < stats["time-left"] == stats["time-left-ms"] // 1000 <= 100


def test_a_tube_vanishes_when_nothing_keeps_it(client):
    client.expect("use has-job", "USING has-job")
    job = client.put()
    client.expect("use paused", "USING paused")
    client.expect("pause-tube paused 600", "PAUSED")
    client.expect("use used", "USING used")
    client.expect("configure-tube configured max-jobs=1", "CONFIGURED")
    client.expect("watch watched", "WATCHING 2")
    client.expect("ignore default", "WATCHING 1")
    client.expect("watch last", "WATCHING 2")
    tubes = {"default", "has-job", "paused", "used", "configured", "watched", "last"}
    for command, gone in [(f"delete {job}", "has-job"), ("pause-tube paused 0", "paused"),
                          ("use last", "used"), ("ignore watched", "watched"),
                          ("configure-tube configured max-jobs=default", "configured")]:
        assert set(client.document("list-tubes")) == tubes
        client.ask(command)
        tubes.remove(gone)
    assert client.document("list-tubes") == ["default", "last"]


def test_a_ready_job_wins_over_deadline_soon(client):
    client.put(ttr=1)
    second = client.put()
    client.write(frame("reserve") * 3)
    client.read_job()
    assert client.read_job().id == second
    assert client.read_status() == "DEADLINE_SOON"


def test_a_half_closed_connection_gets_its_pending_replies(durable):
    client = durable.connect()
    client.write(frame("put 0 0 60 1", b"x") * 300)
    client.half_close()
    assert client.read_to_end() == b"".join(b"INSERTED %d\r\n" % n for n in range(1, 301))


def test_a_half_close_ends_a_blocked_reserve(daemon, client):
    worker = daemon.connect()
    worker.send("reserve")
    client.wait_for("stats", "current-waiting", 1)
    worker.half_close()
    assert worker.read_to_end() == b"TIMED_OUT\r\n"


@pytest.mark.parametrize("leave", [
    lambda worker: worker.close(), lambda worker: worker.reset(), lambda worker: worker.send("quit")
], ids=["close", "reset", "quit"])
def test_jobs_of_a_worker_that_leaves_go_to_the_next(daemon, client, leave):
    jobs = {client.put(), client.put()}
    worker = daemon.connect()
    assert {worker.reserve().id, worker.reserve().id} == jobs
    client.send("reserve")
    leave(worker)
    assert {client.read_job().id, client.reserve().id} == jobs


def test_waiting_workers_are_served_in_turn(daemon, client):
    workers = [daemon.connect() for _ in range(5)]
    for count, worker in enumerate(workers, 1):
        worker.send("reserve")
        client.wait_for("stats", "current-waiting", count)
    for worker in workers * 3:
        job = client.put()
        assert worker.read_job().id == job
        worker.send("reserve")
        client.wait_for("stats", "current-waiting", len(workers))


def test_every_line_gets_one_reply(client):
    client.write(b"\r\n \r\nnonsense\r\nlist-tube-used\r\n")
    client.half_close()
    assert client.read_to_end() == b"UNKNOWN_COMMAND\r\n" * 3 + b"USING default\r\n"


@pytest.mark.parametrize("line", ["reserve-with-timeout 0.5", "pause-tube default 1.5",
                                  "release 1 0 0.5", "kick 1e3", "delete 0x1"])
def test_classic_commands_take_whole_numbers_only(client, line):
    client.expect(line, "BAD_FORMAT")
