"""How strongly one predictor is related to the outcome, under filtro's names. NaN is undefined."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats, Ints
from tidyimb.core.limits import check_size
from tidyimb.core.threads import thread_count

_BINS = 10  # for the information in a number
_TREES = 200
_SMALLEST_P = 1e-290
_ROUNDING = 1e-12


@attrs.frozen(eq=False)
class Target:
    """The outcome, in the rows that have one."""

    values: Floats  # amounts, or the codes of classes
    classes: int  # 0 for amounts
    cases: Floats  # how many each row stands for

    @cached_property
    def memberships(self) -> Floats:
        """The cases of each class in each row."""
        check_size(len(self.values), self.classes, "Is the outcome really a class?")
        found: Floats = (self.values == np.arange(self.classes)[:, None]) * self.cases
        return found

    def where_known(self, column: Floats) -> tuple[Floats, "Target"]:
        known = ~np.isnan(column)
        if known.all():
            return column, self
        return column[known], Target(self.values[known], self.classes, self.cases[known])


# Takes a matrix of predictors, either all numbers or all the codes of levels, with NaN for a missing value.
Scorer = Callable[[Floats, Target], Floats]
FTests = tuple[Floats, Floats, Floats]  # the statistics, with their two degrees of freedom


def scorer_for(score: str, is_nominal: bool, classes: int) -> Scorer | None:
    """None if the score is not defined for such a predictor and outcome."""
    has_classes = classes > 0
    if score in ("info_gain", "gain_ratio", "sym_uncert"):
        return _by_column(partial(_information, score, is_nominal))
    if score in ("cor_pearson", "cor_spearman"):
        pair = _pearson if score == "cor_pearson" else _spearman
        return None if is_nominal or classes > 2 else _by_column(pair)
    if is_nominal and has_classes:
        return _by_column(_chi_squared) if score in ("pval", "xtab_pval_chisq") else None
    if not is_nominal and not has_classes:
        return _correlation_p if score == "pval" else None
    if score == "roc_auc":
        return _by_column(_auc if has_classes else _auc_of_outcome)
    anova = _anova_by_class if has_classes else _anova_by_level
    if score == "aov_fstat":
        return lambda x, target: anova(x, target)[0]
    return None if score == "xtab_pval_chisq" else lambda x, target: f_evidence(*anova(x, target))


def _by_column(score: Callable[[Floats, Target], float]) -> Scorer:
    def of_each(x: Floats, target: Target) -> Floats:
        pairs = map(target.where_known, x.T)
        return np.array([score(a, b) if _varies(a) and _varies(b.values) else np.nan for a, b in pairs])

    return of_each


def _varies(values: Floats) -> bool:
    return bool((values != values[:1]).any())


def _anova_by_class(x: Floats, target: Target) -> FTests:
    missing = np.isnan(x)
    # Taking away one of its own values keeps a column's digits, and leaves a constant at exactly 0.
    shifted = x - x[missing.argmin(axis=0), np.arange(x.shape[1])]
    counts = target.memberships.sum(axis=1, keepdims=True)
    if missing.any():
        shifted[missing], counts = 0, target.memberships @ ~missing
    sums = target.memberships @ shifted
    return _f_test(np.broadcast_to(counts, sums.shape), sums, target.cases @ np.square(shifted, out=shifted))


def _anova_by_level(x: Floats, target: Target) -> FTests:
    tests = []
    for codes, known in map(target.where_known, x.T):
        levels, shifted = codes.astype(np.int64), known.values - known.values[:1]
        counts, sums = (
            np.bincount(levels, each, 1).astype(np.float64)[:, None]
            for each in (known.cases, known.cases * shifted)
        )
        tests.append(_f_test(counts, sums, np.array([known.cases @ shifted**2])))
    statistics, between, within = map(np.concatenate, zip(*tests, strict=True))
    return statistics, between, within


def _f_test(counts: Floats, sums: Floats, squares: Floats) -> FTests:
    """From the cases and the sum of each group in each column, and each column's sum of squares."""
    cases, groups = counts.sum(axis=0), np.count_nonzero(counts, axis=0)
    mean = sums.sum(axis=0) / cases
    between = np.nansum(counts * (sums / counts - mean) ** 2, axis=0)
    within = np.maximum(squares - cases * mean**2 - between, 0)
    statistics = np.where(
        (groups > 1) & (cases > groups), between / within * (cases - groups) / (groups - 1), np.nan
    )
    return statistics, groups - 1.0, cases - groups


def _correlation_p(x: Floats, target: Target) -> Floats:
    squared, free = np.minimum(_by_column(_pearson)(x, target) ** 2, 1), target.cases @ ~np.isnan(x) - 2
    return f_evidence(free * squared / (1 - squared), np.ones(len(free)), free)


