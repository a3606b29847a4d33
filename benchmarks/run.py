"""Time tidyimb beside its peers, and print a Markdown table."""

import argparse
import importlib
from pathlib import Path

import harness

SUITES = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("*.py"))

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("suites", nargs="*", default=SUITES, help=f"any of {', '.join(SUITES)}")
parser.add_argument("--match", default="", help="run only the cases whose name holds this text")
parser.add_argument("--stroke", help="the CSV file of Kaggle's Cerebral Stroke Prediction data")
parser.add_argument("--rscript", help="an Rscript that has tidymodels and themis, to time R too")
options = parser.parse_args()

print("| Case | tidyimb | Fastest peer | Its time | Ratio |\n|---|--:|---|--:|--:|")
for suite in options.suites:
    for case in importlib.import_module(f"suites.{suite}").cases(options):
        if options.match.lower() in case.name.lower():
            print(harness.run(case), flush=True)
