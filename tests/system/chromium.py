"""Headless Chromium, for the tests of the pages. Without Selenium, importing this skips them."""

from pathlib import Path

import pytest
from harness import WATTPATH, need, run

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys
ScrollOrigin = webdriver.common.actions.wheel_input.ScrollOrigin

MARKUP = "</script><!--<img src=x onerror=document.title='broken'>&amp;\"'"


def start():
    options = webdriver.ChromeOptions()
    options.binary_location = need("chromium")
    quiet = ["disable-background-networking", "host-resolver-rules=MAP * ~NOTFOUND"]
    for flag in ["headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", *quiet]:
        options.add_argument(f"--{flag}")
    options.add_argument("--window-size=1200,2400")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(
        service=webdriver.chrome.service.Service(need("chromedriver")), options=options
    )


def show(browser, *words, command="report"):
    """Writes and opens a page, and gives its text."""
    Path("page.html").unlink(missing_ok=True)
    run(WATTPATH, command, "--html", "page.html", *(words or ["out"]))
    assert Path("page.html").stat().st_size < 10**7
    browser.get(Path("page.html").resolve().as_uri())
    return browser.find_element("tag name", "main").text


def found(browser, selector):
    return browser.find_elements("css selector", selector)


def picture(browser, selector):
    browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    return [
        browser.execute_script("return arguments[0].toDataURL()", canvas)
        for canvas in found(browser, selector)
    ]
