"""What the dashboard shows is true: of tubes that are stuck, of errors, and through stalls and
restarts."""

import pytest

from harness.bulk import distinct_bodies, job_count, put_all
from harness.failures import dropped_job
from harness.waiting import wait_until
from harness.web import failed_job

CHARTS = """
    return [...document.querySelectorAll("canvas")].flatMap((canvas) =>
        Chart.getChart(canvas)?.data.datasets ?? []).map(({ label, data }) =>
            [label, data.map(({ y }) => y)])"""


@pytest.fixture
def client(web):
    return web.daemon.connect()


def test_default_has_no_worker_while_only_a_producer_is_connected(browser, web, client):
    client.put()
    client.put()
    browser.open(web)
    browser.wait_for_texts("td.name .badge", ["No worker"])
    assert browser.texts('td[data-key="Workers"]') == ["0"]
    web.daemon.connect().reserve()
    browser.poll()
    browser.wait_for_texts('td[data-key="Workers"]', ["1"])
    assert browser.texts("td.name .badge") == []


def test_tubes_that_need_attention_are_listed_and_say_why(browser, web, client):
    for tube in ("capped", "capped", "lonely", "paused"):
        client.put_with(b"x", f"tube={tube}")
    client.put_with(b"x", "tube=calm delay=600")
    client.expect("configure-tube capped max-reserved=1 max-jobs=2", "CONFIGURED")
    client.job("reserve-job 1")
    failed_job(client, "failing", b"x", b"boom")
    web.post("tubes/paused/pause")
    browser.open(web)
    browser.click("Need attention")
    browser.wait_for_texts("td.name a", ["capped", "failing", "lonely", "paused"])
    assert browser.texts("td.name .badge") == ["At most reserved", "Full", "No worker", "Paused"]
    for tube, why in {"capped": "“Most reserved” allows no more", "paused": "this tube is paused",
                      "lonely": "no worker watches this tube"}.items():
        browser.open(web, f"#/tubes/{tube}")
        browser.wait_for(why)
    web.post("server/pause")
    browser.poll()
    browser.click("Resume them")
    browser.click("Resume all")
    browser.click("Resume")
    browser.wait_for("Resumed all tubes.")
    assert web.get("server").json["pause_left_ms"] is None


def test_an_earlier_attempts_error_is_not_the_cause_of_a_timeout(browser, web, client):
    job = client.put_with(b"x", "ttr=100ms max-attempts=2")
    client.reserve()
    client.fail(job, b"first try went wrong")
    client.reserve()
    client.wait_for(f"stats-job {job}", "state", "buried")
    for address in ("#/tubes/default", "#/failed"):
        browser.open(web, address)
        browser.wait_for("It ran out of time")
        assert "went wrong" not in browser.text()
    browser.click(f"#{job}")
    browser.wait_for_texts('[data-key="earlier"] pre', ["first try went wrong"])
    assert "went wrong" not in browser.texts('[data-key="failure"]')[0]
    assert browser.texts("td.story") == ["Timed out", "Failed\nfirst try went wrong"]


def test_colour_codes_are_left_out_of_errors(browser, web, client):
    link = b"\x1b]8;;file:///a.php\x1b\\a.php\x1b]8;;\x1b\\"
    failed_job(client, "default", b"x", b"\x1b[1;31mFatal\x1b[0m error\r\n\x1b[2Kin " + link)
    # Its preview, of 200 bytes, ends in the middle of a code.
    failed_job(client, "default", b"x", b"y" * 196 + b"\x1b[38;5;9m")
    browser.open(web, "#/tubes/default")
    browser.wait_for_texts(".cause", ["Fatal error", "y" * 196])
    browser.open(web, "#/failed?error=Fatal")
    browser.wait_for_texts(".group h3, .group pre", ["Fatal error", "Fatal error\nin a.php"])
    browser.click("#1")
    browser.wait_for_texts("#error, .cause", ["Fatal error\nin a.php", "Fatal error"])


def test_an_answer_that_stalls_midway_ends_live(browser, web, start_proxy):
    proxy = start_proxy(web)
    browser.open(proxy)
    browser.wait_for_texts("#status .badge", ["Live"])
    stall = proxy.spoil("stall", r"/tubes\?")
    browser.poll()
    browser.wait_for_texts("#status .badge", ["Offline"])
    stall.release()
    browser.poll()
    browser.wait_for_texts("#status .badge", ["Live"])


def test_charts_are_full_at_once_and_start_anew_after_a_missed_restart(browser, start_web,
                                                                       start_proxy):
    def lines():
        return dict(browser.run(CHARTS))

    older, first = start_web(), start_web()
    proxy = start_proxy(first)
    client = first.daemon.connect()
    put_all(client, distinct_bodies(40, 20))
    client.expect("use mail", "USING mail")
    put_all(client, distinct_bodies(10, 20))
    older.daemon.connect().put()
    for web, ready in ((first, 50), (older, 1)):
        wait_until(lambda: web.get("server/trend").json["ready"][-1:] == [ready], "a sample")
    for address, puts in (("#/tubes/mail", 10), ("#/", 50)):
        browser.open(proxy, address)
        wait_until(lambda: lines().get("Ready", [])[-1:] == [puts], "the charts")
        assert sum(lines()["Put"]) * 5 == pytest.approx(puts)

    # Its uptime is the longer one, as when a tab has slept through a restart.
    proxy.target = older.port
    browser.poll()
    wait_until(lambda: lines()["Ready"][-1:] == [1], "the other server's samples")
    assert min(lines()["Put"]) >= 0 and sum(lines()["Put"]) * 5 == pytest.approx(1)
    browser.click("Day")
    browser.wait_for("A sample is taken every 5 min")


def test_a_missed_restart_shows_the_new_job_and_drops_the_ticks(browser, start_web, start_proxy):
    first, second = start_web(), start_web()
    proxy = start_proxy(first)
    start = b"." * 300
    failed_job(first.daemon.connect(), "default", start + b"old body", start + b"old error")
    failed_job(second.daemon.connect(), "default", start + b"new body", start + b"new error")
    browser.open(proxy, "#/jobs/1")
    browser.wait_for("old body")
    proxy.target = second.port
    browser.poll()
    browser.wait_for("new body")
    assert "new error" in browser.text()

    browser.click("default")
    browser.click("Select job 1")
    browser.wait_for("1 selected")
    proxy.target = first.port
    browser.poll()
    browser.wait_for("1 job, oldest failure first")


def test_a_question_from_before_a_restart_changes_nothing(browser, start_web, start_proxy):
    first, second = start_web("--history", "1h"), start_web("--history", "1h")
    proxy = start_proxy(first)
    clients = [web.daemon.connect() for web in (first, second)]
    for client in clients:
        dropped_job(client, "default", b"x")
    for address, button, verb in [("#/history/1", "Run again", "Run again"),
                                  ("#/workers", "Close", "Disconnect")]:
        proxy.target = first.port
        browser.open(proxy, address)
        browser.click(button)
        proxy.target = second.port
        browser.click(verb)
        browser.wait_for("The server has restarted since this was shown")
    assert job_count(clients[1]) == 0
