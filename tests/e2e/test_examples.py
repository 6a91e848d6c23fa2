"""The programs in docs/examples do what the manual says."""

from harness.php import EXAMPLES, php_command, run_php


def test_worker(start, spawn, tmp_path):
    daemon = start("--tube", "emails max-attempts=2 backoff=steps:0.05")
    client = daemon.connect()
    client.expect("use emails", "USING emails")
    client.put(b"ada@example.com")
    bad = client.put(b"nobody")
    with open(tmp_path / "output", "w") as output:
        spawn(php_command(EXAMPLES / "worker.php", daemon), stdout=output)

    client.wait_for(f"stats-job {bad}", "state", "buried")
    assert (tmp_path / "output").read_text().splitlines() == [
        "sent to ada@example.com", *[f"job {bad} failed: cannot send to nobody"] * 2]
    assert client.stats_tube("emails")["cmd-delete"] == 1


def test_custom_commands(daemon, client):
    assert run_php(EXAMPLES / "custom_commands.php", daemon).splitlines() == [
        "INSERTED 1", "EXISTS 1", "next attempt in 30 s"]
    assert client.job("peek-error 1").body == b"the printer is out of paper"
    assert client.stats_job(1)["state"] == "delayed"
