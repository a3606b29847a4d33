"""Preprocessing a table of mixed types."""

import numpy as np
import polars as pl
from harness import Case
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import tidyimb as ti

NUMERIC = ["age", "hypertension", "heart_disease", "avg_glucose_level", "bmi"]
# Each column's levels are in R's order, so that both libraries drop the same one.
SHARES = {
    "gender": {"Female": 0.58, "Male": 0.40, "Other": 0.02},
    "ever_married": {"No": 0.36, "Yes": 0.64},
    "work_type": {
        "Children": 0.14,
        "Govt_job": 0.13,
        "Never_worked": 0.02,
        "Private": 0.56,
        "Self-employed": 0.15,
    },
    "Residence_type": {"Rural": 0.5, "Urban": 0.5},
    "smoking_status": {"formerly smoked": 0.17, "never smoked": 0.37, "smokes": 0.15, None: 0.31},
}


def patients(rows):
    """Simulated rows like those of a stroke register, with gaps in bmi and smoking_status."""
    rng = np.random.default_rng(0)
    text = {
        name: pl.Series(list(shares)).gather(rng.choice(len(shares), rows, p=list(shares.values())))
        for name, shares in SHARES.items()
    }
    numbers = {
        "age": rng.uniform(0, 82, rows).round(),
        "hypertension": rng.binomial(1, 0.09, rows),
        "heart_disease": rng.binomial(1, 0.05, rows),
        "avg_glucose_level": rng.lognormal(4.6, 0.35, rows).round(2),
        "bmi": np.where(rng.random(rows) < 0.034, np.nan, rng.lognormal(3.3, 0.26, rows).round(1)),
    }
    return pl.DataFrame(text | numbers | {"stroke": rng.binomial(1, 0.02, rows)}, nan_to_null=True)


def preprocessing(rows):
    frame = patients(rows)
    # The peer reads objects more than twice as fast as pandas' str or category types.
    as_pandas = frame.to_pandas().astype(dict.fromkeys(SHARES, object))

    def ours():
        recipe = ti.recipe("stroke ~ .", frame).step_impute_median().step_impute_mode()
        return recipe.step_normalize().step_dummy().prep().juice()

    def peer(n_jobs):
        # Only the columns with gaps are imputed, and the result is dense: both save the peer time.
        encoder = OneHotEncoder(drop="first", sparse_output=False)
        parts = [
            ("numbers", StandardScaler(), NUMERIC[:-1]),
            ("bmi", make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), NUMERIC[-1:]),
            ("text", encoder, list(SHARES)[:-1]),
            ("smoking", make_pipeline(SimpleImputer(strategy="most_frequent"), encoder), list(SHARES)[-1:]),
        ]
        return lambda: ColumnTransformer(parts, n_jobs=n_jobs).fit_transform(as_pandas)

    def agree(ours, theirs):
        theirs[:, : len(NUMERIC)] *= np.sqrt((rows - 1) / rows)  # the peer's standard deviation divides by n
        return np.allclose(ours.drop("stroke").to_numpy(), theirs, rtol=0, atol=1e-9)

    peers = {"scikit-learn": peer(None), "scikit-learn (all cores)": peer(-1)}
    return Case(f"Impute, normalise and dummy-code, {rows:,} × 10", ours, peers, agree)


def one_row(calls):
    frame = patients(20_000)
    recipe = ti.recipe("stroke ~ .").step_impute_median().step_impute_mode().step_normalize().step_dummy()
    fit = ti.workflow(recipe, ti.logistic_reg()).fit(frame)
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    text = make_pipeline(
        SimpleImputer(strategy="most_frequent"), OneHotEncoder(drop="first", sparse_output=False)
    )
    columns = ColumnTransformer([("numbers", numbers, NUMERIC), ("text", text, list(SHARES))])
    as_pandas = frame.drop("stroke").to_pandas().astype(dict.fromkeys(SHARES, object))
    peer = make_pipeline(columns, LogisticRegression(C=1e15, solver="newton-cholesky", tol=1e-8))
    peer.fit(as_pandas, frame["stroke"].to_numpy())
    row, pandas_row = frame.drop("stroke").head(1), as_pandas.head(1)
    return Case(
        f"Predict one row through that recipe and a glm, {calls} times",
        lambda: [fit.predict(row, "prob") for _ in range(calls)],
        {"scikit-learn": lambda: [peer.predict_proba(pandas_row) for _ in range(calls)]},
        lambda ours, theirs: np.isclose(ours[0][".pred_1"][0], theirs[0][0, 1], rtol=1e-5),
    )


def cases(options):
    yield preprocessing(300)
    yield preprocessing(2_000_000)
    yield one_row(100)
