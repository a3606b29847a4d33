"""The event rate as a smooth function of its predicted probability."""

from collections.abc import Callable
from statistics import NormalDist

import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.checks import OPEN_PROPORTION, public
from tidyimb.data.case_weights import WeightColumn
from tidyimb.data.outcome import EventChoice, EventLevel, Label
from tidyimb.metrics.curves.curve_table import curve_table
from tidyimb.metrics.curves.risks import Risks
from tidyimb.metrics.groups import MetricData
from tidyimb.metrics.request import MetricArguments
from tidyimb.metrics.scored import ScoredClasses
from tidyimb.numerics import irls
from tidyimb.selectors import Columns

SMOOTH_CURVE = (".predicted", ".observed", ".lower", ".upper")

# The fitted log-odds at some probabilities, and their standard errors.
Smoother = Callable[[Risks, Floats], tuple[Floats, Floats]]


@public
def cal_curve(
    data: MetricData,
    truth: str = "",
    *columns: Columns,
    estimate: str | None = None,
    conf_level: float = 0.9,
    na_rm: bool = True,
    case_weights: str | WeightColumn | None = None,
    event: Label | None = None,
    event_level: EventLevel | None = None,
    by: "Columns | None" = None,
) -> pl.DataFrame:
    """A smooth calibration curve: how often the event happens at each predicted probability.

    It is a logistic regression on a restricted cubic spline of the predicted log-odds, and :func:`ici` is the rows'
    mean distance from it. Its four knots are the 5th, 35th, 65th and 95th percentiles, and it runs from the 1st to
    the 99th. Each class has half the weight in those percentiles, so that the curve bends where rare events are.
    `autoplot` draws it, and :func:`cal_plot_breaks` shows bins instead.

    Args:
        data: A frame with the outcome and the predictions, such as `augment` returns.
        truth: The column of true outcomes.
        columns: The columns of probabilities. By default `.pred_<level>` for each class.
        estimate: One column of probabilities, as another way to give `columns`.
        conf_level: The confidence level of the limits, which hold for each point alone and take the rows to be
            independent.
        na_rm: Drop rows that have a missing value, with a warning. With False, they are an error.
        case_weights: A column of weights. Whole weights equal repeated rows.
        event: The class that counts as the event. By default that of the fit.
        event_level: R's way to choose the event: the "first" or "second" level of `truth`.
        by: Columns whose groups each get a curve. They come first in the result.

    Returns:
        The `.observed` event rate at each of 101 `.predicted` probabilities, with its limits `.lower` and `.upper`.
        With more than two classes and no event, each `.level` is scored against the rest.

    >>> fit = ti.logistic_reg().fit("Survival ~ .", data=ti.datasets.haberman())
    >>> ti.cal_curve(fit.augment(ti.datasets.haberman()), "Survival").columns
    ['.predicted', '.observed', '.lower', '.upper']
    """
    OPEN_PROPORTION.check("conf_level", conf_level)
    request = MetricArguments(truth, columns, estimate, case_weights, EventChoice(event, event_level), na_rm)

    def tabulate(scored: ScoredClasses, level: int) -> pl.DataFrame:
        risks = Risks.of(scored, level, is_frequency=request.has_frequencies)
        return smooth_table(risks, Risks.smoothed_log_odds, conf_level)

    return curve_table(data, request, by, tabulate, probabilities=True)


def smooth_table(risks: Risks, smoother: Smoother, conf_level: float) -> pl.DataFrame:
    """Rows of one class have no curve, and get a single row of NaN."""
    if not risks.has_both_classes:
        return pl.DataFrame({name: [np.nan] for name in SMOOTH_CURVE})
    grid, z = risks.grid(), NormalDist().inv_cdf((1 + conf_level) / 2)
    log_odds, errors = smoother(risks, grid)
    rates = [irls.probability(log_odds + side * z * errors) for side in (0, -1, 1)]
    return pl.DataFrame([grid, *rates], SMOOTH_CURVE, orient="col")
