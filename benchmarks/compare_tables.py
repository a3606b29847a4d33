"""The findings and the time of `tidyimb compare` on a folder of Parquet tables with the outcome `y`.

With --before, the command of another checkout runs on each table too, just before this one's. The limits: at most a
third of the findings are "unclear", in at most half of the other checkout's time.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

FINDING = re.compile(
    r"^\w+ +\w+ +\d.* (better|worse|mixed|no gain worth having|unclear|incomplete)$", re.MULTILINE
)


def measure(checkout, table):
    command = [sys.executable, "-m", "tidyimb", "compare", table.absolute(), "--outcome", "y"]
    start, before = time.perf_counter(), os.times()
    output = subprocess.run(command, cwd=checkout, capture_output=True, text=True, check=True).stdout
    cpu = sum(os.times()[2:4]) - sum(before[2:4])  # of child processes
    return Counter(FINDING.findall(output)), time.perf_counter() - start, cpu


def describe(findings, wall, cpu):
    return f"{wall:5.1f} s, {cpu:5.1f} s of CPU, {findings['unclear']} of {findings.total()} unclear"


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--before", type=Path)
options = parser.parse_args()
checkouts = {"before": options.before} if options.before else {}
checkouts["now"] = Path(__file__).absolute().parents[1]
results = {name: [] for name in checkouts}
for table in sorted(options.folder.glob("*.parquet")):
    for name, checkout in checkouts.items():
        results[name].append(measure(checkout, table))
        print(f"{table.stem:20}{name:8}{describe(*results[name][-1])}", flush=True)
for name, runs in results.items():
    findings, walls, cpus = zip(*runs, strict=True)
    print(
        f"{'All':20}{name:8}{describe(total := sum(findings, Counter()), sum(walls), sum(cpus))}: {dict(total)}"
    )
