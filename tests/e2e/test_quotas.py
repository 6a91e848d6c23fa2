"""max-bytes: a limit on the bodies in one tube."""

import pytest

from harness.finished import edit, fail_all, take
from harness.turns import configure, put_many


@pytest.fixture
def daemon(start):
    return start("--history", "1h", "--tube", "* max-bytes=10", "--tube", "free max-bytes=none")


def used(client, tube="default"):
    return client.stats_tube(tube)["current-bytes"]


def test_jobs_in_every_state_count_up_to_the_last_byte(daemon, client):
    for options in "", "delay=600", "state=buried", "key=k lane=long-name":
        client.put_with(b"12", options)
    take(client, 1)
    client.expect("put 0 0 60 3", "OUT_OF_MEMORY", b"123")
    client.expect("put-with 3 key=k", "EXISTS 4", b"123")
    assert client.put_with(b"12an error text", "state=buried error-bytes=13") == 5
    client.expect("put-with 1", "OUT_OF_MEMORY", b"1")
    assert (used(client), client.stats()["total-refused-puts"]) == (10, 2)
    daemon.wait_for_log("tube default .*max-bytes")
    client.put_with(b"0123456789", "tube=other")
    client.expect("delete 1", "DELETED")
    client.put(b"12")


def test_a_body_that_can_never_fit_is_skipped_and_makes_no_tube(start):
    client = start("-z", "4M", "--tube", "* max-bytes=1M").connect()
    client.expect("put-with 3000000 tube=new", "OUT_OF_MEMORY", b"delete 1\r\n" * 300_000)
    assert client.document("list-tubes") == ["default"]


def test_two_puts_that_are_under_way_cannot_both_take_the_room(daemon):
    producers = daemon.connect(), daemon.connect()
    for producer in producers:
        producer.write(b"list-tube-used\r\nput 0 0 60 6\r\n123")
        producer.read_status()
    for producer in producers:
        producer.write(b"456\r\n")
    assert sorted(each.read_status() for each in producers) == ["INSERTED 1", "OUT_OF_MEMORY"]


def test_an_edit_a_move_and_a_rerun_must_fit(client):
    fail_all(client, [client.put(b"1234")])
    job, other = client.put(b"1234567"), client.put_with(b"1234", "tube=free")
    client.expect(f"edit-job {job} 11", "OUT_OF_MEMORY", b"x" * 11)
    client.expect(f"move-job {other} default", "OUT_OF_MEMORY")
    client.expect("rerun-job 1", "OUT_OF_MEMORY")
    edit(client, job, b"x" * 10)
    client.expect(f"move-job {job} default", "MOVED")
    edit(client, job, b"12")
    client.expect(f"move-job {other} default", "MOVED")
    client.expect("rerun-job 1", "INSERTED 4")
    assert used(client) == 10


def test_bulk_changes_stop_at_the_limit_and_say_so(client):
    for _ in range(3):
        fail_all(client, [client.put(b"1234")])
    put_many(client, "free", [b"1234"] * 3)
    for line in "rerun-jobs default", "move-jobs free all to=other":
        reply = client.document(line)
        assert (reply["count"], reply["stopped"]) == (2, "max-bytes")


def test_a_tube_that_is_past_a_lowered_limit_keeps_its_jobs_and_can_be_mended(client):
    job = client.put(b"0123456789")
    configure(client, "default max-bytes=2")
    client.expect("put 0 0 60 1", "OUT_OF_MEMORY", b"1")
    edit(client, job, b"9876543210")
    edit(client, job, b"12345")
    assert client.fail(client.reserve().id, b"a long error text") == "BURIED"
    client.expect("kick 1", "KICKED 1")
    client.expect(f"move-job {job} free", "MOVED")
    client.put(b"12")
