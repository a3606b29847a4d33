"""The shapes, models and strategies in the menus."""

from collections.abc import Callable, Mapping
from typing import Any

import attrs

import tidyimb as ti


@attrs.frozen
class PrintableCall:
    """A call that can be both run and printed, so that the code on screen is what the app ran."""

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
class ModelChoice:
    label: str
    call: PrintableCall
    takes_weights: bool = True


@attrs.frozen
class StrategyChoice:
    label: str
    guidance: str
    call: PrintableCall | None = None


SHAPES = {
    "linear": "Straight line",
    "quadratic": "Parabola",
    "circle": "Circle",
    "moons": "Two moons",
    "xor": "Opposite corners (XOR)",
    "checkerboard": "Checkerboard",
}

MODELS = {
    "logistic": ModelChoice("Logistic regression", PrintableCall(ti.logistic_reg)),
    "quadratic": ModelChoice("Quadratic discriminant", PrintableCall(ti.discrim_quad), takes_weights=False),
    "neighbors": ModelChoice(
        "15 nearest neighbours", PrintableCall(ti.nearest_neighbor, {"neighbors": 15}), takes_weights=False
    ),
    "tree": ModelChoice("Decision tree", PrintableCall(ti.decision_tree)),
    "forest": ModelChoice("Random forest", PrintableCall(ti.rand_forest, {"trees": 50}, is_random=True)),
    "boosting": ModelChoice("Boosted trees", PrintableCall(ti.boost_tree, is_random=True)),
    "svm": ModelChoice("Support vector machine", PrintableCall(ti.svm_rbf, is_random=True)),
}

WEIGHTS = "weights"
STRATEGIES = {
    "none": StrategyChoice(
        "None", "Compare accuracy with recall. Then try a strategy, or a lower threshold."
    ),
    WEIGHTS: StrategyChoice(
        "Class weights",
        "Weights make both classes count equally in the fit. Can the threshold alone do the same?",
        PrintableCall(ti.Recipe.add_case_weights),
    ),
    "upsample": StrategyChoice(
        "Upsample",
        "Upsampling redraws the events with replacement until the classes match. Watch recall and ROC AUC.",
        PrintableCall(ti.Recipe.step_upsample, is_random=True),
    ),
    "downsample": StrategyChoice(
        "Downsample",
        "Downsampling drops other rows until the classes match. Draw new samples: how steady is the boundary?",
        PrintableCall(ti.Recipe.step_downsample, is_random=True),
    ),
    "smote": StrategyChoice(
        "SMOTE",
        "SMOTE makes up events between neighbouring events. Watch recall, precision and the Brier score.",
        PrintableCall(ti.Recipe.step_smote, is_random=True),
    ),
    "adasyn": StrategyChoice(
        "ADASYN",
        "ADASYN makes up most events where other rows surround them. See what it does with more noise.",
        PrintableCall(ti.Recipe.step_adasyn, is_random=True),
    ),
    "tomek": StrategyChoice(
        "Tomek links",
        "Tomek links drop each other row that is mutual nearest neighbours with an event. Few rows go.",
        PrintableCall(ti.Recipe.step_tomek),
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
