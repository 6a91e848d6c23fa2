"""The command with groups and expiry."""

import re

import pytest

from harness.before_schedules import before_schedules
from harness.command import address_of
from harness.ruled_server import RuledServer
from harness.two_servers import TwoServers
from harness.waiting import wait_until


def table(haricot, *words):
    headings, *rows = haricot.rows(*words)
    return [dict(zip(headings, row)) for row in rows]


@pytest.fixture
def launch(haricot, client):
    """Of the group's jobs, 1 is done, 2 is ready and 3 has failed. Job 4 waits for it."""
    haricot("put", "mail", "--lines", "--group", "launch", input=b"a\nb\nc\n")
    haricot("put", "sums", "sum", "--wait-for", "launch", "--ttl", "2d")
    client.expect("delete 1", "DELETED")
    client.expect(f"bury {client.job('reserve-job 3').id} 0", "BURIED")


def test_group_shows_the_progress_and_what_holds_it(haricot, launch):
    rows = haricot.rows("group", "launch")
    for row in ["Done", "1 of 3"], ["Ready", "1"], ["Failed", "1"], ["Waiting for it", "1"]:
        assert row in rows
    assert [row[:3] for row in rows[-2:]] == [["3", "mail", "failed"], ["2", "mail", "ready"]]
    assert "held by 1 failed job: `haricot retry ID`" in haricot.run("group", "launch").stderr
    [shown] = haricot.json("group", "launch", "--limit", 1)
    assert (shown["members"], shown["done"], [job["id"] for job in shown["jobs"]]) == (2, 1, [3])
    assert table(haricot, "group") == [{"GROUP": "launch", "DONE": "1 of 3", "READY": "1",
                                        "DELAYED": "0", "RESERVED": "0", "FAILED": "1",
                                        "WAITING": "1"}]


def test_the_waiting_job_runs_last_and_the_group_is_forgotten(haricot, client, launch):
    assert haricot.json("retry", "--all") == [{"retried": 1}]
    assert client.stats_job(4)["waiting"]
    done = haricot.json("work", "mail", "sums", "--max-jobs", 3, "--", "true")
    assert [line["id"] for line in done] == [3, 2, 4]
    assert "there is no group launch" in haricot.error(1, "group", "launch")
    assert haricot("group") == "No groups.\n"


def test_show_and_the_lists_tell_of_groups_and_expiry(haricot, launch):
    rows = haricot.rows("show", 4)
    assert ["State", "waiting"] in rows and ["Waits for", "launch"] in rows
    assert ["Expires in", "1d23h"] in rows or ["Expires in", "2d"] in rows
    [waiting] = table(haricot, "jobs", "sums")
    assert (waiting["STATE"], waiting["LEFT"], waiting["WAITS FOR"]) == ("waiting", "-", "launch")
    assert "EXPIRES IN" in waiting and "GROUP" not in waiting
    assert table(haricot, "failed")[0]["GROUP"] == "launch"
    assert haricot.json("jobs", "sums")[0]["waiting"] is True


def test_retry_starts_a_waiting_job_only_by_its_id(haricot, client, launch):
    client.put_with(b"", "tube=sums state=buried wait-for=launch")
    haricot("retry", "--all", "sums")
    assert client.stats_job(4)["waiting"] and client.stats_job(5)["waiting"]
    assert haricot("retry", 4) == "Job 4 is ready.\n"
    rows = haricot.rows("show", 4)
    assert ["State", "ready"] in rows and ["Waited for", "launch"] in rows


@pytest.mark.parametrize("name", ["7", "default", "true", "-", "-x", '"%20'])
def test_a_groups_name_stays_text(haricot, name):
    haricot("put", "t", "x", f"--group={name}")
    haricot("put", "t", "x", f"--wait-for={name}")
    for words in [], ["--", name]:
        assert haricot.json("group", *words)[0]["group"] == name
    assert haricot.json("show", 2)[0]["wait_for"] == name


def test_an_expiry_shows_in_the_failures_and_the_history(haricot, client):
    shown = haricot("configure", "codes", "ttl=50ms", "--on-expiry", "Bury", "keep-failed=1d")
    assert shown.endswith(" ttl=0.05 on-expiry=bury keep-failed=86400\n")
    [settings] = haricot.json("configure", "codes")
    assert (settings["ttl"], settings["keep_failed"], settings["key_ttl"]) == (0.05, 86400, None)
    haricot("configure", "other", "history=1h")
    for words in ["codes", "x"], ["codes", "x", "--ttl", 0], ["other", "x", "--ttl", "1ms"]:
        haricot("put", *words)
    wait_until(lambda: client.stats().get("total-expired") == 2, "two expiries")
    assert [(job["ID"], job["CAUSE"]) for job in table(haricot, "failed")] == [("1", "expired")]
    assert [job["id"] for job in haricot.json("history", "--outcome", "expired")] == [3]
    assert client.stats_job(2)["state"] == "ready"


def test_a_job_cannot_wait_for_another_server(command, start):
    two = TwoServers(start)
    haricot, (here, there) = command(*two.daemons), two.tubes
    haricot("put", here, "x", "--group", "g")
    assert f"has jobs on {address_of(two.daemons[0])}" in haricot.error(
        1, "put", there, "x", "--wait-for", "g")
    assert two.clients[1].stats()["total-jobs"] == 0
    haricot("put", here, "x", "--wait-for", "g")
    haricot("put", there, "x", "--group", "g")
    assert [line["waiting"] for line in haricot.json("group", "g")] == [1, 0]
    assert "on several servers" in haricot.run("group", "g").stderr


def test_a_rule_hides_the_members_in_other_tubes(command, start, tmp_path, cleanup):
    server = RuledServer(start, tmp_path, cleanup)
    for tube in "bank", "shop-a":
        server.admin.put_with(b"", f"tube={tube} group=g")
    shown = command(server.port("inspect"))("group", "g")
    assert "tubes that this client may not see" in shown and "shop-a" in shown
    assert "bank" not in shown and "Done" not in shown
    assert "Held by" not in command(server.port("put"))("group", "g")


def test_an_older_server_is_named(command, daemon, client, beanstalkd, cleanup):
    beanstalkd.connect()
    for older in before_schedules(daemon, cleanup), beanstalkd:
        for words in (["group"], ["group", "g"], ["keys"], ["keys", "t", "--free", "k"],
                      ["configure", "t", "ttl=1"], ["put", "t", "x", "--ttl", 1],
                      ["put", "t", "--lines", "--group", "g"], ["put", "t", "x", "--wait-for", "g"],
                      ["put", "t", "x", "--on-duplicate", "replace"]):
            said = command(older).error(4, *words, input=b"x")
            assert re.search("needs (a newer )?Haricot", said)
    assert client.stats()["total-jobs"] == 0


@pytest.mark.parametrize("words, advice", [
    (["put", "t", "x", "--ttl", "soon"], "--ttl: 'soon' is not a time"),
    (["put", "t", "x", "--group", ""], "--group: '' is not a group's name"),
    (["put", "t", "x", "--wait-for", "é"], "is no group's name"),
    (["put", "t", "x", "--on-duplicate", "skip"], "ignore or replace"),
    (["configure", "t", "on-expiry=keep"], "delete or bury"),
    (["configure", "t", "key-by=uuid"], "a JSON Pointer"),
    (["group", "--limit", 5], "name it"),
    (["keys", "--free", "k"], "write `haricot keys TUBE --free KEY`"),
])
def test_bad_arguments_are_refused_without_a_server(command, tmp_path, words, advice):
    assert advice in command(f"unix:{tmp_path}/none").error(2, *words)
