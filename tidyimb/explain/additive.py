"""Exact Shapley values, for a sum of linear terms or trees in which each column comes from one raw variable."""

from typing import Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints, row_blocks, rows_by_code
from tidyimb.core.saved import is_built_in
from tidyimb.data.schema import conform
from tidyimb.explain.engine_input import model_and_rows, model_of
from tidyimb.explain.scales import Target
from tidyimb.formula.design import Design
from tidyimb.formula.syntax import columns_in
from tidyimb.models.additive import AdditiveForm
from tidyimb.models.predictor import Predictor
from tidyimb.postprocess.adjustment import FittedAdjustment
from tidyimb.postprocess.calibration import FittedCalibration, Sigmoid
from tidyimb.postprocess.prior import FittedPrior
from tidyimb.recipes.fitted import FittedRecipe
from tidyimb.recipes.steps.encode.dummy import FittedDummy
from tidyimb.workflows.fitted import WorkflowFit

_HARMLESS_BOUND = 1e-12  # on the probabilities that a calibration curve takes


@attrs.frozen(eq=False)
class AdditiveFit:
    """A fit whose explained values are the scores of `form`."""

    fit: Predictor
    form: AdditiveForm
    design: Design  # of the columns that the form uses
    # For each of those columns, its variable's position in `fit.predictors`. The intercept's comes last.
    players: Ints

    @classmethod
    def of(cls, fit: Predictor, engine_form: AdditiveForm | None, target: Target) -> Self | None:
        """None unless the tailor, the scale and the preprocessing all keep the engine's form additive."""
        model, form = model_of(fit), engine_form
        for adjustment in fit.tailor.adjustments if isinstance(fit, WorkflowFit) and fit.tailor else ():
            form = form and _adjusted(form, adjustment)
        if model is None or form is None or (form := target.form(form)) is None:
            return None
        used, design = form.used_columns, model.input.design
        design = attrs.evolve(design, columns=tuple(design.columns[column] for column in used))
        if (players := _players(fit, design)) is None:
            return None
        if form.trees:
            from tidyimb.numerics.trees.shapley import is_within_reach

            if not all(is_within_reach(trees, len(fit.predictors)) for trees, _ in form.trees):
                return None
        return cls(fit, form.take(used), design, players)

    def against(self, background: pl.DataFrame) -> "AdditiveGame":
        if self.form.trees:
            x = self.matrix(background)
            return AdditiveGame(self, self.form.scores(x).mean(axis=0), self.form.for_trees(x))
        totals = sum(
            self.terms(self.matrix(background[rows])).sum(axis=0) for rows in self.blocks(background)
        )
        means = np.asarray(totals) / background.height
        return AdditiveGame(self, self.form.intercepts + means.sum(axis=0), means)

    def blocks(self, frame: pl.DataFrame) -> list[slice]:
        width = len(self.design.columns) + len(self.fit.predictors) * len(self.form.intercepts)
        return row_blocks(frame.height, width, cells=1 << 22)

    def matrix(self, frame: pl.DataFrame) -> Floats:
        model, baked = model_and_rows(self.fit, frame)
        return self.design.matrix(conform(baked, self.design.inputs, model.input.design.input_labels))

    def terms(self, x: Floats) -> Floats:
        """Of a linear form, what each player adds to each score of each row."""
        form = attrs.evolve(self.form, intercepts=0 * self.form.intercepts)
        by_player = rows_by_code(self.players, len(self.fit.predictors) + 1)
        return np.stack([form.take(columns).scores(x[:, columns]) for columns in by_player], axis=1)


@attrs.frozen(eq=False)
class AdditiveGame:
    additive: AdditiveFit
    baseline: Floats
    reference: Floats  # the background as trees take it, or each player's mean term

    is_exact = True

    def contributions(self, frame: pl.DataFrame) -> Floats:
        """By row, player and score, for rows that can be scored."""
        blocks = self.additive.blocks(frame)
        return np.concatenate([self._of_matrix(self.additive.matrix(frame[rows]))[:, :-1] for rows in blocks])

    def _of_matrix(self, x: Floats) -> Floats:
        additive, form = self.additive, self.additive.form
        if not form.trees:
            return additive.terms(x) - self.reference
        from tidyimb.numerics.trees.shapley import tree_shapley

        x, count = form.for_trees(x), len(additive.fit.predictors) + 1
        found = np.zeros((len(x), count, len(form.intercepts)))
        for trees, weights in form.trees:
            by_output = tree_shapley(trees, x, self.reference, additive.players, count)
            for output, row in enumerate(weights):
                found += by_output[:, :, output, None] * row
        return found


def _adjusted(form: AdditiveForm, adjustment: FittedAdjustment) -> AdditiveForm | None:
    """A new prior shifts the log-odds, and logistic calibration also stretches them. Anything else bends them."""
    if type(adjustment).apply is FittedAdjustment.apply:  # such as a threshold
        return form
    classes = len(form.intercepts)
    if form.is_logit and isinstance(adjustment, FittedPrior):
        return form.times(np.eye(classes), np.log(np.divide(adjustment.target, adjustment.start)))
    if form.is_logit and isinstance(adjustment, FittedCalibration) and classes == 2:
        ((code, curve),) = adjustment.curves.items()
        if (
            isinstance(curve, Sigmoid)
            and curve.low == curve.high  # a line in the log-odds
            and max(curve.bounds[0], 1 - curve.bounds[1]) < _HARMLESS_BOUND
        ):
            return form.times(curve.low * np.eye(2), curve.intercept * np.eye(2)[code])
    return None


def _players(fit: Predictor, design: Design) -> Ints | None:
    """None if some column mixes variables."""
    sources = _raw_sources(fit.recipe) if isinstance(fit, WorkflowFit) and fit.recipe else {}
    if sources is None:
        return None
    positions, players = {name: position for position, name in enumerate(fit.predictors)}, []
    for column in design.columns:
        names = (name for variable, _ in column for name in columns_in(variable))
        raw = {source for name in names for source in sources.get(name, {name})}
        if len(raw) > 1:
            return None
        players.append(positions[raw.pop()] if raw else len(positions))
    return np.array(players, np.int64)


def _raw_sources(recipe: FittedRecipe) -> dict[str, set[str]] | None:
    """The inputs behind each computed column. None after someone else's step, which may read any column."""
    sources: dict[str, set[str]] = {}
    for trained in recipe._applied_steps:
        lineage = trained.lineage
        if not is_built_in(type(trained.fitted)):
            return None
        if isinstance(trained.fitted, FittedDummy):  # its lineage names every column that it selected
            lineage = {new: [name] for name, names in trained.fitted.names.items() for new in names}
        sources |= {
            new: {source for name in names for source in sources.get(name, {name})}
            for new, names in lineage.items()
        }
    return sources
