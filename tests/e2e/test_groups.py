"""`group` and `wait-for`."""

import pytest

from harness.bulk import bury_all, delete_all
from harness.finished import count_jobs, fail_all, finish_all, take
from harness.rights import ADMIN, AT_BANK, AT_SHOP, bank, config, reload, shop
from harness.timing import (LONG, SHORT, all_entries, await_fate, fate, fates, left_of, offer, put,
                            running)
from harness.turns import configure, hold_all, next_job, put_many, waiting, watching, work_off
from harness.upheavals import HISTORY, UPHEAVALS, crash, on_small_disk

COUNTS = ("members", "ready", "delayed", "reserved", "buried", "waiting", "done")


@pytest.fixture
def daemon(start):
    return start(*HISTORY)


def progress(client, group="g"):
    """The counts that are not 0."""
    shown = client.document(f"show-group {group}")
    return {key: shown[key] for key in COUNTS if shown.get(key)}


def holders(client, words="g"):
    return [job["id"] for job in client.document(f"show-group {words}")["jobs"]]


def names(client, **keywords):
    return sorted(group["group"] for group in all_entries(client, "list-groups", "groups",
                                                          **keywords))


def test_a_job_waits_for_the_members_in_all_tubes(daemon, client):
    first, second = put(client, "tube=a group=g"), put(daemon.connect(), "tube=b group=g")
    job = put(client, "tube=last wait-for=g")
    worker = waiting(daemon, "last")
    finish_all(client, [second])
    stats = client.stats_job(job)
    assert (stats["state"], stats["waiting"], stats["wait-for"]) == ("delayed", True, "g")
    assert (client.stats_job(first)["group"], client.stats()["current-jobs-delayed"]) == ("g", 1)
    finish_all(client, [first])
    assert worker.read_job().id == job
    stats = client.stats_job(job)
    assert stats["wait-for"] == "g" and not {"waiting", "group"} & stats.keys()


def test_only_the_members_that_existed_at_its_put_hold_a_job(client):
    free = put(client, "wait-for=g")
    early, first, late, second = (put(client, f"{word}=g") for word in ["group", "wait-for"] * 2)
    put(client, "group=g")
    assert fates(client, free, first, second) == ["ready", "waiting", "waiting"]
    delete_all(client, [early])
    await_fate(client, first, "ready")
    assert fate(client, second) == "waiting"
    delete_all(client, [late])
    await_fate(client, second, "ready")


def test_chains_and_would_be_cycles_run_in_the_order_of_their_puts(client):
    links = ["group=a wait-for=b", "group=b wait-for=a", "group=a wait-for=b", "group=a wait-for=a",
             "group=a wait-for=a"]
    jobs = [put(client, f"{link} pri={9 - number}") for number, link in enumerate(links)]
    for job in jobs:
        await_fate(client, job, "ready")
        assert hold_all(client) == [job]
        delete_all(client, [job])
    assert names(client) == []


def test_a_job_with_a_delay_waits_for_both(client):
    member = put(client, "group=g")
    late, soon = put(client, f"wait-for=g delay={LONG}"), put(client, f"wait-for=g delay={SHORT}")
    await_fate(client, put(client, f"delay={SHORT}"), "ready")
    assert fates(client, late, soon) == ["waiting", "waiting"]
    delete_all(client, [member])
    await_fate(client, soon, "ready")
    assert fate(client, late) == "delayed"
    assert client.stats_job(late)["time-left-ms"] == left_of(LONG)


def test_names(client):
    for name in "007", "a%20b", 'q"\\', "A", "a", "x" * 200:
        assert client.stats_job(put(client, f"group={name}"))["group"] == name
        assert client.document(f"show-group {name}")["group"] == name
    assert names(client, limit=1) == sorted(["007", "a%20b", 'q"\\', "A", "a", "x" * 200])
    for name in "", "x" * 201, "Zoë":
        assert [offer(client, f"{word}={name}") for word in ("group", "wait-for")] == [
            "BAD_FORMAT"] * 2


