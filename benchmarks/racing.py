"""`tune_race_anova` beside the full grid and beside Optuna, for 40 boosters on 10 folds of `credit_data`.

    POLARS_MAX_THREADS=1 python benchmarks/racing.py [--burn-in 3]

Everything runs on one thread and is timed in CPU seconds. All three search the same ranges for the best mean ROC AUC
on the same scikit-learn folds. Optuna has 40 trials of TPE, and its median pruner judges each after every fold.

Each of 4 sets of folds gets one grid, one race and one Optuna study. A race's fits are the grid's own, so 4 more races
for each, in other orders of the folds, are replayed from the grid's scores. The real race checks the replay.

The script fails unless the race is 3 times as fast as the grid, its choice is within one standard error of the grid's
best in 19 of the 20 runs, and it reaches Optuna's mean score in half of Optuna's time.
"""

import argparse
import sys
import time

import numpy as np
import optuna
import polars as pl
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from xgboost import XGBClassifier

import tidyimb as ti
from tidyimb.tuning.search.elimination import anova_rule, survivors

CANDIDATES, FOLDS, TREES, SETS_OF_FOLDS, ORDERS = 40, 10, 100, 4, 5
DEPTHS, RATES, LEAVES, SHARES = (1, 8), (-2.5, -0.5), (1, 20), (0.5, 1.0)

CREDIT = ti.datasets.credit_data()
X = CREDIT.drop("Status").to_dummies(pl.selectors.enum()).cast(pl.Float32)
DATA = X.with_columns(y=CREDIT["Status"] == "bad")
MODEL = ti.boost_tree(
    trees=TREES, tree_depth=ti.tune(), learn_rate=ti.tune(), min_n=ti.tune(), sample_size=ti.tune()
)
RANGES = MODEL.extract_parameter_set_dials().update(
    tree_depth=ti.tree_depth(DEPTHS),
    learn_rate=ti.learn_rate(RATES),
    min_n=ti.min_n(LEAVES),
    sample_size=ti.sample_prop(SHARES),
)


def timed(function, *arguments):
    began = time.process_time()
    return function(*arguments), time.process_time() - began


def ours(search, splitter, seed, control):
    folds = ti.sklearn_resamples(DATA, splitter, outcome="y")
    options = {"grid": CANDIDATES, "param_info": RANGES, "metrics": ti.roc_auc, "seed": seed}
    return search(MODEL, "y ~ .", folds, control=control, **options)


def with_optuna(splitter, seed):
    """The CPU seconds so far and the score, for each trial that was not pruned."""
    x, y, began, history = X.to_numpy(), DATA["y"].to_numpy(), time.process_time(), []

    def objective(trial):
        model = XGBClassifier(
            n_estimators=TREES,
            max_depth=trial.suggest_int("depth", *DEPTHS),
            learning_rate=10 ** trial.suggest_float("rate", *RATES),
            min_child_weight=trial.suggest_int("leaf", *LEAVES),
            subsample=trial.suggest_float("share", *SHARES),
            n_jobs=1,
        )
        scores = []
        for fold, (train, test) in enumerate(splitter.split(x, y)):
            scores.append(roc_auc_score(y[test], model.fit(x[train], y[train]).predict_proba(x[test])[:, 1]))
            trial.report(np.mean(scores), fold)
            if fold < FOLDS - 1 and trial.should_prune():
                raise optuna.TrialPruned
        history.append((time.process_time() - began, np.mean(scores)))
        return np.mean(scores)

    sampler, pruner = optuna.samplers.TPESampler(seed=seed), optuna.pruners.MedianPruner()
    optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner).optimize(objective, CANDIDATES)
    return history


def replayed(scores, order, burn_in):
    """On how many folds each candidate would be run."""
    counts, running = np.full(CANDIDATES, burn_in), np.arange(CANDIDATES)
    for stage in range(burn_in, FOLDS):
        running = running[survivors(scores[order[:stage]][:, running], anova_rule)]
        counts[running] += 1
    return counts


def measure(seed, burn_in):
    splitter = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    grid, grid_seconds = timed(ours, ti.tune_grid, splitter, seed, ti.control_grid(workers=1))
    control = ti.control_race(burn_in=burn_in, workers=1)
    race, race_seconds = timed(ours, ti.tune_race_anova, splitter, seed, control)
    history, optuna_seconds = timed(with_optuna, splitter, seed)

    scores = grid.collect_metrics(summarize=False)[".estimate"].to_numpy().reshape(CANDIDATES, FOLDS).T
    means, best = scores.mean(axis=0), grid.show_best(n=1).row(0, named=True)
    orders = [np.argsort(ti.runif(FOLDS, seed=seed + 100 * number)) for number in range(ORDERS)]
    counts = [replayed(scores, order, burn_in) for order in orders]
    assert counts[0].tolist() == race.collect_metrics(all_configs=True)["n"].to_list()
    chosen = [means[each == FOLDS].max() for each in counts]
    return {
        "grid s": grid_seconds,
        "race s": race_seconds,
        "Optuna s": optuna_seconds,
        "Optuna s to race's AUC": next((at for at, score in history if score >= chosen[0]), None),
        "race fits": np.mean([each.sum() for each in counts]),
        "grid AUC": best["mean"],
        "std err": best["std_err"],
        "race AUC": race.show_best(n=1)["mean"].item(),
        "Optuna AUC": max(score for _, score in history),
        "within": sum(best["mean"] - each <= best["std_err"] for each in chosen),
        "same": sum(each == means.max() for each in chosen),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--burn-in", type=int, default=3)
    burn_in = parser.parse_args().burn_in
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    MODEL.set_args(trees=1).tune_grid("y ~ .", ti.vfold_cv(DATA, 2), grid=2, param_info=RANGES)  # the imports
    table = pl.DataFrame([measure(seed, burn_in) for seed in range(1, SETS_OF_FOLDS + 1)])
    with pl.Config(tbl_cols=-1, tbl_width_chars=200, float_precision=4):
        print(table)
    mean, within = table.mean().row(0, named=True), table["within"].sum()
    over_grid, over_optuna = mean["grid s"] / mean["race s"], mean["Optuna s"] / mean["race s"]
    goals = {
        f"{over_grid:.2f} times as fast as the grid": over_grid >= 3,
        f"within one standard error in {within} of {SETS_OF_FOLDS * ORDERS} runs": within >= 19,
        f"{over_optuna:.2f} times as fast as Optuna": over_optuna >= 2,
        f"AUC {mean['race AUC']:.4f} against Optuna's {mean['Optuna AUC']:.4f}": (
            mean["race AUC"] >= mean["Optuna AUC"]
        ),
    }
    for goal, is_met in goals.items():
        print("met:   " if is_met else "missed:", goal)
    sys.exit(not all(goals.values()))


if __name__ == "__main__":
    main()
