"""The dashboard's schedules, groups, expiry and kept keys."""

import pytest

from harness.browser import CUT_OFF
from harness.waiting import wait_until


@pytest.fixture
def client(web):
    return web.daemon.connect()


def fill(browser, **values):
    for name, text in values.items():
        browser.type(name, text)


def assert_fits_a_phone(browser):
    browser.become_phone(320)
    assert browser.run(CUT_OFF) == []


def test_a_schedule_is_added_edited_run_paused_and_removed(browser, web):
    browser.open(web)
    browser.click("Schedules")
    browser.click("Add a schedule")
    fill(browser, schedule="leap", tube="reports", body="<b>build</b>", tz="Europe/Paris",
         pri="7", cron="0 12 31 feb *\n")
    browser.wait_for("Cron expression: ")
    assert browser.focused() == "cron"
    fill(browser, cron="0 12 29 feb *\n")
    browser.wait_for("Added leap.")
    browser.click("Add a schedule")
    fill(browser, schedule="leap", every="1h\n")
    browser.wait_for("Name: expected a name that no schedule has.")
    browser.click("Cancel")

    browser.click("leap")
    browser.wait_for("-02-29 12:00:00 +01:00")
    assert browser.texts("#body") == ["<b>build</b>"]
    browser.click("Run leap")
    browser.click("Run")
    browser.wait_for("Put job 1.")
    browser.click("Pause leap")
    browser.click("Pause")
    browser.wait_for_texts(".title .badge", ["Paused"])
    browser.click("Resume leap")
    browser.wait_for_texts(".title .badge", [])
    assert_fits_a_phone(browser)
    browser.click("Remove leap")
    browser.click("Remove")
    browser.wait_for("No schedules")


def test_an_edit_keeps_all_else_and_a_refusal_is_shown(browser, web, client):
    client.expect("configure-tube full max-jobs=0", "CONFIGURED")
    web.request("PUT", "schedules/s?every=1000d&tube=full&missed=skip&overlap=false&pri=1&delay=0.5"
                "&ttr=9&key=k&lane=%20a&max_attempts=2&backoff=linear:3&jitter=4&ttl=0"
                "&on_duplicate=replace&group=g&wait_for=h", b"\xff\r\n")
    browser.open(web, "#/schedules")
    browser.click("Edit s")
    browser.click("Save")
    browser.wait_for("Nothing was changed.")
    browser.click("Edit s")
    fill(browser, every="100ms\n")
    browser.wait_for("No job: a tube has as many jobs as “Most jobs” allows")
    assert browser.texts("td .badge") == ["Refused"]
    assert_fits_a_phone(browser)


def test_a_waiting_job_leads_to_its_group_and_can_be_started(browser, web, client):
    name = "a/" + "long" * 20
    for options in "", "", "state=buried":
        client.put_with(b"part", f"tube=parts group={name} {options}")
    client.expect("delete 1", "DELETED")
    browser.open(web, "#/tubes/last")
    browser.click("Put a job")
    fill(browser, ttl="1h", wait_for=f"{name}\n")
    browser.wait_for("After the group")
    assert browser.texts("td.buttons button") == ["Start", "Delete"]
    browser.click("Retry all")
    browser.wait_for("Those that wait for a group are left alone.")
    browser.click("Retry")
    browser.wait_for("Retried 0 jobs. 1 other had moved on or waited for a group.")
    browser.click("#4")
    browser.wait_for("When the group that it waits for is done")
    assert browser.texts('[data-key="Expires"] dd')[0].startswith(("in 59m", "in 1h"))
    browser.click(name)
    browser.wait_for("Held by 1 failed job")
    browser.wait_for_jobs([3, 2])
    assert browser.texts(".progress") == ["1 of 3"]
    assert_fits_a_phone(browser)
    browser.click("Groups")
    browser.wait_for_texts('td[data-key="Waiting for it"]', ["1"])
    assert_fits_a_phone(browser)
    browser.open(web, "#/jobs/4")
    browser.click("Start")
    browser.click("Start")
    browser.wait_for_texts(".title .badge", ["Ready"])


def test_a_put_from_the_form_is_a_duplicate_until_its_key_is_freed(browser, web, client):
    browser.open(web, "#/tubes/mail")
    browser.click("Edit")
    browser.find('//select[@name="on_expiry"]/option[.="Bury"]').click()
    fill(browser, key_by="/id", key_ttl="1h", ttl="1ms\n")
    browser.wait_for_texts(".settings b", ["1ms", "Bury", "/id", "1h"])
    job = client.put_with(b'{"id": "order-7"}', "tube=mail")
    wait_until(lambda: client.stats_job(job)["state"] == "buried", "an expiry")
    browser.open(web, f"#/jobs/{job}")
    browser.wait_for_texts('[data-key="failure"] h2', ["It expired"])
    client.expect(f"kick-job {job}", "KICKED")
    client.expect(f"delete {job}", "DELETED")

    browser.click("mail")
    browser.click("Put a job")
    fill(browser, body='{"id": "order-7"}')
    browser.click("Put")
    browser.wait_for(f"Nothing was put: job {job} has that key.")
    browser.click("Dismiss")
    browser.wait_for_texts(".figures .card:nth-child(n+7)", ["Expired\n1", "Duplicates\n1"])
    browser.click("Free order-7")
    browser.click("Free")
    browser.wait_for_texts('[data-key="keys"]', [])
    assert web.get("tubes/mail/keys").json["keys"] == []
