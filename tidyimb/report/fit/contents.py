"""What is inside a fitted `auto_ml`, in plain words."""

from typing import NamedTuple

import polars as pl

from tidyimb.formula.syntax import Name
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.importance import vi

MEMBERS = {
    "linear": "a logistic regression, in which each column pushes the risk one way",
    "splines": "a logistic regression in which each column’s effect can bend",
    "kernel": "a smooth model that gives similar rows similar risks",
    "large_kernel": "a still smoother model that gives similar rows similar risks",
    "network": "a small neural network",
    "spline_network": "a neural network on columns whose effects can bend",
    "shallow_boosting": "many small trees, each correcting those before it",
    "deep_boosting": "larger trees, each correcting those before it",
    "random_boosting": "trees with random cuts, each correcting those before it",
    "rotated_boosting": "trees on mixtures of the columns, each correcting those before it",
    "forest": "a random forest: the mean of many trees",
    "extra_trees": "the mean of many trees with random cuts",
    "rotated_trees": "the mean of many trees with random cuts, on mixtures of the columns",
    "deep_trees": "the mean of many fully grown trees, on mixtures of the columns",
    "rotated_forest": "a random forest on mixtures of the columns",
}
_MOST_COLUMNS = 10


class Share(NamedTuple):
    name: str
    share: float
    meaning: str = ""

    @property
    def percent(self) -> str:
        return "<1%" if self.share <= 0.005 else f"{self.share:.0%}"


def member_shares(fit: WorkflowFit) -> list[Share]:
    """Each kept member's share of the weight, the largest first."""
    kept = fit.tidy().filter(pl.col("weight") > 0)
    rows = kept.select("member", pl.col("weight") / pl.sum("weight"), "model").rows()
    return [Share(name, share, MEMBERS.get(name, model)) for name, share, model in rows]


def column_shares(fit: WorkflowFit) -> list[Share]:
    """Those that the members lean on most."""
    used = vi(fit).filter(pl.col("Importance") > 0).head(_MOST_COLUMNS)
    plain = {str(Name(name)): name for name in fit.model.predictors}  # without a formula's backticks
    return [
        Share(plain.get(name, name), share) for name, share in used.select("Variable", "Importance").rows()
    ]
