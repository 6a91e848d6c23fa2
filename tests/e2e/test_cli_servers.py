"""Several servers: where a tube goes, and what happens when one of them is down."""

import fcntl
import hashlib
import re
import subprocess
import time

import pytest

from harness.command import address_of
from harness.endings import fail_for_good, finish, hold
from harness.php import EXAMPLES
from harness.programs import COMMAND, ROOT
from harness.waiting import wait_until


def home(tube, servers):
    return max(servers,
               key=lambda server: hashlib.sha256(f"{address_of(server)} {tube}".encode()).digest())


def php_homes(tubes, addresses):
    return subprocess.run(["php", EXAMPLES / "server_for_tube.php", ",".join(addresses), *tubes],
                          capture_output=True, text=True, check=True).stdout.split()


@pytest.fixture
def three(start):
    return [start() for _ in range(3)]


@pytest.fixture
def tubes(three):
    """A tube of each server, in their order."""
    return [next(tube for tube in map("t{}".format, range(999)) if home(tube, three) is server)
            for server in three]


def test_the_manuals_vectors_hold():
    manual = (ROOT / "docs/several-servers.md").read_text()
    vectors = re.findall(r"^\| `(\S+)` \| `(\w{8})` \| `(\w{8})` \| `(\w{8})` \| `(\S+)` \|$",
                         manual, re.MULTILINE)
    servers = [f"queue-{n}:11300" for n in (1, 2, 3)]
    assert len(vectors) == 5
    for tube, *scores, _ in vectors:
        assert scores == [hashlib.sha256(f"{server} {tube}".encode()).hexdigest()[:8]
                          for server in servers]
    assert php_homes([row[0] for row in vectors], servers) == [row[-1] for row in vectors]
    assert (EXAMPLES / "server_for_tube.php").read_text().split("\n\n")[3] in manual


def test_load_spreads_tubes_as_php_does_whatever_the_order(command, three):
    names = [f"tube-{n}" for n in range(40)]
    jobs = "".join(f'{{"type":"job","tube":"{name}","body":""}}\n' for name in names)
    dump = f'{{"type":"dump","version":1}}\n{jobs}{{"type":"end"}}'.encode()
    command(*three)("load", input=dump)
    spaced = " , ".join(map(address_of, reversed(three))) + ","
    command(spaced)("load", input=dump)
    rows = command(*three).json("status")
    assert [(row["tube"], row["server"], row["ready"]) for row in rows] == sorted(
        zip(names, php_homes(names, [*map(address_of, three)]), [2] * 40))
    assert command(*three)("dump").count('"type":"job"') == 80


def test_an_ambiguous_id_is_refused(command, three, tubes):
    haricot = command(*three)
    for tube in tubes[0], tubes[1], tubes[1]:
        haricot("put", tube, tube)
    for verb in "show", "delete", "retry":
        said = haricot.error(1, verb, 1)
        assert "ambiguous" in said and all(address_of(server) in said for server in three[:2])
    assert haricot("show", 2, "--body") == tubes[1]
    haricot("delete", 1, "--server", address_of(three[0]))
    assert haricot("show", 1, "--body") == tubes[1]


def test_a_live_job_goes_before_finished_ones_with_its_id(command, three, tubes):
    haricot = command(*three)
    for server, tube in zip(three[:2], tubes):
        haricot("configure", tube, "history=1h")
        finish(server.connect(), options=f"tube={tube}")
    assert "ambiguous" in haricot.error(1, "show", 1)
    haricot("put", tubes[2], "live")
    result = haricot.run("show", 1, "--body")
    assert result.stdout == b"live" and "also a finished job 1" in result.stderr
    assert "ambiguous" in haricot.error(1, "retry", 1, "--again")
    haricot("retry", 1, "--again", "--server", address_of(three[0]))
    assert haricot.json("show", 2)[0]["tube"] == tubes[0]


def test_histories_and_groups_are_merged_under_one_limit(command, three, tubes):
    haricot, clients = command(*three), [server.connect() for server in three]
    for client, tube in zip(clients, tubes):
        haricot("configure", tube, "history=1h")
        fail_for_good(client, error=b"no route to port %d" % client.socket.fileno(),
                      options=f"tube={tube}")
    finish(clients[0], b"old", b"declined", f"tube={tubes[0]}")
    time.sleep(1.01 - time.time() % 1)
    finish(clients[1], b"new", b"declined", f"tube={tubes[1]}")
    assert [job["label"] for job in haricot.json("history")] == ["new", "old"]
    assert [job["label"] for job in haricot.json("history", "--limit", 1)] == ["new"]

    routes, declined = haricot.json("failed", "--history", "--group-by", "error")
    assert (routes["count"], declined["count"], declined["finished"]) == (3, 2, 2)
    assert declined["first_at"] < declined["last_at"]
    assert (declined["server"], declined["tube"]) == (address_of(three[1]), tubes[1])
    assert haricot.json("flush", "--yes", "--limit", 2) == [{"deleted": 2}]

    three[0].stop()
    result = haricot.run("failed", "--history", status=3)
    assert result.stderr.count("cannot connect") == 1 and result.stdout.count(b"finished") == 1


def test_jobs_do_not_move_to_a_tube_of_another_server(command, three, tubes):
    haricot, client = command(*three), three[0].connect()
    job = fail_for_good(client, options=f"tube={tubes[0]}")
    for source in job, tubes[0]:
        said = haricot.error(1, "move", source, "--to", tubes[1], "--yes")
        assert f"the tube {tubes[1]} belongs on {address_of(three[1])}" in said
    assert client.stats_job(job)["tube"] == tubes[0]
    near = next(tube for tube in map("u{}".format, range(999)) if home(tube, three) is three[0])
    assert haricot.json("move", tubes[0], "--to", near, "--yes")[0]["moved"] == 1


