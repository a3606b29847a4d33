"""How long the classroom app takes to redraw in Chromium, and how often its first lesson shows."""

import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))  # for the tests' way to start the app

from tests.app.browser import CHROMIUM, offline_browser, running_app
from tidyimb.app.choices import MODELS, SHAPES, STRATEGIES
from tidyimb.app.fitting import fit_experiment
from tidyimb.app.scoring import score_at
from tidyimb.app.serving import warm_up
from tidyimb.app.settings import DEFAULTS, read_controls

# The other controls stay at their defaults. No value comes twice, so no new fit comes from the cache.
CHANGES = {
    "threshold": [0.1, 0.2, 0.3, 0.4, 0.6],
    "percent": [3, 5, 15, 20, 30],
    "rows": [500, 800, 1200, 1500, 2000],
    "noise": [0.1, 0.2, 0.3, 0.4, 0.5],
    "seed": [2, 3, 4, 5, 6],
    "shape": [*SHAPES][1:],
    "strategy": [*STRATEGIES][1:],
    "model": [*MODELS][1:],
}
SAMPLES = range(1, 201)

_TIME_A_CHANGE = """([name, value]) => new Promise(done => {
    const start = performance.now(), control = document.getElementById(name);
    const painted = () => requestAnimationFrame(() => setTimeout(() => done((performance.now() - start) / 1000)));
    new MutationObserver((_, observer) => { observer.disconnect(); painted(); })
        .observe(document.getElementById("results"), {childList: true});
    control.value = value;
    control.dispatchEvent(new Event("input", {bubbles: true}));
})"""


def time_controls():
    with running_app() as address, offline_browser() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(address)
        page.wait_for_selector("#imbalanced")
        print(f"{'control':<12}{'median':>8}{'slowest':>9}")
        for name, values in CHANGES.items():
            times = [page.evaluate(_TIME_A_CHANGE, [name, value]) for value in values]
            slowest = times.index(max(times))
            print(f"{name:<12}{statistics.median(times):>6.2f} s{times[slowest]:>7.2f} s  {values[slowest]}")
            page.evaluate(_TIME_A_CHANGE, [name, DEFAULTS[name]])


def recall(percent, seed):
    experiment, threshold = read_controls({"percent": str(percent), "seed": str(seed)})
    return score_at(fit_experiment(experiment).predictions, threshold).metrics["recall"]


def count_falls_in_recall():
    common, rare = ([recall(percent, seed) for seed in SAMPLES] for percent in (10, 2))
    falls = sum(after < before for before, after in zip(common, rare, strict=True))
    print(f"From 10% to 2% events, recall falls on {falls} of {len(SAMPLES)} samples.")
    print(f"Its median goes from {statistics.median(common):.2f} to {statistics.median(rare):.2f}.")


def main():
    if CHROMIUM is None:
        raise SystemExit("There is no chromium on PATH.")
    start = time.perf_counter()
    warm_up()
    print(f"Loading the models took {time.perf_counter() - start:.1f} s.")
    time_controls()
    count_falls_in_recall()


if __name__ == "__main__":
    main()
