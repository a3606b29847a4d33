"""The time and peak memory of `tidyimb compare --save --report` on large simulated tables. It needs Linux or macOS.

The limits: peak memory, less that of the same command on 1,000 rows, is at most 8 times the table as a Polars frame.
And with --largest, 5,000,000 rows of 30 columns end within 15 minutes on 2 cores, in under 10 GB.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

TIMES_THE_TABLE, MOST_SECONDS, MOST_BYTES = 8, 15 * 60, 10e9
# Rows, columns of numbers, columns of text with eight levels, and the share of events.
CASES = {
    "numbers": (100_000, 30, 0, 0.01),
    "numbers, more rows": (1_000_000, 30, 0, 0.01),
    "common events": (300_000, 30, 0, 0.3),
    "wide": (100_000, 300, 0, 0.01),
    "categories": (100_000, 0, 20, 0.01),
    "categories, more rows": (1_000_000, 0, 20, 0.01),
    "mixed": (300_000, 20, 10, 0.01),
}
LARGEST = (5_000_000, 30, 0, 0.01)


def write_table(path, rows, numbers, texts, prevalence):
    """Gives its size in memory."""
    import numpy as np
    import polars as pl

    random = np.random.default_rng(0)
    is_event = random.random(rows) < prevalence
    shift = is_event * 2 / np.sqrt(numbers + texts)
    levels = pl.Series([f"category {letter}" for letter in "abcdefgh"])
    columns = {f"x{j}": random.normal(size=rows) + shift for j in range(numbers)}
    for j in range(texts):
        columns[f"c{j}"] = levels[np.digitize(random.normal(size=rows) + shift, np.linspace(-1.2, 1.2, 7))]
    table = pl.DataFrame(columns | {"y": is_event.astype(np.int64)})
    table.write_parquet(path)
    return table.estimated_size()


def measure(case, folder):
    """The table's bytes, and the command's peak bytes, CPU seconds and wall seconds."""
    table = folder / "table.parquet"
    # In a process of its own, since a child starts with its parent's peak.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        size = pool.submit(write_table, table, *case).result()
    outputs = ["--save", folder / "fit.model", "--report", folder / "report.html"]
    command = [sys.executable, "-m", "tidyimb", "compare", table, "--outcome", "y", *outputs]
    start, process = time.perf_counter(), subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The command failed on {case}.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return size, peak, usage.ru_utime + usage.ru_stime, time.perf_counter() - start


def cost_of_thinning(rows=200_000, kept=50_000):
    """The untreated models on a fresh sample, after learning from all rows and from as many as the command keeps."""
    import numpy as np
    import polars as pl

    import tidyimb as ti
    from tidyimb.tuning.compare.default_models import DEFAULT_MODELS, known_models

    x = (random := np.random.default_rng(0)).normal(size=(3 * rows, 10))
    log_odds = x[:, 0] + x[:, 1] * x[:, 2] + np.abs(x[:, 3]) - 6.5
    table = pl.DataFrame(x).with_columns(y=(random.logistic(size=len(x)) < log_odds).astype(np.int64))
    training, fresh = table[:rows], table[rows:]
    print(f"{fresh['y'].mean():.3%} of the fresh rows are events.\n")
    print("| Model | Learns from | Average precision | Mean probability |\n" + "|---" * 4 + "|")
    recipes = {"all rows": ti.recipe("y ~ ."), "thinned": ti.recipe("y ~ .").step_thin(max_rows=kept, seed=1)}
    for model in DEFAULT_MODELS:
        function, arguments = known_models(2)[model]
        for name, recipe in recipes.items():
            fit = ti.workflow(recipe, function(**arguments).set_mode("classification")).fit(training)
            p = fit.predict(fresh, type="prob")[".pred_1"]
            print(f"| {model} | {name} | {ti.average_precision.vec(fresh['y'], p):.3f} | {p.mean():.3%} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"some of {list(CASES)}; by default all")
    parser.add_argument("--largest", action="store_true", help="run 5,000,000 x 30 instead")
    parser.add_argument("--quality", action="store_true", help="measure what thinning costs instead")
    options = parser.parse_args()
    if options.quality:
        cost_of_thinning()
        return
    cases = {"largest": LARGEST} if options.largest else {n: CASES[n] for n in options.cases or CASES}
    with tempfile.TemporaryDirectory() as folder:
        libraries = measure((1000, 5, 1, 0.1), Path(folder))[1]
        print(f"The libraries take {libraries / 1e6:,.0f} MB.\n")
        print("| Table | Rows x columns | Size, MB | Peak, MB | Times the table | CPU s | Wall s | Limits |")
        print("|---" * 8 + "|")
        for name, case in cases.items():
            size, peak, cpu, wall = measure(case, Path(folder))
            ratio = (peak - libraries) / size
            is_met = ratio <= TIMES_THE_TABLE and wall <= MOST_SECONDS and peak < MOST_BYTES
            print(
                f"| {name} | {case[0]:,} x {case[1] + case[2]} | {size / 1e6:,.0f} | {peak / 1e6:,.0f} | "
                f"{ratio:.1f} | {cpu:.0f} | {wall:.0f} | {'met' if is_met else 'missed'} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
