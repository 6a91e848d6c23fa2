"""Nothing of a hidden tube shows, and nothing that a client does reaches it."""

import re

import pytest

from harness.bulk import put_all
from harness.finished import count_jobs, fail_all, find_jobs, finish_all
from harness.rights import ADMIN, AT_SHOP, NO_JOB, Caller, config, reload, shop, state_of, stock
from harness.waiting import wait_until
from harness.web import HTTP

# Before, between and after the shop's tubes, whether by name or by age. Some are nearly its own.
HIDDEN = ["bank-1", "shop", "Shop-1", "shop.1", "shop_1", "xshop-1", "zoo", "default"]
WHICH = ["ready", "delayed", "reserved", "buried", "all", "live", "finished", "failures"]

# The figures that are the server's for every client.
SERVERS_STATS = re.compile(
    r"cmd-|rusage-|binlog-|uptime|job-timeouts|total-refused-|current-memory"
    r"|(current|total)-(connections|producers|workers|waiting)")
SERVERS_METRICS = re.compile(
    r"process_|haricot_(commands_|memory_|timeouts_|refusals_|binlog_|(accepted_)?connections"
    r"|producers|(waiting_)?workers)")
SERVERS_FIELDS = {"connections", "producers", "workers", "binlog_bytes"}
CLOCKS = {"time", "uptime_ms", "mark", "due_at", "next_job_wait_ms", "length_ms", "length-ms",
          "age", "time-left", "time-left-ms", "next-job-wait", "created_at", "finished_at", "at",
          "first_at", "last_at"}


@pytest.fixture
def daemon(start, tmp_path):
    return start(*HTTP, "--history", "1h", *config(tmp_path, ADMIN, shop("operate")))


@pytest.fixture
def admin(daemon):
    return daemon.connect()


@pytest.fixture
def tenant(daemon):
    return daemon.connect(source=AT_SHOP)


@pytest.fixture
def web(daemon):
    return Caller(daemon, AT_SHOP)


def steady(node):
    if isinstance(node, dict):
        return {key: steady(value) for key, value in node.items() if key not in CLOCKS}
    return [steady(item) for item in node] if isinstance(node, list) else node


def samples(web, query=""):
    lines = web.get(f"/metrics{query}").body.decode().splitlines()
    return dict(line.split() for line in lines if not line.startswith("#"))


def view(client, web):
    """All that a client can ask without naming a tube."""
    lines = ["list-tubes", "list-patterns", *(f"find-jobs * {which}" for which in WHICH),
             *(f"count-jobs * {which} group-by=tube" for which in WHICH),
             *(f"count-jobs * failures group-by={key}" for key in ("error", "label", "/x")),
             "count-jobs * live contains=bank", "count-jobs * finished error=bank"]
    targets = ["tubes", "tubes?attention=true", "tubes?contains=a", "tubes?sort=-ready&limit=2",
               "patterns", *(f"tubes/*/jobs?state={which}" for which in WHICH),
               *(f"tubes/*/count?state={which}&group_by=tube" for which in WHICH)]
    return steady({
        **{line: client.document(line) for line in lines},
        **{target: web.get(target).json for target in targets},
        **{f"stats {key}": value for key, value in client.stats().items()
           if not SERVERS_STATS.match(key)},
        **{f"server {key}": value for key, value in web.get("server").json.items()
           if key not in SERVERS_FIELDS | CLOCKS},
        **{f"/metrics{query} {name}": value for query in ("", "?tubes=false")
           for name, value in samples(web, query).items()
           if not SERVERS_METRICS.match(name) and "next_job_wait" not in name},
    })


def test_what_a_client_sees_does_not_depend_on_hidden_tubes(admin, tenant, web):
    stock(admin, "shop-1")
    admin.expect("configure-tube shop-* weight=2", "CONFIGURED")
    before = view(tenant, web)
    assert before["list-tubes"] == ["shop-1"]
    assert [before[f"stats {key}"] for key in ("current-jobs-ready", "current-tubes", "total-jobs",
                                               "history-jobs")] == [1, 1, 5, 1]
    assert before["server totals"] == {"puts": 5, "deletes": 1, "failures": 2, "exhausted": 1,
                                       "expired": 0, "duplicates": 0, "discarded": None}

    for tube in HIDDEN:
        stock(admin, tube)
    admin.put_with(b"x", "tube=bank-1 lane=secret")
    for line in ("bank-1 max-jobs=1", "bank-* weight=3", "shop_* history=2h"):
        admin.expect(f"configure-tube {line}", "CONFIGURED")
    admin.expect("pause-tube zoo 600", "PAUSED")
    # A tube that has vanished, but is in the history and is remembered.
    fail_all(admin, [admin.put_with(b"x", "tube=bank-gone")])
    assert view(tenant, web) == before


