"""`ttl`, `on-expiry` and `keep-failed`."""

import signal

import pytest

from harness.bulk import bury_all
from harness.finished import find_ids, finish_all, take
from harness.rights import ADMIN, AT_SHOP, config, shop
from harness.timing import (LONG, SHORT, await_count, await_fate, fate, fates, left_of, offer,
                            outlast, put, running)
from harness.turns import configure, next_job, put_many, settings, waiting, watching, work_off
from harness.upheavals import HISTORY, UPHEAVALS, crash, on_small_disk


@pytest.fixture
def daemon(start):
    return start(*HISTORY)


def time_left(client, job):
    return client.stats_job(job).get("expires-in-ms")


def test_settings_are_shown_inherited_and_checked(client):
    configure(client, "t-* ttl=1h on-expiry=bury keep-failed=250ms", "t-1 ttl=none")
    assert settings(client, "t-2") == {"ttl": ("3600", "t-*"), "on-expiry": ("bury", "t-*"),
                                       "keep-failed": ("0.25", "t-*")}
    jobs = [put(client, f"tube={tube}") for tube in ("t-1", "t-2")]
    assert [time_left(client, job) for job in jobs] == [None, left_of(3600)]
    assert [client.stats_tube("t-2")[key] for key in ("ttl", "on-expiry", "keep-failed")] == [
        3600, "bury", 0.25]
    for words in "ttl=-1", "ttl=soon", "on-expiry=keep", "keep-failed=":
        client.expect(f"configure-tube t-1 {words}", "BAD_FORMAT")
    for words in "ttl=-1", "ttl=1 expires-in=1", "on-expiry=bury":
        assert offer(client, words) == "BAD_FORMAT"
    assert not {"total-expired", "total-discarded"} & {*client.stats(), *client.stats_tube("t-1")}


def test_the_deadline_is_fixed_at_the_put_and_follows_the_first_delay(client):
    plain = client.put()
    configure(client, "default ttl=1000", "other ttl=1")
    jobs = [plain, client.put(), client.put(delay=2000), put(client, "ttl=5000 delay=2000"),
            put(client, "ttl=0"), put(client, "expires-in=500 delay=2000")]
    wanted = [None, left_of(1000), left_of(3000), left_of(7000), None, left_of(500)]
    assert [time_left(client, job) for job in jobs] == wanted
    configure(client, "default ttl=9000")
    for job in jobs:
        client.expect(f"release {take(client, job)} 0 4000", "RELEASED")
        client.expect(f"move-job {job} other", "MOVED")
    assert [time_left(client, job) for job in jobs] == wanted


def test_waiting_for_a_group_does_not_move_the_deadline(client):
    member = put(client, "group=g")
    lasting, brief = put(client, "wait-for=g ttl=1000"), put(client, f"wait-for=g ttl={SHORT}")
    await_fate(client, brief, "expired")
    before = time_left(client, lasting)
    client.expect(f"delete {member}", "DELETED")
    await_fate(client, lasting, "ready")
    assert time_left(client, lasting) <= before < 1000_000


def test_an_expired_job_is_deleted_counted_and_in_the_history(client):
    configure(client, f"default ttl={SHORT}")
    brief, lasting = client.put(b"stale"), put(client, f"ttl={LONG}")
    await_fate(client, brief, "expired")
    client.expect(f"peek {brief}", "NOT_FOUND")
    assert client.stats()["total-expired"] == client.stats_tube("default")["total-expired"] == 1
    assert find_ids(client, "* finished outcome=expired") == [brief]
    assert client.job(f"peek-finished {brief}").body == b"stale"
    assert work_off(client) == [lasting]


def test_a_job_that_has_expired_at_its_put_goes_to_no_waiting_worker(daemon, client):
    worker = waiting(daemon, "work")
    stale, fresh = put(client, "tube=work expires-in=0"), put(client, "tube=work")
    assert worker.read_job().id == fresh
    await_fate(client, stale, "expired")


def test_a_server_that_is_behind_with_expiry_delivers_none_of_the_jobs(daemon, client):
    jobs = put_many(client, "default", [b"stale"] * 3000, "ttl=0.5")
    daemon.signal(signal.SIGSTOP)
    client.write(b"reserve-job %d\r\nreserve-with-timeout 0\r\n" % jobs[-1])
    outlast(0.5)
    daemon.signal(signal.SIGCONT)
    assert (client.read_status(), client.read_status()) == ("NOT_FOUND", "TIMED_OUT")
    await_count(client, "total-expired", len(jobs))


