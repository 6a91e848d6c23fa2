"""The dashboard's pages for failures by group, search, history and workers."""

import pytest
from selenium.webdriver import Keys

from harness.bulk import job_count
from harness.failures import dropped_job, laravel_body
from harness.waiting import wait_until
from harness.web import failed_job

HOSTILE = "<img src=x onerror=alert(1)>"
TRACE = "".join(f"\n#{depth} frame{depth}()" for depth in range(9))


@pytest.fixture
def web(start_web):
    return start_web("--history", "1h")


@pytest.fixture
def client(web):
    return web.daemon.connect()


def fail_for_two_reasons(client):
    """Job 1 is buried and 2 to 5 are in the history. The odd ones are customer 7's."""
    def timeout(ms):
        return f"Mail\\Timeout: no answer in {ms} ms{TRACE}".encode()

    failed_job(client, "mail", laravel_body("Mail", 7), timeout(10))
    dropped_job(client, "mail", laravel_body("Mail", 8), timeout(20))
    dropped_job(client, "mail", laravel_body("Mail", 7, "Zoë"), timeout(30))
    dropped_job(client, "bills", laravel_body("Bill", 8), HOSTILE.encode())
    dropped_job(client, "bills", laravel_body("Bill", 7), HOSTILE.encode())


def test_failures_are_grouped_with_their_traces_and_retried(browser, web, client):
    fail_for_two_reasons(client)
    reason = "Mail\\Timeout: no answer in # ms"
    browser.open(web)
    browser.click("Failed: 5")
    browser.wait_for_texts(".group .count b", ["3", "2"])
    assert browser.texts(".group h3") == [reason, "<img src=x onerror=alert(#)>"]
    browser.wait_for("1 in their tube, 2 deleted after failing")
    browser.wait_for("no answer in 30 ms\n#0 frame0()")
    assert "frame8" not in browser.text() and browser.texts("main img") == []
    browser.click("Show the whole trace (10 lines)")
    browser.wait_for("#8 frame8()")

    browser.click(f"Show jobs: {reason}")
    browser.wait_for_jobs([1, 3, 2])
    browser.driver.back()
    browser.click(f"Retry: {reason}")
    browser.wait_for("Retry 3 failed jobs in mail?")
    late = failed_job(client, "mail", b"late", b"Mail\\Timeout: no answer in 40 ms")
    browser.click("Retry")
    browser.wait_for("Retried 3 jobs.")
    browser.wait_for_texts(".group .count b", ["2", "1"])
    assert client.stats_tube("mail")["current-jobs-ready"] == 3
    assert client.stats_job(late)["state"] == "buried"


def test_failures_are_grouped_by_label_tube_and_json_field(browser, web, client):
    fail_for_two_reasons(client)
    browser.open(web, "#/failed")
    browser.click("By label")
    browser.wait_for_texts(".group h3", ["App\\Jobs\\Mail", "App\\Jobs\\Bill"])
    browser.click("By tube")
    browser.wait_for_texts(".group h3", ["mail", "bills"])
    browser.click("More filters")
    browser.type("group_by", "/data/customer\n")
    browser.wait_for_texts(".group h3", ["7", "8"])
    browser.click("Show jobs: 7")
    browser.wait_for_jobs([1, 5, 3])


def test_one_customers_jobs_are_found_and_run_again_by_keyboard(browser, web, client):
    fail_for_two_reasons(client)
    browser.open(web, "#/failed")
    browser.wait_for("5 failed jobs")
    browser.tab_to("Search")
    browser.press(Keys.ENTER)
    wait_until(lambda: browser.focused() == "contains", "the focus in the form")
    browser.press("Zoë", Keys.ENTER)
    browser.wait_for_jobs([3])
    assert browser.texts("td.summary") == ["App\\Jobs\\Mail\nTimeout: no answer in 30 ms"]

    browser.press(Keys.BACKSPACE * 3, Keys.TAB, Keys.TAB, "F")
    browser.tab_to("More filters")
    browser.press(Keys.ENTER)
    browser.tab_to("where")
    browser.press("/data/customer=7", Keys.ENTER)
    browser.wait_for_jobs([1, 5, 3])
    browser.tab_to("Retry all")
    browser.press(Keys.ENTER)
    browser.wait_for("Retry 3 failed jobs in several tubes?")
    assert browser.texts("dialog dd") == ["mail (2), bills (1)", "/data/customer=7"]
    browser.press(Keys.TAB, Keys.ENTER)
    browser.wait_for("No job matches")
    assert client.stats()["current-jobs-ready"] == 3


def test_a_search_is_not_polled_and_ends_when_it_is_left(browser, web, client, start_proxy):
    proxy = start_proxy(web)
    client.put(b"needle")
    browser.open(proxy, "#/search?state=live&contains=needle")
    browser.wait_for_jobs([1])
    client.put(b"needle")
    browser.type("contains", "need")
    for _ in range(3):
        polls = proxy.count("/server$")
        browser.poll()
        wait_until(lambda: proxy.count("/server$") > polls, "a poll")
    assert proxy.count("contains=") == 1
    browser.click("Refresh")
    browser.wait_for_jobs([1, 2])

    slow = proxy.spoil("hold", "contains=")
    browser.click("Refresh")
    slow.wait_for_hit()
    browser.click("Stop")
    wait_until(lambda: slow.clients_gone == 1, "the search to be stopped")
    browser.click("Refresh")
    wait_until(lambda: slow.hits == 2, "another search")
    browser.click("Workers")
    wait_until(lambda: slow.clients_gone == 2, "the search to be left")