def test_a_client_of_all_tubes_sees_the_servers_figures(daemon, admin, tenant, web):
    stock(admin, "bank-1")
    assert not any("seconds_bucket" in name for name in samples(web))
    reload(daemon, ADMIN, shop("put", tubes=["*"]))
    assert tenant.document("list-tubes") == ["default", "bank-1"]
    assert tenant.stats()["total-jobs"] == 5
    assert any("seconds_bucket" in name for name in samples(web))


def test_the_totals_do_not_fall_when_a_tube_vanishes(admin, tenant, web):
    finish_all(admin, [admin.put_with(b"x", f"tube={tube}") for tube in ("shop-1", "bank-1")])
    assert tenant.document("list-tubes") in ([], None)
    assert tenant.stats()["total-jobs"] == 1
    assert [samples(web)[f"haricot_{name}_total"] for name in ("puts", "deletes")] == ["1", "1"]
    assert web.get("tubes/shop-1").status == 200
    assert web.get("tubes/bank-1").refusal == (404, "not_found")


def test_patterns_that_overlap_count_a_tube_once(daemon, admin, tenant, web):
    reload(daemon, ADMIN, shop("inspect", tubes=["shop-*", "shop-1", "shop-1*", "shop-1", "zoo"]))
    for tube in ("shop-1", "zoo", "zoo2"):
        admin.put_with(b"x", f"tube={tube}")
    assert tenant.document("list-tubes") == ["shop-1", "zoo"]
    assert (tenant.stats()["current-jobs-ready"], count_jobs(tenant, "* live")) == (2, 2)
    assert web.get("server").json["jobs"]["ready"] == 2


def test_pages_and_their_cursors_have_only_visible_tubes(admin, tenant, web):
    own = {}
    for number, tube in enumerate(HIDDEN):
        stock(admin, tube)
        admin.expect(f"configure-tube {tube}x* weight=2", "CONFIGURED")
        if number % 3 == 1:
            own[f"shop-{number}"] = stock(admin, f"shop-{number}")
            admin.expect(f"configure-tube shop-{number}* weight=2", "CONFIGURED")
    cursors = []

    def collect(ask, key, field):
        items, after = [], None
        while (page := ask(after))["next"]:
            items, after = items + page[key], page["next"]
            cursors.append(after)
        return sorted(item[field] for item in items + page[key])

    def by_line(line):
        return lambda after: tenant.document(f"{line} limit=1" + (f" after={after}" * bool(after)))

    def by_route(target):
        return lambda after: web.get(f"{target}limit=1&after={after or ''}").json

    for which, states in [("live", ["ready", "delayed", "reserved", "buried"]),
                          ("finished", ["finished"]), ("failures", ["buried", "finished"])]:
        ids = sorted(jobs[state] for jobs in own.values() for state in states)
        assert collect(by_line(f"find-jobs * {which}"), "jobs", "id") == ids
        assert collect(by_route(f"tubes/*/jobs?state={which}&"), "jobs", "id") == ids
    for sort in ("name", "-name", "-ready"):
        assert collect(by_route(f"tubes?sort={sort}&"), "tubes", "name") == sorted(own)
    for ask in (by_line("list-patterns"), by_route("patterns?")):
        assert collect(ask, "patterns", "pattern") == [f"{tube}*" for tube in own]
    assert [cursor for cursor in cursors for tube in HIDDEN if tube != "shop"
            and (tube in cursor or tube.encode().hex() in cursor)] == []


