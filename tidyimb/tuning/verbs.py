"""Function spellings of the methods of results and workflow sets: `collect_metrics(x)` is `x.collect_metrics()`."""

from collections.abc import Callable
from typing import Any, TypeVar

from tidyimb.core.errors import ArgumentError
from tidyimb.tuning.results.race_results import RaceResults
from tidyimb.tuning.results.tune_results import TuneResults
from tidyimb.tuning.sets.workflow_set import WorkflowSet
from tidyimb.verbs.functions import applicable
from tidyimb.verbs.methods import Resampled
from tidyimb.verbs.signatures import Method, docstring_of, with_parameters_of

Result = TypeVar("Result")


def _verb(method: Callable[..., Result], *others: Method, subject: str) -> Callable[..., Result]:
    """It calls the method of this name on whatever it is given, since results, sets and comparisons share names.

    `others` are the methods of that name which take further arguments, and `subject` describes `x`.
    """
    name = method.__name__
    source = (
        "what fit_resamples() or tune_grid() returns" if hasattr(TuneResults, name) else "a workflow_set()"
    )

    @with_parameters_of(method, *others)
    def verb(x: object, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(x, Resampled):
            raise ArgumentError(f"{name}() needs {source}, not a {type(x).__name__}.")
        if isinstance(x, WorkflowSet) and not hasattr(x, name):
            raise ArgumentError(
                f"{name}() is for one workflow. Use rank_results() or extract_workflow_set_result()."
            )
        return getattr(applicable(x, name), name)(*args, **kwargs)

    verb.__name__ = verb.__qualname__ = name
    verb.__doc__ = docstring_of(method, *others, subject=subject)
    return verb


_RESULTS = "The results of resampling or tuning."
_ANY_RESULTS = "The results of resampling or tuning, or a workflow set that has been run."
_SET = "A workflow set."

collect_metrics = _verb(TuneResults.collect_metrics, RaceResults.collect_metrics, subject=_ANY_RESULTS)
collect_predictions = _verb(
    TuneResults.collect_predictions,
    RaceResults.collect_predictions,
    WorkflowSet.collect_predictions,
    subject=f"{_ANY_RESULTS} A set summarises by default.",
)
collect_notes = _verb(TuneResults.collect_notes, subject=_ANY_RESULTS)
show_notes = _verb(TuneResults.show_notes, subject=_RESULTS)
filter_parameters = _verb(TuneResults.filter_parameters, subject=_RESULTS)
collect_extracts = _verb(TuneResults.collect_extracts, subject=_ANY_RESULTS)
conf_mat_resampled = _verb(TuneResults.conf_mat_resampled, subject=_RESULTS)
show_best = _verb(TuneResults.show_best, subject=_RESULTS)
select_best = _verb(TuneResults.select_best, subject=_RESULTS)
select_by_one_std_err = _verb(TuneResults.select_by_one_std_err, subject=_RESULTS)
select_by_pct_loss = _verb(TuneResults.select_by_pct_loss, subject=_RESULTS)
fit_best = _verb(TuneResults.fit_best, subject=_ANY_RESULTS)
extract_workflow: Callable[..., Any] = _verb(
    TuneResults.extract_workflow,
    WorkflowSet.extract_workflow,
    subject="Results, a workflow set, a comparison or a stack. A last fit gives its fitted workflow.",
)
workflow_map = _verb(WorkflowSet.workflow_map, subject=_SET)
option_add = _verb(WorkflowSet.option_add, subject=_SET)
rank_results = _verb(WorkflowSet.rank_results, subject=_SET)
extract_workflow_set_result = _verb(WorkflowSet.extract_workflow_set_result, subject=_SET)
