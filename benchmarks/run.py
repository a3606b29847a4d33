"""Time tidyimb beside its peers, and print the results as docs/speed.md has them."""

import argparse
import compileall
import importlib
import json
import sys
import traceback
from dataclasses import asdict
from pathlib import Path

import harness
import results

SUITES = [suite for suites in results.SECTIONS.values() for suite in suites]


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=SUITES, help=f"any of {', '.join(SUITES)}")
    parser.add_argument("--match", default="", help="run only the cases whose name holds this text")
    parser.add_argument("--stroke", help="the CSV file of Kaggle's Cerebral Stroke Prediction data")
    parser.add_argument("--rscript", help="an Rscript that has tidymodels and themis, to time R too")
    parser.add_argument("--json", type=Path, help="also write the timings to this file, for results.py")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--alone", action="store_true", help="time only tidyimb, to compare two versions of it")
    mode.add_argument("--check", action="store_true", help="only check that each side does the same job")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"there is no suite {', '.join(sorted(unknown))}")
    if options.alone:
        options.rscript = None
    return options


def chosen_cases(options):
    for suite in options.suites:
        for case in importlib.import_module(f"suites.{suite}").cases(options):
            if options.match.lower() in case.name.lower():
                yield suite, case


def main():
    options = parse_options()
    package = Path(importlib.import_module("tidyimb").__file__).parent
    compileall.compile_dir(package, quiet=1)  # as pip has done for the peers
    print(f"Running {package}", file=sys.stderr)
    timings, failed = [], []
    for suite, case in chosen_cases(options):
        try:
            if options.check:
                harness.first_round(case, case.contenders())
                print(f"Agrees: {case.name}", file=sys.stderr)
                continue
            timing = harness.run(suite, case, options.alone)
        except Exception:  # a long run should not be lost to one case
            traceback.print_exc()
            failed.append(case.name)
            continue
        timings.append(timing)
        print(results.row(timing), file=sys.stderr)
        if options.json:
            options.json.write_text(json.dumps([asdict(each) for each in timings], indent=1))
    if timings:
        print(results.markdown(timings))
    if failed:
        raise SystemExit(f"Failed: {'; '.join(failed)}.")


if __name__ == "__main__":
    main()
