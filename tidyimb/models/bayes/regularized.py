"""The "klaR" engine of regularised discriminant analysis (Friedman, 1989)."""

import numpy as np

from tidyimb.core.errors import ArgumentError, DataError
from tidyimb.core.threads import one_blas_thread
from tidyimb.models.bayes.discriminant import Discriminant, QuadraticDiscriminantFit, Scatter
from tidyimb.models.bayes.priors import class_priors, constant_note
from tidyimb.models.coefficients import warn_and_keep
from tidyimb.models.engine import Arguments, Problem
from tidyimb.models.problem_checks import require_moderate_values, varying_columns

_SINGULAR = 1e-13  # the least eigenvalue of a correlation matrix


class RegularizedDiscriminant(Discriminant):
    name = "klaR"
    arguments = ("prior",)

    def check(self, arguments: Arguments) -> None:
        for name in ("frac_common_cov", "frac_identity"):
            if arguments[name] is None:
                raise ArgumentError(
                    f"`{name}` needs a number from 0 to 1. To try several, use {name}=tune()."
                )

    @one_blas_thread()
    def fit(self, problem: Problem, arguments: Arguments) -> QuadraticDiscriminantFit:
        self.check(arguments)
        require_moderate_values(problem)
        common, identity = arguments["frac_common_cov"], arguments["frac_identity"]
        priors, varying = class_priors(problem, arguments), varying_columns(problem)
        kept = varying | (identity > 0)  # shrinking gives a constant column a variance
        scatters = problem.shared(Scatter.by_class)
        counts = np.array([scatter.count for scatter in scatters])
        if counts.min() < 2:
            raise DataError(f"Class {problem.classes[counts.argmin()]!r} has 1 row, so it has no covariance.")
        own = np.array([each.root[:, kept].T @ each.root[:, kept] / (each.count - 1) for each in scatters])
        shares = (counts - 1) / (counts - 1).sum()
        pooled, width = np.tensordot(shares, own, 1), int(kept.sum())

        whiteners, offsets = np.zeros((len(priors), len(kept), width)), np.log(priors)
        for code, mixed in enumerate((1 - common) * own + common * pooled):
            covariance = (1 - identity) * mixed + identity * mixed.diagonal().mean() * np.eye(width)
            spreads = np.sqrt(covariance.diagonal())
            units = np.where(spreads > 0, spreads, 1)
            sizes, directions = np.linalg.eigh(covariance / np.outer(units, units))
            if sizes[0] < _SINGULAR:
                raise DataError(
                    f"Within class {problem.classes[code]!r}, some columns are constant or collinear. "
                    "Raise frac_identity or frac_common_cov."
                )
            whiteners[code, kept] = directions / np.sqrt(sizes) / spreads[:, None]
            offsets[code] -= np.log(sizes).sum() / 2 + np.log(spreads).sum()
        return QuadraticDiscriminantFit(
            classes=problem.classes,
            priors=priors,
            means=np.array([scatter.mean for scatter in scatters]),
            offsets=offsets,
            whiteners=whiteners,
            notes=warn_and_keep([constant_note(problem, kept)]),
        )
