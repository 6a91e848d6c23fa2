"""Headless Chromium, used as a person would: by what the page says."""

import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from harness.waiting import wait_until

_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
          "--disable-background-networking", "--disable-component-update",
          "--disable-dev-shm-usage", "--window-size=1280,900", "--no-proxy-server",
          "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]

# A script that gives the texts which do not fit the window.
CUT_OFF = """
    const width = document.documentElement.clientWidth;
    return [...document.querySelectorAll("#menu a, td, dd, h3, .tabs a, main button, .count")]
        .filter((node) => node.getBoundingClientRect().right > width ||
            node.scrollWidth > node.clientWidth + 1)
        .map((node) => node.textContent)"""


class Browser:
    def __init__(self):
        chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
        assert chromium and driver, "these tests need chromium and chromedriver on PATH"
        options = webdriver.ChromeOptions()
        options.binary_location = chromium
        for flag in _FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.ignore_local_proxy_environment_variables()
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service(driver), options=options)

    def open(self, web, address=""):
        self.driver.get(f"{web.url}/{address}")

    def reset(self):
        """Leaves nothing for the next test: no page that polls, no log and no phone."""
        self.driver.get("about:blank")
        self.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        self.console()

    def become_phone(self, width=360):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 740, "deviceScaleFactor": 1, "mobile": True})

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def poll(self):
        """Has the page refresh now, as coming back to its tab does."""
        self.run("document.dispatchEvent(new Event('visibilitychange'))")

    def find(self, path):
        """Waits for an element by XPath. While a dialog is open, only that can be used."""
        def shown():
            scope = "//dialog" if self.driver.find_elements(By.TAG_NAME, "dialog") else ""
            try:
                return [element for element in self.driver.find_elements(By.XPATH, scope + path)
                        if element.is_displayed()]
            except StaleElementReferenceException:
                return []

        return wait_until(shown, path)[0]

    def click(self, label):
        self.find(f'//*[self::a or self::button or self::input or self::summary]'
                  f'[normalize-space()="{label}" or @aria-label="{label}"]').click()

    def type(self, name, text):
        field = self.find(f'//*[@name="{name}" or @aria-label="{name}"]')
        field.clear()
        field.send_keys(text.replace("\n", Keys.ENTER))

    def press(self, *keys):
        """Sends keys to whatever has the focus at that moment."""
        ActionChains(self.driver).send_keys(*keys).perform()

    def focused(self):
        """The name of what has the focus; for a row or a whole page, its key or its tag."""
        return self.run("""
            const node = document.activeElement;
            return node.getAttribute("aria-label") || node.name ||
                (node.matches("a, button, summary") ? node.textContent : node.dataset.key) ||
                node.tagName""")

    def tab_to(self, label):
        for _ in range(200):
            if self.focused() == label:
                return
            self.press(Keys.TAB)
        raise AssertionError(f"Tab does not reach {label!r}")

    def texts(self, selector):
        """Of the visible elements that a CSS selector finds."""
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".filter((node) => node.getClientRects().length)"
                        ".map((node) => node.innerText.trim())", selector)

    def wait_for_texts(self, selector, expected):
        wait_until(lambda: self.texts(selector) == expected, f"{expected} in {selector}")

    def wait_for_jobs(self, jobs):
        self.wait_for_texts("td.id", [f"#{job}" for job in jobs])

    def text(self):
        return self.run("return document.body.innerText")

    def wait_for(self, text):
        wait_until(lambda: text in self.text(), f"{text!r} on the page")

    def console(self):
        """What has been logged since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]
