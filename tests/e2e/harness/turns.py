"""What the tests of patterns, weights, rates, lanes, order and quotas share."""

import json

from harness.bulk import expect_all
from harness.finished import finish_all, take


def configure(client, *lines):
    """Each line is a name and its settings."""
    expect_all(client, (f"configure-tube {line}" for line in lines), "CONFIGURED")


def watching(server, *tubes):
    """A new connection that watches only these."""
    worker = server.connect()
    expect_all(worker, [*(f"watch {tube}" for tube in tubes), "ignore default"], "WATCHING")
    return worker


def waiting(server, *tubes):
    """The same, once it waits in a reserve."""
    worker, observer = watching(server, *tubes), server.connect()
    before = observer.stats()["current-waiting"]
    worker.send("reserve")
    observer.wait_for("stats", "current-waiting", before + 1)
    return worker


def put_many(client, tube, bodies, options=""):
    """Returns the ids."""
    commands = ((f"put-with {len(body)} tube={tube} ttr=600 {options}", body) for body in bodies)
    return [int(reply.status.split()[1]) for reply in expect_all(client, commands, "INSERTED")]


def fill(client, **counts):
    """Puts that many jobs in each tube. A job's body is its tube's name."""
    for tube, count in counts.items():
        put_many(client, tube, [tube.encode()] * count)


def tenant_body(tenant, size=0):
    return json.dumps({"padding": "." * size, "tenant_id": tenant}).encode()


def put_lanes(client, lanes, options="", tube="default"):
    """Puts a job in the lane that each letter names, or in none for a dash. Returns the ids."""
    return [put_many(client, tube, [lane.encode()], f"lane={lane.strip('-')} {options}")[0]
            for lane in lanes]


def next_job(worker):
    """Reserves without waiting. Returns the id, or None."""
    status = worker.ask("reserve-with-timeout 0")
    return None if status == "TIMED_OUT" else int(status.removeprefix("RESERVED ").split()[0])


def hold_all(worker):
    """The ids of the jobs that it gets while it finishes none."""
    return [*iter(lambda: next_job(worker), None)]


def work_off(worker):
    """Finishes one job at a time until it gets none. Returns the ids."""
    done = []
    while job := next_job(worker):
        worker.expect(f"delete {job}", "DELETED")
        done.append(job)
    return done


def turns(worker, count):
    """Finishes that many jobs, one at a time. Returns their bodies, joined."""
    bodies = []
    for _ in range(count):
        job = worker.job("reserve-with-timeout 0")
        worker.expect(f"delete {job.id}", "DELETED")
        bodies.append(job.body.decode())
    return "".join(bodies)


def held_back(client, tube="default"):
    return client.stats_tube(tube).get("held-back")


def settings(client, name):
    """The value and the origin of each setting, by its name."""
    return {entry["name"]: (entry["value"], entry["from"])
            for entry in client.document(f"show-settings {name}")["settings"]}


def patterns(client):
    found, after = [], ""
    while True:
        page = client.document(f"list-patterns limit=1000{after}")
        found += [(entry["pattern"], entry["settings"]) for entry in page["patterns"]]
        if not page["next"]:
            assert len(found) == len(dict(found)), "a pattern is listed twice"
            return dict(found)
        after = f" after={page['next']}"


def lanes(client, tube="default"):
    """The number of jobs in each lane."""
    return {entry["lane"]: entry["jobs"]
            for entry in client.document(f"list-lanes {tube} limit=1000")["lanes"]}


class Tenants:
    """One use of each feature, which a restart, a backup or a failover must keep. No job is left
    reserved. The finished one needs a history."""

    PATTERNS = {"*": "weight=1", "t-*": "max-attempts=9 lane-by=/tenant_id max-bytes=1048576",
                "t-free-*": "max-attempts=none", "steps*": "ordered=true"}

    def __init__(self, client):
        configure(client, *(f"{name} {words}" for name, words in self.PATTERNS.items()),
                  "gone* max-jobs=0", "gone* max-jobs=default", "t-own max-attempts=none",
                  "A weight=3", "api rate=1/h burst=2", "small max-bytes=10",
                  "t-shop lane-max-reserved=2")
        fill(client, A=8, B=8, api=5)
        put_many(client, "small", [b"12345678"])

        self.acme = put_many(client, "t-shop", [tenant_body("acme", 500)] * 3)
        self.named = client.put_with(tenant_body("acme"), "tube=elsewhere lane=a%20b%00")
        self.edited, self.finished = put_many(client, "t-shop", [tenant_body("zoe")] * 2)
        client.expect(f"move-job {self.named} t-shop", "MOVED")
        client.expect(f"edit-job {self.edited} 2", "EDITED", b"{}")
        finish_all(client, [self.finished])
        # A lane is stored with its job, and is not read from the body again.
        configure(client, "t-shop lane-by=/other")

        moved, = put_lanes(client, "a", tube="elsewhere")
        late, = put_lanes(client, "a", "delay=0.001", tube="steps")
        client.wait_for(f"stats-job {late}", "state", "ready")
        kicked, released, plain = put_lanes(client, "aaa", tube="steps")
        client.expect(f"bury {take(client, kicked)} 0", "BURIED")
        client.expect(f"release {take(client, released)} 2000 0", "RELEASED")
        client.expect(f"kick-job {kicked}", "KICKED")
        client.expect(f"move-job {moved} steps", "MOVED")
        self.order = [moved, late, released, plain, kicked]

        self.retrying, self.behind = put_lanes(client, "bb", tube="steps")
        client.expect(f"release {take(client, self.retrying)} 0 6000", "RELEASED")

    def check(self, server):
        """It uses up the jobs."""
        client = server.connect()
        assert patterns(client) == self.PATTERNS
        assert settings(client, "t-own")["max-attempts"] == ("none", "t-own")
        assert settings(client, "t-free-1")["max-attempts"] == ("none", "t-free-*")
        assert not [tube for tube in client.document("list-tubes") if "*" in tube]
        assert client.stats_job(client.put_with(tenant_body(7), "tube=t-new"))["lane"] == "7"

        assert turns(watching(server, "A", "B"), 8).count("A") == 6
        assert len(hold_all(watching(server, "api"))) == 2
        client.expect("put-with 3 tube=small", "OUT_OF_MEMORY", b"123")
        client.put_with(b"12", "tube=small")

        assert lanes(client, "t-shop") == {"acme": 3, "a b\0": 1, "zoe": 1}
        assert sorted(hold_all(watching(server, "t-shop"))) == [
            *self.acme[:2], self.named, self.edited]

        last, = put_lanes(client, "a", tube="steps")
        worker = watching(server, "steps")
        assert work_off(worker) == [*self.order, last]
        client.expect(f"kick-job {self.retrying}", "KICKED")
        assert work_off(worker) == [self.retrying, self.behind]

    def check_history(self, client):
        assert client.document(f"show-job {self.finished}")["lane"] == "zoe"
        again = client.ask(f"rerun-job {self.finished}").removeprefix("INSERTED ")
        assert client.stats_job(again)["lane"] == "zoe"