def test_the_history_lists_a_job_shows_it_and_runs_it_again(browser, web, client):
    dropped_job(client, "mail", b"fine")
    dropped_job(client, "mail", laravel_body("Mail", 7), b"boom\nline two")
    browser.open(web, "#/history")
    browser.wait_for_texts('td[data-key="Outcome"]', ["Failed", "Done"])
    browser.find('//select[@name="outcome"]').send_keys("Failed")
    browser.click("Filter")
    browser.wait_for_jobs([2])
    browser.click("#2")
    browser.wait_for("It failed, and was deleted")
    assert browser.texts("#error") == ["boom\nline two"]
    assert '"customer": 7' in browser.texts("#body")[0]
    assert browser.texts('td[data-key="Worker"]') == ["%s:%d" % client.socket.getsockname()]
    browser.click("Run again")
    browser.click("Run again")
    browser.wait_for("Put job 2 again, as job 3.")
    browser.click("#3")
    browser.wait_for("When a worker takes it")

    client.job("reserve-job 3")
    client.expect("delete 3", "DELETED")
    browser.poll()
    browser.wait_for("Its worker finished it")


def test_finished_jobs_are_run_again_only_once_in_bulk(browser, web, client):
    fail_for_two_reasons(client)
    browser.open(web, "#/history")
    browser.click("Select job 5")
    browser.click("Run selected again")
    browser.click("Run again")
    browser.wait_for("again as #6")
    browser.click("Run all failed again")
    browser.wait_for("Run 3 failed jobs in several tubes again?")
    browser.click("Run again")
    browser.wait_for("Put 3 jobs again.")
    browser.click("Run all failed again")
    browser.wait_for("No failed job here is left to run again.")
    assert job_count(client) == 5


def test_pages_say_that_history_is_off_and_how_to_turn_it_on(browser, start_web):
    web = start_web()
    for address in ("#/history", "#/failed", "#/search", "#/jobs/1"):
        browser.open(web, address)
        browser.wait_for("History is off. ")
        assert "--history 24h" in browser.texts(".callout")[0]
    browser.open(web, "#/tubes/mail")
    browser.click("Edit")
    browser.type("history", "90m")
    browser.find('//select[@name="reset_on_kick"]').send_keys("Yes")
    browser.click("Save")
    browser.wait_for("1h 30m")
    stats = web.daemon.connect().stats_tube("mail")
    assert (stats["history"], stats["reset-on-kick"]) == (5400, True)
    browser.click("Edit")
    assert browser.find('//input[@name="history"]').get_property("value") == "90m"

    dropped_job(web.daemon.connect(), "mail", b"x")
    browser.open(web, "#/history")
    browser.wait_for("History is off, except in tubes that set it")
    browser.type("tube", "mail\n")
    browser.wait_for_texts(".callout", [])


def test_a_history_that_drops_jobs_early_says_so(browser, start_web):
    web = start_web("--history", "1h", "--max-history", "1M")
    client = web.daemon.connect()
    for _ in range(40):
        dropped_job(client, "mail", b"x" * 30000, b"boom")
    browser.open(web, "#/failed")
    browser.wait_for("History is nearly full")


def test_workers_are_listed_and_one_is_closed(browser, web, client):
    job = client.put()
    worker = web.daemon.connect()
    worker.expect("watch mail", "WATCHING 2")
    worker.reserve()
    address = "%s:%d" % worker.socket.getsockname()
    browser.open(web, "#/workers?show=all")
    browser.wait_for_texts('td[data-key="Doing"]', ["Producer", "Working"])
    browser.open(web, "#/workers")
    browser.wait_for_texts("td.name", [address])
    assert sorted(browser.texts("td.list a")) == [f"#{job}", "default", "mail"]
    browser.click(f"Close the connection of {address}")
    browser.wait_for("It holds 1 job")
    browser.click("Disconnect")
    browser.wait_for("No workers")
    assert (worker.read_to_end(), client.stats_job(job)["state"]) == (b"", "ready")


def test_a_read_only_dashboard_offers_no_change(browser, start_web):
    web = start_web("--history", "1h", "--http-read-only")
    fail_for_two_reasons(web.daemon.connect())
    harmless = {"Filter", "Search", "Refresh", "Download", "Show the whole trace (10 lines)"}
    for address, sign in [("", "bills"), ("#/failed", "frame0"), ("#/history", "#5"),
                          ("#/search?state=failed", "#1"), ("#/tubes/mail", "#3"),
                          ("#/jobs/1", "When retried"), ("#/history/2", "and was deleted"),
                          ("#/workers", "Between jobs")]:
        browser.open(web, address)
        browser.wait_for(sign)
        assert set(browser.texts('main button, main [type="checkbox"]')) <= harmless, address
