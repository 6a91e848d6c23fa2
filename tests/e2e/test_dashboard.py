"""One long visit to the dashboard in a real browser. The test_dashboard_* files go into depth."""

from harness.browser import Browser
from harness.bulk import bury_all, distinct_bodies, put_all
from harness.log_folder import flip, locate, segments
from harness.waiting import wait_until
from harness.web import failed_job

HOSTILE = "<img src=x onerror=alert(1)></pre><script>alert(2)</script>"
UNSET = {"Attempts": "No limit", "Backoff": "None", "Jitter": "0%", "Reset on retry": "No",
         "History": "Off, as the server", "Most jobs": "No limit", "Most bytes": "No limit",
         "Most reserved": "No limit", "Weight": "By age", "Rate": "No limit", "Burst": "1",
         "Lanes by": "No field", "Most reserved in a lane": "No limit", "Ordered": "No",
         "Time to live": "No limit", "On expiry": "Delete", "Keep failed": "For ever",
         "Keys by": "No field", "Keep keys": "No", "On duplicate": "Ignore"}


def retry_a_failed_job(browser, web):
    client = web.daemon.connect()
    browser.driver.get(web.url)
    browser.wait_for("No jobs yet")
    body = '{"id":12345678901234567890,"html":"%s"}' % HOSTILE
    job = failed_job(client, "mail/out", body.encode(), f"{HOSTILE}\nline two".encode())
    browser.click("1 failed job")
    browser.wait_for(HOSTILE)
    browser.click(f"#{job}")
    assert browser.find('//*[@id="error"]').text == f"{HOSTILE}\nline two"
    assert browser.find('//*[@id="body"]').text == \
        '{\n  "id": 12345678901234567890,\n  "html": "%s"\n}' % HOSTILE
    assert browser.driver.execute_script("return document.querySelector('main img')") is None
    browser.click("Retry")
    browser.click("Retry")
    browser.wait_for("When a worker takes it")
    assert client.stats_job(job)["state"] == "ready"


def edit_the_rule_and_pause(browser, web):
    browser.click("mail/out")
    browser.wait_for("No worker")
    browser.click("Edit")
    browser.type("max_attempts", "5")
    browser.type("backoff", "steps: 10, 30")
    browser.click("Save")
    browser.wait_for("steps:10,30")
    browser.click("Pause")
    browser.click("Pause")
    browser.click("Resume")
    browser.wait_for("Resumed")
    stats = web.daemon.connect().stats_tube("mail/out")
    assert (stats["max-attempts"], stats["cmd-pause-tube"], stats["pause"]) == (5, 2, 0)


def read_and_clear_settings(browser, web):
    def card():
        return dict(zip(browser.texts(".settings dt"), browser.texts(".settings dd > :not(small)")))

    assert card() == UNSET | {"Attempts": "5", "Backoff": "steps:10,30"}
    browser.click("Edit")
    browser.wait_for("Settings of mail/out")
    fields = browser.driver.execute_script(
        "return [...document.querySelectorAll('dialog input')]"
        ".map((input) => [input.name, input.value, input.placeholder])")
    assert fields == [["max_attempts", "5", "No limit"], ["backoff", "steps:10,30", "none"],
                      ["jitter", "", "0"], ["history", "", "The server's"],
                      ["max_jobs", "", "No limit"], ["max_bytes", "", "No limit"],
                      ["max_reserved", "", "No limit"], ["weight", "", "By age"],
                      ["rate", "", "No limit"], ["burst", "", "1"], ["lane_by", "", "No field"],
                      ["lane_max_reserved", "", "No limit"],
                      ["ttl", "", "No limit"], ["keep_failed", "", "For ever"],
                      ["key_by", "", "No field"], ["key_ttl", "", "No"]]
    for name, text in {"max_attempts": "0", "backoff": " ", "jitter": "15", "max_jobs": "12000",
                       "max_reserved": "0"}.items():
        browser.type(name, text)
    browser.click("Save")
    browser.wait_for("12,000")
    assert card() == UNSET | {"Jitter": "15%", "Most jobs": "12,000", "Most reserved": "0"}


def act_on_many(browser, web):
    client = web.daemon.connect()
    ids = [*put_all(client, distinct_bodies(30, 20))]
    bury_all(client, ids)
    browser.driver.get(f"{web.url}/#/tubes/default")
    browser.wait_for("30 jobs, oldest failure first")
    browser.click("Next page")
    browser.wait_for("Page 2")
    browser.click("Select this page's jobs")
    browser.click("Retry selected")
    browser.wait_for("Retry 5 jobs?")
    browser.click("Retry")
    browser.wait_for("No more failed jobs")
    browser.click("First page")
    browser.click("Delete all")
    browser.wait_for("Delete 25 failed jobs in default?")
    browser.click("Delete")
    browser.wait_for("Deleted 25 jobs")
    assert client.stats_tube("default")["current-jobs-ready"] == 5


def put_filter_and_read_binary(browser, web):
    client = web.daemon.connect()
    browser.click("Tubes")
    browser.type("Filter tubes by name", "MAIL")
    wait_until(lambda: "mail/out" in browser.text() and "default" not in browser.text(), "a filter")
    browser.click("Put a job")
    browser.type("body", "héllo")
    browser.click("Put")
    browser.wait_for("Put job 32")
    assert client.job("peek 32").body == "héllo".encode()
    browser.type("id", "%d\n" % client.put(b"\x00\xffA"))
    browser.wait_for("00000000  00 ff 41")