@pytest.mark.parametrize("which", ["live", "finished"])
def test_anothers_cursor_opens_nothing(admin, tenant, which):
    for tube in ("bank-1", "shop-1", "bank-1x", "zoo"):
        stock(admin, tube)
    page = admin.document(f"find-jobs * {which} limit=1")
    while page["next"]:
        found = tenant.document(f"find-jobs * {which} after={page['next']}")["jobs"]
        assert {job["tube"] for job in found} <= {"shop-1"}
        page = admin.document(f"find-jobs * {which} limit=1 after={page['next']}")


def test_a_long_run_of_hidden_jobs_is_passed_without_a_page_of_its_own(admin, tenant):
    admin.ask("use bank-1")
    put_all(admin, [b"x"] * 9000)
    job = admin.put_with(b"x", "tube=shop-1")
    page = tenant.document("find-jobs * live")
    assert ([each["id"] for each in page["jobs"]], page["next"]) == ([job], "")


@pytest.mark.parametrize("line, target, count", [
    ("kick-tube * buried", "kick?state=buried", 2),
    ("flush-tube * all", "flush?state=all", 6),
    ("flush-tube * all contains=body", "flush?state=all&contains=body", 6),
    ("move-jobs * all to=shop-3", "move?state=all&to=shop-3", 6),
    ("set-jobs * all pri=7", "set?state=all&pri=7", 6),
    ("rerun-jobs *", "rerun", 2),
])
@pytest.mark.parametrize("way", ["text", "http"])
def test_a_bulk_change_of_all_tubes_keeps_to_the_clients_own(daemon, admin, tenant, web, way, line,
                                                             target, count):
    for tube in ("bank-1", "shop-1", "default", "shop-2", "zoo"):
        stock(admin, tube)

    def hidden():
        state = state_of(admin, "bank-1", "default", "zoo")
        return state["tubes"], state["jobs"]

    before = hidden()
    if way == "http":
        assert web.post(f"tubes/*/{target}").json["count"] == count
    else:
        status, data = tenant.request(line)
        assert int(re.search(rb"count: (\d+)", data)[1] if data else status.split()[1]) == count
    assert hidden() == before


def test_all_tubes_is_no_way_around_a_right(daemon, admin, tenant, web):
    stock(admin, "shop-1")
    reload(daemon, ADMIN, shop("put", "work"))
    before = state_of(admin, "shop-1")
    for line in ("find-jobs * live", "count-jobs * finished", "flush-tube * all", "rerun-jobs *",
                 "kick-tube * buried", "set-jobs * all pri=1", "move-jobs * all to=shop-2"):
        tenant.expect(line, "FORBIDDEN")
    assert web.get("tubes/*/jobs?state=live").refusal == (403, "forbidden")
    assert web.post("tubes/*/flush?state=all").refusal == (403, "forbidden")
    assert state_of(admin, "shop-1") == before


def test_no_job_is_moved_to_a_hidden_tube(admin, tenant, web):
    job = stock(admin, "shop-1")["ready"]
    # Its key is taken there, which a refusal must not tell.
    admin.put_with(b"x", "tube=bank-1 key=shop-1-ready")
    before = state_of(admin, "shop-1", "bank-1")
    for to in ("bank-1", "bank-none", "default"):
        for line in (f"move-job {job} {to}", f"move-jobs shop-1 all to={to}",
                     f"move-jobs * all to={to}"):
            tenant.expect(line, "FORBIDDEN")
        for target in (f"jobs/{job}/move?", "tubes/shop-1/move?state=all&",
                       "tubes/*/move?state=all&"):
            assert web.post(f"{target}to={to}").refusal == (403, "forbidden")
    assert state_of(admin, "shop-1", "bank-1") == before


def test_a_move_to_a_hidden_tube_does_not_tell_whether_the_job_exists(admin, tenant, web):
    job = admin.put_with(b"x", "tube=bank-1")
    assert tenant.ask(f"move-job {job} bank-2") == tenant.ask(f"move-job {NO_JOB} bank-2")
    assert web.post(f"jobs/{job}/move?to=bank-2").refusal == \
        web.post(f"jobs/{NO_JOB}/move?to=bank-2").refusal


