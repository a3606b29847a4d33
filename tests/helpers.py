"""Reading R's stored answers, and making small data sets."""

import json
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tidyimb as ti

FIXTURES = Path(__file__).parent / "fixtures"

_R_TYPES = {"numeric": pl.Float64, "integer": pl.Int64, "logical": pl.Boolean}

ignore_warnings = pytest.mark.filterwarnings("ignore::tidyimb.TidyimbWarning")
with_xgboost_3_2 = pytest.mark.skipif(
    not version("xgboost").startswith("3.2."),
    reason="later versions bin values and weigh several classes otherwise",
)


@cache
def from_r(topic):
    return json.loads((FIXTURES / f"{topic}.json").read_text(encoding="utf-8"))


def unpack(packed):
    """The frame that `pack` in common.R wrote."""

    def series(name, column):
        dtype = pl.Enum(column["levels"]) if column["levels"] else _R_TYPES.get(column["type"], pl.String)
        values = pl.Series(name, column["values"], dtype=dtype, strict=False)
        return values.str.to_date() if column["type"] == "Date" else values

    return pl.DataFrame([series(name, column) for name, column in packed.items()])


def assert_same_values(actual, expected, rtol=1e-9, atol=1e-12):
    """The same columns and values, whatever the integer width or the way that text is stored."""
    assert actual.columns == expected.columns
    for found, wanted in zip(actual, expected, strict=True):
        if wanted.dtype.is_numeric():
            found_numbers, wanted_numbers = (s.cast(pl.Float64).to_numpy() for s in (found, wanted))
            np.testing.assert_allclose(
                found_numbers, wanted_numbers, rtol=rtol, atol=atol, err_msg=wanted.name
            )
        else:
            assert found.to_list() == wanted.to_list(), wanted.name


def simulated(*counts, columns=2, shift=1.0, seed=0):
    """Normal predictors x1, x2, ... and the classes a, b, ... of `y`, each shifted from the last, in random order."""
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    x = rng.normal(size=(len(codes), columns)) + shift * codes[:, None]
    return pl.DataFrame(
        {f"x{j + 1}": x[:, j] for j in range(columns)} | {"y": np.array(list("abcdefgh"))[codes]}
    )


def class_counts(frame, column="y"):
    return dict(sorted(frame[column].value_counts().iter_rows()))


def score(result):
    return result[".estimate"].item()


def sampled(data, step, *first, **arguments):
    return getattr(ti.recipe("y ~ .", data), f"step_{step}")(*first, **arguments).prep().juice()


def arrays(data):
    """The predictors, and the classes numbered in sorted order."""
    return data.drop("y").to_numpy(), np.unique(data["y"].to_numpy(), return_inverse=True)[1]


def with_levels_and_gaps(rows, levels, classes, seed=0):
    """Numbers x1 and x2 and a nominal g, with gaps in x1 and g. `y` has this many classes, or with 0 is a number."""
    rng = np.random.default_rng(seed)
    (x1, x2, noise), codes = rng.normal(size=(3, rows)), rng.integers(levels, size=rows)
    x1_is_missing, g_is_missing = rng.random((2, rows)) < 0.1
    y = np.where(x1_is_missing, 1, x1) + np.sin(3 * x2) + np.where(g_is_missing, 2, codes % 3) + noise
    names, labels = [f"level{code:03}" for code in range(levels)], list("abc")[:classes]
    g = pl.Series(np.array(names)[codes], dtype=pl.Enum(names)).scatter(np.flatnonzero(g_is_missing), None)
    if classes:
        y = pl.Series(np.array(labels)[y.argsort().argsort() * classes // rows], dtype=pl.Enum(labels))
    return pl.DataFrame({"x1": np.where(x1_is_missing, np.nan, x1), "x2": x2, "g": g, "y": y}).fill_nan(None)
