"""What the user wants of a model's decisions, as a threshold search and the metrics that rank."""

import re
from typing import Any

import attrs

from tidyimb.core.errors import ArgumentError
from tidyimb.metrics.confusion import ConfusionMatrix
from tidyimb.report.calls import Public, Statements, Variable, call
from tidyimb.tuning.compare.compare_strategies import DEFAULT_METRICS, THRESHOLD_FOLDS

_FORMS = "f1, cost=10, precision=80%, recall=90%, alerts=5% or alerts=20/1000"
_NUMBER = r"(\d+\.?\d*|\.\d+)"
_AIM = re.compile(rf"(cost|precision|recall|alerts)={_NUMBER}(?:(%)|/{_NUMBER})?")
_UNMET = re.compile(r"No threshold brings precision .* The closest is (\d+(?:\.\d+)?(?:e-\d+)?)")
_LARGEST_COST = 1e6
# The metric to maximise, and the limit on another.
_SEARCHES = {
    "precision": ("recall", "at_least", "precision"),
    "recall": ("precision", "at_least", "recall"),
    "alerts": ("recall", "at_most", "detection_prevalence"),
}
_TOLERANCE = 0.05  # of the limit: a threshold that is set just at it misses narrowly half of the time


@attrs.frozen
class Aim:
    kind: str | None = None  # without an aim, average precision ranks and the threshold serves F1
    value: float = 0  # a miss's cost in false alarms, or else a share

    @classmethod
    def read(cls, text: str | None) -> "Aim":
        if text is None:
            return cls()
        if (plain := text.casefold().replace(" ", "")) == "f1":
            return cls("f1")
        if (found := _AIM.fullmatch(plain)) is None:
            raise ArgumentError(f"`aim` takes a form such as {_FORMS}, unlike {text!r}.")
        kind, number, percent, out_of = found.groups()
        whole = 100 if percent else float(out_of or 1)
        value = float(f"{float(number) / whole:.12g}") if whole else 0
        if kind == "cost":
            if percent or not 1 / _LARGEST_COST <= value <= _LARGEST_COST:
                raise ArgumentError(
                    "`aim` needs the number of false alarms that are as bad as one miss, such as cost=10, "
                    f"and within a factor of a million. It is {text!r}."
                )
        elif not 0 < value <= 1 or (kind, value) == ("alerts", 1):
            examples = "alerts=5% or alerts=20/1000" if kind == "alerts" else f"{kind}=80% or {kind}=0.8"
            raise ArgumentError(f"`aim` needs a share between 0 and 1, such as {examples}, unlike {text!r}.")
        return cls(kind, value)

    @property
    def description(self) -> str:
        """A phrase that can follow "The threshold is chosen for"."""
        return {
            "f1": "the highest F1",
            "cost": f"the lowest cost, where a miss costs {self.value:,g} times as much as a false alarm",
            "precision": f"the most events caught with a precision of at least {_percent(self.value)}",
            "recall": f"the highest precision with at least {_percent(self.value)} of events caught",
            "alerts": f"the most events caught with at most {1000 * self.value:g} alerts in 1,000 rows",
        }[self.kind or "f1"]

    @property
    def statements(self) -> Statements:
        """The script's lines that give `metrics`, and the tailor `aim`."""
        lines: Statements = []
        first: list[Any] = [Public("f_meas")] * (self.kind == "f1")
        last: list[Any] = []
        search: dict[str, Any] = {"maximize": Public("f_meas")}
        if self.kind == "cost":
            costs = {"fn": self.value, "fp": 1}
            lines = [("cost", call("metric_tweak", "decision_cost", Public("decision_cost"), costs=costs))]
            first, search = [Variable("cost")], {"minimize": Variable("cost")}
        elif self.kind in _SEARCHES:
            goal, side, limited = _SEARCHES[self.kind]
            first, last = [Public(goal)], [Public(limited)]
            search = {"maximize": Public(goal), side: {Public(limited): self.value}}
        metrics = dict.fromkeys([*first, *(Public(each.name) for each in DEFAULT_METRICS.metrics), *last])
        tailor = call("tailor", folds=THRESHOLD_FOLDS).then("adjust_probability_threshold", **search)
        return [*lines, ("metrics", call("metric_set", *metrics)), ("aim", tailor)]

    @property
    def beyond_defaults(self) -> Statements:
        """Those that `compare_strategies` needs, since its own threshold serves F1."""
        if self.kind is None:
            return []
        return self.statements if self.needs_event else self.statements[:-1]

    @property
    def options(self) -> dict[str, Variable]:
        """For `compare_strategies`, after the lines of `beyond_defaults`."""
        variables = dict(self.beyond_defaults)
        return {
            argument: Variable(name)
            for argument, name in (("metrics", "metrics"), ("threshold", "aim"))
            if name in variables
        }

    @property
    def needs_event(self) -> bool:
        return self.kind not in (None, "f1")

    def shortfall(self, confusion: ConfusionMatrix, event: str, model: str = "the winner") -> str | None:
        """A sentence, if these held-out decisions miss the aim's limit by more than a little."""
        if self.kind not in _SEARCHES:
            return None
        counts, place = confusion.counts, list(confusion.levels).index(event)
        caught, alerts, events = counts[place, place], counts[place].sum(), counts[:, place].sum()
        if not alerts:
            return f"On held-out rows {model} raises no alert at all, so it does not meet the aim."
        if self.kind == "alerts":
            if (share := alerts / counts.sum()) <= self.value * (1 + _TOLERANCE):
                return None
            found = f"raises {1000 * share:.3g} alerts in 1,000 rows, not {1000 * self.value:g}"
        else:
            share = caught / (alerts if self.kind == "precision" else events)
            if share >= self.value * (1 - _TOLERANCE):
                return None
            found = f"has a {self.kind} of {share:.0%}, not {_percent(self.value)}"
        return f"The aim is missed on held-out rows: {model} {found}. Expect about the same on new rows."


def closest_precision(message: str) -> float | None:
    """The best that a fit reached, if its error says that the precision which was asked for is out of reach."""
    found = _UNMET.search(message)
    return float(found[1]) if found else None


def _percent(share: float) -> str:
    return f"{100 * share:g}%"
