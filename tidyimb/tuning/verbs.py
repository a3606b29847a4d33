"""Function spellings of the methods of results and workflow sets: `collect_metrics(x)` is `x.collect_metrics()`."""

from collections.abc import Callable
from typing import Any, TypeVar

from tidyimb.core.errors import ArgumentError
from tidyimb.tuning.results.tune_results import TuneResults
from tidyimb.tuning.sets.workflow_set import WorkflowSet
from tidyimb.verbs.functions import applicable
from tidyimb.verbs.methods import Resampled

Result = TypeVar("Result")


def _verb(method: Callable[..., Result]) -> Callable[..., Result]:
    """It calls the method of this name on whatever it is given, since results, sets and comparisons share names."""
    name = method.__name__
    source = (
        "what fit_resamples() or tune_grid() returns" if hasattr(TuneResults, name) else "a workflow_set()"
    )

    def verb(x: object, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(x, Resampled):
            raise ArgumentError(f"{name}() needs {source}, not a {type(x).__name__}.")
        if isinstance(x, WorkflowSet) and not hasattr(x, name):
            raise ArgumentError(
                f"{name}() is for one workflow. Use rank_results() or extract_workflow_set_result()."
            )
        return getattr(applicable(x, name), name)(*args, **kwargs)

    verb.__name__ = verb.__qualname__ = name
    verb.__doc__ = f"`x.{name}(...)` as a function. {method.__doc__}"
    return verb


collect_metrics = _verb(TuneResults.collect_metrics)
collect_predictions = _verb(TuneResults.collect_predictions)
collect_notes = _verb(TuneResults.collect_notes)
show_notes = _verb(TuneResults.show_notes)
filter_parameters = _verb(TuneResults.filter_parameters)
collect_extracts = _verb(TuneResults.collect_extracts)
conf_mat_resampled = _verb(TuneResults.conf_mat_resampled)
show_best = _verb(TuneResults.show_best)
select_best = _verb(TuneResults.select_best)
select_by_one_std_err = _verb(TuneResults.select_by_one_std_err)
select_by_pct_loss = _verb(TuneResults.select_by_pct_loss)
fit_best = _verb(TuneResults.fit_best)
extract_workflow: Callable[..., Any] = _verb(TuneResults.extract_workflow)
workflow_map = _verb(WorkflowSet.workflow_map)
option_add = _verb(WorkflowSet.option_add)
rank_results = _verb(WorkflowSet.rank_results)
extract_workflow_set_result = _verb(WorkflowSet.extract_workflow_set_result)
