"""What cannot be saved is refused, unless predictions do not need it."""

import attrs
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.helpers import ignore_warnings
from tests.persist.cases import NEW_ROWS, PLAIN, TRAINING, EvenWeights, EveryRowButOne, fit_of, miss_rate

pytestmark = ignore_warnings


@attrs.frozen(kw_only=True)
class Halve(ti.Step):
    def prep(self, data, columns):
        return FittedHalve(columns)


@attrs.frozen
class FittedHalve(ti.FittedStep):
    columns: list[str]

    def expressions(self):
        yield pl.col(self.columns) / 2


class Coin(ti.Engine, ti.EngineFit):
    name = "coin"

    def fit(self, problem, arguments):
        return self

    def predict(self, x):
        return np.full((len(x), 2), 0.5)


def fitted(recipe, spec=None, tailor=None):
    return ti.workflow(recipe, spec or ti.logistic_reg(), tailor).fit(TRAINING)


def with_sklearn_step():
    from sklearn.preprocessing import StandardScaler

    return fitted(ti.recipe(PLAIN).step_sklearn(StandardScaler(), "normal"))


def with_sklearn_model(wrap=lambda spec: spec):
    from sklearn.naive_bayes import GaussianNB

    return fitted(PLAIN, wrap(ti.sklearn_model(GaussianNB())))


REFUSED = {
    r"step_mutate\(\) cannot be saved. Its expression has .*hash.* SQL text": lambda: fitted(
        ti.recipe(PLAIN).step_mutate(noise=pl.col("normal").hash() % 7)
    ),
    r"step_filter\(\) cannot be saved. Its expression chooses columns .* Name them": lambda: (
        ti.recipe(PLAIN).step_filter(pl.sum_horizontal(pl.selectors.float()) > 0, skip=False).prep(TRAINING)
    ),
    r"step_mutate\(\) cannot be saved": lambda: fitted(  # residuals need it
        ti.recipe("positive ~ normal").step_mutate(positive=pl.col("positive").hash() % 7, skip=True),
        ti.linear_reg(),
    ),
    r"step_halve\(\) cannot be saved. FittedHalve is a class of your own": lambda: fitted(
        ti.recipe(PLAIN).add_step(Halve(columns="normal"))
    ),
    r"step_sklearn\(\) cannot be saved.* Use a built-in step": with_sklearn_step,
    r"sklearn_model\(\) cannot be saved.* rand_forest": with_sklearn_model,
    r"sklearn_model\(\) cannot be saved": lambda: with_sklearn_model(ti.undersample_ensemble),
    "Coin is a class of your own. Mark it with @ti.saved_as": lambda: fitted(
        PLAIN, ti.logistic_reg().set_engine(Coin())
    ),
    r"This Workflow has learned nothing yet. Call fit\(\)": lambda: ti.workflow(PLAIN, ti.logistic_reg()),
    r"This Recipe has learned nothing yet. Call prep\(\)": lambda: ti.recipe(PLAIN),
    r"This LogisticReg has learned nothing yet": ti.logistic_reg,
    r"This Tailor has learned nothing yet": ti.tailor,
    r"Save its fit, from extract_workflow\(\)": lambda: ti.workflow(PLAIN, ti.logistic_reg()).last_fit(
        ti.initial_split(TRAINING)
    ),
    "Fit the workflow that you choose": lambda: ti.workflow(PLAIN, ti.logistic_reg()).fit_resamples(
        ti.vfold_cv(TRAINING, v=2)
    ),
    "must be a fitted workflow, .* not DataFrame": lambda: TRAINING,
    "The fit comes first": lambda: "model.tidyimb",
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_refusal_gives_the_way_round_and_keeps_the_old_file(message, path):
    fit = REFUSED[message]()
    path.write_text("old")
    with pytest.raises(ti.ArgumentError, match=message):
        ti.save(fit, path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def with_imported_sampler():
    from imblearn.under_sampling import RandomUnderSampler

    return fitted(ti.recipe(PLAIN).step_sampler(RandomUnderSampler()))


DESCRIBED = {
    "RandomUnderSampler": with_imported_sampler,
    "step_every_row_but_one": lambda: fitted(ti.recipe(PLAIN).add_step(EveryRowButOne(columns="y"))),
    "step_halve": lambda: fitted(ti.recipe(PLAIN).add_step(Halve(columns="normal", skip=True))),
    "step_filter": lambda: fitted(
        ti.recipe("amount ~ normal").step_filter(pl.col("amount") > pl.col("amount").min()), ti.linear_reg()
    ),
    "cs.float": lambda: fitted(ti.recipe(PLAIN).step_center(pl.selectors.float())),
    "even_weights": lambda: (
        ti.workflow(PLAIN, ti.logistic_reg()).add_case_weights(EvenWeights()).fit(TRAINING)
    ),
    "miss_rate": lambda: fitted(
        PLAIN,
        tailor=ti.tailor(folds=2).adjust_probability_threshold(
            minimize=ti.new_class_metric(miss_rate, "minimize")
        ),
    ),
}


@pytest.mark.parametrize("part", DESCRIBED)
def test_a_part_that_only_training_needs_keeps_its_description(part, path):
    fit = DESCRIBED[part]()
    ti.save(fit, path)
    loaded = ti.load(path)
    assert_frame_equal(loaded.augment(NEW_ROWS), fit.augment(NEW_ROWS), check_exact=True)
    assert (repr(loaded), repr(loaded.workflow)) == (repr(fit), repr(fit.workflow))
    with pytest.raises(
        ti.ArgumentError, match=f"kept only the description of .*{part}.* build this part anew"
    ):
        loaded.workflow.fit(TRAINING)


def test_a_described_step_keeps_its_table(path):
    ti.save(fit_of("workflow-described"), path)
    assert ti.load(path).extract_recipe().tidy(3)["dropped"].to_list() == [1]


def test_a_fit_that_would_not_load_is_not_written(path):
    fit = fit_of("model-nearest_neighbor-kknn")
    broken = attrs.evolve(fit, engine_fit=attrs.evolve(fit.engine_fit, neighbors=500))
    with pytest.raises(ti.ArgumentError, match=r"would not load \(there are too few neighbours"):
        ti.save(broken, path)
    assert not path.exists()


def test_a_path_must_be_one():
    for call in (lambda: ti.save(fit_of("tailor"), None), lambda: ti.load(3)):
        with pytest.raises(ti.ArgumentError, match="`path` must be the name of a file"):
            call()