def test_any_delete_means_done(client):
    failed, unrun, forced, buried = put_many(client, "a", [b"job"] * 4, "group=g")
    job = put(client, "wait-for=g")
    bury_all(client, [buried])
    fail_all(client, [failed])
    delete_all(client, [unrun])
    client.expect(f"force-delete {take(client, forced)}", "DELETED")
    assert fate(client, job) == "waiting"
    assert progress(client) == {"members": 1, "buried": 1, "waiting": 1, "done": 3}
    delete_all(client, [buried])
    await_fate(client, job, "ready")


def test_a_member_stays_one_through_retries_and_repairs(client):
    member, job = put(client, "tube=a group=g"), put(client, "tube=a wait-for=g")
    client.expect(f"release {take(client, member)} 0 {LONG}", "RELEASED")
    for each in member, job:
        client.expect(f"move-job {each} default", "MOVED")
        client.expect(f"edit-job {each} 3", "EDITED", b"new")
        client.expect(f"set-job {each} pri=1", "UPDATED")
    assert (next_job(client), fate(client, job)) == (None, "waiting")
    finish_all(client, [member])
    assert client.reserve() == (job, b"new")


def expire(client, worker, member):
    worker.expect(f"release {member} 0 {LONG}", "RELEASED")


def expire_and_bury(client, worker, member):
    configure(client, "work on-expiry=bury")
    expire(client, worker, member)


def flush(client, worker, member):
    worker.expect(f"bury {member} 0", "BURIED")
    client.expect("flush-tube work all", "FLUSHED 1")


def discard(client, worker, member):
    configure(client, f"work keep-failed={SHORT}")
    worker.expect(f"bury {member} 0", "BURIED")


@pytest.mark.parametrize("lose, cause", [(expire, "expired"), (expire_and_bury, "expired"),
                                         (flush, "flushed"), (discard, "discarded")])
def test_a_lost_member_buries_the_jobs_that_wait_for_it(daemon, client, lose, cause):
    other, before = put(client, "tube=a group=g"), put(client, "wait-for=g")
    worker, member = running(daemon, f"group=g ttl={SHORT}")
    after, chained = put(client, "wait-for=g group=h"), put(client, "wait-for=h")
    lose(client, worker, member)
    await_fate(client, after, f"buried:{cause}")
    assert fates(client, before, chained) == ["waiting", "waiting"]
    delete_all(client, [other])
    assert client.reserve().id == before
    assert fates(client, after, chained) == [f"buried:{cause}", "waiting"]


def test_a_flush_of_members_and_waiting_jobs_together_starts_none(daemon, client):
    put_many(client, "work", [b"job"] * 300, "group=g wait-for=g delay=6000")
    last = put(client, "tube=last wait-for=g")
    worker = waiting(daemon, "work", "last")
    assert client.ask("flush-tube work all") == "FLUSHED 300"
    await_fate(client, last, "buried:flushed")
    fresh = put(client, "tube=work")
    assert worker.read_job().id == fresh


def test_kick_leaves_waiting_jobs_alone_and_a_command_for_one_job_starts_it(client):
    put(client, "tube=a group=g")
    kicked, reserved = put(client, "wait-for=g"), put(client, f"wait-for=g delay={LONG}")
    for line in "kick 9", "kick-tube default delayed":
        plain = client.put(delay=LONG)
        client.expect(line, "KICKED 1")
        assert work_off(client) == [plain]
    client.expect(f"kick-job {kicked}", "KICKED")
    client.expect(f"release {take(client, reserved)} 1024 0", "RELEASED")
    assert work_off(client) == [kicked, reserved]
    assert progress(client) == {"members": 1, "ready": 1}


def test_a_kick_sends_a_job_that_never_ran_back_to_wait_for_the_other_members(client):
    member = put(client, "tube=a group=g")
    put(client, "tube=lost group=g")
    ran, forced, reserved, patient = put_many(client, "default", [b"job"] * 4, "wait-for=g")
    bury_all(client, [ran])
    client.expect("flush-tube lost all", "FLUSHED 1")
    await_fate(client, patient, "buried:flushed")
    client.expect(f"kick-job {forced}", "KICKED")
    take(client, reserved)
    client.expect("kick 9", "KICKED 2")
    assert fates(client, ran, forced, reserved, patient) == [
        "ready", "ready", "reserved", "waiting"]
    delete_all(client, [member])
    await_fate(client, patient, "ready")


