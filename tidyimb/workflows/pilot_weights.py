"""Weights that grow with how badly a pilot model predicts a row that it has not seen."""

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.checks import POSITIVE, Number, public
from tidyimb.core.errors import DataError, error_context, without_warnings
from tidyimb.core.placeholders import searched
from tidyimb.core.random import SEED, Stream, stream_for
from tidyimb.core.saved import saved_as
from tidyimb.core.text import call_text
from tidyimb.data.frames import pick
from tidyimb.data.outcome import EventChoice, count_classes
from tidyimb.data.training import CASE_WEIGHTS, TrainingData
from tidyimb.models.fitting import fit_engine, learn_design
from tidyimb.models.linear.spec import logistic_reg, multinom_reg
from tidyimb.models.spec import ModelSpec, check_spec
from tidyimb.splits.inner import inner_splits, unsplittable_classes
from tidyimb.weights.schemes import WeightScheme

_LEAST_PROBABILITY = 1e-4  # so that one mislabelled row cannot take over


@saved_as("weights.pilot_loss")
@attrs.frozen(kw_only=True, repr=False)
class PilotLoss(WeightScheme):
    name: str
    w: float = attrs.field(default=1, validator=POSITIVE, metadata=searched(0.5, 4))
    gamma: float = attrs.field(default=0, validator=Number(at_least=0, at_most=10), metadata=searched(0, 4))
    pilot: ModelSpec | None = attrs.field()
    folds: int = attrs.field(validator=Number(at_least=2, whole=True))
    seed: int = attrs.field(validator=SEED)

    @pilot.validator
    def _check_pilot(self, _attribute: object, pilot: object) -> None:
        if pilot is not None:
            check_spec(pilot, "pilot")

    def row_weights(self, data: TrainingData) -> Floats:
        levels, codes = data.classes(data.outcome)
        with error_context("the pilot model"):
            p = self._held_out_probabilities(data, levels, codes).clip(_LEAST_PROBABILITY, 1)
        weights: Floats = 1 - (1 - p) ** self.gamma * np.log(p)
        weights[codes == data.rarest(data.outcome, levels, codes)] *= self.w
        return weights / float(np.average(weights, weights=data.frequencies))

    def _held_out_probabilities(self, data: TrainingData, levels: list[str], codes: Ints) -> Floats:
        """Of each row's own class. A row that the pilot cannot score gets its class's share."""
        if len(too_small := unsplittable_classes(codes, data.relations, len(levels))):
            unit = "row" if data.relations.source_row_ids is None else "distinct row"
            raise DataError(f"Class {levels[too_small[0]]!r} has 1 {unit}, too few to hold one out.")
        default = logistic_reg() if len(levels) == 2 else multinom_reg()
        pilot = (self.pilot or default).set_mode("classification")
        roles = {
            name: role
            for name, role in data.roles.items()
            if name == data.frequency_column or role != CASE_WEIGHTS
        }
        p = np.full(len(codes), np.nan)
        folds, stream = int(self.folds), Stream(self.seed)
        splits = inner_splits(
            codes, data.relations, stream, folds=folds, labels=levels, first_period=1 / (folds + 1)
        )
        for training, held in splits:
            frame, relations = pick(data.frame, roles).filter(training), data.relations.take(training)
            rest = TrainingData(frame, roles, data.frequency_column, all_rows=data.frame, relations=relations)
            with without_warnings(), error_context(f"{pilot.name}()"):  # the real fit will give any warnings
                design = learn_design(rest, None, pilot._backend, "classification", EventChoice())
                fit = fit_engine(pilot, design, self.seed)
            columns = np.array([fit.classes.index(level) for level in levels])
            p[held] = fit._scores(data.frame.filter(held)).values[np.arange(held.sum()), columns[codes[held]]]
        counts = count_classes(codes, len(levels), data.frequencies)
        return np.where(np.isnan(p), (counts / counts.sum())[codes], p)

    def __repr__(self) -> str:
        return call_text(self.name, self.w if self.name == "wce_weights" else self.gamma, seed=self.seed)


@public
def wce_weights(
    w: float = 1, *, pilot: ModelSpec | None = None, folds: int = 5, seed: int | None = None
) -> WeightScheme:
    """Weigh each row by `1 - log(p)`, times `w` if it is of the rarest class, scaled to a mean of 1.

    `p` is the probability of the row's own class, at least 0.0001, from a pilot model that has not seen the row. So
    `-log(p)` is the row's cross-entropy. It is added to 1 because, used alone, it favours surprising rows so much that
    the model learns the pilot's ranking backwards. Pass the result to `add_case_weights`.

    Args:
        w: How many times a row of the rarest class counts.
        pilot: The model that gives `p`. By default `logistic_reg()`, or `multinom_reg()` for more than two classes.
        folds: The number of folds. Each row's `p` comes from a pilot fitted to the other folds.
        seed: Fixes the folds. By default it comes from the stream of `set_seed`.

    >>> wf = ti.workflow("Survival ~ .", ti.logistic_reg()).add_case_weights(ti.wce_weights(w=3, seed=1))
    >>> wf.fit(ti.datasets.haberman()).predict({"Age": 60, "OpYear": 62, "AxNodes": 8}).item()
    'Died'
    """
    return PilotLoss(name="wce_weights", w=w, pilot=pilot, folds=folds, seed=_drawn(seed))


@public
def focal_weights(
    gamma: float = 2, *, pilot: ModelSpec | None = None, folds: int = 5, seed: int | None = None
) -> WeightScheme:
    """Weigh each row by `1 - (1 - p) ** gamma * log(p)`, which is 1 plus its focal loss, scaled to a mean of 1.

    `p` is the probability of the row's own class, as in :func:`wce_weights`. Pass the result to `add_case_weights`.
    Unlike :func:`focal_loss`, it suits any model that takes weights.

    Args:
        gamma: From 0 to 10. A larger value keeps the extra weight for the worst-predicted rows.
        pilot: The model that gives `p`. By default `logistic_reg()`, or `multinom_reg()` for more than two classes.
        folds: The number of folds. Each row's `p` comes from a pilot fitted to the other folds.
        seed: Fixes the folds. By default it comes from the stream of `set_seed`.

    >>> wf = ti.workflow("Survival ~ .", ti.logistic_reg()).add_case_weights(ti.focal_weights(seed=1))
    >>> wf.fit(ti.datasets.haberman()).predict({"Age": 60, "OpYear": 62, "AxNodes": 30}).item()
    'Died'
    """
    return PilotLoss(name="focal_weights", gamma=gamma, pilot=pilot, folds=folds, seed=_drawn(seed))


def _drawn(seed: int | None) -> int:
    return stream_for(None).library_seed() if seed is None else seed
