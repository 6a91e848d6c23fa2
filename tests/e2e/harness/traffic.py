"""A client that sends random commands and knows what a crash may leave of them.

It has a tube to itself, so its jobs change by its commands alone. The log keeps their order, so a
restart must show the effect of all that were acknowledged and of some first few of the rest.
"""

import dataclasses
import itertools
from typing import Optional

from harness.bulk import bodies_of, list_jobs, put_command
from harness.connection import frame

POPULATION = 30
LONG_DELAY = 1_000_000
COUNTERS = ("reserves", "releases", "buries", "kicks")


@dataclasses.dataclass(frozen=True)
class Status:
    state: str
    pri: int
    delay: int
    reserves: int = 0
    releases: int = 0
    buries: int = 0
    kicks: int = 0

    def after(self, counter, **changes):
        return dataclasses.replace(self, **changes, **{counter: getattr(self, counter) + 1})


@dataclasses.dataclass(frozen=True)
class Step:
    """A command, the first word of its reply, and what it makes of the job with that body."""
    command: bytes
    reply: str
    body: bytes
    status: Optional[Status]

    def apply_to(self, jobs):
        # Jobs stay in the order of their last change, which for buried ones is that of burial.
        jobs.pop(self.body, None)
        if self.status:
            jobs[self.body] = self.status


def _as_recovered(jobs):
    statuses = {body: dataclasses.replace(status, state="ready") if status.state == "reserved"
                else status for body, status in jobs.items()}
    return statuses, [body for body, status in jobs.items() if status.state == "buried"]


class Traffic:
    def __init__(self, tube, generator):
        self.tube = tube
        self.acknowledged = 0
        self._random = generator
        self._serials = itertools.count()
        self._jobs = {}
        self._ids = {}
        self._unanswered = []
        self._new_ids = []

    def run(self, client, killed):
        """Keeps commands in flight until the daemon dies. `killed` is set just before that."""
        self._unanswered = []
        expected = dict(self._jobs)
        try:
            client.send(f"use {self.tube}")
            client.read_reply()
        except (AssertionError, ConnectionError):
            assert killed.is_set()
            return
        while (replies := self._exchange(client, expected, killed)) is not None:
            self.acknowledged += replies

    def _exchange(self, client, expected, killed):
        steps = []
        for _ in range(self._random.randint(1, 12)):
            steps.append(self._choose(expected))
            steps[-1].apply_to(expected)
        self._unanswered += steps
        # Some replies are left for the next round, so that the daemon always has work.
        count = max(len(self._unanswered) - self._random.randint(0, 8), 0)
        replies = []
        try:
            client.write(b"".join(step.command for step in steps))
            while len(replies) < count:
                replies.append(client.read_reply())
        except (AssertionError, ConnectionError):
            assert killed.is_set()
            count = None
        for reply in replies:
            self._take(self._unanswered.pop(0), reply)
        return count

    def _take(self, step, reply):
        word, *numbers = reply.status.split()
        assert word == step.reply, step.command[:40]
        assert reply.data in (None, step.body)
        if word == "INSERTED":
            self._learn_id(step.body, int(numbers[0]))
        step.apply_to(self._jobs)

    def _learn_id(self, body, job):
        self._ids[body] = job
        self._new_ids.append(job)

    def _choose(self, jobs):
        known = [body for body in jobs if body in self._ids]
        if not known or self._random.random() > len(jobs) / (1.3 * POPULATION):
            return self._put()
        # Most commands go to a few jobs, so the others grow old and compaction has to move them.
        body = self._random.choice(known[-4:] if self._random.random() < 0.9 else known)
        return self._change(body, self._ids[body], jobs[body])

    def _random_status(self):
        delay = self._random.choice([0, LONG_DELAY])
        return {"state": "delayed" if delay else "ready", "pri": self._random.randrange(2**32),
                "delay": delay}

    def _put(self):
        size = self._random.choice([0, 30, 300, 300, 2000, 10_000])
        body = b"%d " % next(self._serials) + self._random.randbytes(self._random.randint(0, size))
        status = Status(**self._random_status())
        return Step(frame(*put_command(body, status.pri, status.delay)), "INSERTED", body, status)

    def _change(self, body, job, status):
        new = self._random_status()
        choices = [(f"delete {job}", "DELETED", None)]
        if status.state == "reserved":
            choices += [
                (f"release {job} {new['pri']} {new['delay']}", "RELEASED",
                 status.after("releases", **new)),
                (f"bury {job} {new['pri']}", "BURIED",
                 status.after("buries", state="buried", pri=new["pri"]))]
        else:
            choices += [(f"reserve-job {job}", "RESERVED",
                         status.after("reserves", state="reserved"))] * 2
        if status.state in ("buried", "delayed"):
            choices.append((f"kick-job {job}", "KICKED", status.after("kicks", state="ready")))
        line, reply, outcome = self._random.choice(choices)
        return Step(frame(line), reply, body, outcome)

    def check(self, client):
        """Compares a restarted daemon with the model. Returns the ids given since the last call."""
        found, ids = self._read_tube(client)
        misses = []
        while differences := self._compare(found):
            misses.append(differences)
            assert self._unanswered, f"the closest match in {self.tube}: {min(misses, key=len)}"
            self._unanswered.pop(0).apply_to(self._jobs)
        for body, job in ids.items():
            if body not in self._ids:
                self._learn_id(body, job)
            assert self._ids[body] == job
        self._jobs, self._ids, self._unanswered = found, ids, []
        new_ids, self._new_ids = self._new_ids, []
        return new_ids

    def _read_tube(self, client):
        client.expect(f"use {self.tube}", f"USING {self.tube}")
        listed = {job["id"]: Status(*(job[key] for key in ("state", "pri", "delay", *COUNTERS)))
                  for state in ("ready", "delayed", "buried", "reserved")
                  for job in list_jobs(client, self.tube, state)}
        bodies = bodies_of(client, listed)
        assert len(set(bodies.values())) == len(listed), "a job is there twice"
        assert all(status.state != "reserved" for status in listed.values())
        return ({bodies[job]: status for job, status in listed.items()},
                {body: job for job, body in bodies.items()})

    def _compare(self, found):
        expected, burials = _as_recovered(self._jobs)
        differences = [f"job {self._ids.get(body)} is {found.get(body)}, not {expected.get(body)}"
                       for body in expected.keys() | found.keys()
                       if expected.get(body) != found.get(body)]
        if burials != _as_recovered(found)[1]:
            differences.append("the order of burial differs")
        return differences
