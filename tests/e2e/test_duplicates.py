"""`key-by`, `key-ttl` and `on-duplicate`."""

import hashlib
import json

import pytest

from harness.bulk import bury_all, delete_all, job_count, pipeline
from harness.finished import fail_all, finish_all, report, take
from harness.rights import ADMIN, AT_SHOP, config, reload, shop
from harness.timing import (LONG, SHORT, all_entries, await_count, await_fate, fate, kept_keys,
                            left_of, offer, put)
from harness.turns import configure, settings, waiting, watching
from harness.upheavals import HISTORY, UPHEAVALS, on_small_disk


@pytest.fixture
def daemon(start):
    return start(*HISTORY)


def body(key, version=1):
    return json.dumps({"version": version, "id": key}).encode()


def digest(data):
    return "sha256:" + hashlib.sha256(data).hexdigest()


def key_of(client, job):
    return client.stats_job(job)["key"]


def test_settings_are_shown_inherited_and_checked(client):
    configure(client, "t-* key-by=/a%20b key-ttl=250ms on-duplicate=replace", "t-1 key-by=none")
    assert settings(client, "t-2") == {"key-by": ("/a%20b", "t-*"), "key-ttl": ("0.25", "t-*"),
                                       "on-duplicate": ("replace", "t-*")}
    assert [key_of(client, put(client, f"tube={tube}", b'{"a b": "k"}'))
            for tube in ("t-1", "t-2")] == ["", "k"]
    for words in "key-by=uuid", "key-by=", "key-ttl=-1", "on-duplicate=merge":
        client.expect(f"configure-tube t-1 {words}", "BAD_FORMAT")
    for words in "key-by=/id", "on-duplicate=merge", "key-ttl=1":
        assert offer(client, words) == "BAD_FORMAT"
    assert not {"total-duplicates", "current-kept-keys"} & {*client.stats(),
                                                            *client.stats_tube("t-1")}


def test_the_key_that_a_field_gives(client):
    configure(client, "default key-by=/id")
    long = "k" * 201
    keys = {body("order-7"): "order-7", body(7): "7", body("k" * 200): "k" * 200,
            body(long): digest(long.encode()), body(long + "!"): digest(long.encode() + b"!"),
            body("a b"): digest(b"a b"), body("Zoë"): digest("Zoë".encode()),
            body(None): "", body(""): "", b"{}": "", b"not JSON": ""}
    assert {data: key_of(client, client.put(data)) for data in keys} == keys
    assert [offer(client, "", data).split()[0] for data in keys] == [
        "EXISTS" if key else "INSERTED" for key in keys.values()]
    assert key_of(client, put(client, "key=own", body("order-7"))) == "own"
    assert key_of(client, put(client, "key-by=none", body("order-7"))) == ""


def test_the_key_of_a_whole_body(client):
    configure(client, "default key-by=body")
    bodies = [b"", b"\0\xff", b"x" * 60_000 + b"a", b"x" * 60_000 + b"b"]
    jobs = [client.put(data) for data in bodies]
    assert [key_of(client, job) for job in jobs] == [*map(digest, bodies)]
    assert [client.put(data) for data in bodies] == jobs


def test_a_duplicate_gets_the_first_jobs_id_in_any_state_and_changes_nothing(daemon, client):
    configure(client, "* key-by=/id")
    worker = daemon.connect()
    jobs = {state: client.put(body(state), delay=LONG * (state == "delayed"))
            for state in ("ready", "delayed", "reserved", "buried")}
    take(worker, jobs["reserved"])
    bury_all(worker, [jobs["buried"]])
    for state, job in jobs.items():
        assert client.put(body(state, 2)) == job
        assert offer(client, "", body(state, 2)) == f"EXISTS {job}"
        assert (client.stats_job(job)["state"], client.job(f"peek {job}").body) == (
            state, body(state))
    for stats in client.stats(), client.stats_tube("default"):
        assert (stats["total-duplicates"], stats["total-jobs"]) == (8, 4)
    assert put(client, "tube=other", body("ready")) == 5
    delete_all(client, [jobs["ready"]])
    assert client.put(body("ready")) == 6