def delete_all_spares_what_came_meanwhile(browser, web):
    client = web.daemon.connect()
    client.expect("use marks", "USING marks")
    client.put()
    put_all(client, distinct_bodies(500, 20), delay=3600)
    browser.driver.get(f"{web.url}/#/tubes/marks?state=ready")
    browser.wait_for("1 job, by id")
    browser.click("Delete all")
    browser.wait_for("Delete 1 ready job in marks?")
    client.expect("kick 500", "KICKED 500")
    browser.click("Delete")
    browser.wait_for("Deleted 1 job.")
    client.expect("flush-tube marks ready", "FLUSHED 500")


def fail_again(client, job):
    client.expect(f"kick-job {job}", "KICKED")
    bury_all(client, [job])


def a_job_that_was_retried_meanwhile_is_spared(browser, web):
    client = web.daemon.connect()
    client.put_with(b"x", "tube=again")
    jobs = [client.put_with(b"x", "tube=again state=buried") for _ in range(3)]
    browser.driver.get(f"{web.url}/#/tubes/again?state=failed")
    browser.wait_for("3 jobs, oldest failure first")
    browser.click("Select this page's jobs")
    browser.click("Delete selected")
    client.expect(f"kick-job {jobs[0]}", "KICKED")
    fail_again(client, jobs[1])
    browser.click("Delete")
    browser.wait_for("Deleted 1 job. 2 others had moved on.")

    browser.driver.get(f"{web.url}/#/jobs/{jobs[1]}")
    browser.wait_for("When retried")
    browser.click("Delete")
    fail_again(client, jobs[1])
    browser.click("Delete")
    browser.wait_for("has moved on since it was shown")
    browser.click("Cancel")
    assert [client.stats_job(job)["state"] for job in jobs[:2]] == ["ready", "buried"]
    refusals = browser.console()
    assert len(refusals) == 3 and all("409" in line for line in refusals)


def a_vanished_tube_keeps_its_page(browser, web):
    client = web.daemon.connect()
    client.expect(f"delete {client.put_with(b'x', 'tube=vanished')}", "DELETED")
    client.expect("stats-tube vanished", "NOT_FOUND")
    browser.driver.get(f"{web.url}/#/?sort=-failed")
    browser.find('//th[@aria-sort="descending"][normalize-space()="Failed"]')
    browser.click("vanished")
    browser.wait_for("No ready jobs")
    assert browser.find('//div[dt="Deletes"]/dd').text == "1"


def a_pause_of_all_and_a_restore_show(browser, web):
    web.post("server/pause")
    web.post("restores")
    browser.driver.get(web.url)
    browser.wait_for("a restore is unfinished")
    browser.wait_for("All tubes are paused.")


def a_backlog_on_disk_and_a_lost_body_show(browser, web, binlog):
    def figure(label):
        return browser.find(f'//div[dt="{label}"]/dd').text

    jobs = put_all(web.daemon.connect(), distinct_bodies(600, 4000))
    path, offset = locate(segments(binlog), jobs[500][:20])
    flip(path, offset)
    browser.driver.get(f"{web.url}/#/jobs/400")
    assert browser.find('//*[@id="body"]').text.startswith("<job 399>")
    browser.driver.get(f"{web.url}/#/jobs/500")
    browser.wait_for(f"the body is lost: {path.name}")
    assert "Retry" not in browser.text()
    assert browser.texts('[data-key="body"] button') == ["Edit"]
    browser.click("Tubes")
    assert (figure("Bodies lost"), figure("Disk limit")) == ("1", "1 GiB")
    assert figure("Only on disk").endswith("MiB") and figure("Waited for reads").endswith("s")


def test_the_dashboard(start_web, cleanup, tmp_path, binlog):
    web, browser = start_web(), Browser()
    cleanup.callback(browser.driver.quit)
    for errand in (retry_a_failed_job, edit_the_rule_and_pause, read_and_clear_settings,
                   act_on_many, put_filter_and_read_binary, delete_all_spares_what_came_meanwhile,
                   a_job_that_was_retried_meanwhile_is_spared, a_vanished_tube_keeps_its_page):
        errand(browser, web)
        assert browser.console() == []

    web.daemon.stop()
    browser.wait_for("The server does not answer")

    a_pause_of_all_and_a_restore_show(browser, start_web())
    on_disk = start_web("-b", binlog, "--max-disk", "1G", "--max-memory", "1M")
    a_backlog_on_disk_and_a_lost_body_show(browser, on_disk, binlog)

    (tmp_path / "token").write_text("0123456789abcdef")
    guarded = start_web("--http-token-file", tmp_path / "token", "--http-read-only")
    browser.driver.get(guarded.url)
    browser.type("Token", "wrong\n")
    browser.wait_for("That is not the token")
    browser.type("Token", "0123456789abcdef\n")
    browser.wait_for("No jobs yet")
    assert "Read-only" in browser.text() and "Put a job" not in browser.text()
