"""`haricot pause --all` and `haricot resume --all`."""

import pytest

from harness.command import address_of


def test_it_holds_later_tubes_and_outlasts_a_restart(command, start, binlog):
    daemon = start("-b", binlog, "-s", "64K")
    client = daemon.connect()
    client.job(f"reserve-job {client.put()}")
    assert command(daemon)("pause", "--all") == (
        f"Paused all tubes of {address_of(daemon)} until `haricot resume --all`. "
        "Workers still hold 1 job.\n")

    worker = daemon.crash_and_restart()
    haricot = command(daemon)
    haricot("put", "later", "x")
    worker.expect("watch later", "WATCHING 2")
    worker.expect("reserve-with-timeout 0", "TIMED_OUT")
    assert [row[-1] for row in haricot.rows("status")] == ["PAUSE", "all", "all"]
    assert "are paused until `haricot resume --all`" in haricot.run("status").stderr
    assert "are paused until" in haricot.run("resume", "later").stderr

    worker.send("reserve")
    haricot("resume", "--all")
    assert worker.read_job().id == 1
    assert haricot.run("status").stderr == ""


def test_resuming_names_the_tubes_that_stay_paused(haricot, daemon, client):
    for tube in ("mail", "video"):
        haricot("put", tube, "x")
    haricot("pause", "mail", "2d30m")
    assert "for 15m. Workers still hold 0 jobs" in haricot("pause", "15m", "--all")
    assert all(800 < row["pause_all"] <= 900 for row in haricot.json("status"))
    assert haricot("resume", "--all").splitlines() == [
        f"Ended the pause of all tubes of {address_of(daemon)}.",
        "mail stays paused for 2d, or until `haricot resume mail`."]
    client.expect("watch mail", "WATCHING 2")
    client.expect("watch video", "WATCHING 3")
    assert client.reserve().id == 2


def test_every_server_is_paused_even_if_one_is_down(command, start, tmp_path):
    servers = start(), start()
    haricot = command(servers[0], f"unix:{tmp_path}/none", servers[1])
    assert {line["server"] for line in haricot.json("pause", "--all", 600, status=3)} == set(
        map(address_of, servers))
    assert [server.connect().stats()["pause-all"] for server in servers] == [600, 600]
    haricot("resume", "--all", status=3)
    assert not any("pause-all" in server.connect().stats() for server in servers)


def test_a_restore_says_that_it_has_brought_the_pause_along(haricot, command, start):
    haricot("pause", "--all")
    result = command(start()).run("restore", "-", input=haricot.run("backup", "-").stdout)
    assert "are paused until `haricot resume --all`" in result.stderr


@pytest.mark.parametrize("words, advice", [
    (["pause"], "pause --all [TIME]"),
    (["pause", "mail"], "pause TUBE TIME"),
    (["pause", "mail", "soon"], "TIME: 'soon' is not a time"),
    (["pause", "--all", "mail"], "TIME: 'mail' is not a time"),
    (["pause", "--all", "mail", "5m"], "pause --all [TIME]"),
    (["resume"], "resume TUBE"),
    (["resume", "--all", "mail"], "resume --all"),
])
def test_bad_arguments(command, tmp_path, words, advice):
    assert advice in command(f"unix:{tmp_path}/none").error(2, *words)
