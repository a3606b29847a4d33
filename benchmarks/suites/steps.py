"""Each family of recipe step, trained on some rows and applied to them."""

import numpy as np
import pandas as pd
import polars as pl
from harness import Case
from r_session import in_r
from scipy import linalg
from sklearn import preprocessing as pre
from sklearn.decomposition import PCA
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

import tidyimb as ti

CELLS_FOR_R = 300_000  # sending it more takes longer than all the timings
NUMBERS = "all_numeric_predictors()"


def numbers(rows, columns, *, gaps=0.0, tied=False):
    """Positive, skewed and correlated. `tied` rounds them, and repeats each row about twenty times."""
    rng = np.random.default_rng(0)
    x = np.exp(0.4 * (rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))) + 1)
    if tied:
        x = np.ceil(x * 20)[rng.integers(rows // 20, size=rows)]
    if gaps:
        x[rng.random(x.shape) < gaps] = np.nan
    return x


def labels(rows, columns, levels):
    """Text, in which the first levels are the commonest."""
    rng = np.random.default_rng(0)
    names, shares = pl.Series(f"l{level:04}" for level in range(levels)), 1 / np.arange(5, levels + 5)
    codes = rng.choice(levels, (columns, rows), p=shares / shares.sum())
    return pl.DataFrame({f"x{j}": names.gather(its) for j, its in enumerate(codes)})


def as_frame(x):
    return pl.DataFrame(x, [f"x{j}" for j in range(x.shape[1])], orient="row", nan_to_null=True)


def as_array(frame):
    """The predictors, with an Enum's codes for its levels."""
    return frame.drop("y", strict=False).select(pl.all().to_physical().cast(pl.Float64)).to_numpy()


def close(ours, theirs):
    return ours.shape == theirs.shape and np.allclose(ours, theirs, atol=1e-8)


def correlated(ours, theirs):
    """The same columns but for their scale and sign."""
    pairs = zip(ours.T, theirs.T, strict=True)
    return all(abs(np.corrcoef(*pair)[0, 1]) > 1 - 1e-6 for pair in pairs)


def same_span(ours, theirs):
    """A linear model can make our columns from theirs."""
    ours, theirs = ours[:2000], theirs[:2000]
    return np.allclose(LinearRegression().fit(theirs, ours).predict(theirs), ours, atol=1e-7)


def step(options, name, frame, add_step, r_step, peers, same=close, *, given="Polars", note=""):
    """`same` compares our array with a Python peer's. R gives the mean size of each of its columns."""
    formula, data = "y ~ ." if "y" in frame else "~ .", frame.to_pandas() if given == "pandas" else frame
    if r_step and frame.height * frame.width <= CELLS_FOR_R:
        code = f"""baked <- recipe({formula}, data) |> {r_step} |> prep() |> bake(NULL)
            I(unname(sapply(baked[names(baked) != "y"], \\(x) mean(abs(unclass(x) - is.factor(x))))))"""
        peers = peers | {"R": in_r(options, code, data=frame)}

    def agree(ours, theirs):
        ours = as_array(ours)
        if isinstance(theirs, list):
            return np.allclose(np.abs(ours).mean(axis=0), theirs, rtol=1e-4)
        return same(ours, theirs)

    source = "" if given == "Polars" else f", from {given}"
    title = f"{name}, {frame.height:,} × {frame.width - ('y' in frame)}{note}{source}"
    return Case(title, lambda: add_step(ti.recipe(formula, data)).prep().juice(), peers, agree)


def sklearn(transformer, *arrays):
    return {"scikit-learn": lambda: transformer.fit_transform(*arrays)}


def numeric_step(options, name, x, add_step, r_step, transformer, same=close, **details):
    by_column = np.asfortranarray(x)
    peers = sklearn(transformer, x) | {
        "scikit-learn (Fortran order)": lambda: transformer.fit_transform(by_column)
    }
    return step(options, name, as_frame(x), add_step, r_step, peers, same, **details)


def imputation(options):
    yield numeric_step(
        options,
        "Impute medians",
        numbers(10_000, 500, gaps=0.1),
        lambda rec: rec.step_impute_median(),
        None,
        SimpleImputer(strategy="median"),
    )
    yield numeric_step(
        options,
        "Impute by neighbours",
        numbers(5_000, 5, gaps=0.03),
        lambda rec: rec.step_impute_knn(),
        None,  # R scales by the range of each pair of tables, so its neighbours differ
        KNNImputer(),
        lambda ours, theirs: np.abs(ours - theirs).mean() < 0.03,  # the peer's distance is Euclidean
    )
    x = numbers(50_000, 5)
    x[::10, 0] = np.nan
    yield numeric_step(
        options,
        "Impute by regression",
        x,
        lambda rec: rec.step_impute_linear("x0"),
        "step_impute_linear(x0)",
        IterativeImputer(LinearRegression(), max_iter=1, skip_complete=True, tol=1e9),
    )


def scaling(options):
    for rows, columns, given in [(10_000, 500, "pandas"), (2_000_000, 5, "Polars")]:
        yield numeric_step(
            options,
            "Normalise",
            numbers(rows, columns),
            lambda rec: rec.step_normalize(),
            f"step_normalize({NUMBERS})",
            pre.StandardScaler(),
            lambda ours, theirs: close(ours, theirs * np.sqrt(1 - 1 / len(ours))),  # the peer divides by n
            given=given,
        )
    yield numeric_step(
        options,
        "Scale to a range",
        numbers(50_000, 5),
        lambda rec: rec.step_range(),
        f"step_range({NUMBERS})",
        pre.MinMaxScaler(clip=True),
    )


def transforms(options):
    yield numeric_step(
        options,
        "Box-Cox",
        numbers(50_000, 5),
        lambda rec: rec.step_BoxCox(),
        f"step_BoxCox({NUMBERS})",
        pre.PowerTransformer("box-cox", standardize=False),
        correlated,
    )
    yield numeric_step(
        options,
        "Yeo-Johnson",
        numbers(50_000, 5) - 2,
        lambda rec: rec.step_YeoJohnson(),
        f"step_YeoJohnson({NUMBERS})",
        pre.PowerTransformer(standardize=False),
        correlated,
    )
    for rows, tied in [(50_000, False), (2_000_000, True)]:
        yield numeric_step(
            options,
            "Cut into quartiles",
            numbers(rows, 5, tied=tied),
            lambda rec: rec.step_discretize(),
            f"step_discretize({NUMBERS})",
            pre.KBinsDiscretizer(4, encode="ordinal", subsample=None, quantile_method="linear"),
            lambda ours, theirs: (ours == theirs).mean() > 0.95,  # the peer puts a tie in the upper bin
            note=", tied" * tied,
        )


def expansions(options):
    x = numbers(50_000, 5)
    yield numeric_step(
        options,
        "Cubic B-splines",
        x,
        lambda rec: rec.step_bs(deg_free=6),
        f"step_bs({NUMBERS}, deg_free = 6)",
        pre.SplineTransformer(n_knots=5, knots="quantile", include_bias=False, order="F"),
        same_span,
    )
    yield numeric_step(
        options,
        "All interactions",
        numbers(50_000, 20),
        lambda rec: rec.step_interact("~ all_predictors():all_predictors()"),
        None,
        pre.PolynomialFeatures(interaction_only=True, include_bias=False, order="F"),
    )
    for rows, columns in [(10_000, 500), (2_000_000, 5)]:
        yield numeric_step(
            options,
            "Principal components",
            numbers(rows, columns),
            lambda rec: rec.step_pca(num_comp=3, options={"center": True}),
            f"step_pca({NUMBERS}, num_comp = 3, options = list(center = TRUE))",
            PCA(3, svd_solver="covariance_eigh"),
            correlated,
        )


def levels(options):
    def nominal_step(name, frame, add_step, r_step, transformer, same=close, **details):
        # The peer reads objects sooner than pandas' own text.
        arrays = [
            frame.drop("y", strict=False).to_numpy(),
            *([frame["y"].to_numpy()] if "y" in frame else []),
        ]
        return step(options, name, frame, add_step, r_step, sklearn(transformer, *arrays), same, **details)

    yield nominal_step(
        "Dummies",
        labels(50_000, 5, 20),
        lambda rec: rec.step_dummy(),
        "step_dummy(all_predictors())",
        pre.OneHotEncoder(drop="first", sparse_output=False),
        np.array_equal,
        note=" of 20 levels",
    )
    many = labels(50_000, 5, 5000)
    yield nominal_step(
        "Pool rare levels",
        many,
        lambda rec: rec.step_other(threshold=100),
        "step_other(all_predictors(), threshold = 100)",
        pre.OrdinalEncoder(min_frequency=100),
        note=" of 5,000 levels",
    )
    yield nominal_step(
        "Number the levels",
        labels(2_000_000, 1, 5000),
        lambda rec: rec.step_integer(zero_based=True),
        None,
        pre.OrdinalEncoder(),
        note=" of 5,000 levels",
    )
    codes = many["x0"].str.slice(1).cast(pl.Float64)
    yield nominal_step(
        "Target encoding in 5 folds",
        many.with_columns(y=codes + np.random.default_rng(0).normal(0, 0.1, many.height)),
        lambda rec: rec.step_lencode_glm(),
        None,  # it is in another package, and has no folds
        pre.TargetEncoder(target_type="continuous", smooth=0.0, cv=KFold(5, shuffle=True)),
        lambda ours, theirs: np.median(np.abs(ours - theirs)[:, 0]) < 0.05,  # the folds differ
        note=" of 5,000 levels",
    )


def filters(options):
    x = numbers(10_000, 500, tied=True)
    x[:, 3], x[:, 7], x[:, 9] = 1, np.arange(len(x)) % 100 == 0, x[:, 0] + 0.1 * x[:, 1]
    frame, varying, as_pandas = as_frame(x), np.delete(x, 3, axis=1), pd.DataFrame(x)

    def common_enough():
        def stays(column):
            counts = column.value_counts().to_numpy()
            return len(counts) > 1 and (counts[0] <= 19 * counts[1] or len(counts) > len(column) / 10)

        return as_pandas.loc[:, as_pandas.apply(stays)].to_numpy()

    def uncorrelated():
        return varying[:, ~np.triu(np.abs(np.corrcoef(varying, rowvar=False)) > 0.9, 1).any(axis=0)]

    def independent():
        diagonal = np.abs(np.diag(linalg.qr(x, mode="r")[0]))
        return x[:, diagonal > 1e-7 * np.linalg.norm(x, axis=0)]

    def as_wide(ours, theirs):
        return ours.shape == theirs.shape

    for name, its_frame, add_step, peers, same in [
        ("Drop constants", frame, lambda rec: rec.step_zv(), sklearn(VarianceThreshold(), x), close),
        ("Drop near-constants", frame, lambda rec: rec.step_nzv(), {"pandas": common_enough}, close),
        ("Drop correlated", as_frame(varying), lambda rec: rec.step_corr(), {"NumPy": uncorrelated}, as_wide),
        ("Drop combinations", frame, lambda rec: rec.step_lincomb(), {"SciPy": independent}, close),
    ]:
        yield step(options, name, its_frame, add_step, None, peers, same, note=", tied")


def dates(options):
    days = np.random.default_rng(0).integers(20_000, size=2_000_000).astype("datetime64[D]")
    parts = pd.Series(days).dt
    yield step(
        options,
        "Parts of dates",
        pl.DataFrame({"day": days}),
        lambda rec: rec.step_date(keep_original_cols=False),
        None,
        {"pandas": lambda: pd.DataFrame({"dow": parts.dayofweek, "month": parts.month, "year": parts.year})},
        lambda ours, theirs: close(ours, theirs.eval("dow = (dow + 1) % 7 \n month = month - 1").to_numpy()),
    )


def cases(options):
    for family in (imputation, scaling, transforms, expansions, levels, filters, dates):
        yield from family(options)
