"""The benchmark's tables come out whole. At this scale their figures mean nothing."""

import re
import socket
import subprocess
import time
from xml.etree import ElementTree

import pytest

from harness.ports import reserve_port
from harness.programs import BEANSTALKD, BENCH, RELEASE
from harness.waiting import PATIENCE, wait_until

FLOOR = BENCH.with_name("haricot-floor")
COMMON_COLUMNS = ["Workload", "Figure", "beanstalkd", "Haricot", "Ratio"]
RATIO = re.compile(r"[\d,.]+×")


@pytest.fixture
def bench(tmp_path):
    def run(*arguments, scale=0.01):
        command = [BENCH, "--haricotd", RELEASE, "--beanstalkd", BEANSTALKD, "--dir", tmp_path,
                   "--markdown", "--rounds", 1, "--seconds", 0.01, "--scale", scale, *arguments]
        return subprocess.run(list(map(str, command)), capture_output=True, text=True,
                              timeout=10 * PATIENCE)

    return run


def table_of(result):
    """The rows of the only table, each by its headings."""
    assert result.returncode == 0, result.stderr
    headings, _rule, *rows = (line.strip("| ").split(" | ")
                              for line in result.stdout.splitlines() if line.startswith("|"))
    assert rows and all(len(row) == len(headings) for row in rows)
    return [dict(zip(headings, row)) for row in rows]


def number(cell):
    return float(cell.rstrip("×").replace(",", ""))


def test_the_floor_is_a_side_only_where_it_means_something(bench):
    *floored, workers = table_of(bench("single", "many", "pipelined", "large", "workers"))
    assert list(workers) == [*COMMON_COLUMNS, "Spread", "Floor", "Share", "p99", "CPU per job"]
    assert len(floored) == 4
    for row in floored:
        assert RATIO.fullmatch(row["Ratio"]) and RATIO.fullmatch(row["Floor"])
        assert re.fullmatch(r"\d+%", row["Share"])
    assert workers["Floor"] == workers["Share"] == "-"


def test_ids_are_checked_on_every_side_but_the_floor(bench):
    result = bench("--haricotd", FLOOR, "pipelined")
    assert result.returncode == 1
    assert "came twice" in result.stderr
    assert "| failed |" in result.stdout


def test_several_runs_give_a_range_and_an_earlier_server_a_column(bench, tmp_path):
    chart = tmp_path / "chart.svg"
    [row] = table_of(bench("--runs", 3, "--earlier", RELEASE, "--chart", chart, "single"))
    assert list(row)[:7] == [*COMMON_COLUMNS, "Range", "Earlier"]
    lowest, highest = map(number, row["Range"].split("–"))
    assert lowest <= number(row["Ratio"]) <= highest
    assert RATIO.fullmatch(row["Earlier"])
    assert row["Ratio"] in ElementTree.parse(chart).getroot().itertext()


def test_pheanstalk_gives_a_rate_and_a_cost(bench):
    rows = table_of(bench("php", "php-cpu", "php-fpm", "php-fpm-cpu"))
    assert [row["Figure"] for row in rows] == ["jobs/s", "server CPU per job"] * 2
    assert all(RATIO.fullmatch(row["Ratio"]) for row in rows)


def test_counts_leave_out_the_start(bench):
    # Valgrind cannot run the sanitized floor, and a restart has no floor.
    instructions, calls = table_of(bench("instructions-restart", "calls-single", scale=0.1))
    assert list(calls) == [*COMMON_COLUMNS, "Floor"]
    assert RATIO.fullmatch(instructions["Ratio"])
    # A wait, a recv and a send for each of three commands.
    assert number(calls["Floor"]) == pytest.approx(9, abs=0.05)


def test_the_floor_answers_requests_that_come_a_byte_at_a_time(cleanup):
    host, port = "127.0.0.1", reserve_port(cleanup)
    floor = cleanup.enter_context(subprocess.Popen([FLOOR, "-l", host, "-p", str(port)]))
    cleanup.callback(floor.kill)
    client = cleanup.enter_context(socket.socket())
    client.settimeout(PATIENCE)
    wait_until(lambda: client.connect_ex((host, port)) == 0, "the floor to listen")
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    put = b"put 0 0 60 9\r\nreserve\r\n\r\n"
    for byte in put + put + b"reserve\r\ndelete 100000\r\n":
        client.send(bytes([byte]))
        time.sleep(0.001)  # So that the floor reads it alone.
    client.shutdown(socket.SHUT_WR)
    assert client.makefile("rb").read() == (
        b"INSERTED 100000\r\n" * 2 + b"RESERVED 100000 9\r\nreserve\r\n\r\nDELETED\r\n")
