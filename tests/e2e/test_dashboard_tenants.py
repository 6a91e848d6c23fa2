"""The dashboard on a server with many tenants: patterns, lanes, rates and access rules."""

import json
import signal
from urllib.parse import quote

import pytest
from selenium.webdriver import Keys

from harness.failures import laravel_body
from harness.waiting import wait_until
from harness.web import HTTP, Web, failed_job

SOURCES = """
    return Object.fromEntries([...document.querySelectorAll(".settings dl div:has(small)")]
        .map((row) => [row.dataset.key, row.querySelector("dd").innerText.split("\\n")]))"""
CUT_OFF = """
    const width = document.documentElement.clientWidth;
    return [...document.querySelectorAll("#rule *, td, dt, dd, h1, button, .field, .callout")]
        .filter((node) => node.getBoundingClientRect().right > width ||
            node.scrollWidth > node.clientWidth + 1)
        .map((node) => node.textContent)"""
IS_IN_SIGHT = """
    const { left, bottom } = arguments[0].getBoundingClientRect();
    return document.elementFromPoint(left + 10, bottom - 5) === arguments[0]"""


@pytest.fixture
def client(web):
    return web.daemon.connect()


def configure(client, *lines):
    for line in lines:
        client.expect(f"configure-tube {line}", "CONFIGURED")


def own(web, name):
    settings = web.get(f"tubes/{name}/settings").json["own"]
    return {key: value for key, value in settings.items() if value is not None}


def wait_for_sources(browser, expected):
    wait_until(lambda: browser.run(SOURCES) == expected, f"{expected} in the settings")


def fields(browser, *names):
    """The value and the placeholder of each."""
    found = [browser.find(f'//input[@name="{name}"]') for name in names]
    return [(each.get_property("value"), each.get_property("placeholder")) for each in found]


def test_settings_show_their_source_and_the_form_changes_only_the_tubes_own(browser, web, client):
    configure(client, "* weight=1 max-jobs=500 ordered=true",
              "tenant-* rate=10/s max-bytes=64M max-jobs=none", "tenant-7 weight=3 max-bytes=1G")
    browser.open(web, "#/tubes/tenant-7")
    wait_for_sources(browser, {
        "max_jobs": ["No limit", "lifted by tenant-*"], "max_bytes": ["1 GiB", "set here"],
        "weight": ["3", "set here"], "rate": ["10/s", "from tenant-*"],
        "ordered": ["Yes", "from *"]})
    browser.click("Edit")
    assert fields(browser, "weight", "max_bytes", "rate", "max_jobs") == \
        [("3", "1"), ("1G", "64 MiB"), ("", "10/s"), ("", "No limit")]
    assert browser.texts(".remark") == [f"If empty: {text}" for text in (
        "lifted by tenant-*", "64 MiB, from tenant-*", "1, from *", "10/s, from tenant-*",
        "Yes, from *")]
    for name, text in {"weight": " ", "rate": "none", "lane_by": "/a, b"}.items():
        browser.type(name, text)
    browser.find('//select[@name="ordered"]/option[@value="none"]').click()
    browser.click("Save")
    wait_for_sources(browser, {
        "max_jobs": ["No limit", "lifted by tenant-*"], "max_bytes": ["1 GiB", "set here"],
        "weight": ["1", "from *"], "rate": ["No limit", "lifted here"],
        "lane_by": ["/a,%20b", "set here"], "ordered": ["No", "lifted here"]})
    assert own(web, "tenant-7") == \
        {"rate": "none", "lane_by": "/a,%20b", "ordered": "none", "max_bytes": 1 << 30}
    browser.click("Edit")
    assert fields(browser, "rate") == [("none", "10/s")]
    browser.click("Save")
    browser.wait_for("Nothing was changed.")
    assert browser.console() == []

    # The longest name leaves no room for a star.
    browser.open(web, f"#/tubes/{'tenant-'.ljust(200, 'x')}")
    browser.wait_for("This tube is not in use")
    browser.click("Edit")
    assert fields(browser, "rate") == [("", "10/s")]


def test_a_pattern_is_made_changed_and_removed(browser, web, client):
    configure(client, "* weight=1")
    browser.open(web)
    browser.click("Patterns")
    browser.click("Add a pattern")
    browser.type("tube", "a/b-\n")
    browser.wait_for("Pattern: expected a name that ends in *.")
    browser.press("*", Keys.ENTER)
    browser.type("weight", "2")
    browser.type("rate", "fast\n")
    browser.wait_for("Rate: expected")
    browser.type("rate", "100 / 60s\n")
    browser.wait_for_texts("h1", ["a/b-*"])
    wait_for_sources(browser, {"weight": ["2", "set here"], "rate": ["100/m", "set here"]})
    browser.click("Patterns")
    browser.click("Edit a/b-*")
    assert fields(browser, "weight") == [("2", "1")]
    browser.type("max_jobs", "none\n")
    browser.wait_for_texts("td.sets span:has(b)",
                           ["Weight 1", "Most jobs none", "Weight 2", "Rate 100/m"])
    browser.click("Remove a/b-*")
    browser.click("Remove")
    browser.wait_for_texts("td.name", ["*"])
    browser.click("*")
    browser.click("Remove")
    browser.wait_for("Remove the pattern *?")
    browser.click("Remove")
    browser.wait_for("This pattern sets nothing.")
    assert web.get("patterns").json["patterns"] == []


