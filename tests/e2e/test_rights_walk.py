"""Every command and every route, as clients that have the right, lack it, or cannot see the tube.

The cases say what each needs. They do not take that from the server, but they do take the lists of
commands and routes from it, so a new one fails here until it has a case."""

import contextlib
import itertools
import re
from typing import NamedTuple, Optional

import pytest

from harness.daemon import Daemon
from harness.rights import ADMIN, AT_NOWHERE, NO_JOB, RIGHTS, Caller, config, rule, state_of, stock
from harness.web import HTTP


class Role(NamedTuple):
    tubes: str
    may: tuple


ROLES = {
    **{right: Role("shop-*", (right,)) for right in RIGHTS},
    "all-but-operate": Role("shop-*", ("put", "work", "inspect")),
    "producer-of-all": Role("*", ("put", "work")),
    "inspector-of-all": Role("*", ("inspect",)),
    "operator-of-all": Role("*", ("operate",)),
    "other-producer": Role("bank-*", ("put",)),
    "other-operator": Role("bank-*", ("operate",)),
}
ADDRESSES = {name: f"127.0.1.{number}" for number, name in enumerate(ROLES, 1)}

ANY = " ".join(RIGHTS)
# What the right must be on.
NOTHING = "nothing"
WATCHED = "the client's own tubes"
USED = "the used tube"
THING = "a job or tube, which is not found if it is hidden"
NAME = "a name, which need not exist"
SERVER = "*"


class Case(NamedTuple):
    """In `request`, {tube} is a tube with a job in each state, and {ready} and so on are those.
    {mine} is one that the client has reserved, if it may, and {other} is a tube of its own.
    {tube} also names a schedule and a group of that tube, which keeps the key `kept`.
    `answer` is how the answer begins for a client that has one of the rights in `needs`."""
    request: str
    needs: str
    on: str
    answer: str
    body: Optional[bytes] = None

    def allows(self, role):
        reaches = {NOTHING: True, WATCHED: True, SERVER: role.tubes == "*"}.get(self.on, sees(role))
        return reaches and bool({"operate", *self.needs.split()} & {*role.may})


def sees(role):
    return role.tubes != "bank-*"


CLASSIC = [
    Case("put 0 0 60 4", "put", USED, "INSERTED", b"quit"),
    Case("use {tube}", ANY, NAME, "USING"),
    Case("watch {tube}", ANY, NAME, "WATCHING 2"),
    Case("ignore {tube}", ANY, NOTHING, "WATCHING 1"),
    Case("reserve", "work", WATCHED, "RESERVED"),
    Case("reserve-with-timeout 0", "work", WATCHED, "RESERVED"),
    Case("reserve-job {ready}", "work", THING, "RESERVED"),
    Case("delete {ready}", "work", THING, "DELETED"),
    Case("release {mine} 0 0", "work", THING, "RELEASED"),
    Case("bury {mine} 0", "work", THING, "BURIED"),
    Case("touch {mine}", "work", THING, "TOUCHED"),
    Case("peek {ready}", "work inspect", THING, "FOUND"),
    Case("peek-ready", "inspect", USED, "FOUND"),
    Case("peek-delayed", "inspect", USED, "FOUND"),
    Case("peek-buried", "inspect", USED, "FOUND"),
    Case("kick 5", "operate", USED, "KICKED 1"),
    Case("kick-job {buried}", "operate", THING, "KICKED"),
    Case("pause-tube {tube} 60", "operate", THING, "PAUSED"),
    Case("stats", ANY, NOTHING, "OK"),
    Case("stats-job {ready}", "work inspect", THING, "OK"),
    Case("stats-tube {tube}", ANY, THING, "OK"),
    Case("list-tubes", ANY, NOTHING, "OK"),
    Case("list-tube-used", ANY, NOTHING, "USING default"),
    Case("list-tubes-watched", ANY, NOTHING, "OK"),
    Case("quit", ANY, NOTHING, "closed"),
]