def test_workers_and_reports_find_their_server(command, three, tubes):
    haricot, clients = command(*three), [server.connect() for server in three[:2]]
    for client, tube in zip(clients, tubes):
        hold(client, options=f"tube={tube}")
    first, second = haricot.json("workers")
    assert (first["id"], second["server"]) == (second["id"], address_of(three[1]))
    assert "ambiguous" in haricot.error(1, "workers", "--close", first["id"])
    assert "ambiguous" in haricot.error(1, "report", 1, "no route")
    haricot("report", 1, "no route", "--tube", tubes[1])
    assert [client.request("peek-error 1").data for client in clients] == [None, b"no route"]


def test_a_dump_has_the_version_that_any_server_needs(command, three, tubes):
    command(*three)("configure", tubes[2], "reset-on-kick=true")
    assert command(*three).json("dump")[0]["version"] == 2


def test_a_stopped_server_is_named_and_its_tubes_stay(command, three, tubes):
    haricot, down = command(*three), address_of(three[2])
    three[2].stop()
    assert f"cannot connect to {down}" in haricot.error(3, "put", tubes[2], "x")
    haricot("put", tubes[0], "x")
    assert haricot.json("status", tubes[0])[0]["ready"] == 1
    assert [row["tube"] for row in haricot.json("status", status=3)] == [tubes[0]]
    for words in ["failed"], ["stats"], ["retry", "--all"], ["flush", "--yes"], ["delete", 1]:
        assert down in haricot.error(3, *words)
    partial = haricot("dump", status=3)
    assert '"type":"job"' in partial and '"type":"end"' not in partial
    assert [server.connect().stats()["current-jobs-ready"] for server in three[:2]] == [1, 0]


def test_status_points_out_jobs_on_the_wrong_server(command, three, tubes):
    command(three[0])("put", tubes[1], "x")
    assert f"belongs on {address_of(three[1])}" in command(*three).run("status").stderr


def test_a_worker_serves_the_others_while_one_is_down(command, three, tubes):
    haricot, down = command(*three), address_of(three[2])
    three[2].stop()
    worker = haricot.start("work", *tubes, "--max-jobs", 4, "--", "cat")
    worker.wait_for_log(f"cannot connect to {down}")
    for tube in tubes[:2]:
        haricot("put", tube, "--lines", input=b"a\nb\n")
    assert worker.wait_for_exit() == 0
    assert worker.log.count("attempt 1: done") == 4


def test_a_full_worker_gives_back_what_another_server_brings(command, three, tubes, tmp_path):
    haricot, other = command(*three), three[1].connect()
    worker = haricot.start("work", *tubes, "--max-jobs", 2, "--", "sh", "-c",
                           "echo started; until [ -e go ]; do sleep 0.02; done")
    other.wait_for("stats", "current-waiting", 1)
    haricot("put", tubes[0], "x")
    worker.wait_for_log("started")
    haricot("put", tubes[1], "x")
    other.wait_for("stats", "cmd-return", 1)
    (tmp_path / "go").touch()
    assert worker.wait_for_exit() == 0
    assert worker.log.count("attempt 1: done") == 2


def test_a_batch_that_meets_a_stopped_server_finishes_what_it_began(command, three, tubes):
    haricot = command(*three)
    haricot("put", tubes[0], "x")
    three[1].stop()
    result = haricot.run("work", *tubes, "--stop-when-empty", "--concurrency", 2,
                         "--", "sleep", 0.2, status=3)
    assert b"attempt 1: done" in result.stdout and address_of(three[1]) in result.stderr


def limited(command, servers, limits):
    """Takes the words of a `haricot` command, to run under `SOFT:HARD` limits on open files."""
    prlimit = command(*servers, program="prlimit")
    return lambda *words: prlimit.start(f"--nofile={limits}", COMMAND, *words)


@pytest.mark.parametrize("limits", ["128:128", "32:512"])
def test_a_worker_stays_within_its_limit_on_open_files(command, three, tubes, tmp_path, limits):
    worker = limited(command, three, limits)(
        "work", *tubes, "--concurrency", 32, "--max-jobs", 96, "--", "sh", "-c",
        'echo "limit $(ulimit -Sn):$(ulimit -Hn)"; exec flock -s gate true')
    # Each server in turn fills the worker, and then leaves it with idle connections.
    for turn, (server, tube) in enumerate(zip(three, tubes), 1):
        with open(tmp_path / "gate", "w") as gate:
            fcntl.flock(gate, fcntl.LOCK_EX)
            command(server)("put", tube, "--lines", input=b"x\n" * 32)
            wait_until(lambda: worker.log.count(f"limit {limits}\n") == 32 * turn, "32 children")
        server.connect().wait_for("stats", "cmd-delete", 32)
    assert worker.wait_for_exit() == 0
    assert "trying again" not in worker.log


def test_a_worker_refuses_a_hard_limit_that_is_too_low(command, three, tubes):
    worker = limited(command, three, "512:512")("work", *tubes, "--concurrency", 256, "--", "true")
    assert worker.wait_for_exit() == 2
    needed = re.search(r"needs (\d+) open files, and the hard limit is 512", worker.log)[1]
    assert 3 * 256 < int(needed) <= 1024
