"""R's step() and MASS's stepAIC()."""

from tidyimb.core.checks import OneOf
from tidyimb.core.errors import DataError, without_warnings
from tidyimb.formula import Formula
from tidyimb.port.runtime.models.linear_models import LinearFit

_Term = tuple[str, ...]


def step_aic(
    fit: LinearFit,
    direction: str = "backward",
    lower: LinearFit | str | None = None,
    upper: LinearFit | str | None = None,
    k: float = 2,
) -> LinearFit:
    """Drop or add one term at a time, for as long as that lowers the AIC.

    Args:
        fit: The model to start from.
        direction: "backward", "forward" or "both".
        lower: A fit or a formula with the terms that must stay.
        upper: One with the terms that may be added. By default, those of `fit`.
        k: The penalty for each coefficient.
    """
    OneOf("backward", "forward", "both").check("direction", direction)
    terms = _terms(fit, fit)
    fixed, offered = _terms(lower or "~ 1", fit), _terms(upper or fit, fit)
    while True:
        smaller = [
            [other for other in terms if other != term]
            for term in terms
            if direction != "forward" and not _is_among(term, fixed) and not _is_inside(term, terms)
        ]
        absent = [term for term in offered if direction != "backward" and not _is_among(term, terms)]
        larger = [[*terms, term] for term in absent if not any(_is_inside(each, [term]) for each in absent)]
        fits = [(_refitted(fit, each), each) for each in smaller + larger]
        # A term that adds nothing to the others goes first, whatever the AIC.
        idle = [each for each in fits[: len(smaller)] if each[0]._residual_df == fit._residual_df]
        best = idle[-1] if idle else min([(fit, terms), *fits], key=lambda each: _criterion(each[0], k))
        if best[0] is fit:
            return fit
        fit, terms = best


def _terms(source: LinearFit | str, fit: LinearFit) -> list[_Term]:
    formula = source.formula if isinstance(source, LinearFit) else Formula.parse(source)
    return [tuple(map(str, term)) for term in formula.terms(fit.data.columns).terms]


def _is_among(term: _Term, terms: list[_Term]) -> bool:
    return any(set(term) == set(other) for other in terms)


def _is_inside(term: _Term, terms: list[_Term]) -> bool:
    return any(set(term) < set(other) for other in terms)


def _refitted(fit: LinearFit, terms: list[_Term]) -> LinearFit:
    intercept = "1" if fit.formula.terms(fit.data.columns).intercept else "0"
    formula = f"{fit.formula.left} ~ {' + '.join([intercept, *map(':'.join, terms)])}"
    with without_warnings():  # the first fit has given them
        again = LinearFit.of(
            formula, fit.data, fit.family, None if fit.weights is None else fit.weights.tolist()
        )
    if again._used.sum() != fit._used.sum():
        raise DataError("These models would use different rows. Remove the missing values first.")
    return again


def _criterion(fit: LinearFit, k: float) -> float:
    """Up to a constant."""
    return float(fit.glance()["AIC"].item() - (k - 2) * fit._residual_df)
