"""Many jobs at once: pipelined commands, and a listing of all that a daemon holds."""

from harness.connection import frame

# A batch must fit in the socket's buffers, or both sides would wait to write.
_BATCH_BYTES = 48 * 1024


def _batches(commands):
    batch, size = [], 0
    for command in commands:
        batch.append(frame(command) if isinstance(command, str) else frame(*command))
        size += len(batch[-1])
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    yield batch


def pipeline(client, commands):
    """The replies to `commands`, each a line or a (line, body) pair."""
    replies = []
    for batch in _batches(commands):
        client.write(b"".join(batch))
        replies += [client.read_reply() for _ in batch]
    return replies


def expect_all(client, commands, *words):
    """Checks that the replies begin with `words`, in turn and over again."""
    replies = pipeline(client, commands)
    for number, reply in enumerate(replies):
        assert reply.status.split()[0] == words[number % len(words)], f"in reply {number}"
    return replies


def put_command(body, pri=0, delay=0, ttr=600):
    return f"put {pri} {delay} {ttr} {len(body)}", body


def distinct_bodies(count, size, label=b"job"):
    return [(b"<%s %d>" % (label, number)).ljust(size, b".") for number in range(count)]


def put_all(client, bodies, **options):
    """Returns the bodies by id."""
    replies = expect_all(client, (put_command(body, **options) for body in bodies), "INSERTED")
    return {int(reply.status.split()[1]): body for reply, body in zip(replies, bodies)}


def delete_all(client, ids):
    expect_all(client, (f"delete {job}" for job in ids), "DELETED")


def bury_all(client, ids):
    commands = (line for job in ids for line in (f"reserve-job {job}", f"bury {job} 0"))
    expect_all(client, commands, "RESERVED", "BURIED")


def bodies_of(client, ids):
    """The bodies by id, of those jobs that exist."""
    replies = pipeline(client, (f"peek {job}" for job in ids))
    return {job: reply.data for job, reply in zip(ids, replies) if reply.status != "NOT_FOUND"}


def job_count(client):
    stats = client.stats()
    return sum(stats[f"current-jobs-{state}"]
               for state in ("ready", "reserved", "delayed", "buried"))


def assert_holds(client, jobs):
    """Checks that the server has these bodies under these ids, and no other job."""
    assert job_count(client) == len(jobs)
    found = bodies_of(client, jobs)
    assert [job for job in jobs if found.get(job) != jobs[job]] == []


def all_pages(client, request):
    """The jobs of every page of a listing."""
    jobs, after = [], ""
    while True:
        page = client.document(request + after)
        jobs += page["jobs"] or []
        if not page["next"]:
            return jobs
        after = f" after={page['next']}"


def list_jobs(client, tube, state):
    """The stats of each job in that state, in the order of `list-jobs`."""
    return all_pages(client, f"list-jobs {tube} {state} limit=1000")