COMMANDS = CLASSIC + [
    Case("configure-tube {tube} max-jobs=9", "operate", NAME, "CONFIGURED"),
    Case("configure-tube {tube}-* max-jobs=9", "operate", NAME, "CONFIGURED"),
    Case("show-settings {tube}", ANY, NAME, "OK"),
    Case("show-settings {tube}-*", ANY, NAME, "OK"),
    Case("list-patterns", ANY, NOTHING, "OK"),
    Case("list-lanes {tube}", ANY, THING, "OK"),
    Case("put-with 4", "put", USED, "INSERTED", b"quit"),
    Case("put-with 4 tube={tube}", "put", NAME, "INSERTED", b"quit"),
    Case("put-with 4 tube={tube} key={tube}-ready", "put", NAME, "EXISTS", b"quit"),
    Case("fail {mine} 4", "work", THING, "BURIED", b"quit"),
    Case("return {mine}", "work", THING, "RETURNED"),
    Case("report {mine} 4", "work", THING, "REPORTED", b"quit"),
    Case("peek-error {buried}", "work inspect", THING, "FOUND"),
    Case("show-job {buried}", "work inspect", THING, "OK"),
    Case("show-job {finished}", "work inspect", THING, "OK"),
    Case("peek-finished {finished}", "work inspect", THING, "FOUND"),
    Case("list-jobs {tube} ready", "inspect", THING, "OK"),
    Case("find-jobs {tube} live", "inspect", THING, "OK"),
    Case("count-jobs {tube} finished", "inspect", THING, "OK"),
    Case("kick-tube {tube} buried", "operate", THING, "KICKED 1"),
    Case("flush-tube {tube} all", "operate", THING, "FLUSHED 3"),
    Case("edit-job {ready} 4", "operate", THING, "EDITED", b"quit"),
    Case("move-job {ready} {other}", "operate", THING, "MOVED"),
    Case("set-job {ready} pri=7", "operate", THING, "UPDATED"),
    Case("rerun-job {finished}", "operate", THING, "INSERTED"),
    Case("move-jobs {tube} all to={other}", "operate", THING, "OK"),
    Case("set-jobs {tube} all pri=7", "operate", THING, "OK"),
    Case("rerun-jobs {tube}", "operate", THING, "OK"),
    Case("force-release {reserved}", "operate", THING, "RELEASED"),
    Case("force-delete {reserved}", "operate", THING, "DELETED"),
    Case("add-schedule new-{tube} 4 every=1d", "operate", USED, "OK", b"quit"),
    Case("add-schedule {tube} 4 every=1d tube={tube}", "operate", NAME, "OK", b"quit"),
    Case("show-schedule {tube}", "inspect", THING, "OK"),
    Case("peek-schedule {tube}", "inspect", THING, "OK"),
    Case("list-schedules", "inspect", WATCHED, "OK"),
    Case("pause-schedule {tube}", "operate", THING, "PAUSED"),
    Case("resume-schedule {tube}", "operate", THING, "RESUMED"),
    Case("run-schedule {tube}", "operate", THING, "INSERTED"),
    Case("remove-schedule {tube}", "operate", THING, "DELETED"),
    Case("show-group {tube}", ANY, THING, "OK"),
    Case("list-groups", ANY, NOTHING, "OK"),
    Case("list-keys {tube}", "inspect", THING, "OK"),
    Case("keep-key {tube} key=new ttl=1h", "operate", NAME, "INSERTED"),
    Case("free-key {tube} key=kept", "operate", NAME, "DELETED"),
    Case("help", ANY, NOTHING, "OK"),
    Case("mark", ANY, NOTHING, "MARKED"),
    Case("stats-cluster", ANY, NOTHING, "NOT_CLUSTERED"),
    Case("stats-etcd", "inspect", SERVER, "NOT_CLUSTERED"),
    Case("list-connections", "inspect", SERVER, "OK"),
    Case("close-connection {connection}", "operate", SERVER, "CLOSED"),
    Case("drain on", "operate", SERVER, "DRAINING"),
    Case("pause-all 60", "operate", SERVER, "PAUSED"),
    Case("step-down", "operate", SERVER, "NOT_CLUSTERED"),
    Case("backup-begin", "operate", SERVER, "STARTED"),
    Case("backup-read {backup} 0", "operate", SERVER, "OK"),
    Case("backup-end {backup}", "operate", SERVER, "ENDED"),
    Case("restore-begin", "operate", SERVER, "REFUSED not-empty"),
    Case("restore-write 1 0 4", "operate", SERVER, "REFUSED unknown-id", b"quit"),
    Case("restore-end 1", "operate", SERVER, "REFUSED unknown-id"),
    Case("restore-abandon", "operate", SERVER, "REFUSED not-restoring"),
]

