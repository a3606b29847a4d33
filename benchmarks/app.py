"""How long the classroom app takes to redraw in Chromium after a control changes."""

import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))  # for the tests' way to start the app

from tests.app.browser import CHROMIUM, app_and_browser, slide
from tidyimb.app.choices import MODELS, SHAPES, STRATEGIES
from tidyimb.app.settings import DEFAULTS, MENUS

# The other controls stay at their defaults. No value comes twice, so no new fit comes from the cache.
CHANGES = {
    "threshold": [0.1, 0.2, 0.3, 0.4, 0.6],
    "percent": [3, 5, 15, 20, 30],
    "rows": [500, 800, 1200, 1500, 2000],
    "noise": [0.1, 0.2, 0.3, 0.4, 0.5],
    "new_sample": [None] * 5,
    "shape": [*SHAPES][1:],
    "strategy": [*STRATEGIES][1:],
    "model": [*MODELS][1:],
}
# The right-hand panel is sent last, and its code differs after every change.
_DRAWN = "before => (document.querySelector('#imbalanced pre')?.textContent ?? before) !== before"
_PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def seconds_to_redraw(page, name, value):
    before = page.locator("#imbalanced pre").text_content()
    start = time.perf_counter()
    if name == "new_sample":
        page.click("#new_sample")
    elif name == "seed":
        page.fill("#seed", str(value))
    elif name in MENUS:
        page.select_option(f"#{name}", value)
    else:
        slide(page, name, value)
    page.wait_for_function(_DRAWN, arg=before)
    page.evaluate(_PAINTED)
    return time.perf_counter() - start


def main():
    if CHROMIUM is None:
        raise SystemExit("There is no chromium on PATH.")
    with app_and_browser() as (address, browser):
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(address)
        print(f"{'control':<12}{'median':>8}{'slowest':>9}")
        for name, values in CHANGES.items():
            times = [seconds_to_redraw(page, name, value) for value in values]
            slowest = times.index(max(times))
            median = statistics.median(times)
            print(f"{name:<12}{median:>6.2f} s{times[slowest]:>7.2f} s  {values[slowest] or ''}")
            reset = "seed" if name == "new_sample" else name
            seconds_to_redraw(page, reset, DEFAULTS[reset])


if __name__ == "__main__":
    main()
