"""Calls to tidymodels are checked while porting, and differences are flagged only where they can occur."""

import plotnine
import polars as pl
import pytest

import tidyimb as ti
from tidyimb.port import port_script

START = "data(two_class_dat); d <- two_class_dat; r <- recipe(Class ~ ., d); f <- vfold_cv(d)\n"


def notes(r, kind):
    return " ".join(note.text for note in port_script(START + r).notes if note.kind == kind)


@pytest.mark.parametrize(
    ("r", "reason"),
    [
        ('rand_forest() |> set_engine("ranger", nonsense = 1)', "no argument 'nonsense'"),
        ('rand_forest(); y <- x |> set_engine("spark")', "`engine` cannot be 'spark'"),
        ('logistic_reg() |> set_mode("regression")', "`mode` cannot be 'regression'"),
        ('nearest_neighbor(weight_func = "x")', "`weight_func` cannot be 'x'"),
        ('logistic_reg() |> set_engine("glmnet") |> fit(Class ~ ., d)', "needs one number for `penalty`"),
        ('logistic_reg() |> set_engine("glm", family = binomial("probit"))', "binomial"),
        ('workflow(r, discrim_linear() |> set_engine("MASS", prior = c(0.2, 0.8)))', "give it by class"),
        ("r |> step_corr(all_numeric(), threshold = 2)", "`threshold` must be"),
        ("r |> step_interact(~ log(A):B)", "log"),
        (
            "workflow(r |> step_smote(Class, skip = FALSE), logistic_reg())",
            "rows that the model is scored on",
        ),
        ("r |> step_smote(Class, skip = FALSE) |> prep() |> bake(head(d))", "the recipe's own rows"),
        ("r |> add_role(A, new_role = 'a') |> step_log(has_role('a'))", "one role"),
        ('r |> step_tokenize(A, token = "sentences")', "`token` cannot be"),
        ('workflow(r, boost_tree("classification", stop_iter = tune()))', "without `validation`"),
        ("tidy(extract_fit_engine(fit(linear_reg(penalty = 1, engine = 'glmnet'), A ~ ., d)))", "whole path"),
        ("predict(extract_fit_engine(fit(decision_tree('regression'), A ~ ., d)), d)", "the whole fit"),
        ("control_bayes(nonsense = 1)", "nonsense"),
        ("accuracy(d, Class, Class, nonsense = 1)", "nonsense"),
        (
            "fit(linear_reg(penalty = 1, engine = 'glmnet'), A ~ ., d); d <- head(d); y <- tidy(x, penalty = 2)",
            "Fit it again",
        ),
        ('workflow(r, decision_tree()) |> fit(d) |> predict(d, type = "raw")', '"lm" and "glm"'),
        ("workflow_set(list(r), list(logistic_reg())) |> workflow_map(nonsense = 1)", "`nonsense`"),
        ("workflow_set(list(r), list(logistic_reg())) |> mutate(n = 1)", "only for its `wflow_id`"),
    ],
)
def test_what_would_fail_is_marked(r, reason):
    assert reason in notes(f"x <- {r}", "untranslated")


@pytest.mark.parametrize(
    ("r", "python"),
    [
        ('rand_forest() |> set_engine("ranger", num.threads = 4, verbose = TRUE)', '.set_engine("ranger")'),
        ('k <- 3; boost_tree(trees = k, mtry = tune()) |> set_engine("xgboost")', "trees=k, mtry=ti.tune()"),
        ('workflow(r, logistic_reg(penalty = tune()) |> set_engine("glmnet"))', "use_path=True"),
        ("r |> step_knnimpute(A) |> step_meanimpute(B)", '.add_step(impute_knn("A")).step_impute_mean("B")'),
        ("r |> step_lencode_glm(A, outcome = vars(Class))", "folds=None"),
        ("r |> step_upsample(Class)", '.step_upsample("Class")'),
        (
            's <- workflow_set(list(r), list(logistic_reg())); pull_workflow(s, "a")',
            's.extract_workflow("a")',
        ),
        ("w <- fit(workflow(r, logistic_reg()), d); fit_resamples(w, f)", "w.workflow.fit_resamples(f)"),
        ('workflow(r, boost_tree("classification", stop_iter = 5))', "set_args(stop_iter=None)"),
        (
            "a <- b <- workflow(r); g <- tune_grid(a, f); tune_bayes(a, f, initial = g); tune_bayes(b, f, initial = g)",
            "initial=g))\nprint(b.tune_bayes(f))",
        ),
        ("tune_grid(workflow(r, logistic_reg()), f, seed = 2)", ".tune_grid(f)"),
        ("workflow(r, logistic_reg())", "ti.workflow(r, ti.logistic_reg())"),
    ],
)
def test_translations(r, python):
    assert not notes(r, "untranslated")
    assert python in port_script(START + r).text


