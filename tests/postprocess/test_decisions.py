"""Costs, budgets, class thresholds, zones and sets, on simulated payments and on small tables worked out by hand."""

import datetime as dt
import itertools
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import tidyimb as ti
from tidyimb.cli.predict import predict_command

COSTS = {"fn": "amount", "fp": 10, "tp": 10}
SAVED = ti.metric_tweak("saved", ti.money_saved, costs=COSTS)
POST = ti.tailor(folds=3, seed=1)


def payments(count, seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=count)
    risk = expit(1.5 * x - 3)
    rows = {
        "y": (random.random(count) < risk) * 1,
        "x": x,
        "amount": random.lognormal(4, 1.2, count),
        "risk": risk,
    }
    start = dt.datetime(2024, 1, 1)
    return pl.DataFrame(
        rows | {"time": [start + dt.timedelta(hours=int(h)) for h in random.integers(0, 240, count)]}
    )


TRAIN, TEST = payments(3000, 1), payments(3000, 2)


def fitted(tailor, preprocessor="y ~ x"):
    return ti.workflow(preprocessor, ti.logistic_reg(), tailor).fit(TRAIN)


def flags(predicted):
    return (predicted[".pred_class"] == "1").to_list()


def decide(tailor, p, **columns):
    rows = pl.DataFrame({".pred_1": p, **columns})
    known = pl.DataFrame({"y": [0, 1], ".pred_1": [0.1, 0.9]})
    return tailor.fit(known, "y").predict(rows)


def three_classes(count, seed):
    random = np.random.default_rng(seed)
    p = random.dirichlet([6, 2, 0.5], count)
    y = (random.random((count, 1)) > p.cumsum(axis=1)[:, :2]).sum(axis=1)
    rows = pl.DataFrame(p, [".pred_a", ".pred_b", ".pred_c"], orient="row")
    return p, y, rows.with_columns(y=np.array(list("abc"))[y], amount=random.uniform(0, 30, count))


def codes(predicted):
    return np.array(["abc".index(each) for each in predicted[".pred_class"]])


def test_a_row_is_flagged_when_its_expected_loss_covers_the_check():
    tailor = POST.adjust_costs(COSTS, calibration=None)
    with pytest.warns(ti.TidyimbWarning, match="1 of 5 rows got no class, for lack of a cost in 'amount'"):
        found = decide(tailor, [0.02, 0.9, 0.25, 0.5, None], amount=[600, 11, 40, None, 1])
    assert flags(found) == [True, False, True, None, None]
    assert found[".pred_1"][3] == 0.5


@pytest.mark.parametrize("step", ["step_smote", "step_downsample", "add_case_weights"])
def test_costs_are_right_after_a_sampler_or_weights(step):
    ti.set_seed(1)
    fit = fitted(POST.adjust_costs(COSTS), getattr(ti.recipe("y ~ x"), step)())
    best = (TEST["risk"] * TEST["amount"] >= 10).to_numpy()
    assert np.mean(flags(fit.predict(TEST)) == best) > 0.97
    assert fit.threshold is None
    assert fit.predictors == ["x"]
    assert fit.predict(TEST.select("x"), "prob").equals(fit.predict(TEST, "prob"))


def test_a_cost_matrix_gives_the_class_of_least_expected_cost():
    p, _, rows = three_classes(300, 1)
    costs = {("a", "b"): 1, ("a", "c"): 2, ("b", "a"): 4, ("c", "a"): "amount", ("c", "b"): 3}
    expected = [4 * p[:, 1] + rows["amount"].to_numpy() * p[:, 2], p[:, 0] + 3 * p[:, 2], 2 * p[:, 0]]
    found = POST.adjust_costs(costs, calibration=None).fit(rows, "y").predict(rows)
    assert (codes(found) == np.argmin(expected, axis=0)).all()
    named = POST.adjust_costs({"fn": "amount"}, calibration=None).fit(rows, "y", event="c").predict(rows)
    is_event = p[:, 2] * rows["amount"].to_numpy() >= 1 - p[:, 2]
    assert (codes(named) == np.where(is_event, 2, p[:, :2].argmax(axis=1))).all()


