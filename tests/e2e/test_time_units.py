"""Times with units on the wire and over HTTP. What the server prints is still bare seconds."""

import pytest


def test_options_take_units(client):
    client.expect("configure-tube default backoff=steps:10s,1m", "CONFIGURED")
    assert client.stats_tube("default")["backoff"] == "steps:10,60"
    job = client.put_with(b"job", "delay=1h30m ttr=2m")
    stats = client.stats_job(job)
    assert (stats["delay"], stats["ttr"]) == (5400, 120)
    client.expect("flush-tube default all older-than=1d", "FLUSHED 0")
    client.job(f"reserve-job {job}")
    assert client.fail(job, b"no") == "RETRYING 10"


@pytest.mark.parametrize("line", ["release 1 0 5s", "pause-tube default 1m",
                                  "reserve-with-timeout 1s", "put 0 5s 60 0", "put 0 0 1m 0"])
def test_classic_commands_take_only_whole_numbers(client, line):
    client.expect(line, "BAD_FORMAT", *([b""] if line.startswith("put") else []))


def test_the_api_takes_units(web):
    web.request("PATCH", "tubes/a/settings", '{"backoff": "steps:10s,1m"}')
    web.request("POST", "tubes/a/jobs?delay=1h&ttr=1m30s", "job")
    client = web.daemon.connect()
    assert client.stats_tube("a")["backoff"] == "steps:10,60"
    assert [client.stats_job(1)[key] for key in ("delay", "ttr")] == [3600, 90]