def test_a_key_is_kept_after_a_delete_of_any_kind(client):
    configure(client, f"default key-by=/id key-ttl={LONG}")
    jobs = {name: client.put(body(name)) for name in ("done", "deleted", "forced")}
    finish_all(client, [jobs["done"]])
    delete_all(client, [jobs["deleted"]])
    client.expect(f"force-delete {take(client, jobs['forced'])}", "DELETED")
    for name, job in jobs.items():
        assert (client.put(body(name)), offer(client, f"key={name}")) == (job, f"EXISTS {job}")
    assert (job_count(client), client.stats()["current-kept-keys"]) == (0, 3)
    assert sorted(all_entries(client, "list-keys default", "keys", limit=1),
                  key=lambda entry: entry["id"]) == [
        {"id": job, "tube": "default", "key": name, "time-left-ms": left_of(LONG)}
        for name, job in jobs.items()]
    assert kept_keys(client, "other") == {}


def test_a_kept_key_outlasts_its_tube_and_ends_with_its_time(client):
    configure(client, f"long-* key-ttl={LONG}", f"short-* key-ttl={SHORT}")
    jobs = [put(client, f"tube={tube} key={tube}") for tube in ("long-1", "short-1")]
    finish_all(client, jobs)
    await_count(client, "current-kept-keys", 1)
    assert offer(client, "tube=long-1 key=long-1") == "EXISTS 1"
    assert offer(client, "tube=short-1 key=short-1") == "INSERTED 3"
    assert kept_keys(client) == {"long-1": 1}


def test_no_key_is_kept_of_a_job_that_was_flushed_expired_or_discarded(client):
    configure(client, f"default key-ttl={LONG} keep-failed={SHORT}")
    await_fate(client, put(client, f"key=k ttl={SHORT}"), "expired")
    await_fate(client, put(client, "key=k state=buried"), "discarded")
    put(client, "key=k")
    client.expect("flush-tube default all", "FLUSHED 1")
    assert (put(client, "key=k"), kept_keys(client)) == (4, {})


def test_keys_are_kept_and_freed_by_command(client):
    live = put(client, "key=live")
    client.expect(f"keep-key default key=k ttl={LONG}", "INSERTED 2")
    client.expect("keep-key default key=k ttl=1", "EXISTS 2")
    client.expect("keep-key default key=live ttl=1", f"EXISTS {live}")
    client.expect("stats-job 2", "NOT_FOUND")
    assert (offer(client, "key=k"), put(client), kept_keys(client)) == ("EXISTS 2", 3, {"k": 2})
    for line in "free-key default key=live", "free-key other key=k":
        client.expect(line, "NOT_FOUND")
    for line in "keep-key default key=k", "keep-key default ttl=1", "free-key default":
        client.expect(line, "BAD_FORMAT")
    client.expect("free-key default key=k", "DELETED")
    assert (put(client, "key=k"), offer(client, "key=live")) == (4, f"EXISTS {live}")


@pytest.mark.parametrize("setting", ["key-by=/id", f"key-ttl={LONG}"])
def test_a_put_by_the_twins_holder_adds_a_job_that_takes_the_key(daemon, client, setting):
    configure(client, f"default {setting}")
    worker, first = daemon.connect(), put(client, "key=k")
    take(worker, first)
    assert offer(client, "key=k") == f"EXISTS {first}"
    second = put(worker, "key=k")
    assert (key_of(client, first), key_of(client, second)) == ("", "k")
    report(client, first, b"Again", "retried=true")
    delete_all(worker, [first])
    assert (offer(worker, "key=k"), kept_keys(client)) == (f"EXISTS {second}", {})


@pytest.mark.parametrize("ending, is_cut_short", [
    ("return 1", True), ("force-release 1", True), ("quit", True), ("release 1 0 0", False)])
