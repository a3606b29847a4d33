"""Groups and times, said once, reach every split inside a fit."""

import datetime as dt

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import tidyimb as ti
from tests.tuning.probes import slope

CALIBRATED = ti.tailor(seed=1).adjust_probability_calibration()
SEARCH = ti.tailor(folds=3, seed=1).adjust_probability_threshold(maximize=ti.j_index)
HERE = ti.control_resamples(workers=1)
FORMULA = "y ~ x + row"  # `row` lets a probe see which rows it was given


def visits(patients=120, each=6, columns=4, seed=0):
    """Near copies of each patient's row. The outcome is noise for each patient, so no model has skill."""
    random = np.random.default_rng(seed)
    who = np.repeat(np.arange(patients), each)
    x = random.normal(size=(patients, columns))[who] + 0.02 * random.normal(size=(len(who), columns))
    return pl.DataFrame(x, orient="row").with_columns(who=who, y=(random.random(patients) < 0.25)[who] * 1)


def panel(rows=600, seed=0):
    """Sixty patients on a hundred days, in no order."""
    random = np.random.default_rng(seed)
    y = (random.random(rows) < 0.3) * 1
    return pl.DataFrame(
        {
            "row": np.arange(rows),
            "who": [f"p{number}" for number in random.integers(0, 60, rows)],
            "day": [dt.date(2024, 1, 1) + dt.timedelta(int(days)) for days in random.integers(0, 100, rows)],
            "x": random.normal(size=rows) + 2 * y,
            "y": y,
        }
    )


PANEL = panel()


def risk(fit, frame):
    return fit.predict(frame, type="prob")[".pred_1"].to_numpy()


class Spy(ti.Engine):
    """Notes the rows that each fit is trained on, and the rows that it then scores or holds out."""

    name = "spy"
    takes_weights = True

    def __init__(self, holdout=0):
        self.holdout, self.pairs = holdout, []

    def holdout_share(self, arguments, rows):
        return self.holdout

    def fit(self, problem, arguments):
        row, signal = map(problem.names.index, ["row", "x"])
        trained, pairs = PANEL[problem.x[:, row].astype(int)], self.pairs
        if problem.holdout is not None:
            pairs.append((trained, PANEL[problem.holdout.x[:, row].astype(int)]))

        class Fit(ti.EngineFit):
            def predict(self, x):
                if not (scored := PANEL[x[:, row].astype(int)])["row"].is_in(trained["row"].implode()).any():
                    pairs.append((trained, scored))
                p = 1 / (1 + np.exp(2 - 2 * x[:, signal]))
                return np.column_stack([p, 1 - p] if problem.classes[0] == "1" else [1 - p, p])

        return Fit()

    @property
    def model(self):
        return ti.rand_forest(mode="classification").set_engine(self)

    def assert_obeys(self, group=None, time=None, gap=0):
        assert self.pairs
        for trained, held in self.pairs:
            if group:
                assert not set(trained[group]) & set(held[group])
            if time:
                assert (held[time].min() - trained[time].max()).days > gap


USES = {
    "early stopping": lambda spy: ti.workflow(FORMULA, spy(0.2)),
    "calibration": lambda spy: ti.workflow(FORMULA, spy(), CALIBRATED),
    "threshold": lambda spy: ti.workflow(ti.recipe(FORMULA).step_upsample(), spy(), SEARCH),
    "early stopping inside a threshold's folds": lambda spy: ti.workflow(FORMULA, spy(0.3), SEARCH),
    "quantifier": lambda spy: ti.quantifier(ti.workflow(FORMULA, spy()), "pacc", seed=1),
    "pilot": lambda spy: ti.workflow(FORMULA, ti.logistic_reg()).add_case_weights(
        ti.wce_weights(pilot=spy(), seed=1)
    ),
}
RELATIONS = [{"group": "who"}, {"time": "day"}, {"time": "day", "gap": 5}, {"group": "who", "time": "day"}]


def spied(use):
    engine = Spy()

    def spy(holdout=0):
        engine.holdout = holdout
        return engine.model

    return engine, use(spy)


@pytest.mark.parametrize("relation", RELATIONS, ids=str)
@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_every_inner_split_obeys(use, relation):
    ti.set_seed(1)
    engine, spec = spied(use)
    spec.fit(PANEL, **relation)
    engine.assert_obeys(**relation)


