"""Levels and codes of each type of column, against plain Python."""

from datetime import date
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tidyimb.data.levels import codes_of, labelled, observed_levels
from tidyimb.data.numbers import count_below

POOLS = {
    "few labels": (["a", "b", "a label too long to be held inline"], pl.String),
    "many labels": ([f"l{number:02}" for number in range(30)], pl.String),
    "enum": (["a", "b", "c"], pl.Enum(["a", "b", "c", "stray", "unused"])),
    "flag": ([0, 1], pl.Int8),
    "minus one": ([-1, 0], pl.Int64),
    "spaced integers": ([0, 2], pl.UInt64),
    "fractions": ([-0.5, 1.5], pl.Float32),
    "dates": ([date(2024, 1, 1), date(2024, 1, 2)], pl.Date),
    "decimals": ([Decimal("1.5"), Decimal("2.5")], pl.Decimal(3, 1)),
    "truth": ([False, True], pl.Boolean),
}


@pytest.mark.parametrize("odd_row", ["none", "null", "stray"])
@pytest.mark.parametrize("rows", [400, 21_000])
@pytest.mark.parametrize("kind", POOLS)
def test_levels_and_codes(kind, rows, odd_row):
    pool, dtype = POOLS[kind]
    items = [pool[index] for index in np.random.default_rng(0).integers(len(pool), size=rows).tolist()]
    if odd_row != "none":  # where a sample of every nth row does not look
        items[1] = "stray" if odd_row == "stray" and isinstance(pool[0], str) else None
    values = pl.Series("^x.*$", items, dtype).alias("values")
    assert observed_levels(values) == [str(item) for item in sorted(set(items) - {None})]
    for known in (pool, pool[::-1], pool[1:]):
        positions = {item: position for position, item in enumerate(known)}
        assert codes_of(values, list(map(str, known))).tolist() == [positions.get(item, -1) for item in items]


def test_labelled_gives_null_for_minus_one():
    assert labelled("x", np.array([1, -1, 0]), ["a", "b"]).to_list() == ["b", None, "a"]


@given(st.lists(st.integers(-60, 60), max_size=60), st.lists(st.integers(-70, 70)))
def test_count_below(breaks, values):
    found = count_below(sorted(map(float, breaks)), np.array(values, float))
    assert found.tolist() == [sum(each < value for each in breaks) for value in values]


@pytest.mark.parametrize(
    "keys",
    [pl.Series([1, 1, 2, 1001]).cast(pl.Datetime("ns")), pl.Series([2**60, 2**60, 2**60 + 1, None])],
    ids=["nanoseconds", "long integers"],
)
def test_keys_that_floats_cannot_tell_apart_stay_groups_of_their_own(keys):
    scores = ti.mae(pl.DataFrame({"key": keys, "y": [1.0, 2, 3, 4], ".pred": 0.0}), "y", by="key")
    assert scores["key"].equals(keys[1:], check_names=False)
    assert scores[".estimate"].to_list() == [1.5, 3, 4]
    assert codes_of(keys, observed_levels(keys))[:3].min() == 0
