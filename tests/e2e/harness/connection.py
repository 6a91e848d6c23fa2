"""A client that hides nothing: it sends the bytes given and checks the framing of each reply."""

import socket
import ssl
import struct
from typing import NamedTuple, Optional

import yaml

from harness.waiting import PATIENCE, wait_until


class Reply(NamedTuple):
    status: str
    data: Optional[bytes]


class Job(NamedTuple):
    id: int
    body: bytes


def frame(line, body=None):
    """The bytes of one command."""
    return line.encode() + b"\r\n" + (b"" if body is None else body + b"\r\n")


class Connection:
    def __init__(self, address, source=None, tls=None):
        """`address` is a (host, port) pair or the path of a Unix socket. `source` is the host to
        come from, and `tls` an SSLContext."""
        if isinstance(address, tuple):
            self.socket = socket.create_connection(address, PATIENCE, source and (source, 0))
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        else:
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.settimeout(PATIENCE)
            self.socket.connect(address)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname=address[0],
                                          suppress_ragged_eofs=False)
        self._input = self.socket.makefile("rb")

    # Bytes and replies

    def write(self, data):
        self.socket.sendall(data)

    def send(self, line, body=None):
        self.write(frame(line, body))

    def read_reply(self):
        line = self._input.readline()
        assert line.endswith(b"\r\n"), f"expected a status line, got {line!r}"
        status = line[:-2].decode("ascii")
        words = status.split(" ")
        if words[0] not in ("OK", "RESERVED", "FOUND"):
            return Reply(status, None)
        size = int(words[-1])
        data = self._input.read(size + 2)
        assert data[size:] == b"\r\n", f"the data after {status!r} is not of that size"
        return Reply(status, data[:size])

    def read_status(self):
        return self.read_reply().status

    def read_job(self):
        status, data = self.read_reply()
        assert status.startswith(("RESERVED ", "FOUND ")), f"expected a job, got {status}"
        return Job(int(status.split()[1]), data)

    def read_to_end(self):
        """All that comes before the server closes the connection, gently or not."""
        data = b""
        try:
            while chunk := self._input.read1():
                data += chunk
        except ConnectionResetError:
            pass
        return data

    def is_served(self):
        try:
            self.write(b"list-tube-used\r\n")
            return self._input.readline().startswith(b"USING ")
        except (ConnectionError, ssl.SSLError):
            return False

    # Endings

    def half_close(self):
        self.socket.shutdown(socket.SHUT_WR)

    def close(self):
        self._input.close()
        self.socket.close()

    def reset(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.close()

    # Commands

    def request(self, line, body=None):
        self.send(line, body)
        return self.read_reply()

    def ask(self, line, body=None):
        """The status line that a command gets."""
        return self.request(line, body).status

    def expect(self, line, status, body=None):
        assert self.ask(line, body) == status, f"in reply to {line!r}"

    def put(self, body=b"job", pri=0, delay=0, ttr=600):
        return self._insert(f"put {pri} {delay} {ttr} {len(body)}", body)

    def put_with(self, body, options):
        return self._insert(f"put-with {len(body)} {options}", body)

    def _insert(self, line, body):
        status = self.ask(line, body)
        assert status.startswith("INSERTED "), f"in reply to {line!r}"
        return int(status.split()[1])

    def fail(self, job_id, error):
        return self.ask(f"fail {job_id} {len(error)}", error)

    def job(self, line):
        """The job that a reserve or a peek gets."""
        self.send(line)
        return self.read_job()

    def reserve(self):
        return self.job("reserve")

    def document(self, line):
        """The YAML that a command gets, parsed."""
        status, data = self.request(line)
        assert status.startswith("OK "), f"in reply to {line!r}"
        return yaml.load(data, yaml.CSafeLoader)

    def stats(self):
        return self.document("stats")

    def stats_job(self, job_id):
        return self.document(f"stats-job {job_id}")

    def stats_tube(self, tube):
        return self.document(f"stats-tube {tube}")

    def wait_for(self, line, key, value):
        """Repeats a stats command until `key` has `value`."""
        wait_until(lambda: self.document(line)[key] == value, f"{key}: {value} in {line}")