def test_a_kick_starts_a_buried_job_whose_members_are_gone(client):
    put(client, "tube=lost group=g")
    job = put(client, "wait-for=g")
    client.expect("flush-tube lost all", "FLUSHED 1")
    await_fate(client, job, "buried:flushed")
    put(client, "tube=later group=g")
    client.expect("kick-tube default buried", "KICKED 1")
    assert client.reserve().id == job


def test_progress_and_what_holds_a_group(client):
    done, ready, reserved, buried = put_many(client, "a", [b"job"] * 4, "group=g")
    delayed, job = put(client, f"group=g delay={LONG}"), put(client, "wait-for=g")
    finish_all(client, [done])
    take(client, reserved)
    bury_all(client, [buried])
    assert progress(client) == dict.fromkeys(COUNTS, 1) | {"members": 4}
    assert holders(client) == [buried, ready, reserved, delayed]
    assert holders(client, "g limit=2") == [buried, ready]
    shown = client.document("show-group g")
    assert shown.pop("jobs")[0].keys() == client.stats_job(buried).keys()
    assert client.document("list-groups")["groups"] == [shown]
    assert client.stats()["current-groups"] == 1

    delete_all(client, [job])
    assert "waiting" not in progress(client)


def test_an_empty_group_is_forgotten(start):
    client = start().connect()
    delete_all(client, [put(client)])
    memory = client.stats()["current-memory"]
    member, job = put(client, "group=g"), put(client, "wait-for=g")
    delete_all(client, [member])
    await_fate(client, job, "ready")
    client.expect("show-group g", "NOT_FOUND")
    assert names(client) == [] and "current-groups" not in client.stats()
    member = put(client, "group=g")
    assert progress(client) == {"members": 1, "ready": 1}
    delete_all(client, [member, job])
    assert client.stats()["current-memory"] == memory


def test_a_duplicate_joins_no_group(client):
    job = put(client, "key=k")
    assert offer(client, "key=k group=g") == f"EXISTS {job}"
    assert (fate(client, put(client, "wait-for=g")), names(client)) == ("ready", [])


@pytest.mark.parametrize("upheaval", UPHEAVALS)
def test_all_is_kept(request, upheaval):
    server, upheave = upheaval(request)
    client = server.connect()
    done, early = put_many(client, "a", [b"x" * 5000] * 2, "group=g")
    first, late = put(client, "wait-for=g group=h"), put(client, "tube=b group=g")
    second, forced, chained = (put(client, f"wait-for={name}") for name in "ggh")
    delayed = put(client, f"wait-for=g delay={LONG}")
    put(client, "tube=lost group=g")
    dropped = put(client, "tube=dropped wait-for=g")
    brief, started = put(client, "group=brief"), put(client, "wait-for=brief")
    finish_all(client, [done, brief])
    bury_all(client, [late])
    client.expect(f"kick-job {forced}", "KICKED")
    client.expect("flush-tube lost all", "FLUSHED 1")
    await_fate(client, dropped, "buried:flushed")

    client = upheave().connect()
    assert names(client) == ["g", "h"]
    assert progress(client) == {"members": 2, "ready": 1, "buried": 1, "waiting": 3, "done": 1}
    assert (holders(client), fate(client, dropped)) == ([late, early], "buried:flushed")
    assert client.stats_job(started)["wait-for"] == "brief"
    assert work_off(client) == [forced, started]
    client.expect("kick-tube dropped buried", "KICKED 1")
    finish_all(client, [early])
    for job in first, chained:
        assert client.reserve().id == job
        delete_all(client, [job])
    assert fates(client, second, dropped) == ["waiting", "waiting"]
    delete_all(client, [late])
    await_fate(client, dropped, "ready")
    assert fates(client, second, delayed) == ["ready", "delayed"]


@pytest.mark.parametrize("command, wanted", [("delete 1", "ready"),
                                             ("flush-tube a all", "buried cause=flushed")])
