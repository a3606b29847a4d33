"""Draws equal R's, and leave the stream where R leaves it. fixtures/distributions.R stored R's."""

import json
from pathlib import Path

import numpy as np
import pytest

import tidyimb as ti
from tidyimb.port import runtime

R = json.loads((Path(__file__).parents[1] / "fixtures" / "distributions.json").read_text())


def summed(values):
    return [np.nansum(values.to_numpy() * np.arange(1, len(values) + 1)), ti.runif(1)[0]]


@pytest.mark.parametrize("case", R["draws"], ids=lambda case: f"{case['name']}{case['parameters']}")
def test_draws_are_rs(case):
    ti.set_seed(7)
    drawn = getattr(runtime, case["name"])(3000, *case["parameters"])
    assert summed(drawn) == pytest.approx(case["expected"], rel=1e-12)


@pytest.mark.parametrize(
    "case", R["samples"], ids=lambda c: f"{c['size']} of {len(c['prob'])} {c['replace']}"
)
def test_weighted_samples_are_rs(case):
    ti.set_seed(7)
    drawn = runtime.sample(len(case["prob"]), case["size"], case["replace"], case["prob"])
    assert summed(drawn) == pytest.approx(case["expected"], rel=1e-14)


@pytest.mark.parametrize("seed", range(5))
def test_draws_in_parts_equal_draws_at_once(seed):
    rng = np.random.default_rng(seed)
    first, a, b = int(rng.integers(50)), *rng.uniform(0.1, 40, 2).tolist()
    for draw, parameters in [(runtime.rbeta, (a, b)), (runtime.rpois, (a,)), (runtime.rnorm, (a, b))]:
        ti.set_seed(seed)
        parts = [*draw(first, *parameters), *draw(50 - first, *parameters)]
        ti.set_seed(seed)
        assert parts == draw(50, *parameters).to_list()


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: runtime.rnorm(-1), "`n`"),
        (lambda: runtime.rnorm(2, sd=-1), "sd >= 0"),
        (lambda: runtime.rbinom(2, 1, 1.5), "prob <= 1"),
        (lambda: runtime.rpois(2, float("inf")), "infinite"),
        (lambda: runtime.rbeta(2, [], 1), "no values"),
        (lambda: runtime.sample(3, 2, prob=[1, 0, 0]), "too few"),
        (lambda: runtime.sample(3, 2, prob=[1, -1, 3]), "negative"),
        (lambda: runtime.sample(3, 2, prob=[1, 2]), "2 values for 3"),
    ],
)
def test_bad_parameters_are_named(draw, message):
    with pytest.raises(ti.TidyimbError, match=message):
        draw()
