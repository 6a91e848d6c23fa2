"""Jobs that fail as those of a PHP framework do."""

import json


def laravel_body(name, customer, person="Ada"):
    return json.dumps({"uuid": "0", "displayName": f"App\\Jobs\\{name}",
                       "data": {"customer": customer, "name": person}},
                      separators=(",", ":")).encode()


def dropped_job(client, tube, body, error=None):
    """A job that its worker deletes, after reporting `error` if there is one."""
    job = client.put_with(body, f"tube={tube}")
    client.job(f"reserve-job {job}")
    if error:
        client.expect(f"report {job} {len(error)}", "REPORTED", error)
    client.expect(f"delete {job}", "DELETED")
    return job
