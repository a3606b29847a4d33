"""Grouping candidates into jobs of one model fit each, in an order in which they share the most."""

from collections.abc import Hashable, Iterator, Sequence

import attrs

from tidyimb.core.stages import fingerprint
from tidyimb.recipes.recipe import Recipe
from tidyimb.tuning.study import Scoring, Study
from tidyimb.workflows.workflow import Workflow


@attrs.frozen(eq=False)
class Job:
    """Candidates of one study that differ at most in their number of trees or neighbours, and in their tailor."""

    study: int
    scoring: Scoring
    candidates: dict[int, Workflow]  # by position in the study

    @property
    def largest(self) -> Workflow:
        return max(self.candidates.values(), key=lambda candidate: size_of(candidate) or 0)

    @property
    def libraries(self) -> set[str]:
        """What its fits may import, by the names that engines go by."""
        candidate = self.largest
        steps = candidate.preprocessor.steps if isinstance(candidate.preprocessor, Recipe) else ()
        engine = candidate.extract_spec_parsnip().backend
        return {"NumPy", engine.library.partition(" ")[0], *(step.library for step in steps)}

    def by_size(self) -> list["Job"]:
        groups: dict[int | None, dict[int, Workflow]] = {}
        for position, candidate in self.candidates.items():
            groups.setdefault(size_of(candidate), {})[position] = candidate
        return [attrs.evolve(self, candidates=group) for group in groups.values()]


def size_of(candidate: Workflow) -> int | None:
    return candidate.extract_spec_parsnip().size


def plan_jobs(studies: Sequence[Study], rows: int) -> list[Job]:
    """Jobs that start alike come next to each other, since a fold keeps only its latest stages."""
    jobs: dict[Hashable, Job] = {}
    for number, study in enumerate(studies):
        for position, candidate in enumerate(study.candidates):
            key = number, _model_fit(candidate) if study.scoring.control.share else position
            jobs.setdefault(key, Job(number, study.scoring, {})).candidates[position] = candidate
    first_seen: dict[Hashable, int] = {}

    def place(job: Job) -> list[int]:
        path = [-1]
        for stage in _stages(job.largest, rows):
            path.append(first_seen.setdefault((path[-1], fingerprint(stage)), len(first_seen)))
        return path

    return sorted(jobs.values(), key=place)


def _model_fit(candidate: Workflow) -> Hashable:
    model, tailor = candidate.extract_spec_parsnip(), candidate.postprocessor
    held_out = (tailor.folds, tailor.seed) if tailor is not None and tailor.learns else None
    common = attrs.evolve(candidate, model=model.resized(model.size and 1), postprocessor=None)
    return fingerprint(common), held_out


def _stages(candidate: Workflow, rows: int) -> Iterator[object]:
    model, preprocessor = candidate.extract_spec_parsnip(), candidate.preprocessor
    yield model.backend.holdout_share(model.all_arguments, rows), candidate.weight_column
    if isinstance(preprocessor, Recipe):
        yield preprocessor.formula, preprocessor.role_updates, preprocessor.weight_column
        yield from preprocessor.steps
    else:
        yield preprocessor
    yield candidate.weight_scheme
