"""What the tests of schedules share."""

import json
from urllib.parse import quote

import yaml

from harness.waiting import wait_until


def cron(expression):
    return f"cron={quote(expression, safe='*/,@')}"


def add(client, name, options, body=b"tick"):
    """The reply's YAML. Unless `options` say otherwise, the tube has the schedule's name."""
    tube = "" if "tube=" in options else f" tube={name}"
    status, data = client.request(f"add-schedule {name} {len(body)} {options}{tube}", body)
    assert status.startswith("OK "), f"{status} for {options}"
    return yaml.safe_load(data)


def show(client, name):
    return client.document(f"show-schedule {name}")


def names(client):
    return sorted(each["name"] for each in client.document("list-schedules")["schedules"] or [])


def wait_for(client, name, key, least):
    """Returns the schedule once that figure has come so far."""
    return wait_until(lambda: (shown := show(client, name))[key] >= least and shown,
                      f"{key}: {least} in the schedule {name}")


def ready(client, tube):
    """How many jobs the tube has ready. It need not exist."""
    status, data = client.request(f"stats-tube {tube}")
    return 0 if status == "NOT_FOUND" else yaml.safe_load(data)["current-jobs-ready"]


def table(name, body="tick", **keys):
    """One `[[schedule]]` of the config file. A key that is None is left out."""
    keys = {"name": name, "body": body, **keys}
    return "[[schedule]]\n" + "".join(f"{key.replace('_', '-')} = {json.dumps(value)}\n"
                                      for key, value in keys.items() if value is not None)
