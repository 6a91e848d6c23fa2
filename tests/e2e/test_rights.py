"""Rights on an open connection: the used and watched tubes, the log, reloads and handovers."""

import json
import re
import signal

import pytest

from harness.connection import frame
from harness.handover import hand_over, try_handover
from harness.rights import (ADMIN, AT_BANK, AT_SHOP, Caller, bank, config, reload, rewrite, rule,
                            shop, stock, tls_client, tls_flags, token_file, try_reload)
from harness.web import HTTP, read_response

PUT = "put 0 0 600 1"


@pytest.fixture
def daemon(start, tmp_path):
    return start(*HTTP, *config(tmp_path, ADMIN, shop("put", "work"), bank("operate")))


@pytest.fixture
def admin(daemon):
    return daemon.connect()


@pytest.fixture
def tenant(daemon):
    return daemon.connect(source=AT_SHOP)


def put_to(client, tube):
    return client.put_with(b"x", f"tube={tube}")


def wait_in_reserve(admin, worker, *tubes):
    waiting = admin.stats()["current-waiting"]
    for tube in tubes:
        assert worker.ask(f"watch {tube}").startswith("WATCHING")
    worker.send("reserve")
    admin.wait_for("stats", "current-waiting", waiting + 1)


# The used tube and the watched ones

def test_puts_behind_a_refused_use_go_nowhere(admin, tenant):
    put = frame("put 0 0 60 10", b"use shop-2")
    tenant.write(frame("use shop-1") + put + frame("use bank-1") + put * 2
                 + frame("put-with 1", b"x") + frame("put-with 1 tube=shop-2", b"x") + put
                 + frame("use shop-1") + put)
    assert [tenant.read_status() for _ in range(10)] == [
        "USING shop-1", "INSERTED 1", "BAD_FORMAT", "BAD_FORMAT", "BAD_FORMAT", "FORBIDDEN",
        "INSERTED 2", "BAD_FORMAT", "USING shop-1", "INSERTED 3"]
    assert admin.document("list-tubes") == ["default", "shop-1", "shop-2"]


def test_a_refused_use_does_not_leave_a_kick_to_the_tube_before(daemon, admin):
    job = stock(admin, "bank-1")["buried"]
    operator = daemon.connect(source=AT_BANK)
    operator.expect("use bank-1", "USING bank-1")
    operator.expect("use shop-1", "BAD_FORMAT")
    for line in ("kick 9", "peek-ready", "peek-delayed", "peek-buried"):
        operator.expect(line, "BAD_FORMAT")
    assert admin.stats_job(job)["state"] == "buried"


def test_a_large_refused_put_is_skipped_and_tells_nothing_of_the_tube(start, tmp_path):
    daemon = start("-z", "4M", "--tube", "default max-jobs=0", *config(tmp_path, shop("put")))
    tenant, body = daemon.connect(source=AT_SHOP), b"quit\r\n" * 500_000
    tenant.expect(f"put 0 0 60 {len(body)}", "BAD_FORMAT", body)
    tenant.expect(f"put-with {len(body)} tube=default", "FORBIDDEN", body)
    assert tenant.put_with(body, "tube=shop-1") == 1


def test_default_is_neither_filled_nor_emptied_without_the_right(admin, tenant):
    job = admin.put(pri=0)
    tenant.expect(PUT, "BAD_FORMAT", b"x")
    tenant.expect("peek-ready", "NOT_FOUND")
    tenant.expect("stats-tube default", "NOT_FOUND")
    tenant.expect("reserve-with-timeout 0", "TIMED_OUT")

    wait_in_reserve(admin, tenant, "shop-1")
    other = admin.put(pri=0)
    own = admin.put_with(b"x", "tube=shop-1 pri=9")
    assert tenant.read_job().id == own
    assert [admin.reserve().id, admin.reserve().id] == [job, other]
    tenant.expect("ignore default", "WATCHING 1")
    tenant.expect("watch default", "BAD_FORMAT")


