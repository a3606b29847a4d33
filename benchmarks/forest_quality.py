"""The default forest's test ROC AUC and Brier score beside ranger's, on the same five splits of each table.

    python benchmarks/forest_quality.py --rscript Rscript a.parquet b.csv

Each table has its two classes in the column `y`. The script fails if a mean is more than 0.005 worse than ranger's.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import polars as pl
from r_session import in_r
from sklearn.metrics import brier_score_loss, roc_auc_score

import tidyimb as ti

LIMIT, SPLITS = 0.005, 5
IN_RANGER = """
fit <- ranger::ranger(x = select(train, -y), y = factor(train$y), probability = TRUE, seed = 1, verbose = FALSE)
predict(fit, test)$predictions[, "1"]"""


def read(path):
    """Text becomes an Enum, so that both sides have every level, in one order."""
    table = ti.read_data(path).with_columns(pl.selectors.boolean().cast(pl.Int8))
    nominal = table.select(pl.selectors.string(include_categorical=True) | pl.selectors.enum()).cast(
        pl.String
    )
    return table.with_columns(each.cast(pl.Enum(each.drop_nulls().unique().sort())) for each in nominal)


def scores(table, seed, options):
    split = ti.initial_split(table, strata="y", seed=seed)
    train, test = split.training(), split.testing()
    ours = ti.rand_forest("classification", seed=seed).fit("y ~ .", train).predict(test, "prob")[".pred_1"]
    theirs = in_r(options, IN_RANGER, train=train, test=test)()
    return [
        measure(test["y"], each) for measure in (roc_auc_score, brier_score_loss) for each in (ours, theirs)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--rscript", required=True, help="an Rscript that has tidymodels, themis and ranger")
    options, worst = parser.parse_args(), 0
    print("| Table | ROC AUC | ranger's | Brier score | ranger's |\n|---|--:|--:|--:|--:|")
    for path in options.tables:
        table = read(path)
        means = np.mean([scores(table, seed, options) for seed in range(1, SPLITS + 1)], axis=0)
        print(f"| {path.stem} | {' | '.join(f'{mean:.4f}' for mean in means)} |", flush=True)
        worst = max(worst, means[1] - means[0], means[2] - means[3])
    sys.exit(f"Over {LIMIT} worse than ranger." if worst > LIMIT else 0)


if __name__ == "__main__":
    main()
