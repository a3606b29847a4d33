"""A simulated stand-in for Kaggle's Cerebral Stroke Prediction data, which are not bundled."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from tidyimb.core.arrays import Bools, Floats
from tidyimb.core.checks import Number, public
from tidyimb.core.limits import check_size
from tidyimb.core.random import Stream, stream_for

_GENDERS = {"Female": 0.5948, "Male": 0.405, "Other": 0.0002}
_ADULT_WORK = {"Private": 0.67, "Self-employed": 0.18, "Govt_job": 0.145, "Never_worked": 0.005}
_SMOKING = {"never smoked": 0.54, "formerly smoked": 0.245, "smokes": 0.215}


@public
def simulate_stroke(n: int = 10_000, *, seed: int | None = None) -> pl.DataFrame:
    """Simulate patients with the columns and types of Kaggle's Cerebral Stroke Prediction file, less `id`.

    No row is a real person's, and the data say nothing about medicine. The parameters are round numbers, chosen so
    that the shares of the levels and of strokes come near those of that file.

    The outcome `stroke` is 1 in about 1.7% of the rows, and else 0. Its log-odds rise with `age`, and less with
    `hypertension`, `heart_disease`, `avg_glucose_level` and `smoking_status`. `ever_married`, `work_type` and `bmi`
    go with it only through age, and `gender` and `Residence_type` not at all. `bmi` is missing in about 3% of the
    rows, and `smoking_status` in about 30%, most often for children.

    Args:
        n: The number of rows.
        seed: Fixes the random draws. By default it comes from the stream of `set_seed`.

    >>> patients = ti.datasets.simulate_stroke(5000, seed=1)
    >>> patients.shape, 0.01 < patients["stroke"].mean() < 0.025
    ((5000, 11), True)
    """
    Number(at_least=1, whole=True).check("n", n)
    check_size(n, 11, "Ask for fewer rows.")
    n, stream = int(n), stream_for(seed)

    age = np.ceil(82 * stream.uniform(n) ** 0.95)
    is_child, decades = age <= 12, (age - 50) / 10
    hypertension = _draw_events(stream, -2.45 + 0.5 * decades)
    heart_disease = _draw_events(stream, -3.75 + 0.75 * decades)
    is_married = (age >= 18) & _draw_events(stream, np.minimum(0.18 * (age - 27), 2.3))
    is_diabetic = _draw_events(stream, -1.9 + 0.4 * decades)
    glucose = np.where(is_diabetic, 205, 88) * np.exp(0.11 * _noise(stream, n).clip(-4, 4))
    bmi = np.interp(age, [5, 25, 50, 82], [18, 28, 31, 28]) * np.exp(0.11 * _noise(stream, n).clip(-4, 4))
    has_bmi = stream.uniform(n) > 0.034
    has_smoking = stream.uniform(n) > np.where(is_child, 0.9, 0.2)
    smoking = _draw_levels(stream, _SMOKING, n).scatter(np.flatnonzero(is_child), "never smoked")
    has_smoked = (smoking != "never smoked").to_numpy()
    risks = 0.4 * hypertension + 0.6 * heart_disease + 0.004 * (glucose - 100) + 0.2 * has_smoked

    return pl.DataFrame(
        {
            "gender": _draw_levels(stream, _GENDERS, n),
            "age": age,
            "hypertension": hypertension.astype(np.int64),
            "heart_disease": heart_disease.astype(np.int64),
            "ever_married": np.where(is_married, "Yes", "No"),
            "work_type": _draw_levels(stream, _ADULT_WORK, n).scatter(np.flatnonzero(is_child), "children"),
            "Residence_type": _draw_levels(stream, {"Rural": 0.5, "Urban": 0.5}, n),
            "avg_glucose_level": glucose.round(2),
            "bmi": pl.Series(np.where(has_bmi, bmi.round(1), np.nan), nan_to_null=True),
            "smoking_status": smoking.scatter(np.flatnonzero(~has_smoking), None),
            "stroke": _draw_events(stream, -4.95 + 0.7 * decades + risks).astype(np.int64),
        }
    )


def _noise(stream: Stream, count: int) -> Floats:
    """From the standard logistic distribution."""
    uniform = stream.uniform(count)
    noise: Floats = np.log(uniform / (1 - uniform))
    return noise


def _draw_events(stream: Stream, log_odds: Floats) -> Bools:
    return _noise(stream, len(log_odds)) < log_odds


def _draw_levels(stream: Stream, shares: Mapping[str, float], count: int) -> pl.Series:
    bounds = np.cumsum(list(shares.values()))[:-1]
    return pl.Series(list(shares)).gather(np.searchsorted(bounds, stream.uniform(count)))
