"""Starting the app and a browser, for the tests and the benchmark."""

import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
_START = "from tidyimb.cli.explore import explore; explore(port=0, browser=False)"


@contextmanager
def offline_browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)


@contextmanager
def app_and_browser():
    """The address of an app on a free loopback port, and a browser."""
    with subprocess.Popen([sys.executable, "-c", _START], stdout=subprocess.PIPE, text=True) as server:
        try:
            with offline_browser() as browser:
                address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())
                assert address, "The app did not start."
                yield address.group(), browser
        finally:
            server.kill()


def slide(page, name, value):
    """Put a slider at an exact value, which a drag cannot be relied on to do."""
    page.evaluate(
        "([name, value]) => { $('#' + name).data('ionRangeSlider').update({from: value}); $('#' + name).change() }",
        [name, value],
    )