ROUTES = [
    Case("GET /", ANY, NOTHING, "200"),
    Case("GET /assets/settings.js", ANY, NOTHING, "200"),
    Case("GET /healthz", ANY, NOTHING, "200"),
    Case("GET /readyz", ANY, NOTHING, "200"),
    Case("GET /metrics", ANY, NOTHING, "200"),
    Case("GET /api/v1", ANY, NOTHING, "200"),
    Case("GET server", ANY, NOTHING, "200"),
    Case("GET server/trend", ANY, NOTHING, "200"),
    Case("POST server/pause", "operate", SERVER, "204"),
    Case("POST server/resume", "operate", SERVER, "204"),
    Case("GET patterns", ANY, NOTHING, "200"),
    Case("GET tubes", ANY, NOTHING, "200"),
    Case("GET tubes/{tube}", ANY, THING, "200"),
    Case("GET tubes/{tube}/trend", ANY, THING, "200"),
    Case("GET tubes/{tube}/lanes", ANY, THING, "200"),
    Case("GET tubes/{tube}/settings", ANY, NAME, "200"),
    Case("PATCH tubes/{tube}/settings", "operate", NAME, "200", b'{"max_jobs": 9}'),
    Case("PATCH tubes/{tube}-*/settings", "operate", NAME, "200", b'{"max_jobs": 9}'),
    Case("POST tubes/{tube}/pause", "operate", THING, "204"),
    Case("POST tubes/{tube}/resume", "operate", THING, "204"),
    Case("POST tubes/{tube}/kick?state=buried", "operate", THING, "200"),
    Case("POST tubes/{tube}/flush?state=all", "operate", THING, "200"),
    Case("POST tubes/{tube}/move?state=all&to={other}", "operate", THING, "200"),
    Case("POST tubes/{tube}/set?state=all&pri=7", "operate", THING, "200"),
    Case("POST tubes/{tube}/rerun", "operate", THING, "200"),
    Case("GET tubes/{tube}/count?state=live", "inspect", THING, "200"),
    Case("GET tubes/{tube}/jobs?state=ready", "inspect", THING, "200"),
    Case("GET tubes/~{tube}/jobs?state=finished", "inspect", THING, "200"),
    Case("POST tubes/{tube}/jobs", "put", NAME, "201", b"job"),
    Case("GET jobs/{ready}", "work inspect", THING, "200"),
    Case("HEAD jobs/{ready}", "work inspect", THING, "200"),
    Case("GET jobs/{ready}/body", "work inspect", THING, "200"),
    Case("GET jobs/{buried}/error", "work inspect", THING, "200"),
    Case("DELETE jobs/{ready}", "work", THING, "204"),
    Case("DELETE jobs/{reserved}?force=true", "operate", THING, "204"),
    Case("DELETE jobs/{ready}?state=buried", "work", THING, "409"),
    Case("POST jobs/{buried}/retry", "operate", THING, "204"),
    Case("POST jobs/{ready}/retry", "operate", THING, "409"),
    Case("PUT jobs/{ready}/body", "operate", THING, "204", b"new"),
    Case("POST jobs/{ready}/move?to={other}", "operate", THING, "204"),
    Case("POST jobs/{ready}/set?pri=7", "operate", THING, "204"),
    Case("POST jobs/{reserved}/release", "operate", THING, "204"),
    Case("POST jobs/{reserved}/report", "work", THING, "204", b"why"),
    Case("GET jobs/{finished}", "work inspect", THING, "404"),
    Case("GET history/{finished}", "work inspect", THING, "200"),
    Case("GET history/{finished}/body", "work inspect", THING, "200"),
    Case("GET history/{finished}/error", "work inspect", THING, "200"),
    Case("POST history/{finished}/rerun", "operate", THING, "201"),
    Case("GET tubes/{tube}/keys", "inspect", THING, "200"),
    Case("DELETE tubes/{tube}/keys?key=kept", "operate", NAME, "204"),
    Case("GET schedules", "inspect", WATCHED, "200"),
    Case("GET schedules/{tube}", "inspect", THING, "200"),
    Case("GET schedules/{tube}/body", "inspect", THING, "200"),
    Case("PUT schedules/{tube}?every=999d&tube={tube}", "operate", NAME, "200", b"job"),
    Case("DELETE schedules/{tube}", "operate", THING, "204"),
    Case("POST schedules/{tube}/pause", "operate", THING, "204"),
    Case("POST schedules/{tube}/resume", "operate", THING, "204"),
    Case("POST schedules/{tube}/run", "operate", THING, "201"),
    Case("GET groups", ANY, NOTHING, "200"),
    Case("GET groups/{tube}", ANY, THING, "200"),
    Case("GET connections", "inspect", SERVER, "200"),
    Case("DELETE connections/{connection}", "operate", SERVER, "204"),
    Case("POST backups", "operate", SERVER, "201"),
    Case("GET backups/{backup}?offset=0", "operate", SERVER, "200"),
    Case("DELETE backups/{backup}", "operate", SERVER, "204"),
    Case("POST restores", "operate", SERVER, "409"),
    Case("POST restores/1?offset=0", "operate", SERVER, "404", b"piece"),
    Case("POST restores/1/end", "operate", SERVER, "404"),
    Case("DELETE restores", "operate", SERVER, "404"),
    Case("GET cluster", ANY, NOTHING, "404"),
    Case("POST cluster/step-down", "operate", SERVER, "404"),
]

