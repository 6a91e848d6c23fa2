"""Getting about in the dashboard: typing, the focus, pages of a list, addresses and a phone."""

import pytest
from selenium.webdriver import Keys

from harness.browser import CUT_OFF
from harness.bulk import distinct_bodies, job_count, put_all
from harness.failures import dropped_job, laravel_body
from harness.waiting import wait_until
from harness.web import failed_job


@pytest.fixture
def client(web):
    return web.daemon.connect()


def test_the_filter_takes_every_key_at_the_bare_address(browser, web, client):
    for tube in ("reports", "reminders"):
        client.put_with(b"x", f"tube={tube}")
    browser.open(web)
    browser.click("Filter tubes by name")
    for length, key in enumerate("reports", 1):
        browser.press(key)
        browser.wait_for_texts("td.name a", ["reports"] if length > 2 else ["reminders", "reports"])
    assert browser.driver.current_url.endswith("#/?contains=reports")
    assert browser.run("return document.activeElement.value") == "reports"


def test_a_poll_keeps_the_focus_in_a_row_that_moves(browser, web, client):
    for tube in "aab":
        client.put_with(b"x", f"tube={tube}")
    browser.open(web, "#/?sort=-ready")
    browser.wait_for_texts("td.name a", ["a", "b", "default"])
    browser.tab_to("b")
    for tube, order in [("b", ["b", "a", "default"]), ("a", ["a", "b", "default"])]:
        client.put_with(b"x", f"tube={tube}")
        client.put_with(b"x", f"tube={tube}")
        browser.poll()
        browser.wait_for_texts("td.name a", order)
        assert browser.focused() == "b"


def test_the_focus_goes_to_the_next_row_when_its_own_has_gone(browser, web, client):
    put_all(client, distinct_bodies(4, 20))
    browser.open(web, "#/tubes/default")
    browser.wait_for_jobs([1, 2, 3, 4])
    browser.tab_to("Delete job 2")
    client.expect("delete 2", "DELETED")
    browser.poll()
    browser.wait_for_jobs([1, 3, 4])
    assert browser.focused() == "3"
    browser.press(Keys.TAB * 3, Keys.ENTER)
    browser.wait_for("Delete job 3?")
    browser.press(Keys.TAB, Keys.ENTER)
    browser.wait_for_jobs([1, 4])
    assert browser.focused() == "4"


@pytest.mark.parametrize("address", ["#/tubes/default", "#/search?state=ready"])
def test_pages_open_at_the_top_keep_the_ticks_and_lead_back(browser, web, client, address):
    put_all(client, distinct_bodies(60, 20))
    browser.open(web, address)
    browser.click("Select job 1")
    browser.find('//footer//a[@aria-label="Next page"]').click()
    browser.wait_for_jobs(range(26, 51))
    assert browser.run("const { top } = document.querySelector('td.id').getBoundingClientRect();"
                       "return top > 0 && top < innerHeight")
    assert browser.focused() == "Next page"
    browser.press(Keys.ENTER)
    browser.wait_for_jobs(range(51, 61))
    assert browser.focused() == "Next page"
    browser.click("Select job 60")
    browser.wait_for("1 not on this page")
    browser.click("Previous page")
    browser.wait_for_jobs(range(26, 51))
    browser.click("Delete selected")
    browser.click("Delete")
    browser.wait_for("Deleted 2 jobs.")
    assert (job_count(client), client.ask("peek 1"), client.ask("peek 60")) == \
        (58, "NOT_FOUND", "NOT_FOUND")
    browser.driver.refresh()
    browser.click("Previous page")
    browser.wait_for_jobs(range(2, 27))


def test_addresses_with_the_protocols_words_still_work(browser, web, client):
    client.put()
    job = failed_job(client, "default", b"x", b"boom")
    for address in ("#/tubes/default?state=buried", "#/search?state=buried"):
        browser.open(web, address)
        browser.wait_for_jobs([job])
    for key, title in {"-buried": "Failed", "-watchers": "Workers"}.items():
        browser.open(web, f"#/?sort={key}")
        browser.wait_for_texts('th[aria-sort="descending"]', [title])
    assert not {"Buried", "Watchers"} & set(browser.text().split())


def test_a_mistyped_address_says_so_and_leads_out(browser, web):
    for address, complaint in [
        ("#/tube/default", "Nothing is at #/tube/default."),
        ("#/jobs/abc", "Nothing is at #/jobs/abc."),
        ("#/cluster", "not part of a cluster"),
        ("#/tubes/100%", "Tube: expected up to 200 letters"),
        ("#/jobs/99999999999999999999999", "expected a whole number"),
        ("#/workers?after=x", "After: expected"),
        ("#/?sort=size", "Sort: expected"),
    ]:
        browser.open(web, address)
        browser.wait_for(complaint)
        assert "Go to the tubes" in browser.text() and "~" not in browser.text()
    browser.click("Open it without what follows the ?")
    browser.wait_for("No jobs yet")


def test_the_token_and_the_theme_work_with_storage_blocked(browser, start_web, tmp_path, cleanup):
    (tmp_path / "token").write_text("0123456789abcdef")
    web = start_web("--http-token-file", tmp_path / "token")
    # This is how Chromium refuses when a site's data is blocked.
    block = browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": """
        for (const area of ["localStorage", "sessionStorage"]) {
          Object.defineProperty(window, area, {
            get() { throw new DOMException("Access is denied", "SecurityError"); } });
        }"""})
    cleanup.callback(browser.driver.execute_cdp_cmd, "Page.removeScriptToEvaluateOnNewDocument",
                     block)
    browser.open(web)
    wait_until(lambda: browser.focused() == "Token", "the focus in the form")
    browser.press("0123456789abcdef", Keys.ENTER)
    browser.wait_for("No jobs yet")
    browser.click("Dark")
    assert browser.run("return document.documentElement.dataset.theme") == "dark"


def test_a_phone_shows_every_column_and_whole_figures(browser, start_web):
    web = start_web("--history", "1h")
    client = web.daemon.connect()
    name = "a-long-name" * 6
    failed_job(client, name, laravel_body("Mail" * 20, 7), b"Exception" * 20)
    dropped_job(client, name, b"x" * 200, b"boom")
    client.put_with(b"x", "tube=idle")
    browser.become_phone(320)
    for address, sign in [("#/failed", "boom"), ("#/history", "#2"), ("#/workers", "Between"),
                          (f"#/tubes/{name}", "#1"), ("#/jobs/1", "When retried"),
                          ("#/search?state=failed", "#1"), ("", "No worker")]:
        browser.open(web, address)
        browser.wait_for(sign)
        assert browser.run(CUT_OFF) == [], address
        cells = browser.run("return document.querySelectorAll('td').length")
        assert len(browser.texts("td")) == cells, address
    # No test can put that many jobs, so the figures are written into the page.
    assert browser.run("document.querySelectorAll('.figures dd, td.number')"
                       ".forEach((node) => node.textContent = '1,234,567,890');" + CUT_OFF) == []
