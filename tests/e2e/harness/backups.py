"""What the tests of `haricot backup` and `haricot restore` share."""

from harness.bulk import bodies_of, distinct_bodies, list_jobs, put_all
from harness.stand_ins import StandIn, relay

PIECE = 256 * 1024


def put_backlog(client):
    """Enough for a backup of several pieces. Returns the bodies by id."""
    return put_all(client, distinct_bodies(150, 10_000))


def meddling(server, cleanup, action):
    """A way to the server that calls `action` once, in the middle of a backup's first piece. If
    that returns true, the connection is lost."""
    left = [PIECE // 2]

    def count(reply):
        left[0] -= len(reply)
        return left[0] <= 0 < left[0] + len(reply) and action()

    return StandIn(lambda peer: relay(peer, server, cuts=count), cleanup)


def contents(client):
    """Each tube's settings and jobs, without what changes with time or is of one server."""
    return {tube: (_settings(client, tube), _jobs(client, tube))
            for tube in client.document("list-tubes")}


def _settings(client, tube):
    stats = client.stats_tube(tube)
    return {key: stats.get(key) for key in
            ("max-attempts", "backoff", "jitter", "max-jobs", "max-reserved", "pause")}


def _jobs(client, tube):
    jobs = [job for state in ("ready", "delayed", "buried", "reserved")
            for job in list_jobs(client, tube, state)]
    bodies = bodies_of(client, [job["id"] for job in jobs])
    return [{**client.stats_job(job["id"]), "body": bodies[job["id"]],
             "error": client.request(f"peek-error {job['id']}").data,
             **dict.fromkeys(["age", "time-left", "time-left-ms", "file"])} for job in jobs]
