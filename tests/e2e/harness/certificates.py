"""Certificates for TLS tests, good and bad, made with the openssl command."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

LOOPBACK_NAMES = "DNS:localhost,IP:127.0.0.1"
# Newer OpenSSL refuses a negative lifetime, so an expired certificate is issued in the past.
_A_WEEK_AGO = {"LD_PRELOAD": "/usr/$LIB/faketime/libfaketime.so.1", "FAKETIME": "-7d"}


class Identity(NamedTuple):
    cert: Path
    key: Path


def _openssl(*arguments, **variables):
    result = subprocess.run(["openssl", *map(str, arguments)], capture_output=True, text=True,
                            env={**os.environ, **variables})
    assert result.returncode == 0, result.stderr


def _request(folder, name, *arguments):
    """Makes a key and a signing request for it or, given -x509, a self-signed certificate."""
    made = Identity(folder / f"{name}.pem", folder / f"{name}.key")
    _openssl("req", "-new", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
             "-subj", f"/CN={name}", "-keyout", made.key, "-out", made.cert, *arguments)
    return made


def _authority(folder, name):
    return _request(folder, name, "-x509", "-days", 2, "-addext", "keyUsage=keyCertSign")


def _issue(folder, name, authority, names=None, expired=False):
    """A server's certificate for `names`, or without them a client's."""
    usage = "serverAuth" if names else "clientAuth"
    made = _request(folder, name, "-addext", f"extendedKeyUsage={usage}",
                    *(["-addext", f"subjectAltName={names}"] if names else []))
    request = made.cert.rename(folder / f"{name}.csr")
    _openssl("x509", "-req", "-in", request, "-copy_extensions", "copy", "-days", 2,
             "-CA", authority.cert, "-CAkey", authority.key, "-out", made.cert,
             **(_A_WEEK_AGO if expired else {}))
    return made


def _intermediate(folder, name, root):
    return _request(folder, name, "-x509", "-days", 2, "-addext", "keyUsage=keyCertSign",
                    "-CA", root.cert, "-CAkey", root.key)


class Certificates:
    """Those that end in `ca` are paths; the others are identities."""

    def __init__(self, folder):
        ours = _authority(folder, "ca")
        foreign = _authority(folder, "foreign-ca")
        self.ca = ours.cert
        self.foreign_ca = foreign.cert

        self.server = _issue(folder, "server", ours, LOOPBACK_NAMES)
        self.expired = _issue(folder, "expired", ours, LOOPBACK_NAMES, expired=True)
        self.foreign = _issue(folder, "foreign", foreign, LOOPBACK_NAMES)
        self.wrong_name = _issue(folder, "wrong-name", ours, "DNS:elsewhere.invalid")

        self.client = _issue(folder, "client", ours)
        self.expired_client = _issue(folder, "expired-client", ours, expired=True)
        self.foreign_client = _issue(folder, "foreign-client", foreign)

        branch = _intermediate(folder, "branch-ca", ours)
        self.branch_ca = branch.cert
        self.branch_client = _issue(folder, "branch-client", branch)
