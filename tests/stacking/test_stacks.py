"""Building, fitting, resampling and saving stacks."""

import pickle
from functools import cache

import attrs
import numpy as np
import polars as pl
import pytest
from matplotlib.colors import to_hex
from polars.testing import assert_frame_equal
from sklearn.model_selection import cross_val_score

import tidyimb as ti
from tests.helpers import ignore_warnings, score, simulated
from tests.persist.cases import edit_records
from tidyimb.cli.predict import predict_command
from tidyimb.core.threads import with_threads
from tidyimb.port import port_script
from tidyimb.tuning.execution.trials import Trial

DATA = simulated(200, 40, columns=3)
FOLDS = ti.vfold_cv(DATA, v=3, strata="y", seed=1)
CONTROL = ti.control_stack_grid()
SMOTE = ti.workflow(ti.recipe("y ~ x1 + x2").step_smote(seed=1), ti.logistic_reg())
LDA = ti.workflow("y ~ x3", ti.discrim_linear())
KNN = ti.workflow("y ~ x1 + x3", ti.nearest_neighbor(neighbors=ti.tune()))
GRID = pl.DataFrame({"neighbors": [5, 25]})


def resampled(workflow, folds=FOLDS):
    return workflow.fit_resamples(folds, control=CONTROL)


def stack_of(*candidates):
    stack = ti.stacks()
    for each in candidates:
        stack = stack.add_candidates(each)
    return stack


@cache
def tuned():
    return KNN.tune_grid(FOLDS, grid=GRID, control=CONTROL)


@cache
def candidates():
    return stack_of(resampled(SMOTE), resampled(LDA)).add_candidates(tuned(), "knn")


@cache
def fitted():
    return candidates().blend_predictions(mixture=0, seed=1).fit_members()


def test_members_are_ordinary_workflows_fitted_to_all_the_rows():
    fit = fitted()
    assert fit.extract_workflow("logistic_reg").augment(DATA).equals(SMOTE.fit(DATA).augment(DATA))
    assert fit.predictors == ["x1", "x2", "x3"]
    both = fit.predict(DATA, "prob", members=True)
    assert (
        both[".pred_b_discrim_linear"].to_list() == LDA.fit(DATA).predict(DATA, "prob")[".pred_b"].to_list()
    )
    assert both.width == 2 + 2 * fit.tidy().height
    assert_frame_equal(fit.predict(DATA.lazy(), "prob", members=True).collect(), both)
    assert both[".pred_b_logistic_reg"].mean() > 0.3
    assert both[".pred_b"].mean() == pytest.approx(1 / 6, abs=0.02)
    table = ti.collect_parameters(fit, "knn")
    assert table["member", "neighbors"].rows() == [("knn_pre0_mod1_post0", 5), ("knn_pre0_mod2_post0", 25)]
    assert candidates().collect_parameters("knn").equals(table.drop("coef"))


def test_a_member_that_memorises_its_rows_gets_no_weight():
    noise = DATA.with_columns(x4=np.random.default_rng(1).normal(size=DATA.height))
    memory = ti.workflow("y ~ x4", ti.nearest_neighbor(neighbors=1))
    folds = ti.bootstraps(noise, times=8, apparent=True, seed=1)
    from_results = stack_of(resampled(SMOTE, folds), resampled(memory, folds)).blend_predictions(seed=1)
    for stack in (from_results, from_results.fit(noise)):
        assert stack.collect_parameters("nearest_neighbor")["coef"].item() < 0.05


def test_sets_and_bayesian_searches_give_candidates():
    results = ti.as_workflow_set(smote=SMOTE, lda=LDA).workflow_map(resamples=FOLDS, control=CONTROL)
    ranges = KNN.extract_parameter_set_dials().update(neighbors=ti.neighbors((3, 60)))
    bayes = KNN.tune_bayes(
        FOLDS, initial=3, iter=1, param_info=ranges, control=ti.control_stack_bayes(), seed=1
    )
    stack = stack_of(results, bayes)
    assert stack.blend_predictions(seed=1).glance()["candidates"].item() == 6
    assert stack.collect_parameters("lda")["member"].to_list() == ["lda"]


