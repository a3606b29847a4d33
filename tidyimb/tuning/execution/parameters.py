"""The parameters of a specification, and the candidates that a grid makes of them."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import COUNT, check_type, public
from tidyimb.core.errors import ArgumentError, warn, without_warnings
from tidyimb.core.placeholders import fill_checked, fill_placeholders, find_placeholders
from tidyimb.core.text import format_list, pluralize, suggestion
from tidyimb.data.frames import AnyFrame, as_frame, pick
from tidyimb.dials.grids import grid_space_filling
from tidyimb.dials.parameter_set import ParameterSet, parameter_set_of
from tidyimb.models.inputs import ModelInput
from tidyimb.models.spec import STATISTICS, ModelSpec, check_spec, read_parameters
from tidyimb.recipes.recipe import Recipe
from tidyimb.splits.raw import RawRows
from tidyimb.splits.resamples import numbered_ids
from tidyimb.verbs.methods import Tunable
from tidyimb.workflows.estimator import Estimator
from tidyimb.workflows.preprocessing import preprocess
from tidyimb.workflows.workflow import Workflow

if TYPE_CHECKING:
    from tidyimb.tuning.results.tune_results import TuneResults

CONFIG, ITERATION = ".config", ".iter"

_RESULT_COLUMNS = ("id", "id2", "mean", "n", "std_err", "location", "type", "note")

Grid: TypeAlias = "int | AnyFrame"


@public
def extract_parameter_set_dials(x: "Tunable | TuneResults") -> ParameterSet:
    """The arguments marked `tune()` in a workflow, model, recipe or tailor, with their default ranges.

    Args:
        x: The specification, or the results of tuning it.

    Returns:
        A :class:`ParameterSet`. Change its ranges with `update`, and pass it to a grid function or as `param_info`.

    >>> ti.workflow(ti.recipe("y ~ .").step_smote(over_ratio=ti.tune()), ti.rand_forest(min_n=ti.tune())
    ... ).extract_parameter_set_dials()
    Collection of 2 parameters for tuning
    id          type   scale   values
    min_n       whole  linear  [2, 40]
    over_ratio  real   linear  [0.8, 1.2]
    """
    if not isinstance(x, Tunable) and hasattr(x, "collect_metrics"):
        return x.extract_parameter_set_dials()
    check_type("x", x, Tunable, "a workflow, a model, a recipe, a tailor or the results of tuning")
    if not isinstance(x, Workflow):
        return parameter_set_of(x)
    parts = _parts(x)
    return parameter_set_of(parts["mod"], parts["pre"], parts["post"])


@public
def finalize_model(x: ModelSpec, parameters: Mapping[str, Any] | pl.DataFrame) -> ModelSpec:
    """Give values to a model's `tune()` placeholders. For a whole workflow, use :func:`finalize_workflow`.

    Args:
        x: The model.
        parameters: The values by id, as a mapping or a frame of one row. It may hold those of a recipe too.

    >>> ti.finalize_model(ti.nearest_neighbor(neighbors=ti.tune()), {"neighbors": 25}).neighbors
    25
    """
    check_spec(x, "x")
    return fill_checked(x, _own(x, parameters))


@public
def finalize_recipe(x: Recipe, parameters: Mapping[str, Any] | pl.DataFrame) -> Recipe:
    """Give values to a recipe's `tune()` placeholders. For a whole workflow, use :func:`finalize_workflow`.

    Args:
        x: A recipe that has not been prepped.
        parameters: The values by id, as a mapping or a frame of one row. It may hold those of a model too.

    >>> rec = ti.finalize_recipe(ti.recipe("Survival ~ .").step_downsample(under_ratio=ti.tune()), {"under_ratio": 2})
    >>> rec.prep(ti.datasets.haberman()).bake(None).height
    243
    """
    check_type("x", x, Recipe, "a recipe that has not been prepped")
    return fill_checked(x, _own(x, parameters))


def _own(spec: object, parameters: Mapping[str, Any] | pl.DataFrame) -> dict[str, Any]:
    """Other values are left out only if none of the spec's is missing, or one might be a misspelling."""
    values, ids = read_parameters(parameters), _ids(spec)
    return {id: values[id] for id in ids} if set(ids) <= set(values) else values


def search_space(workflow: Estimator, param_info: ParameterSet | None, frame: pl.DataFrame) -> ParameterSet:
    """The workflow's parameters, with the user's ranges, and with ends that depend on the data settled."""
    space = _with_ranges(workflow, param_info)
    if not space.unknown:
        return space
    middle = {id: p.finalize(frame).from_unit(0.5)[0] for id, p in space.items() if p is not None}
    example = attrs.evolve(fill_placeholders(workflow, middle)._workflows[0], weight_scheme=None)
    counts_rows = any(p is not None and p.counts == "rows" and not p.is_known for p in space.values())
    if isinstance(recipe := example.preprocessor, Recipe) and not counts_rows:
        # A sampler might fail with these values, and yet work for other candidates.
        steps = tuple(step for step in recipe.steps if not step.balances)
        example = attrs.evolve(example, preprocessor=attrs.evolve(recipe, steps=steps))
    model, formula = example.extract_spec_parsnip(), example._formula
    with without_warnings():  # each fit gives them again
        _, rows = preprocess(example, RawRows(frame))
        given = rows, formula, model._backend, model._mode_for(rows, formula), example.event_choice
        columns = len(ModelInput.learn(*given).design.names)
    return ParameterSet(
        {id: p and p.finalize(rows.frame if p.counts == "rows" else columns) for id, p in space.items()}
    )


