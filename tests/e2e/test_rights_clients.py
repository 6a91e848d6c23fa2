"""How a rule knows its clients: networks, listeners, certificates, users and tokens."""

import os
import pwd
import re
import socket
import ssl

import pytest

from harness.daemon import refused_start
from harness.ports import reserve_port
from harness.programs import RELEASE
from harness.rights import (ADMIN, AT_BANK, AT_NOWHERE, AT_SHOP, Caller, config, reload, rule,
                            shop, tls_client, tls_flags, token_file, try_reload)
from harness.web import HTTP, read_response

SHOP_TOKEN, BANK_TOKEN, OLD_TOKEN = (f"{name}-0123456789abcdef" for name in ("shop", "bank", "old"))
PLAIN_AND_TLS = ["--listen", "127.0.0.1:0", "--listen", "tls:127.0.0.1:0",
                 "--http", "tls:127.0.0.1:0"]
USER = pwd.getpwuid(os.getuid()).pw_name
# A network of the daemon's own, in which listening on every address reaches nobody.
ALONE = ["unshare", "-rn"]


def named(name, **known_by):
    """A rule whose one tube has its name."""
    return rule(name, [name], ["put"], **known_by)


def rule_of(client, *names):
    """Which of those rules the client has, or None if it is closed."""
    if not client.is_served():
        return None
    [name] = [name for name in names if client.ask(f"use {name}") != "BAD_FORMAT"]
    return name


def test_without_rules_nothing_is_refused_or_logged(start_web):
    web = start_web()
    web.daemon.connect().expect("configure-tube mail max-jobs=1", "CONFIGURED")
    assert web.post("tubes/mail/pause").status == 204
    assert web.get("server").json["rights"] is None
    assert "mail" not in web.daemon.log


@pytest.mark.parametrize("host", ["127.0.0.1", "::ffff:127.0.0.1"], ids=["ipv4", "mapped"])
@pytest.mark.parametrize("network", ["127.0.1.4/30", "::ffff:127.0.1.4/126"])
def test_a_network_is_taken_to_its_edges(start, tmp_path, host, network):
    daemon = start("-l", host, "--http", f"[{host}]:0" if ":" in host else f"{host}:0",
                   *config(tmp_path, named("a", networks=[network, "127.0.2.2"])))
    sources = ["127.0.1.3", "127.0.1.4", "127.0.1.7", "127.0.1.8", "127.0.2.2", "127.0.2.3"]
    expected = [None, "a", "a", None, "a", None]
    assert [rule_of(daemon.connect(("127.0.0.1", daemon.port), source=source), "a")
            for source in sources] == expected
    assert [Caller(daemon, source).rule for source in sources] == expected


def test_ipv6_networks(start, tmp_path):
    daemon = start("-l", "::1", *config(
        tmp_path, named("a", networks="0.0.0.0/0"), named("b", networks="::2/127"),
        named("c", networks="::/127")))
    assert rule_of(daemon.connect(), *"abc") == "c"


def test_the_first_rule_that_matches_counts_and_no_other(start, tmp_path):
    daemon = start(*HTTP, *config(tmp_path, named("a", networks=AT_SHOP),
                                  named("b", networks="127.0.0.0/29"),
                                  named("c", networks=AT_BANK), named("d")))
    for source, name in [(AT_SHOP, "a"), (AT_BANK, "b"), (AT_NOWHERE, "d")]:
        assert rule_of(daemon.connect(source=source), *"abcd") == name
        assert Caller(daemon, source).get("server").json["rights"] == \
            {"rule": name, "may": ["put"], "tubes": [name]}


def test_a_client_without_a_rule_is_closed_unread(start, tmp_path):
    daemon = start(*HTTP, *config(tmp_path, ADMIN))
    assert not any(daemon.connect(source=AT_NOWHERE).is_served() for _ in range(10))
    assert daemon.connect(source=AT_NOWHERE).read_to_end() == b""
    stats = daemon.connect().stats()
    assert (stats["total-refused-connections"], stats["cmd-list-tube-used"]) == (11, 0)
    daemon.wait_for_log(re.escape(AT_NOWHERE))
    assert daemon.log.count(AT_NOWHERE) == 1

    web = Caller(daemon, AT_NOWHERE)
    assert web.get("server").refusal == (401, "unauthorized")
    assert web.get("server", X_Forwarded_For="127.0.0.1", Forwarded="for=127.0.0.1").status == 401
    assert Caller(daemon).get("server").json["rights"] == \
        {"rule": "admin", "may": ["put", "work", "inspect", "operate"], "tubes": ["*"]}


def test_allow_and_read_only_come_first(start, tmp_path):
    daemon = start(*HTTP, "--allow", "127.0.0.1", "--http-read-only",
                   *config(tmp_path, ADMIN, shop("operate")))
    assert not daemon.connect(source=AT_SHOP).is_served()
    assert Caller(daemon).post("tubes/mail/jobs", b"x").refusal == (403, "read_only")


