"""What the tests of expiry, duplicates and groups share."""

import time

import pytest

from harness.turns import waiting
from harness.waiting import wait_until

# A time that tests wait for, and one that none outlasts.
SHORT, LONG = 0.05, 6000


def outlast(seconds=SHORT):
    """Afterwards a time of that length, which began before the call, is over."""
    time.sleep(seconds + 0.02)


def left_of(seconds):
    """Equal to the milliseconds that are left of a long time which began during the test."""
    return pytest.approx((seconds - 60) * 1000, abs=61_000)


def put(client, options="", body=b"job"):
    return client.put_with(body, f"ttr=600 {options}")


def offer(client, options="", body=b"job"):
    """The reply to a put that need not add a job."""
    return client.ask(f"put-with {len(body)} ttr=600 {options}", body)


def running(server, options, tube="work"):
    """Puts a job that is reserved at once, however short its ttl. Returns its worker and its id."""
    worker = waiting(server, tube)
    job = put(server.connect(), f"tube={tube} {options}")
    assert worker.read_job().id == job
    return worker, job


def fate(client, job):
    """Its state, or `waiting`, or `buried:CAUSE`; else its outcome in the history; else None."""
    if client.ask(f"show-job {job}") == "NOT_FOUND":
        return None
    shown = client.document(f"show-job {job}")
    if shown["state"] == "buried":
        return f"buried:{shown['failure']}"
    return "waiting" if shown.get("waiting") else shown.get("outcome", shown["state"])


def fates(client, *jobs):
    return [fate(client, job) for job in jobs]


def await_fate(client, job, wanted):
    """It needs a history, unless the job stays."""
    wait_until(lambda: fate(client, job) == wanted, f"job {job} to be {wanted}")


def await_count(client, key, value):
    """For a figure of `stats` that is left out while it is 0."""
    wait_until(lambda: client.stats().get(key, 0) == value, f"{key}: {value}")


def all_entries(client, request, name, limit=1000):
    """The list `name` of every page."""
    entries, after = [], ""
    while True:
        page = client.document(f"{request} limit={limit}{after}")
        entries += page[name] or []
        if not page["next"]:
            return entries
        after = f" after={page['next']}"


def kept_keys(client, tubes="*"):
    """The id of each, by its key."""
    return {entry["key"]: entry["id"]
            for entry in all_entries(client, f"list-keys {tubes}", "keys")}
