"""What boosting and forests on xgboost share, and the forest itself."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import attrs
import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import Number
from tidyimb.core.limits import check_size
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize
from tidyimb.core.threads import thread_count
from tidyimb.models.additive import AdditiveForm
from tidyimb.models.boosting.library_trees import xgboost_trees
from tidyimb.models.boosting.runtime import require_library
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem, setting
from tidyimb.models.trees.forest import TREES
from tidyimb.models.trees.inputs import (
    SHARE,
    THREADS,
    Checks,
    Targets,
    TreeColumns,
    check_given,
    resolve_mtry,
    warn_if_no_splits,
)

if TYPE_CHECKING:
    from xgboost import Booster, DMatrix

    from tidyimb.dials.parameter import Parameter

_CELLS_FOR_A_THREAD = 10_000  # with fewer, threads mostly wait for each other

BOOSTER_CHECKS: Checks = {"max_bin": Number(at_least=2, at_most=65_536, whole=True), "nthread": THREADS}


@attrs.frozen(eq=False)
class BoosterFit(EngineFit):
    columns: TreeColumns
    booster: "Booster"

    def __attrs_post_init__(self) -> None:
        # `margins` has threads of its own, for many rows, and a fit from a GPU must predict anywhere.
        self.booster.set_param({"nthread": 1, "device": "cpu"})

    def margins(self, x: Floats) -> Floats:
        return self.columns.predict_in_blocks(self._margins, x)

    def _margins(self, x: Floats) -> Floats:
        found = self.booster.inplace_predict(x, predict_type="margin", validate_features=False)
        return np.asarray(found, np.float64).reshape(x.shape[0], -1)

    def importance(self) -> Floats:
        """Each column's share of the gain of all splits."""
        by_name = self.booster.get_score(importance_type="total_gain")
        gains = np.array([by_name.get(f"f{column}", 0.0) for column in range(self.booster.num_features())])
        return np.asarray(gains / (gains.sum() or 1))


def useful_threads(rows: int, width: int) -> int:
    return min(thread_count(), math.ceil(rows * width / _CELLS_FOR_A_THREAD))


def booster_parameters(problem: Problem, arguments: Arguments, width: int) -> dict[str, Any]:
    return {
        "max_bin": int(setting(arguments, "max_bin", 256)),
        "nthread": int(setting(arguments, "nthread", useful_threads(len(problem.y), width))),
        "seed": problem.seed,
    }


def training_matrix(
    x: Any, labels: Floats, weights: Floats | None, parameters: Arguments, **types: Any
) -> "DMatrix":
    from xgboost import QuantileDMatrix

    matrix = QuantileDMatrix(
        x, weight=weights, max_bin=parameters["max_bin"], nthread=parameters["nthread"], **types
    )
    # The constructor would ignore `nthread` for the labels, which is slow on a busy machine.
    matrix.set_label(labels)
    return matrix


def column_share(count: int, columns: int) -> float:
    """xgboost rounds the share of the columns down, in float32, so aim a little high."""
    return min((count + 0.01) / columns, 1)


@saved_as("engine.xgboost_forest")
@attrs.frozen(eq=False)
class XgboostForestFit(BoosterFit):
    targets: Targets
    trees: int

    def predict(self, x: Floats) -> Floats:
        return self.targets.decode(self.margins(x))

    def additive_form(self) -> AdditiveForm | None:
        # Each of several classes has its own trees, and the shares are then scaled to add up to 1.
        if self.targets.classes > 2:
            return None
        (grown,) = xgboost_trees(self.booster, classes=0)
        return self.targets.decoded_form(grown.tree_sum.trees, 1, self.columns, grown.tree_sum.start)

    def describe(self) -> str:
        return f"{pluralize(self.trees, 'tree')}{' for each class' if self.targets.classes > 2 else ''}."


class XgboostForest(Engine):
    """One round of many trees, with squared error and no shrinkage, so that each leaf holds a plain mean."""

    name = "xgboost"
    library = "xgboost"
    imports = ("xgboost",)
    checks: ClassVar[Checks] = {
        **BOOSTER_CHECKS,
        "max_depth": Number(at_least=1, at_most=1000, whole=True),
        "subsample": SHARE,
    }
    arguments = tuple(checks)
    nominal = "codes"
    missing = "allow"
    takes_weights = True
    fits_single_rows = True
    is_random = True
    releases_gil = True

    def check(self, arguments: Arguments) -> None:
        require_library("xgboost")
        check_given(arguments, self.checks)

    def parameters(self, arguments: Arguments, mode: str) -> Mapping[str, "Parameter"]:
        from tidyimb.dials import model_parameters as dials

        return {"max_depth": dials.tree_depth(), "subsample": dials.sample_prop((0.5, 1))}

    def fit(self, problem: Problem, arguments: Arguments) -> XgboostForestFit:
        import xgboost

        (rows, width), trees = problem.x.shape, int(setting(arguments, "trees", TREES))
        check_size(
            rows, trees, 'xgboost notes the leaf of each row in each tree. Use "ranger", or fewer trees.'
        )
        columns, targets = TreeColumns.learn(problem), Targets.learn(problem)
        parameters = booster_parameters(problem, arguments, width) | {
            "objective": "reg:squarederror",
            "num_parallel_tree": trees,
            "eta": 1,
            "lambda": 0,
            "max_depth": int(setting(arguments, "max_depth", 30)),
            "subsample": setting(arguments, "subsample", 0.632),
            "colsample_bynode": column_share(resolve_mtry(arguments, width, math.sqrt(width)), width),
            # xgboost limits only the size of a leaf.
            "min_child_weight": min(setting(arguments, "min_n", 10 if problem.classes else 5), rows) / 2,
        }
        matrix = training_matrix(
            columns.convert(problem.x), targets.encode(problem.y), problem.scaled_weights, parameters
        )
        booster = xgboost.train(parameters, matrix, 1)
        warn_if_no_splits(bool(booster.get_score()))
        return XgboostForestFit(columns, booster, targets, trees)
