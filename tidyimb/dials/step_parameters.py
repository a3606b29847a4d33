"""The parameters of steps, samplers and tailors, with dials' ranges.

On a log scale, `range` holds exponents. `trans=None` reads it as the values themselves.
"""

from collections.abc import Iterable

from tidyimb.core.checks import public
from tidyimb.dials.constructors import Ends, Transform, qualitative, quantitative
from tidyimb.dials.parameter import Parameter


@public
def over_ratio(range: Ends = (0.8, 1.2), trans: Transform | None = None) -> Parameter:
    """The size to which small classes grow, over that of the largest."""
    return quantitative("over_ratio", "Over-Sampling Ratio", range, trans)


@public
def under_ratio(range: Ends = (0.8, 1.2), trans: Transform | None = None) -> Parameter:
    """The size to which large classes shrink, over that of the smallest."""
    return quantitative("under_ratio", "Under-Sampling Ratio", range, trans)


@public
def all_neighbors(values: Iterable[bool] = (True, False)) -> Parameter:
    """Whether Borderline-SMOTE also grows towards rows of other classes."""
    return qualitative("all_neighbors", "All Neighbors", values)


@public
def num_clusters(range: Ends = (1, 10), trans: Transform | None = None) -> Parameter:
    """The number of clusters, as in `step_kmeans_smote`."""
    return quantitative("num_clusters", "# Clusters", range, trans, whole=True)


@public
def num_comp(range: Ends = (1, None), trans: Transform | None = None) -> Parameter:
    """The number of principal components. `finalize` sets the upper end to the number of columns."""
    return quantitative("num_comp", "# Components", range, trans, whole=True)


@public
def deg_free(range: Ends = (1, 5), trans: Transform | None = None) -> Parameter:
    """The number of columns in a spline."""
    return quantitative("deg_free", "Degrees of Freedom", range, trans, whole=True)


@public
def spline_degree(range: Ends = (1, 10), trans: Transform | None = None) -> Parameter:
    """:func:`deg_free` with a wider range."""
    return quantitative("spline_degree", "Spline Degrees of Freedom", range, trans, whole=True)


@public
def threshold(range: Ends = (0, 1), trans: Transform | None = None) -> Parameter:
    """A cut-off between 0 and 1: on a probability, a correlation, a level's share or the variance kept."""
    return quantitative("threshold", "Threshold", range, trans)


@public
def freq_cut(range: Ends = (5, 25), trans: Transform | None = None) -> Parameter:
    """`step_nzv`'s limit on the count of the commonest value over that of the next."""
    return quantitative("freq_cut", "Frequency Distribution Ratio", range, trans)


@public
def unique_cut(range: Ends = (0, 100), trans: Transform | None = None) -> Parameter:
    """`step_nzv`'s limit on the percentage of distinct values."""
    return quantitative("unique_cut", "% Unique Values", range, trans)


@public
def num_breaks(range: Ends = (2, 10), trans: Transform | None = None) -> Parameter:
    """The number of bins in `step_discretize`."""
    return quantitative("num_breaks", "Number of Cut Points", range, trans, whole=True)


@public
def min_unique(range: Ends = (5, 15), trans: Transform | None = None) -> Parameter:
    """How many distinct values `step_discretize` needs for each bin."""
    return quantitative("min_unique", "Unique Value Threshold", range, trans, whole=True)


@public
def trim_amount(range: Ends = (0, 0.5), trans: Transform | None = None) -> Parameter:
    """The share of values that a trimmed mean drops at each end."""
    return quantitative("trim_amount", "Amount of Trimming", range, trans)


@public
def prop_terms(range: Ends = (0.05, 1), trans: Transform | None = None) -> Parameter:
    """The share of the predictors that `step_predictor_best` keeps."""
    return quantitative("prop_terms", "Proportion of Top Predictors", range, trans)


@public
def max_tokens(range: Ends = (0, 1000), trans: Transform | None = None) -> Parameter:
    """The most tokens that `step_tokenfilter` keeps."""
    return quantitative("max_tokens", "# Retained Tokens", range, trans, whole=True)


@public
def num_tokens(range: Ends = (1, 3), trans: Transform | None = None) -> Parameter:
    """The length of the longest runs in `step_ngram`."""
    return quantitative("num_tokens", "Number of tokens", range, trans, whole=True)
