"""The lecture's analysis as a whole process, imports included."""

import re
import sys
from pathlib import Path

from harness import Case, process

FOLDER = Path(__file__).parent.parent
PYTHON = sys.executable, "-X", "utf8"


def both_print_thirty_figures(ours, theirs):
    # The peer cannot draw R's split, so its figures differ.
    return len(re.findall(r"0\.\d{7}", ours)) == len(re.findall(r"0\.\d{7}", theirs)) == 30


def cases(options):
    peers = {"scikit-learn, imbalanced-learn": process(*PYTHON, FOLDER / "lecture_sklearn.py")}
    yield Case(
        "The lecture, whole process",
        process(*PYTHON, FOLDER / "lecture.py"),
        peers,
        both_print_thirty_figures,
    )
