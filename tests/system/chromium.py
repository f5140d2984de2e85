"""Headless Chromium, for the tests of the pages. Without Selenium, importing this skips them."""

import contextlib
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


def load(browser, *words, command="report"):
    """Writes and opens a page."""
    Path("page.html").unlink(missing_ok=True)
    run(WATTPATH, command, "--html", "page.html", *(words or ["out"]))
    assert Path("page.html").stat().st_size < 10**7
    browser.get(Path("page.html").resolve().as_uri())


def show(browser, *words, command="report"):
    """Loads a page, and gives its text."""
    load(browser, *words, command=command)
    return browser.find_element("tag name", "main").text


def found(browser, selector):
    return browser.find_elements("css selector", selector)


def text_of(browser, selector):
    """Of all that match, on one line."""
    return " ".join(word for each in found(browser, selector) for word in each.text.split())


def rows(browser, section):
    """Of a section's table, each on one line, whether or not it is scrolled into view."""
    script = "return [...document.querySelectorAll(arguments[0])].map(row => row.innerText)"
    return [" ".join(row.split()) for row in browser.execute_script(script, f"{section} tbody tr")]


def settle(browser):
    browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")


@contextlib.contextmanager
def window(browser, width, height=2400):
    """Chromium's own window cannot be as narrow as a phone."""
    size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    try:
        settle(browser)
        yield
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def tap(browser, x, y):
    """With a finger, at that point of the window."""
    for kind, points in ("touchStart", [{"x": x, "y": y}]), ("touchEnd", []):
        browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    settle(browser)


def picture(browser, selector):
    settle(browser)
    return [
        browser.execute_script("return arguments[0].toDataURL()", canvas)
        for canvas in found(browser, selector)
    ]
