"""Options for a run: what it keeps, and how it uses the machine."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, cast

import attrs

from tidyimb.core.checks import FLAG, Function, Number, OneOf, check_type, public
from tidyimb.core.errors import ArgumentError
from tidyimb.data.outcome import EventLevel

Extract = Callable[[Any], Any]  # of a fitted workflow


@attrs.frozen(kw_only=True)
class Control:
    """What :func:`control_grid` and :func:`control_bayes` give."""

    verbose: bool = attrs.field(default=False, validator=FLAG)
    extract: Extract | None = attrs.field(default=None)
    save_pred: bool = attrs.field(default=False, validator=FLAG)
    event_level: EventLevel | None = attrs.field(default=None, validator=OneOf("first", "second", None))
    workers: int | None = attrs.field(
        default=None, validator=Number(at_least=1, at_most=4096, whole=True, optional=True)
    )
    progress: bool | None = attrs.field(default=None, validator=OneOf(True, False, None))
    share: bool = attrs.field(default=True, validator=FLAG)
    no_improve: float = attrs.field(default=10, validator=Number(at_least=1))
    time_limit: float | None = attrs.field(default=None, validator=Number(above=0, optional=True))

    @extract.validator
    def _check_extract(self, _attribute: object, extract: object) -> None:
        if extract is not None and not callable(extract):
            raise ArgumentError(f"`extract` must be a function of a fitted workflow, not {extract!r}.")


@public
def control_grid(
    *,
    verbose: bool = False,
    allow_par: bool = True,
    extract: Extract | None = None,
    save_pred: bool = False,
    save_workflow: bool = True,
    event_level: EventLevel | None = None,
    parallel_over: str | None = None,
    workers: int | None = None,
    progress: bool | None = None,
    share: bool = True,
) -> Control:
    """Options for `fit_resamples`, `tune_grid` and `last_fit`. `control_resamples` and `control_last_fit` are the same.

    Args:
        verbose: Write a line to standard error for each finished fit.
        allow_par: False is `workers=1`.
        extract: A function of each fitted workflow, whose results `collect_extracts` gives.
        save_pred: Keep the predictions for the assessment rows.
        save_workflow: Accepted for R code. The workflow is always kept.
        event_level: R's way to choose the event, instead of the workflow's `event`.
        parallel_over: Accepted for R code. Work is always spread over resamples and candidates alike.
        workers: How many fits run at once. By default, one for each core.
        progress: Whether to show a bar. By default, a run of over a second does in a terminal or a notebook.
        share: With False, every candidate is fitted from scratch. The results are the same.
    """
    FLAG.check("allow_par", allow_par)
    FLAG.check("save_workflow", save_workflow)
    OneOf("resamples", "everything", None).check("parallel_over", parallel_over)
    return Control(
        verbose=verbose,
        extract=extract,
        save_pred=save_pred,
        event_level=event_level,
        workers=workers if allow_par else 1,
        progress=progress,
        share=share,
    )


control_resamples = control_last_fit = control_grid


@public
def control_bayes(*, no_improve: float = 10, time_limit: float | None = None, **options: Any) -> Control:
    """Options for `tune_bayes`: those of :func:`control_grid`, and two ways to stop early.

    The search ends after `no_improve` iterations in a row without a better result, or once `time_limit` minutes
    have passed.
    """
    return attrs.evolve(control_grid(**options), no_improve=no_improve, time_limit=time_limit)


def read_control(control: Control | None) -> Control:
    check_type("control", control, (Control, type(None)), "made by control_grid()")
    return control or Control()


def takes_control(function: Function) -> Function:
    """Say where an option belongs if it is passed to `function` itself."""
    own = inspect.signature(function).parameters
    maker = control_bayes if "iter" in own else control_grid
    options = {*inspect.signature(control_grid).parameters, *inspect.signature(maker).parameters} - {
        "options"
    }

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        for name in kwargs:
            if name in options and name not in own:
                raise ArgumentError(
                    f"`{name}` is an option of the control: control={maker.__name__}({name}=...)."
                )
        return function(*args, **kwargs)

    return cast(Function, checked)
