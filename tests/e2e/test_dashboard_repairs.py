"""The dashboard's repairs and forms, and what it says when a change is refused or unanswered."""

import pytest
from selenium.webdriver import Keys

from harness.bulk import distinct_bodies, job_count, put_all
from harness.waiting import wait_until
from harness.web import failed_job


@pytest.fixture
def client(web):
    return web.daemon.connect()


def test_jobs_are_given_a_priority_moved_and_deleted_by_filter(browser, web, client):
    for name in ("acme-a", "acme-b", "other"):
        client.put_with(name.encode(), f"tube=old key={name}")
    client.put_with(b"twin", "tube=new key=acme-b")
    browser.open(web, "#/search?contains=acme")
    browser.click("Set priority")
    browser.wait_for("Set the priority of 2 jobs in old?")
    late = client.put_with(b"acme-late", "tube=old")
    browser.press("5", Keys.ENTER)
    browser.wait_for("Gave 2 jobs priority 5.")
    assert [client.stats_job(job)["pri"] for job in (1, 2, 3, late)] == [5, 5, 1024, 1024]

    browser.click("Move all")
    browser.type("to", "new\n")
    browser.wait_for("Moved 2 jobs to new.")
    assert browser.texts("#toast li") == ["#2 acme-b"]
    assert [client.stats_job(job)["tube"] for job in (1, 2, 3)] == ["new", "old", "old"]
    browser.click("Dismiss")

    browser.click("Delete all")
    browser.wait_for("Delete 3 jobs in several tubes?")
    browser.click("Delete")
    browser.wait_for("No job matches")
    assert job_count(client) == 2


def test_a_taken_key_is_reported_for_one_job_and_for_a_selection(browser, web, client):
    client.put_with(b"x", "tube=old key=k")
    client.put_with(b"y", "tube=old")
    client.put_with(b"twin", "tube=new key=k")
    browser.open(web, "#/jobs/1")
    browser.click("Move")
    browser.type("to", "new\n")
    browser.wait_for("Job 3 has its key in that tube.")
    browser.open(web, "#/tubes/old")
    browser.click("Select this page's jobs")
    browser.click("Move selected")
    browser.type("to", "new\n")
    browser.wait_for("Moved 1 job to new.")
    assert browser.texts("#toast li") == ["#1 k"]
    browser.wait_for_jobs([1])


def test_a_body_is_edited_in_place_or_from_a_file(browser, web, client, tmp_path):
    job = failed_job(client, "mail", '\n{"to":"zoë@exmple"}'.encode(), b"no such host")
    browser.open(web, f"#/jobs/{job}")
    browser.click("Edit")
    browser.find("//textarea")
    browser.press(Keys.DOWN, Keys.END, Keys.BACKSPACE * 6, 'ample"')
    browser.click("Save")
    browser.wait_for("Body: expected JSON, as it was before")
    browser.press("}")
    browser.click("Save")
    browser.wait_for('"to": "zoë@example"')
    assert client.job(f"peek {job}").body == '\n{"to":"zoë@example"}'.encode()

    job = client.put(b"line\r\nends")
    (tmp_path / "body").write_bytes(b"\xff\r\n\x00")
    browser.open(web, f"#/jobs/{job}")
    browser.wait_for(f"Job {job}")
    browser.click("Edit")
    browser.wait_for("cannot be edited here")
    browser.find('//input[@name="file"]').send_keys(str(tmp_path / "body"))
    browser.click("Save")
    browser.wait_for("ff 0d 0a 00")
    assert client.job(f"peek {job}").body == b"\xff\r\n\x00"


def test_a_body_and_an_error_are_downloaded(browser, web, client, tmp_path):
    failed_job(client, "mail", bytes(range(256)), b"\x1b[31mraw\x1b[0m")
    browser.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                   {"behavior": "allow", "downloadPath": str(tmp_path)})
    browser.open(web, "#/jobs/1")
    for part, content in {"body": bytes(range(256)), "error": b"\x1b[31mraw\x1b[0m"}.items():
        browser.click(f"Download the {part}")
        path = tmp_path / f"job-1.{part}"
        wait_until(lambda: path.exists() and path.read_bytes() == content, path.name)


