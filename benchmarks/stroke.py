"""The stroke study's 28 cells on the real data, four models by seven strategies, beside scikit-learn's.

It prints their scores, and fails if a family of models scores much lower than the peer's. On the
study's own split, the network is judged by its mean over several seeds, because a seed alone moves either side's
average precision by more than the allowance.
"""

import argparse

import polars as pl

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
SMALL_SHARE = 0.2  # a sample_fraction that makes the forests much quicker
QUICK_FAMILIES, SPLITS = ("glm", "xgboost", "mlp"), 10
SEEDS = 10


def read(path):
    """As in the study, without the rows that have no bmi."""
    return pl.read_csv(path, infer_schema_length=None).drop("id").drop_nulls("bmi")


def split_of(data, seed):
    return ti.initial_validation_split(data, prop=(0.56, 0.24), strata="stroke", seed=seed)


def cells(split, share=1.0, seed=1, families=tuple(MODELS)):
    recipes = ti.imbalance_strategies(POOLED, seed=seed)
    models = MODELS | {"forest": MODELS["forest"].set_engine("ranger", sample_fraction=share)}
    study = ti.workflow_set(recipes, {name: models[name] for name in families}, postprocessor=THRESHOLD)
    fitted = study.workflow_map("last_fit", split=split, metrics=METRICS, seed=seed)
    names = pl.col("wflow_id").str.extract_groups(r"(?<strategy>.*)_(?<model>.*)").struct.unnest()
    return fitted.collect_metrics(type="wide").select(names, *(metric.name for metric in METRICS.metrics))


def by_family(table):
    return table.group_by("model").agg(pl.mean("roc_auc", "average_precision", "brier_class")).sort("model")


def shortfalls(ours, theirs):
    """The families whose mean ROC AUC is over 0.01 below the peer's, or average precision over 5% below."""
    ours, theirs = by_family(ours), by_family(theirs)
    lower_auc = ours["roc_auc"] < theirs["roc_auc"] - 0.01
    lower_precision = ours["average_precision"] < 0.95 * theirs["average_precision"]
    return ours["model"].filter(lower_auc | lower_precision).to_list()


def print_means(heading, tables):
    means = [by_family(table).with_columns(side=pl.lit(side)) for side, table in tables.items()]
    with pl.Config(float_precision=4):
        print(f"\n{heading}\n{pl.concat(means).sort('model', maintain_order=True)}")


def on_one_split(data, sides):
    """Gives the faults of the whole study, and of its forests with a small sample_fraction on both sides."""
    split = split_of(data, 1)
    whole = {side: study(split) for side, study in sides.items()}
    small = {side: study(split, SMALL_SHARE, families=("forest",)) for side, study in sides.items()}
    print(table := whole["tidyimb"].sort("f_meas", descending=True))
    print_means("Means of the strategies:", whole)
    print_means(f"The forests with sample_fraction={SMALL_SHARE}:", small)

    faults = ["a cell's ROC AUC is under 0.75"] if table["roc_auc"].min() < 0.75 else []
    faults += [family for family in shortfalls(whole["tidyimb"], whole["peer"]) if family != "mlp"]
    return faults + [f"small {family}" for family in shortfalls(small["tidyimb"], small["peer"])]


def network_on_many_seeds(data, sides):
    """Gives the network's faults on the study's own split, and shows how far each side differs from itself."""
    split = split_of(data, 1)
    by_seed = {
        side: [study(split, seed=seed, families=("mlp",)) for seed in range(1, SEEDS + 1)]
        for side, study in sides.items()
    }
    tables = {side: pl.concat(found) for side, found in by_seed.items()}
    print_means(f"The network on that split, means of the strategies and of {SEEDS} seeds:", tables)
    print("\nIts average precision with each seed:")
    for side, found in by_seed.items():
        print(f"{side:<8}", *(f"{table['average_precision'].mean():.4f}" for table in found))
    return [f"{family} (over {SEEDS} seeds)" for family in shortfalls(tables["tidyimb"], tables["peer"])]


def on_many_splits(data, sides):
    """Gives the faults of the quicker families over several splits, where chance counts for less."""
    splits = {seed: split_of(data, seed) for seed in range(1, SPLITS + 1)}
    tables = {
        side: pl.concat(study(split, seed=seed, families=QUICK_FAMILIES) for seed, split in splits.items())
        for side, study in sides.items()
    }
    print_means(f"Means of the strategies and of {SPLITS} splits:", tables)
    print("\nPlain logistic regression alone:")
    for side, table in tables.items():
        plain = table.filter(strategy="none", model="glm")
        print(f"{side:<8} F1 {plain['f_meas'].mean():.4f}  ROC AUC {plain['roc_auc'].mean():.4f}")
    return shortfalls(tables["tidyimb"], tables["peer"])


if __name__ == "__main__":
    import stroke_sklearn  # only here, since it loads torch, and other benchmarks import this file

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", help="the CSV file of Kaggle's Cerebral Stroke Prediction data")
    pl.Config(tbl_formatting="MARKDOWN", tbl_rows=-1, tbl_cols=-1, tbl_width_chars=-1, float_precision=3)
    pl.Config(tbl_hide_column_data_types=True, tbl_hide_dataframe_shape=True)
    data, sides = read(parser.parse_args().path), {"tidyimb": cells, "peer": stroke_sklearn.cells}
    if faults := on_one_split(data, sides) + network_on_many_seeds(data, sides) + on_many_splits(data, sides):
        raise SystemExit(f"Quality falls short: {'; '.join(faults)}.")