def test_on_expiry_is_read_when_the_job_expires(daemon, client):
    worker, job = running(daemon, f"ttl={SHORT}")
    configure(client, "work on-expiry=bury")
    worker.expect(f"release {job} 0 {LONG}", "RELEASED")
    await_fate(client, job, "buried:expired")
    assert find_ids(client, "work buried cause=expired") == [job]
    assert client.stats_tube("work")["total-expired"] == 1


@pytest.mark.parametrize("revival", ["kick 1", "kick-job 1", "kick-tube default buried",
                                     "reserve-job 1"])
def test_a_kick_gives_an_expired_job_no_limit(client, revival):
    configure(client, f"default ttl={SHORT} on-expiry=bury")
    await_fate(client, client.put(), "buried:expired")
    assert client.ask(revival).startswith(("KICKED", "RESERVED"))
    client.ask("return 1")
    outlast()
    assert (time_left(client, 1), next_job(client)) == (None, 1)


def test_a_buried_job_does_not_expire_and_a_kick_lifts_only_a_limit_that_is_over(client):
    over, open_ = put(client, f"state=buried ttl={SHORT}"), put(client, f"state=buried ttl={LONG}")
    outlast()
    client.expect("kick 2", "KICKED 2")
    assert [time_left(client, job) for job in (over, open_)] == [None, left_of(LONG)]
    assert work_off(client) == [over, open_]


def test_a_running_attempt_is_not_cut_short(daemon, client):
    worker, job = running(daemon, f"ttl={SHORT}")
    outlast()
    worker.expect(f"touch {job}", "TOUCHED")
    worker.expect(f"delete {job}", "DELETED")
    assert (fate(client, job), client.stats().get("total-expired")) == ("done", None)


def test_a_job_that_outlasts_its_ttl_while_it_runs_gets_no_other_attempt(daemon, client):
    endings = ["release {} 0 0", f"release {{}} 0 {LONG}", "return {}", "force-release {}", "quit"]
    held = [running(daemon, f"ttl={SHORT}") for _ in endings]
    other = waiting(daemon, "work")
    outlast()
    for (worker, job), ending in zip(held, endings):
        worker.send(ending.format(job))
        await_fate(client, job, "expired")
    fresh = put(client, "tube=work")
    assert other.read_job().id == fresh


def test_jobs_expire_in_a_paused_tube_and_give_back_their_room_and_their_turn(client):
    configure(client, "default max-jobs=2 ordered=true")
    client.expect(f"pause-tube default {LONG}", "PAUSED")
    first, second = put(client, f"ttl={SHORT}"), put(client)
    await_fate(client, first, "expired")
    third = put(client)
    client.expect("pause-tube default 0", "PAUSED")
    assert work_off(client) == [second, third]


def test_keep_failed_discards_only_the_buried_jobs_of_its_tube(client):
    early, kicked = put(client, "state=buried"), put(client, "state=buried")
    elsewhere, ready, late = put(client, "tube=other state=buried"), put(client), put(client)
    client.expect(f"kick-job {kicked}", "KICKED")
    configure(client, f"default keep-failed={SHORT}", "other keep-failed=0")
    await_fate(client, early, "discarded")
    bury_all(client, [late])
    await_fate(client, late, "discarded")
    assert fates(client, kicked, ready) == ["ready", "ready"]
    assert client.stats_job(elsewhere)["state"] == "buried"
    assert (client.stats()["total-discarded"], client.stats().get("total-expired")) == (2, None)
    assert find_ids(client, "* finished outcome=discarded") == [late, early]


def test_keep_failed_from_a_pattern_discards_a_job_that_expiry_has_buried(client):
    configure(client, f"t-* ttl={SHORT} on-expiry=bury keep-failed={LONG}")
    job = put(client, "tube=t-1")
    await_fate(client, job, "buried:expired")
    configure(client, f"t-* keep-failed={SHORT}")
    await_fate(client, job, "discarded")


