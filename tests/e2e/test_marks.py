"""A delete or a retry touches only the jobs that were shown: over sockets, over HTTP and in
`haricot flush`, also against servers that have no marks."""

import select
import socket

import pytest

from harness.bulk import distinct_bodies, job_count, put_all
from harness.command import address_of
from harness.stand_ins import StandIn
from harness.waiting import PATIENCE
from harness.web import Web


def take_mark(client):
    word, mark = client.ask("mark").split()
    assert word == "MARKED"
    return mark


def bury(client, job):
    client.job(f"reserve-job {job}")
    client.expect(f"bury {job} 0", "BURIED")
    return job


def test_a_mark_works_on_any_connection_and_not_after_a_restart(start_web, binlog):
    web = start_web("-b", binlog)
    client = web.daemon.connect()
    client.put()
    old = take_mark(client)
    client = web.daemon.crash_and_restart()
    web = Web(web.daemon)
    client.expect(f"flush-tube default ready mark={old}", "UNKNOWN_MARK")
    assert web.post(f"tubes/default/flush?state=ready&mark={old}").refusal == (409, "unknown_mark")
    assert web.request("DELETE", f"jobs/1?mark={old}").refusal == (409, "unknown_mark")

    shown = web.get("tubes/default").json
    put_all(client, distinct_bodies(500, 20))
    client.expect(f"flush-tube default ready mark={shown['mark']}", "FLUSHED 1")
    assert job_count(client) == 500


def proxy(cleanup, route):
    """`route` gets each request, and gives the server to send it to, and what to send."""
    def serve(peer):
        upstreams = {}
        try:
            while True:
                for source in select.select([peer, *upstreams.values()], [], [])[0]:
                    if not (data := source.recv(65536)):
                        return
                    if source is not peer:
                        peer.sendall(data)
                        continue
                    server, data = route(data)
                    if server not in upstreams:
                        upstreams[server] = socket.create_connection(server.address, PATIENCE)
                    upstreams[server].sendall(data)
        finally:
            for upstream in upstreams.values():
                upstream.close()

    return StandIn(serve, cleanup)


@pytest.fixture(params=["haricot", "haricot without marks", "beanstalkd"])
def queue(request, command, cleanup):
    """A command for a kind of server, and a connection to that."""
    server = request.getfixturevalue("beanstalkd" if request.param == "beanstalkd" else "daemon")
    client = server.connect()
    if request.param == "haricot without marks":
        return command(proxy(cleanup, lambda data: (server, data.replace(b"mark", b"new")))), client
    return command(server), client


def test_flush_spares_what_became_ready_while_it_asked(queue):
    haricot, client = queue
    client.put(pri=9)
    returning, held, delayed, buried = (
        client.put(), client.put(), client.put(delay=3600), bury(client, client.put()))
    client.job(f"reserve-job {held}")
    terminal = haricot.on_terminal("flush", "--state", "ready")
    terminal.wait_for(b"Delete 2 ready jobs from all tubes?")
    client.job(f"reserve-job {returning}")
    for job in (returning, held):
        client.expect(f"release {job} 0 0", "RELEASED")
    for job in (delayed, buried):
        client.expect(f"kick-job {job}", "KICKED")
    client.put()
    terminal.type(b"y\n")
    assert b"Deleted 1 ready job." in terminal.finish()
    assert [job["id"] for job in haricot.json("jobs", "default")] == [2, 3, 4, 5, 6]


def test_flush_of_all_states_spares_a_job_that_failed_again(queue):
    haricot, client = queue
    again = bury(client, client.put())
    bury(client, client.put())
    client.put(delay=3600)
    terminal = haricot.on_terminal("flush", "default", "--state", "all")
    terminal.wait_for(b"Delete 3 jobs from default?")
    client.expect(f"kick-job {again}", "KICKED")
    bury(client, again)
    terminal.type(b"y\n")
    assert b"Deleted 2 jobs." in terminal.finish()
    assert haricot.json("flush", "--yes") == [{"deleted": 1}]


def test_flush_gives_each_server_its_own_mark(command, start):
    servers = [start(), start()]
    clients = [server.connect() for server in servers]
    for client in clients:
        client.put_with(b"seen", "state=failed")
    terminal = command(*servers).on_terminal("flush")
    terminal.wait_for(b"Delete 2 failed jobs from all tubes?")
    for client in clients:
        client.put_with(b"new", "state=failed")
    terminal.type(b"y\n")
    assert b"Deleted 2 failed jobs." in terminal.finish()
    assert [client.job("peek-buried").body for client in clients] == [b"new", b"new"]


def test_flush_deletes_nothing_if_another_server_has_taken_the_address(command, start, cleanup):
    first, second = start(), start()
    for server in (first, second):
        server.connect().put_with(b"x", "state=failed")
    front = proxy(cleanup, lambda data: (second if b"flush" in data else first, data))
    assert f"{address_of(front)} has restarted since" in command(front).error(1, "flush", "--yes")
    assert job_count(second.connect()) == 1
