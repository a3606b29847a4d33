"""The stroke study's 28 cells on the real data: four models by seven strategies, scored once on the test rows."""

import argparse

import polars as pl

import tidyimb as ti

METRICS = ti.metric_set(ti.f_meas, ti.recall, ti.precision, ti.roc_auc, ti.average_precision, ti.brier_class)
RECIPE = ti.recipe("stroke ~ .").step_unknown("smoking_status").step_dummy().step_normalize()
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
    recipes = ti.imbalance_strategies(RECIPE, seed=seed)
    study = ti.workflow_set(recipes, MODELS, postprocessor=THRESHOLD)
    fitted = study.workflow_map("last_fit", split=split_of(data, seed), metrics=METRICS, seed=seed)
    names = pl.col("wflow_id").str.extract_groups(r"(?<strategy>.*)_(?<model>.*)").struct.unnest()
    return fitted.collect_metrics(type="wide").select(names, *(metric.name for metric in METRICS.metrics))


def plain_logistic(data, splits):
    workflow = ti.workflow(RECIPE, ti.logistic_reg(), THRESHOLD)
    fits = (workflow.last_fit(split_of(data, seed), metrics=METRICS) for seed in range(1, splits + 1))
    return pl.concat(fit.collect_metrics(type="wide") for fit in fits)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", help="the CSV file of Kaggle's Cerebral Stroke Prediction data")
    data = read(parser.parse_args().path)
    pl.Config(tbl_formatting="MARKDOWN", tbl_rows=-1, tbl_cols=-1, tbl_width_chars=-1, float_precision=3)
    pl.Config(tbl_hide_column_data_types=True, tbl_hide_dataframe_shape=True)
    print(table := cells(data).sort("f_meas", descending=True))
    means = plain_logistic(data, 10).select("f_meas", "roc_auc").mean().row(0)
    print("\nPlain logistic regression, mean of 10 splits: F1 {:.3f}, ROC AUC {:.3f}".format(*means))
    if table["roc_auc"].min() < 0.75:
        raise SystemExit("A cell's ROC AUC is under 0.75.")