def test_many_patterns_have_pages(browser, web, client):
    configure(client, *(f"p{number:02}* weight=1" for number in range(51)))
    browser.open(web, "#/patterns")
    browser.click("Next page")
    browser.wait_for_texts("td.name", ["p50*"])


def test_a_tube_that_keeps_to_its_settings_says_so_and_raises_no_alarm(browser, web, client):
    configure(client, "few lane-max-reserved=1", "line ordered=true", "slow rate=1/h")
    for tube in ("few", "line", "slow"):
        for _ in range(2):
            client.put_with(b"x", f"tube={tube} lane={'acme' if tube == 'few' else ''}")
        client.ask(f"watch {tube}")
        client.reserve()
    browser.open(web)
    browser.wait_for_texts("td.name .badge",
                           ["Lanes at their limit", "Keeping its order", "Keeping to its rate"])
    assert browser.texts(".warning, .danger, .flagged") == []
    for tube, why in {"few": "each of their lanes has the 1 reserved job that",
                      "line": "this tube runs one job at a time", "slow": "1 job an hour"}.items():
        browser.open(web, f"#/tubes/{tube}")
        browser.wait_for(why)
        assert browser.texts(".warning, .callout.danger") == []


def test_a_tube_at_its_most_bytes_says_that_it_is_full(browser, web, client):
    configure(client, "* max-bytes=4 max-jobs=9")
    client.put(b"1234")
    client.put_with(b"x", "tube=other")
    browser.open(web, "#/tubes/default")
    browser.wait_for("Its bodies take 4 B, and “Most bytes” allows no more")
    browser.click("Put a job")
    browser.type("body", "x")
    browser.click("Put")
    assert "“Most bytes”" in browser.find('/form/p[@role="alert"]').text
    browser.open(web, "#/tubes/other")
    browser.click("Move all")
    browser.type("to", "default\n")
    browser.wait_for("It stopped early: a tube's bodies would pass its “Most bytes”.")


def test_lanes_are_shown_as_text_on_the_tube_and_its_jobs(browser, web, client):
    markup = "<img src=x onerror=alert(1)> 100%"
    configure(client, "default ordered=true")
    for lane, count in {markup: 4, "\u202eacme\n ": 3, "": 2}.items():
        for _ in range(count):
            client.put_with(b"x", f"lane={quote(lane)}")
    client.job("reserve-job 1")
    browser.open(web, "#/tubes/default")
    browser.click("Put a job")
    browser.type("lane", "a b&c\n")
    browser.wait_for_texts('[data-key="lanes"] .lane', [
        markup, r"\u{202e}acme\u{a}\u{20}", "Jobs without a lane", "a b&c"])
    assert browser.texts('[data-key="lanes"] tbody tr:first-child :is(.badge, .number)') == \
        ["Waits for an earlier job", "4", "3", "1"]
    assert browser.texts('[data-key="jobs"] td[data-key="Lane"]')[-3:] == ["–", "–", "a b&c"]
    assert web.get("jobs/10").json["lane"] == "a b&c"
    for number in range(12):
        client.put_with(b"x", f"lane={number}")
    browser.poll()
    browser.wait_for("9 of 15 lanes")
    assert browser.texts("main img") == []
    browser.click("#2")
    browser.wait_for_texts('.facts [data-key="Lane"] dd', [markup])
    assert browser.texts("main img") == []


def test_settings_patterns_and_lanes_fit_a_phone(browser, web, client):
    start = "a-long-name" * 6
    configure(client, f"{start}* lane-by=/{'field' * 20} rate=1000000000/90s ordered=true "
                      "backoff=steps:10,20,30,40,50,60,70,80,90 max-bytes=64M")
    client.put_with(b"x", f"tube={start}1 lane={'w' * 200}")
    browser.become_phone(320)
    for address, sign in [("#/patterns", "64 MiB"), ("#/jobs/1", "www"),
                          (f"#/patterns/{start}*", "set here"), (f"#/tubes/{start}1", "Largest")]:
        browser.open(web, address)
        browser.wait_for(sign)
        assert browser.run(CUT_OFF) == [], address
    browser.click("Edit")
    assert browser.run(IS_IN_SIGHT, browser.find('//button[.="Save"]'))
    assert browser.run(CUT_OFF) == []
    # A refusal that is about no one field stands at the end of the form, far below.
    browser.run("document.activeElement.value = '9'.repeat(5000)")
    browser.press(Keys.ENTER)
    assert browser.run(IS_IN_SIGHT, browser.find('/form/p[@role="alert"]'))


