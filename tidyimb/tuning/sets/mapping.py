"""Running one function on many workflows, as a single run where they have the same rows."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, TypeAlias

import attrs

from tidyimb.core.checks import FLAG, OneOf, check_keywords, check_type
from tidyimb.core.errors import ArgumentError, collected_warnings, error_context, warn
from tidyimb.core.keys import IdentityKey
from tidyimb.core.placeholders import find_placeholders
from tidyimb.core.random import own_stream, stream_for
from tidyimb.splits.resamples import Resamples
from tidyimb.tuning.execution.control import read_control
from tidyimb.tuning.execution.folds import folds_of
from tidyimb.tuning.execution.run import read_resamples, run_trials
from tidyimb.tuning.execution.study import Study
from tidyimb.tuning.execution.table import TrialTable
from tidyimb.tuning.results.notes import report_notes
from tidyimb.tuning.results.tune_results import TuneResults
from tidyimb.tuning.search.bayes import search
from tidyimb.tuning.search.grid import grid_study, refuse_tuning
from tidyimb.tuning.search.last_fit import FinalSplit, LastFit
from tidyimb.workflows.cache import StageCache
from tidyimb.workflows.estimator import Estimator

Function: TypeAlias = Literal["tune_grid", "fit_resamples", "tune_bayes", "last_fit"]
Options: TypeAlias = Mapping[str, Any]

# The first of each gives the rows.
OPTIONS: Mapping[str, tuple[str, ...]] = {
    "tune_grid": ("resamples", "metrics", "control", "grid", "param_info"),
    "fit_resamples": ("resamples", "metrics", "control"),
    "tune_bayes": ("resamples", "metrics", "control", "iter", "initial", "param_info"),
    "last_fit": ("split", "metrics", "control", "add_validation_set"),
}


def run_each(
    workflows: Mapping[str, Estimator],
    own_options: Mapping[str, Options],
    fn: Function,
    options: Options,
    verbose: bool,
    seed: int | None,
) -> dict[str, TuneResults]:
    check_type("fn", fn, str, 'a name such as "tune_grid", followed by resamples=')
    OneOf(*OPTIONS).check("fn", fn)
    FLAG.check("verbose", verbose)
    check_keywords(f"workflow_map({fn!r})", options, OPTIONS[fn])
    seed = int(stream_for(None).integers(10_000, 1)[0]) + 1 if seed is None else seed  # as R draws it

    groups: dict[tuple[IdentityKey, bool, bool], dict[str, tuple[Estimator, Options]]] = {}
    for id, workflow in workflows.items():
        its_fn = fn if fn == "last_fit" or find_placeholders(workflow) else "fit_resamples"
        given = {
            name: value
            for name, value in {**options, **own_options.get(id, {})}.items()
            if name in OPTIONS[its_fn]
        }
        if (rows := given.pop(OPTIONS[fn][0], None)) is None:
            raise ArgumentError(f"Pass the rows to run on, as {OPTIONS[fn][0]}=.")
        if fn == "fit_resamples":
            with error_context(id):
                refuse_tuning(workflow, 'Use workflow_map("tune_grid").')
        control = read_control(given.get("control"))
        given["control"] = attrs.evolve(control, verbose=verbose or control.verbose)
        key = IdentityKey(rows), given.pop("add_validation_set", False), its_fn == "tune_bayes"
        groups.setdefault(key, {})[id] = workflow, given

    results: dict[str, TuneResults] = {}
    with collected_warnings() as caught:  # most would be the same for every workflow
        for (rows, add_validation_set, is_search), members in groups.items():
            if fn == "last_fit":
                results |= _last_fits(members, FinalSplit.of(rows.value, add_validation_set), seed)
            else:
                results |= (_searches if is_search else _grids)(members, read_resamples(rows.value), seed)
    for message in dict.fromkeys(map(str, caught)):
        warn(message)
    report_notes(results := {id: results[id] for id in workflows})
    return results


Members: TypeAlias = Mapping[str, tuple[Estimator, Options]]


def _studies(members: Members, seed: int, make: Callable[..., Study]) -> list[Study]:
    cache, studies = StageCache(seed), []
    for id, (workflow, options) in members.items():
        with error_context(id), own_stream(seed):
            studies.append(make(workflow, **options, run=cache.next_fit()))
    return studies


def _grids(members: Members, resamples: Resamples, seed: int) -> dict[str, TuneResults]:
    with own_stream(seed):
        folds = folds_of(resamples)
    studies = _studies(members, seed, partial(grid_study, resamples=resamples))
    tables = run_trials([TrialTable.not_run(study, resamples) for study in studies], folds, list(members))
    return dict(zip(members, map(TuneResults, tables), strict=True))


def _last_fits(members: Members, final: FinalSplit, seed: int) -> dict[str, TuneResults]:
    tables = [TrialTable.not_run(study, final.resamples) for study in _studies(members, seed, final.study)]
    return dict(
        zip(members, map(LastFit, run_trials(tables, [final.fold(seed)], list(members))), strict=True)
    )


def _searches(members: Members, resamples: Resamples, seed: int) -> dict[str, TuneResults]:
    results = {}
    for id, (workflow, options) in members.items():
        with error_context(id), own_stream(seed):
            results[id] = search(workflow, resamples, **options)
    return results