def test_a_waiting_client_without_the_right_is_not_in_the_way_of_one_with_it(daemon, admin, tenant):
    worker = daemon.connect()
    wait_in_reserve(admin, tenant)
    wait_in_reserve(admin, worker)
    assert admin.put() == worker.read_job().id


def test_a_client_without_the_right_does_not_count_as_a_worker_of_default(daemon, admin, tenant):
    job = admin.put()
    wait_in_reserve(admin, tenant)
    tube = Caller(daemon).get("tubes/default").json
    assert (tube["jobs"]["ready"], tube["workers"], tube["held_back"]) == (job, 0, "no_worker")


# The log

def lines_with(daemon, text):
    return [line.partition(": ")[2] for line in daemon.log.splitlines() if text in line]


def test_refusals_are_logged_once_in_a_while_for_each_rule(daemon, tenant):
    tenant.expect("use shop-1", "USING shop-1")
    for _ in range(50):
        tenant.expect("kick 1", "BAD_FORMAT")
    daemon.connect(source=AT_BANK).expect("drain on", "FORBIDDEN")
    daemon.wait_for_log("rule bank")
    first, second = lines_with(daemon, "refused ")
    assert first == f"refused kick from {AT_SHOP}:{tenant.socket.getsockname()[1]}: " \
                    "rule shop lacks operate on shop-1"
    assert re.fullmatch(rf"refused drain from {AT_BANK}:\d+: rule bank lacks operate on \*", second)


def test_a_worker_that_watches_only_what_it_may_not_work_on_is_logged(daemon, tenant):
    tenant.expect("reserve-with-timeout 0", "TIMED_OUT")
    daemon.wait_for_log("can get no job: rule shop lacks work on every tube that it watches")


def test_a_health_check_that_resets_at_once_is_no_stranger(daemon):
    daemon.signal(signal.SIGSTOP)
    daemon.connect(source=AT_SHOP).reset()
    daemon.signal(signal.SIGCONT)
    assert daemon.connect().stats()["total-refused-connections"] == 0


def test_a_refusal_over_http_and_one_of_a_hidden_job_are_logged(daemon, admin):
    job = admin.put_with(b"x", "tube=shop-1")
    response = Caller(daemon, AT_SHOP).post(f"jobs/{job}/set?pri=1")
    assert "operate" in response.json["error"]["message"]
    daemon.wait_for_log(rf"refused .* from {AT_SHOP}\S*: rule shop lacks operate on shop-1")
    daemon.connect(source=AT_BANK).expect(f"delete {job}", "NOT_FOUND")
    daemon.wait_for_log(rf"refused delete from {AT_BANK}\S*: rule bank lacks work on shop-1")


def test_an_operators_changes_are_all_logged_and_ordinary_work_is_not(daemon, admin, tenant):
    operator, web = daemon.connect(source=AT_BANK), Caller(daemon, AT_BANK)
    for client, tube in [(tenant, "shop-1"), (operator, "bank-1")]:
        client.expect(f"delete {client.job(f'reserve-job {put_to(client, tube)}').id}", "DELETED")
    tenant.expect(f"delete {put_to(tenant, 'shop-1')}", "DELETED")
    job, other = put_to(operator, "bank-1"), web.post("tubes/bank-1/jobs", b"x").json["id"]
    operator.document("find-jobs * live")
    web.get("tubes/bank-1")

    changes = [*["pause-tube bank-1 5"] * 20, "configure-tube bank-* weight=2",
               f"set-job {job} pri=3", f"delete {job}", "flush-tube * buried"]
    for line in changes:
        operator.ask(line)
    operator.expect(f"edit-job {other} 6", "EDITED", b"secret")
    operator.expect("drain on", "FORBIDDEN")
    assert web.post("tubes/bank-1/pause?seconds=7").status == 204
    assert web.request("DELETE", f"jobs/{other}").status == 204
    admin.expect("pause-all 0", "PAUSED")
    daemon.wait_for_log('under rule admin: "pause-all 0"')

    logged = [re.fullmatch(rf'{AT_BANK}:\d+ under rule bank: "(.*)"', line)[1]
              for line in lines_with(daemon, " under rule ")[:-1]]
    assert logged == [*changes, f"edit-job {other} 6", "POST /api/v1/tubes/bank-1/pause?seconds=7",
                      f"DELETE /api/v1/jobs/{other}"]
    assert "secret" not in daemon.log


