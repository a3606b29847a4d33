"""Which members each effort fits. `benchmarks/auto_ml_tables.py` lists the tables on which they were chosen."""

from collections.abc import Sequence
from typing import Any, Literal

import attrs
import numpy as np

from tidyimb.automl.members import Kernel, Member, Ridge, Trees
from tidyimb.models.boosting.spec import boost_tree
from tidyimb.models.engine import Problem
from tidyimb.models.kernel.spec import kernel_ridge
from tidyimb.models.trees.forest_spec import rand_forest
from tidyimb.numerics.encodings import Method

Effort = Literal["quick", "default", "thorough"]

_TREES = (15, 25, 40, 60, 90, 130, 190, 280, 400, 600, 900)
# On the summed loss, so that they fade as rows are added.
_RIDGE_PENALTIES = (1000, 300, 100, 30, 10, 3, 1, 0.3, 0.1)
_KERNEL_PENALTIES = (10, 3, 1, 0.3, 0.1, 0.03, 0.01, 0.003)
_TYPICAL_WIDTH = 30  # a wider table gets fewer rows, to take about as long
_MOST_COLUMNS_FOR_SPLINES = 300


@attrs.frozen
class Plan:
    members: tuple[str, ...]  # the first are those that a time limit should spare
    most_repeats: int  # of the five folds
    work: float  # rows times columns times repeats, beyond which the folds are not repeated
    scale: float  # of the rows that a member may have


_QUICK = ("splines", "random_boosting", "extra_trees", "linear")
_DEFAULT = (*_QUICK, "kernel", "shallow_boosting", "deep_boosting", "forest")
MEMBERS = (*_DEFAULT, "local_kernel")
EFFORTS: dict[str, Plan] = {
    "quick": Plan(_QUICK, 1, 0, 0.25),
    "default": Plan(_DEFAULT, 4, 6e5, 1),
    "thorough": Plan(MEMBERS, 6, 1.2e6, 2),
}


def repeats_for(problem: Problem, effort: Effort) -> int:
    plan, (rows, columns) = EFFORTS[effort], problem.x.shape
    work = rows * (columns + _TYPICAL_WIDTH) * max(len(problem.classes) - 1, 1)
    return int(np.clip(plan.work // work, 1, plan.most_repeats))


def members_for(problem: Problem, effort: Effort, repeats: int, names: Sequence[str] | None) -> list[Member]:
    plan, (rows, columns) = EFFORTS[effort], problem.x.shape
    scale = plan.scale * min(1, (_TYPICAL_WIDTH / columns) ** 0.5) / max(len(problem.classes) - 1, 1) ** 0.5

    def most(count: int) -> int:
        return max(int(count * scale), 5_000)

    def ridge(name: str, method: Method) -> Member:
        penalties = tuple(penalty / rows for penalty in _RIDGE_PENALTIES)
        return Ridge(name=name, method=method, settings=penalties, most_rows=most(100_000))

    def kernel(name: str, length_scale: float, landmarks: int, pilots: int) -> Member:
        model = kernel_ridge(length_scale=length_scale, landmarks=landmarks)
        return Kernel(
            name=name,
            method="smooth",
            settings=tuple(penalty / rows for penalty in _KERNEL_PENALTIES),
            most_rows=most(50_000),
            model=model.set_args(pilots=pilots, standardize=False),
        )

    def booster(name: str, **arguments: Any) -> Member:
        model = boost_tree(engine="lightgbm").set_args(**{"min_n": 5, "max_bin": 63} | arguments)
        return Trees(name=name, method="trees", settings=_TREES, most_rows=most(150_000), model=model)

    def forest(name: str, column_share: float | None, **arguments: Any) -> Member:
        model = rand_forest(min_n=2).set_args(oob_error=False, **arguments)
        return Trees(
            name=name,
            method="trees",
            settings=(max(100 // repeats, 40),),
            most_rows=most(30_000),
            model=model,
            column_share=column_share,
        )

    sampled = {"sample_size": 0.7}
    members = [
        ridge("linear", "smooth"),
        ridge("splines", "splines"),
        kernel("kernel", 1.5, 300, 2),
        kernel("local_kernel", 0.7, 600, 1),
        booster(
            "random_boosting",
            extra_trees=True,
            num_leaves=16,
            learn_rate=0.05,
            feature_fraction=0.6,
            lambda_l2=2,
        ),
        booster(
            "shallow_boosting",
            tree_depth=2,
            num_leaves=4,
            learn_rate=0.07,
            feature_fraction=0.5,
            lambda_l2=3,
            **sampled,
        ),
        booster(
            "deep_boosting",
            tree_depth=6,
            num_leaves=24,
            learn_rate=0.04,
            feature_fraction=0.4,
            lambda_l2=5,
            **sampled,
        ),
        forest("extra_trees", 0.5, splitrule="extratrees", min_bucket=2),
        forest("forest", None, min_bucket=3),
    ]
    by_name = {member.name: member for member in members}
    is_too_wide = columns > _MOST_COLUMNS_FOR_SPLINES
    names = names or [name for name in plan.members if not (is_too_wide and name == "splines")]
    return [by_name[name] for name in dict.fromkeys(names)]
