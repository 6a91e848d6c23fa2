"""Headless Chromium, used as a person would: by what the page says."""

import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from harness.waiting import wait_until

_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
          "--disable-background-networking", "--disable-component-update",
          "--disable-dev-shm-usage", "--window-size=1280,900", "--no-proxy-server",
          "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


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
        self.find(f'//*[self::a or self::button or self::input]'
                  f'[normalize-space()="{label}" or @aria-label="{label}"]').click()

    def type(self, name, text):
        field = self.find(f'//*[@name="{name}" or @aria-label="{name}"]')
        field.clear()
        field.send_keys(text)

    def text(self):
        return self.driver.execute_script("return document.body.innerText")

    def wait_for(self, text):
        wait_until(lambda: text in self.text(), f"{text!r} on the page")

    def console(self):
        """What has been logged since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]
