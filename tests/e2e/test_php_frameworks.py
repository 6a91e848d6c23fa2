"""What Haricot shows of the failures of real Laravel and Symfony workers that have client/php."""

import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from harness.php_package import Shop

# A multiple of 20, so that each of the 5 customers meets each of the 4 reasons equally often.
JOBS = int(os.environ.get("HARICOT_PHP_JOBS", 20))
# Under each framework's defaults.
TRIES = {"laravel": 1, "symfony": 4}
NAMESPACE = {"laravel": "App\\Jobs", "symfony": "App\\Message"}
QUICK_RETRY = {"retry_strategy": {"max_retries": 1, "delay": 0}}


@pytest.fixture
def daemon(start):
    return start("--history", "1h")


@pytest.fixture
def laravel(daemon, tmp_path):
    return Shop("laravel", daemon, tmp_path)


@pytest.fixture
def symfony(daemon, tmp_path):
    return Shop("symfony", daemon, tmp_path, SHOP_TRANSPORT=json.dumps(QUICK_RETRY))


@pytest.fixture(autouse=True)
def keep_tubes(client):
    """A tube's count of failures lasts only while the tube does."""
    for tube in TRIES:
        client.ask(f"watch {tube}")


def groups(client, query):
    return client.document(f"count-jobs * {query}")["groups"]


def heading(job):
    return job["error"].partition("\n")[0]


def counted(client, tube):
    """The reports that were sent, and the failures that the tube has counted."""
    return client.stats().get("cmd-report", 0), client.stats_tube(tube)["total-failures"]