def test_the_spy_sees_a_fit_that_is_not_told():
    engine, spec = spied(USES["calibration"])
    spec.fit(PANEL)
    for relation in RELATIONS:
        with pytest.raises(AssertionError):
            engine.assert_obeys(**relation)


def test_a_gap_can_be_a_duration():
    engine, spec = spied(USES["calibration"])
    spec.fit(PANEL.with_columns(pl.col("day").cast(pl.Datetime("ns"))), time="day", gap=dt.timedelta(weeks=1))
    assert {(held["day"].min() - trained["day"].max()).days for trained, held in engine.pairs} == {8}


@pytest.mark.parametrize(
    ("column", "role", "relation"),
    [("who", "group", "group"), ("who", "id", "group"), ("who", "ID", "group"), ("day", "time", "time")],
)
def test_a_recipes_roles(column, role, relation):
    engine = Spy()
    recipe = ti.recipe(f"{FORMULA} + {column}").update_role(column, new_role=role)
    fit = ti.workflow(recipe, engine.model, SEARCH).fit(PANEL)
    engine.assert_obeys(**{relation: column})
    assert fit.predict(PANEL.select("x", "row")).height == PANEL.height


def test_of_several_ids_the_coarsest_that_can_be_split_is_the_group():
    rows = PANEL.with_columns(visit=pl.col("row") // 2, site=pl.col("row") % 2)
    recipe = ti.recipe("y ~ . - day").update_role("row", "visit", "site", "who", new_role="id")
    assert "whole groups of 'who'" in repr(ti.workflow(recipe, ti.logistic_reg()).fit(rows))


def test_an_id_that_does_not_repeat_changes_nothing():
    recipe = ti.recipe("y ~ x + row").update_role("row", new_role="id")
    with_id, without = (ti.workflow(each, ti.logistic_reg(), SEARCH).fit(PANEL) for each in (recipe, "y ~ x"))
    assert with_id.threshold == without.threshold
    assert "600 rows in 3 folds, held out at random" in repr(with_id)


def test_a_blank_id_is_a_group_of_its_own():
    """Were the blanks one group, it would have all the events."""
    blank = pl.when(pl.col("row") % 2 == 0).then(pl.lit(" "))
    rows = PANEL.with_columns(who=pl.when(pl.col("y") == 0).then("who").otherwise(blank))
    assert ti.workflow("y ~ x", ti.logistic_reg(), SEARCH).fit(rows, group="who").threshold > 0


class TestCarried:
    SPLITS = (
        pytest.param(ti.group_initial_split(PANEL, "who", seed=1), {"group": "who"}, id="group"),
        pytest.param(ti.initial_time_split(PANEL, time="day"), {"time": "day"}, id="time"),
        pytest.param(ti.initial_time_split(PANEL, time="day", gap=3), {"time": "day", "gap": 3}, id="gap"),
    )
    FOLDS = (
        pytest.param(ti.group_vfold_cv(PANEL, "who", v=2, seed=1), {"group": "who"}, id="group"),
        pytest.param(ti.time_vfold_cv(PANEL, "day", v=2), {"time": "day"}, id="time"),
    )

    @pytest.mark.parametrize(("split", "relation"), SPLITS)
    def test_by_a_split(self, split, relation):
        for run in (lambda wf: wf.last_fit(split).extract_workflow(), lambda wf: wf.fit(split.training())):
            engine = Spy()
            fit = run(ti.workflow(FORMULA, engine.model, SEARCH))
            fit.workflow.fit(PANEL)
            engine.assert_obeys(**relation)

    def test_by_a_split_in_row_order(self):
        engine = Spy()
        ti.workflow(FORMULA, engine.model, SEARCH).fit(ti.initial_time_split(PANEL.drop("day")).training())
        assert len(engine.pairs) == 3
        assert all(trained["row"].max() < held["row"].min() for trained, held in engine.pairs)

    @pytest.mark.parametrize(("folds", "relation"), FOLDS)
    def test_by_resamples_to_every_refit(self, folds, relation):
        engine = Spy()
        workflow = ti.workflow(FORMULA, engine.model.set_args(min_n=ti.tune()), SEARCH)
        results = workflow.tune_grid(folds, grid=ti.expand_grid(min_n=[2, 3]), control=HERE)
        results.fit_best()
        results.extract_workflow().finalize_workflow({"min_n": 2}).fit(PANEL)
        for best in (results.select_best(), results.show_best(n=1), results.select_by_pct_loss("min_n")):
            workflow.finalize_workflow(best).fit(PANEL)
        engine.assert_obeys(**relation)

    def test_a_column_that_was_dropped_matters_only_to_a_fit_that_needs_it(self):
        rows = PANEL.drop("who")
        workflow = ti.workflow("y ~ x", ti.logistic_reg()).fit(PANEL, group="who").workflow
        assert workflow.fit(rows).tidy().height == 2
        with pytest.raises(ti.DataError, match=r"whole groups of 'who'\. The data have no column 'who'"):
            workflow.add_tailor(SEARCH).fit(rows)

    def test_by_a_saved_fit(self, tmp_path):
        relation = {"group": "who", "time": "day", "gap": 2}
        fit = ti.workflow(ti.recipe("y ~ . - row"), ti.logistic_reg(), SEARCH).fit(PANEL, **relation)
        ti.save(fit, tmp_path / "fit")
        loaded, other = ti.load(tmp_path / "fit"), panel(seed=1)
        assert repr(loaded) == repr(fit)
        assert "whole groups of 'who', forward in time by 'day' after a gap of 2" in repr(loaded)
        told = ti.workflow("y ~ x", ti.logistic_reg(), SEARCH).fit(other, **relation)
        assert loaded.workflow.fit(other).threshold == told.threshold


class TestPredictors:
    @pytest.mark.parametrize(
        "preprocessor", ["y ~ .", "y ~ .^2", ti.recipe("y ~ ."), ti.recipe("y ~ .", PANEL)]
    )
    def test_a_dot_leaves_out_the_group_and_the_time(self, preprocessor):
        fit = ti.workflow(preprocessor, ti.logistic_reg()).fit(PANEL, group="who", time="day")
        assert fit.predictors == ["row", "x"]

    def test_a_model_alone(self):
        fit = ti.logistic_reg().fit("y ~ .", PANEL, group="who", time="day")
        assert fit.predictors == ["row", "x"]
        assert "Rows are held out in whole groups of 'who', forward in time by 'day'." in repr(fit)

    @pytest.mark.parametrize("preprocessor", ["y ~ x + row", ti.recipe("y ~ . - who - day").step_sqrt("row")])
    def test_a_column_that_is_named_stays(self, preprocessor):
        assert "row" in ti.workflow(preprocessor, ti.logistic_reg()).fit(PANEL, time="row").predictors

    def test_step_date_still_finds_the_time(self):
        recipe = ti.recipe("y ~ . - row").step_date(features="dow", keep_original_cols=False)
        fit = ti.workflow(recipe, ti.logistic_reg()).fit(PANEL, group="who", time="day")
        assert set(fit.predictors) == {"x", "day"}


class TestTargetEncoding:
    def test_a_level_that_belongs_to_one_patient_says_nothing(self):
        rows = visits().with_columns(town=pl.format("t{}", "who"))
        recipe = ti.recipe("y ~ town + who").update_role("who", new_role="group").step_lencode_glm(seed=1)
        encoded = recipe.prep(rows).juice()
        assert abs(np.corrcoef(encoded["town"], encoded["y"])[0, 1]) < 0.2  # 0.97 from random folds

    def test_later_outcomes_do_not_reach_a_row(self):
        recipe = ti.recipe("y ~ who + day").update_role("day", new_role="time").step_lencode_glm(seed=1)
        is_late = pl.col("day") > dt.date(2024, 3, 1)
        # The same outcomes on other rows, so that the overall rate stays.
        shuffled = PANEL.with_columns(
            pl.when(is_late).then(pl.col("y").reverse().over(is_late)).otherwise("y")
        )
        first, second = (recipe.prep(rows).juice() for rows in (PANEL, shuffled))
        assert first.filter(~is_late)["who"].to_list() == pytest.approx(
            second.filter(~is_late)["who"].to_list()
        )
        assert first["who"].to_list() != second["who"].to_list()


class TestSvm:
    @staticmethod
    def noise(rows, seed):
        random = np.random.default_rng(seed)
        return pl.DataFrame(random.normal(size=(rows, 10))).with_columns(y=(random.random(rows) < 0.05) * 1)

    @pytest.mark.parametrize("sampler", ["step_smote", "step_adasyn", "step_smote_enn", "step_nearmiss"])
    @pytest.mark.parametrize("bagged", [False, True])
    def test_is_not_sure_about_noise_after_a_sampler(self, sampler, bagged):
        recipe, model = getattr(ti.recipe("y ~ ."), sampler)(seed=1), ti.svm_rbf(seed=1)
        fit = ti.workflow(recipe, ti.balanced_bagging(model, times=3, seed=1) if bagged else model)
        assert (risk(fit.fit(self.noise(600, 1)), self.noise(5000, 2)) > 0.9).sum() < 10

    def test_its_probabilities_stay_at_the_sampled_balance(self):
        """With equal priors, the log-odds between N(0, 1) and N(2, 1) are 2x - 2."""
        fit = ti.workflow(ti.recipe("y ~ x").step_smote(seed=1), ti.svm_linear(seed=1)).fit(panel(3000))
        x = np.array([0.0, 1.0, 2.0])
        assert risk(fit, pl.DataFrame({"x": x})) == pytest.approx(1 / (1 + np.exp(2 - 2 * x)), abs=0.04)

    def test_too_few_events_for_the_sampler_in_a_fold(self):
        rows = pl.concat([PANEL.filter(y=1).head(6), PANEL.filter(y=0).head(60)])
        with pytest.warns(ti.TidyimbWarning, match="may be overconfident.*step_smote"):
            ti.workflow(ti.recipe("y ~ x").step_smote(), ti.svm_rbf()).fit(rows)

    @pytest.mark.parametrize(
        "recipe", [ti.recipe("y ~ . - who"), ti.recipe("y ~ . - who").step_smote(seed=1)]
    )
    def test_its_folds_keep_groups_together(self, recipe):
        fit = ti.workflow(recipe, ti.svm_rbf(seed=1)).fit(visits(150, columns=10), group="who")
        assert np.ptp(risk(fit, visits(300, each=1, columns=10, seed=1))) < 0.4


class TestNoise:
    @pytest.mark.filterwarnings("ignore:On held-out rows, a higher probability")
    def test_calibration_is_not_fooled_by_repeat_visits(self):
        workflow = ti.workflow("y ~ . - who", ti.nearest_neighbor(neighbors=3), CALIBRATED)
        told, untold = (risk(workflow.fit(visits(), group=group), visits(seed=1)) for group in ("who", None))
        assert np.ptp(told) < 0.4 < 0.9 < np.ptp(untold)

    @pytest.mark.filterwarnings("ignore:On held-out rows, a higher probability")
    def test_a_time_split_calibrates_on_later_rows(self):
        x = lfilter(
            [np.sqrt(1 - 0.99**2)], [1, -0.99], np.random.default_rng(0).normal(size=(6000, 9)), axis=0
        )
        rows = pl.DataFrame(x[:, :8], orient="row").with_columns(y=(0.4 * x[:, 0] + x[:, 8] > 1) * 1)
        workflow = ti.workflow("y ~ .", ti.nearest_neighbor(neighbors=5), CALIBRATED)
        result = workflow.last_fit(ti.initial_time_split(rows, prop=0.5), metrics=ti.mn_log_loss)
        assert result.collect_metrics()[".estimate"][0] < 0.7  # 1.06 from shuffled folds


class TestRefusals:
    NEEDING = (
        pytest.param(ti.workflow("y ~ x", ti.logistic_reg(), SEARCH), id="tailor"),
        pytest.param(ti.workflow("y ~ x", slope(holdout=0.2)), id="early stopping"),
        pytest.param(ti.workflow("y ~ x", ti.svm_rbf()), id="svm"),
        pytest.param(ti.workflow(ti.recipe("y ~ x").step_smote(), ti.svm_rbf()), id="sampled svm"),
        pytest.param(ti.workflow("y ~ x", ti.logistic_reg()).add_case_weights(ti.wce_weights()), id="pilot"),
    )

    @pytest.mark.parametrize("workflow", NEEDING)
    def test_one_group_has_every_event(self, workflow):
        rows = PANEL.with_columns(who=pl.when(y=1).then(pl.lit("sick")).otherwise("who"))
        with pytest.raises(ti.DataError, match=r"Too few groups have the class '1'.*'who'.*60 groups"):
            workflow.fit(rows, group="who")

    @pytest.mark.parametrize("workflow", NEEDING)
    @pytest.mark.parametrize("day", [dt.date(2023, 1, 1), dt.date(2025, 1, 1)], ids=["first", "last"])
    def test_one_period_has_every_event(self, workflow, day):
        is_event = (pl.col("y") == 1) & (pl.col("row") < 200)
        rows = PANEL.with_columns(y=is_event * 1, day=pl.when(is_event).then(day).otherwise("day"))
        with pytest.raises(ti.DataError, match=r"Too few periods have the class '1'.*'day'"):
            workflow.fit(rows, time="day")

    @pytest.mark.parametrize(("relation", "units"), [("group", "groups"), ("time", "periods")])
    def test_a_constant_column(self, relation, units):
        workflow = ti.workflow(ti.recipe("y ~ who").step_lencode_glm(), ti.logistic_reg())
        with pytest.raises(ti.DataError, match=f"too few {units}"):
            workflow.fit(PANEL.with_columns(one=1), **{relation: "one"})

    def test_a_training_period_without_events(self):
        rows = PANEL.with_columns(y=pl.col("y") * (pl.col("day") > dt.date(2024, 4, 1)))
        split, workflow = ti.initial_time_split(rows, time="day"), ti.workflow("y ~ x", ti.logistic_reg())
        for run in (lambda: workflow.last_fit(split), lambda: workflow.fit(split.training())):
            with pytest.raises(ti.DataError, match="Too few periods have events"):
                run()

    def test_resamples_of_the_wrong_kind(self):
        from sklearn.model_selection import GroupKFold

        nested = ti.nested_cv(PANEL, ti.vfold_cv(PANEL, v=2), lambda rows: ti.vfold_cv(rows, v=2))
        for resamples, hint in ((GroupKFold(), "sklearn_resamples"), (nested, "tune_nested")):
            with pytest.raises(ti.ArgumentError, match=hint):
                ti.workflow("y ~ x", ti.logistic_reg()).fit_resamples(resamples)

    def test_early_periods_without_events_are_only_trained_on(self):
        engine = Spy()
        rows = PANEL.with_columns(y=pl.col("y") * (pl.col("day") > dt.date(2024, 2, 20)))
        ti.workflow(FORMULA, engine.model, CALIBRATED).fit(rows, time="day")
        assert len(engine.pairs) == 3  # events start on day 51, after the cuts on days 33 and 46

    @pytest.mark.parametrize(
        ("relation", "message"),
        [
            ({"group": "woh"}, "no column 'woh'.*who"),
            ({"group": ["who", "day"]}, "the name of one column"),
            ({"group": "y"}, "outcome cannot also be"),
            ({"time": "who"}, "must hold dates, date-times or numbers"),
            ({"time": "holes"}, "'holes' is missing in 599 rows"),
            ({"gap": 3}, "needs `time`"),
            ({"time": "row", "gap": dt.timedelta(1)}, "needs a column of dates"),
            ({"time": "day", "gap": -1}, "gap"),
        ],
    )
    def test_bad_arguments(self, relation, message):
        rows = PANEL.with_columns(holes=pl.when(row=0).then(1))
        with pytest.raises(ti.TidyimbError, match=message):
            ti.workflow("y ~ x", ti.logistic_reg()).fit(rows, **relation)

    def test_two_groups(self):
        recipe = ti.recipe("y ~ .").update_role("who", "day", new_role="group")
        with pytest.raises(ti.ArgumentError, match="Only one column can have the role 'group'"):
            ti.workflow(recipe, ti.logistic_reg()).fit(PANEL)

    @pytest.mark.parametrize(
        ("relation", "message"), [({"group": "who"}, "the same 'who'"), ({"time": "day"}, "come before")]
    )
    def test_calibration_rows_that_are_related_to_training(self, relation, message):
        with pytest.raises(ti.DataError, match=f"data_calibration.*{message}"):
            ti.workflow("y ~ x", ti.logistic_reg(), SEARCH).fit(PANEL.head(400), PANEL.tail(200), **relation)

    def test_resamples_that_ignore_the_recipes_group(self):
        workflow = ti.workflow(
            ti.recipe("y ~ x + who").update_role("who", new_role="group"), ti.logistic_reg()
        )
        with pytest.warns(
            ti.TidyimbWarning, match=r"100% of the held-out rows have the same 'who'.*group_vfold_cv"
        ):
            workflow.fit_resamples(ti.vfold_cv(PANEL, v=3, seed=1))
        with pytest.warns(ti.TidyimbWarning, match="group_initial_split"):
            workflow.last_fit(ti.initial_split(PANEL, seed=1))
