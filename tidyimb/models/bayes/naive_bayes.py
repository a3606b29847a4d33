"""The engines of naive Bayes, which takes the predictors to be independent within each class."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, rows_by_code
from tidyimb.core.checks import FLAG
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize
from tidyimb.core.threads import in_threads, one_blas_thread
from tidyimb.models.bayes.densities import CategoricalDensity, Density, KernelDensity, NormalDensity
from tidyimb.models.bayes.priors import (
    class_priors,
    constant_note,
    posterior,
    prior_lines,
)
from tidyimb.models.coefficients import warn_and_keep
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem, setting
from tidyimb.models.problem_checks import (
    require_moderate_values,
    varying_columns,
)

if TYPE_CHECKING:
    from tidyimb.dials.parameter import Parameter

_FINEST_SPREAD = 1e-12  # of the values' size; a grid across less than this would be made of rounding errors


@saved_as("engine.naive_bayes")
@attrs.frozen(eq=False)
class NaiveBayesFit(EngineFit):
    classes: tuple[str, ...]
    priors: Floats
    densities: dict[int, list[Density]]  # by column, then by class
    notes: list[str]

    def predict(self, x: Floats) -> Floats:
        return posterior(self._scores, x)

    def _scores(self, x: Floats) -> Floats:
        scores = np.repeat(np.log(self.priors)[:, None], len(x), axis=1)
        with np.errstate(over="ignore"):
            for column, by_class in self.densities.items():
                missing = np.isnan(x[:, column])
                values = np.where(missing, 0, x[:, column])
                for score, density in zip(scores, by_class, strict=True):
                    score += np.where(missing, 0, density.log_at(values))
        return scores.T

    def describe(self) -> str:
        return prior_lines(self.classes, self.priors, self.notes)


class NaiveBayesKlar(Engine):
    name = "klaR"
    library = "NumPy"
    modes = ("classification",)
    arguments = ("usekernel", "prior")
    nominal = "codes"
    missing = "allow"

    interpolates = False

    def class_balance(self, problem: Problem, arguments: Arguments) -> Floats | None:
        return class_priors(problem, arguments)

    def check(self, arguments: Arguments) -> None:
        FLAG.check("usekernel", usekernel := setting(arguments, "usekernel", True))
        if not usekernel and arguments["smoothness"] is not None:
            raise ArgumentError("`smoothness` is for kernel densities, so it needs usekernel=True.")

    def parameters(self, arguments: Arguments, mode: str) -> Mapping[str, "Parameter"]:
        from tidyimb.dials.constructors import qualitative

        return {"usekernel": qualitative("usekernel", "usekernel", (True, False))}

    @one_blas_thread()
    def fit(self, problem: Problem, arguments: Arguments) -> NaiveBayesFit:
        require_moderate_values(problem)
        priors, varying = class_priors(problem, arguments), varying_columns(problem)
        groups, columns = rows_by_code(problem.codes, len(problem.classes)), np.flatnonzero(varying).tolist()

        def densities_of(column: int) -> list[Density]:
            values, levels = problem.x[:, column], problem.level_counts[column]
            return [
                self._density(
                    values[rows], levels, arguments, f"{problem.names[column]!r} in class {level!r}"
                )
                for level, rows in zip(problem.classes, groups, strict=True)
            ]

        densities = in_threads(densities_of, columns)
        notes = warn_and_keep([constant_note(problem, varying)])
        return NaiveBayesFit(problem.classes, priors, dict(zip(columns, densities, strict=True)), notes)

    def _density(self, values: Floats, levels: int, arguments: Arguments, place: str) -> Density:
        values = values[~np.isnan(values)]
        if len(values) < (needed := 1 if levels else 2):
            raise DataError(
                f"{place} has {pluralize(len(values), 'value')}, but its distribution needs at least {needed}. "
                "Drop the column, or drop or pool the class."
            )
        if levels:
            return CategoricalDensity.of(values, levels, setting(arguments, "Laplace", 0))
        low, high = values.min(), values.max()
        is_constant = high - low <= _FINEST_SPREAD * max(-low, high)
        if setting(arguments, "usekernel", True):
            values = np.full_like(values, low) if is_constant else values
            return KernelDensity.of(
                values, setting(arguments, "smoothness", 1), interpolates=self.interpolates
            )
        if is_constant:
            raise DataError(
                f"{place} is always {low:g}, so it has no normal density. Make it a factor, or use usekernel=True."
            )
        return NormalDensity.of(values)


class NaiveBayesNaivebayes(NaiveBayesKlar):
    name = "naivebayes"
    interpolates = True
