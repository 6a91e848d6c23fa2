"""An HTTP client that holds every response against the OpenAPI file."""

import http.client
import json
import re
import socket
from typing import NamedTuple

import jsonschema
import yaml

from harness.programs import ROOT
from harness.waiting import PATIENCE

HTTP = ("--http", "127.0.0.1:0")


def _strict(node):
    """The file leaves room for new fields. Today's server must send exactly those it lists."""
    if isinstance(node, list):
        return [_strict(item) for item in node]
    if not isinstance(node, dict):
        return node
    required = [name for name, each in node.get("properties", {}).items()
                if "x-optional" not in each]
    exact = {"required": required, "additionalProperties": False} if "properties" in node else {}
    return {key: _strict(value) for key, value in node.items()} | exact


OPENAPI = _strict(yaml.load((ROOT / "docs/openapi.yaml").read_text(), yaml.CSafeLoader))


class Response(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def refusal(self):
        return self.status, self.json["error"]["code"]


def _check(method, path, response):
    described = OPENAPI["components"]["responses"]["Error"]
    for pattern, operations in OPENAPI["paths"].items():
        if re.fullmatch(re.sub(r"{\w+}", "[^/]+", pattern), path) and method in operations:
            described = operations[method]["responses"].get(str(response.status), described)
    if "content" not in described:
        assert response.body == b""
    elif schema := described["content"][response.headers.get_content_type()].get("schema"):
        validator = jsonschema.Draft202012Validator(schema | {"components": OPENAPI["components"]})
        validator.validate(response.json)


class Web:
    def __init__(self, daemon, tls=None):
        self.daemon = daemon
        self.port = int(re.search(r"https?://\S+:(\d+)", daemon.log)[1])
        self.url = f"http://127.0.0.1:{self.port}"
        self._connection = http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE) if not tls \
            else http.client.HTTPSConnection("127.0.0.1", self.port, timeout=PATIENCE, context=tls)

    def request(self, method, target, body=None, **headers):
        """A target that does not begin with / is under /api/v1/."""
        target = target if target.startswith("/") else f"/api/v1/{target}"
        self._connection.request(method, target, body,
                                 {name.replace("_", "-"): text for name, text in headers.items()})
        raw = self._connection.getresponse()
        response = Response(raw.status, raw.headers, raw.read())
        if method != "HEAD":
            _check(method.lower(), target.partition("?")[0], response)
        return response

    def get(self, target, **headers):
        return self.request("GET", target, **headers)

    def post(self, target, body=None, **headers):
        return self.request("POST", target, body, **headers)

    def pages(self, target, key):
        items, after = [], ""
        while after is not None:
            page = self.get(f"{target}&after={after}").json
            items, after = items + page[key], page["next"]
        return items

    def dial(self, data=b""):
        """A socket of its own, on which `data` has been sent."""
        peer = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        peer.sendall(data)
        return peer


def read_response(peer):
    raw = http.client.HTTPResponse(peer)
    raw.begin()
    return Response(raw.status, raw.headers, raw.read())


def failed_job(client, tube, body, error):
    job = client.put_with(body, f"tube={tube}")
    client.job(f"reserve-job {job}")
    assert client.fail(job, error) == "BURIED"
    return job
