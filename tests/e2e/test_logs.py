"""What the daemon tells its operator."""

import re


def test_a_healthy_daemon_logs_one_line(start, binlog):
    daemon = start("-b", binlog)
    client = daemon.connect()
    job = client.put()
    client.reserve()
    client.expect(f"delete {job}", "DELETED")
    client.expect("nonsense", "UNKNOWN_COMMAND")
    client.close()
    daemon.connect().wait_for("stats", "current-connections", 1)
    assert len(daemon.log.splitlines()) == 1


def test_the_start_line_names_the_folder_and_the_jobs_recovered(start, binlog):
    daemon = start("-b", binlog)
    client = daemon.connect()
    for _ in range(37):
        client.put()
    daemon.crash_and_restart()
    [line] = daemon.log.splitlines()
    assert str(binlog) in line
    assert re.search(r"\b37 jobs", line)


def test_the_start_line_tells_what_an_acknowledgement_means(start, binlog):
    def promise(*flags):
        daemon = start(*flags)
        line = daemon.log.partition(f":{daemon.port}")[2]
        daemon.stop()
        return line

    never, timed, always = (promise("-b", binlog, flag) for flag in ("-F", "-f70", "-f0"))
    assert len({never, timed, always}) == 3
    assert "70 ms" in timed
    assert "50 ms" in promise("-b", binlog)
    assert "memory" in promise()
    assert promise("-b", binlog, "-F", "-f0") == always
    assert promise("-b", binlog, "-f0", "-F") == never


def test_verbose_logs_connections(start):
    daemon = start("-V")
    client = daemon.connect()
    client.put()
    assert daemon.wait_for_log(rf"127\.0\.0\.1:{client.socket.getsockname()[1]}\b")


def test_the_reason_for_a_refused_put_goes_to_the_log_but_cannot_flood_it(daemon, client):
    client.expect("configure-tube default max-jobs=1", "CONFIGURED")
    client.put()
    for _ in range(200):
        client.expect("put 0 0 60 1", "OUT_OF_MEMORY", b"x")
    daemon.wait_for_log("max-jobs")
    assert len(daemon.log.splitlines()) < 20