def f_evidence(statistics: Floats, between: Floats, within: Floats) -> Floats:
    """-log10 of an F test's p value. With many rows p underflows, and a continued fraction's first term serves."""
    from scipy.special import betaln, fdtrc

    p, a, b = fdtrc(between, within, statistics), within / 2, between / 2
    x = within / (within + between * statistics)
    far = a * np.log(x) + b * np.log1p(-x) - np.log(a * (1 - (a + b) * x / (a + 1))) - betaln(a, b)
    return np.asarray(np.abs(np.where(p < _SMALLEST_P, far, np.log(p))) / np.log(10))


def chi_squared_evidence(statistic: float, free: float) -> float:
    """As `f_evidence`."""
    from scipy.special import chdtrc, gammaln

    p, a, x = chdtrc(free, statistic), free / 2, statistic / 2
    log_p = np.log(p) if p >= _SMALLEST_P else a * np.log(x) - x - gammaln(a) - np.log(x + 1 - a)
    return float(abs(log_p) / np.log(10))


def _table(rows: Floats | Ints, columns: Floats | Ints, cases: Floats) -> Floats:
    """The cases with each pair of codes, without the codes that have none."""
    height, width = int(rows.max()) + 1, int(columns.max()) + 1
    check_size(height, width, "If a predictor is an identifier, leave it out.")
    table = np.bincount((rows * width + columns).astype(np.int64), cases, height * width).reshape(
        height, width
    )
    return np.asarray(table[table.any(axis=1)][:, table.any(axis=0)], np.float64)


def _chi_squared(codes: Floats, target: Target) -> float:
    table = _table(codes, target.values, target.cases)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    gaps = np.abs(table - expected)
    if table.shape == (2, 2):  # Yates' correction, as in R
        gaps = np.maximum(gaps - 0.5, 0)
    return chi_squared_evidence((gaps**2 / expected).sum(), (table.shape[0] - 1) * (table.shape[1] - 1))


def _auc(values: Floats, target: Target) -> float:
    """In whichever direction is better, and averaged over the pairs of classes."""
    table = _table(np.unique(values, return_inverse=True)[1], target.values, target.cases)
    check_size(table.shape[1], table.shape[1], "If a predictor is an identifier, leave it out.")
    shares = table / table.sum(axis=0)
    wins = ((shares.cumsum(axis=0) - shares / 2).T @ shares)[np.triu_indices(table.shape[1], 1)]
    return min(float(np.maximum(wins, 1 - wins).mean()), 1)


def _auc_of_outcome(codes: Floats, target: Target) -> float:
    return _auc(target.values, Target(codes, int(codes.max()) + 1, target.cases))


def _pearson(values: Floats, target: Target) -> float:
    shares = target.cases / target.cases.sum()
    x, y = values - shares @ values, target.values - shares @ target.values
    return float(shares @ (x * y) / np.sqrt(shares @ x**2) / np.sqrt(shares @ y**2))


def _spearman(values: Floats, target: Target) -> float:
    ranked = attrs.evolve(target, values=_rank_shares(target.values, target.cases))
    return _pearson(_rank_shares(values, target.cases), ranked)


def _rank_shares(values: Floats, cases: Floats) -> Floats:
    """The share of cases below each value, with half of those that tie with it."""
    positions = np.unique(values, return_inverse=True)[1]
    tied = np.bincount(positions, cases) / cases.sum()
    return np.asarray((tied.cumsum() - tied / 2)[positions])


def _information(score: str, is_nominal: bool, values: Floats, target: Target) -> float:
    rows = values if is_nominal else _binned(values, target.cases)
    table = _table(
        rows, target.values if target.classes else _binned(target.values, target.cases), target.cases
    )
    own, outcome, joint = (_entropy(each) for each in (table.sum(axis=1), table.sum(axis=0), table))
    gain = np.float64(max(own + outcome - joint, 0))
    return float(gain / {"info_gain": 1, "gain_ratio": own, "sym_uncert": (own + outcome) / 2}[score])


def _binned(values: Floats, cases: Floats) -> Ints:
    """In tenths of the cases. A column with no more values than that keeps them all, or a rare flag would vanish."""
    distinct, positions = np.unique(values, return_inverse=True)
    if len(distinct) <= _BINS:
        return positions
    return (_rank_shares(values, cases) * _BINS + _ROUNDING).astype(np.int64)


def _entropy(counts: Floats) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))


def forest_importance(columns: Sequence[Floats], target: Target) -> Floats:
    """Each predictor's share of the fall in impurity. The seed is fixed, so a recipe always selects alike."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    kind = RandomForestClassifier if target.classes else RandomForestRegressor
    forest = kind(_TREES, max_features="sqrt", min_samples_leaf=5, n_jobs=thread_count(), random_state=0)
    # Ranks, since the forest rounds to 32 bits.
    ranks = np.column_stack([pl.Series(each, nan_to_null=True).rank("dense").to_numpy() for each in columns])
    rows = np.repeat(np.arange(len(ranks)), target.cases.astype(np.int64))
    return np.asarray(forest.fit(ranks[rows], target.values[rows]).feature_importances_)
