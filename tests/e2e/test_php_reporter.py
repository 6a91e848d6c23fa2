"""Reports from client/php never break or hold up a worker, whatever the server does."""

import signal
import time
from types import SimpleNamespace

import pytest

from harness.connection import Connection
from harness.php_package import PATIENT, PhpClient, Shop
from harness.ports import reserve_port
from harness.programs import BEANSTALKD
from harness.stand_ins import StandIn, linger
from harness.waiting import wait_until

FRAMEWORKS = ["laravel", "symfony"]
UNSUPPORTED = "the server has no command 'report': it is beanstalkd or an older Haricot"
# An older Haricot answers `help` for a command that it lacks with the list of those that it has.
OLD_HELP = b"Type help <command> for a command's arguments.\nbury  Set a held job aside\n"
NEW_HELP = b"report <id> <bytes>\n"
OLD_NODE, NEW_NODE = b"UNKNOWN_COMMAND\r\n", b"BAD_FORMAT\r\n"


def ok(data):
    return b"OK %d\r\n%s\r\n" % (len(data), data)


@pytest.fixture
def php(spawn, tmp_path):
    return lambda address, **options: PhpClient(spawn, tmp_path, address, **options)


def held_job(client):
    client.put()
    return client.reserve().id


def try_to_connect(address):
    try:
        return Connection(address)
    except ConnectionRefusedError:
        return None


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_beanstalkd_never_gets_an_error_text_to_run(spawn, cleanup, tmp_path, framework):
    address = "127.0.0.1", reserve_port(cleanup)
    spawn([BEANSTALKD, "-l", address[0], "-p", str(address[1])])
    client = wait_until(lambda: try_to_connect(address), "beanstalkd to listen")
    cleanup.callback(client.close)
    shop = Shop(framework, SimpleNamespace(address=address), tmp_path)
    shop.order("commands", "commands", "none")
    assert len(shop.work(3)) == client.stats()["cmd-delete"] == 3
    assert "injected" not in client.document("list-tubes")
    assert shop.warnings == [UNSUPPORTED]


@pytest.mark.parametrize("framework", FRAMEWORKS)
@pytest.mark.parametrize("trouble, warning", [
    ("down", "cannot connect"), ("hung", "no reply within 0.5 s"), ("misconfigured", "a number")])
def test_a_worker_goes_on_without_its_reports(daemon, client, cleanup, tmp_path, framework, trouble,
                                              warning):
    port = StandIn(linger, cleanup).port if trouble == "hung" else reserve_port(cleanup)
    options = {"address": f"127.0.0.1:{port}"}
    shop = Shop(framework, daemon, tmp_path,
                options | ({"timeout": "soon"} if trouble == "misconfigured" else {}))
    shop.order(40)
    began = time.monotonic()
    assert len(shop.work(40)) == client.stats()["cmd-delete"] == 40
    assert time.monotonic() - began < 40 * 0.5 / 2, "most reports must not wait at all"
    assert len(shop.warnings) == 1 and warning in shop.warnings[0]


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_worker_goes_on_when_its_reports_are_forbidden(start, cleanup, tmp_path, framework):
    ports = [reserve_port(cleanup) for _ in range(2)]
    work, report = (f"127.0.0.1:{port}" for port in ports)
    config = tmp_path / "haricot.toml"
    config.write_text(f'listen = ["{work}", "{report}"]\n' + "".join(
        f'[[access]]\nname = "{address}"\nlisteners = "{address}"\ntubes = "{framework}"\n'
        f'may = {may}\n' for address, may in [(work, ["put", "work"]), (report, ["put"])]))
    client = start("--config", config, loopback=()).connect(("127.0.0.1", ports[0]))
    shop = Shop(framework, SimpleNamespace(address=("127.0.0.1", ports[0])), tmp_path,
                PATIENT | {"address": report})
    shop.order("commands", "commands", "none")
    assert len(shop.work(3)) == client.stats()["cmd-delete"] == 3
    assert shop.warnings == ["the server refused 'report' with FORBIDDEN: its access rules do not "
                             "give this client that right"]


