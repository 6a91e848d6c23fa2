"""Real Laravel and Symfony workers in tubes that drop duplicates: a retry must still run."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.bulk import job_count
from harness.php_package import PATIENT, Shop
from harness.ports import reserve_port
from harness.timing import LONG, kept_keys
from harness.turns import configure

# The package can send nothing with these, so the server sees a worker that lacks it.
NO_REPORTS = {"timeout": 0}
ORDER = (0, "Zoë Müller")
POINTER = "/headers/tenant_id"


def laravel(daemon, folder, options=PATIENT):
    (folder / "failed").mkdir()
    return Shop("laravel", daemon, folder, options, SHOP_FAILED_JOBS=str(folder / "failed"))


def symfony(daemon, folder, package=PATIENT, **transport):
    return Shop("symfony", daemon, folder, package, SHOP_TRANSPORT=json.dumps({
        "serializer": "App\\TenantSerializer", "retry_strategy": {"max_retries": 2, "delay": 0},
        **transport}))


@contextlib.contextmanager
def failing_afterwards(shop, client, folder):
    """A worker runs a job during the block, and then fails it."""
    shop.order("slow")
    with ThreadPoolExecutor() as pool:
        worker = pool.submit(shop.work, 1, SHOP_SIGNAL=str(folder / "go"))
        try:
            client.wait_for("stats-job 1", "reserves", 1)
            yield
        finally:
            (folder / "go").touch()
        worker.result()


@pytest.mark.parametrize("settings, options", [
    ("", NO_REPORTS), (f"key-ttl={LONG}", PATIENT), (f"key-ttl={LONG} history=1h", PATIENT)],
    ids=["no package", "key-ttl", "key-ttl and history"])
def test_laravels_queue_retry_runs(daemon, client, tmp_path, settings, options):
    configure(client, f"laravel key-by=/uuid {settings}")
    shop = laravel(daemon, tmp_path, options)
    shop.order("card")
    payload = client.job("peek 1").body
    client.expect("use laravel", "USING laravel")
    assert client.put(payload) == 1
    assert shop.work(2, "--tries=2") == [ORDER] * 2
    shop.run("queue:retry", "all")
    assert (job_count(client), client.put(payload)) == (1, 2)
    assert shop.work(1, SHOP_MENDED="1") == [ORDER]
    assert client.put(payload) == (2 if settings else 3)


@pytest.mark.parametrize("options, jobs", [(PATIENT, 1), (NO_REPORTS, 0)],
                         ids=["package", "no package"])
def test_under_key_ttl_laravels_queue_retry_needs_the_package(daemon, client, tmp_path, options,
                                                              jobs):
    """At its only try, Laravel deletes the job before the package can report it."""
    configure(client, f"laravel key-by=/uuid key-ttl={LONG}")
    shop = laravel(daemon, tmp_path, options)
    shop.order("card")
    shop.work(1)
    shop.run("queue:retry", "all")
    assert (job_count(client), len(kept_keys(client))) == (jobs, 1 - jobs)
    assert not [*(tmp_path / "failed").iterdir()]


def test_laravels_queue_retry_runs_a_job_that_its_worker_no_longer_held(daemon, client, tmp_path):
    configure(client, f"laravel key-by=/uuid key-ttl={LONG}")
    shop = laravel(daemon, tmp_path)
    with failing_afterwards(shop, client, tmp_path):
        client.expect("force-release 1", "RELEASED")
    assert job_count(client) == 0
    shop.run("queue:retry", "all")
    assert job_count(client) == 1


@pytest.mark.parametrize("key_by, options", [
    ("body", NO_REPORTS), (POINTER, NO_REPORTS), (POINTER, PATIENT)],
    ids=["body", "pointer", "pointer and package"])
def test_each_of_symfonys_retries_runs(daemon, client, tmp_path, key_by, options):
    configure(client, f"symfony key-by={key_by} key-ttl={LONG}")
    shop = symfony(daemon, tmp_path, options)
    shop.order("card")
    shop.order("card")
    assert job_count(client) == 1
    assert shop.work(1) == [ORDER]
    assert client.stats_job(2)["key"]
    assert shop.work(2, "--time-limit=20") == [ORDER] * 2
    # Only a report tells the server that the last try has failed.
    shop.order("card")
    assert job_count(client) == (options is PATIENT)


def test_symfonys_retry_runs_after_a_handler_that_outlasted_its_ttr(daemon, client, tmp_path):
    configure(client, f"symfony key-by={POINTER}")
    shop = symfony(daemon, tmp_path, options={"ttr": 1})
    with failing_afterwards(shop, client, tmp_path):
        client.wait_for("stats-job 1", "timeouts", 1)
    assert job_count(client) == 1


def test_symfonys_retry_runs_after_a_restart_of_the_server(start, binlog, cleanup, tmp_path):
    daemon = start("-b", binlog, "-p", reserve_port(cleanup), "--tube", f"symfony key-by={POINTER}")
    with failing_afterwards(symfony(daemon, tmp_path), daemon.connect(), tmp_path):
        client = daemon.crash_and_restart()
    assert job_count(client) == 1


def test_symfonys_retry_does_not_replace_a_newer_message(daemon, client, tmp_path):
    configure(client, f"symfony key-by={POINTER} on-duplicate=replace")
    shop = symfony(daemon, tmp_path)
    with failing_afterwards(shop, client, tmp_path):
        shop.order("none")
        newer = client.job("peek 2")
    assert client.job("peek 2") == newer
