"""Which members each effort fits. `benchmarks/auto_ml_tables.py` lists the tables on which they were chosen."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Literal

import attrs
import numpy as np

from tidyimb.automl.members import Kernel, Member, Network, Ridge, Trees
from tidyimb.models.boosting.spec import boost_tree
from tidyimb.models.engine import Problem
from tidyimb.models.kernel.spec import kernel_ridge
from tidyimb.models.neural.numpy_mlp import BATCH_SIZE
from tidyimb.models.neural.spec import mlp
from tidyimb.models.trees.forest_spec import rand_forest
from tidyimb.numerics.encodings import Method

Effort = Literal["quick", "default", "thorough"]

_TREES = (15, 25, 40, 60, 90, 130, 190, 280, 400, 600, 900)
_MOST_TREES = 3_000  # of all classes together
_STEPS = (25, 40, 65, 100, 160, 250, 400, 650, 1000)  # of a network
# On the summed loss, so that they fade as rows are added.
_RIDGE_PENALTIES = (1000, 300, 100, 30, 10, 3, 1, 0.3, 0.1)
_KERNEL_PENALTIES = (10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.003)
_TYPICAL_ROWS, _TYPICAL_COLUMNS = 5_000, 30
_MOST_COLUMNS_FOR_SPLINES = 300


@attrs.frozen
class _Size:
    """What the members' settings depend on."""

    rows: int
    scores: int  # that a model gives each row
    repeats: int
    scale: float  # of the rows that a member may have

    def most_rows(self, typical: int) -> int:
        return max(int(typical * self.scale), _TYPICAL_ROWS)

    def penalties(self, summed: Sequence[float]) -> tuple[float, ...]:
        return tuple(float(f"{penalty / self.rows:.2g}") for penalty in summed)

    @property
    def growth(self) -> float:
        """More rows can support more learning: larger steps for a booster, and more of them for a network."""
        return float(np.clip(self.rows / _TYPICAL_ROWS, 1, 50) ** 0.25)


def _ridge(method: Method, name: str, size: _Size) -> Member:
    return Ridge(name, method, size.penalties(_RIDGE_PENALTIES), size.most_rows(100_000))


def _kernel(name: str, size: _Size, **arguments: Any) -> Member:
    model = kernel_ridge().set_args(standardize=False, **arguments)
    return Kernel(name, "smooth", size.penalties(_KERNEL_PENALTIES), size.most_rows(50_000), model)


def _network(method: Method, name: str, size: _Size, **arguments: Any) -> Member:
    most_rows = size.most_rows(100_000)
    batches = min(size.rows, most_rows) / BATCH_SIZE
    epochs = sorted({math.ceil(steps * size.growth**3 / batches) for steps in _STEPS})
    model = mlp(engine="numpy").set_args(standardize=False, **arguments)
    return Network(
        name, method, tuple(epochs), most_rows, model.set_args(penalty=round(0.5 / size.growth**3, 3))
    )


def _booster(method: Method, learn_rate: float, name: str, size: _Size, **arguments: Any) -> Member:
    steps = {"learn_rate": round(learn_rate * size.growth, 3), "min_n": round(5 * size.growth**2)}
    model = boost_tree(engine="lightgbm").set_args(max_bin=63, **steps, **arguments)
    rounds = tuple(each for each in _TREES if each * size.scores <= _MOST_TREES or each < 100)
    return Trees(name, method, rounds, size.most_rows(150_000), model)


def _forest(
    method: Method, share: float | None, leaf: int, name: str, size: _Size, **arguments: Any
) -> Member:
    model = rand_forest(min_n=2).set_args(min_bucket=round(leaf * size.growth), oob_error=False, **arguments)
    return Trees(name, method, (max(80 // size.repeats, 25),), size.most_rows(20_000), model, share)


_EXTRA_TREES: dict[str, Any] = {"splitrule": "extratrees", "replace": False, "sample_fraction": 1}

# A time limit spares the first.
MEMBERS: Mapping[str, Callable[[str, _Size], Member]] = {
    "splines": partial(_ridge, "splines"),
    "shallow_boosting": partial(
        _booster,
        "trees",
        0.07,
        tree_depth=2,
        num_leaves=4,
        feature_fraction=0.5,
        lambda_l2=3,
        sample_size=0.7,
    ),
    "rotated_trees": partial(_forest, "rotated", 0.3, 3, **_EXTRA_TREES),
    "linear": partial(_ridge, "smooth"),
    "kernel": partial(_kernel, pilots=2),
    "deep_boosting": partial(
        _booster,
        "trees",
        0.04,
        tree_depth=6,
        num_leaves=24,
        feature_fraction=0.4,
        lambda_l2=5,
        sample_size=0.7,
    ),
    "rotated_boosting": partial(
        _booster, "rotated", 0.07, extra_trees=True, num_leaves=12, feature_fraction=0.4, lambda_l2=3
    ),
    "network": partial(_network, "smooth"),
    "deep_trees": partial(_forest, "rotated", None, 1, **_EXTRA_TREES),
    "forest": partial(_forest, "trees", None, 3),
    "extra_trees": partial(_forest, "trees", 0.5, 2, **_EXTRA_TREES),
    "random_boosting": partial(
        _booster, "trees", 0.05, extra_trees=True, num_leaves=16, feature_fraction=0.6, lambda_l2=2
    ),
    "spline_network": partial(_network, "splines", hidden_units=(64, 64)),
    "large_kernel": partial(_kernel, length_scale=2.5, landmarks=500),
    "rotated_forest": partial(_forest, "rotated", None, 3),
}


@attrs.frozen
class Plan:
    members: int  # so many of the first
    most_repeats: int  # of the five folds
    work: float  # about the cells of the table, times the repeats that it gets
    scale: float  # of the rows that a member may have


EFFORTS = {"quick": Plan(4, 1, 0, 0.25), "default": Plan(11, 4, 5e5, 1), "thorough": Plan(15, 6, 9e5, 2)}


def repeats_for(problem: Problem, effort: Effort) -> int:
    plan, (rows, columns) = EFFORTS[effort], problem.x.shape
    work = rows * (columns + _TYPICAL_COLUMNS) * _scores_per_row(problem)
    return int(np.clip(plan.work // work, 1, plan.most_repeats))


def members_for(problem: Problem, effort: Effort, repeats: int, names: Sequence[str] | None) -> list[Member]:
    plan, (rows, columns) = EFFORTS[effort], problem.x.shape
    # A wide table, or one with many classes, gets fewer rows, to take about as long.
    scores = _scores_per_row(problem)
    size = _Size(rows, scores, repeats, plan.scale / math.sqrt(max(columns / _TYPICAL_COLUMNS, 1) * scores))
    members = [MEMBERS[name](name, size) for name in dict.fromkeys(names or list(MEMBERS)[: plan.members])]
    return [
        each for each in members if names or each.method != "splines" or columns <= _MOST_COLUMNS_FOR_SPLINES
    ]


def _scores_per_row(problem: Problem) -> int:
    return len(problem.classes) if len(problem.classes) > 2 else 1