def test_a_worker_that_may_have_lost_the_twin_unawares_adds_a_job(daemon, client, ending,
                                                                  is_cut_short):
    configure(client, "work key-by=/id")
    holder, worker = daemon.connect(), watching(daemon, "work")
    take(holder, put(client, "tube=work key=k"))
    holder.send(ending)
    await_fate(client, 1, "ready")
    assert offer(client, "tube=work key=k") == "EXISTS 1"
    assert offer(worker, "tube=work key=k") == ("INSERTED 2" if is_cut_short else "EXISTS 1")


def test_a_workers_retry_does_not_replace_a_newer_change(daemon, client):
    configure(client, "default key-by=/id on-duplicate=replace")
    worker = daemon.connect()
    take(worker, client.put(body("k")))
    newer, retry = client.put(body("k", 2)), worker.put(body("k"))
    assert [(client.job(f"peek {job}").body, key_of(client, job)) for job in (newer, retry)] == [
        (body("k", 2), "k"), (body("k"), "")]


def test_in_a_tube_without_those_settings_the_holder_gets_its_own_job(client):
    job = take(client, put(client, "key=k"))
    assert offer(client, "key=k") == f"EXISTS {job}"


@pytest.mark.parametrize("history", ["0", "1h"])
def test_a_report_frees_the_key_before_or_after_the_delete(daemon, client, history):
    configure(client, f"default key-by=/id key-ttl={LONG} history={history}")
    worker = daemon.connect()
    live, before, after = (client.put(body(name)) for name in ("live", "before", "after"))
    report(client, take(worker, live), b"No luck")
    assert key_of(client, live) == ""
    fail_all(worker, [before])
    finish_all(worker, [after])
    assert kept_keys(client) == {"after": after}
    report(client, after, b"No luck", "tube=default")
    assert [client.put(body(name)) for name in ("live", "before", "after")] == [4, 5, 6]


def test_a_rerun_ignores_a_kept_key_but_not_a_live_one(client):
    configure(client, f"default key-by=/id key-ttl={LONG}")
    finish_all(client, [client.put(body("a")), client.put(body("b"))])
    client.expect("rerun-job 1", "INSERTED 3")
    client.expect("rerun-job 1", "EXISTS 3")
    assert client.document("rerun-jobs default outcome=done")["count"] == 1
    assert ([client.put(body(key)) for key in "ab"], kept_keys(client)) == ([3, 4], {})


def test_a_replaced_job_takes_the_body_priority_delay_and_ttl_and_keeps_the_rest(client):
    job = client.put_with(b"old", "key=k pri=5 ttr=70 ttl=1000 group=g lane=a max-attempts=3")
    client.expect("put-with 5 key=k on-duplicate=replace pri=6 delay=2000 ttl=3000 ttr=80 group=h "
                  "lane=b max-attempts=4", f"REPLACED {job}", b"newer")
    stats = client.stats_job(job)
    wanted = {"state": "delayed", "pri": 6, "time-left-ms": left_of(2000), "bytes": 5, "ttr": 70,
              "expires-in-ms": left_of(5000), "group": "g", "lane": "a", "max-attempts": 3}
    assert {key: stats[key] for key in wanted} == wanted
    assert (client.job(f"peek {job}").body, client.stats()["current-bytes"]) == (b"newer", 5)
    client.expect("show-group h", "NOT_FOUND")
    assert offer(client, "key=k on-duplicate=replace", b"last") == f"REPLACED {job}"
    assert "expires-in-ms" not in client.stats_job(job)
    assert client.reserve() == (job, b"last")


def test_only_a_put_that_asks_to_replace_is_told_so(client):
    configure(client, "default key-by=/id on-duplicate=replace")
    job = client.put(body("k"))
    assert client.put(body("k", 2)) == job
    assert client.job(f"peek {job}").body == body("k", 2)
    for version, options, word, kept in [(3, "", "EXISTS", 3),
                                         (4, "on-duplicate=ignore", "EXISTS", 3),
                                         (5, "on-duplicate=replace", "REPLACED", 5)]:
        assert offer(client, options, body("k", version)) == f"{word} {job}"
        assert client.job(f"peek {job}").body == body("k", kept)
    assert offer(client, "on-duplicate=replace", body("new")) == "INSERTED 2"