def test_the_log_names_the_certificate_or_the_user(start, tmp_path, certificates):
    daemon = start("--listen", f"unix:{tmp_path}/q.sock", "--listen", "tls:127.0.0.1:0",
                   *tls_flags(certificates), *config(tmp_path, rule("all", "*", "operate")))
    tls = tls_client(certificates, tmp_path, "/CN=ada")
    daemon.connect(daemon.tls_address, tls=tls).expect("pause-all 1", "PAUSED")
    daemon.wait_for_log(r'127\.0\.0\.1:\d+ \("ada"\) under rule all: "pause-all 1"')
    daemon.connect().expect("pause-all 2", "PAUSED")
    daemon.wait_for_log(rf'q\.sock \(user {tmp_path.stat().st_uid}\) under rule all: "pause-all 2"')


@pytest.mark.parametrize("form", ["text", "json"])
def test_what_a_client_sends_stays_text_in_the_log(start, tmp_path, certificates, form):
    daemon = start("--listen", "tls:127.0.0.1:0", *HTTP, "--log-format", form,
                   *tls_flags(certificates), *config(tmp_path, rule("{0}", "*", "operate")))
    tls = tls_client(certificates, tmp_path, "/CN=a\nforged\x1b[2J{}%s")
    client = daemon.connect(daemon.tls_address, tls=tls)
    client.write(b"flush-tube * all contains={}%25n%0Aforged\xc2\x9b\xff\r\n")
    assert client.read_status() == "FLUSHED 0"
    client.write(b"flush-tube * all contains=\x1b[2J\rforged\r\n")
    client.read_status()
    web = Caller(daemon)
    assert web.post("tubes/*/flush?state=all&contains=%0Aforged%1B[2J{}").status == 200
    web.post("server/resume")
    daemon.wait_for_log(r"under rule \{0\}: .*POST /api/v1/server/resume")

    lines = daemon.log.split("\n")[:-1]
    messages = [json.loads(line)["message"] if form == "json" else line for line in lines]
    assert sum("forged" in message for message in messages) >= 2
    assert all(re.match(r'\d{4}-|\{"time"', line) for line in lines)
    assert not re.search(r"[\x00-\x1f\x7f-\x9f]", "".join(lines))


# Reloads

def test_a_reload_changes_the_rights_of_open_connections(daemon, admin, tenant):
    web = Caller(daemon, AT_SHOP)
    tenant.expect("use shop-1", "USING shop-1")
    job = tenant.put()
    assert web.post("tubes/shop-1/jobs").status == 201

    reload(daemon, ADMIN, shop("inspect"))
    tenant.expect(PUT, "BAD_FORMAT", b"x")
    assert tenant.job("peek-ready").id == job
    assert web.post("tubes/shop-1/jobs").status == 403

    reload(daemon, ADMIN, shop("operate", tubes=["zoo"]))
    tenant.expect(PUT, "BAD_FORMAT", b"x")
    tenant.expect("peek-ready", "NOT_FOUND")
    tenant.expect("kick 1", "BAD_FORMAT")

    reload(daemon, ADMIN, shop("put"))
    assert admin.stats_job(tenant.put())["tube"] == "shop-1"
    assert "need a restart" not in daemon.log


def test_a_reload_closes_a_client_that_has_no_rule_any_more(daemon, admin, tenant):
    job = tenant.job(f"reserve-job {put_to(tenant, 'shop-1')}").id
    waiting, web = daemon.connect(source=AT_SHOP), Caller(daemon, AT_SHOP)
    wait_in_reserve(admin, waiting, "shop-1")
    assert web.rule == "shop"
    reload(daemon, ADMIN)
    assert (tenant.read_to_end(), waiting.read_to_end(), web.rule) == (b"", b"", None)
    admin.wait_for(f"stats-job {job}", "state", "ready")
    assert admin.stats_job(job)["reserves"] == 1


