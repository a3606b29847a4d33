import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tidyimb as ti

TRAINING = pl.DataFrame({"x": np.arange(101.0), "y": np.arange(101) % 2})


@pytest.mark.parametrize(
    ("step", "options"),
    [
        ("ns", {"deg_free": 4}),
        ("spline_natural", {"deg_free": 4}),
        ("bs", {"deg_free": 6}),
        ("bs", {"deg_free": 4, "degree": 1}),
    ],
)
def test_tidy_gives_the_knots_and_the_equations(step, options):
    prepped = getattr(ti.recipe("y ~ x", TRAINING), f"step_{step}")("x", **options).prep()
    assert prepped.tidy(1).drop("id").rows() == [("x", [0, 25, 50, 75, 100])]
    pieces = prepped.tidy(1, type="polynomials")
    x = [-30.0, 0.0, 12.3, 25.0, 60.0, 99.0, 100.0, 140.0]
    for column in prepped.bake(pl.DataFrame({"x": x})):
        for value, expected in zip(x, column, strict=True):
            piece = pieces.filter(pl.col("lower") <= value, pl.col("upper") > value, column=column.name)
            powers = piece.select(r"^c\d$").row(0)
            assert np.polyval(powers[::-1], value - piece["origin"].item()) == pytest.approx(
                expected, abs=1e-10
            )


def test_the_calibration_page_runs_and_its_equation_gives_the_predictions():
    page = (Path(__file__).parents[2] / "docs" / "calibration.md").read_text(encoding="utf-8")
    names = {}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code.replace("times=200", "times=2"), names)
    patients = pl.DataFrame({"Age": [20, 45, 52, 70, 95], "AxNodes": [0, 3, 30, 1, 8]})
    by_hand = [names["risk"](*row) for row in patients.rows()]
    assert by_hand == pytest.approx(
        names["fit"].predict(patients, type="prob")[".pred_Died"].to_list(), abs=1e-10
    )