def _with_ranges(workflow: Estimator, param_info: ParameterSet | None) -> ParameterSet:
    check_type("param_info", param_info, (ParameterSet, type(None)), "made by extract_parameter_set_dials()")
    space = extract_parameter_set_dials(workflow)
    for id in space:
        if id in _RESULT_COLUMNS or id.startswith("."):
            raise ArgumentError(
                f"The id {id!r} would clash with a column of the results. Give tune() another."
            )
    return space.update({id: p for id, p in (param_info or {}).items() if p is not None})


def read_grid(
    workflow: Estimator, grid: Grid, param_info: ParameterSet | None, frame: pl.DataFrame
) -> tuple[ParameterSet, pl.DataFrame]:
    """The parameters, and a row for each candidate, with its `.config`."""
    space = _with_ranges(workflow, param_info)
    if not isinstance(grid, Real):
        return space, with_configs(workflow, _candidates_in(grid, space))
    COUNT.check("grid", grid)
    if not space:
        return space, with_configs(workflow, pl.DataFrame(height=1))
    space = search_space(workflow, param_info, frame)
    return space, with_configs(workflow, grid_space_filling(space, size=int(grid)))


def _candidates_in(grid: object, space: ParameterSet) -> pl.DataFrame:
    if isinstance(grid, ParameterSet):
        raise ArgumentError("`grid` must be a size or a frame. Pass ranges as `param_info`.")
    if grid is None or isinstance(grid, Mapping | Sequence):
        raise ArgumentError(
            "`grid` must be a size or a frame. To cross lists of values, use expand_grid(**lists)."
        )
    table = as_frame(grid, "grid").drop(CONFIG, strict=False)
    if extra := [name for name in table.columns if name not in space]:
        raise ArgumentError(
            f"The grid has {format_list(extra)}, which is not marked tune(). {suggestion(extra[0], space)}"
        )
    if missing := [id for id in space if id not in table]:
        raise ArgumentError(f"The grid has no column for {format_list(missing)}, which is marked tune().")
    if table.is_empty():
        raise ArgumentError("The grid has no rows.")
    if objects := [name for name, dtype in table.schema.items() if dtype == pl.Object]:
        raise ArgumentError(
            f"The grid holds Python objects in {format_list(objects)}. Tune their arguments instead, as in "
            "focal_loss(gamma=tune()), or compare them in a workflow_set()."
        )
    distinct = pick(table, space).unique(maintain_order=True)
    if distinct.height < table.height:
        warn(f"The grid repeats {pluralize(table.height - distinct.height, 'row')}. Each is tried once.")
    return distinct


def read_values(parameters: object) -> list[dict[str, Any]]:
    """The rows of a mapping or a frame, without any statistics from `show_best`, and with lists as a grid has them."""
    if isinstance(parameters, Mapping):
        rows = [parameters]
    elif hasattr(parameters, "columns"):
        rows = list(as_frame(parameters, "parameters").rows(named=True))
    else:
        raise ArgumentError("`parameters` must be a mapping or a frame, such as select_best() gives.")
    return [
        {
            id: list(value) if isinstance(value, tuple) else value
            for id, value in row.items()
            if id not in STATISTICS
        }
        for row in rows
    ]


def with_configs(workflow: Estimator, grid: pl.DataFrame) -> pl.DataFrame:
    """R's labels, such as pre1_mod2_post0, which number the settings of each part in sorted order."""
    labels = []
    for prefix, part in _parts(workflow).items():
        if not (ids := _ids(part)):
            labels.append(np.full(grid.height, f"{prefix}0"))
            continue
        ranks = pick(grid, ids).to_struct().rank("dense").to_numpy()
        labels.append(np.array(numbered_ids(prefix, int(ranks.max())))[ranks - 1])
    return grid.with_columns(pl.Series(CONFIG, list(map("_".join, zip(*labels, strict=True))))).sort(CONFIG)


def _parts(workflow: Estimator) -> dict[str, object]:
    if not isinstance(workflow, Workflow):
        return {"pre": None, "mod": workflow, "post": None}
    return {
        "pre": attrs.evolve(workflow, model=None, postprocessor=None),
        "mod": workflow.model,
        "post": workflow.postprocessor,
    }


def _ids(spec: object) -> list[str]:
    return list(dict.fromkeys(placeholder.id for placeholder in find_placeholders(spec)))
