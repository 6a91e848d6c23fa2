"""Real Laravel and Symfony workers, unchanged, under the settings of docs/tenants.md."""

import json
import time

import pytest

from harness.php_package import Shop
from harness.programs import RELEASE
from harness.turns import configure, lanes, put_many

POINTERS = {"laravel": "/tenant_id", "symfony": "/headers/tenant_id"}
# The customers of the first two orders.
ZOE, ACME = "Zoë Müller", "Acme Ltd"


@pytest.fixture
def daemon(start):
    return start(*(f"--tube={tube} lane-by={pointer}" for tube, pointer in POINTERS.items()),
                 program=RELEASE)


def order(shop, *troubles):
    """Only the producer knows of tenants."""
    shop.run("shop:order", *troubles, SHOP_TENANTS="1",
             SHOP_TRANSPORT=json.dumps({"serializer": "App\\TenantSerializer"}))


@pytest.mark.parametrize("framework, flood", [("laravel", 100_000), ("symfony", 1000)])
def test_a_job_is_among_the_next_two_behind_a_flood(daemon, client, tmp_path, framework, flood):
    shop = Shop(framework, daemon, tmp_path, options=None)
    order(shop, "none")
    put_many(client, framework, [client.job("peek 1").body] * (flood + 2))
    assert shop.work(3) == [(0, ZOE)] * 3
    order(shop, "none", "none")
    assert [*lanes(client, framework).values()] == [flood + 1, 1]
    assert (1, ACME) in shop.work(2)


@pytest.mark.parametrize("framework", POINTERS)
def test_a_frameworks_own_payload_has_no_such_field(daemon, client, tmp_path, framework):
    Shop(framework, daemon, tmp_path, options=None).order("none")
    assert "lane" not in client.stats_job(1)


def test_a_message_of_symfonys_json_serializer_has_a_lane(client):
    configure(client, "default lane-by=/body/tenantId")
    job = client.put(rb'{"body":"{\"tenantId\":\"Zo\\u00eb\\\/7\"}",'
                     rb'"headers":{"type":"App\\SendInvoice","Content-Type":"application\/json"}}')
    assert client.stats_job(job)["lane"] == "Zoë/7".encode().decode("latin-1")


@pytest.mark.parametrize("framework, runs", [("laravel", [0, 0, 5]), ("symfony", [0, 5, 0])])
def test_laravels_retry_keeps_its_place_and_symfonys_goes_last(daemon, client, tmp_path, framework,
                                                               runs):
    configure(client, f"{framework} ordered=true")
    shop = Shop(framework, daemon, tmp_path, options=None, SHOP_TRANSPORT=json.dumps(
        {"serializer": "App\\TenantSerializer", "retry_strategy": {"max_retries": 1, "delay": 0}}))
    order(shop, "card", *["none"] * 5)
    ran = shop.work(7, *(["--tries=2", "--backoff=1"] if framework == "laravel" else []))
    assert [number for number, customer in ran if customer == ZOE] == runs


def test_a_rate_costs_laravel_none_of_its_tries(daemon, client, tmp_path):
    configure(client, "laravel rate=10/s")
    shop = Shop("laravel", daemon, tmp_path, options=None)
    order(shop, *["none"] * 11)
    began = time.monotonic()
    assert len(shop.work(11, "--tries=1")) == 11
    assert time.monotonic() - began >= 1
