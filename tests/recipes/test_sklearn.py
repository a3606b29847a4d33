import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, TargetEncoder

import tidyimb as ti
from tests.helpers import simulated

DATA = simulated(80, 20, columns=3).with_columns(text=pl.Series(list("uvwu") * 25))
NEW = simulated(3, 2, columns=3, seed=1).with_columns(text=pl.Series(list("uvwuv")))
X = ["x1", "x2", "x3"]
rec = ti.recipe("y ~ .", DATA)


def test_new_data_equal_scikit_learns_and_the_original_is_untouched():
    pca = PCA(2)
    recipe = rec.step_sklearn(pca)
    pca.set_params(n_components=1)
    baked = recipe.prep().bake(NEW)
    assert baked.columns == ["text", "y", "pca0", "pca1"]
    np.testing.assert_allclose(
        baked["pca0", "pca1"], PCA(2).fit(DATA[X].to_numpy()).transform(NEW[X].to_numpy())
    )
    assert not hasattr(pca, "components_")
    assert pca.random_state is None


@pytest.mark.parametrize(
    ("transformer", "columns", "options", "expected"),
    [
        (MinMaxScaler(), X, {}, "x1 x2 x3 text y"),
        (MinMaxScaler(), "x1", {"prefix": "s_", "keep_original_cols": True}, "x1 x2 x3 text y s_x1"),
        (OneHotEncoder(), "text", {}, "x1 x2 x3 y text_u text_v text_w"),
        (SimpleImputer(strategy="most_frequent"), "text", {}, "x1 x2 x3 text y"),
        (FunctionTransformer(np.exp), X, {}, "x1 x2 x3 text y"),
        (FunctionTransformer(lambda x: x.sum(axis=1)), X, {}, "text y functiontransformer0"),
        (make_column_transformer((MinMaxScaler(), ["x2"])), X, {}, "text y minmaxscaler__x2"),
        (PCA(1).set_output(transform="polars"), X, {}, "text y pca0"),
    ],
)
def test_names(transformer, columns, options, expected):
    prepped = rec.step_sklearn(transformer, columns, **options).prep()
    assert prepped.juice().columns == expected.split()
    assert_frame_equal(prepped.bake(DATA), prepped.juice())


def test_a_supervised_transformer_gets_the_outcome():
    data = DATA.with_columns(x2=pl.col("x2") + 10 * (pl.col("y") == "b"))
    recipe = rec.step_sklearn(make_pipeline(MinMaxScaler(), SelectKBest(k=1)))
    assert recipe.prep(data).bake(NEW.drop("y")).columns == ["x2", "text"]
    with pytest.raises(ti.DataError, match="missing values in 'y'"):
        recipe.prep(data.with_columns(pl.col("y").shift()))


def test_target_encoding_is_cross_fitted():
    data = DATA.with_columns(text=pl.int_range(100).cast(pl.String))  # each label gives its row's class away
    prepped = rec.step_sklearn(TargetEncoder(smooth=0), "text").prep(data)
    assert prepped.juice()["text"].to_list() == pytest.approx([0.2] * 100)
    assert prepped.bake(data)["text"].to_list() == (data["y"] == "b").to_list()


@pytest.mark.parametrize(
    ("transformer", "column"), [(TargetEncoder(), "text"), (make_pipeline(RBFSampler(n_components=2)), "x1")]
)
def test_unset_randomness_follows_the_seed(transformer, column):
    def juiced(seed):
        ti.set_seed(seed)
        return rec.step_sklearn(transformer, column).prep().juice()

    before = np.random.get_state()[1].copy()  # noqa: NPY002
    assert juiced(1).equals(juiced(1))
    assert not juiced(1).equals(juiced(2))
    assert (np.random.get_state()[1] == before).all()  # noqa: NPY002


def test_a_random_state_that_is_set_stays():
    one, other = (rec.step_sklearn(RBFSampler(random_state=3), seed=seed).prep().juice() for seed in (1, -2))
    assert_frame_equal(one, other)


def test_missing_and_infinite_values_in_new_data():
    new = NEW.with_columns(x1=pl.Series([0.0, None, np.inf, 1.0, 2.0]))
    plain, imputing = (rec.step_sklearn(t).prep() for t in (PCA(1), make_pipeline(SimpleImputer(), PCA(1))))
    assert plain.bake(new)["pca0"].is_null().to_list() == [False, True, True, False, False]
    assert imputing.bake(new)["pca0"].is_null().to_list() == [False, False, True, False, False]


def test_frequency_weights_equal_repeated_rows():
    counts = np.arange(100) % 3 + 1
    weighted = ti.recipe("y ~ .").add_case_weights(ti.frequency_weights("n")).step_sklearn(PCA(1))
    repeated = rec.step_sklearn(PCA(1)).prep(DATA[np.repeat(np.arange(100), counts)])
    assert_frame_equal(weighted.prep(DATA.with_columns(n=counts)).bake(NEW), repeated.bake(NEW))


def test_parameters_can_be_tuned():
    workflow = ti.workflow(rec.step_sklearn(PCA(ti.tune())).step_rm("text"), ti.logistic_reg())
    fit = workflow.finalize_workflow({"n_components": 2}).fit(DATA)
    assert fit.tidy()["term"].to_list() == ["(Intercept)", "pca0", "pca1"]


def test_huge_sparse_output_is_refused():
    data = pl.DataFrame({"x": np.arange(50_000.0)})
    with pytest.raises(ti.DataError, match="over the limit"):
        ti.recipe("~ x").step_sklearn(OneHotEncoder()).prep(data)


@pytest.mark.parametrize(
    ("run", "message"),
    [
        (lambda: rec.step_sklearn(PCA), "Did you mean PCA"),
        (lambda: rec.step_sklearn("x1", PCA()), "comes first"),
        (lambda: rec.step_sklearn(LogisticRegression()), "needs scikit-learn's fit_transform"),
        (lambda: rec.step_sklearn(PCA(9)).prep(), "PCA failed: n_components=9"),
        (lambda: rec.step_sklearn(MinMaxScaler(), keep_original_cols=True).prep(), "pass a `prefix`"),
        (lambda: rec.step_sklearn(PCA(1), "x1").step_sklearn(PCA(1), "x2").prep(), "would overwrite"),
        (lambda: rec.step_sklearn(FunctionTransformer(lambda x: x[:5])).prep(), "a table of 100 rows"),
        (
            lambda: rec.step_sklearn(OneHotEncoder(), "text").prep().bake(NEW.with_columns(text=pl.lit("z"))),
            "step_sklearn..: OneHotEncoder failed.*'z'",
        ),
        (
            lambda: ti.workflow(rec.step_sklearn(OneHotEncoder(), ti.all_nominal()), ti.logistic_reg()).fit(
                DATA
            ),
            "makes predictors from the outcome",
        ),
    ],
)
def test_refusals(run, message):
    with pytest.raises(ti.TidyimbError, match=message):
        run()
