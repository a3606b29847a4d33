"""Fitted SVMs: one machine for regression, or one with Platt scaling for each pair of classes."""

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, row_blocks, rows_by_code
from tidyimb.core.errors import ArgumentError
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize
from tidyimb.models.additive import AdditiveForm
from tidyimb.models.coordinates import Coordinates, in_safe_range, mean_and_sd
from tidyimb.models.engine import EngineFit, Problem
from tidyimb.models.svm import platt
from tidyimb.models.svm.kernel import Machine, Trainer


@attrs.frozen(eq=False)
class SvmFit(EngineFit):
    coordinates: Coordinates
    terms: list[str]
    machines: list[Machine]

    def decision_values(self, x: Floats) -> Floats:
        """A column per machine. Between two classes, a positive value stands for the later one."""
        points = self.coordinates.of(x)
        points[~in_safe_range(points)] = np.nan
        return np.column_stack([machine.decide(points) for machine in self.machines])

    def describe(self) -> str:
        kernel = self.machines[0].kernel
        if kernel.kernel == "linear":
            return "A linear boundary: see tidy()."
        count = sum(len(machine.coefficients) for machine in self.machines)
        sigma = f", with rbf_sigma={kernel.gamma:.4g}" if kernel.kernel == "rbf" else ""
        return f"{pluralize(count, 'support vector')}{sigma}."

    def _decision_form(self) -> AdditiveForm | None:
        """Of the decision values, if one linear machine gives them."""
        machine, coordinates = self.machines[0], self.coordinates
        if len(self.machines) > 1 or machine.vectors is not None:
            return None
        weights = machine.coefficients / coordinates.spread
        slopes, effects = np.zeros((coordinates.columns.max() + 1, 1)), {}
        for column, own in enumerate(rows_by_code(coordinates.columns, len(slopes))):
            if (coordinates.codes[own] < 0).all():
                slopes[column] = weights[own].sum()
            else:
                effects[column] = np.bincount(coordinates.codes[own], weights[own]).astype(np.float64)[
                    :, None
                ]
        return AdditiveForm(
            False, np.array([machine.intercept - weights @ coordinates.centre]), slopes, effects
        )

    def _coefficients(self, machine: Machine) -> pl.DataFrame:
        """For the predictors in their own units."""
        if machine.vectors is not None:
            raise ArgumentError("Only svm_linear() has coefficients to tidy.")
        slopes = machine.coefficients / self.coordinates.spread
        bias = machine.intercept - slopes @ self.coordinates.centre
        return pl.DataFrame({"term": [*self.terms, "Bias"], "estimate": np.append(slopes, bias)})


@saved_as("engine.svm_regression")
@attrs.frozen(eq=False)
class SvmRegression(SvmFit):
    def predict(self, x: Floats) -> Floats:
        return self.decision_values(x)[:, 0]

    def additive_form(self) -> AdditiveForm | None:
        return self._decision_form()

    def tidy(self) -> pl.DataFrame:
        return self._coefficients(self.machines[0])


@saved_as("engine.svm_classification")
@attrs.frozen(eq=False)
class SvmClassification(SvmFit):
    classes: tuple[str, ...]
    sigmoids: list[platt.PlattSigmoid]

    def predict(self, x: Floats) -> Floats:
        return np.concatenate([self._coupled(x[rows]) for rows in row_blocks(len(x), len(self.classes) ** 2)])

    def additive_form(self) -> AdditiveForm | None:
        if (form := self._decision_form()) is None:
            return None
        (sigmoid,) = self.sigmoids
        log_odds = form.times(np.array([[0, sigmoid.slope]]), np.array([0, sigmoid.intercept]))
        return attrs.evolve(log_odds, is_logit=True)

    def tidy(self) -> pl.DataFrame:
        tables = [self._coefficients(machine) for machine in self.machines]
        if len(tables) == 1:
            return tables[0]
        return pl.concat(
            table.select(
                pl.lit(self.classes[second]).alias("class"),
                pl.lit(self.classes[first]).alias("against"),
                pl.all(),
            )
            for table, (first, second) in zip(tables, platt.class_pairs(len(self.classes)), strict=True)
        )

    def describe(self) -> str:
        has_signs = self.machines[0].vectors is None and len(self.classes) == 2
        return super().describe() + (f" Positive values stand for {self.classes[1]!r}." if has_signs else "")

    def _coupled(self, x: Floats) -> Floats:
        decisions = self.decision_values(x)
        pairwise = [
            sigmoid.probability(column)
            for sigmoid, column in zip(self.sigmoids, np.nan_to_num(decisions).T, strict=True)
        ]
        probabilities = platt.couple(np.column_stack(pairwise), len(self.classes))
        probabilities[np.isnan(decisions).any(axis=1)] = np.nan
        return probabilities


def fit_regression(
    problem: Problem, coordinates: Coordinates, points: Floats, trainer: Trainer, *, scaled: bool
) -> SvmRegression:
    (centre,), (spread,) = mean_and_sd(problem.y[:, None], [problem.outcome.name]) if scaled else ([0], [1])
    machine = trainer.train(points, (problem.y - centre) / (spread or 1), problem.scaled_weights)
    in_units = attrs.evolve(
        machine, coefficients=machine.coefficients * spread, intercept=machine.intercept * spread + centre
    )
    return SvmRegression(coordinates, coordinates.names(problem), [in_units])