@pytest.mark.parametrize("reports", [0, 1])
@pytest.mark.parametrize("node, leader", [
    (OLD_NODE, OLD_HELP), (OLD_NODE, NEW_HELP), (NEW_NODE, OLD_HELP)],
    ids=["server", "node", "leader"])
def test_an_older_haricot_gets_no_error_text_even_on_a_socket_that_worked(php, cleanup, reports,
                                                                          node, leader):
    heard = []

    def serve(peer):
        replies = iter([NEW_NODE + ok(NEW_HELP), b"REPORTED\r\n"] * reports + [node + ok(leader)])
        while data := peer.recv(65536):
            heard.append(data)
            peer.sendall(next(replies, b"UNKNOWN_COMMAND\r\n"))

    reporter = php(StandIn(serve, cleanup).address)
    recorded = [reporter.reportException(1, ["boom"]) for _ in range(reports + 3)]
    assert recorded == [True] * reports + [False] * 3
    assert heard[2 * reports:] == [b"report\r\nhelp report\r\n"]
    assert [warning.endswith(UNSUPPORTED) for warning in reporter.warnings()] == [True]


def drip(peer):
    while True:
        peer.sendall(b"O")
        time.sleep(0.05)


def flood(peer):
    while True:
        peer.sendall(b"x" * 65536)


def answer(data):
    return lambda peer: (peer.recv(100), peer.sendall(data))


@pytest.mark.parametrize("serve, warning", [
    (drip, "no reply within 1 s"),
    (flood, "not that of a queue server"),
    (answer(b""), "it closed the connection"),
    (answer(b"OK 100\r\nreport <"), "it closed the connection"),
    (answer(b"OK 2\r\nreport <id>\r\n"), "not of the length that it gave"),
    (answer(b"HTTP/1.1 400 Bad Request\r\n\r\n"), "refused 'report' with HTTP/1.1 400"),
])
def test_a_broken_server_costs_at_most_the_timeout(php, cleanup, serve, warning):
    reporter = php(StandIn(serve, cleanup).address, timeout=1)
    began = time.monotonic()
    assert reporter.reportException(1, ["boom"]) is False
    assert time.monotonic() - began < 5
    assert warning in reporter.warnings()[0]


def test_reports_go_on_after_a_hang_and_its_late_reply_is_not_misread(php, daemon, client):
    reporter = php(daemon.address, timeout=0.1)
    job = held_job(client)
    daemon.signal(signal.SIGSTOP)
    try:
        assert reporter.reportException(job, ["lost"]) is False
    finally:
        daemon.signal(signal.SIGCONT)
    wait_until(lambda: reporter.reportException(job, ["found"]), "the pause to end")
    assert client.job(f"peek-error {job}").body.startswith(b"Exception@anonymous: found\n")


def test_the_first_report_after_a_restart_arrives(php, start, cleanup):
    port = reserve_port(cleanup)
    reporter = php(("127.0.0.1", port))
    for _ in range(2):
        daemon = start("-p", port)
        assert reporter.reportException(held_job(daemon.connect()), ["boom"]) is True
        daemon.kill()
    assert reporter.warnings() == []


def test_a_job_that_is_gone_does_not_stop_the_next_report(php, daemon, client):
    reporter = php(daemon.address)
    assert reporter.reportException(99, ["boom"]) is False
    assert reporter.reportException(held_job(client), ["boom"]) is True
    assert reporter.warnings() == []


def test_long_messages_and_deep_traces_leave_room_for_every_cause(php, daemon, client):
    job = held_job(client)
    messages = [f"{number} {'€' * 9000}" for number in range(20)]
    assert php(daemon.address).reportException(job, messages, depth=2000)
    text = client.job(f"peek-error {job}").body
    assert 15 * 1024 < len(text) < 16 * 1024
    sections = [section.splitlines() for section in text.decode().split("\n\n")]
    assert len(sections) == 8 and sections[0][2].startswith("#0 /")
    for number, (heading, place, *_) in enumerate(sections):
        assert heading.removeprefix("Caused by: ").startswith(f"Exception@anonymous: {number} €")
        assert heading.endswith("€ [cut]") and place.startswith("at /")
