"""The shapes, models and strategies on offer."""

from collections.abc import Callable, Mapping
from typing import Any

import attrs

import tidyimb as ti


@attrs.frozen
class Call:
    """A call that can be both made and written out, so that the code on screen is what the app ran."""

    function: Callable[..., Any]
    arguments: Mapping[str, int] = attrs.field(factory=dict)
    is_random: bool = False

    def make(self, *subject: object, seed: int) -> Any:
        return self.function(*subject, **self._arguments(seed))

    def text(self, seed: int) -> str:
        arguments = ", ".join(f"{name}={value}" for name, value in self._arguments(seed).items())
        return f"{self.function.__name__}({arguments})"

    def _arguments(self, seed: int) -> Mapping[str, int]:
        return {**self.arguments, "seed": seed} if self.is_random else self.arguments


@attrs.frozen
class Model:
    label: str
    call: Call
    takes_weights: bool = True


@attrs.frozen
class Strategy:
    label: str
    guidance: str
    call: Call | None = None


SHAPES = {
    "linear": "Straight line",
    "quadratic": "Parabola",
    "circle": "Circle",
    "moons": "Two moons",
    "xor": "Opposite corners (XOR)",
    "checkerboard": "Checkerboard",
}

MODELS = {
    "logistic": Model("Logistic regression", Call(ti.logistic_reg)),
    "quadratic": Model("Quadratic discriminant", Call(ti.discrim_quad), takes_weights=False),
    "neighbors": Model(
        "15 nearest neighbours", Call(ti.nearest_neighbor, {"neighbors": 15}), takes_weights=False
    ),
    "tree": Model("Decision tree", Call(ti.decision_tree)),
    "forest": Model("Random forest", Call(ti.rand_forest, {"trees": 50}, is_random=True)),
    "boosting": Model("Boosted trees", Call(ti.boost_tree, is_random=True)),
    "svm": Model("Support vector machine", Call(ti.svm_rbf, is_random=True)),
}

WEIGHTS = "weights"
STRATEGIES = {
    "none": Strategy("None", "Compare accuracy with recall. Then try a strategy, or a lower threshold."),
    WEIGHTS: Strategy(
        "Class weights",
        "Weights make both classes count equally in the fit. Can the threshold alone do the same?",
        Call(ti.Recipe.add_case_weights),
    ),
    "upsample": Strategy(
        "Upsample",
        "Upsampling redraws the events with replacement until the classes match. Watch recall and ROC AUC.",
        Call(ti.Recipe.step_upsample, is_random=True),
    ),
    "downsample": Strategy(
        "Downsample",
        "Downsampling drops other rows until the classes match. Draw new samples: how steady is the boundary?",
        Call(ti.Recipe.step_downsample, is_random=True),
    ),
    "smote": Strategy(
        "SMOTE",
        "SMOTE makes up events between neighbouring events. Watch recall, precision and the Brier score.",
        Call(ti.Recipe.step_smote, is_random=True),
    ),
    "adasyn": Strategy(
        "ADASYN",
        "ADASYN makes up most events where other rows surround them. See what it does with more noise.",
        Call(ti.Recipe.step_adasyn, is_random=True),
    ),
    "tomek": Strategy(
        "Tomek links",
        "Tomek links drop each other row that is mutual nearest neighbours with an event. Few rows go.",
        Call(ti.Recipe.step_tomek),
    ),
}

CLASS_METRICS = {
    ti.accuracy: "Accuracy",
    ti.precision: "Precision",
    ti.recall: "Recall",
    ti.specificity: "Specificity",
    ti.f_meas: "F1",
}
PROBABILITY_METRICS = {
    ti.roc_auc: "ROC AUC",
    ti.average_precision: "Avg. precision",
    ti.brier_class: "Brier score",
}
METRICS = {**CLASS_METRICS, **PROBABILITY_METRICS}
