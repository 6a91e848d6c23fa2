"""Access rules for tests. Addresses such as 127.0.0.2 stand for other networks."""

import json
import re
import signal
import ssl
import subprocess

from harness.certificates import Identity
from harness.finished import fail_all, find_jobs
from harness.waiting import wait_until
from harness.web import Web, failed_job

RIGHTS = ("put", "work", "inspect", "operate")
AT_SHOP, AT_BANK, AT_NOWHERE = "127.0.0.2", "127.0.0.3", "127.0.0.99"
# An id that no test reaches.
NO_JOB = 987654321

_RELOADED = re.compile(r"(info: reloaded|nothing was reloaded).*\n")
_CLOCKS = {"age", "time-left", "time-left-ms", "next-job-wait", "pause-time-left"}


def rule(name, tubes, may, **known_by):
    """One table of the config file."""
    keys = {"name": name, **known_by, "tubes": tubes, "may": may}
    return "[[access]]\n" + "".join(f"{key.replace('_', '-')} = {json.dumps(value, default=str)}\n"
                                    for key, value in keys.items())


def shop(*may, tubes=("shop-*",)):
    return rule("shop", tubes, may, networks=[AT_SHOP])


def bank(*may):
    return rule("bank", ["bank-*"], may, networks=[AT_BANK])


# For a connection that chooses no address.
ADMIN = rule("admin", ["*"], ["operate"], networks=["127.0.0.1"])


def config(folder, *parts, name="haricot.toml"):
    """Writes a config file, and returns the flags for it."""
    (folder / name).write_text("\n".join(parts))
    return ["--config", folder / name]


def rewrite(daemon, *parts):
    daemon.flags[daemon.flags.index("--config") + 1].write_text("\n".join(parts))


def try_reload(daemon, *parts):
    """Gives the daemon this config file and a SIGHUP. Returns whether it took the file."""
    seen = len(daemon.log)
    rewrite(daemon, *parts)
    daemon.signal(signal.SIGHUP)
    return "nothing" not in wait_until(lambda: _RELOADED.search(daemon.log, seen), "a reload")[1]


def reload(daemon, *parts):
    assert try_reload(daemon, *parts), daemon.log


def token_file(folder, token):
    (folder / token).write_text(f"{token}\n")
    return folder / token


def tls_flags(certificates):
    return ["--tls-cert", certificates.server.cert, "--tls-key", certificates.server.key,
            "--tls-client-ca", certificates.ca]


def tls_client(certificates, folder, subject, names=None):
    """A context with a new client certificate for that subject and those alternative names."""
    made = Identity(folder / "client.pem", folder / "client.key")
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-utf8",
                    "-subj", subject, "-addext", "basicConstraints=CA:FALSE",
                    *(["-addext", f"subjectAltName={names}"] if names else []),
                    "-CA", certificates.ca, "-CAkey", certificates.ca.with_suffix(".key"),
                    "-out", made.cert, "-keyout", made.key], check=True, capture_output=True)
    context = ssl.create_default_context(cafile=certificates.ca)
    context.load_cert_chain(*made)
    return context


class Caller(Web):
    """An HTTP client that comes from `source`, and sends its token with each request."""

    def __init__(self, daemon, source=None, token=None, tls=None):
        super().__init__(daemon, tls)
        self._connection.source_address = source and (source, 0)
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def request(self, method, target, body=None, **headers):
        return super().request(method, target, body, **self._headers | headers)

    @property
    def rule(self):
        """The name of the rule that it matches, or None."""
        response = self.get("server")
        return None if response.status == 401 else response.json["rights"]["rule"]


def stock(admin, tube):
    """Gives a tube a job in each state, and returns their ids. `admin` holds the reserved one.
    Bodies, errors and keys all have the tube's name in them."""
    body, error = f"body of {tube}".encode(), f"error of {tube}".encode()
    jobs = {state: admin.put_with(body, f"tube={tube} ttr=600 key={tube}-{state} {options}")
            for state, options in [("ready", ""), ("delayed", "delay=600"), ("reserved", ""),
                                   ("finished", "")]}
    jobs["buried"] = failed_job(admin, tube, body, error)
    admin.job(f"reserve-job {jobs['reserved']}")
    fail_all(admin, [jobs["finished"]], error)
    return jobs


def state_of(admin, *tubes):
    """All that a command could change of these tubes, and of the server."""
    def steady(document):
        return {key: value for key, value in document.items() if key not in _CLOCKS}

    stats = admin.stats()
    return {
        "server": [stats.get(key) for key in ("total-jobs", "draining", "pause-all", "restoring")],
        "names": admin.document("list-tubes"),
        "patterns": admin.document("list-patterns"),
        "schedules": admin.document("list-schedules"),
        "keys": [steady(key) for tube in tubes
                 for key in admin.document(f"list-keys {tube}")["keys"]],
        "tubes": [steady(admin.stats_tube(tube)) for tube in tubes],
        "jobs": [steady(job) for tube in tubes for which in ("live", "finished")
                 for job in find_jobs(admin, f"{tube} {which}")],
    }