@pytest.mark.parametrize("upheaval", UPHEAVALS)
def test_all_is_kept(request, upheaval):
    server, upheave = upheaval(request)
    client = server.connect()
    configure(client, f"t-* ttl={LONG} on-expiry=bury keep-failed={LONG}")
    lasting, delayed = put(client, "tube=t-1"), put(client, "tube=t-1 delay=1000")
    unlimited = put(client, "tube=t-1 ttl=0")
    buried, kicked = (put(client, f"tube=t-1 ttl={SHORT}") for _ in range(2))
    gone, dormant = put(client, f"ttl={SHORT}"), put(client, f"state=buried ttl={SHORT}")
    worker, overdue = running(server, f"ttl={SHORT}")
    await_count(client, "total-expired", 3)
    client.expect(f"kick-job {kicked}", "KICKED")
    outlast()
    before = time_left(client, lasting)

    server = upheave()
    worker.close()
    client = server.connect()
    assert [time_left(client, job) for job in (lasting, delayed, unlimited, kicked)] == [
        left_of(LONG), left_of(LONG + 1000), None, None]
    assert time_left(client, lasting) <= before + 1
    assert fate(client, buried) == "buried:expired"
    assert fate(client, gone) == (None if upheaval.__name__ == "backup" else "expired")
    assert next_job(watching(server, "work")) is None
    await_fate(client, overdue, "expired")
    assert work_off(watching(server, "t-1")) == [lasting, unlimited, kicked]
    assert client.stats_job(dormant)["state"] == "buried"
    await_fate(client, put(client, f"tube=t-2 ttl={SHORT}"), "buried:expired")
    configure(client, f"t-* keep-failed={SHORT}")
    await_fate(client, buried, "discarded")


def test_times_run_on_while_the_server_is_down(request):
    daemon, _ = crash(request)
    client = daemon.connect()
    configure(client, "default keep-failed=0.3")
    brief, buried, lasting = put(client, "ttl=0.3"), put(client, "state=buried"), put(client)
    daemon.kill()
    outlast(0.3)
    daemon.start()
    client = daemon.connect()
    assert work_off(client) == [lasting]
    await_fate(client, brief, "expired")
    await_fate(client, buried, "discarded")


def test_jobs_expire_and_are_discarded_on_a_full_disk(request):
    daemon, fill_disk = on_small_disk(request)
    client = daemon.connect()
    configure(client, "bury on-expiry=bury")
    held = [running(daemon, f"ttl={SHORT}", tube) for tube in ("work", "bury")]
    buried = put_many(client, "bury", [b"job"] * 200, "ttl=0.5")
    put_many(client, "work", [b"job"] * 200, "ttl=0.5")
    put_many(client, "brief", [b"job"] * 200, "state=buried")
    configure(client, "brief keep-failed=0.5")
    fill_disk()
    for worker, _ in held:
        worker.close()
    await_count(client, "total-expired", 402)
    await_count(client, "total-discarded", 200)
    client = daemon.crash_and_restart()
    assert sorted(find_ids(client, "bury buried cause=expired")) == [held[1][1], *buried]
    assert find_ids(client, "work live") + find_ids(client, "brief live") == []


def test_expiry_gives_memory_back(start):
    client = start("--max-memory", "1M").connect()
    while offer(client, "state=buried", b"x" * 60_000) != "OUT_OF_MEMORY":
        pass
    configure(client, f"default keep-failed={SHORT} ttl={SHORT}")
    client.wait_for("stats", "current-jobs-buried", 0)
    for round_ in range(1, 4):
        put_many(client, "default", [b"x" * 60_000] * 10)
        await_count(client, "total-expired", 10 * round_)


def test_a_tenant_may_give_a_ttl_and_sees_only_its_own_expiries(start, tmp_path):
    daemon = start(*HISTORY, *config(tmp_path, ADMIN, shop("put", "work")))
    admin, tenant = daemon.connect(), daemon.connect(source=AT_SHOP)
    tenant.expect("use shop-1", "USING shop-1")
    for words in "ttl=1", "on-expiry=bury", "keep-failed=1":
        tenant.expect(f"configure-tube shop-1 {words}", "FORBIDDEN")
    configure(admin, f"bank-1 keep-failed={SHORT}")
    await_fate(admin, put(admin, "tube=bank-1 state=buried"), "discarded")
    await_fate(admin, put(admin, f"tube=bank-1 ttl={SHORT}"), "expired")
    await_fate(tenant, put(tenant, f"ttl={SHORT}"), "expired")
    finish_all(tenant, [put(tenant, f"ttl={LONG}")])
    assert tenant.stats_tube("shop-1")["total-expired"] == 1
    assert admin.stats()["total-expired"] == 2
    assert tenant.stats()["total-expired"] == 1 and "total-discarded" not in tenant.stats()