class Shop:
    """A server on which the token TOKEN has some rights on `shop-*`, and the text protocol all."""
    TOKEN = "shop-0123456789abcdef"

    def __init__(self, start, folder, may, tubes=("shop-*",), guest=""):
        self._folder, self._guest = folder, guest
        (folder / "shop.token").write_text(self.TOKEN)
        self._write(may, tubes)
        self.web = Web(start(*HTTP, "--history", "1h", "--config", folder / "haricot.toml",
                             "-l", f"unix:{folder}/socket"))
        self.client = self.web.daemon.connect()

    def _write(self, may, tubes):
        (self._folder / "haricot.toml").write_text(f"""
            [[access]]
            name = "setup"
            listeners = "unix:{self._folder}/socket"
            tubes = "*"
            may = "operate"
            [[access]]
            name = "shop"
            token-file = "{self._folder}/shop.token"
            tubes = {json.dumps(tubes)}
            may = {json.dumps(may)}
            {self._guest}""")

    def change_rule(self, may, token=TOKEN):
        before = self.web.daemon.log.count("reloaded")
        (self._folder / "shop.token").write_text(token)
        self._write(may, ["shop-*"])
        self.web.daemon.signal(signal.SIGHUP)
        wait_until(lambda: self.web.daemon.log.count("reloaded") > before, "the reload")

    def fill(self):
        """Job 1 has failed, 2 is ready and 3 is reserved. Job 4 is another tenant's."""
        configure(self.client, "* weight=1", "shop-* max-jobs=50", "bank-* max-jobs=7")
        failed_job(self.client, "shop-mail", laravel_body("Mail", 7), b"boom")
        self.client.put_with(b"x", "tube=shop-mail lane=acme group=both")
        self.client.job(f"reserve-job {self.client.put_with(b'x', 'tube=shop-mail')}")
        self.client.put_with(b"secret", "tube=bank-pay group=both")
        self.client.job("reserve-job 4")
        assert self.client.fail(4, b"secret") == "BURIED"
        for tube in "shop", "bank":
            self.client.request(f"add-schedule {tube}-daily 0 every=1000d tube={tube}-mail", b"")
        return self

    def sign_in(self, browser):
        browser.open(self.web)
        browser.type("Token", f"{self.TOKEN}\n")
        browser.wait_for("Access rule shop")
        assert all("401" in line or "[DOM]" in line for line in browser.console())


@pytest.fixture
def shop(start, tmp_path):
    return lambda *rule, **keywords: Shop(start, tmp_path, *rule, **keywords)


def walk(browser, web, pages):
    """Opens each page, and gives the buttons that they offer and the pages that they link to."""
    buttons, links = set(), set()
    for address, sign in pages.items():
        browser.open(web, address)
        browser.wait_for(sign)
        assert "bank" not in browser.text() and "secret" not in browser.text(), address
        assert browser.texts("#status .badge, #notice p") == ["Live"], address
        buttons |= set(browser.texts('main button, main [type="checkbox"]'))
        links |= set(browser.run("""return [...document.links].filter((link) => link.offsetParent)
            .map((link) => link.hash.split(/[/?]/)[1] || "tubes")"""))
    assert browser.console() == []
    return buttons, links


def assert_not_allowed(browser, web, *addresses):
    for address in addresses:
        browser.open(web, "#/")
        browser.wait_for("All tubes")
        browser.open(web, address)
        browser.wait_for("Your access rule does not allow this page")
    assert browser.console() == []


FOR_ALL = {"#/": "shop-mail", "#/tubes/shop-mail": "from shop-*", "#/patterns": "Most jobs 50",
           "#/patterns/shop-*": "from *", "#/groups": "both", "#/groups/both": "may see"}


def test_inspect_shows_the_tenants_jobs_and_offers_no_change(browser, shop):
    server = shop(["inspect"]).fill()
    server.sign_in(browser)
    assert browser.texts("#rule span") == ["Access rule shop: may inspect on shop-*"]
    buttons, links = walk(browser, server.web, FOR_ALL | {
        "#/failed": "boom", "#/search?state=live": "#2", "#/history": "No job matches",
        "#/jobs/1": "When retried", "#/jobs/3": "Held by", "#/schedules": "shop-daily",
        "#/schedules/shop-daily": "Next times", "#/groups/both": "What holds it"})
    assert buttons == {"Filter", "Search", "Refresh", "Download"}
    assert links == {"tubes", "patterns", "failed", "search", "history", "jobs", "schedules",
                     "groups"}
    assert_not_allowed(browser, server.web, "#/workers", "#/tubes/bank-pay", "#/patterns/*")
    browser.type("id", "4\n")
    browser.wait_for("There is no such job")


