"""Expiry, duplicates, groups and schedules through the client of client/php."""

import pytest

from harness.php_package import PhpClient, Thrown
from harness.timing import LONG, await_fate, left_of


@pytest.fixture
def php(spawn, tmp_path, daemon):
    return PhpClient(spawn, tmp_path, daemon.address)


def all_items(method, *arguments):
    page = method(*arguments, limit=1)
    items = page["items"]
    while page["next"]:
        page = method(*arguments, after=page["next"], limit=1)
        items += page["items"]
    return items


def test_a_ttl(php, client):
    php.configureTube("sms", {"ttl": 1000.5, "on-expiry": "bury"})
    jobs = [php.put("sms", "", ttl=ttl)["id"] for ttl in (None, LONG, 0, 0.0001)]
    assert [php.showJob(job)["expiresInMs"] for job in jobs[:3]] == [
        left_of(1000), left_of(LONG), None]
    await_fate(client, jobs[3], "buried:expired")
    assert php.countJobs("sms", "buried", {"cause": "expired"})["count"] == 1


def test_a_put_tells_whether_it_replaced(php):
    def put(body, **options):
        result = php.put("search", body, key="007", **options)
        return result["id"], result["created"], result["replaced"], php.peek(1)

    assert put("a", onDuplicate="replace") == (1, True, False, "a")
    assert put("b", onDuplicate="replace") == (1, False, True, "b")
    php.configureTube("search", {"on-duplicate": "replace"})
    assert put("c", onDuplicate="ignore") == (1, False, False, "b")
    assert put("d") == (1, False, False, "d")
    assert php.showJob(1)["key"] == "007"


def test_kept_keys(php):
    php.configureTube("mail", {"key-ttl": LONG})
    php.delete(php.put("mail", "", key="007")["id"])
    assert [php.keptKeys_keep("mail", key, 1000)["created"] for key in ("true", "007")] == [
        True, False]
    assert sorted(all_items(php.keptKeys_list, "*"), key=lambda key: key["id"]) == [
        {"id": 1, "tube": "mail", "key": "007", "timeLeftMs": left_of(LONG)},
        {"id": 2, "tube": "mail", "key": "true", "timeLeftMs": left_of(1000)}]
    assert [php.keptKeys_free("mail", "007") for _ in range(2)] == [True, False]
    assert php.put("mail", "", key="007")["id"] == 3


def test_groups(php):
    done, member = (php.put("resize", "", group="007")["id"] for _ in range(2))
    job = php.put("mail", "", group="a%20b", waitFor="007")["id"]
    php.delete(done)
    assert [[php.showJob(each)[key] for key in ("group", "waitFor", "isWaiting")]
            for each in (member, job)] == [["007", "", False], ["a%20b", "007", True]]
    group = php.groups_show("007", limit=5)
    assert [each["id"] for each in group["heldBy"]] == [member]
    assert group | {"heldBy": []} == {
        "name": "007", "members": 1, "ready": 1, "delayed": 0, "reserved": 0, "buried": 0,
        "waiting": 1, "done": 1, "isPartial": False, "heldBy": []}
    assert sorted(each["name"] for each in all_items(php.groups_list)) == ["007", "a%20b"]
    php.delete(member)
    assert php.reserve(["mail"], 20)["id"] == job
    assert php.groups_show("007") is None


def test_a_schedule_from_its_addition_to_its_removal(php, client):
    def add(body):
        return php.schedules_add(
            "leap", "reports", body, cron="30 2 29 feb *", timeZone="Asia/Kolkata", skipMissed=True,
            overlap=False, priority=7, lane="a b", ttl=LONG, group="g", rule={"maxAttempts": 2})

    assert [add(body)["change"] for body in ("old", "old", "new\r\n")] == [
        "added", "unchanged", "changed"]
    shown = php.schedules_show("leap")
    wanted = {"name": "leap", "tube": "reports", "cron": "30 2 29 feb *", "everyMs": 0, "bytes": 5,
              "timeZone": "Asia/Kolkata", "skipMissed": True, "overlap": False, "isPaused": False,
              "isFromConfig": False, "lastJobId": 0, "runs": 0,
              "nextAtMs": client.document("show-schedule leap")["next-at-ms"]}
    assert {key: shown[key] for key in wanted} == wanted
    assert [time[4:] for time in shown["nextTimes"]] == ["-02-29T02:30:00+05:30"] * 3
    assert (shown["options"]["pri"], php.schedules_peek("leap")) == ("7", "new\r\n")

    assert php.schedules_pause("leap") and php.schedules_show("leap")["isPaused"]
    job = php.showJob(php.schedules_run("leap")["id"])
    assert [job[key] for key in ("tube", "priority", "lane", "group", "expiresInMs")] == [
        "reports", 7, "a b", "g", left_of(LONG)]
    assert php.schedules_resume("leap") and not php.schedules_show("leap")["isPaused"]
    assert php.schedules_remove("leap")
    assert [getattr(php, f"schedules_{verb}")("leap") for verb in
            ("show", "peek", "run", "pause", "resume", "remove")] == [None] * 3 + [False] * 3


def test_schedules_with_an_interval(php):
    php.schedules_add("idle", "feeds", "never", every=0.1, paused=True)
    php.schedules_add("poll", "feeds", "poll", every=0.1, overlap=False)
    job = php.reserve(["feeds"], 20)
    idle, poll = sorted(all_items(php.schedules_list), key=lambda each: each["name"])
    assert (idle["runs"], idle["nextAtMs"], idle["lastResult"]) == (0, 0, "")
    assert (job["body"], poll["everyMs"], poll["runs"], poll["lastJobId"]) == (
        "poll", 100, 1, job["id"])
    assert poll["lastResult"] in ("put", "overlap") and poll["lastAtMs"] > 0


def test_a_bad_schedule_is_refused(php):
    for options, error in [({"cron": "0 25 * * *"}, "Refused: .* REFUSED hour"),
                           ({"cron": "@daily", "timeZone": "Mars/Base"}, "Refused: .* REFUSED tz"),
                           ({"cron": "@daily\r\ndrain on"}, "Refused"),
                           ({}, "InvalidArgumentException: .* either cron or every"),
                           ({"cron": "@daily", "every": 5}, "either cron or every"),
                           ({"every": 5, "timeZone": "UTC"}, "only with cron"),
                           ({"every": 5, "group": "a b"}, "InvalidArgumentException")]:
        with pytest.raises(Thrown, match=error):
            php.schedules_add("bad", "feeds", "drain on\r\n", **options)
    assert (all_items(php.schedules_list), php.stats()["draining"]) == ([], False)


def test_beanstalkd_gets_no_schedules_body(spawn, tmp_path, beanstalkd):
    client = beanstalkd.connect()
    php = PhpClient(spawn, tmp_path, f"unix://{beanstalkd.address}")
    with pytest.raises(Thrown, match="Unsupported"):
        php.schedules_add("poll", "feeds", "put 0 0 60 1\r\nx", every=5)
    assert client.stats()["total-jobs"] == 0
