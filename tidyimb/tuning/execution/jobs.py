"""Grouping candidates into jobs of one model fit each, in an order in which they share the most."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import attrs

from tidyimb.core.keys import fingerprint
from tidyimb.core.libraries import SCIPY
from tidyimb.models.engine import Engine
from tidyimb.recipes.recipe import Recipe
from tidyimb.tuning.execution.study import Scoring, Study
from tidyimb.workflows.estimator import Estimator
from tidyimb.workflows.workflow import Workflow


class Place(NamedTuple):
    study: int
    position: int  # of a candidate in that study


@attrs.frozen(eq=False)
class Candidate:
    estimator: Estimator
    scoring: Scoring
    size: int | None  # its number of trees or neighbours


@attrs.frozen(eq=False)
class Job:
    """Candidates that differ at most in their size, their tailor and how they are scored."""

    candidates: dict[Place, Candidate]

    @property
    def largest(self) -> Candidate:
        return max(self.candidates.values(), key=lambda candidate: candidate.size or 0)

    @property
    def engines(self) -> list[Engine]:
        return [each.extract_spec_parsnip()._backend for each in self.largest.estimator._workflows]

    @property
    def imports(self) -> set[str]:
        """The modules that its fits may import."""
        steps = [
            step
            for each in self.largest.estimator._workflows
            for step in getattr(each.preprocessor, "steps", ())
        ]
        return {*SCIPY, *(module for part in (*self.engines, *steps) for module in part.imports)}


def plan_jobs(studies: Sequence[Study], places: Sequence[Place], rows: int) -> list[Job]:
    """Jobs that start alike come next to each other, since the cache keeps only the latest stages."""
    jobs: dict[Hashable, Job] = {}
    for place in places:
        estimator, scoring = studies[place.study].candidates[place.position], studies[place.study].scoring
        # A fit that the user gets to see must have the step ids of its own workflow.
        owner = place.study if scoring.control.extract or scoring.keeps_fit else None
        key = (
            (owner, _model_fit(estimator))
            if scoring.control.share and isinstance(estimator, Workflow)
            else place
        )
        jobs.setdefault(key, Job({})).candidates[place] = Candidate(estimator, scoring, estimator._size)
    first_seen: dict[Hashable, int] = {}

    def path_of(job: Job) -> list[int]:
        path = [-1]
        for stage in _stages(job.largest.estimator._workflows[0], rows):
            path.append(first_seen.setdefault((path[-1], fingerprint(stage)), len(first_seen)))
        return path

    return sorted(jobs.values(), key=path_of)


def _model_fit(workflow: Workflow) -> Hashable:
    model = workflow.extract_spec_parsnip()
    rest = attrs.evolve(workflow, model=model._resized(model._size and 1), postprocessor=None)
    return estimator_key(rest), _inner_folds(workflow)


def estimator_key(estimator: Estimator) -> Hashable:
    """Equal for estimators that do the same."""
    key: Hashable = fingerprint(estimator_parts(estimator))
    return key


def estimator_parts(estimator: Estimator) -> list[object]:
    """All that decides what it does, which leaves out the rows that its recipes were written on."""
    rest = estimator._map_workflows(lambda each: attrs.evolve(each, preprocessor=None))
    return [rest, *(list(_preprocessing(each)) for each in estimator._workflows)]


def _stages(workflow: Workflow, rows: int) -> Iterator[object]:
    model = workflow.extract_spec_parsnip()
    share = model._backend.holdout_share(model._all_arguments, rows)
    yield (share, model.seed) if share else None, workflow.weight_column
    yield from _preprocessing(workflow)
    yield workflow.weight_scheme
    yield _inner_folds(workflow)


def _preprocessing(workflow: Workflow) -> Iterator[object]:
    if isinstance(recipe := workflow.preprocessor, Recipe):
        columns = None if recipe.data is None else repr(recipe.data.schema)
        yield recipe.formula, columns, recipe.role_updates, recipe.weight_column
        yield from recipe.steps
    else:
        yield workflow.preprocessor


def _inner_folds(workflow: Workflow) -> Hashable:
    tailor = workflow.postprocessor
    if tailor is None or not tailor._needs_rows():
        return None
    return tailor.folds, tailor.seed, tailor._needs_rows(follows_shares=True), bool(tailor._held_out_columns)
