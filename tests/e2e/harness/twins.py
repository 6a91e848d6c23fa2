"""The same commands sent to Haricot and to beanstalkd, and the rules for comparing the replies.

Each exception below is a documented difference or a value that belongs to one process.
"""

from harness.connection import frame

OWN_TO_A_PROCESS = ("pid", "version", "rusage-", "uptime", "hostname", "os", "platform", "binlog-",
                    "file")
READ_OFF_THE_CLOCK = ("age", "time-left", "pause-time-left")
CLOCK_TOLERANCE = 5


def _fields(data):
    return [line.split(": ", 1) for line in data.decode().splitlines()[1:]]


def _assert_same_stats(command, ours, theirs):
    # Haricot's own keys come last.
    ours = ours[:len(theirs)]
    assert [key for key, _ in ours] == [key for key, _ in theirs]
    for (key, our), (_, their) in zip(ours, theirs):
        if our == their or key.startswith(OWN_TO_A_PROCESS) or (command, key) == ("stats", "id"):
            continue
        if key in READ_OFF_THE_CLOCK:
            assert abs(int(our) - int(their)) <= CLOCK_TOLERANCE, key
        else:
            # Haricot quotes some names of tubes; beanstalkd 1.12 quotes none, and 1.13 all.
            assert key in ("tube", "name"), f"{key}: {our}, not {their}"
            assert our == f'"{their}"' or their == f'"{our}"', f"{key}: {our}, not {their}"


def assert_same(command, ours, theirs):
    if not (ours.status.startswith("OK ") and theirs.status.startswith("OK ")):
        assert ours == theirs
    elif command.startswith("list-"):
        # beanstalkd moves the last tube of a list into the place of one that goes.
        assert sorted(ours.data.splitlines()) == sorted(theirs.data.splitlines())
    else:
        _assert_same_stats(command, _fields(ours.data), _fields(theirs.data))


class Twins:
    """One connection to each server."""

    def __init__(self, haricot, beanstalkd):
        self._connections = (haricot.connect(), beanstalkd.connect())

    def send(self, commands):
        """Sends (line, body) pairs in one write."""
        data = b"".join(frame(*command) for command in commands)
        for connection in self._connections:
            connection.write(data)

    def read(self, line):
        """Compares the replies to a command that was sent, and returns beanstalkd's."""
        ours, theirs = (connection.read_reply() for connection in self._connections)
        assert_same(line, ours, theirs)
        return theirs

    def statistic(self, key):
        """One number of `stats` from each server, not compared."""
        return [int(dict(_fields(connection.request("stats").data))[key])
                for connection in self._connections]

    def close(self):
        for connection in self._connections:
            connection.close()