def test_a_buried_twin_is_revived_with_all_its_attempts(daemon, client):
    job = put(client, "tube=work key=k max-attempts=1")
    assert client.fail(take(client, job), b"No luck") == "BURIED"
    worker = waiting(daemon, "work")
    assert offer(client, "tube=work key=k on-duplicate=replace", b"new") == f"REPLACED {job}"
    assert worker.read_job() == (job, b"new")
    assert client.stats_job(job)["attempts"] == 1


def test_a_replaced_job_goes_on_waiting_for_its_group(client):
    member, job = put(client, "group=g"), put(client, "key=k wait-for=g")
    later = put(client, "group=g")
    assert offer(client, "key=k on-duplicate=replace") == f"REPLACED {job}"
    assert fate(client, job) == "waiting"
    delete_all(client, [member])
    await_fate(client, job, "ready")
    assert fate(client, later) == "ready"


def test_the_last_change_is_not_lost_to_a_twin_that_is_running_or_done(daemon, client):
    configure(client, f"default key-by=/id on-duplicate=replace key-ttl={LONG}")
    worker = daemon.connect()
    first = take(worker, client.put(body("k")))
    second = client.put(body("k", 2))
    assert (client.put(body("k", 3)), key_of(client, first)) == (second, "")
    delete_all(worker, [first])
    assert worker.reserve() == (second, body("k", 3))
    delete_all(worker, [second])
    assert kept_keys(client) == {"k": second}
    assert (client.put(body("k", 4)), kept_keys(client)) == (3, {})


def test_a_replacement_that_is_refused_leaves_the_twin(client):
    configure(client, "default max-bytes=5 max-jobs=1 on-duplicate=replace")
    job = put(client, "key=k", b"old")
    assert offer(client, "key=k on-duplicate=replace", b"newer") == f"REPLACED {job}"
    assert offer(client, "key=k", b"too long") == "OUT_OF_MEMORY"
    assert client.reserve() == (job, b"newer")
    assert (offer(client, "key=k", b""), key_of(client, job)) == ("OUT_OF_MEMORY", "k")


@pytest.mark.parametrize("upheaval", UPHEAVALS)
def test_all_is_kept(request, upheaval):
    server, upheave = upheaval(request)
    client = server.connect()
    configure(client, f"default key-by=/id key-ttl={LONG}", "sums key-by=body on-duplicate=replace")
    names = ("live", "kept", "freed", "reported", "failed", "retried", "replaced", "rerun")
    jobs = {name: client.put(body(name)) for name in names}
    summed = put(client, f"tube=sums delay={LONG}", b"x" * 5000)
    finish_all(client, [jobs[name] for name in ("kept", "freed", "failed", "rerun")])
    client.expect("free-key default key=freed", "DELETED")
    report(client, jobs["failed"], b"No luck")
    report(client, take(client, jobs["reported"]), b"No luck")
    take(client, jobs["retried"])
    retry = client.put(body("retried"))
    for name in "reported", "retried":
        client.expect(f"release {jobs[name]} 0 0", "RELEASED")
    bury_all(client, [jobs["replaced"]])
    offer(client, "on-duplicate=replace pri=7", body("replaced", 2))
    rerun = int(client.ask(f"rerun-job {jobs['rerun']}").removeprefix("INSERTED "))
    loaded = int(client.ask(f"keep-key other key=loaded ttl={LONG}").removeprefix("INSERTED "))

    client = upheave().connect()
    assert kept_keys(client) == {"kept": jobs["kept"], "loaded": loaded}
    assert client.document("list-keys other")["keys"][0]["time-left-ms"] == left_of(LONG)
    twins = {name: jobs[name] for name in ("live", "kept", "replaced")}
    twins |= {"retried": retry, "rerun": rerun}
    assert {name: client.put(body(name)) for name in twins} == twins
    assert all(client.put(body(name)) > loaded for name in ("freed", "reported", "failed"))
    assert [key_of(client, jobs[name]) for name in ("reported", "retried")] == ["", ""]
    replaced = client.stats_job(jobs["replaced"])
    assert (replaced["state"], replaced["pri"]) == ("ready", 7)
    assert client.job(f"peek {jobs['replaced']}").body == body("replaced", 2)
    assert offer(client, "tube=sums", b"x" * 5000) == f"EXISTS {summed}"
    assert (fate(client, summed), client.job(f"peek {summed}").body) == ("ready", b"x" * 5000)


