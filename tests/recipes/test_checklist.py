"""What every step must do."""

import importlib
import pickle
import pkgutil

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.helpers import assert_same_values, ignore_warnings
from tests.recipes import examples
from tests.recipes.examples import DATA

EXAMPLES = [
    example
    for module in pkgutil.iter_modules(examples.__path__)
    for example in importlib.import_module(f"{examples.__name__}.{module.name}").EXAMPLES
]
ODD_NAMES = ["^p.*$", "*", "a `b` <c>[0]", "values"]

pytestmark = ignore_warnings


def test_every_step_has_an_example():
    assert {example.step for example in EXAMPLES} == {
        name for name in vars(ti.Recipe) if name.startswith("step_")
    }


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.step)
class TestStep:
    @pytest.fixture
    def data(self, example):
        return DATA.select(*example.columns, "y")

    @pytest.fixture
    def recipe(self, example):
        return example.added_to(ti.recipe("y ~ ."), example.columns)

    def test_an_empty_selection_changes_nothing(self, example, data):
        if not example.selects:
            pytest.skip("this step takes no selection")
        prepped = example.added_to(ti.recipe("y ~ ."), ()).prep(data)
        assert_frame_equal(prepped.bake(data), data)
        assert_frame_equal(prepped.juice(), data)
        assert prepped.tidy(1).height == 0

    def test_a_missing_column_is_named(self, example, recipe, data):
        with pytest.raises(ti.DataError, match=repr(example.columns[0])):
            recipe.prep(data).bake(data.drop(example.columns[0]))

    def test_new_data_need_no_outcome(self, recipe, data):
        prepped = recipe.prep(data)
        assert_frame_equal(prepped.bake(data.drop("y")), prepped.bake(data).drop("y"))

    @pytest.mark.parametrize("rows", [0, 1])
    def test_a_few_rows_bake_as_they_do_among_many(self, recipe, data, rows):
        prepped = recipe.prep(data)
        assert_frame_equal(prepped.bake(data.head(rows)), prepped.bake(data).head(rows))

    def test_a_tall_frame_in_chunks_bakes_as_a_short_one_does(self, recipe, data):
        prepped, short = recipe.prep(data), pl.concat([data.clear(1), data])
        tall = pl.concat([pl.concat([short] * 300, rechunk=True)] * 3, rechunk=False)
        assert_frame_equal(prepped.bake(tall), pl.concat([prepped.bake(short)] * 900), rel_tol=1e-12)

    def test_training_on_one_row_works_or_is_refused(self, recipe, data):
        try:
            baked = recipe.prep(data.head(1)).bake(data)
        except ti.TidyimbError as error:
            refusal = str(error)
        else:
            assert not any(column.is_nan().any() for column in baked if column.dtype.is_float())
            return
        assert refusal.startswith(recipe.steps[0].title)

    def test_nulls_in_new_data_leave_the_other_rows_alone(self, example, recipe, data):
        prepped = recipe.prep(data)
        baked = prepped.bake(pl.concat([data.clear(1), data]))
        assert_frame_equal(baked.tail(-1), prepped.bake(data))
        assert not any(column.is_nan().any() for column in baked if column.dtype.is_float())

    def test_nulls_in_training(self, example, recipe, data):
        gappy = data.with_columns(pl.col(example.columns[0]).shift(3))
        if example.takes_nulls:
            assert recipe.prep(gappy).bake(data).null_count().sum_horizontal().item() < data.height / 4
        else:
            with pytest.raises(ti.DataError, match=repr(example.columns[0])):
                recipe.prep(gappy)

    def test_odd_column_names_are_literal(self, example, data):
        def results(names):
            ti.set_seed(1)
            renamed = data.rename(dict(zip(example.columns, names, strict=True)))
            prepped = example.added_to(ti.recipe("y ~ ."), names).prep(renamed)
            frames = (prepped.juice(), prepped.bake(renamed))
            return [
                pl.DataFrame([column.alias(f"c{i}") for i, column in enumerate(frame)]) for frame in frames
            ]

        for odd, plain in zip(
            results(ODD_NAMES[: len(example.columns)]), results(example.columns), strict=True
        ):
            assert_same_values(odd, plain)

    def test_lazy_and_pandas_frames_bake_alike(self, recipe, data):
        prepped = recipe.prep(data)
        lazy = prepped.bake(data.lazy())
        assert isinstance(lazy, pl.LazyFrame)
        assert_frame_equal(lazy.collect(), prepped.bake(data))
        assert_same_values(prepped.bake(data.to_pandas()), prepped.bake(data))

    def test_training_is_repeatable_and_changes_nothing(self, recipe, data):
        before = data.clone()
        assert_frame_equal(recipe.prep(data).juice(), recipe.prep(data).juice())
        assert_frame_equal(data, before)

    def test_a_trained_step_can_go_to_another_process(self, recipe, data):
        prepped = recipe.prep(data, retain=False)
        assert_frame_equal(pickle.loads(pickle.dumps(prepped)).bake(data), prepped.bake(data))

    def test_repr_and_tidy(self, example, recipe, data):
        for stage in (recipe, recipe.prep(data)):
            assert f"1. {example.step}(" in repr(stage)
            assert " at 0x" not in repr(stage)
            assert stage.tidy()["type"].to_list() == [example.step.removeprefix("step_")]
            assert stage.tidy(1).columns[0] == "terms"
            assert stage.tidy(1).columns[-1] == "id"
