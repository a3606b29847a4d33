"""A fitted stack."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import FLAG, OneOf, public_methods
from tidyimb.core.errors import ArgumentError, error_context, without_warnings
from tidyimb.core.saved import saved_as
from tidyimb.core.text import format_list, indented, pluralize
from tidyimb.data.frames import AnyFrame, EagerFrame, in_batches
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.data.predictions import PRED, for_classes
from tidyimb.data.records import Records
from tidyimb.data.schema import Schema
from tidyimb.data.summaries.training import TrainingSummary
from tidyimb.models.engine import RawPredictions
from tidyimb.models.predictor import PredictionType
from tidyimb.postprocess.tailor import FittedTailor
from tidyimb.stacking.blend import Blend
from tidyimb.stacking.blender import BlendSearch
from tidyimb.verbs.functions import autoplot
from tidyimb.workflows.fitted import WorkflowFit
from tidyimb.workflows.tailored import Tailored

if TYPE_CHECKING:
    from plotnine import ggplot

PlotType = Literal["performance", "members", "weights"]

_MAX_SHOWN = 10


@saved_as("stack.candidate")
@attrs.frozen
class CandidateLabel:
    name: str
    source: str  # the name under which it was added, with the others of its run
    model: str
    parameters: dict[str, Any] = attrs.field(factory=dict)  # those that were tuned


def parameter_table(labels: Sequence[CandidateLabel], source: str, weights: Floats | None) -> pl.DataFrame:
    OneOf(*dict.fromkeys(label.source for label in labels)).check("candidates", source)
    chosen = [position for position, label in enumerate(labels) if label.source == source]
    values = pl.DataFrame([labels[each].parameters for each in chosen], infer_schema_length=None)
    if clashes := [name for name in ("member", "coef") if name in values]:
        raise ArgumentError(
            f"The id {format_list(clashes)} is also a column of this table. Give tune() another."
        )
    names = pl.Series("member", [labels[each].name for each in chosen])
    return pl.DataFrame([names, *values, *([] if weights is None else [pl.Series("coef", weights[chosen])])])


@saved_as("stack.blended")
@attrs.frozen(eq=False)
class Blended:
    """Every candidate that the blend could use, with the weights that it gave them."""

    candidates: tuple[CandidateLabel, ...]
    blend: Blend
    search: BlendSearch

    @property
    def members(self) -> list[str]:
        return [self.candidates[position].name for position in self.blend.kept]

    def weights(self) -> pl.DataFrame:
        models = [self.candidates[position].model for position in self.blend.kept]
        table = pl.DataFrame(
            {"member": self.members, "type": models, "weight": self.blend.weights[self.blend.kept]}
        )
        return table.sort(pl.col("weight").abs(), descending=True, maintain_order=True)

    def describe(self) -> str:
        rows = self.weights().rows()
        width = max(len(name) for name, *_ in rows[:_MAX_SHOWN])
        lines = [f"{name:<{width}}  {weight:7.3g}  {model}" for name, model, weight in rows[:_MAX_SHOWN]]
        lines += [f"... and {len(rows) - _MAX_SHOWN:,} more"] if len(rows) > _MAX_SHOWN else []
        heading = (
            f"The blend keeps {len(rows):,} of {pluralize(len(self.candidates), 'candidate')}, with penalty "
            f"{self.search.penalty:g} and mixture {self.search.mixture:g}:"
        )
        return "\n".join([heading, *map(indented, lines)])


@public_methods
class HasBlend:
    """The tables and plots of a stack whose weights are known."""

    __slots__ = ()

    def _blended(self) -> Blended:
        raise NotImplementedError

    def tidy(self) -> pl.DataFrame:
        """Each `member`, with the `type` of its model and its `weight`, the largest first.

        >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
        >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
        >>> stack = candidates.blend_predictions(penalty=0.001, folds=2, times=1, seed=1)
        >>> fit = stack.fit(ti.datasets.haberman())
        >>> fit.tidy()["member"].to_list()
        ['age', 'nodes']
        """
        return self._blended().weights()

    def glance(self) -> pl.DataFrame:
        """One row: the numbers of `candidates` and `members`, and the blend's `penalty` and `mixture`.

        >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
        >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
        >>> stack = candidates.blend_predictions(penalty=0.001, folds=2, times=1, seed=1)
        >>> fit = stack.fit(ti.datasets.haberman())
        >>> fit.glance().select("candidates", "penalty").row(0)
        (2, 0.001)
        """
        blended = self._blended()
        counts = {"candidates": len(blended.candidates), "members": len(blended.members)}
        return pl.DataFrame({**counts, "penalty": blended.search.penalty, "mixture": blended.search.mixture})

    def collect_parameters(self, candidates: str) -> pl.DataFrame:
        """List each `member` that was added under one name, with its tuned values and its weight, `coef`.

        Args:
            candidates: The name under which the candidates were added.

        >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
        >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
        >>> stack = candidates.blend_predictions(penalty=0.001, folds=2, times=1, seed=1)
        >>> fit = stack.fit(ti.datasets.haberman())
        >>> fit.collect_parameters("nodes").columns
        ['member', 'coef']
        """
        blended = self._blended()
        return parameter_table(blended.candidates, candidates, blended.blend.weights)

    def blend_metrics(self) -> pl.DataFrame:
        """How each `penalty` and `mixture` did: the `mean`, `n` and `std_err` of each `.metric` and "num_members".

        These chose the blend, so they flatter it a little. Resample the stack to learn how good it is.

        >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
        >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
        >>> stack = candidates.blend_predictions(penalty=0.001, folds=2, times=1, seed=1)
        >>> fit = stack.fit(ti.datasets.haberman())
        >>> fit.blend_metrics()[".metric"].to_list()
        ['mn_log_loss', 'num_members']
        """
        return self._blended().search.table()

    def autoplot(self, type: PlotType = "performance", n: int | None = None) -> "ggplot":
        """Plot the blend.

        Args:
            type: "performance" shows the metrics and the number of members against the penalty, "members" the metrics
                against the number of members, and "weights" each member's weight.
            n: For "weights", the most members to show.

        >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
        >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
        >>> stack = candidates.blend_predictions(penalty=0.001, folds=2, times=1, seed=1)
        >>> fit = stack.fit(ti.datasets.haberman())
        >>> plot = fit.autoplot("weights")
        """
        return autoplot(self, type, n)


@saved_as("fitted_stack")
@public_methods
@attrs.frozen(repr=False, eq=False)
class StackFit(HasBlend, Tailored):
    """A stack after fitting. It takes raw rows, and predicts as a fitted workflow does.

    :meth:`ModelStack.fit_members` and :meth:`ModelStack.fit` make one.

    >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
    >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
    >>> stack = candidates.blend_predictions(penalty=0.001, folds=2, times=1, seed=1)
    >>> fit = stack.fit(ti.datasets.haberman())
    >>> fit.predict({"Age": 45, "AxNodes": 30}, "prob").columns
    ['.pred_Died', '.pred_Survived']
    """

    target: Outcome
    blended: Blended
    member_fits: dict[str, WorkflowFit]
    tailor: FittedTailor | None = None
    trained_on: TrainingSummary | None = None

    def _blended(self) -> Blended:
        return self.blended

    @property
    def outcome(self) -> Outcome:
        """The outcome's name and, for classes, its levels and its event."""
        return self.target

    @property
    def threshold(self) -> float | None:
        """The probability from which a row is called an event. None if no one threshold decides."""
        return super().threshold if self.tailor is None else self.tailor.threshold

    @property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(name for fit in self.member_fits.values() for name in fit.predictors))

    @property
    def _first_member(self) -> WorkflowFit:
        """It reads the outcome, the frequency weights, the groups and the times, which all members share."""
        return next(iter(self.member_fits.values()))

    @property
    def _extra_types(self) -> list[str]:
        return self._tailor_types

    @property
    def _input_types(self) -> Schema:
        types: dict[str, pl.DataType] = {}
        for name, dtype in (each for fit in self.member_fits.values() for each in fit._input_types.items()):
            if name not in types or (isinstance(dtype, pl.Enum) and types[name] == pl.String):
                types[name] = dtype
        return types

    def _scores(self, frame: pl.DataFrame) -> RawPredictions:
        by_member = []
        for name, fit in self.member_fits.items():
            with error_context(name):
                values = fit._scores(frame).values
            by_member.append(for_classes(values, fit.classes, self.classes))
        values = self.blended.blend.without_unused().apply(by_member)
        return RawPredictions(values if self.tailor is None else self.tailor._apply(values))

    def _truth(self, frame: pl.DataFrame) -> pl.Series | None:
        return self._first_member._truth(frame)

    def _describe_null_causes(self, frame: pl.DataFrame) -> list[str]:
        causes: list[str] = []
        for fit in self.member_fits.values():  # a gap is no cause for a member that fills it
            unscored = np.isnan(fit._scores(frame).values.reshape(frame.height, -1)[:, 0])
            causes += fit._describe_null_causes(frame.filter(unscored)) if unscored.any() else []
        return list(dict.fromkeys(causes))

    @overload  # type: ignore[override]  # a blend has no intervals
    def predict(
        self, new_data: pl.LazyFrame, type: PredictionType | None = None, *, members: bool = False
    ) -> pl.LazyFrame: ...
    @overload
    def predict(
        self, new_data: "EagerFrame | Records", type: PredictionType | None = None, *, members: bool = False
    ) -> pl.DataFrame: ...
    def predict(
        self, new_data: "AnyFrame | Records", type: PredictionType | None = None, *, members: bool = False
    ) -> pl.DataFrame | pl.LazyFrame:
        """Predict one row for each row of `new_data`, as :meth:`WorkflowFit.predict` does.

        Args:
            new_data: A frame, a dict for one row, or a list of dicts. A `LazyFrame` stays lazy.
            type: "class" (the default) or "prob", or for regression "numeric".
            members: Add each member's own predictions: `.pred_class_<member>`, `.pred_<level>_<member>`, or for
                regression a column with the member's name.

        >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
        >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
        >>> stack = candidates.blend_predictions(penalty=0.001, folds=2, times=1, seed=1)
        >>> fit = stack.fit(ti.datasets.haberman())
        >>> fit.predict({"Age": 45, "AxNodes": 30}, members=True).columns
        ['.pred_class', '.pred_class_age', '.pred_class_nodes']
        """
        FLAG.check("members", members)
        if not members:
            return super().predict(new_data, type)
        if isinstance(new_data, pl.LazyFrame):
            whole = any(fit._compares_rows for fit in (self, *self.member_fits.values()))
            return in_batches(new_data, lambda batch: self.predict(batch, type, members=True), whole=whole)
        frame = self._new_rows(new_data, copy=False)
        columns = super().predict(frame, type).get_columns()
        with without_warnings():  # the stack has given them
            for name, fit in self.member_fits.items():
                own = fit.predict(frame, type) if type != "set" or fit._tailor_types else pl.DataFrame()
                columns += [each.alias(name if each.name == PRED else f"{each.name}_{name}") for each in own]
        return pl.DataFrame(columns)

    def extract_workflow(self, member: str) -> WorkflowFit:
        """One member, as an ordinary fitted workflow. Its `workflow` is the unfitted one.

        Args:
            member: Its name, as `tidy` shows it.

        >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
        >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
        >>> stack = candidates.blend_predictions(penalty=0.001, folds=2, times=1, seed=1)
        >>> fit = stack.fit(ti.datasets.haberman())
        >>> fit.extract_workflow("nodes").predictors
        ['AxNodes']
        """
        OneOf(*self.member_fits).check("member", member)
        return self.member_fits[member]

    def extract_tailor(self) -> FittedTailor:
        """The stack's own fitted tailor.

        >>> age, nodes = (ti.workflow(f"Survival ~ {x}", ti.logistic_reg()) for x in ("Age", "AxNodes"))
        >>> candidates = ti.stacks().add_candidates(age, "age").add_candidates(nodes, "nodes")
        >>> stack = candidates.blend_predictions(penalty=0.001, folds=2, times=1, seed=1)
        >>> fit = stack.add_tailor(ti.tailor().adjust_probability_threshold(0.3)).fit(ti.datasets.haberman())
        >>> fit.extract_tailor().threshold
        0.3
        """
        if self.tailor is None:
            raise ArgumentError("This stack has no tailor.")
        return self.tailor

    def __repr__(self) -> str:
        outcome = f"Outcome: {self.outcome.name}"
        if isinstance(self.outcome, Classes):
            outcome += f", with the classes {format_list(self.classes)}. {self.outcome.describe_event()}"
        parts = [outcome, self.blended.describe(), *filter(None, [self.tailor])]
        if related_by := self._first_member.workflow.related_by:
            parts.append(f"Rows are held out {related_by.describe()}.")
        return "\n".join(["Fitted stack", *map(indented, parts)])
