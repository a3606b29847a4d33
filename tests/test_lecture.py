"""The whole product, each time in a new process."""

import re
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parent.parent / "benchmarks" / "lecture.py"

# From R: accuracy, precision, recall, brier_class, mn_log_loss, roc_auc.
TABLE = {
    "Logistic": "0.7692308 0.8000000 0.1904762 0.1678374 0.5161121 0.7284879",
    "Oversample": "0.7692308 0.5714286 0.5714286 0.2115716 0.6217420 0.7343358",
    "Undersample": "0.7435897 0.5217391 0.5714286 0.2130135 0.6298389 0.7243108",
    "SMOTE": "0.7435897 0.5217391 0.5714286 0.2169736 0.6304324 0.7251462",
    "Weighted": "0.5256410 0.3461538 0.8571429 0.2599917 0.7217460 0.7142857",
}


def python(*arguments):
    command = [sys.executable, "-X", "utf8", "-W", "error", *arguments]
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def test_the_lecture_prints_rs_numbers():
    lines = python(SCRIPT).splitlines()
    found = {
        re.search(r"\w+", line)[0]: " ".join(re.findall(r"0\.\d+", line)) for line in lines if "0." in line
    }
    assert found == TABLE


def test_a_star_import_brings_every_public_name():
    assert python(
        "-c", "from tidyimb import *; print(recipe.__name__, datasets.haberman().height)"
    ).split() == ["recipe", "306"]


def test_heavy_libraries_load_only_on_first_use():
    code = f"import runpy, sys; runpy.run_path({str(SCRIPT)!r}); print(*sys.modules)"
    loaded = set(python("-c", code).splitlines()[-1].split())
    assert "tidyimb" in loaded
    assert not loaded & {"scipy", "sklearn", "imblearn", "xgboost", "torch", "plotnine", "pandas", "rich"}