def test_one_threshold_for_row_costs_is_the_best_of_all():
    rows = TRAIN.head(300).rename({"risk": ".pred_1"})
    p, gains = rows[".pred_1"].to_numpy(), (rows["y"] * rows["amount"] - 10).to_numpy()
    best = max(p, key=lambda each: gains[p >= each].sum())
    for goal in ({"maximize": SAVED}, {"minimize": COSTS}):
        assert POST.adjust_probability_threshold(**goal).fit(rows, "y").threshold == best


def test_a_search_reads_the_amounts_of_its_own_held_out_rows():
    tailor = POST.adjust_probability_threshold(maximize=SAVED)
    held = TEST.with_columns(pl.when(pl.int_range(pl.len()) > 4).then("amount"))
    with pytest.warns(ti.TidyimbWarning, match="Dropped 5 held-out rows"):
        fit = ti.workflow("y ~ x", ti.logistic_reg(), tailor).fit(TRAIN, held)
    reached = SAVED(fit.augment(held.drop_nulls()), "y")[".estimate"].item()
    assert fit.extract_tailor().held_out_metrics["saved"] == pytest.approx(reached)
    forest = ti.rand_forest(trees=100, mode="classification", seed=1)
    assert "3 folds" in ti.workflow("y ~ x", forest, tailor).fit(TRAIN.head(400)).extract_tailor().held_out


@pytest.mark.parametrize(
    ("ties", "wanted"),
    [("spread", [1, 3, 5]), ("first", [0, 1, 3]), ("all", [0, 1, 2, 3, 4, 5, 6]), ("none", [3])],
)
def test_ties_for_the_last_places(ties, wanted):
    found = decide(POST.adjust_budget(3, ties=ties), [0.2, 0.2, 0.2, 0.7, 0.2, 0.2, 0.2, 0.1])
    assert np.flatnonzero(flags(found)).tolist() == wanted


