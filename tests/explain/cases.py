"""Shapley values by their definition, and the fits whose values shap has given."""

import itertools
import math

import numpy as np
import polars as pl

import tidyimb as ti
from tests.helpers import with_levels_and_gaps


def scores(fit, rows, scale, level):
    if scale == "response":
        return fit.predict(rows)[".pred"].to_numpy()
    predicted = fit.predict(rows, "prob")
    p = predicted[f".pred_{level}"].to_numpy()
    if scale == "log_ratio":
        return np.log(p) - np.log(predicted.to_numpy()).mean(axis=1)
    return p if scale == "probability" else np.log(p / (1 - p))


def brute_force(fit, rows, background, scale, level):
    """By row and variable, from `predict` alone; with the baseline."""
    names, count = fit.predictors, len(fit.predictors)
    sets = [frozenset(s) for size in range(count + 1) for s in itertools.combinations(names, size)]
    own = rows[np.arange(rows.height).repeat(background.height)]
    others = pl.concat([background] * rows.height)
    mixes = pl.concat(others.with_columns(own[name] for name in chosen) for chosen in sets)
    means = scores(fit, mixes, scale, level).reshape(len(sets), rows.height, -1).mean(axis=2)
    worth = dict(zip(sets, means, strict=True))
    values = [
        sum(
            (worth[s | {name}] - worth[s]) / (count * math.comb(count - 1, len(s)))
            for s in sets
            if name not in s
        )
        for name in names
    ]
    return np.column_stack(values), means[0, 0]


def boosted_for_shap(classes):
    """Simulated numbers with gaps: shap would take each dummy of a nominal column for a player."""
    data = with_levels_and_gaps(400, 7, classes).with_columns(pl.col("g").to_physical(), x3=pl.col("x2") ** 2)
    return ti.boost_tree(trees=20, tree_depth=4, seed=1).fit("y ~ .", data), data.head(8), data.tail(60)
