import datetime as dt
import math
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.model_selection import TimeSeriesSplit

import tidyimb as ti
from tests.helpers import ignore_warnings
from tests.splits.related_rows import DATA, R
from tidyimb.data.relations import RelatedBy

TIMES = st.lists(st.integers(-20, 40), min_size=8, max_size=60)
DAYS = pl.DataFrame({"day": pl.date_range(dt.date(2023, 1, 1), dt.date(2023, 12, 31), eager=True)})
WEEK = dt.timedelta(weeks=1)


def arguments_of(case):
    given = {name: math.inf if value == "Inf" else value for name, value in dict(case["arguments"]).items()}
    if origin := given.get("origin"):
        given["origin"] = (dt.datetime if "T" in origin else dt.date).fromisoformat(origin)
    return given


def rows_of(resamples):
    return [(sorted(split.analysis()["row"]), sorted(split.assessment()["row"])) for split in resamples]


@ignore_warnings
@pytest.mark.parametrize("case", R["windows"], ids=lambda case: f"{case['make']}-{case['arguments']}")
def test_windows_equal_r(case):
    expected = {
        id: (list(range(start, stop)), list(range(first, end)))
        for id, (start, stop, first, end) in zip(case["ids"], case["spans"], strict=True)
        if end > first  # R keeps resamples that have nothing to assess
    }
    frames = [DATA, DATA.sample(fraction=1, shuffle=True, seed=1)] if "index" in case["arguments"] else [DATA]
    for frame in frames:
        resamples = getattr(ti, case["make"])(frame, **arguments_of(case))
        assert dict(zip(resamples.ids["id"], rows_of(resamples), strict=True)) == expected
        assert resamples.title == case["title"]


@ignore_warnings
def test_a_timedelta_is_so_many_days_or_seconds():
    for index, size in [("days", 7), ("sydney", 7 * 86_400)]:
        by_number = ti.sliding_index(DATA, index, lookback=size, assess_stop=size)
        assert rows_of(ti.sliding_index(DATA, index, lookback=WEEK, assess_stop=WEEK)) == rows_of(by_number)


@pytest.mark.parametrize("gap", [0, 3])
def test_forward_folds_equal_scikit_learns(gap):
    expected = [(list(train), list(test)) for train, test in TimeSeriesSplit(5, gap=gap).split(DATA)]
    assert rows_of(ti.time_vfold_cv(DATA.reverse(), "row", gap=gap)) == expected
    assert rows_of(ti.rolling_origin(DATA, 8, 8, skip=7, gap=gap)) == expected
    assert (
        rows_of(ti.sliding_window(DATA, lookback=math.inf, assess_stop=8, skip=7, step=8, gap=gap))
        == expected
    )


@given(TIMES, st.integers(1, 6))
def test_forward_folds_assess_each_later_row_once_from_all_earlier_ones(times, v):
    assume(len(set(times)) > v)
    folds = ti.time_vfold_cv(pl.DataFrame({"t": times}), "t", v)
    assert len(folds) == v
    blocks = [folds[0].analysis_rows, *(split.assessment_rows for split in folds)]
    assert sorted(np.concatenate(blocks)) == list(range(len(times)))
    for split in folds:
        first = split.assessment()["t"].min()
        assert split.analysis()["t"].to_list() == sorted(time for time in times if time < first)


@ignore_warnings
@given(TIMES, st.integers(0, 4))
def test_a_gap_drops_exactly_the_rows_that_are_too_recent(times, gap):
    data = pl.DataFrame({"t": [*range(-40, -20), *times]}).with_columns(day=pl.col("t").cast(pl.Date))
    for make in [
        lambda gap: ti.time_vfold_cv(data, "t", 3, gap=gap),
        lambda gap: ti.sliding_index(data, "day", lookback=9, assess_stop=4, gap=gap),
        lambda gap: ti.sliding_period(data, "day", "week", lookback=1, gap=dt.timedelta(days=gap)),
    ]:
        without, found = (dict(zip(made.ids["id"], made, strict=True)) for made in (make(0), make(gap)))
        for id, split in without.items():
            known = split.analysis().filter(pl.col("t") + gap < split.assessment()["t"].min())
            assert found[id].analysis().equals(known) if known.height else id not in found


def test_a_short_month_that_is_passed_over_costs_no_analysis_rows():
    split = ti.sliding_period(DAYS, "day", "month", assess_start=2, assess_stop=2)[0]
    assert (split.analysis()["day"].max(), split.assessment()["day"].min()) == (
        dt.date(2023, 1, 31),
        dt.date(2023, 3, 1),
    )


def test_an_initial_split_cuts_where_the_time_changes():
    data = pl.DataFrame({"t": [3, 1, 4, 3, 2, 3, 1, 5, 3, 2]})
    assert ti.initial_time_split(data, 0.7, time="t").testing()["t"].to_list() == [4, 5]
    assert ti.initial_time_split(data, 0.5, time="t").training()["t"].to_list() == [1, 1, 2, 2]
    split = ti.initial_validation_time_split(data, (0.4, 0.5), time="t", gap=1)
    assert [data["t"][rows].to_list() for rows in split.rows.values()] == [[1, 1], [3, 3, 3, 3], [5]]


