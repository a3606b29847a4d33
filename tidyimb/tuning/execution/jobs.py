"""Grouping candidates into jobs of one model fit each, in an order in which they share the most."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import attrs

from tidyimb.core.cache import fingerprint
from tidyimb.recipes.recipe import Recipe
from tidyimb.tuning.execution.study import Scoring, Study
from tidyimb.workflows.workflow import Workflow


class Place(NamedTuple):
    study: int
    position: int  # of a candidate in that study


@attrs.frozen(eq=False)
class Candidate:
    workflow: Workflow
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
    def libraries(self) -> set[str]:
        """What its fits may import, by the names that engines go by."""
        workflow = self.largest.workflow
        steps = workflow.preprocessor.steps if isinstance(workflow.preprocessor, Recipe) else ()
        engine = workflow.extract_spec_parsnip().backend
        return {"NumPy", engine.library.partition(" ")[0], *(step.library for step in steps)}


def plan_jobs(studies: Sequence[Study], rows: int) -> list[Job]:
    """Jobs that start alike come next to each other, since a fold keeps only its latest stages."""
    jobs: dict[Hashable, Job] = {}
    for number, study in enumerate(studies):
        scoring = study.scoring
        # A fit that the user gets to see must have the step ids of its own workflow.
        owner = number if scoring.control.extract or scoring.keeps_fit else None
        for position, workflow in enumerate(study.candidates):
            place = Place(number, position)
            key = (owner, _model_fit(workflow)) if scoring.control.share else place
            candidate = Candidate(workflow, scoring, workflow.extract_spec_parsnip().size)
            jobs.setdefault(key, Job({})).candidates[place] = candidate
    first_seen: dict[Hashable, int] = {}

    def path_of(job: Job) -> list[int]:
        path = [-1]
        for stage in _stages(job.largest.workflow, rows):
            path.append(first_seen.setdefault((path[-1], fingerprint(stage)), len(first_seen)))
        return path

    return sorted(jobs.values(), key=path_of)


def _model_fit(workflow: Workflow) -> Hashable:
    model = workflow.extract_spec_parsnip()
    rest = attrs.evolve(workflow, model=model.resized(model.size and 1), postprocessor=None)
    return workflow_key(rest), _inner_folds(workflow)


def workflow_key(workflow: Workflow) -> Hashable:
    """Equal for workflows that do the same, whatever rows their recipes were written on."""
    key: Hashable = fingerprint([attrs.evolve(workflow, preprocessor=None), *_preprocessing(workflow)])
    return key


def _stages(workflow: Workflow, rows: int) -> Iterator[object]:
    model = workflow.extract_spec_parsnip()
    share = model.backend.holdout_share(model.all_arguments, rows)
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
    if tailor is None or not tailor.needs_rows():
        return None
    return tailor.folds, tailor.seed, tailor.needs_rows(follows_shares=True)