@pytest.mark.parametrize(
    ("r", "plain", "flag"),
    [
        ("roc_auc(d, Class, .pred_Class2)", "roc_auc(d, Class, .pred_Class1)", "first level"),
        ("roc_auc(d, Class, .pred_b)", 'roc_auc(d, Class, .pred_b, event_level = "second")', "first level"),
        ("grid_space_filling(min_n())", "grid_space_filling(min_n(), trees())", "only one parameter"),
        (
            "tune_grid(workflow(r, decision_tree(min_n = tune())), f)",
            "tune_grid(workflow(r, decision_tree(min_n = tune(), tree_depth = tune())), f)",
            "only one parameter",
        ),
        (
            "r |> step_downsample(Class, under_ratio = 1.1)",
            "r |> step_downsample(Class, under_ratio = 1.5)",
            "one row",
        ),
        ("r |> step_naomit(A, skip = FALSE)", "r |> step_naomit(A)", "not in predictions"),
        ('multinom_reg(engine = "glmnet")', 'linear_reg(engine = "glmnet")', "five digits"),
        ('nearest_neighbor(weight_func = "rectangular")', "nearest_neighbor()", "tied vote"),
        (
            "fit(linear_reg(penalty = 1, engine = 'glmnet'), A ~ . - 1, d)",
            "fit(linear_reg(), A ~ . - 1, d)",
            "intercept",
        ),
        ('decision_tree("classification")', 'decision_tree("regression")', "16 levels"),
        ('decision_tree() |> set_engine("C5.0", rules = TRUE)', "decision_tree()", "in place of 'C5.0'"),
        (
            "vi(fit(linear_reg(penalty = 1, engine = 'glmnet'), A ~ ., d))",
            "vi(fit(linear_reg(penalty = 1, engine = 'glmnet'), A ~ ., d), lambda = 1)",
            "path's smallest",
        ),
        ("fit(multinom_reg(), Class ~ ., d)", "multinom_reg()", "stop short"),
        ("metric_set(pr_auc, recall)", "metric_set(recall, pr_auc)", "second metric ranks"),
    ],
)
def test_a_difference_is_flagged_only_where_it_can_occur(r, plain, flag):
    assert flag in notes(r, "difference")
    assert not notes(plain, "difference") + notes(plain, "untranslated")


def test_porting_draws_nothing_from_the_stream():
    ti.set_seed(1)
    port_script(START + "r |> step_smote(Class) |> step_pca(A, B)")
    assert ti.runif(1)[0] == pytest.approx(0.2655087)  # R's first number after set.seed(1)


@pytest.mark.parametrize(
    "r",
    ["vip(m, num_features = 1)", "p <- vip::vip(extract_fit_parsnip(m), 1, geom = 'point'); p + xlab('...')"],
)
def test_importance_is_plotted(r, monkeypatch):
    shown = []
    monkeypatch.setattr(plotnine.ggplot, "show", lambda plot: shown.append(plot))
    ported = port_script(f"{START}m <- fit(workflow(r, logistic_reg()), d)\n{r}")
    with pl.Config():
        exec(ported.text, {})
    assert not ported.notes
    assert list(shown[0].data["Variable"]) == ["B"]  # in R, its z is 13.3 and that of A is -6.6


def test_a_plot_that_cannot_be_made_does_not_stop_the_script(capsys):
    r = "p <- d |> filter(absent > 1) |> ggplot(aes(A)) + geom_bar()\np + theme_bw()\nnrow(d)"
    with pl.Config(), pytest.warns(ti.TidyimbWarning, match="A plot could not be drawn"):
        exec(port_script(START + r).text, {})
    assert capsys.readouterr().out == "791\n"


def test_a_forest_can_try_every_predictor():
    r = "m <- fit(rand_forest('classification', trees = 2, mtry = .cols()), Class ~ ., d)"
    with pl.Config(), pytest.warns(ti.TidyimbWarning, match="2 predictors, so each split tries them all"):
        exec(port_script(START + r).text, {})


def test_an_interaction_ignores_its_left_side_as_r_does():
    r = "x <- r |> step_interact(A ~ B) |> step_interact(Class ~ A:B) |> prep() |> bake(NULL)"
    names = {}
    with pytest.warns(ti.TidyimbWarning, match="adds nothing"):
        exec(port_script(START + r).text, names)
    assert names["x"].columns == ["A", "B", "Class", "A_x_B"]
