"""Running one function on many workflows, as a single run where they have the same rows."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

import attrs

from tidyimb.core.checks import FLAG, OneOf, check_keywords, check_type
from tidyimb.core.errors import ArgumentError, each_warning_once, error_context
from tidyimb.core.keys import IdentityKey
from tidyimb.core.placeholders import find_placeholders
from tidyimb.core.random import own_stream, stream_for
from tidyimb.splits.resamples import Resamples
from tidyimb.tuning.execution.checkpoint import Task
from tidyimb.tuning.execution.control import read_control
from tidyimb.tuning.execution.folds import folds_of
from tidyimb.tuning.execution.run import read_resamples, run_trials
from tidyimb.tuning.execution.runner import Runner, searching
from tidyimb.tuning.execution.table import TrialTable
from tidyimb.tuning.results.notes import report_notes, report_run
from tidyimb.tuning.results.tune_results import TuneResults
from tidyimb.tuning.search.bayes import search, task_of
from tidyimb.tuning.search.elimination import Rule
from tidyimb.tuning.search.grid import grid_study, refuse_tuning
from tidyimb.tuning.search.last_fit import FinalSplit, LastFit
from tidyimb.tuning.search.race import RULES, Race, run_races
from tidyimb.workflows.cache import StageCache
from tidyimb.workflows.estimator import Estimator

Function: TypeAlias = Literal[
    "tune_grid", "fit_resamples", "tune_bayes", "tune_race_anova", "tune_race_win_loss", "last_fit"
]
Options: TypeAlias = Mapping[str, Any]

# The first of each gives the rows.
OPTIONS: Mapping[str, tuple[str, ...]] = {
    "tune_grid": ("resamples", "metrics", "control", "grid", "param_info"),
    "fit_resamples": ("resamples", "metrics", "control"),
    "tune_bayes": ("resamples", "metrics", "control", "iter", "initial", "param_info"),
    **dict.fromkeys(RULES, ("resamples", "metrics", "control", "grid", "param_info")),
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
    members = {
        id: _member(id, workflow, fn, {**options, **own_options.get(id, {})}, verbose)
        for id, workflow in workflows.items()
    }
    results: dict[str, TuneResults] = {}
    if fn == "last_fit":
        seed = _drawn(seed)
        with each_warning_once():
            for group in _groups(members):
                results |= _last_fits(group, seed)
        report_notes(results := {id: results[id] for id in workflows})
        return results

    with searching(_tasks(members), seed) as runner, each_warning_once():
        seed = _drawn(seed)
        for group in _groups(members):
            resamples = read_resamples((first := next(iter(group.values()))).rows)
            if first.is_bayesian:
                results |= _searches(group, resamples, seed, runner)
            elif fn in RULES:
                results |= _races(group, resamples, seed, runner, RULES[fn])
            else:
                results |= _grids(group, resamples, seed, runner, is_timed=fn != "tune_bayes")
    report_run(results := {id: results[id] for id in workflows}, runner)
    return results


class _Member(NamedTuple):
    workflow: Estimator
    rows: object
    options: Options
    add_validation_set: bool
    is_bayesian: bool


Members: TypeAlias = Mapping[str, _Member]
Made = TypeVar("Made")


def _member(id: str, workflow: Estimator, fn: Function, options: Options, verbose: bool) -> _Member:
    its_fn = fn if fn == "last_fit" or find_placeholders(workflow) else "fit_resamples"
    given = {name: value for name, value in options.items() if name in OPTIONS[its_fn]}
    if (rows := given.pop(OPTIONS[fn][0], None)) is None:
        raise ArgumentError(f"Pass the rows to run on, as {OPTIONS[fn][0]}=.")
    if fn == "fit_resamples":
        with error_context(id):
            refuse_tuning(workflow, 'Use workflow_map("tune_grid").')
    control = read_control(given.get("control"))
    given["control"] = attrs.evolve(control, verbose=verbose or control.verbose)
    add_validation_set = given.pop("add_validation_set", False)
    return _Member(workflow, rows, given, add_validation_set, its_fn == "tune_bayes")


def _tasks(members: Members) -> dict[str, Task]:
    controls = [member.options["control"] for member in members.values()]
    limits = {control.time_limit for control in controls}
    each_has_a_clock = any(member.is_bayesian for member in members.values())
    if len({control.checkpoint for control in controls}) > 1 or (len(limits) > 1 and not each_has_a_clock):
        raise ArgumentError(
            "The workflows make one run, so give them all one `checkpoint` and one `time_limit`."
        )
    return {
        id: task_of(
            workflow, read_resamples(rows), given.get("metrics"), given["control"], given.get("initial")
        )
        for id, (workflow, rows, given, *_) in members.items()
    }


def _drawn(seed: int | None) -> int:
    return int(stream_for(None).integers(10_000, 1)[0]) + 1 if seed is None else seed  # as R draws it


def _groups(members: Members) -> list[Members]:
    """Those that can be run as one."""
    groups: dict[tuple[IdentityKey, bool, bool], dict[str, _Member]] = {}
    for id, member in members.items():
        key = IdentityKey(member.rows), member.add_validation_set, member.is_bayesian
        groups.setdefault(key, {})[id] = member
    return list(groups.values())


def _prepared(members: Members, seed: int, make: Callable[..., Made]) -> dict[str, Made]:
    cache, made = StageCache(seed), {}
    for id, member in members.items():
        with error_context(id), own_stream(seed):
            made[id] = make(member.workflow, **member.options, run=cache.next_fit())
    return made


def _grids(
    members: Members, resamples: Resamples, seed: int, runner: Runner, *, is_timed: bool
) -> dict[str, TuneResults]:
    with own_stream(seed):
        folds = folds_of(resamples)
    studies = _prepared(members, seed, partial(grid_study, resamples=resamples))
    tables = [TrialTable.not_run(study, resamples) for study in studies.values()]
    with nullcontext() if is_timed else runner.clock_ignored():
        tables = runner.run(tables, folds, list(members))
    return dict(zip(members, map(TuneResults, tables), strict=True))


def _races(
    members: Members, resamples: Resamples, seed: int, runner: Runner, rule: Rule
) -> dict[str, TuneResults]:
    """A workflow with nothing to tune runs along as a race of one."""
    with own_stream(seed):
        folds = folds_of(resamples)
    races = _prepared(members, seed, partial(Race.of, resamples=resamples, rule=rule))
    run_races(races, folds, runner)
    return {
        id: race.results() if race.table.study.space else TuneResults(race.table)
        for id, race in races.items()
    }


def _last_fits(members: Members, seed: int) -> dict[str, TuneResults]:
    first = next(iter(members.values()))
    final = FinalSplit.of(first.rows, first.add_validation_set)
    studies = _prepared(members, seed, final.study)
    tables = [TrialTable.not_run(study, final.resamples) for study in studies.values()]
    return dict(
        zip(members, map(LastFit, run_trials(tables, [final.fold(seed)], list(members))), strict=True)
    )


def _searches(members: Members, resamples: Resamples, seed: int, runner: Runner) -> dict[str, TuneResults]:
    results = {}
    for id, member in members.items():
        runner.start_clock(member.options["control"].time_limit)  # each has its own, as in R
        with error_context(id), own_stream(seed):
            results[id] = search(runner, id, member.workflow, resamples, **member.options)
    return results
