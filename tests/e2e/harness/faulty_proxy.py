"""An HTTP proxy for a loopback port. It notes each request, and spoils those that it is told to."""

import contextlib
import http.client
import http.server
import re
import select
import threading

from harness.waiting import PATIENCE, wait_until


class Fault:
    """hold: the request is passed on only after `release()`.
    stall: half of the answer is sent, and then nothing.
    lose: the request is passed on, and the connection is closed in place of an answer."""

    def __init__(self, kind, pattern):
        self.kind, self.pattern = kind, pattern
        self.is_active = True
        self.hits = 0
        self.clients_gone = 0

    def release(self):
        self.is_active = False

    def wait_for_hit(self):
        wait_until(lambda: self.hits, f"a request like {self.pattern}")


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def _linger(self, fault):
        """False if the client has left before the fault was released."""
        while fault.is_active:
            if select.select([self.connection], [], [], 0.01)[0]:
                fault.clients_gone += 1
                self.close_connection = True
                return False
        return True

    def _relay(self):
        line = f"{self.command} {self.path}"
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        fault = self.server.note(line)
        kind = fault and fault.kind
        if kind == "hold" and not self._linger(fault):
            return
        origin = http.client.HTTPConnection("127.0.0.1", self.server.target, PATIENCE)
        with contextlib.closing(origin):
            origin.request(self.command, self.path, body or None, dict(self.headers))
            response = origin.getresponse()
            content = response.read()
        self.close_connection = kind in ("lose", "stall")
        if kind == "lose":
            return
        self.send_response_only(response.status)
        for name, value in response.getheaders():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content[:len(content) // 2] if kind == "stall" else content)
        if kind == "stall":
            self._linger(fault)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _relay


class FaultyProxy(http.server.ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, target):
        """`target` is the port that it passes requests to. It may be changed at any time."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target = target
        self.url = f"http://127.0.0.1:{self.server_port}"
        self._requests = []
        self._faults = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        for fault in self._faults:
            fault.release()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A browser drops connections at will, and a daemon may have been stopped."""

    def spoil(self, kind, pattern):
        """`pattern` is sought in the method and the target, as in "GET /api/v1/server"."""
        self._faults.append(Fault(kind, pattern))
        return self._faults[-1]

    def note(self, line):
        self._requests.append(line)
        for fault in self._faults:
            if fault.is_active and re.search(fault.pattern, line):
                fault.hits += 1
                return fault
        return None

    def count(self, pattern):
        return sum(bool(re.search(pattern, line)) for line in self._requests)
