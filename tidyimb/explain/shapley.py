"""`explain`: how much each of the user's variables adds to each row's prediction."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, Self

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import COUNT, FLAG, OneOf, check_type, public
from tidyimb.core.errors import ArgumentError, warn
from tidyimb.core.limits import check_size
from tidyimb.core.random import SEED, stream_for
from tidyimb.core.text import pluralize
from tidyimb.data.frames import AnyFrame, as_frame, pick
from tidyimb.data.outcome import Label
from tidyimb.data.records import Records, from_records
from tidyimb.explain.additive import AdditiveFit, AdditiveGame
from tidyimb.explain.background import reference_rows
from tidyimb.explain.engine_input import model_of
from tidyimb.explain.rows import (
    inputs_of,
    is_scored,
    remove_checks,
    repeated,
    value_columns,
    warn_of_unscored,
)
from tidyimb.explain.scales import Scale, Target
from tidyimb.models.predictor import Predictor

if TYPE_CHECKING:
    from tidyimb.explain.mixing import MixingGame

Method = Literal["exact", "sampled"]

_BACKGROUND, _BACKGROUND_IF_LINEAR = 128, 100_000
_FEW_VARIABLES = 6  # trying every set of these costs about as much as six orders


@public
def explain(
    fit: Predictor,
    rows: "AnyFrame | Records",
    background: "AnyFrame | None" = None,
    *,
    scale: Scale | None = None,
    level: Label | None = None,
    tailor: bool = True,
    method: Method | None = None,
    nsim: int = 1,
    max_background: int | None = None,
    seed: int | None = 1,
) -> pl.DataFrame:
    """Shapley values: how far each raw variable moves each row's prediction from the `baseline`.

    The baseline is the mean prediction of the background rows, and a row's contributions add up to the rest. A variable
    is one player, with all the dummies or spline terms that are made of it. The values are interventional: they say
    what the model does with a variable, not what causes the outcome. `autoplot` draws one row, or many.

    They are exact for linear models, trees, forests and boosting, through steps that work column by column, and for
    any fit with up to six variables. Otherwise they are sampled. A row's values never depend on the other rows.

    Args:
        fit: A fitted model, workflow or stack.
        rows: Raw rows to explain: a frame, or dicts. One that cannot be scored gets nulls, with a warning.
        background: Raw rows to compare with, such as the training rows before any sampler. The fit's frequency weights
            count, if their column is there. By default rows are drawn from the fit's summary of its training rows, each
            variable on its own.
        scale: "probability", "log_odds", or "log_ratio": the logarithm of a class's probability over the geometric
            mean of all. An amount has only "response". The default is the scale on which the model is a sum: for linear
            models and boosting "log_odds", or with more than two classes "log_ratio"; for the rest "probability".
        level: The class to explain. By default the event, or every class if several have no event.
        tailor: False explains the model's prediction before the tailor. That keeps the values exact and quick where a
            tailor bends the model's scale, as any calibration does for a forest.
        method: "exact" tries every set of variables where there is no shortcut, which doubles the time with each
            variable. "sampled" always samples.
        nsim: In sampling, the number of orders of the variables for each background row. Four times as many halve the
            error.
        max_background: The most background rows to use: by default 128, or 100,000 for a linear model. Of more, rows
            are chosen across the range of predictions. Time grows in proportion, except for a linear model.
        seed: For the background and the orders. It is fixed, so that a row always gets the same explanation. None draws
            from the stream of `set_seed`.

    Returns:
        For each `.row` (from 0), `.level` and `variable`: its `value` as text, and as a `number` if it is one; its
        `contribution`; the row's `baseline` and `prediction`; their `scale`; and the `method`, "exact" or "sampled".

    References:
        Lundberg et al. (2020), "From local explanations to global understanding with explainable AI for trees".

    >>> data = ti.datasets.haberman()
    >>> fit = ti.logistic_reg().fit("Survival ~ .", data)
    >>> found = ti.explain(fit, data.filter(pl.col("AxNodes") == 52), background=data)
    >>> found.select("variable", "value", pl.col("contribution").round(1), "scale").row(2)
    ('AxNodes', '52', 4.2, 'log_odds')
    """
    explainer = Explainer.of(
        fit,
        background,
        scale=scale,
        level=level,
        tailor=tailor,
        method=method,
        nsim=nsim,
        max_background=max_background,
        seed=seed,
    )
    rows = from_records(rows, fit._input_types) if isinstance(rows, Mapping | list | tuple) else rows
    return explainer.table(as_frame(rows, "rows", copy=False))


@attrs.frozen(eq=False)
class Explainer:
    """What all rows share, so that batches of them can be explained alike."""

    fit: Predictor
    target: Target
    game: "AdditiveGame | MixingGame"

    @classmethod
    def of(
        cls,
        fit: Predictor,
        background: "AnyFrame | None" = None,
        *,
        scale: Scale | None = None,
        level: Label | None = None,
        tailor: bool = True,
        method: Method | None = None,
        nsim: int = 1,
        max_background: int | None = None,
        seed: int | None = 1,
        argument: str = "background",  # as errors name it
        exact_up_to: int = _FEW_VARIABLES,  # variables, even where sampling is quicker
    ) -> Self:
        check_type("fit", fit, Predictor, "a fitted model or workflow")
        FLAG.check("tailor", tailor)
        OneOf("exact", "sampled", None).check("method", method)
        COUNT.check("nsim", nsim)
        attrs.evolve(COUNT, optional=True).check("max_background", max_background)
        SEED.check("seed", seed)
        if not (players := len(fit.predictors)):
            raise ArgumentError("This fit has no predictors, so there is nothing to explain.")
        if not tailor and getattr(fit, "tailor", None) is not None:
            fit = attrs.evolve(fit, tailor=None)  # type: ignore[misc]
        checked, fit = fit, remove_checks(fit)
        form = model.engine_fit.additive_form() if (model := model_of(fit)) else None
        target = Target.of(fit.outcome, scale, level, is_logit=form is not None and form.is_logit)
        additive = None if method == "sampled" else AdditiveFit.of(fit, form, target)
        is_linear = additive is not None and not additive.form.trees
        most = max_background or (_BACKGROUND_IF_LINEAR if is_linear else _BACKGROUND)
        stream = stream_for(seed)
        reference, _ = reference_rows(fit, background, argument, int(most), stream)
        if additive is not None:
            return cls(checked, target, additive.against(reference))

        from tidyimb.explain.mixing import Mixes, MixingGame

        is_cheap = players <= exact_up_to or 2**players - 2 <= 2 * int(nsim) * (players - 1)
        is_exact = method == "exact" or (method is None and is_cheap)
        partners = reference.height
        mixes = (
            Mixes.every(players, partners)
            if is_exact
            else Mixes.sampled(players, partners, int(nsim), stream)
        )
        values = target.values(fit._scores(reference).values)
        return cls(checked, target, MixingGame(fit, target, reference, values, mixes, is_exact))

    def contributions(self, frame: pl.DataFrame) -> tuple[Floats, Floats]:
        """By row, level and variable, with NaN where there are none; and the fit's own predictions."""
        inputs = inputs_of(self.fit, frame)
        shape = (frame.height, self.target.width, len(self.fit.predictors))
        predictions, found = self.fit._scores(inputs).values, np.full(shape, np.nan)
        if (scored := is_scored(predictions)).any():
            found[scored] = self.game.contributions(inputs.filter(scored)).transpose(0, 2, 1)
        if failed := np.isnan(found[scored, 0, 0]).sum():
            warn(
                f"{failed:,} of {pluralize(frame.height, 'row')} got null contributions, since the fit cannot score "
                "some mixes of their values with the background's. Does a step or a formula need one variable to "
                "suit another, as log(a - b) does?"
            )
        return found, predictions

    def table(self, frame: pl.DataFrame) -> pl.DataFrame:
        names, height, levels = self.fit.predictors, frame.height, self.target.width
        check_size(height * levels * len(names), 10, "Explain fewer rows at a time.")
        found, predictions = self.contributions(frame)
        warn_of_unscored(self.fit, frame, is_scored(predictions), "got null predictions and contributions")
        # The sum has the digits that a probability near 0 or 1 has lost.
        totals = self.game.baseline + found.sum(axis=2)
        totals = np.where(np.isnan(totals), self.target.values(predictions), totals)
        row = np.arange(height).repeat(levels * len(names))
        cells = np.tile(np.arange(len(names)) * height, height * levels) + row
        numbers = {
            "contribution": found.ravel(),
            "baseline": np.tile(self.game.baseline.repeat(len(names)), height),
            "prediction": totals.repeat(len(names)),
        }
        return pl.DataFrame(
            [
                pl.Series(".row", row),
                *self.target.level_column(height, len(names)),
                repeated("variable", names, height * levels),
                *(column.gather(cells) for column in value_columns(pick(frame, names))),
                *(pl.Series(name, values, nan_to_null=True) for name, values in numbers.items()),
                repeated("scale", [self.target.scale], len(row)),
                repeated("method", ["exact" if self.game.is_exact else "sampled"], len(row)),
            ]
        )
