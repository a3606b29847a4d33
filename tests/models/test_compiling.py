"""When Numba is loaded, what it says, and where it keeps its code."""

import os
import subprocess
import sys

SCRIPT = """
import sys
import tidyimb as ti

ti.logistic_reg().fit("Class ~ .", ti.datasets.two_class_dat())
ti.rand_forest()
assert "numba" not in sys.modules

from tidyimb.numerics.trees.compiled import Kernel


@Kernel
def double(x):
    return 2 * x


sys.stderr.isatty = lambda: sys.argv[1] == "terminal"
print(double(1), double(2))
"""


def run(script, where, cache):
    environment = os.environ | {"XDG_CACHE_HOME": str(cache), "HOME": str(cache)}
    environment.pop("NUMBA_CACHE_DIR", None)
    done = subprocess.run([sys.executable, script, where], capture_output=True, text=True, env=environment)
    assert done.stdout == "2 4\n", done.stderr
    return done.stderr.count("compiling")


def test_compiling_is_announced_once_and_cached_outside_a_folder_that_cannot_take_it(tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    (
        blocked := tmp_path / "__pycache__"
    ).touch()  # a file in the way stops even root, as permissions would not
    assert [run(script, "terminal", tmp_path / "cache") for _ in range(2)] == [1, 0]
    assert run(script, "log", tmp_path / "other") == 0
    assert run(script, "terminal", blocked / "nowhere") == 1
