"""Whether the parts of a fit suit each other, so that a bad file fails as it loads and not when it is used."""

from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.core.errors import ArgumentError, without_warnings
from tidyimb.persist.faults import require
from tidyimb.persist.kinds import kind_of

_MAX_ISOLATION_DEPTH = 64  # it is the base-2 logarithm of a number of rows


def check_part(kind: str, part: Any) -> None:
    """What must hold before anything is tried."""
    if kind == "engine.isolation_trees":
        require(0 <= part.depth <= _MAX_ISOLATION_DEPTH, "an isolation tree is too deep")
        nodes = len(part.columns)
        require(
            len(part.thresholds) == len(part.path_lengths) == len(part.children) / 2 == nodes
            and _are_positions(part.roots, nodes)
            and _are_positions(part.children, nodes),
            "an isolation tree has no such node",
        )
    elif kind == "recipe.expression" and part.given is None:
        from tidyimb.recipes.sql.guard import safe_sql

        try:
            safe_sql(part.text)
        except ArgumentError as error:
            raise ValueError(f"an expression is refused: {error}") from None
    elif kind in ("model.mlp", "model.aann"):
        from tidyimb.models.neural.network import ACTIVATIONS

        # Fitting again looks this name up among torch's functions.
        require(part.activation is None or part.activation in ACTIVATIONS, "a network has no such activation")


def check_fit(fit: Any) -> None:
    with without_warnings(), np.errstate(all="ignore"):
        _try(fit)
        repr(fit)


def _try(fit: Any) -> None:
    match kind_of(fit):
        case "fitted_quantifier":
            _try(fit.workflow)
            _try(fit.correction)
            require(fit.classes == fit.workflow.outcome, "the quantifier has other classes than its model")
        case "fitted_workflow":
            _try_engine(fit.model)
            _try(fit.tailor)
            require(fit.tailor is None or fit.tailor.classes == fit.outcome, "the tailor has other classes")
            fit.augment(pl.DataFrame(schema=(fit.recipe or fit.model.input.design).inputs))
        case "fitted_recipe":
            fit.apply(pl.DataFrame(schema=fit.inputs), [])
        case "fitted_model":
            _try_engine(fit)
            fit.augment(pl.DataFrame(schema=fit.input.design.inputs))
        case "fitted_tailor":
            even = np.full((1, len(fit.classes.levels)), 1 / len(fit.classes.levels))
            require(fit.apply(even).shape == even.shape, "the tailor does not suit its classes")


def _try_engine(fit: Any) -> None:
    width, classes = len(fit.input.design.columns), len(fit.classes)
    _check_engine(fit.engine_fit, width, classes)
    found = fit.engine_fit.evaluate(np.zeros((1, width))).values
    require(found.shape == ((1, classes) if classes else (1,)), "the model does not suit its outcome")


def _check_engine(fit: Any, width: int, classes: int) -> None:
    """Compiled code trusts these numbers, or they decide how much memory a prediction takes."""
    match kind_of(fit):
        case "engine.voting":
            for member in fit.members:
                _check_engine(member, width, classes)
        case "engine.trees":
            require(all(tree.n_features == width for tree in fit.trees), "a tree has the wrong columns")
        case "engine.boosted_trees" | "engine.xgboost_forest":
            require(fit.booster.num_features() == width, "the booster has the wrong columns")
        case "engine.detector" if kind_of(fit.normal) == "engine.isolation_trees":
            require(_are_positions(fit.normal.columns, width), "an isolation tree has the wrong columns")
        case "engine.neighbors":
            require(fit.class_count == classes, "the neighbours have the wrong classes")
            require(0 < fit.neighbors < len(fit.points) == len(fit.y), "there are too few neighbours")


def _are_positions(values: Ints, count: int) -> bool:
    return bool(values.dtype.kind == "i" and values.min() >= 0 and values.max() < count)