@pytest.mark.parametrize("seed", range(5))
def test_each_group_gets_its_budget_whatever_else_is_there(seed):
    random = np.random.default_rng(seed)
    p, day = random.integers(0, 5, 60) / 5, random.integers(0, 6, 60)
    for tailor, places in [
        (POST.adjust_budget(7, by="day"), lambda rows: min(rows, 7)),
        (POST.adjust_budget(prop=0.3, by="day"), lambda rows: rows * 3 // 10),
    ]:
        found = np.array(flags(decide(tailor, p, day=day)))
        for own in (day == each for each in set(day)):
            assert found[own].sum() == places(own.sum())
            assert p[own & found].min(initial=1) >= p[own & ~found].max(initial=0)
            assert found[own].tolist() == flags(decide(tailor, p[own], day=day[own]))


def test_a_budget_only_limits_an_earlier_rule():
    p, amount = [0.9, 0.5, 0.1, 0.05, None], [20, 100, 900, 10, 5]
    assert flags(decide(POST.adjust_probability_threshold(0.3).adjust_budget(3), p)) == [
        True,
        True,
        False,
        False,
        None,
    ]
    by_costs = POST.adjust_costs(COSTS, calibration=None)
    assert flags(decide(by_costs.adjust_budget(2), p, amount=amount)) == [False, True, True, False, None]
    assert flags(decide(by_costs.adjust_budget(9), p, amount=amount)) == [True, True, True, False, None]


def test_times_are_cut_into_periods():
    times = [dt.datetime(2024, 1, day, hour) for day, hour in [(1, 3), (1, 23), (2, 0), (2, 5)]]
    for given in (times, [each.isoformat() for each in times]):
        found = decide(POST.adjust_budget(1, by="time", period="day"), [0.1, 0.2, 0.4, 0.3], time=given)
        assert flags(found) == [False, True, True, False]
        with pytest.raises(ti.DataError, match="budget of its own"):
            decide(POST.adjust_budget(1, by="time"), [0.1] * 4, time=given)


def test_a_time_of_day_in_a_column_of_its_own_is_cut_too():
    p, day = [0.1, 0.2, 0.4, 0.3], [dt.date(2024, 1, each) for each in (1, 1, 1, 2)]
    time = [dt.time(9, 5), dt.time(9, 50), dt.time(10, 0), dt.time(9, 30)]
    for period, expected in (("hour", [False, True, True, True]), ("day", [False, False, True, True])):
        budget = POST.adjust_budget(1, by=["day", "time"], period=period)
        assert flags(decide(budget, p, day=day, time=time)) == expected
    with pytest.raises(ti.DataError, match="budget of its own"):
        decide(POST.adjust_budget(1, by="time"), p, time=time)
    with pytest.raises(ti.DataError, match="needs dates, times or ISO text"):
        decide(POST.adjust_budget(1, by="age", period="day"), p, age=[dt.timedelta(hours=3)] * 4)


def test_a_blank_time_is_missing():
    p, time = [0.1, 0.2, 0.4], ["2024-01-01 03:00", "2024-01-01 23:00", ""]
    assert flags(decide(POST.adjust_budget(1, by="time", period="day"), p, time=time)) == [False, True, True]
    with pytest.raises(ti.DataError, match="budget of its own"):
        decide(POST.adjust_budget(1, by="time"), p, time=time)


def test_a_budget_does_not_depend_on_batches(tmp_path):
    fit = fitted(POST.adjust_costs(COSTS).adjust_budget(5, by="time", period="day"))
    eager = fit.augment(TEST)
    assert sum(flags(eager)) == 50
    TEST.write_parquet(file := tmp_path / "rows.parquet", row_group_size=100)
    with pl.Config(streaming_chunk_size=100):
        lazy, is_low = fit.augment(pl.scan_parquet(file)), pl.col("x") < 1.5
        assert lazy.collect(engine="streaming").equals(eager)
        assert lazy.filter(is_low).collect(engine="streaming").equals(eager.filter(is_low))
        assert lazy.head(500).collect().equals(eager.head(500))
        assert flags(fit.predict(pl.scan_parquet(file)).collect(engine="streaming")) == flags(eager)
        ti.save(fit, model := tmp_path / "model.tidyimb")
        TEST.write_csv(text := tmp_path / "rows.csv")
        for source in (file, text):
            predict_command(model, source, output=tmp_path / "out.parquet")
            assert flags(pl.read_parquet(tmp_path / "out.parquet")) == flags(eager)
    with pytest.raises(ti.ArgumentError, match="--threshold would undo"):
        predict_command(model, file, threshold=0.2)


def test_resamples_that_split_the_days_get_a_warning():
    rows = TRAIN.with_columns(day=pl.col("time").dt.date())
    flow = ti.workflow("y ~ x", ti.logistic_reg(), POST.adjust_budget(5, by="day"))
    with pytest.warns(ti.TidyimbWarning, match="Only a part of each group of 'day'"):
        flow.fit_resamples(ti.vfold_cv(rows, v=2, seed=1), metrics=SAVED)
    control = ti.control_resamples(save_pred=True)
    whole = flow.fit_resamples(ti.group_vfold_cv(rows, "day", v=2, seed=1), metrics=SAVED, control=control)
    assert sum(flags(whole.augment())) == 50


def test_class_thresholds():
    p, y, rows = three_classes(600, 2)
    found = POST.adjust_class_thresholds({"c": 0.1, "a": 0.6, "b": 0.3}).fit(rows, "y").predict(rows)
    assert (codes(found) == (p / [0.6, 0.3, 0.1]).argmax(axis=1)).all()

    def mean_recall(chosen):
        return np.mean([np.mean(chosen[y == code] == code) for code in range(3)])

    with pytest.raises(ti.ArgumentError, match="nothing about the other classes"):
        POST.adjust_class_thresholds(maximize=ti.f_meas).fit(rows, "y", event="c")
    searched = POST.adjust_class_thresholds(maximize=ti.bal_accuracy).fit(rows, "y")
    reached = ti.bal_accuracy(searched.predict(rows), "y")[".estimate"].item()
    assert searched.held_out_metrics == {"bal_accuracy": pytest.approx(reached)}
    by_recall = POST.adjust_class_thresholds(maximize=ti.recall).fit(rows, "y").predict(rows)
    grid = itertools.product(np.geomspace(0.02, 2, 25), repeat=2)
    assert mean_recall(codes(by_recall)) > max(mean_recall((p / [1, *t]).argmax(axis=1)) for t in grid) - 0.01


def test_an_equivocal_row_is_not_an_unscored_one():
    found = decide(POST.adjust_equivocal_zone(0.125, threshold=0.25), [0.1, 0.125, 0.3, 0.375, 0.4, None])
    assert found[".equivocal"].to_list() == [False, True, True, True, False, None]
    assert flags(found) == [False, False, True, True, True, None]
    fit = fitted(POST.adjust_probability_threshold(maximize=ti.f_meas).adjust_equivocal_zone(0.05))
    predicted = fit.augment(TEST)
    assert predicted[".equivocal"].equals((predicted[".pred_1"] - fit.threshold).abs() <= 0.05)
    assert fit.predict(TEST).columns == [".pred_class", ".equivocal"]
    with pytest.warns(ti.TidyimbWarning, match="no row can be clearly below"):
        fitted(POST.adjust_equivocal_zone(threshold=0.05))


def test_abstaining_wins_only_at_its_price():
    cost = ti.metric_tweak("cost", ti.decision_cost, costs={"fn": 1, "fp": 1, "equivocal": 0.2})
    flow = ti.workflow("y ~ x", ti.logistic_reg(), POST.adjust_equivocal_zone(ti.tune()))
    found = flow.tune_grid(
        ti.vfold_cv(TRAIN, v=3, seed=1),
        grid=pl.DataFrame({"value": [0.0, 0.3, 0.49]}),
        metrics=ti.metric_set(cost, ti.accuracy, ti.reportable_rate),
    )
    means = dict(found.collect_metrics().group_by(".metric").agg("mean").rows())
    assert len(set(means["accuracy"])) == 1
    assert 1 == means["reportable_rate"][0] > means["reportable_rate"][1] > means["reportable_rate"][2]
    assert (
        found.select_best()["value"].item() == 0.3
    )  # Chow's rule: abstain where the risk of a mistake is over 0.2


def test_a_cutoff_is_an_order_statistic_of_its_own_class():
    rows = pl.DataFrame(
        {"y": [1] * 19 + [0] * 9, ".pred_1": [*np.arange(1, 20) / 20, *np.arange(1, 10) / 16]}
    )
    new = pl.DataFrame({".pred_1": [0.09, 0.1, 9 / 16, 0.57, None]})
    counted = rows.with_columns(n=pl.int_range(28) % 3 + 1)
    found = POST.adjust_conformal_sets(0.9).fit(rows, "y").predict(new)
    assert found[".set_1"].to_list() == [False, True, True, True, None]  # from the 2nd of 19
    assert found[".set_0"].to_list() == [True, True, True, False, None]  # from the 1st of 9
    tailor = POST.adjust_conformal_sets(0.7)
    repeated = counted.select(pl.all().repeat_by("n").explode(empty_as_null=False))
    assert (
        tailor.fit(counted, "y", case_weights=ti.frequency_weights("n"))
        .tidy()
        .equals(tailor.fit(repeated, "y").tidy())
    )
    with pytest.warns(ti.TidyimbWarning, match="'0' has 9 held-out rows, and a level of 0.95 needs 19"):
        assert POST.adjust_conformal_sets(0.95).fit(rows, "y").predict(new)[".set_0"].all()


def test_sets_cover_the_rare_class_after_a_sampler_and_a_new_prior():
    recipe = ti.recipe("y ~ x").step_smote(seed=1)
    plain, shifted = (
        fitted(each.adjust_conformal_sets(0.8), recipe) for each in (POST, POST.adjust_prior(0.4))
    )
    coverage = ti.set_coverage(plain.augment(TEST), "y", by="y")[".estimate"]
    assert coverage.to_list() == pytest.approx([0.8, 0.8], abs=0.07)
    assert plain.predict(TEST, "set").equals(shifted.predict(TEST, "set"))


@pytest.mark.parametrize(
    ("tailor", "ids"),
    [
        (POST.adjust_costs({"fn": "amount", "fp": ti.tune()}).adjust_budget(ti.tune()), ["fp", "k"]),
        (POST.adjust_costs({"fn": ti.row_cost("amount", times=ti.tune()), "fp": 10}), ["times"]),
        (POST.adjust_budget(prop=ti.tune()).adjust_conformal_sets(ti.tune()), ["prop", "level"]),
        (POST.adjust_class_thresholds({1: ti.tune("rare"), 0: 0.9}), ["rare"]),
    ],
)
def test_tuning_gives_what_each_value_gives_alone(tailor, ids):
    flow, folds = ti.workflow("y ~ x", ti.logistic_reg(), tailor), ti.vfold_cv(TRAIN, v=2, seed=1)
    found = flow.tune_grid(folds, grid=3, metrics=SAVED)
    assert list(flow.extract_parameter_set_dials()) == ids
    assert found.collect_metrics()["mean"].n_unique() == 3
    alone = flow.finalize_workflow(found.select_best()).fit_resamples(folds, metrics=SAVED)
    assert alone.collect_metrics()["mean"].item() == pytest.approx(found.show_best()["mean"][0])


def test_the_examples_in_the_manual_run():
    page = (Path(__file__).parents[2] / "docs" / "decisions.md").read_text(encoding="utf-8")
    variables = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), variables)
    assert variables["alerts"].filter(pl.col(".pred_class") == "bad").height == 50


