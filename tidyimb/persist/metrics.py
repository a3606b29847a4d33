"""The built-in metrics that can choose a threshold, by name."""

from functools import cache
from typing import TYPE_CHECKING, Any

import attrs

if TYPE_CHECKING:
    from tidyimb.metrics.metric import Metric


def to_record(value: Any) -> dict[str, Any] | None:
    """None unless it is a built-in metric, perhaps tweaked."""
    scorer = getattr(value, "scorer", None)
    same = [
        name for name, metric in built_in().items() if type(value) is type(metric) and metric.scorer is scorer
    ]
    if not same:
        return None
    base = value.name if value.name in same else same[0]
    return {"base": base, "name": value.name, "options": value.options, "estimator": value.fixed_estimator}


def from_record(base: str, name: str, options: dict[str, Any], estimator: str | None) -> "Metric":
    metric = built_in()[base]
    if (name, options, estimator) == (metric.name, metric.options, metric.fixed_estimator):
        return metric
    return attrs.evolve(metric._with_options(options), name=name, fixed_estimator=estimator)


@cache
def built_in() -> dict[str, "Metric"]:
    from tidyimb.metrics.definitions import class_metrics, decision_metrics, rates
    from tidyimb.metrics.metric import Metric

    defined = [*vars(rates).values(), *vars(class_metrics).values(), decision_metrics.money_saved]
    return {each.name: each for each in defined if isinstance(each, Metric)}