def test_a_waiting_worker_follows_a_reload(daemon, admin, tenant):
    wait_in_reserve(admin, tenant, "shop-1", "shop-2")
    reload(daemon, ADMIN, shop("work", tubes=["shop-2"]))
    hidden, own = put_to(admin, "shop-1"), put_to(admin, "shop-2")
    assert tenant.read_job().id == own

    wait_in_reserve(admin, tenant)
    reload(daemon, ADMIN, shop("work"))
    assert tenant.read_job().id == hidden


def test_a_waiting_worker_that_loses_work_gets_no_job(daemon, admin, tenant):
    tenant.expect("watch shop-1", "WATCHING 2")
    wait_in_reserve(admin, tenant)
    reload(daemon, ADMIN, shop("put"))
    job = put_to(admin, "shop-1")
    assert admin.stats_job(job)["state"] == "ready"
    assert Caller(daemon).get("tubes/shop-1").json["held_back"] == "no_worker"
    tenant.half_close()
    assert tenant.read_status() in ("TIMED_OUT", "BAD_FORMAT")


@pytest.mark.parametrize("new, classic, other", [
    (shop("put"), "BAD_FORMAT", "FORBIDDEN"),
    (shop("work", tubes=["zoo"]), "NOT_FOUND", "NOT_FOUND"),
], ids=["right", "tube"])
def test_a_worker_that_loses_its_right_cannot_settle_its_job(daemon, admin, tenant, new, classic,
                                                             other):
    job = tenant.job(f"reserve-job {put_to(tenant, 'shop-1')}").id
    reload(daemon, ADMIN, new)
    for line in (f"delete {job}", f"release {job} 0 0", f"bury {job} 0", f"touch {job}"):
        tenant.expect(line, classic)
    assert (tenant.ask(f"return {job}"), tenant.fail(job, b"x")) == (other, other)
    assert admin.stats_job(job)["state"] == "reserved"


def test_a_put_that_is_half_sent_at_a_reload_has_the_new_rights(daemon, admin, tenant):
    tenant.expect("use shop-1", "USING shop-1")
    tenant.write(b"put 0 0 60 4\r\nha")
    web = Caller(daemon)
    with web.dial(b"POST /api/v1/tubes/shop-1/jobs HTTP/1.1\r\nHost: localhost\r\n"
                  b"Content-Length: 4\r\n\r\nha") as peer:
        web.get("server")
        reload(daemon, rule("all", "*", "inspect"))
        tenant.write(b"lf\r\n")
        peer.sendall(b"lf")
        assert (tenant.read_status(), read_response(peer).status) == ("BAD_FORMAT", 403)


def test_a_reload_applies_to_tls_connections(start, tmp_path, certificates):
    def by_name(name, right):
        return rule(name, "shop-*", right, certificates=name)

    daemon = start("--listen", "tls:127.0.0.1:0", "--http", "tls:127.0.0.1:0",
                   *tls_flags(certificates), *config(tmp_path))
    contexts = [tls_client(certificates, tmp_path, f"/CN={name}") for name in ("ada", "bob")]
    ada, bob = (daemon.connect(daemon.tls_address, tls=tls) for tls in contexts)
    web = Caller(daemon, tls=contexts[1])
    assert ada.is_served() and bob.is_served() and web.get("server").status == 200

    reload(daemon, by_name("ada", "put"), by_name("bob", "work"))
    assert [client.ask("put-with 1 tube=shop-1", b"x") for client in (ada, bob)] == \
        ["INSERTED 1", "FORBIDDEN"]
    assert web.rule == "bob"
    reload(daemon, by_name("ada", "put"))
    assert (ada.is_served(), bob.read_to_end(), web.rule) == (True, b"", None)


