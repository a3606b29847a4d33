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

timings = []
for suite in options.suites:
    print(f"\n## {suite.replace('_', ' ').capitalize()}\n\n{harness.HEADER}")
    for case in importlib.import_module(f"suites.{suite}").cases(options):
        if options.match.lower() in case.name.lower() and (timing := harness.run(case)):
            timings.append(timing)
            print(timing.row(), flush=True)
print(f"\n{harness.summary(timings)}")
