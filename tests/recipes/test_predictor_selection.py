"""step_predictor_best."""

import numpy as np
import polars as pl
import pytest
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.metrics import mutual_info_score, normalized_mutual_info_score, roc_auc_score

import tidyimb as ti
from tests.helpers import from_r, ignore_warnings, simulated, unpack
from tidyimb.recipes.steps.filter.predictor_scores import chi_squared_evidence, f_evidence

R = from_r("stacks")
MIXED = unpack(R["mixed"])
COLUMNS = ["a", "b", "d", "tied", "kind", "flag"]
SCORES = [
    "pval",
    "aov_fstat",
    "xtab_pval_chisq",
    "roc_auc",
    "cor_pearson",
    "cor_spearman",
    "gain_ratio",
    "imp_rf",
]


def table(data, outcome="y", *columns, weights=None, **options):
    recipe = ti.recipe(f"{outcome} ~ .")
    recipe = recipe if weights is None else recipe.add_case_weights(weights)
    return recipe.step_predictor_best(*columns, **options).prep(data).tidy(1)


def kept(*arguments, **options):
    return table(*arguments, **options).filter(~pl.col("removed"))["terms"].to_list()


@pytest.mark.parametrize("case", R["scores"], ids=lambda case: f"{case['outcome']}-{case['score']}")
def test_scores_match_r(case):
    found = table(MIXED, case["outcome"], list(case["values"]), score=case["score"])
    assert dict(found["terms", "score"].rows()) == pytest.approx(case["values"], rel=1e-8)


def test_the_default_takes_the_test_that_suits_each_column():
    cases = [case for case in R["scores"] if case["outcome"] == "three" and "pval" in case["score"]]
    expected = {name: value for case in cases for name, value in case["values"].items()}
    assert dict(table(MIXED, "three", list(expected))["terms", "score"].rows()) == pytest.approx(expected)


def test_p_values_beyond_a_double_still_rank():
    with np.errstate(divide="ignore"):
        found = (
            f_evidence(np.array([5000.0]), np.array([3.0]), np.array([1e6]))[0],
            chi_squared_evidence(5000, 6),
        )
    assert found == pytest.approx((R["far_tails"]["f"], R["far_tails"]["chisq"]), rel=1e-6)


def test_it_keeps_what_select_k_best_keeps():
    data = simulated(60, 25, 15, columns=40, shift=0.2)
    x = data.drop("y")
    support = SelectKBest(f_classif, k=12).fit(x.to_numpy(), data["y"].to_numpy()).get_support()
    assert kept(data, prop_terms=0.32) == np.array(x.columns)[support].tolist()


def test_auc_and_information_match_scikit_learn():
    y = MIXED["y"].to_numpy()
    expected = [roc_auc_score(y == "yes", MIXED["b"]), roc_auc_score(y == "yes", MIXED["tied"])]
    assert min(expected) > 0.5
    flipped = MIXED.with_columns(-pl.col("b"))
    assert table(flipped, "y", "b", "tied", score="roc_auc")["score"].to_list() == pytest.approx(expected)
    by_flag = roc_auc_score(MIXED["flag"] == "on", MIXED["amount"])
    assert table(MIXED, "amount", "flag", score="roc_auc")["score"][0] == pytest.approx(by_flag)
    pairs = [MIXED.filter(pl.col("three") != level) for level in ("low", "mid", "high")]
    by_pair = [roc_auc_score(each["three"] == each["three"].max(), each["b"]) for each in pairs]
    assert table(MIXED, "three", "b", score="roc_auc")["score"][0] == pytest.approx(np.mean(by_pair))

    tenths = (MIXED["b"].rank().to_numpy() - 0.5) // 20
    for score, peer in (("info_gain", mutual_info_score), ("sym_uncert", normalized_mutual_info_score)):
        expected = [peer(y, MIXED["flag"].to_numpy()), peer(y, tenths)]
        assert table(MIXED, "y", "flag", "b", score=score)["score"].to_list() == pytest.approx(expected)
    flag = MIXED["flag"].to_numpy()
    ratio = mutual_info_score(y, flag) / mutual_info_score(flag, flag)
    assert table(MIXED, "y", "flag", score="gain_ratio")["score"][0] == pytest.approx(ratio)


def test_a_forest_finds_an_interaction():
    data = simulated(200, 200, columns=6, shift=0).with_columns(y=pl.col("x2") * pl.col("x5") > 0)
    assert kept(data, score="imp_rf", prop_terms=0.34) == ["x2", "x5"]


