"""Random traffic that remembers every state that its tube has passed through."""

from harness.traffic import Traffic, _as_recovered


class History(Traffic):
    def __init__(self, client, generator):
        super().__init__("default", generator)
        self.steps = []
        self._client = client

    def put(self, count):
        self._perform([self._put() for _ in range(count)])

    def change(self, count):
        """Changes or deletes that many jobs, old and new alike."""
        bodies = self._random.sample(list(self._jobs), count)
        self._perform([self._change(body, self._ids[body], self._jobs[body]) for body in bodies])

    def _perform(self, steps):
        self._client.write(b"".join(step.command for step in steps))
        for step in steps:
            self._take(step, self._client.read_reply())
        self.steps += steps

    def moment_of(self, copy, earliest):
        """After how many steps, `earliest` at least, the tube was as the server `copy` has it, with
        its reserved jobs ready. None if it never was."""
        found, ids = self._read_tube(copy)
        assert ids.items() <= self._ids.items()
        wanted, jobs = _as_recovered(found), {}
        for moment, step in enumerate(self.steps, 1):
            step.apply_to(jobs)
            if moment >= earliest and jobs.keys() == found.keys() and _as_recovered(jobs) == wanted:
                return moment
        return None
