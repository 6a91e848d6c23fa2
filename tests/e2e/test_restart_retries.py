"""After kill -9, settings, attempts, errors and keys are back, in every binlog mode."""


def pick(stats, *keys):
    return {key: stats[key] for key in keys}


def test_tube_settings_and_their_clearing_last(durable):
    settings = {"max-attempts": "4", "backoff": "steps:10,30.5", "jitter": "20", "max-jobs": "9",
                "max-reserved": "2"}
    options = " ".join(f"{key}={value}" for key, value in settings.items())
    client = durable.connect()
    client.expect(f"configure-tube mail {options}", "CONFIGURED")
    client.expect("configure-tube gone jitter=5", "CONFIGURED")
    client.expect("configure-tube gone jitter=default", "CONFIGURED")

    client = durable.crash_and_restart()
    stats = client.stats_tube("mail")
    assert {key: str(stats[key]) for key in settings} == settings
    assert client.document("list-tubes") == ["default", "mail"]


def test_a_failure_lasts_with_its_error_and_its_chosen_wait(durable):
    error = bytes(range(256)) + b"\r\ndelete 1\r\n"
    keys = ("state", "attempts", "max-attempts", "rule", "delay", "ttr-ms", "failure", "failed-at")
    client = durable.connect()
    job = client.put_with(b"job", "max-attempts=3 backoff=linear:10000 jitter=50 ttr=90.5")
    client.reserve()
    assert client.fail(job, error).startswith("RETRYING ")
    before = client.stats_job(job)
    assert (before["state"], before["attempts"], before["failure"]) == ("delayed", 1, "failed")

    client = durable.crash_and_restart()
    after = client.stats_job(job)
    assert pick(after, *keys) == pick(before, *keys)
    assert abs(before["time-left"] - after["time-left"]) < 60
    assert client.job(f"peek-error {job}") == (job, error)


def test_attempts_add_up_across_crashes_which_are_no_failures_themselves(durable):
    client = durable.connect()
    client.expect("configure-tube default max-attempts=2", "CONFIGURED")
    job = client.put()
    client.reserve()
    assert client.fail(job, b"first") == "RETRYING 0"
    client.reserve()

    for _ in range(2):
        client = durable.crash_and_restart()
        assert pick(client.stats_job(job), "state", "attempts", "reserves") == {
            "state": "ready", "attempts": 1, "reserves": 2}
    client.reserve()
    assert client.fail(job, b"second") == "BURIED"
    assert durable.crash_and_restart().job(f"peek-error {job}").body == b"second"


def test_a_key_stays_taken_for_as_long_as_its_job_exists(durable):
    client = durable.connect()
    kept, deleted = (client.put_with(b"job", f"key={key}") for key in ("kept", "deleted"))
    client.expect(f"delete {deleted}", "DELETED")

    client = durable.crash_and_restart()
    client.expect("put-with 3 key=kept", f"EXISTS {kept}", b"job")
    assert client.put_with(b"job", "key=deleted") > deleted


def test_a_restored_job_and_bulk_changes_last(durable):
    client = durable.connect()
    restored = client.put_with(b"bodywhy", "tube=dump state=buried attempts=3 error-bytes=3")
    client.write(b"put-with 1\r\nx\r\nput-with 1 delay=600\r\ny\r\n" * 1500)
    for _ in range(3000):
        client.read_status()
    client.expect("flush-tube default ready", "FLUSHED 1500")
    client.expect("kick-tube default delayed limit=1200", "KICKED 1200")

    client = durable.crash_and_restart()
    stats = client.stats_tube("default")
    assert (stats["current-jobs-ready"], stats["current-jobs-delayed"]) == (1200, 300)
    assert pick(client.stats_job(restored), "state", "attempts") == {
        "state": "buried", "attempts": 3}
    assert client.job(f"peek {restored}").body == b"body"
    assert client.job(f"peek-error {restored}").body == b"why"


def test_a_keyed_put_repeated_after_a_lost_connection_makes_one_job(durable):
    observer, producer = durable.connect(), durable.connect()
    producer.send("put-with 5 key=order-7", b"first")
    observer.wait_for("stats", "current-jobs-ready", 1)
    producer.reset()
    durable.connect().expect("put-with 5 key=order-7", "EXISTS 1", b"again")

    client = durable.crash_and_restart()
    assert client.reserve() == (1, b"first")
    client.expect("reserve-with-timeout 0", "TIMED_OUT")


def test_a_keyed_put_cut_off_in_mid_body_leaves_its_key_free(daemon, client):
    producer = daemon.connect()
    producer.write(b"put-with 5 key=order-7\r\nfir")
    client.wait_for("stats", "current-connections", 2)
    producer.reset()
    job = client.put_with(b"again", "key=order-7")
    assert client.reserve() == (job, b"again")