def test_a_crash_just_after_the_last_member_leaves_no_job_waiting(request, command, wanted):
    daemon, restart = crash(request)
    client = daemon.connect()
    put(client, "tube=a group=g")
    jobs = put_many(client, "b", [b"job"] * 5000, "wait-for=g")
    assert client.ask(command) in ("DELETED", "FLUSHED 1")
    client = restart().connect()
    client.wait_for("stats", "current-jobs-delayed", 0)
    assert count_jobs(client, f"b {wanted}") == len(jobs)


def test_jobs_are_started_and_buried_on_a_full_disk(request):
    daemon, fill_disk = on_small_disk(request)
    client = daemon.connect()
    good, bad = "g" * 200, "b" * 200
    member = put(client, f"group={good}")
    put(client, f"tube=lost group={bad}")
    started = put_many(client, "started", [b"job"] * 200, f"wait-for={good}")
    put_many(client, "dropped", [b"job"] * 200, f"wait-for={bad}")
    fill_disk()
    assert offer(client, "group=new", b"x" * 60_000) == "OUT_OF_MEMORY"
    finish_all(client, [member])
    client.expect("flush-tube lost all", "FLUSHED 1")
    client.wait_for("stats", "current-jobs-delayed", 0)
    client = daemon.crash_and_restart()
    assert (count_jobs(client, "dropped buried cause=flushed"), names(client)) == (200, [])
    assert work_off(watching(daemon, "started")) == started


def test_groups_count_toward_the_memory_limit_and_end_at_it(start):
    client = start("--max-memory", "1M").connect()
    member, job = put(client, "tube=a group=g"), put(client, "wait-for=g")
    before = client.stats()["current-memory"]
    for number in range(20):
        put(client, f"tube=a group={number:0200}", b"")
    assert client.stats()["current-memory"] - before > 20 * 200
    for size in 60_000, 1000, 0:
        while offer(client, "tube=a", b"x" * size) != "OUT_OF_MEMORY":
            pass
    assert offer(client, "tube=a group=new") == "OUT_OF_MEMORY"
    client.expect("show-group new", "NOT_FOUND")
    delete_all(client, [member])
    assert client.reserve().id == job


def test_a_tenant_sees_only_its_own_part_of_a_group(start, tmp_path):
    daemon = start(*config(tmp_path, ADMIN, shop("put"), bank("put")))
    admin, tenant, other = (daemon.connect(source=at) for at in (None, AT_SHOP, AT_BANK))
    foreign = put(other, "tube=bank-1 group=g")
    tenant.expect("show-group g", "NOT_FOUND")
    assert names(tenant) == [] and "current-groups" not in tenant.stats()
    job = put(tenant, "tube=shop-1 wait-for=g")
    assert (progress(tenant), fate(admin, job)) == ({"waiting": 1}, "waiting")

    done, own = put_many(tenant, "shop-1", [b"job"] * 2, "group=g")
    mine = put_many(tenant, "shop-1", [b"job"] * 2, "group=mine")
    finish_all(admin, [done, mine[0]])
    assert progress(tenant, "mine") == {"members": 1, "ready": 1, "done": 1}
    assert (progress(tenant), holders(tenant)) == ({"members": 1, "ready": 1, "waiting": 1}, [])
    assert (names(tenant), names(other)) == (["g", "mine"], ["g"])
    assert "done" not in other.document("list-groups")["groups"][0]
    reload(daemon, ADMIN, shop("inspect"))
    assert (holders(tenant), holders(admin)) == ([own], [foreign, own])
    assert progress(admin) == {"members": 2, "ready": 2, "waiting": 1, "done": 1}


def test_a_tenants_counts_of_a_large_shared_group_are_partial(start, tmp_path):
    daemon = start(*config(tmp_path, ADMIN, shop("put")))
    admin, tenant = daemon.connect(), daemon.connect(source=AT_SHOP)
    put_many(admin, "shop-1", [b""] * 8200, "group=g")
    assert "partial" not in tenant.document("show-group g")
    put(admin, "tube=bank-1 group=g")
    shown = tenant.document("show-group g")
    assert shown["partial"] and 0 < shown["members"] <= 8192
    assert progress(admin)["members"] == 8201 and "partial" not in admin.document("show-group g")
