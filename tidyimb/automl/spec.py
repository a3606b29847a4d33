"""The specification of `auto_ml`."""

from collections.abc import Mapping
from typing import ClassVar

import attrs

from tidyimb.automl.engine import Portfolio
from tidyimb.automl.portfolio import EFFORTS, Effort
from tidyimb.core.checks import Number, OneOf, public
from tidyimb.core.saved import saved_as
from tidyimb.core.text import call_text
from tidyimb.models.engine import Engine
from tidyimb.models.spec import AnyMode, ModelSpec


@saved_as("model.auto_ml")
@attrs.frozen(kw_only=True, repr=False)
class AutoMl(ModelSpec):
    name = "auto_ml"
    engines: ClassVar[Mapping[str, Engine]] = {"portfolio": Portfolio()}

    effort: Effort = attrs.field(validator=OneOf(*EFFORTS))
    time_limit: float | None = attrs.field(validator=Number(above=0, optional=True))

    def _call(self) -> str:
        limit = {} if self.time_limit is None else {"time_limit": self.time_limit}
        call = call_text(self.name, effort=self.effort, **limit, seed=self.seed)
        is_plain = self.engine == "portfolio" and not self.engine_args
        return call if is_plain else f"{call}.{call_text('set_engine', self.engine, **self.engine_args)}"


@public
def auto_ml(
    mode: AnyMode = "unknown",
    engine: str = "portfolio",
    effort: Effort = "default",
    time_limit: float | None = None,
    *,
    seed: int | None = 1,
) -> ModelSpec:
    """Fit a portfolio of unlike models, and blend them. Use it to learn the best that a table allows, without tuning.

    It is a model like any other, but needs no recipe: it takes dates, text with many levels, gaps and infinite values,
    and scores rows with new levels. It needs no sampler or class weights either, and its probabilities are calibrated.
    To call more rows events, add a threshold :func:`tailor`, which learns from the portfolio's own held-out
    predictions. Case weights, several classes and regression all work. See :doc:`/auto-ml`.

    Every member is fitted to the same five folds, which keep groups whole and go forward in time. The held-out rows
    choose each member's penalty or number of trees, drop the members that add nothing, and give the rest their weights
    in a sum of log-odds. A member predicts with the mean of its fits to the folds, or with times by a fit to all rows.

    On the fit:

    - `tidy()` gives each `member` with its `model`, its `weight`, its held-out `loss`, the number of `fits` that it
      lasted in the race, and the `setting` that was chosen for it.
    - `oob_predictions()` gives the blend's held-out predictions, and `glance()` their scores. Those rows also chose the
      settings, so they flatter it a little. :func:`fit_resamples` does not.
    - :func:`extract_member` gives a member as an ordinary workflow.

    Args:
        mode: "classification" or "regression". By default the outcome decides.
        engine: "portfolio". `set_engine` takes `members`, a list of the names to fit, and `repeats`, of the five
            folds. By default `effort` decides both.
        effort: "quick" fits four members once. "default" and "thorough" fit more, and on a small table repeat the
            folds. A few thousand rows take about 2, 10 and 25 seconds of one core.
        time_limit: Seconds after which no further fit starts, so the result then depends on the machine. It is not
            a hard limit: running fits end, at least one member is fitted, and rows with times need their last fit.
        seed: Fixes the folds and the members. With None, it is drawn from the stream of `set_seed`.

    >>> data = ti.datasets.haberman()
    >>> fit = ti.auto_ml(effort="quick").fit("Survival ~ .", data)
    >>> fit.tidy().columns
    ['member', 'model', 'weight', 'loss', 'fits', 'setting']
    >>> fit.augment(data).columns[:3]
    ['.pred_class', '.pred_Died', '.pred_Survived']
    """
    return AutoMl(mode=mode, engine=engine, effort=effort, time_limit=time_limit, seed=seed)