def test_incomplete_and_repeated_candidates_are_left_out():
    def with_first_trial(status):
        trials = [list(row) for row in tuned()._table.trials]
        trials[1][0] = Trial(status)
        return ti.TuneResults(attrs.evolve(tuned()._table, trials=trials))

    assert (
        stack_of(with_first_trial("not run")).collect_parameters("nearest_neighbor")["neighbors"].item() == 25
    )
    with pytest.warns(ti.TidyimbWarning, match="1 candidate of 'nearest_neighbor' that failed"):
        stack_of(with_first_trial("failed"))
    with pytest.warns(ti.TidyimbWarning, match="2 candidates with the same predictions"):
        assert "4 candidates" in repr(candidates().add_candidates(tuned()))


AMOUNTS = DATA.with_columns(y=(pl.col("x1") + pl.col("x2") + pl.col("x3") / 3).exp())
AMOUNT_FOLDS = ti.vfold_cv(AMOUNTS, v=3, seed=1)
RAW, LOGGED = (
    ti.workflow(each, ti.linear_reg()) for each in ("y ~ x1", ti.recipe("y ~ x2").step_log("y", skip=True))
)


def with_lda(workflow=LDA, folds=FOLDS):
    return candidates().add_candidates(resampled(workflow, folds))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: with_lda(folds=ti.vfold_cv(DATA, v=3, strata="y", seed=2)), "other resamples"),
        (lambda: with_lda(folds=ti.vfold_cv(DATA.reverse(), v=3, seed=1)), "other rows"),
        (
            lambda: with_lda(ti.workflow("y ~ x3", ti.logistic_reg(), event="a")),
            "the event 'a'.*the event 'b'",
        ),
        (lambda: with_lda(ti.workflow("x1 ~ x3", ti.linear_reg())), "the amount 'x1'"),
        (lambda: stack_of(*(resampled(each, AMOUNT_FOLDS) for each in (RAW, LOGGED))), "different outcomes"),
        (lambda: stack_of(RAW, LOGGED).blend_predictions().fit(AMOUNTS), "different outcomes"),
        (lambda: stack_of(LDA, RAW.update_formula("x2 ~ x1")).blend_predictions().fit(DATA), "amount 'x2'"),
        (lambda: stack_of(LDA, SMOTE.add_case_weights(ti.frequency_weights("n"))), "count the rows alike"),
        (
            lambda: stack_of(LDA, ti.workflow("y ~ .", ti.logistic_reg(), event="a")),
            "chooses the stack's event",
        ),
        (lambda: stack_of(LDA.fit_resamples(FOLDS)), "control_stack_grid"),
        (lambda: stack_of(LDA.last_fit(ti.initial_split(DATA, seed=1))), "test rows"),
        (lambda: stack_of(LDA.fit(DATA)), "must be the results"),
        (lambda: candidates().add_candidates(LDA), "either results or workflows"),
        (lambda: candidates().add_candidates(tuned(), "knn"), "already has candidates called 'knn'"),
        (lambda: stack_of(LDA).blend_predictions(), "needs two candidates"),
        (lambda: stack_of(LDA, SMOTE).blend_predictions().fit_members(), r"Use fit\(data\)"),
        (lambda: stack_of(LDA, SMOTE).blend_predictions().tidy(), "no weights yet"),
        (lambda: stack_of(LDA, KNN).blend_predictions().fit(DATA), r"are tune\(\)"),
        (lambda: stack_of(LDA, SMOTE).blend_predictions().fit(simulated(30, 1, columns=3)), "too few rows"),
        (lambda: candidates().blend_predictions(penalty=[-1]), "`penalty` must be"),
        (lambda: candidates().blend_predictions(mixture=[]), "at least one"),
        (lambda: candidates().blend_predictions(metric=ti.rmse), "holds classes"),
        (lambda: candidates().blend_predictions(seed=1).predict(DATA), "fit_members"),
        (lambda: ti.save(candidates(), "unused"), r"blend_predictions\(\).fit_members\(\)"),
        (lambda: fitted().collect_parameters("kn"), "Did you mean 'knn'"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()


def test_each_outer_resample_makes_the_stack_from_its_analysis_rows_alone():
    stack = candidates().blend_predictions(seed=1)
    control = ti.control_grid(save_pred=True, extract=lambda fit: fit.tidy())
    folds = ti.vfold_cv(DATA, v=2, strata="y", seed=3)
    is_assessed = pl.int_range(pl.len()).is_in(folds[0].assessment_rows)
    other = DATA.with_columns(y=pl.when(is_assessed).then(pl.col("y").reverse()).otherwise("y"))
    rows = {"analysis": folds[0].analysis_rows, "assessment": folds[0].assessment_rows}
    tables = [
        stack.fit_resamples(ti.manual_rset([ti.make_splits(rows, each)], ["one"]), control=control, seed=1)
        .collect_extracts()[".extracts"]
        .item()
        for each in (DATA, other)
    ]
    assert tables[0].equals(tables[1])
    assert not tables[0].equals(stack.tidy())


@ignore_warnings
def test_on_noise_a_resampled_stack_scores_about_a_half():
    workflows = [
        ti.workflow("y ~ .", model) for model in (ti.discrim_quad(), ti.nearest_neighbor(neighbors=3))
    ]
    stack, means = stack_of(*workflows).blend_predictions([1e-3], times=1, folds=3), []
    for seed in range(5):
        folds = ti.vfold_cv(simulated(240, 60, columns=6, shift=0, seed=seed), v=3, strata="y", seed=1)
        means.append(stack.fit_resamples(folds, metrics=ti.roc_auc, seed=1).collect_metrics()["mean"][0])
    assert np.mean(means) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("how", ["group", "time", "resamples"])
@ignore_warnings
def test_inner_folds_obey_groups_and_times(how):
    """Each patient's five rows are alike in x2 and x3, so a neighbour wins only if folds split patients."""
    rows = simulated(80, 40, columns=3, shift=0).with_columns(
        pl.col("x1") + (pl.col("y") == "b"), patient=pl.int_range(pl.len())
    )[np.repeat(np.arange(120), 5)]
    workflows = LDA.update_formula("y ~ x1"), ti.workflow("y ~ x2 + x3", ti.nearest_neighbor(neighbors=3))
    stack = stack_of(*workflows).blend_predictions(seed=1)
    if how == "resamples":
        folds = ti.group_vfold_cv(rows, "patient", v=3, seed=1)
        fit = stack_of(*(resampled(each, folds) for each in workflows)).blend_predictions(seed=1).fit(rows)
    else:
        fit = stack.fit(rows, **{how: "patient"})
    assert "'patient'" in repr(fit)
    weights = [each.collect_parameters("nearest_neighbor")["coef"].item() for each in (fit, stack.fit(rows))]
    assert weights[0] < 0.15 < 0.5 < weights[1]


def test_frequency_weights_count_in_the_blend_and_importance_weights_do_not():
    data = DATA.with_columns(n=pl.when(pl.col("y") == "a").then(5).otherwise(1))
    folds = ti.vfold_cv(data, v=3, strata="y", seed=1)
    for weights, share, counts in ((ti.frequency_weights("n"), 40 / 1040, data["n"]), ("n", 1 / 6, None)):
        workflows = [
            ti.workflow(f"y ~ {x}", ti.logistic_reg()).add_case_weights(weights) for x in ("x1", "x2")
        ]
        stack = stack_of(*(resampled(each, folds) for each in workflows)).blend_predictions(seed=1)
        for fit in (stack.fit_members(), stack.fit(data)):
            assert np.average(fit.predict(data, "prob")[".pred_b"], weights=counts) == pytest.approx(
                share, rel=0.1
            )


def test_several_classes_and_amounts_beat_each_member():
    three, fresh = (simulated(200, 100, 40, seed=seed) for seed in (1, 2))
    members = [
        ti.workflow(ti.recipe(f"y ~ {x}").step_upsample(seed=1), ti.multinom_reg()) for x in ("x1", "x2")
    ]
    amounts = [RAW, RAW.update_formula("y ~ x2")]
    logged = AMOUNTS.with_columns(pl.col("y").log())
    for workflows, data, new, metric in (
        (members, three, fresh, ti.mn_log_loss),
        (amounts, logged, logged, ti.rmse),
    ):
        folds = ti.vfold_cv(data, v=3, seed=1)
        stack = stack_of(*(resampled(each, folds) for each in workflows)).blend_predictions(seed=1)
        for fit in (stack.fit_members(), stack.fit(data)):
            own, *others = (
                score(metric(each.augment(new), "y")) for each in (fit, *fit.member_fits.values())
            )
            assert own < 0.85 * min(others)
    assert fit.predict(logged, members=True).columns == [".pred", "linear_reg", "linear_reg_2"]


def test_a_tailor_learns_from_held_out_blended_predictions():
    post = ti.tailor(seed=1).adjust_probability_threshold(maximize=ti.j_index)
    stack = candidates().blend_predictions(seed=1)
    fit = stack.add_tailor(post).fit_members()
    assert 0.03 < fit.threshold < 0.4
    assert "240 rows blended in 5 folds" in repr(fit)
    scored = fit.augment(DATA)
    assert ((scored[".pred_b"] >= fit.threshold) == (scored[".pred_class"] == "b")).all()

    spare = simulated(100, 30, columns=3, seed=5)
    by_hand = post.fit(stack.fit(DATA).augment(spare), "y")
    assert stack.add_tailor(post).fit(DATA, spare).threshold == pytest.approx(by_hand.threshold)
    with pytest.raises(ti.DataError, match="training rows"):
        stack.add_tailor(post).fit(DATA, DATA)
    unmoved = stack.add_tailor(ti.tailor().adjust_prior()).fit_members()
    assert_frame_equal(unmoved.predict(DATA, "prob"), stack.fit_members().predict(DATA, "prob"))


def test_the_blend_its_members_and_its_tailor_are_tuned_together():
    post = ti.tailor().adjust_probability_threshold(ti.tune())
    stack = stack_of(SMOTE, KNN).blend_predictions(ti.tune(), folds=2, times=1, seed=1).add_tailor(post)
    assert set(stack.extract_parameter_set_dials()) == {"neighbors", "penalty", "threshold"}
    grid = ti.expand_grid(neighbors=[15], penalty=[0.001], threshold=[0.15, 0.9])
    results = stack.tune_grid(FOLDS, grid=grid, metrics=ti.j_index, seed=1)
    final = stack.finalize_workflow(results.select_best())
    assert final.extract_workflow("nearest_neighbor").model.neighbors == 15
    assert results.fit_best().threshold == 0.15
    last = final.last_fit(ti.initial_split(DATA, strata="y", seed=1), metrics=ti.roc_auc)
    assert score(last.collect_metrics()) > 0.75
    assert last.extract_workflow().glance()["penalty"].item() == 0.001
    from_results = candidates().blend_predictions(ti.tune(), seed=1).finalize_workflow({"penalty": 0.01})
    assert from_results.tidy().equals(candidates().blend_predictions(0.01, seed=1).tidy())


def test_a_candidate_that_fails_in_a_fold_is_left_out_and_its_smaller_kin_stay():
    large, small = (KNN.finalize_workflow({"neighbors": each}) for each in (25, 15))
    broken = ti.workflow(ti.recipe("y ~ x1").step_smote(neighbors=35, seed=1), ti.logistic_reg())
    with pytest.warns(
        ti.TidyimbWarning, match="leaves out 'logistic_reg', which could not be fitted.*fold 1 of 5"
    ):
        fit = stack_of(large, small, broken).blend_predictions(mixture=0, seed=1).fit(DATA)
    # The smaller model is read off the larger one's fit, and must predict as if it had its own.
    apart = (
        stack_of(large, small.update_formula("y ~ x3 + x1")).blend_predictions(mixture=0, seed=1).fit(DATA)
    )
    assert_frame_equal(fit.tidy(), apart.tidy())


def test_rows_that_a_member_cannot_score():
    gappy = DATA.with_columns(x3=pl.when(pl.int_range(pl.len()) >= 10).then("x3"))
    with pytest.warns(ti.TidyimbWarning) as caught:
        fit = stack_of(SMOTE, LDA).blend_predictions(seed=1).fit(gappy)
    assert "leaves out 10 of 240 held-out rows, which 'discrim_linear'" in str(caught[0].message)
    with pytest.warns(ti.TidyimbWarning, match="10 of 240 rows got null predictions.*'x3'"):
        assert fit.predict(gappy).null_count().item() == 10


def test_results_do_not_depend_on_threads():
    forest = ti.workflow(ti.recipe("y ~ .").step_downsample(), ti.rand_forest(trees=10))
    stack, found = stack_of(LDA, forest).blend_predictions(seed=1), []
    for threads in (1, 3):
        with with_threads(threads):
            found.append(stack.fit(DATA).augment(DATA))
    assert found[0].equals(found[1])


def test_importance_and_scikit_learn():
    assert set(ti.vi(fitted(), data=DATA, nsim=1, seed=1)["Variable"]) == {"x1", "x2", "x3"}
    estimator = ti.as_sklearn(stack_of(SMOTE, LDA).blend_predictions(folds=2, times=1), seed=1)
    x, y = DATA.drop("y").to_pandas(), (DATA["y"] == "b").to_numpy()
    assert cross_val_score(estimator, x, y, cv=2, scoring="roc_auc").mean() > 0.75


def test_a_saved_stack_scores_a_file(tmp_path):
    ti.save(fitted(), path := tmp_path / "stack.tidyimb")
    for copy in (ti.load(path), pickle.loads(pickle.dumps(fitted()))):
        assert copy.augment(DATA).equals(fitted().augment(DATA))
        assert copy.collect_parameters("knn").equals(fitted().collect_parameters("knn"))
    DATA.drop("y").write_csv(tmp_path / "new.csv")
    predict_command(path, tmp_path / "new.csv", output=tmp_path / "out.csv")
    expected = fitted().predict(DATA, "prob")[".pred_b"].to_list()
    assert pl.read_csv(tmp_path / "out.csv")[".pred_b"].to_list() == pytest.approx(expected)
    edit_records(path, "stack.blend", lambda record: record | {"intercepts": record["weights"]})
    with pytest.raises(ti.DataError, match="damaged"):
        ti.load(path)


@pytest.mark.parametrize(("type", "rows"), [("performance", 12), ("members", 6), ("weights", 2)])
def test_plots(type, rows):
    plot = fitted().autoplot(type, n=2)
    assert len(plot.data) == rows
    plot.draw()


def test_the_weights_have_the_colours_of_the_other_plots():
    """plotnine's own start with red and green, which many readers cannot tell apart."""
    (bars,) = fitted().autoplot("weights").draw().axes[0].collections
    assert {to_hex(color) for color in bars.get_facecolors()} <= {"#0072b2", "#d55e00", "#009e73"}


def test_r_code_is_translated():
    script = """
    library(tidymodels)
    library(stacks)
    data(two_class_dat)
    set.seed(1)
    folds <- vfold_cv(two_class_dat, v = 3)
    glm_res <- fit_resamples(logistic_reg(), Class ~ A + B, folds, control = control_stack_resamples())
    knn <- nearest_neighbor(mode = "classification", neighbors = tune())
    knn_res <- tune_grid(knn, Class ~ ., folds, grid = 2, control = control_stack_grid())
    st <- stacks() |>
      add_candidates(glm_res) |>
      add_candidates(knn_res) |>
      blend_predictions(penalty = 10^(-3:-1), metric = metric_set(roc_auc), times = 3) |>
      fit_members()
    members <- collect_parameters(st, "knn_res")
    found <- predict(st, two_class_dat, type = "prob", members = TRUE)
    """
    variables = {}
    exec(port_script(script).text, variables)
    assert variables["members"].columns == ["member", "neighbors", "coef"]
    assert ".pred_Class1_glm_res" in variables["found"]


@ignore_warnings
def test_a_stack_of_useless_candidates_still_takes_a_tailor():
    flat = DATA.with_columns(x1=pl.int_range(pl.len()))
    workflows = [
        ti.workflow("y ~ x1", each) for each in (ti.null_model(), ti.decision_tree(cost_complexity=1))
    ]
    post = ti.tailor(seed=1).adjust_probability_calibration().adjust_probability_threshold(maximize=ti.f_meas)
    fit = stack_of(*workflows).blend_predictions(seed=1).add_tailor(post).fit(flat)
    assert fit.predict(flat, "prob")[".pred_b"].to_numpy() == pytest.approx(1 / 6, abs=0.01)
