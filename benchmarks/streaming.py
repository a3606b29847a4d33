"""The peak memory of `tidyimb predict` on a large simulated file. It needs Linux or macOS."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MAKE = """
import sys, polars as pl, tidyimb as ti
block = ti.datasets.simulate_stroke(1_000_000, seed=1)
block.head(20_000).write_parquet("train.parquet")
rows = pl.concat([block.lazy()] * int(sys.argv[1])).with_row_index("id")
rows.sink_parquet("new.parquet")
rows.sink_csv("new.csv")
"""


def measured(folder, *arguments):
    """Seconds and peak gigabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed.")
    return time.perf_counter() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--millions", default="20", help="how many million rows to score")
options = parser.parse_args()
with tempfile.TemporaryDirectory() as folder:
    measured(folder, "-c", MAKE, options.millions)
    for model in ("logistic", "boosting"):
        choices = ["--outcome", "stroke", "--models", model, "--strategies", "weights", "--save", "model"]
        measured(folder, "-m", "tidyimb", "compare", "train.parquet", *choices)
        for kind in ("parquet", "csv"):
            seconds, peak = measured(
                folder, "-m", "tidyimb", "predict", "model", f"new.{kind}", "--output", f"out.{kind}"
            )
            print(f"{model}, {kind} to {kind}: {seconds:.1f} s, {peak:.2f} GB", flush=True)
            Path(folder, f"out.{kind}").unlink()
            if peak > 1.5:
                raise SystemExit("That is over 1.5 GB.")