def test_listeners(start, tmp_path, cleanup, certificates):
    first, second, third, secure, web = (reserve_port(cleanup) for _ in range(5))
    listeners = [f"127.0.0.1:{first}", f"127.0.0.2:{first}", f"[::1]:{second}",
                 f"127.0.0.1:{third}", f"tls:127.0.0.1:{secure}", f"unix:{tmp_path}/a.sock",
                 f"unix:{tmp_path}/b.sock"]
    rules = config(
        tmp_path,
        named("x", listeners=[f"tls:127.0.0.1:{first}", f"127.0.0.3:{first}"]),
        named("a", listeners=listeners[0]), named("b", listeners=listeners[1:3]),
        named("c", listeners=f"0.0.0.0:{third}"), named("d", listeners=listeners[4]),
        named("e", listeners=[listeners[5], f"127.0.0.1:{web}"]))
    daemon = start(*(f"--listen={each}" for each in listeners), "--http", f"127.0.0.1:{web}",
                   *tls_flags(certificates)[:4], *rules)
    addresses = [("127.0.0.1", first), ("127.0.0.2", first), ("::1", second), ("127.0.0.1", third),
                 f"{tmp_path}/a.sock", f"{tmp_path}/b.sock"]
    assert [rule_of(daemon.connect(each), *"xabcde") for each in addresses] == [*"abbce", None]
    tls = ssl.create_default_context(cafile=certificates.ca)
    assert rule_of(daemon.connect(("127.0.0.1", secure), tls=tls), *"xabcde") == "d"
    assert Caller(daemon).rule == "e"


def test_a_listener_is_known_through_an_ipv6_socket_and_by_its_host_name(start, tmp_path, cleanup):
    mapped, by_name = reserve_port(cleanup), reserve_port(cleanup)
    daemon = start(f"--listen=[::ffff:127.0.0.1]:{mapped}", f"--listen=localhost:{by_name}",
                   *config(tmp_path, named("a", listeners=f"127.0.0.1:{mapped}"),
                           named("b", listeners=f"localhost:{by_name}")))
    assert [rule_of(daemon.connect(("127.0.0.1", port)), *"ab") for port in (mapped, by_name)] == \
        ["a", "b"]


def test_certificates(start, tmp_path, certificates):
    daemon = start(*PLAIN_AND_TLS, *tls_flags(certificates), *config(
        tmp_path, named("a", certificates=["worker one", "caf\xe9"]),
        named("b", certificates="Shop.example.com"), named("c", certificates="ada@example.com"),
        named("d", certificates="spiffe://example.com/shop")))
    assert not daemon.connect().is_served()
    for subject, names, expected in [
        ("/O=Acme/CN=worker one", None, "a"),
        ("/CN=caf\xe9", None, "a"),
        ("/CN=worker one", "DNS:shop.example.com", "a"),
        ("/CN=x", "DNS:other.example.com,DNS:SHOP.example.com", "b"),
        ("/O=Acme", "email:ada@example.com", "c"),
        ("/CN=x", "URI:spiffe://example.com/shop", "d"),
        ("/CN=Worker One", None, None),
        ("/CN=worker one2", None, None),
        ("/O=worker one/OU=worker one/CN=x", None, None),
        ("/CN=x", "DNS:*.example.com,DNS:a.shop.example.com,DNS:example.com", None),
        ("/CN=x", "URI:spiffe://example.com/shop/x,URI:spiffe://example.com/Shop", None),
    ]:
        tls = tls_client(certificates, tmp_path, subject, names)
        assert rule_of(daemon.connect(daemon.tls_address, tls=tls), *"abcd") == expected, subject
        assert Caller(daemon, tls=tls).rule == expected, subject


def ask_over_unix(path):
    with socket.socket(socket.AF_UNIX) as peer:
        peer.connect(path)
        peer.sendall(b"GET /api/v1/server HTTP/1.1\r\nHost: localhost\r\n\r\n")
        response = read_response(peer)
    return None if response.status == 401 else response.json["rights"]["rule"]


def test_users(start, tmp_path):
    queue, web = f"{tmp_path}/q.sock", f"{tmp_path}/w.sock"
    other = named("x", users=[str(os.getuid() + 1)])
    everywhere = named("y", networks=["0.0.0.0/0", "::/0"])
    daemon = start("--listen", "127.0.0.1:0", "--listen", f"unix:{queue}", "--http", f"unix:{web}",
                   *config(tmp_path, other, everywhere))
    assert (rule_of(daemon.connect(queue), *"xy"), ask_over_unix(web)) == (None, None)

    for user in (USER, os.getuid(), str(os.getuid())):
        reload(daemon, other, named("a", users=[user]))
        assert (rule_of(daemon.connect(queue), *"xa"), ask_over_unix(web)) == ("a", "a")
        # The same user, but TCP does not tell.
        assert not daemon.connect().is_served()


