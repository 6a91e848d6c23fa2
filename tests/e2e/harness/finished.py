"""What the tests of the history, of searches and of repairs share."""

import pytest
import yaml

from harness.bulk import all_pages, delete_all, distinct_bodies, expect_all, pipeline, put_all

_CHANGING_KEYS = ("age", "time-left", "time-left-ms", "file")
# Each process converts the queue's times to the wall clock anew, and may round the other way.
_CLOCK_TOLERANCE = {"finished-at": 1, "failed-at": 1, "started-at-ms": 1000}


def read_document(client):
    """The YAML for a command that was sent earlier, parsed."""
    status, data = client.read_reply()
    assert status.startswith("OK "), status
    return yaml.load(data, yaml.CSafeLoader)


def find_jobs(client, query, limit=1000):
    """The entries of all pages of `find-jobs`."""
    return all_pages(client, f"find-jobs {query} limit={limit}")


def find_ids(client, query, **keywords):
    return [job["id"] for job in find_jobs(client, query, **keywords)]


def count_jobs(client, query):
    return client.document(f"count-jobs {query}")["count"]


def finished_bodies(client, ids):
    """The bodies by id, of those jobs that are in the history. None stands for one not kept."""
    replies = pipeline(client, (f"peek-finished {job}" for job in ids))
    return {job: reply.data for job, reply in zip(ids, replies) if reply.status != "NOT_FOUND"}


def report_command(job, error, options=""):
    return f"report {job} {len(error)} {options}", error


def report(client, job, error, options=""):
    expect_all(client, [report_command(job, error, options)], "REPORTED")


def edit(client, job, body):
    client.expect(f"edit-job {job} {len(body)}", "EDITED", body)


def take(client, job):
    return client.job(f"reserve-job {job}").id


def finish_all(client, ids):
    lines = (line for job in ids for line in (f"reserve-job {job}", f"delete {job}"))
    expect_all(client, lines, "RESERVED", "DELETED")


def fail_all(client, ids, error=b"no luck"):
    """As a framework does, which deletes a job that has failed."""
    commands = (command for job in ids for command in
                (f"reserve-job {job}", report_command(job, error), f"delete {job}"))
    expect_all(client, commands, "RESERVED", "REPORTED", "DELETED")


def churn(client, until, size=2000):
    """Writes to the log through a tube that keeps no history, until the condition holds."""
    client.expect("configure-tube churn history=0", "CONFIGURED")
    client.expect("use churn", "USING churn")
    for _ in range(200):
        if until():
            return client.expect("use default", "USING default")
        delete_all(client, put_all(client, distinct_bodies(20, size)))
    pytest.fail("the log was not written over")


def compact_all(client):
    """Returns when every segment that the binlog has now is gone."""
    current = client.stats()["binlog-current-index"]
    churn(client, lambda: client.stats()["binlog-oldest-index"] > current)


def finish_one_of_each(client, size=100):
    """Leaves a finished job of each kind in the tube `past`, and the live one that a rerun makes.
    Returns the ids by name."""
    names = ("done", "reported-before", "reported-after", "retried", "deleted", "forced",
             "third-time", "rerun", "flushed")
    jobs = {name: client.put_with(name.encode().ljust(size, b"."),
                                  f"tube=past key={name} pri={pri} ttr=600 max-attempts=9")
            for pri, name in enumerate(names)}
    finish_all(client, [jobs["done"]])
    fail_all(client, [jobs["reported-before"]], b"Before\n" + b"#0 trace\n" * 300)
    finish_all(client, [jobs["reported-after"]])
    report(client, jobs["reported-after"], b"After\n#0 trace")
    report(client, take(client, jobs["retried"]), b"Again", "retried=true")
    delete_all(client, [jobs["retried"], jobs["deleted"]])
    client.expect(f"force-delete {take(client, jobs['forced'])}", "DELETED")
    assert client.fail(take(client, jobs["third-time"]), b"First").startswith("RETRYING")
    client.expect(f"release {take(client, jobs['third-time'])} 6 0", "RELEASED")
    finish_all(client, [jobs["third-time"]])
    fail_all(client, [jobs["rerun"]])
    client.expect("flush-tube past ready", "FLUSHED 1")
    jobs["its-rerun"] = int(client.ask(f"rerun-job {jobs['rerun']}").removeprefix("INSERTED "))
    return jobs


def repair_one_of_each(client, size=100):
    """Leaves live jobs in the tubes `broken` and `mended`. Returns the ids by name."""
    names = ("edited", "moved", "set", "all-moved", "all-set", "taken", "buried", "delayed")
    jobs = {name: client.put_with(name.encode().ljust(size, b"."),
                                  f"tube=broken key={name} ttr=600") for name in names}
    edit(client, jobs["edited"], b"a new body".ljust(2 * size, b"!"))
    client.expect(f"move-job {jobs['moved']} mended", "MOVED")
    client.expect(f"set-job {jobs['set']} pri=7", "UPDATED")
    assert client.document("move-jobs broken all to=mended contains=all-moved")["count"] == 1
    assert client.document("set-jobs * ready pri=8 contains=all-set")["count"] == 1
    client.expect(f"force-release {take(client, jobs['taken'])}", "RELEASED")
    client.expect(f"bury {take(client, jobs['buried'])} 5", "BURIED")
    report(client, jobs["buried"], b"Buried\n#0 trace")
    client.expect(f"release {take(client, jobs['delayed'])} 5 6000", "RELEASED")
    for job in (jobs["buried"], jobs["delayed"]):
        edit(client, job, b"short")
        client.expect(f"move-job {job} mended", "MOVED")
        client.expect(f"set-job {job} pri=9", "UPDATED")
    return jobs


def _steady(entry):
    return {key: pytest.approx(value, abs=_CLOCK_TOLERANCE[key]) if key in _CLOCK_TOLERANCE
            else value for key, value in entry.items() if key not in _CHANGING_KEYS}


def _describe(client, job, peek):
    shown = client.document(f"show-job {job}")
    attempts = [_steady(attempt) for attempt in shown["last-attempts"] or []]
    return {**_steady(shown), "last-attempts": attempts, "body": client.request(f"{peek} {job}")}


def all_jobs(client):
    """All that the server tells of each live job and then of each finished one, without what
    changes with time. No job may be reserved. They are sorted by id, since jobs that finished
    together may change places at a restart."""
    return [_describe(client, job, peek)
            for which, peek in (("live", "peek"), ("finished", "peek-finished"))
            for job in sorted(find_ids(client, f"* {which}"))]