def test_put_shows_figures_and_offers_only_a_put(browser, shop):
    server = shop(["put"])
    server.sign_in(browser)
    browser.wait_for("/tubes/shop-emails/jobs")
    server.fill()
    assert walk(browser, server.web, FOR_ALL) == ({"Put a job"}, {"tubes", "patterns", "groups"})
    assert browser.texts("#find-job") == []
    assert_not_allowed(browser, server.web, "#/failed", "#/search", "#/history", "#/jobs/1",
                       "#/schedules", "#/schedules/shop-daily")
    browser.open(server.web, "#/tubes/shop-mail")
    browser.wait_for_texts('.figures[data-key="Ready"] dd', ["1", "1", "0", "1"])
    browser.click("Put a job")
    browser.type("tube", "bank-pay\n")
    browser.wait_for("Not allowed: ")
    browser.type("tube", "shop-mail\n")
    browser.wait_for("Put job 5.")


def test_work_opens_a_job_by_its_id_and_lists_none(browser, shop):
    server = shop(["work"]).fill()
    server.sign_in(browser)
    assert walk(browser, server.web, FOR_ALL | {"#/jobs/1": "boom"}) == \
        ({"Download"}, {"tubes", "patterns", "groups"})


def test_operate_on_some_tubes_offers_nothing_for_the_whole_server(browser, shop):
    server = shop(["operate"], ["shop-*", "single"]).fill()
    configure(server.client, "single weight=4")
    server.client.expect("pause-all 600", "PAUSED")
    server.sign_in(browser)
    browser.wait_for("Configure a tube")
    assert "Resume all" not in browser.text() and "Workers" not in browser.texts("#menu a")
    browser.click("shop-mail")
    browser.wait_for("because all tubes are paused.")
    assert "Resume them" not in browser.text()
    # The rule may not read what these two would inherit.
    for name, key, value in [("single", "weight", "4"), ("shop-*", "max_jobs", "50")]:
        browser.open(server.web, f"#/tubes/{name}")
        browser.wait_for_texts("h1", [name])
        browser.click("Edit")
        assert fields(browser, key) == [(value, "Inherited")]
        browser.type(key, "9\n")
        browser.wait_for_texts(f'.settings [data-key="{key}"] b', ["9"])
    assert browser.console() == []


def test_a_lost_right_is_explained_and_a_lost_token_leads_to_sign_in(browser, shop):
    server = shop(["operate"]).fill()
    server.sign_in(browser)
    browser.open(server.web, "#/jobs/1")
    browser.click("Retry")
    server.change_rule(["put"])
    browser.click("Retry")
    assert browser.find('/form/p[@role="alert"]').text.startswith("Not allowed: ")
    browser.click("Cancel")
    browser.wait_for("The rule “shop” may put on shop-*.")
    assert server.client.stats_job(1)["state"] == "buried"

    server.change_rule(["inspect"], "another-0123456789")
    browser.poll()
    browser.wait_for("This server needs a token")
    assert "shop" not in browser.text()
    browser.type("Token", "another-0123456789\n")
    browser.wait_for("When retried")
    browser.click("Sign out")
    browser.wait_for("This server needs a token")
    assert browser.run("return sessionStorage.length") == 0


def test_a_reader_with_some_rights_can_use_a_token_for_more(browser, shop):
    server = shop(["inspect"], guest="[[access]]\nname = 'guest'\ntubes = 'lobby'\nmay = 'put'")
    browser.open(server.fill().web)
    browser.click("Use a token")
    browser.click("Cancel")
    browser.wait_for("Access rule guest: may put on lobby")
    browser.click("Use a token")
    browser.type("Token", f"{Shop.TOKEN}\n")
    browser.wait_for("shop-mail")
    browser.click("Sign out")
    browser.wait_for("/tubes/lobby/jobs")
    assert "shop" not in browser.text()


def test_a_tenant_sees_a_cluster_but_cannot_move_its_lead(browser, start_cluster, tmp_path):
    (tmp_path / "haricot.toml").write_text(
        "[[access]]\nname = 'shop'\ntubes = 'shop-*'\nmay = 'operate'\n")
    web = Web(start_cluster("--config", tmp_path / "haricot.toml", size=1).leader())
    assert walk(browser, web, {"#/cluster": "(this node)"})[0] == set()
    assert browser.texts("main h2") == ["Summary", "Nodes"]
