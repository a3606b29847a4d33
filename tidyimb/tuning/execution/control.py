"""Options for a run: what it keeps, and how it uses the machine."""

import functools
import inspect
import os
from collections.abc import Callable
from typing import Any, cast

import attrs

from tidyimb.core.checks import (
    FLAG,
    OPEN_PROPORTION,
    Function,
    Number,
    OneOf,
    check_keywords,
    check_type,
    public,
)
from tidyimb.core.errors import ArgumentError
from tidyimb.data.outcome import EventLevel

Extract = Callable[[Any], Any]  # of a fitted workflow


@attrs.frozen(kw_only=True)
class Control:
    """What :func:`control_grid`, :func:`control_bayes` and :func:`control_race` give."""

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
    checkpoint: str | os.PathLike[str] | None = attrs.field(default=None)
    burn_in: int = attrs.field(default=3, validator=Number(at_least=2, whole=True))
    alpha: float = attrs.field(default=0.05, validator=OPEN_PROPORTION)
    num_ties: float = attrs.field(default=10, validator=Number(at_least=0))
    randomize: bool = attrs.field(default=True, validator=FLAG)
    verbose_elim: bool = attrs.field(default=False, validator=FLAG)

    @checkpoint.validator
    def _check_checkpoint(self, _attribute: object, checkpoint: object) -> None:
        check_type("checkpoint", checkpoint, (str, os.PathLike, type(None)), "the name of a file")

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
    time_limit: float | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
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
        time_limit: Minutes after which a search ends with the next finished fit, and returns what it has.
        checkpoint: A file to which a search adds each finished fit. If the file is there, the search goes on from it,
            and gives what it would have given in one go. A file from other data, resamples, metrics or workflows is
            refused.

    >>> import tempfile
    >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, seed=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     control = ti.control_grid(checkpoint=f"{folder}/glm.checkpoint", time_limit=30)
    ...     first = ti.logistic_reg().fit_resamples("Survival ~ .", folds, control=control)
    ...     again = ti.logistic_reg().fit_resamples("Survival ~ .", folds, control=control)  # fits nothing
    >>> again.collect_metrics().equals(first.collect_metrics())
    True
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
        time_limit=time_limit,
        checkpoint=checkpoint,
    )


control_resamples = control_last_fit = control_grid


@public
def control_bayes(*, no_improve: float = 10, time_limit: float | None = None, **options: Any) -> Control:
    """Options for :func:`tune_bayes`: those of :func:`control_grid`, and two ways to stop early.

    The initial grid, and a candidate that has begun, are always finished.

    Args:
        no_improve: End the search after this many iterations in a row without a better result.
        time_limit: End it, with a warning, once this many minutes have passed.
        options: Those of :func:`control_grid`, such as `save_pred`, `workers` and `checkpoint`.

    >>> ti.control_bayes(no_improve=5, save_pred=True).no_improve
    5
    """
    return attrs.evolve(control_grid(**options), no_improve=no_improve, time_limit=time_limit)


@public
def control_race(
    *,
    burn_in: int = 3,
    alpha: float = 0.05,
    num_ties: float = 10,
    randomize: bool = True,
    verbose_elim: bool = False,
    **options: Any,
) -> Control:
    """Options for `tune_race_anova` and `tune_race_win_loss`.

    Args:
        burn_in: How many resamples every candidate is run on before any is dropped. At least 2.
        alpha: The level of each test. A larger one drops candidates sooner, and the best one more often.
        num_ties: Once just two candidates have been left for this many resamples, the one with the worse mean is
            dropped.
        randomize: Take the resamples in random order. Repeated folds are shuffled within each repeat.
        verbose_elim: Write to standard error how many candidates each resample leaves.
        options: Those of :func:`control_grid`, such as `save_pred`, `time_limit` and `checkpoint`.

    >>> ti.control_race(burn_in=2, save_pred=True).burn_in
    2
    """
    check_keywords("control_race()", options, [*_options_of(control_race)])
    return attrs.evolve(
        control_grid(**options),
        burn_in=burn_in,
        alpha=alpha,
        num_ties=num_ties,
        randomize=randomize,
        verbose_elim=verbose_elim,
    )


def _options_of(maker: Callable[..., Control]) -> set[str]:
    return {*inspect.signature(control_grid).parameters, *inspect.signature(maker).parameters} - {"options"}


def read_control(control: Control | None) -> Control:
    check_type("control", control, (Control, type(None)), "made by control_grid()")
    return control or Control()


def takes_control(function: Function) -> Function:
    """Say where an option belongs if it is passed to `function` itself."""
    own = inspect.signature(function).parameters
    is_race = function.__name__.startswith("tune_race")
    maker = control_race if is_race else control_bayes if "iter" in own else control_grid
    options = _options_of(maker)

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        for name in kwargs:
            if name in options and name not in own:
                raise ArgumentError(
                    f"`{name}` is an option of the control: control={maker.__name__}({name}=...)."
                )
        return function(*args, **kwargs)

    return cast(Function, checked)