@pytest.mark.parametrize("framework", TRIES)
def test_failures_are_grouped_and_one_customers_jobs_run_again(daemon, client, tmp_path, framework):
    shop = Shop(framework, daemon, tmp_path)
    attempts = JOBS * TRIES[framework]
    shop.order(JOBS)
    assert len(shop.work(attempts)) == attempts
    assert (counted(client, framework), shop.warnings) == ((attempts, attempts), [])

    reasons = {group["key"].partition(":")[0]: group
               for group in groups(client, "failures group-by=error")}
    assert {name: group["count"] for name, group in reasons.items()} == dict.fromkeys(
        ["RuntimeException", "DomainException", "UnexpectedValueException", "DivisionByZeroError"],
        JOBS // 4)
    assert reasons["DomainException"]["key"] == "DomainException: Order # has no payment method"
    traces = {name: client.document(f"show-job {group['id']}")["error"]
              for name, group in reasons.items()}
    for trace in traces.values():
        assert trace.splitlines()[1].startswith("at /") and "/Order.php:" in trace
        assert "App\\Order->process()" in trace and "a secret" not in trace
    assert "\n\nCaused by: JsonException: Syntax error\n" in traces["UnexpectedValueException"]

    labels = {group["key"]: group["count"] for group in groups(client, "failures group-by=label")}
    assert labels == {f"{NAMESPACE[framework]}\\{name}": len(range(first, JOBS, 3)) for first, name
                      in enumerate(["SendInvoice", "ResizeImage", "SyncContact"])}
    for text, count in [*labels.items(), ("O'Brien & Sons", JOBS // 5), ("Zoë Müller", JOBS // 5)]:
        found = client.document(f"count-jobs {framework} failures contains={quote(text)}")
        assert found["count"] == count, text

    rerun = f"rerun-jobs {framework} contains={quote('Zoë Müller')}"
    assert [client.document(rerun)["count"] for _ in range(2)] == [JOBS // 5, 0]
    assert sorted(shop.work(JOBS // 5, SHOP_MENDED="1")) == [
        (number, "Zoë Müller") for number in range(0, JOBS, 5)]
    assert client.document("count-jobs * failures")["count"] == JOBS - JOBS // 5
    assert client.document("count-jobs * finished outcome=done")["count"] == JOBS // 5


@pytest.mark.parametrize("framework", TRIES)
def test_the_package_needs_no_configuration(daemon, client, tmp_path, framework):
    shop = Shop(framework, daemon, tmp_path, options=None)
    shop.order("none", "card")
    shop.work(2)
    assert client.document("show-job 1")["outcome"] == "done"
    assert heading(client.document("show-job 2")) == \
        "DomainException: Order 1 has no payment method"


@pytest.mark.parametrize("framework", TRIES)
def test_failures_are_counted_without_a_history(start, tmp_path, framework):
    client = (daemon := start()).connect()
    client.ask(f"watch {framework}")
    shop = Shop(framework, daemon, tmp_path)
    shop.order(3)
    shop.work(3)
    assert counted(client, framework) == (3, 3)


def test_each_of_laravels_tries_is_reported_once(laravel, client):
    laravel.order("card")
    assert len(laravel.work(3, "--tries=3")) == 3
    job = client.document("show-job 1")
    assert (job["outcome"], counted(client, "laravel")) == ("failed", (3, 3))
    assert [heading(attempt) for attempt in job["last-attempts"]] == \
        ["DomainException: Order 0 has no payment method"] * 3


@pytest.mark.parametrize("trouble, error", [
    ("fail", "LogicException: Given up"),
    ("fail-and-throw", "LogicException: Given up"),
    ("fail-bare", "Illuminate\\Queue\\ManuallyFailedException"),
    ("fail-text", "Illuminate\\Queue\\ManuallyFailedException: Out of stock"),
    ("nested", "DomainException: Order 7 has no payment method"),
])
def test_a_laravel_job_that_fails_in_another_way(laravel, client, trouble, error):
    laravel.order(trouble)
    laravel.work(1)
    job = client.document("show-job 1")
    assert (job["outcome"], heading(job), counted(client, "laravel")) == ("failed", error, (1, 1))


def test_a_laravel_job_that_releases_itself_is_reported_when_its_tries_run_out(laravel, client):
    laravel.order("release")
    laravel.work(2)
    job = client.document("show-job 1")
    assert (job["outcome"], counted(client, "laravel")) == ("failed", (1, 2))
    assert heading(job).startswith("Illuminate\\Queue\\MaxAttemptsExceededException: App\\Jobs\\")


@pytest.mark.parametrize("trouble", ["hang", "nested-then-hang"])
def test_laravels_timeouts_show_where_the_job_was_stuck(laravel, client, trouble):
    laravel.order(trouble)
    laravel.work(1, "--tries=2", "--timeout=1", status=-signal.SIGKILL)
    client.wait_for("stats-job 1", "state", "ready")
    first = client.document("show-job 1")
    assert heading(first) == "Haricot\\Laravel\\JobTimedOut: App\\Jobs\\SendInvoice has timed out."
    assert "error-is-old" not in first

    laravel.work(1, "--tries=2", "--timeout=1", status=-signal.SIGKILL)
    last = client.document("show-job 1")
    assert (last["outcome"], counted(client, "laravel")) == ("failed", (2, 2))
    assert heading(last).startswith("Illuminate\\Queue\\")
    for job in first, last:
        assert ("Order->hang()" if trouble == "hang" else "ShopJob->handle()") in job["error"]


@pytest.mark.parametrize("framework", TRIES)
def test_a_slow_workers_failure_does_not_spoil_anothers_success(request, client, tmp_path,
                                                                framework):
    shop = request.getfixturevalue(framework)
    shop.order("slow")
    with ThreadPoolExecutor() as pool:
        # It may well die of finding its job gone.
        pool.submit(shop.work, 1, SHOP_SIGNAL=str(tmp_path / "go"))
        client.wait_for("stats-job 1", "state", "reserved")
        # The attempts must begin further apart than a report takes.
        time.sleep(2)
        client.expect("force-release 1", "RELEASED")
        client.expect(f"delete {client.reserve().id}", "DELETED")
        (tmp_path / "go").touch()
    assert client.stats()["cmd-report"] == 1
    assert client.document("show-job 1")["outcome"] == "done"


@pytest.mark.parametrize("reset, runs, outcome", [("true", 1, "done"), ("false", 0, "failed")])
def test_laravel_runs_a_kicked_job_only_with_reset_on_kick(laravel, client, reset, runs, outcome):
    client.expect(f"configure-tube laravel max-attempts=2 reset-on-kick={reset}", "CONFIGURED")
    laravel.order("card")
    laravel.work(2, "--tries=0")
    job = client.document("show-job 1")
    assert (job["state"], heading(job)) == (
        "buried", "DomainException: Order 0 has no payment method")
    client.expect("kick-job 1", "KICKED")
    assert len(laravel.work(1, SHOP_MENDED="1")) == runs
    assert client.document("show-job 1")["outcome"] == outcome


def test_a_message_that_symfony_sends_again_is_retried_and_not_failed(symfony, client):
    symfony.order("card")
    symfony.work(2)
    jobs = [client.document(f"show-job {job}") for job in (1, 2)]
    assert [job["outcome"] for job in jobs] == ["retried", "failed"]
    assert {heading(job) for job in jobs} == {"DomainException: Order 0 has no payment method"}
    assert client.document("count-jobs * failures")["count"] == 1


def test_a_message_that_is_run_again_has_no_retries_left(symfony, client):
    symfony.order("card")
    symfony.work(2)
    client.expect("rerun-job 2", "INSERTED 3")
    symfony.work(1)
    assert client.document("show-job 3")["outcome"] == "failed"


@pytest.mark.parametrize("trouble, outcome, error, below", [
    ("unrecoverable", "failed", "Symfony\\Component\\Messenger\\Exception\\"
     "UnrecoverableMessageHandlingException: Given up", "App\\Handler->first()"),
    ("both", "retried", "LogicException: The first failed",
     "\n\nAlso failed: LogicException: The second failed\n"),
    ("nested", "retried", "DomainException: Order 7 has no payment method", "Order->process()"),
])
def test_symfonys_wrappers_are_left_out(symfony, client, trouble, outcome, error, below):
    symfony.order(trouble)
    symfony.work(1)
    job = client.document("show-job 1")
    assert (job["outcome"], heading(job), counted(client, "symfony")) == (outcome, error, (1, 1))
    assert below in job["error"] and "HandlerFailedException" not in job["error"]


def test_symfonys_failure_transport_still_gets_its_copy(daemon, client, tmp_path):
    shop = Shop("symfony", daemon, tmp_path, SHOP_TRANSPORT='{"failure_transport": "failed"}')
    shop.order("unrecoverable")
    shop.work(1)
    assert client.document("show-job 1")["outcome"] == "failed"
    assert client.stats_job(2)["tube"] == "failed"
