"""Opening a page in Chromium, offline."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
needs_browser = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")

HOSTILE = "<img src=x onerror=alert(1)> & <!-- sections -->"
SPY = """
window.started = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (...times) {
  started.push([...times, this.buffer.duration]);
  start.apply(this, times);
};
"""


@contextmanager
def opened(path):
    """Yield the page, and check afterwards that it reported no problem and asked for nothing."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])
        page, problems, requests = browser.new_page(offline=True), [], []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.add_init_script(SPY)
        page.goto(path.as_uri())
        yield page
        assert not problems and set(requests) == {path.as_uri()}