MISSING = {"tube": "shop-none",
           **dict.fromkeys(["ready", "delayed", "reserved", "buried", "finished", "mine"], NO_JOB)}
_numbers = itertools.count(1)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One for all cases, since a start takes longer than a case."""
    folder = tmp_path_factory.mktemp("walk")
    rules = [rule(name, role.tubes, role.may, networks=ADDRESSES[name])
             for name, role in ROLES.items()]
    daemon = Daemon(folder / "haricotd.log",
                    [*HTTP, "--history", "1h", *config(folder, ADMIN, *rules)])
    with contextlib.closing(daemon):
        daemon.start()
        yield daemon


@contextlib.contextmanager
def scene(server, case):
    """Gives an operator's connection, and what the case's placeholders stand for."""
    with contextlib.ExitStack() as stack:
        admin = stack.enter_context(contextlib.closing(server.connect()))
        tube = f"shop-{next(_numbers)}"
        words = {"tube": tube, **stock(admin, tube)}
        words["mine"] = words["reserved"]
        for line in ("flush-tube * all", f"delete {words['reserved']}", "drain off", "pause-all 0",
                     f"pause-tube {tube} 0", f"configure-tube {tube} max-jobs=default",
                     f"configure-tube {tube}-* max-jobs=default"):
            stack.callback(admin.ask, line)
        if re.search("schedule|group|key", case.request):
            admin.request(f"add-schedule {tube} 0 every=1000d tube={tube}", b"")
            stack.callback(admin.ask, f"remove-schedule {tube}")
            admin.put_with(b"member", f"tube={tube} group={tube}")
            admin.ask(f"keep-key {tube} key=kept ttl=1h")
        if "{backup}" in case.request:
            words["backup"] = admin.ask("backup-begin").split()[1]
            stack.callback(admin.ask, f"backup-end {words['backup']}")
        if "{connection}" in case.request:
            other = stack.enter_context(contextlib.closing(server.connect()))
            other.ask(f"watch {tube}")
            words["connection"] = next(each["id"] for each in other.document(
                "list-connections")["connections"] if each.get("self"))
        yield admin, words


def just_enough(case):
    """The roles with one right that allows the case. Those for `*` only where that is needed."""
    return [name for name, role in ROLES.items() if case.allows(role) and len(role.may) == 1
            and (role.tubes == "shop-*" or case.on == SERVER
                 or (case.on == NOTHING and not sees(role)))]


def refused(case):
    return [name for name, role in ROLES.items() if not case.allows(role)]


def spell(case, name, words):
    return case.request.format(**words, other="shop-x" if sees(ROLES[name]) else "bank-x")


def send(server, name, case, words):
    """The status line that a role's new connection gets."""
    client = server.connect(source=ADDRESSES[name])
    if case.on in (USED, WATCHED):
        tube = words["tube"] if case.on == USED or sees(ROLES[name]) else "bank-1"
        client.ask(f"{'use' if case.on == USED else 'watch'} {tube}")
    if "{mine}" in case.request and case.allows(ROLES[name]):
        words = words | {"mine": client.job(f"reserve-job {words['ready']}").id}
    client.send(spell(case, name, words), case.body)
    status = "closed" if case.request == "quit" else client.read_status()
    # A refused command's block is skipped, or its "quit" would have closed the connection.
    assert client.is_served() == (case.request != "quit")
    if case.request != "quit":
        client.send("quit")
    assert client.read_to_end() == b""
    client.close()
    return status


