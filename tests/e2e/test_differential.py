"""Seeded random commands get the same replies from Haricot and from beanstalkd.

Delays, pauses and TTRs are far longer than the run, so that no reply depends on timing.
"""

import collections
import random

import pytest

from harness.twins import Twins
from harness.waiting import wait_until

SEEDS = range(4)
COMMANDS_PER_SEED = 25_000
CONNECTIONS = 5
# Only beanstalkd forgets the pause of a tube that everyone leaves, so a watcher stays on these.
PAUSABLE_TUBES = ["default", "mail"]
TUBES = [*PAUSABLE_TUBES, "a+b/c;d.e$f_(g)", "42", "Yes", "t" * 200]
BAD_LINES = ["", "nonsense", "use -dash", "use b@d", "watch " + "t" * 201, "delete x", "peek x",
             "stats x", "release 1", "bury 1", "bury 1 4294967296", "reserve now",
             "pause-tube default", "stats-tube nowhere", "pause-tube nowhere 1000"]
WEIGHTS = {
    "put {pri} {delay} {ttr} {size}": 14, "reserve-with-timeout 0": 14, "reserve-job {id}": 3,
    "delete {id}": 16, "release {id} {pri} {delay}": 7, "bury {id} {pri}": 6, "touch {id}": 2,
    "kick {count}": 3, "kick-job {id}": 3, "use {tube}": 4, "watch {tube}": 4, "ignore {tube}": 4,
    "peek {id}": 2, "peek-ready": 2, "peek-delayed": 2, "peek-buried": 2, "stats-job {id}": 6,
    "stats-tube {tube}": 3, "stats": 1, "list-tubes": 1, "list-tube-used": 1,
    "list-tubes-watched": 1, "pause-tube {pausable} {pause}": 1, "{bad}": 1,
}
EXPECTED_REPLIES = {
    "INSERTED", "JOB_TOO_BIG", "RESERVED", "TIMED_OUT", "DELETED", "RELEASED", "BURIED", "TOUCHED",
    "KICKED", "USING", "WATCHING", "NOT_IGNORED", "FOUND", "NOT_FOUND", "OK", "PAUSED",
    "BAD_FORMAT", "UNKNOWN_COMMAND",
}


class Run:
    """Makes up commands, following the replies just enough to name jobs that exist."""

    def __init__(self, seed, haricot, beanstalkd):
        self.compared = 0
        self.replies = set()
        self.recent = collections.deque(maxlen=40)
        self._random = random.Random(seed)
        # Equal delays would be ordered by the clock, which the servers read at different moments.
        delays = range(1000, 2000 * COMMANDS_PER_SEED, 1000)
        self._delays = iter(self._random.sample(delays, len(delays)))
        self._servers = (haricot, beanstalkd)
        self._jobs = []
        self._held = collections.defaultdict(list)
        # One at most, as beanstalkd does not serve its waiting workers strictly in turn.
        self._waiter = None
        self._observer = Twins(*self._servers)
        self._exchange(self._observer, [(f"watch {tube}", None) for tube in PAUSABLE_TUBES])
        self._clients = [Twins(*self._servers) for _ in range(CONNECTIONS)]
        self._settle("current-connections", CONNECTIONS + 1)

    def step(self):
        client = self._random.choice(self._clients)
        if self._random.random() < (0.1 if client is self._waiter else 0.005):
            self._reconnect(client)
        elif client is not self._waiter:
            status = self._exchange(client, list(self._burst(client)))
            if status == "TIMED_OUT" and not self._waiter and self._random.random() < 0.2:
                self._block(client)
        if self._waiter:
            self._see_if_waiter_was_served()

    def _burst(self, client):
        for _ in range(self._random.choice([1, 1, 3, 12])):
            line, body = self._command(client)
            yield line, body
            # beanstalkd keeps a pause of 0 until its clock ticks, which the next command can beat.
            if line.startswith("pause-tube") and line.endswith(" 0"):
                return

    def _command(self, client):
        choose = self._random.choice
        [template] = self._random.choices(list(WEIGHTS), WEIGHTS.values())
        size = 65536 if self._random.random() < 0.005 else choose([0, 1, 10, 10, 100, 5000])
        candidates = choose([self._held[client], self._held[client], self._jobs]) or self._jobs
        line = template.format(
            id=choose(candidates) if candidates and choose(range(10)) else choose(range(50)),
            pri=choose([0, 1, 1023, 1024, 2**32 - 1]), delay=choose([0, 0, next(self._delays)]),
            ttr=choose([1000, 5000]), size=size, count=choose([0, 1, 2, 100]), tube=choose(TUBES),
            pausable=choose(PAUSABLE_TUBES), pause=choose([0, 0, 1000]), bad=choose(BAD_LINES))
        return line, self._random.randbytes(size) if line.startswith("put") else None

    def _exchange(self, client, commands):
        client.send(commands)
        return [self._read(client, line) for line, _ in commands][-1]

    def _read(self, client, line):
        self.recent.append(f"{id(client):x}: {line}")
        status = client.read(line).status
        self.recent[-1] += f" -> {status}"
        self.compared += 1
        word, *numbers = status.split()
        self.replies.add(word)
        if word == "INSERTED":
            self._jobs.append(int(numbers[0]))
        elif word == "RESERVED":
            self._held[client].append(int(numbers[0]))
        elif word in ("DELETED", "RELEASED", "BURIED"):
            job = int(line.split()[1])
            self._held[client] = [held for held in self._held[client] if held != job]
            if word == "DELETED":
                self._jobs.remove(job)
        return status

    def _settle(self, key, value):
        wait_until(lambda: self._observer.statistic(key) == [value, value], f"{key}: {value}")

    def _block(self, client):
        self.recent.append(f"{id(client):x} waits")
        client.send([("reserve", None)])
        self._settle("current-waiting", 1)
        self._waiter = client

    def _see_if_waiter_was_served(self):
        ours, theirs = self._observer.statistic("current-waiting")
        assert ours == theirs
        if theirs == 0:
            self._read(self._waiter, "reserve")
            self._waiter = None

    def _reconnect(self, client):
        self.recent.append(f"{id(client):x} leaves")
        if client is self._waiter:
            self._waiter = None
        client.close()
        self._settle("current-connections", CONNECTIONS)
        self._clients[self._clients.index(client)] = Twins(*self._servers)
        self._settle("current-connections", CONNECTIONS + 1)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_commands(start, binlog, beanstalkd, seed):
    haricot = start("-b", binlog) if seed % 2 else start()
    run = Run(seed, haricot, beanstalkd)
    try:
        while run.compared < COMMANDS_PER_SEED:
            run.step()
    finally:
        print(f"The last of {run.compared} commands:", *run.recent, sep="\n")
    assert run.replies == EXPECTED_REPLIES