def test_all_that_a_rule_gives_must_match(start, tmp_path, certificates):
    daemon = start(*PLAIN_AND_TLS, *tls_flags(certificates), *config(
        tmp_path,
        named("a", networks=AT_SHOP, certificates="worker",
              token_file=token_file(tmp_path, SHOP_TOKEN)),
        named("b", networks=AT_SHOP, certificates="worker"), named("c")))
    worker, other = (tls_client(certificates, tmp_path, f"/CN={name}")
                     for name in ("worker", "other"))
    for source, tls, expected in [(AT_SHOP, worker, "ab"), (AT_BANK, worker, "cc"),
                                  (AT_SHOP, other, "cc")]:
        assert Caller(daemon, source, SHOP_TOKEN, tls).rule == expected[0]
        assert Caller(daemon, source, None, tls).rule == expected[1]
        client = daemon.connect(daemon.tls_address, source=source, tls=tls)
        assert rule_of(client, *"abc") == expected[1]
    assert rule_of(daemon.connect(source=AT_SHOP), *"abc") == "c"


def test_each_request_has_the_rule_of_its_own_token(start, tmp_path):
    daemon = start(*HTTP, *config(
        tmp_path, named("a", token_file=token_file(tmp_path, SHOP_TOKEN)),
        named("b", token_file=token_file(tmp_path, BANK_TOKEN))))
    assert not daemon.connect().is_served()
    web = Caller(daemon)
    for token, tube, status in [(SHOP_TOKEN, "a", 201), (BANK_TOKEN, "a", 403),
                                (BANK_TOKEN, "b", 201), (SHOP_TOKEN[:-1], "a", 401),
                                ("", "a", 401)]:
        assert web.post(f"tubes/{tube}/jobs", Authorization=f"Bearer {token}").status == status
    assert web.get("server").headers["WWW-Authenticate"].startswith("Bearer")
    assert "0123456789" not in daemon.log


def test_a_reload_reads_a_rules_token_again(start, tmp_path):
    path = token_file(tmp_path, SHOP_TOKEN)
    daemon = start(*HTTP, *config(tmp_path, named("a", token_file=path)))
    old, new = Caller(daemon, token=SHOP_TOKEN), Caller(daemon, token=BANK_TOKEN)
    assert (old.rule, new.rule) == ("a", None)
    path.write_bytes(f"\ufeff{BANK_TOKEN}\r\n".encode())
    reload(daemon, named("a", token_file=path))
    assert (old.rule, new.rule) == (None, "a")


def test_the_servers_own_token_together_with_rules(start, tmp_path):
    daemon = start(*HTTP, "--http-token-file", token_file(tmp_path, OLD_TOKEN), *config(
        tmp_path, named("a", token_file=token_file(tmp_path, SHOP_TOKEN)),
        named("b", networks=AT_BANK),
        named("c", token_file=token_file(tmp_path, BANK_TOKEN), networks=AT_SHOP)))
    assert {(source, token): name for source in (AT_BANK, AT_SHOP, AT_NOWHERE)
            for token in (None, OLD_TOKEN, SHOP_TOKEN, BANK_TOKEN)
            if (name := Caller(daemon, source, token).rule)} == {
        (AT_BANK, SHOP_TOKEN): "a", (AT_SHOP, SHOP_TOKEN): "a", (AT_NOWHERE, SHOP_TOKEN): "a",
        (AT_BANK, OLD_TOKEN): "b", (AT_SHOP, BANK_TOKEN): "c"}
    assert rule_of(daemon.connect(source=AT_BANK), *"abc") == "b"


def test_rules_stand_in_for_a_token_beyond_loopback_and_cannot_then_be_removed(start, tmp_path):
    flags = ["--listen", "0.0.0.0:1", "--http", "0.0.0.0:2"]
    assert "--http-token-file" in refused_start(*flags, "--check-config")
    daemon = start(*flags, *config(tmp_path, shop("put")), program=RELEASE, wrapper=ALONE)
    assert "anyone who can reach" not in daemon.log
    assert not try_reload(daemon, "")
    assert "0.0.0.0:2" in daemon.log.partition("nothing was reloaded")[2]


def test_a_rule_for_everyone_does_not_silence_the_warning(start, tmp_path):
    daemon = start("--listen", "0.0.0.0:1", "--http", "0.0.0.0:2",
                   *config(tmp_path, rule("all", "*", "operate")), program=RELEASE, wrapper=ALONE)
    assert "anyone who can reach 0.0.0.0:1 can read" in daemon.log
    assert "anyone who can reach 0.0.0.0:2 has the rights" in daemon.log