def test_a_job_is_hidden_by_the_tube_that_it_is_in_now(admin, tenant):
    job = tenant.put_with(b"x", "tube=shop-1")
    admin.expect(f"move-job {job} bank-1", "MOVED")
    tenant.expect(f"peek {job}", "NOT_FOUND")
    finish_all(admin, [job])
    tenant.expect(f"peek-finished {job}", "NOT_FOUND")
    assert find_jobs(tenant, "* finished") == []


def test_a_report_counts_no_failure_in_a_hidden_tube(admin, tenant, web):
    """The server knows only the id of a job that is in no history, and takes `tube=` on trust."""
    for tube in ("shop-1", "bank-1"):
        admin.expect(f"configure-tube {tube} history=0", "CONFIGURED")
    own, other, foreign = (admin.put_with(b"x", f"tube={tube}")
                           for tube in ("shop-1", "shop-1", "bank-1"))
    finish_all(admin, [own, other, foreign])

    tenant.expect(f"report {own} 1 tube=shop-1", "REPORTED", b"x")
    assert tenant.ask(f"report {other} 1 tube=bank-1", b"x") in ("NOT_FOUND", "FORBIDDEN")
    assert web.post(f"jobs/{other}/report?tube=bank-1", b"x").status in (403, 404)
    for options in ("", "tube=bank-1"):
        assert tenant.ask(f"report {foreign} 1 {options}", b"x") == \
            tenant.ask(f"report {NO_JOB} 1 {options}", b"x")
    assert [admin.stats_tube(tube)["total-failures"] for tube in ("shop-1", "bank-1")] == [1, 0]


@pytest.mark.parametrize("tubes, allowed, refused", [
    (["shop-*"], ["shop-*", "shop-a*", "shop-"], ["*", "shop*", "s*", "shop", "Shop-*"]),
    (["shop", "zoo*"], ["shop", "zoo", "zoo*"], ["shop*", "shop-*", "zo*", "shop1"]),
])
def test_a_pattern_is_configured_only_if_all_its_tubes_are_the_clients(daemon, admin, tenant, web,
                                                                       tubes, allowed, refused):
    reload(daemon, ADMIN, shop("operate", tubes=tubes))
    for name in refused:
        tenant.expect(f"configure-tube {name} weight=2", "FORBIDDEN")
        tenant.expect(f"show-settings {name}", "FORBIDDEN")
        assert web.request("PATCH", f"tubes/{name}/settings", '{"weight": 2}').status == 403
        assert web.get(f"tubes/{name}/settings").status == 403
    assert admin.document("list-patterns")["patterns"] == []
    for name in allowed:
        tenant.expect(f"configure-tube {name} weight=2", "CONFIGURED")
        assert web.request("PATCH", f"tubes/{name}/settings", '{"weight": 3}').status == 200


def test_a_wider_pattern_shows_only_as_the_source_of_a_setting(admin, tenant, web):
    admin.expect("configure-tube * weight=2", "CONFIGURED")
    assert tenant.document("list-patterns")["patterns"] == []
    assert web.get("patterns").json["patterns"] == []
    assert tenant.document("show-settings shop-1")["settings"] == \
        [{"name": "weight", "value": "2", "from": "*"}]


def test_an_encoded_name_is_checked_as_the_tube_that_it_stands_for(admin, web):
    admin.put_with(b"x", "tube=bank-1")
    admin.put_with(b"x", "tube=shop-1")
    for name in ("~bank-1", "%62ank-1", "%7Ebank-1", "shop-%2F..%2Fbank-1"):
        assert web.get(f"tubes/{name}").status == 404
    for name in ("~shop-1", "%73hop-1"):
        assert web.get(f"tubes/{name}").json["name"] == "shop-1"
    assert web.get("tubes/%2A/count?state=live").json["count"] == 1


def test_the_trend_has_only_the_clients_tubes(daemon, admin, web):
    for tube in ("bank-1", "shop-1", "zoo", "shop-2"):
        stock(admin, tube)
    whole = Caller(daemon)
    wait_until(lambda: sum(whole.get("server/trend").json["puts"]) == 20, "a sample")
    trend = web.get("server/trend").json
    assert [sum(trend[key]) for key in ("puts", "deletes", "failures")] == [10, 2, 4]
    assert [trend[key][-1] for key in ("ready", "delayed", "reserved", "buried")] == [2] * 4
