"""A stack that knows how to blend, before its members are fitted."""

import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np
import polars as pl

from tidyimb.core.checks import FLAG, Number, OneOf, check_type, public_methods
from tidyimb.core.errors import ArgumentError, NotFittedError, error_context, warn
from tidyimb.core.keys import Run, run_directly
from tidyimb.core.placeholders import fill_checked, find_placeholders, refuse_placeholders
from tidyimb.core.random import SEED, own_stream, stream_for, twister_for
from tidyimb.core.text import format_list, indented, pluralize
from tidyimb.data.frames import AnyFrame, as_frame
from tidyimb.data.outcome import Outcome
from tidyimb.data.relations import RelatedBy, mark_of
from tidyimb.models.spec import read_parameters
from tidyimb.models.xy import refuse_separate_outcome
from tidyimb.postprocess.adjustment import HeldOut, TailorInputs
from tidyimb.postprocess.tailor import Tailor
from tidyimb.quantify.untailored import Quantifiable, StatedRelations
from tidyimb.splits.raw import RawRows
from tidyimb.stacking.blend import BlendRows
from tidyimb.stacking.blender import Blender
from tidyimb.stacking.candidates import Candidate, SharedResults, check_same_outcome
from tidyimb.stacking.fitted import Blended, HasBlend, StackFit
from tidyimb.stacking.held_out import predict_out_of_fold
from tidyimb.stacking.unseen_rows import UntailoredStack, calibration_rows
from tidyimb.tuning.execution.outcome import outcome_of, with_outcome
from tidyimb.workflows.estimator import Estimator
from tidyimb.workflows.related_rows import with_stated_relations
from tidyimb.workflows.summarising import stand_in_scores, summarised
from tidyimb.workflows.workflow import Workflow


