"""Check that the parts of a fit agree, so that a bad file fails when it is loaded rather than when it is used."""

from typing import Any

import numpy as np
import polars as pl

from tidyimb.core.arrays import Ints
from tidyimb.core.errors import ArgumentError
from tidyimb.core.saved import saved_name
from tidyimb.data.durations import predictor_kind
from tidyimb.data.raw_columns import CLOCK_TYPES
from tidyimb.formula.syntax import Name
from tidyimb.models.predictor import Predictor
from tidyimb.persist.errors import require
from tidyimb.persist.forests import check_trees
from tidyimb.workflows.summarising import summary_of

_MAX_ISOLATION_DEPTH = 64  # it is the base-2 logarithm of a number of rows


def check_part(kind: str, part: Any) -> None:
    """Call this on inner parts first, so that a trial prediction runs only what has been checked."""
    match kind:
        case "engine.rpart_tree" | "engine.rpart_bag":
            require((fault := part.find_fault()) is None, str(fault))
        case "tree_arrays":
            check_trees(part)
        case "engine.isolation_trees":
            require(0 <= part.depth <= _MAX_ISOLATION_DEPTH, "an isolation tree is too deep")
            nodes = len(part.columns)
            require(
                len(part.thresholds) == len(part.path_lengths) == len(part.children) / 2 == nodes
                and _are_positions(part.roots, nodes)
                and _are_positions(part.children, nodes),
                "an isolation tree has no such node",
            )
            check_trees(part.trees)
        case "recipe.expression" if part.given is None:
            from tidyimb.recipes.sql.guard import safe_sql

            try:
                safe_sql(part.text)
            except ArgumentError as error:
                raise ValueError(f"an expression is refused: {error}") from None
        case "model.mlp" | "model.aann":
            from tidyimb.models.neural.network import ACTIVATIONS

            # Fitting again looks this name up among torch's functions.
            require(part.activation in (None, *ACTIVATIONS), "a network has no such activation")
        case "formula.design":
            _check_design(part)
        case "fitted_model":
            width, classes = len(part.input.design.columns), len(part.classes)
            _check_engine(part.engine_fit, width, classes)
            shape = np.shape(part.engine_fit.evaluate(np.zeros((1, width))).values)
            require(shape == ((1, classes) if classes else (1,)), "the model does not suit its outcome")
        case "fitted_recipe":
            part._apply(pl.DataFrame(schema=part.inputs), [])
        case "fitted_tailor":
            even = np.full((1, len(part.classes.levels)), 1 / len(part.classes.levels))
            require(part._apply(even).shape == even.shape, "the tailor does not suit its classes")
            part._decide(even[:0], pl.DataFrame(schema=part._columns))
        case "calibrator":
            even = np.full((1, len(part.columns)), 1 / len(part.columns))
            shapes = {each.apply(even).shape for each in part._maps.values()}
            require(shapes == {even.shape}, "the calibrator does not suit its columns")
        case "fitted_workflow":
            require(
                part.tailor is None or part.tailor.classes == part.outcome, "the tailor has other classes"
            )
        case "summary.numbers" | "summary.levels" | "summary.scores":
            require(part.is_consistent, "the counts of a summary do not add up")
        case "fitted_stack":
            _check_stack(part)
        case "fitted_quantifier":
            require(part.classes == part.workflow.outcome, "the quantifier has other classes than its model")
    if isinstance(part, Predictor):
        recipe = part.recipe if kind == "fitted_workflow" else None  # type: ignore[attr-defined]
        inputs = recipe.inputs if recipe else part._input_types
        part.augment(pl.DataFrame(schema={**part._decision_types, **inputs}))
        if (summary := summary_of(part)) is not None:
            require(summary._suits(part.predictors, part.classes), "the summary is of another fit")


def _check_stack(stack: Any) -> None:
    blend, search, count = stack.blended.blend, stack.blended.search, len(stack.blended.candidates)
    require(
        blend.weights.shape == (count,)
        and blend.intercepts.shape == (max(len(stack.classes) - 1, 1),)
        and np.isfinite([*blend.weights, *blend.intercepts]).all()
        and (blend.floors is None or (blend.floors.shape == (count,) and (blend.floors > 0).all())),
        "the blend does not suit its candidates",
    )
    require(list(stack.member_fits) == stack.blended.members != [], "the blend has other members")
    for fit in stack.member_fits.values():
        require(
            bool(fit.classes) == bool(stack.classes) and set(fit.classes) <= set(stack.classes),
            "a member has another outcome than its stack",
        )
    require(stack.tailor is None or stack.tailor.classes == stack.outcome, "the tailor has other classes")
    require(
        search.estimates.ndim == 3
        and search.settings.shape == (search.estimates.shape[1], 2)
        and len(search.metrics) == search.estimates.shape[2],
        "the blend's metrics do not suit its penalties",
    )


def _check_design(design: Any) -> None:
    """The trial prediction has no rows, so it cannot show that text would be read as numbers."""
    for variable in {variable for column in design.columns for variable, _ in column}:
        levels = design.levels[variable]
        is_numeric = (
            not isinstance(variable, Name)
            or predictor_kind(dtype := design.inputs[variable.name]) == "numeric"
            or dtype in (*CLOCK_TYPES, pl.Null)
        )
        require(is_numeric if levels is None else len(levels), f"the predictor {variable} has no levels")


def _check_engine(fit: Any, width: int, classes: int) -> None:
    """Compiled code trusts these numbers, or they decide how much memory a prediction takes."""
    match saved_name(fit):
        case "engine.voting":
            for member in fit.members:
                _check_engine(member, width, classes)
        case "engine.portfolio":
            require((fault := fit.find_fault(width)) is None, str(fault))
            for member, encoded in fit.fits_and_widths():
                _check_engine(member, encoded, classes)
        case "engine.trees":
            require(
                fit.trees.width == width and fit.importances.shape == (len(fit.trees), width),
                "a tree has the wrong columns",
            )
        case "engine.boosted_trees" | "engine.xgboost_forest":
            require(fit.booster.num_features() == width, "the booster has the wrong columns")
        case "engine.tree_sums":
            require((fault := fit.find_fault(width, classes)) is None, str(fault))
        case "engine.detector" if saved_name(fit.normal) == "engine.isolation_trees":
            require(_are_positions(fit.normal.columns, width), "an isolation tree has the wrong columns")
        case "engine.neighbors":
            require(fit.class_count == classes, "the neighbours have the wrong classes")
            require(0 < fit.neighbors < len(fit.points) == len(fit.y), "there are too few neighbours")
            if (scan := fit.scan) is not None:
                columns = scan.coordinates.of(np.zeros((1, width))).shape[1]
                is_whole = scan.points.shape == (len(fit.y), columns) and scan.weights.shape == (columns,)
                require(is_whole and np.isfinite(scan.points).all(), "the neighbours' rows disagree")
        case "engine.least_squares" | "engine.gaussian" | "engine.logistic" | "engine.poisson":
            rank = int(np.isfinite(fit.coefficients).sum())
            root = fit.covariance_root
            require(
                root is None or root.shape == (rank, rank), "the covariance does not suit the coefficients"
            )


def _are_positions(values: Ints, count: int) -> bool:
    return bool(values.dtype.kind == "i" and values.min() >= 0 and values.max() < count)
