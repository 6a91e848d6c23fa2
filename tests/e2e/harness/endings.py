"""Jobs that have ended in one way or another, for the tests of the command."""

import json


def laravel_body(name, customer):
    """As PHP writes it, with each backslash, slash and letter beyond ASCII escaped."""
    return json.dumps({"displayName": name, "job": "Illuminate\\Queue\\CallQueuedHandler@call",
                       "data": {"customer": customer}}).replace("/", "\\/").encode()


def hold(client, body=b"job", options="tube=mail"):
    return client.job(f"reserve-job {client.put_with(body, options)}").id


def fail_for_good(client, body=b"job", error=b"no route", options="tube=mail"):
    job = hold(client, body, f"{options} max-attempts=1")
    assert client.fail(job, error) == "BURIED"
    return job


def finish(client, body=b"job", error=None, options="tube=mail"):
    """With an error, as a framework ends a job that has failed: it reports, and deletes."""
    job = hold(client, body, options)
    if error is not None:
        client.expect(f"report {job} {len(error)}", "REPORTED", error)
    client.expect(f"delete {job}", "DELETED")
    return job


def ids(haricot, *words, **keywords):
    return [job["id"] for job in haricot.json(*words, **keywords)]
