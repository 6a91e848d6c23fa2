"""pheanstalk, Laravel and Symfony, unchanged, under a rule that gives only put and work."""

import json
import subprocess
from pathlib import Path

import pytest

from harness.php import php_command, php_report
from harness.php_package import Shop
from harness.rights import AT_BANK, config, reload, rule

CALLS = Path(__file__).with_name("harness") / "pheanstalk_calls.php"
# The scripts name their tubes after the frameworks, and cannot choose their address.
TUBES = ["shop-*", "laravel*", "symfony*"]
ADMIN = rule("admin", "*", "operate", networks=AT_BANK)


def shop(*may):
    return rule("shop", TUBES, may, networks=["127.0.0.0/31"])


@pytest.fixture
def daemon(start, tmp_path):
    return start(*config(tmp_path, ADMIN, shop("put", "work")))


@pytest.fixture
def admin(daemon):
    """It has filled `default`, which every client begins by watching."""
    admin = daemon.connect(source=AT_BANK)
    job = admin.put()
    yield admin
    assert admin.stats_job(job)["reserves"] == 0
    assert admin.stats_tube("default")["total-jobs"] == 1


def commands_used(admin):
    stats = admin.stats()
    return {key[4:] for key in stats if key.startswith("cmd-") and stats[key]} - {"stats"}


def test_laravel(daemon, admin):
    assert php_report("laravel.php", daemon, 3, "sound", "flaky", "broken", "later") == {
        "size": 3,
        "attempts": {"sound": [1], "flaky": [1, 2], "broken": [1, 2, 3]},
        "exceptions": ["flaky", "broken", "broken", "broken"],
        "failed": ["broken"],
    }
    assert commands_used(admin) == {"use", "put", "stats-tube", "watch", "ignore", "stats-job",
                                    "reserve-with-timeout", "release", "delete"}
    assert "refused" not in daemon.log


def test_symfony(daemon, admin):
    assert php_report("symfony.php", daemon, "first", "broken") == {
        "count": 2, "handled": ["first", "broken", "stop"]}
    assert commands_used(admin) == {"use", "put", "stats-tube", "watch", "ignore",
                                    "reserve-with-timeout", "delete"}
    assert "refused" not in daemon.log


@pytest.mark.parametrize("history", ["0", "1h"])
@pytest.mark.parametrize("framework, attempts, worker_may", [("laravel", 1, ["work"]),
                                                             ("symfony", 2, ["put", "work"])])
def test_an_application_that_reports_its_failures(daemon, admin, tmp_path, framework, attempts,
                                                  worker_may, history):
    """Its producer needs only put. Symfony's worker puts a message again to retry it."""
    admin.expect(f"configure-tube {framework} history={history}", "CONFIGURED")
    retry = json.dumps({"retry_strategy": {"max_retries": 1, "delay": 0}})
    application = Shop(framework, daemon, tmp_path, SHOP_TRANSPORT=retry)
    reload(daemon, ADMIN, shop("put"))
    application.order(1)
    reload(daemon, ADMIN, shop(*worker_may))
    assert len(application.work(attempts)) == attempts
    assert (admin.stats_tube(framework)["total-failures"], application.warnings) == (attempts, [])
    assert "refused" not in daemon.log


@pytest.fixture
def call(daemon, spawn):
    process = spawn(php_command(CALLS, daemon), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                    text=True)

    def call_pheanstalk(line):
        print(line, file=process.stdin, flush=True)
        return process.stdout.readline().strip()

    return call_pheanstalk


def refusal(line):
    return f"ServerBadFormatException: BAD_FORMAT in response to '{line}'"


def test_pheanstalk_throws_at_a_refusal_and_goes_on(admin, call):
    assert call("put x") == refusal("put 1024 0 60 1")
    assert call("watchOnly bank-1") == refusal("watch bank-1")
    assert call("statsTube default").startswith("ServerException: Server reported NOT_FOUND")
    for line in ("reserveWithTimeout 0", "useTube shop-1", "put x", "watchOnly shop-1", "reserve",
                 "stats", "listTubes"):
        assert call(line) == "ok", line
    assert call("peekReady") == refusal("peek-ready")
    assert admin.stats_tube("shop-1")["current-jobs-reserved"] == 1


def test_pheanstalk_puts_nothing_after_a_refused_use_until_it_changes_tubes(admin, call):
    assert call("useTube shop-1") == "ok"
    assert call("useTube bank-1") == refusal("use bank-1")
    # It believes that it still uses that tube, and sends nothing.
    assert call("useTube shop-1") == "ok"
    assert call("put x") == refusal("put 1024 0 60 1")
    assert [call(line) for line in ("useTube shop-2", "useTube shop-1", "put x")] == ["ok"] * 3
    assert admin.stats_tube("shop-1")["total-jobs"] == 1


def test_pheanstalk_cannot_go_back_to_default(call):
    assert call("withUsedTube shop-1") == refusal("use default")
    assert call("withWatchedTube shop-1") == refusal("watch default")
    for line in ("useTube shop-2", "withUsedTube shop-1", "watchOnly shop-2",
                 "withWatchedTube shop-1"):
        assert call(line) == "ok", line


def test_pheanstalk_without_a_rule_throws(daemon, call):
    reload(daemon, ADMIN)
    assert call("useTube shop-1").startswith("SocketException")
