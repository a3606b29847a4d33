import numpy as np
import pandas as pd
import polars as pl
import pytest

import tidyimb as ti
from tests.helpers import from_r, simulated
from tidyimb.data.frames import as_frame
from tidyimb.data.levels import observed_levels, sorted_labels


def test_text_sorts_as_in_r():
    assert sorted_labels(from_r("random")["labels"]) == from_r("random")["sorted_labels"]


def test_nan_becomes_null_and_infinity_stays():
    frame = as_frame(pl.DataFrame({"^a$": [1.0, np.nan], "b": [np.inf, -np.inf]}))
    assert frame.rows() == [(1.0, np.inf), (None, -np.inf)]


def test_pandas_gives_the_same_fit_as_polars():
    data = simulated(40, 15).with_columns(g=pl.Series(["u", "v", "w"] * 18 + ["u"]))
    shuffled_index = data.to_pandas().set_axis(range(55, 0, -1)).astype({"g": "category"})
    expected = ti.logistic_reg().fit("y ~ .", data)
    found = ti.logistic_reg().fit("y ~ .", shuffled_index)
    assert found.tidy().equals(expected.tidy())
    assert found.predict(shuffled_index, "prob").equals(expected.predict(data, "prob"))


def test_pandas_columns_keep_their_order_and_are_copied():
    data = pd.DataFrame({"a": [1.5, np.nan], "b": ["u", None], "": [2.5, 3.5], 4: [1, 2]})
    frame, floats = as_frame(data), data[["a", ""]].copy()
    only_floats = as_frame(floats)
    data.iloc[0, 0] = floats.iloc[0, 0] = 9
    assert frame.to_dict(as_series=False) == {"a": [1.5, None], "b": ["u", None], "": [2.5, 3.5], "4": [1, 2]}
    assert only_floats.rows() == [(1.5, 2.5), (None, 3.5)]


def test_a_column_without_a_name_keeps_none():
    data = pl.DataFrame({"": [1.0, 2.0, 3.0], "y": ["a", "b", "a"], "z": 0})
    baked = ti.recipe("y ~ . - z", data).step_center().prep().bake(data)
    assert baked.to_dict(as_series=False) == {"": [-1, 0, 1], "y": ["a", "b", "a"]}


def test_only_a_declared_order_of_pandas_categories_becomes_an_enum():
    frame = as_frame(
        pd.DataFrame(
            {
                "sorted": pd.Categorical(["a", "b", None]),
                "reversed": pd.Categorical(["a", "b", None], categories=["b", "a"]),
                "ordered": pd.Categorical(["a", "b", None], ordered=True),
                7: pd.Categorical([10, 2, 1]),
            }
        )
    )
    assert frame.dtypes == [pl.Categorical, pl.Enum(["b", "a"]), pl.Enum(["a", "b"]), pl.Categorical]
    assert frame["reversed"].to_list() == ["a", "b", None]
    assert observed_levels(frame["7"]) == ["1", "2", "10"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "Several columns are named 'a'"),
        (pd.DataFrame({"a": [1, "x"]}), "'a' mixes types"),
        (np.zeros((2, 2)), "Polars or pandas frame, not ndarray"),
    ],
)
def test_unusable_input_is_named(data, message):
    with pytest.raises(ti.TidyimbError, match=message):
        ti.initial_split(data)


def test_changing_a_frame_in_place_does_not_reach_a_split_of_it():
    data = simulated(8, 4)
    split = ti.initial_split(data)
    data.drop_in_place("x1")
    assert "x1" in split.training()


class TestFactor:
    def test_levels_match_by_value_and_labels_may_merge(self):
        data = pl.DataFrame({"y": [2.0, 1.0, None, 3.0]})
        result = ti.factor(data, "y", levels=[3, 2, 1], labels=["high", "low", "low"])["y"]
        assert result.dtype == pl.Enum(["high", "low"])
        assert result.to_list() == ["low", "low", None, "high"]

    @pytest.mark.parametrize(
        ("values", "levels"),
        [([10, 2, 1], ["1", "2", "10"]), (["Yes", "no"], ["no", "Yes"]), ([True, False], ["False", "True"])],
    )
    def test_default_order(self, values, levels):
        assert ti.factor(pl.DataFrame({"y": values}), "y")["y"].dtype == pl.Enum(levels)

    def test_labels_may_be_a_mapping(self):
        result = ti.factor(pl.DataFrame({"y": [0, 0, 1]}), "y", labels={1: "Yes", 0: "No"})["y"]
        assert (result.to_list(), result.dtype) == (["No", "No", "Yes"], pl.Enum(["Yes", "No"]))

    def test_a_lazy_frame_stays_lazy(self):
        result = ti.factor(pl.LazyFrame({"y": ["b", "a"]}), "y")
        assert result.collect_schema()["y"] == pl.Enum(["a", "b"])
        assert result.collect()["y"].to_list() == ["b", "a"]

    def test_a_value_outside_the_levels_is_not_lost(self):
        with pytest.raises(ti.DataError, match="'yes'.*Did you mean 'Yes'"):
            ti.factor(pl.DataFrame({"y": ["yes", "No"]}), "y", levels=["Yes", "No"])

    @pytest.mark.parametrize(
        "arguments",
        [{"levels": ["a", "a"]}, {"labels": ["x"]}, {"levels": "ab"}, {"levels": {"a": 1, "b": 2}}],
    )
    def test_bad_levels(self, arguments):
        with pytest.raises(ti.ArgumentError, match=next(iter(arguments))):
            ti.factor(pl.DataFrame({"y": ["a", "b"]}), "y", **arguments)


def test_haberman_has_the_published_counts():
    data = ti.datasets.haberman()
    assert data.row(0) == (30, 64, 1, "Survived")
    assert data["Survival"].value_counts(sort=True).rows() == [("Survived", 225), ("Died", 81)]
