"""One LightGBM booster in training, driven round by round."""

import threading
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np

from tidyimb.core.arrays import Floats
from tidyimb.core.errors import DataError
from tidyimb.models.boosting.constraints import nominal_columns
from tidyimb.models.boosting.margins import MarginLoss
from tidyimb.models.boosting.rounds import labels_of, loss_of, root_mean_square, weigh_classes
from tidyimb.models.engine import Arguments, Problem, setting
from tidyimb.numerics.float32 import rescaling

if TYPE_CHECKING:
    from lightgbm import Dataset

# LightGBM has one number of threads for the whole process, and sizes its buffers by it while it reads the rows.
_setting_threads = threading.Lock()


def sampling_odds(arguments: Arguments) -> float:
    """How many times likelier an event is to be drawn than another row."""
    return float(
        setting(arguments, "pos_bagging_fraction", 1) / setting(arguments, "neg_bagging_fraction", 1)
    )


class LightgbmRun:
    def __init__(self, problem: Problem, arguments: Arguments, parameters: dict[str, Any]) -> None:
        from lightgbm import Booster

        self.classes, self.has_metric = len(problem.classes), bool(arguments.get("metric"))
        self.tree_counts: list[int] = []
        self.labels: dict[str, Floats] = {}
        self.losses: dict[str, MarginLoss] = {}
        # LightGBM keeps the outcome in float32, which would lose the differences between large numbers.
        centre = 0 if self.classes else (rescaling(problem.y) or (0, 1))[0]
        loss, scale = loss_of(arguments), setting(arguments, "scale_pos_weight", 1)
        event, other = loss.class_factors
        # The holdout is weighed as the drawn rows are, so that its loss is the one being minimised.
        for name, rows, odds in (
            ("training", problem, 1),
            ("validation", problem.holdout, sampling_odds(arguments)),
        ):
            if rows is not None:
                self.labels[name] = labels_of(rows) - centre
                weights = weigh_classes(rows.scaled_weights, rows, event * scale * odds, other)
                self.losses[name] = MarginLoss(self.labels[name].astype(np.int64), weights, loss.focus)
        self.is_focal = loss.focus > 0
        # With its own losses, LightGBM puts the starting margins into the first trees.
        self.starts: Floats = (
            self.losses["training"].intercepts(self.classes)
            if self.is_focal
            else np.full(parameters["num_class"], float(centre))
        )
        with _setting_threads:
            training = self._dataset("training", problem, parameters)
            self.booster = Booster(parameters, training)
            if problem.holdout is not None:
                self.booster.add_valid(
                    self._dataset("validation", problem.holdout, parameters, training), "validation"
                )
        if self.is_focal and not any(map(training.feature_num_bin, range(len(problem.names)))):
            raise DataError("Every predictor is constant, or nearly, and LightGBM then takes no focal loss.")

    def _dataset(
        self, name: str, rows: Problem, parameters: dict[str, Any], reference: "Dataset | None" = None
    ) -> "Dataset":
        from lightgbm import Dataset

        return Dataset(
            rows.x,
            self.labels[name],
            reference=reference,
            weight=self.losses[name].weights,
            init_score=self.starts.repeat(len(rows.y)) if self.is_focal else None,
            categorical_feature=np.flatnonzero(nominal_columns(rows)).tolist(),
            params=parameters,
        )

    def add_round(self, number: int) -> None:
        # The first round with our derivatives makes LightGBM read its settings again.
        with _setting_threads if self.is_focal and not number else nullcontext():
            self.booster.update(fobj=self._derivatives if self.is_focal else None)
        self.tree_counts.append(self.booster.current_iteration())

    def _derivatives(self, margins: Any, _rows: "Dataset") -> tuple[Floats, Floats]:
        gradient, hessian = self.losses["training"].derivatives(margins.reshape(len(margins), -1))
        if self.classes > 2:  # as LightGBM does for its own loss, since the classes' trees all step at once
            hessian = hessian * (self.classes / (self.classes - 1))
        return gradient.reshape(margins.shape), hessian.reshape(margins.shape)

    def score(self, name: str) -> float:
        loss = self.losses[name]

        def our_loss(predicted: Any, _rows: "Dataset") -> tuple[str, float, bool]:
            if not self.classes:
                return "loss", root_mean_square(predicted - self.labels[name], loss.weights), False
            mean = loss.mean if self.is_focal else loss.mean_of_probabilities
            return "loss", mean(predicted.reshape(len(predicted), -1)), False

        evaluate = self.booster.eval_train if name == "training" else self.booster.eval_valid
        if self.has_metric:  # its last digits depend on the threads
            return float(np.float32(evaluate()[0][2]))
        return float(evaluate(our_loss)[0][2])