@pytest.mark.parametrize(
    ("split", "expected"),
    [
        (ti.initial_time_split(DAYS), RelatedBy(in_row_order=True)),
        (ti.initial_time_split(DAYS, time="day", gap=WEEK), RelatedBy(time="day", gap=7)),
        (
            ti.validation_set(ti.initial_validation_time_split(DAYS, gap=2))[0],
            RelatedBy(in_row_order=True, gap=2),
        ),
        (ti.rolling_origin(DAYS, gap=2)[0], RelatedBy(in_row_order=True, gap=2)),
        (ti.sliding_window(DAYS, assess_start=4, assess_stop=4)[0], RelatedBy(in_row_order=True, gap=3)),
        (ti.sliding_index(DAYS, "day", assess_start=WEEK, assess_stop=9)[0], RelatedBy(time="day", gap=6)),
        (
            ti.sliding_period(DAYS, "day", "week", assess_start=3, assess_stop=3)[0],
            RelatedBy(time="day", gap=14),
        ),
        (
            ti.sliding_period(DAYS, "day", "week", assess_start=3, assess_stop=3, gap=0)[0],
            RelatedBy(time="day"),
        ),
        (ti.time_vfold_cv(DATA, "days", group="site")[0], RelatedBy(time="days", group="site")),
    ],
)
def test_splits_carry_their_time_and_gap(split, expected):
    assert split._related_by == expected


def test_windows_are_stored_as_ranges():
    data = pl.DataFrame({"t": np.arange(50_000, dtype=np.int32)[::-1]})
    windows = ti.sliding_index(data, "t", lookback=math.inf, assess_stop=100, step=100)
    stored = pickle.dumps(windows)
    assert len(windows) == 499
    assert len(stored) < 50_000 * 14
    assert pickle.loads(stored)[-1].assessment()["t"].to_list() == list(range(49_801, 49_901))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: ti.sliding_period(DAYS.filter(pl.col("day").dt.month() != 4), "day", "month"),
            r"Left out 1 of 10 resamples \('Slice03'\): no rows fall in the time to assess",
        ),
        (lambda: ti.time_vfold_cv(DAYS, "day", gap=70), r"\('Fold1'\): a gap of 70 days leaves no rows"),
        (lambda: ti.sliding_index(pl.concat([DAYS, DAYS]), "day"), "same 'day' give the same resample"),
        (lambda: ti.rolling_origin(DAYS.reverse()), "not sorted by 'day'"),
        (lambda: ti.initial_time_split(DAYS.reverse()), "not sorted by 'day'"),
    ],
)
def test_warnings_name_their_cause(call, message):
    with pytest.warns(ti.TidyimbWarning, match=message) as caught:
        call()
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ti.rolling_origin(DAYS, lag=2), "rows that it was fitted on"),
        (lambda: ti.rolling_origin(DAYS, 300, 100), "need 400 rows, but the data have 365"),
        (lambda: ti.rolling_origin(DAYS, gap=WEEK), "needs a column of dates"),
        (lambda: ti.rolling_origin(pl.DataFrame({"x": np.zeros(1_100_000, np.int8)})), "over the limit"),
        (lambda: ti.sliding_window(DAYS, gap=1), "a gap of 1 row leaves no rows to fit on"),
        (lambda: ti.sliding_window(DAYS, lookback=365), "cover 365 rows, too little"),
        (lambda: ti.sliding_window(DAYS.clear()), "cover 0 rows"),
        (lambda: ti.sliding_window(DAYS, lookback=1.5), "whole number"),
        (lambda: ti.sliding_window(DAYS, assess_start=2), "at least `assess_start`"),
        (lambda: ti.sliding_window(DAYS, step=0), "`step` must be"),
        (lambda: ti.sliding_index(DAYS, "day", assess_start=0), "above 0"),
        (lambda: ti.sliding_index(DAYS, "day", lookback=400), "cover 364 days, too little"),
        (lambda: ti.sliding_index(DAYS.cast(pl.Datetime), "day", assess_stop=7), "a number counts seconds"),
        (lambda: ti.sliding_index(DATA, "number", lookback=WEEK), "needs an index of dates"),
        (lambda: ti.sliding_index(DATA, "kind"), "must hold dates, date-times or numbers"),
        (lambda: ti.sliding_period(DAYS, "day", "months"), "Did you mean 'month'"),
        (lambda: ti.sliding_period(DAYS, "day", "year"), "cover 1 period of 1 year"),
        (lambda: ti.sliding_period(DAYS, "day", "week", origin="2023-01-02"), "a date or a datetime"),
        (lambda: ti.sliding_period(DAYS.shift(2), "day", "week"), "missing in 2 rows"),
        (lambda: ti.sliding_period(DATA, "number", "week"), r"sliding_index\(\) for numbers"),
        (
            lambda: ti.time_vfold_cv(DAYS.head(5), "day"),
            "5 distinct values, too few for `v=5`, which needs 6",
        ),
        (lambda: ti.time_vfold_cv(DAYS, "day", 10**12), "over the limit"),
        (lambda: ti.time_vfold_cv(DAYS, None), "name of one column"),
        (lambda: ti.time_vfold_cv(DAYS, "day", group="who"), "no column 'who'"),
        (lambda: ti.time_vfold_cv(DAYS, "day", gap=-1), "at least 0"),
        (
            lambda: ti.initial_time_split(DAYS, time="day", gap=300),
            "gap of 300 days leaves no rows for training",
        ),
        (lambda: ti.initial_time_split(pl.DataFrame({"t": [1] * 9}), time="t"), "1 distinct value, too few"),
    ],
)
def test_bad_requests(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()
