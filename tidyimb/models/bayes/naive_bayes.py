"""The engines of naive Bayes, which takes the predictors to be independent within each class."""

import attrs
import numpy as np

from tidyimb.core.arrays import Floats, rows_by_code
from tidyimb.core.checks import FLAG
from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize
from tidyimb.core.threads import in_threads, one_blas_thread
from tidyimb.models.bayes.densities import Categorical, Density, Kernel, Normal
from tidyimb.models.bayes.priors import (
    class_priors,
    constant_note,
    prior_lines,
    probabilities_by_rows,
)
from tidyimb.models.coefficients import announce
from tidyimb.models.engine import Arguments, Engine, EngineFit, Problem, setting
from tidyimb.models.problem_checks import (
    require_moderate_values,
    varying_columns,
)

_ROWS_FOR_THREADS = 20_000
_FINEST_SPREAD = 1e-12  # of the values' size; a grid across less than this would be made of rounding errors


@saved_as("engine.naive_bayes")
@attrs.frozen(eq=False)
class NaiveBayesFit(EngineFit):
    classes: tuple[str, ...]
    priors: Floats
    densities: dict[int, list[Density]]  # by column, then by class
    notes: list[str]

    def predict(self, x: Floats) -> Floats:
        return probabilities_by_rows(self._scores, x, len(self.classes), is_light=True)

    def _scores(self, x: Floats) -> Floats:
        scores = np.repeat(np.log(self.priors)[:, None], len(x), axis=1)
        with np.errstate(over="ignore"):
            for column, by_class in self.densities.items():
                missing = np.isnan(x[:, column])
                known = ~missing if missing.any() else slice(None)
                values = x[:, column][known]
                for score, density in zip(scores, by_class, strict=True):
                    score[known] += density.log_at(values)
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

    @one_blas_thread()
    def fit(self, problem: Problem, arguments: Arguments) -> NaiveBayesFit:
        require_moderate_values(problem)
        priors, varying = class_priors(problem, arguments), varying_columns(problem)
        groups, columns = rows_by_code(problem.codes, len(problem.classes)), np.flatnonzero(varying).tolist()

        def densities_of(column: int) -> list[Density]:
            values, levels = problem.x[:, column], problem.level_counts[column]
            return [
                self._density(
                    values.take(rows, mode="clip"),
                    levels,
                    arguments,
                    f"{problem.names[column]!r} in class {level!r}",
                )
                for level, rows in zip(problem.classes, groups, strict=True)
            ]

        densities = in_threads(densities_of, columns, worthwhile=len(problem.y) > _ROWS_FOR_THREADS)
        notes = announce([constant_note(problem, varying)])
        return NaiveBayesFit(problem.classes, priors, dict(zip(columns, densities, strict=True)), notes)

    def _density(self, values: Floats, levels: int, arguments: Arguments, place: str) -> Density:
        if np.isnan(low := values.min(initial=np.inf)):
            values = values[~np.isnan(values)]
            low = values.min(initial=np.inf)
        if len(values) < (needed := 1 if levels else 2):
            raise DataError(
                f"{place} has {pluralize(len(values), 'value')}, but its distribution needs at least {needed}. "
                "Drop the column, or drop or pool the class."
            )
        if levels:
            return Categorical.of(values, levels, setting(arguments, "Laplace", 0))
        high = values.max()
        is_constant = high - low <= _FINEST_SPREAD * max(-low, high)
        if setting(arguments, "usekernel", True):
            values = np.full_like(values, low) if is_constant else values
            return Kernel.of(values, setting(arguments, "smoothness", 1), interpolates=self.interpolates)
        if is_constant:
            raise DataError(
                f"{place} is always {low:g}, so it has no normal density. Make it a factor, or use usekernel=True."
            )
        return Normal.of(values)


class NaiveBayesNaivebayes(NaiveBayesKlar):
    name = "naivebayes"
    interpolates = True