def test_the_first_rules_reach_open_connections_and_the_last_can_be_removed(start, tmp_path):
    daemon = start("--listen", "127.0.0.1:0", "--listen", f"unix:{tmp_path}/q.sock",
                   *config(tmp_path))
    local, tenant = daemon.connect(f"{tmp_path}/q.sock"), daemon.connect(source=AT_SHOP)
    stranger = daemon.connect()
    wait_in_reserve(local, tenant)
    assert stranger.is_served()

    reload(daemon, rule("local", "*", "operate", users=tmp_path.owner()), shop("work"))
    assert stranger.read_to_end() == b""
    job = local.put()
    assert local.stats_job(job)["state"] == "ready"

    reload(daemon, "")
    assert tenant.read_job().id == job
    assert daemon.connect().is_served()


@pytest.mark.parametrize("bad", [shop("fly"), "[[access]\n", 'max-memory = "much"\n' + ADMIN,
                                 rule("web", "*", "put", token_file="/nonexistent/token")],
                         ids=["right", "toml", "other-key", "token"])
def test_a_bad_file_leaves_the_old_rules(daemon, admin, tenant, bad):
    assert not try_reload(daemon, bad, rule("all", "*", "operate"))
    tenant.expect("drain on", "FORBIDDEN")
    assert put_to(tenant, "shop-1") == 1
    assert not daemon.connect(source="127.0.0.4").is_served()


def test_a_refused_use_outlasts_a_reload(daemon, tenant):
    tenant.expect("use shop-1", "USING shop-1")
    tenant.expect("use bank-1", "BAD_FORMAT")
    for rules in (shop("put", tubes=["*"]), ""):
        reload(daemon, rules)
        tenant.expect(PUT, "BAD_FORMAT", b"x")
    tenant.expect("use bank-1", "USING bank-1")
    tenant.put()


# Handovers

def test_a_handover_keeps_rights_waits_and_a_refused_use(daemon, admin, tenant):
    tenant.expect("use shop-1", "USING shop-1")
    tenant.expect("use bank-1", "BAD_FORMAT")
    hidden = admin.put()
    worker, refused = daemon.connect(source=AT_SHOP), daemon.connect(source=AT_SHOP)
    refused.write(b"put 0 0 60 6\r\nqu")
    wait_in_reserve(admin, worker, "shop-1")
    hand_over(daemon)

    refused.write(b"it\r\n\r\n")
    assert (refused.read_status(), refused.is_served()) == ("BAD_FORMAT", True)
    tenant.expect(PUT, "BAD_FORMAT", b"x")
    tenant.expect(f"peek {hidden}", "NOT_FOUND")
    tenant.expect("use shop-1", "USING shop-1")
    assert tenant.put() == worker.read_job().id


def test_a_handover_applies_the_rules_of_the_new_process(start, tmp_path):
    daemon = start("--listen", "127.0.0.1:0", "--listen", f"unix:{tmp_path}/q.sock", *HTTP,
                   *config(tmp_path))
    local = daemon.connect(f"{tmp_path}/q.sock")
    tenant, stranger = daemon.connect(source=AT_SHOP), daemon.connect(source=AT_BANK)
    held = stranger.job(f"reserve-job {local.put()}").id
    wait_in_reserve(local, tenant, "shop-1")

    rewrite(daemon, shop("fly"))
    assert try_handover(daemon)
    token = "0123456789abcdef"
    rewrite(daemon, rule("local", "*", "operate", users=tmp_path.owner()),
            rule("web", "*", "put", token_file=token_file(tmp_path, token)),
            rule("shop", "shop-*", "work", networks=AT_SHOP, listeners=f"127.0.0.1:{daemon.port}"))
    hand_over(daemon)

    assert stranger.read_to_end() == b""
    local.wait_for(f"stats-job {held}", "state", "ready")
    assert put_to(local, "shop-1") == tenant.read_job().id
    assert (Caller(daemon).rule, Caller(daemon, token=token).rule) == (None, "web")
