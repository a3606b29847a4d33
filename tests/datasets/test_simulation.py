import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.stats import kstest

import tidyimb as ti

x1, x2 = pl.col("x1"), pl.col("x2")
EVENTS = {
    "linear": x1 + x2 > 0,
    "quadratic": x2 > 2 * x1**2 - 0.5,
    "circle": x1**2 + x2**2 < 0.36,
    "moons": ((x1 - 0.3) ** 2 + (x2 - 0.15) ** 2).sqrt().is_between(0.5, 0.7) & (x2 <= 0.15),
    "xor": (x1 > 0) == (x2 > 0),
    "checkerboard": (2 * np.pi * x1).sin() * (2 * np.pi * x2).sin() > 0,
}


@given(st.integers(20, 500), st.floats(0.05, 0.95), st.sampled_from(list(EVENTS)))
def test_counts_are_exact_and_no_noise_is_separable(n, prevalence, boundary):
    data = ti.simulate_imbalanced(n, prevalence, boundary, 0, seed=n)
    assert data.schema == {"x1": pl.Float64, "x2": pl.Float64, "class": pl.Enum(["event", "other"])}
    assert (data.height, (data["class"] == "event").sum()) == (n, round(n * prevalence))
    assert data.select((EVENTS[boundary] == (pl.col("class") == "event")).all()).item()


@pytest.mark.parametrize("boundary", EVENTS)
def test_more_noise_gives_more_overlap(boundary):
    def overlap(noise):
        data = ti.simulate_imbalanced(3000, 0.5, boundary, noise)
        points, classes = data["x1", "x2"].to_numpy(), data["class"].to_numpy()
        return (classes[KDTree(points).query(points, 2)[1][:, 1]] != classes).mean()

    assert overlap(0) < overlap(0.1) < overlap(0.3)


def test_noise_is_normal_and_moves_the_same_points():
    still, moved = (ti.simulate_imbalanced(noise=noise, seed=1)["x1", "x2"].to_numpy() for noise in (0, 0.3))
    assert kstest((moved - still).ravel() / 0.3, "norm").pvalue > 0.01


def test_seeds():
    ti.set_seed(5)
    own = ti.datasets.simulate_imbalanced(seed=5)
    assert ti.simulate_imbalanced().equals(own)
    assert not ti.simulate_imbalanced().equals(own)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 10, "prevalence": 0.01}, "gives 0 events"),
        ({"prevalence": 10}, "`prevalence` must be"),
        ({"boundary": "moon"}, "Did you mean 'moons'"),
        ({"noise": -1}, "`noise` must be"),
        ({"n": 10**12}, "over the limit"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ti.TidyimbError, match=message):
        ti.simulate_imbalanced(**arguments)