def test_a_held_job_is_released_and_deleted_by_force(browser, web, client):
    job = client.put()
    client.reserve()
    browser.open(web, "#/tubes/default")
    browser.click(f"Release job {job} by force")
    browser.click("Release")
    browser.wait_for("No reserved jobs")
    assert client.reserve().id == job
    browser.open(web, f"#/jobs/{job}")
    browser.wait_for("Held by")
    browser.click("Delete")
    browser.wait_for(f"Delete job {job} by force?")
    client.expect(f"release {job} 0 0", "RELEASED")
    web.daemon.connect().reserve()
    browser.click("Delete")
    browser.wait_for("The job has moved on")
    browser.click("Cancel")
    browser.wait_for("3 reservations")
    browser.click("Delete")
    browser.click("Delete")
    browser.wait_for("No reserved jobs")
    assert job_count(client) == 0


def test_a_tube_that_is_not_in_use_is_configured(browser, web, client):
    browser.open(web)
    browser.click("Configure a tube")
    browser.press("later", Keys.ENTER)
    browser.wait_for("Settings of later")
    browser.press("4", Keys.ENTER)
    browser.wait_for_texts("h1", ["later"])
    assert client.stats_tube("later")["max-attempts"] == 4


def assert_marked(browser, name, complaint):
    wait_until(lambda: any(text.startswith(complaint) for text in browser.texts(".complaint")),
               complaint)
    assert browser.focused() == name
    assert browser.run("return [...document.querySelectorAll('[aria-invalid=true]')]"
                       ".map((field) => field.name)") == [name]
    assert "~" not in browser.text() and "_" not in browser.texts(".complaint")[0].split(":")[0]


def test_a_form_marks_the_bad_field_and_calls_it_by_its_label(browser, start_web):
    web = start_web("-z", "10")
    browser.open(web, "#/tubes/default")
    browser.click("Put a job")
    for name, bad, good, complaint in [
        ("tube", "my tube", "mine", "Tube: expected up to 200 letters"),
        ("ttr", "soon", "5", "Time to run: expected"),
        ("body", "more than ten bytes", "", "Body: "),
    ]:
        browser.type(name, bad)
        browser.click("Put")
        assert_marked(browser, name, complaint)
        browser.type(name, good)
    web.request("PATCH", "tubes/mine/settings", '{"max_jobs": 0}')
    browser.click("Put")
    browser.wait_for("The tube has as many jobs as “Most jobs” allows.")
    browser.press(Keys.ESCAPE)
    for button, name, complaint in [("Edit", "max_reserved", "Most reserved: expected"),
                                    ("Pause", "seconds", "Pause for: expected")]:
        browser.click(button)
        browser.type(name, "many\n")
        assert_marked(browser, name, complaint)
        browser.press(Keys.ESCAPE)
        assert browser.focused() == button
    browser.open(web, "#/search?where=/a=1&where=customer")
    assert_marked(browser, "where", "JSON field is: expected POINTER=VALUE")
    assert browser.run("return document.activeElement.value") == "customer"


def test_stop_spares_the_rest_of_a_selection(browser, web, client, start_proxy):
    proxy = start_proxy(web)
    put_all(client, distinct_bodies(5, 20))
    slow = proxy.spoil("hold", r"DELETE /api/v1/jobs/2\b")
    browser.open(proxy, "#/tubes/default")
    browser.click("Select this page's jobs")
    browser.click("Delete selected")
    browser.click("Delete")
    slow.wait_for_hit()
    browser.click("Stop")
    slow.release()
    browser.wait_for("Stopped, with 3 jobs left untouched.")
    browser.wait_for("3 selected")
    assert job_count(client) == 3


def test_a_sent_change_offers_no_cancel_and_its_late_refusal_is_shown(browser, web, client,
                                                                      start_proxy):
    proxy = start_proxy(web)
    job = client.put()
    slow = proxy.spoil("hold", "DELETE")
    browser.open(proxy, f"#/jobs/{job}")
    browser.click("Delete")
    browser.click("Delete")
    browser.wait_for("Closing this does not take the change back")
    browser.press(Keys.ENTER)
    assert browser.texts("dialog button") == ["Close", "Delete"]
    browser.press(Keys.ESCAPE)
    client.reserve()
    slow.release()
    browser.wait_for("The job has moved on since it was shown")
    assert (browser.texts("#toast b"), slow.hits) == ([f"Delete job {job}"], 1)


def test_a_lost_answer_is_admitted_and_doubles_no_put(browser, web, client, start_proxy):
    proxy = start_proxy(web)
    lost = proxy.spoil("lose", "POST")
    browser.open(proxy)
    browser.click("Put a job")
    browser.press("once")
    browser.click("Put")
    browser.wait_for("the change may have been made")
    assert browser.focused() == "Close"
    lost.release()
    browser.click("Put")
    browser.wait_for("Put job 1.")
    assert job_count(client) == 1