@public_methods
@attrs.frozen(repr=False, eq=False)
class ModelStack(HasBlend, Estimator, Quantifiable):
    """What :meth:`DataStack.blend_predictions` gives. Fit its members, or resample or tune it like a workflow.

    >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
    >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
    >>> stack = candidates.blend_predictions(penalty=0.001, folds=2, times=1, seed=1)
    >>> stack.fit(ti.datasets.haberman()).event
    'Died'
    """

    candidates: tuple[Candidate, ...]
    blender: Blender
    folds: int = attrs.field(validator=Number(at_least=2, at_most=100, whole=True))
    seed: int | None = attrs.field(validator=SEED)
    postprocessor: Tailor | None = None
    # What the candidates' own results gave. No fit to other rows reads these.
    _resampled: SharedResults | None = None
    _learned: tuple[Blended, BlendRows] | None = None

    def add_tailor(self, tailor: Tailor) -> "ModelStack":
        """Adjust the blended predictions. The `tailor` learns from rows that neither the members nor the blend saw.

        Args:
            tailor: A tailor that has not been fitted.

        >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
        >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
        >>> stack = candidates.blend_predictions(penalty=0.001, folds=2, times=1, seed=1)
        >>> stack.add_tailor(ti.tailor().adjust_probability_threshold(0.3)).fit(ti.datasets.haberman()).threshold
        0.3
        """
        check_type("tailor", tailor, Tailor, "a tailor() that has not been fitted")
        if self.postprocessor is not None:
            raise ArgumentError("The stack already has a tailor. Replace it with update_tailor().")
        if self._resampled is not None:
            tailor._check_outcome(self._resampled.outcome)
        return attrs.evolve(self, postprocessor=tailor)

    def remove_tailor(self) -> "ModelStack":
        """Drop the stack's tailor, if there is one.

        >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
        >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
        >>> stack = candidates.blend_predictions(penalty=0.001, folds=2, times=1, seed=1)
        >>> stack.add_tailor(ti.tailor().adjust_probability_threshold(0.3)).remove_tailor()
        Stack, whose members have not been fitted
          2 candidates: 'age', 'nodes'
        """
        return attrs.evolve(self, postprocessor=None)

    def update_tailor(self, tailor: Tailor) -> "ModelStack":
        """Replace the stack's tailor.

        Args:
            tailor: A tailor that has not been fitted.

        >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
        >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
        >>> stack = candidates.blend_predictions(penalty=0.001, folds=2, times=1, seed=1)
        >>> stack = stack.add_tailor(ti.tailor().adjust_probability_threshold(0.3))
        >>> stack.update_tailor(ti.tailor().adjust_probability_threshold(0.2))
        Stack, whose members have not been fitted
          2 candidates: 'age', 'nodes'
          Tailor
            1. adjust_probability_threshold(threshold=0.2)
        """
        return self.remove_tailor().add_tailor(tailor)

    def finalize_workflow(self, parameters: Mapping[str, Any] | pl.DataFrame) -> "ModelStack":
        """Give values to `tune()` placeholders, as :meth:`Workflow.finalize_workflow` does.

        Args:
            parameters: The values by id, as a mapping or a frame of one row, such as the result of `select_best`.

        >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
        >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
        >>> stack = candidates.blend_predictions(penalty=ti.tune()).finalize_workflow({"penalty": 0.01})
        >>> list(stack.extract_parameter_set_dials())
        []
        """
        stack = fill_checked(self, read_parameters(parameters))
        related_by = mark_of(parameters)
        carrying = stack._map_workflows(lambda each: each._carrying(related_by))
        return attrs.evolve(stack, candidates=carrying.candidates)._with_blend()

    def extract_workflow(self, member: str) -> Workflow:
        """One candidate, as an ordinary workflow that has not been fitted.

        Args:
            member: Its name.

        >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
        >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
        >>> stack = candidates.blend_predictions(penalty=0.001, folds=2, times=1, seed=1)
        >>> stack.extract_workflow("nodes").extract_preprocessor()
        'Survival ~ AxNodes'
        """
        OneOf(*self._by_name).check("member", member)
        return self._by_name[member]

    def fit_members(self, *, add_validation_set: bool = False) -> StackFit:
        """Fit the members that the blend keeps to all the rows that were resampled.

        Args:
            add_validation_set: If the candidates were scored on a `validation_set`, train on its rows too.

        Returns:
            A :class:`StackFit`, ready to predict.

        >>> folds = ti.vfold_cv(ti.datasets.haberman(), v=3, strata="Survival", seed=1)
        >>> wf = ti.workflow("Survival ~ .", ti.nearest_neighbor(neighbors=ti.tune()))
        >>> grid, control = pl.DataFrame({"neighbors": [15, 45]}), ti.control_stack_grid()
        >>> candidates = ti.stacks().add_candidates(wf.tune_grid(folds, grid=grid, control=control), "knn")
        >>> candidates.blend_predictions(penalty=0.001, times=1, seed=1).fit_members().event
        'Died'
        """
        FLAG.check("add_validation_set", add_validation_set)
        refuse_placeholders(self)
        if self._resampled is None or self._learned is None:
            raise ArgumentError(
                "This stack holds workflows without their results, so it has no rows. Use fit(data)."
            )
        resamples, related_by = self._resampled.resamples, self._resampled.related_by
        rows = RawRows(resamples.data if add_validation_set else resamples.training).related(related_by)
        with own_stream(self.seed):
            workflows = self._settled(self._resampled.outcome, related_by)
            fit = self._fit_kept(workflows, *self._learned, rows, None, run_directly)
        return self._summarised(fit, rows, self._learned[1])

    def fit(
        self,
        data: AnyFrame,
        data_calibration: "AnyFrame | None" = None,
        *,
        group: str | None = None,
        time: str | None = None,
        gap: float | dt.timedelta | None = None,
    ) -> StackFit:
        """Make the whole stack anew from `data`: every candidate's held-out predictions, the blend and the members.

        Args:
            data: The training rows.
            data_calibration: Other rows, from which the stack's own tailor learns. Its members' tailors do not use
                them.
            group: A column whose rows stay together when rows are held out, such as the patient.
            time: A column of dates or numbers. Held-out rows are then later than those trained on.
            gap: How long an outcome takes to become known, as in :meth:`Workflow.fit`.

        Returns:
            A :class:`StackFit`, ready to predict.

        >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
        >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
        >>> stack = candidates.blend_predictions(penalty=0.001, folds=2, times=1, seed=1)
        >>> stack.fit(ti.datasets.haberman()).event
        'Died'
        """
        refuse_placeholders(self)
        refuse_separate_outcome(data_calibration)
        if data_calibration is not None and not self._tailor_learns:
            warn("`data_calibration` is not used, because the stack has no tailor that learns.")
        frame = as_frame(data)
        held = None if data_calibration is None else as_frame(data_calibration, "data_calibration")
        return self._with_relations(frame, StatedRelations(group, time, gap))._fit_final(RawRows(frame), held)

    def _with_relations(self, frame: pl.DataFrame, stated: StatedRelations) -> "ModelStack":
        return self._map_workflows(lambda each: with_stated_relations(each, frame, *stated)[0])

    def _fit_untailored(self, frame: pl.DataFrame, stated: StatedRelations) -> UntailoredStack:
        stack = self.remove_tailor()._with_relations(frame, stated)
        fit, held_out = stack._fit_anew(RawRows(frame), None, run_directly)
        rows = RawRows(frame).related(held_out.relations.related_by)
        settled = stack._map_workflows(lambda each: with_outcome(each, fit.outcome))
        return UntailoredStack(settled, rows, fit, held_out.class_shares)

    @property
    def _by_name(self) -> dict[str, Workflow]:
        return {each.label.name: each.workflow for each in self.candidates}

    @property
    def _workflows(self) -> Sequence[Workflow]:
        return [each.workflow for each in self.candidates]

    def _map_workflows(self, change: Callable[[Workflow], Workflow]) -> "ModelStack":
        changed = tuple(Candidate(each.label, change(each.workflow)) for each in self.candidates)
        return attrs.evolve(self, candidates=changed, resampled=None, learned=None)

    def _fit_rows(
        self, rows: RawRows, calibration: pl.DataFrame | None = None, run: Run = run_directly
    ) -> StackFit:
        return self._fit_anew(rows, calibration, run)[0]

    def _fit_final(self, rows: RawRows, calibration: pl.DataFrame | None = None) -> StackFit:
        fit, held_out = self._fit_anew(rows, calibration, run_directly)
        return self._summarised(fit, rows, held_out)

    def _summarised(self, fit: StackFit, rows: RawRows, held_out: BlendRows) -> StackFit:
        truth, values = held_out.truth.astype(np.int64), fit.blended.blend.apply(held_out.predictions)
        scores = stand_in_scores(fit, truth, values, held_out.frequencies)
        return summarised(fit, self._workflows, rows.frame, scores)

    def _fit_anew(
        self, rows: RawRows, calibration: pl.DataFrame | None, run: Run
    ) -> tuple[StackFit, BlendRows]:
        related_by = rows.relations.related_by
        for each in self._workflows:  # what one candidate knows of groups and times holds for all
            related_by = each._related_by(rows.frame, related_by, run)
        rows, outcome = run(RawRows.related, rows, related_by), self._outcome_in(rows.frame, run)
        if self.postprocessor is not None:
            self.postprocessor._check_outcome(outcome)
        workflows = self._settled(outcome, related_by)
        with own_stream(self.seed):
            seed = stream_for(None).library_seed()
            names, held_out = run(predict_out_of_fold, workflows, rows, outcome, int(self.folds), seed)
            blended = self._blend(names, held_out)
            return self._fit_kept(workflows, blended, held_out, rows, calibration, run), held_out

    def _outcome_in(self, frame: pl.DataFrame, run: Run) -> Outcome:
        """The first candidate's. One that chooses no event follows it."""
        first = self._workflows[0]
        outcome, checked = outcome_of(first, frame, run), [(first._outcome_column(frame), first.event_choice)]
        for name, each in self._by_name.items():
            each = attrs.evolve(each, event_choice=each.event_choice or first.event_choice)
            if (choice := (each._outcome_column(frame), each.event_choice)) not in checked:
                checked.append(choice)
                with error_context(name):
                    check_same_outcome(outcome_of(each, frame, run), outcome)
        return outcome

    def _settled(self, outcome: Outcome, related_by: RelatedBy) -> dict[str, Workflow]:
        """With the event of all the rows, since in a part of them another class might be the rarer."""
        return {
            name: with_outcome(each, outcome)._carrying(related_by) for name, each in self._by_name.items()
        }

    def _blend(self, names: Sequence[str], held_out: BlendRows) -> Blended:
        labels = {each.label.name: each.label for each in self.candidates}
        return Blended(tuple(labels[name] for name in names), *self.blender.fit(held_out, stream_for(None)))

    def _with_blend(self) -> "ModelStack":
        """Learn it from the candidates' results, if they have some and the penalty is known."""
        if self._resampled is None or self._learned is not None or find_placeholders(self.blender):
            return self
        held_out = self._resampled.rows_to_blend()
        with own_stream(self.seed):
            return attrs.evolve(
                self, learned=(self._blend(list(self._resampled.predicted), held_out), held_out)
            )

    def _blended(self) -> Blended:
        if self._learned is None:
            raise NotFittedError("This stack has no weights yet. Call fit(data) on it first.")
        return self._learned[0]

    @property
    def _tailor_learns(self) -> bool:
        return self.postprocessor is not None and self.postprocessor._needs_rows(follows_shares=True)

    def _fit_kept(
        self,
        workflows: Mapping[str, Workflow],
        blended: Blended,
        held_out: BlendRows,
        rows: RawRows,
        calibration: pl.DataFrame | None,
        run: Run,
    ) -> StackFit:
        fits = {}
        for name in blended.members:
            with error_context(name):
                fits[name] = workflows[name]._fit_rows(rows, None, run)
        fit = StackFit(held_out.outcome, blended, fits)
        if (tailor := self.postprocessor) is None:
            return fit
        tailor._check_frequencies(self._workflows[0]._frequency_weights)
        classes, unseen = tailor._check_outcome(fit.outcome), None
        if self._tailor_learns and calibration is not None:
            unseen = calibration_rows(fit, rows, calibration)
        elif self._tailor_learns:
            setting, folds = (blended.search.penalty, blended.search.mixture), int(tailor.folds)
            values = self.blender.out_of_fold(held_out, setting, folds, twister_for(tailor.seed))
            source = f"blended in {pluralize(folds, 'fold')}, held out {held_out.relations.describe()}"
            with error_context("the stack's tailor"):
                unseen = HeldOut.of(
                    classes,
                    held_out.truth.astype(np.int64),
                    values,
                    held_out.frequencies,
                    source,
                    held_out.raw,
                )
        # The blend has undone every sampler and class weight, so its probabilities are at the natural balance.
        shares = held_out.class_shares
        return attrs.evolve(fit, tailor=tailor._learn(TailorInputs(classes, shares, shares, unseen)))

    def __repr__(self) -> str:
        unblended = f"{pluralize(len(self.candidates), 'candidate')}: {format_list(self._by_name)}"
        parts = [
            self._learned[0].describe() if self._learned else unblended,
            *filter(None, [self.postprocessor]),
        ]
        return "\n".join(["Stack, whose members have not been fitted", *map(indented, parts)])
