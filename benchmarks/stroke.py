"""The stroke study's 28 cells on the real data: four models by seven strategies, scored once on the test rows."""

import argparse

import numpy as np
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, precision_recall_curve, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import tidyimb as ti

METRICS = ti.metric_set(ti.f_meas, ti.recall, ti.precision, ti.roc_auc, ti.average_precision, ti.brier_class)
# Every level, as the peers in suites/tuning.py have them.
RECIPE = ti.recipe("stroke ~ .").step_unknown("smoking_status").step_dummy().step_normalize()
# Some levels of gender and work_type have no stroke, or one, so logistic regression has no finite estimate for them.
POOLED = (
    ti.recipe("stroke ~ .")
    .step_mutate(gender=(pl.col("gender") == "Male").cast(int))
    .step_other("work_type", threshold=0.2)
    .step_unknown("smoking_status")
    .step_dummy()
    .step_normalize()
)
THRESHOLD = ti.tailor().adjust_probability_threshold(maximize=ti.f_meas)
MODELS = {
    "glm": ti.logistic_reg(),
    "forest": ti.rand_forest(),
    "xgboost": ti.boost_tree(trees=100, tree_depth=3, learn_rate=0.1),
    "mlp": ti.mlp(),
}


def read(path):
    """As in the study, without the rows that have no bmi."""
    return pl.read_csv(path, infer_schema_length=None).drop("id").drop_nulls("bmi")


def split_of(data, seed):
    return ti.initial_validation_split(data, prop=(0.56, 0.24), strata="stroke", seed=seed)


def cells(data, seed=1):
    recipes = ti.imbalance_strategies(POOLED, seed=seed)
    study = ti.workflow_set(recipes, MODELS, postprocessor=THRESHOLD)
    fitted = study.workflow_map("last_fit", split=split_of(data, seed), metrics=METRICS, seed=seed)
    names = pl.col("wflow_id").str.extract_groups(r"(?<strategy>.*)_(?<model>.*)").struct.unnest()
    return fitted.collect_metrics(type="wide").select(names, *(metric.name for metric in METRICS.metrics))


def plain_logistic(split):
    """F1 and ROC AUC on the test rows."""
    fit = ti.workflow(POOLED, ti.logistic_reg(), THRESHOLD).last_fit(split, metrics=METRICS)
    return fit.collect_metrics(type="wide").select("f_meas", "roc_auc").row(0)


def plain_logistic_in_sklearn(split):
    """The same job: the same predictors, no penalty, and the threshold with the best F1 on the validation rows."""
    pooled = [
        pl.col("gender") == "Male",
        pl.col("work_type") == "Private",
        pl.col("smoking_status").fill_null("unknown"),
    ]
    parts = split.training(), split.validation(), split.testing()
    train, valid, test = (part.with_columns(pooled) for part in parts)
    nominal = [name for name, dtype in train.schema.items() if not dtype.is_numeric()]
    dummies = make_column_transformer(
        (OneHotEncoder(drop="first", sparse_output=False), nominal),
        ("drop", ["stroke"]),
        remainder="passthrough",
    )
    model = make_pipeline(
        dummies, StandardScaler(), LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8)
    )
    model.fit(train, train["stroke"])
    precision, recall, thresholds = precision_recall_curve(valid["stroke"], model.predict_proba(valid)[:, 1])
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
    p = model.predict_proba(test)[:, 1]
    return f1_score(test["stroke"], p >= thresholds[f1[:-1].argmax()]), roc_auc_score(test["stroke"], p)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", help="the CSV file of Kaggle's Cerebral Stroke Prediction data")
    data = read(parser.parse_args().path)
    pl.Config(tbl_formatting="MARKDOWN", tbl_rows=-1, tbl_cols=-1, tbl_width_chars=-1, float_precision=3)
    pl.Config(tbl_hide_column_data_types=True, tbl_hide_dataframe_shape=True)
    print(table := cells(data).sort("f_meas", descending=True))
    splits = [split_of(data, seed) for seed in range(1, 11)]
    print("\nPlain logistic regression, mean of 10 splits:")
    for name, score in {"tidyimb": plain_logistic, "scikit-learn": plain_logistic_in_sklearn}.items():
        f1, auc = np.mean([score(split) for split in splits], axis=0)
        print(f"{name:<12}  F1 {f1:.4f}  ROC AUC {auc:.4f}")
    if table["roc_auc"].min() < 0.75:
        raise SystemExit("A cell's ROC AUC is under 0.75.")