def test_on_a_full_disk_duplicates_are_known_and_keys_are_kept_and_freed(request):
    daemon, fill_disk = on_small_disk(request)
    client = daemon.connect()
    configure(client, f"default key-by=/id key-ttl={LONG}")
    jobs = {key: client.put(body(key)) for key in (f"{number:0200}" for number in range(100))}
    live, failed = client.put(body("live")), client.put(body("failed"))
    fill_disk()
    assert client.put(body("live")) == live
    assert offer(client, "key=live on-duplicate=replace", b"x" * 60_000) == "OUT_OF_MEMORY"
    finish_all(client, [*jobs.values(), failed])
    report(client, failed, b"No luck", "tube=default")
    client = daemon.crash_and_restart()
    assert kept_keys(client) == jobs
    assert client.job(f"peek {live}").body == body("live")


def test_kept_keys_count_toward_the_memory_limit(start):
    client = start("--max-memory", "1M").connect()
    configure(client, f"default key-ttl={LONG}")
    replies = pipeline(client, (command for job in range(1, 5001) for command in
                                ((f"put-with 0 key={job:0200}", b""), f"delete {job}")))
    kept = sum(reply.status == "DELETED" for reply in replies)
    stats = client.stats()
    assert (replies[-2].status, stats["current-kept-keys"], job_count(client)) == (
        "OUT_OF_MEMORY", kept, 0)
    assert stats["current-memory"] == pytest.approx(stats["max-memory"], rel=0.1)
    assert offer(client, f"key={1:0200}") == "EXISTS 1"
    client.expect(f"keep-key default key={0:0200} ttl=1", "OUT_OF_MEMORY")
    for job in range(1, 11):
        client.expect(f"free-key default key={job:0200}", "DELETED")
    put(client, f"key={1:0200}")


def test_rights(start, tmp_path):
    daemon = start(*config(tmp_path, ADMIN, shop("put", "work")))
    admin, tenant = daemon.connect(), daemon.connect(source=AT_SHOP)
    configure(admin, f"* key-ttl={LONG}")
    own, foreign = (put(admin, f"tube={tube} key={tube}") for tube in ("shop-1", "bank-1"))
    finish_all(admin, [own, foreign])
    assert offer(tenant, "tube=shop-1 key=shop-1") == f"EXISTS {own}"
    assert offer(tenant, "tube=bank-1 key=bank-1") == "FORBIDDEN"
    for tube in "bank-1", "shop-1":
        tenant.ask(f"report {foreign} 2 tube={tube}", b"No")
    changes = ["keep-key shop-1 key=k ttl=1", "free-key shop-1 key=shop-1"]
    for line in ["list-keys shop-1", "configure-tube shop-1 key-by=body", *changes]:
        tenant.expect(line, "FORBIDDEN")

    reload(daemon, ADMIN, shop("inspect"))
    assert kept_keys(tenant) == {"shop-1": own} and "current-kept-keys" not in tenant.stats()
    assert tenant.request("list-keys bank-1") == tenant.request("list-keys bank-unknown")
    for line in changes:
        tenant.expect(line, "FORBIDDEN")

    reload(daemon, ADMIN, shop("operate"))
    tenant.expect("keep-key bank-1 key=k ttl=1", "FORBIDDEN")
    assert tenant.ask("free-key bank-1 key=bank-1") == tenant.ask("free-key bank-1 key=unknown")
    tenant.expect("free-key shop-1 key=shop-1", "DELETED")
    assert kept_keys(admin) == {"bank-1": foreign}
