import attrs
import numpy as np
import polars as pl
import pytest

import tidyimb as ti
from tests.persist.outside import assert_only_public_names, restored_registry, run_page
from tidyimb.testing import check_step

DATA = ti.datasets.haberman()


@pytest.fixture(scope="module")
def page():
    with run_page("own-steps") as module:
        yield vars(module)


def test_the_page_runs(page):
    data = page["data"]
    assert page["caps"]["value"].to_list() == [67, 13]
    assert np.quantile(data.select("Age", "AxNodes").to_numpy(), 0.9, axis=0) == pytest.approx([67, 13])
    assert "step_cap('Age', 'AxNodes', quantile=0.9)" in repr(page["rec"])
    assert page["fit"].predict(data.drop("Survival")).height == data.height
    tried = page["results"].collect_metrics()["quantile"]
    assert (tried.min(), tried.max(), tried.n_unique()) == (0.8, 1, 4)
    best = page["results"].select_best(metric="roc_auc")["quantile"].item()
    assert page["tuned"].extract_recipe().bake(data)["Age"].max() == pytest.approx(
        np.quantile(data["Age"], best)
    )


def test_the_page_uses_only_public_names():
    assert_only_public_names("own-steps")


def test_the_method_is_add_step(page):
    recipe = ti.recipe("Survival ~ .")
    assert recipe.step_cap("Age", id="a") == recipe.add_step(page["Cap"](columns=("Age",), id="a"))
    assert "step_cap(all_numeric_predictors(), " in repr(recipe.step_cap())
    with pytest.raises(
        ti.ArgumentError, match=r"step_cap\(\) has no argument 'quantil'. Did you mean 'quantile'"
    ):
        recipe.step_cap(quantil=0.5)


def test_a_class_can_give_its_default_columns():
    with restored_registry():

        @ti.register_step
        @attrs.frozen(kw_only=True)
        class OnOutcome(ti.Step):
            columns: ti.Selector = ti.all_outcomes()

        assert "step_on_outcome(all_outcomes())" in repr(ti.recipe("y ~ .").step_on_outcome())
        assert "step_on_outcome('x')" in repr(ti.recipe("y ~ .").step_on_outcome("x"))


def test_a_built_in_step_is_not_replaced():
    class Center(ti.Step):
        pass

    with pytest.warns(ti.TidyimbWarning, match=r"step_center\(\) is built in"):
        assert ti.register_step(Center) is Center
    assert not isinstance(ti.recipe("y ~ .").step_center().steps[0], Center)


def test_only_a_step_can_be_registered():
    with pytest.raises(ti.ArgumentError, match="must be a subclass of Step"):
        ti.register_step(ti.FittedStep)


@attrs.frozen(kw_only=True)
class Faulty(ti.Step):
    fault: str

    def prep(self, data, columns):
        if self.fault == "warns":
            np.log(np.zeros(1))
        if self.fault == "raises" and data.frame.height == 1:
            raise IndexError("a second row")
        return FittedFaulty(columns, self.fault, np.random.default_rng().random() * (self.fault == "random"))


@attrs.frozen
class FittedFaulty(ti.FittedStep):
    columns: list[str]
    fault: str
    shift: float

    def expressions(self):
        for name in self.columns:
            column = pl.col(name) if self.fault == "patterns" else pl.selectors.by_name(name).as_expr()
            changes = {
                "learns late": column - column.mean(),
                "nan": column.cast(pl.Float64).fill_null(np.nan),
                "outcome": column + pl.col("Survival").is_null(),
            }
            yield changes.get(self.fault, column + self.shift)
        if self.fault == "always":
            yield pl.lit(1).alias("added")

    def tidy(self):
        return {"column": self.columns} if self.fault == "tidy" else None


def check_faulty(fault, **options):
    check_step(
        lambda recipe, names: recipe.add_step(Faulty(columns=names, fault=fault)), DATA, "Survival", **options
    )


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("learns late", "batches: A row must bake the same"),
        ("nan", "nulls_in_new_data: .*have NaN"),
        ("outcome", "no_outcome: "),
        ("always", "empty_selection: "),
        ("patterns", "odd_names: "),
        ("random", "repeatable: "),
        ("raises", "one_training_row: .*IndexError"),
        ("tidy", "repr_and_tidy: "),
        ("warns", "Unexpected warning: divide by zero"),
    ],
)
def test_the_checks_find_a_fault(fault, message):
    with pytest.raises(AssertionError, match=f"(?s)^step_faulty failed.*{message}"):
        check_faulty(fault)


def test_the_checks_hold_a_step_to_its_claim_to_refuse_nulls():
    check_faulty("none")
    with pytest.raises(AssertionError, match="nulls_in_training: .*No DataError was raised"):
        check_faulty("none", takes_nulls=False)


def test_the_checks_notice_our_own_warnings():
    with pytest.raises(AssertionError, match="Unexpected warning: .*'constant'"):
        check_step(ti.Recipe.step_scale, DATA.with_columns(constant=1), "Survival")


def test_a_check_can_be_skipped_and_a_warning_allowed():
    check_faulty("tidy", skip=["repr_and_tidy"])
    check_faulty("warns", allow_warnings=["divide by zero"])
    with pytest.raises(ti.ArgumentError, match="Did you mean 'batches'"):
        check_faulty("none", skip=["batch"])


def test_the_package_does_not_hide_the_function_testing():
    split = ti.initial_split(DATA)
    assert ti.testing(split).equals(ti.assessment(split))