EVERYTHING = [
    POST.adjust_costs(COSTS).adjust_budget(prop=0.05).adjust_conformal_sets(),
    POST.adjust_probability_threshold(maximize=SAVED).adjust_equivocal_zone(0.02).adjust_conformal_sets(),
    POST.adjust_class_thresholds(maximize=ti.f_meas).adjust_conformal_sets({0: 0.8, 1: 0.9}),
]


@pytest.mark.parametrize("tailor", EVERYTHING)
def test_resamples_stacks_and_files(tailor, tmp_path):
    folds, control = ti.vfold_cv(TRAIN, v=2, strata="y", seed=1), ti.control_resamples(save_pred=True)
    flow = ti.workflow("y ~ x", ti.logistic_reg(), tailor)
    found = flow.fit_resamples(folds, metrics=ti.metric_set(SAVED, ti.min_class_coverage), control=control)
    by_hand = [flow.fit(split.analysis()).augment(split.assessment()) for split in folds]
    saved = [SAVED(each, "y")[".estimate"].item() for each in by_hand]
    assert found.collect_metrics().filter(pl.col(".metric") == "saved")["mean"].item() == pytest.approx(
        np.mean(saved)
    )
    assert SAVED(found.augment(), "y")[".estimate"].item() == pytest.approx(sum(saved))

    plain = ti.workflow("y ~ x", ti.logistic_reg()).fit_resamples(folds, control=ti.control_stack_resamples())
    other = ti.workflow("y ~ x", ti.discrim_linear()).fit_resamples(
        folds, control=ti.control_stack_resamples()
    )
    blend = (
        ti.stacks()
        .add_candidates(plain, name="glm")
        .add_candidates(other, name="lda")
        .blend_predictions(penalty=0.001, times=2, seed=1)
    )
    own, stack = flow.fit(TRAIN), blend.add_tailor(tailor).fit_members()
    assert np.mean(np.equal(flags(stack.predict(TEST)), flags(own.predict(TEST)))) > 0.93
    for number, fit in enumerate((own, stack)):
        ti.save(fit, path := tmp_path / f"{number}.tidyimb")
        assert ti.load(path).augment(TEST).equals(fit.augment(TEST))
        predict_command(path, _written(tmp_path), output=tmp_path / "out.csv")
        assert pl.read_csv(tmp_path / "out.csv")[".set_1"].equals(fit.predict(TEST, "set")[".set_1"])