def refusal_of_command(case, role):
    # A move is first checked for where it goes, which tells nothing of what it would move.
    may_move = "{other}" not in case.request or "operate" in role.may
    if case.on == THING and not sees(role) and may_move:
        return "NOT_FOUND"
    return "BAD_FORMAT" if case in CLASSIC else "FORBIDDEN"


def test_every_command_has_a_case(server):
    lines = server.connect().request("help").data.decode().splitlines()[1:]
    listed = [line.split()[0] for line in lines]
    assert {case.request.split()[0] for case in COMMANDS} == set(listed)


@pytest.mark.parametrize("case", COMMANDS, ids=lambda case: case.request)
def test_a_command(server, case):
    with scene(server, case) as (admin, words):
        before = state_of(admin, words["tube"])
        for name in refused(case):
            status = send(server, name, case, words)
            assert status == refusal_of_command(case, ROLES[name]), name
            if not sees(ROLES[name]):
                assert send(server, name, case, words | MISSING) == status, name
        assert state_of(admin, words["tube"]) == before

    for name in just_enough(case):
        with scene(server, case) as (admin, words):
            status = send(server, name, case, words)
            assert status.startswith(case.answer), name
            if status.startswith("STARTED"):
                admin.expect(f"backup-end {status.split()[1]}", "ENDED")


def path_of(case):
    target = case.request.split()[1].partition("?")[0]
    return target if target.startswith("/") else f"/api/v1/{target}"


def call(server, name, case, words):
    return Caller(server, ADDRESSES[name]).request(*spell(case, name, words).split(), case.body)


def anonymous(response, words):
    """A response without the id or the tube that was asked for."""
    body = response.body.decode().replace(words["tube"], "TUBE")
    return response.status, sorted(response.headers.keys()), re.sub(r"\d+", "ID", body)


def test_every_route_has_a_case(server):
    routes = Caller(server).get("/api/v1").json["routes"]
    assert len(routes) > 40
    assert [route for route in routes if not any(
        case.request.startswith(f"{route['method']} ")
        and re.fullmatch(re.sub(r"{\w+}", "[^/]+", route["path"]), path_of(case))
        for case in ROUTES)] == []


@pytest.mark.parametrize("case", ROUTES, ids=lambda case: case.request)
def test_a_route(server, case):
    with scene(server, case) as (admin, words):
        before = state_of(admin, words["tube"])
        for name in refused(case):
            response = call(server, name, case, words)
            is_hidden = not sees(ROLES[name])
            expected = (404, "not_found") if is_hidden and case.on == THING else (403, "forbidden")
            assert response.status == expected[0], name
            assert case.request.startswith("HEAD") or response.refusal == expected, name
            if is_hidden:
                assert anonymous(response, words) == \
                    anonymous(call(server, name, case, words | MISSING), MISSING), name
        method, target = spell(case, "operate", words).split()
        stranger = Caller(server, AT_NOWHERE).request(method, target, case.body)
        is_open = not path_of(case).startswith(("/api/", "/metrics"))
        assert stranger.status == (200 if is_open else 401)
        assert state_of(admin, words["tube"]) == before

    for name in just_enough(case):
        with scene(server, case) as (admin, words):
            response = call(server, name, case, words)
            assert str(response.status) == case.answer, name
            if case.request == "POST backups":
                admin.expect(f"backup-end {response.json['id']}", "ENDED")