@ignore_warnings
@pytest.mark.parametrize("score", SCORES)
def test_frequency_weights_equal_repeated_rows_and_rows_without_an_outcome_are_left_out(score):
    data = MIXED.select(*COLUMNS, "y", n=np.random.default_rng(1).integers(0, 4, MIXED.height))
    repeated = data[np.repeat(np.arange(data.height), data["n"])].drop("n")
    repeated = pl.concat([repeated, repeated.head(9).with_columns(pl.lit(None, data["y"].dtype).alias("y"))])
    weighted = table(data, weights=ti.frequency_weights("n"), score=score)
    assert weighted["score"].to_list() == pytest.approx(table(repeated, score=score)["score"].to_list())


def test_how_many_stay():
    data = simulated(40, 40, columns=3).with_columns(
        x1=pl.col("x1") + 3 * (pl.col("y") == "b"), flat=0.1, none=1
    )
    assert kept(data, prop_terms=0.01) == ["x1"]
    assert kept(data, prop_terms=0.01, update_prop=False) == []
    assert kept(data.with_columns(twin=2 * pl.col("x1")), prop_terms=0.01) == ["x1", "twin"]
    assert kept(data, prop_terms=0.8) == ["x1", "x2", "x3"]
    assert len(kept(data, prop_terms=1)) == 5
    assert table(data)["score"].null_count() == 2
    assert kept(data.with_columns(answer=(pl.col("y") == "b") * 0.3), prop_terms=0.01) == ["answer"]


def test_columns_that_a_score_cannot_judge_stay_and_take_no_place():
    in_r = R["scores"][0]["values"]
    best = sorted(sorted("abcd", key=in_r.get)[2:])
    with pytest.warns(ti.TidyimbWarning, match="cannot judge 'kind', 'flag'"):
        assert kept(MIXED, "y", "a", "b", "c", "d", "kind", "flag", score="aov_fstat") == [
            *best,
            "kind",
            "flag",
        ]


def test_it_does_not_flatter_on_noise_as_selecting_beforehand_does():
    inside, before = [], []
    for seed in range(3):
        data = simulated(90, 30, columns=300, shift=0, seed=seed)
        recipe = ti.recipe("y ~ .").step_predictor_best(prop_terms=0.03)
        for scores, preprocessor, rows in (
            (inside, recipe, data),
            (before, "y ~ .", recipe.prep(data).juice()),
        ):
            folds = ti.vfold_cv(rows, v=4, strata="y", seed=1)
            results = ti.discrim_linear().fit_resamples(preprocessor, folds, metrics=ti.roc_auc)
            scores.append(results.collect_metrics()["mean"][0])
    assert 0.38 < np.mean(inside) < 0.6
    assert np.mean(before) > 0.78


def test_a_tailor_does_not_learn_from_out_of_bag_rows_that_chose_the_columns():
    post = ti.tailor(folds=2, seed=1).adjust_probability_calibration()
    workflow = ti.workflow(ti.recipe("y ~ .").step_predictor_best(), ti.rand_forest(trees=150, seed=1), post)
    assert "in 2 folds" in repr(workflow.fit(simulated(60, 30, columns=4)).extract_tailor())


def test_the_share_and_the_score_are_tuned():
    data = simulated(80, 40, columns=20, shift=0).with_columns(x1=pl.col("x1") + 2 * (pl.col("y") == "b"))
    recipe = ti.recipe("y ~ .").step_predictor_best(prop_terms=ti.tune(), score=ti.tune())
    assert recipe.extract_parameter_set_dials()["prop_terms"] == ti.prop_terms()
    grid = ti.expand_grid(prop_terms=[0.05, 1], score=["roc_auc"])
    results = ti.discrim_linear().tune_grid(recipe, ti.vfold_cv(data, v=3, strata="y", seed=1), grid=grid)
    assert results.select_best("brier_class")["prop_terms"][0] == 0.05


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: table(MIXED, score="rocauc"), "Did you mean 'roc_auc'"),
        (lambda: table(MIXED, prop_terms=5), "`prop_terms` must be"),
        (lambda: table(MIXED, "y", "a", "y"), "selects the outcome"),
        (lambda: table(MIXED, "y", "a", score="xtab_pval_chisq"), "suits none"),
        (lambda: table(MIXED.with_columns(pl.col("b") / 0)), "'b' holds infinite"),
        (lambda: table(MIXED.filter(pl.col("y") == "no")), "does not vary"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ti.TidyimbError, match=message):
        call()