def _written(folder):
    TEST.write_csv(folder / "rows.csv")
    return folder / "rows.csv"


@pytest.mark.parametrize("tailor", [*EVERYTHING[:2], POST.adjust_probability_threshold(maximize=ti.f_meas)])
def test_strategies_can_be_compared_by_the_money_saved(tailor):
    folds = ti.vfold_cv(TRAIN.head(1000), v=3, strata="y", seed=1)
    found = ti.compare_strategies(
        ti.recipe("y ~ x"),
        folds,
        ti.logistic_reg(),
        ["downsample"],
        metrics=SAVED,
        threshold=tailor,
        max_repeats=1,
        seed=1,
    )
    assert SAVED(found.fit_best().augment(TEST), "y")[".estimate"].item() > 0


@pytest.mark.filterwarnings("ignore::tidyimb.TidyimbWarning")
def test_a_class_that_a_fold_lacks_is_in_every_set():
    rows = three_classes(300, 3)[2].select("y", x=".pred_a")
    is_held = (rows["y"] == "c").to_numpy() | (np.arange(300) % 2 == 0)
    parts = np.flatnonzero(~is_held), np.flatnonzero(is_held)
    folds = ti.manual_rset(
        [ti.make_splits({"analysis": a, "assessment": b}, rows) for a, b in (parts, parts[::-1])],
        ["lacks", "has"],
    )
    tailor = POST.adjust_class_thresholds(maximize=ti.kap).adjust_conformal_sets(0.8)
    control = ti.control_resamples(save_pred=True)
    found = ti.workflow("y ~ x", ti.multinom_reg(), tailor).fit_resamples(
        folds, metrics=ti.set_coverage, control=control
    )
    lacks = found.collect_predictions().filter(id="lacks")
    assert lacks[".set_c"].all()
    assert set(lacks[".pred_class"]) == {"a", "b"}
    assert found.collect_metrics()["n"].item() == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: POST.adjust_costs(5), "must be a mapping"),
        (lambda: POST.adjust_costs({"fn": None}), "a column's name or a row_cost"),
        (lambda: fitted(POST.adjust_costs({"miss": 1})), "cannot be 'miss'"),
        (lambda: fitted(POST.adjust_costs(COSTS)).predict(TEST.drop("amount").lazy()), "no column 'amount'"),
        (
            lambda: POST.adjust_probability_threshold().adjust_costs(COSTS),
            "cannot come after adjust_probability_thr",
        ),
        (lambda: POST.adjust_costs(COSTS).adjust_equivocal_zone(), "one threshold"),
        (lambda: POST.adjust_budget(), "either `k`"),
        (lambda: POST.adjust_budget(0.1), "whole number"),
        (lambda: POST.adjust_budget(1).fit(three_classes(99, 1)[2], "y"), "A budget needs two classes"),
        (lambda: fitted(POST.adjust_class_thresholds({1: 0.2})), "lacks '0'"),
        (lambda: POST.adjust_conformal_sets(90), "below 1"),
        (lambda: POST.adjust_probability_threshold(maximize=ti.reportable_rate), "later adjustment"),
        (
            lambda: ti.quantifier(ti.workflow("y ~ x", ti.logistic_reg(), POST.adjust_budget(1)), "cc").fit(
                TRAIN
            ),
            "one thr",
        ),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()
