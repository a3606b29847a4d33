"""The parameters of steps, samplers and tailors, with dials' ranges.

On a log scale, `range` holds exponents. `trans=None` reads it as the values themselves.
"""

from collections.abc import Iterable

from tidyimb.core.checks import public
from tidyimb.dials.constructors import Ends, Transform, qualitative, quantitative
from tidyimb.dials.parameter import Parameter


@public
def over_ratio(range: Ends = (0.8, 1.2), trans: Transform | None = None) -> Parameter:
    """The size to which small classes grow, over that of the largest.

    It gives values for `over_ratio` in :meth:`Recipe.step_smote`, :meth:`Recipe.step_upsample` and the other steps
    that add rows.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.over_ratio((0.5, 1)), levels=3)["over_ratio"].to_list()
    [0.5, 0.75, 1.0]
    """
    return quantitative("over_ratio", "Over-Sampling Ratio", range, trans)


@public
def under_ratio(range: Ends = (0.8, 1.2), trans: Transform | None = None) -> Parameter:
    """The size to which large classes shrink, over that of the smallest.

    It gives values for `under_ratio` in :meth:`Recipe.step_downsample`, :meth:`Recipe.step_nearmiss` and
    :meth:`Recipe.step_instance_hardness`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.under_ratio((1, 3)), levels=3)["under_ratio"].to_list()
    [1.0, 2.0, 3.0]
    """
    return quantitative("under_ratio", "Under-Sampling Ratio", range, trans)


@public
def all_neighbors(values: Iterable[bool] = (True, False)) -> Parameter:
    """Whether Borderline-SMOTE also grows towards rows of other classes.

    It gives values for `all_neighbors` in :meth:`Recipe.step_bsmote`.

    Args:
        values: The choices to try.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.all_neighbors())["all_neighbors"].to_list()
    [True, False]
    """
    return qualitative("all_neighbors", "All Neighbors", values)


@public
def num_clusters(range: Ends = (1, 10), trans: Transform | None = None) -> Parameter:
    """The number of clusters, as in `step_kmeans_smote`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.num_clusters((2, 10)), levels=3)["num_clusters"].to_list()
    [2, 6, 10]
    """
    return quantitative("num_clusters", "# Clusters", range, trans, whole=True)


@public
def num_comp(range: Ends = (1, None), trans: Transform | None = None) -> Parameter:
    """The number of principal components. `finalize` sets the upper end to the number of columns.

    It gives values for `num_comp` in :meth:`Recipe.step_pca`.

    Args:
        range: The lowest and highest values to try. An end that is None waits for :func:`finalize`.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.num_comp((1, 5)), levels=3)["num_comp"].to_list()
    [1, 3, 5]
    """
    return quantitative("num_comp", "# Components", range, trans, whole=True)


@public
def deg_free(range: Ends = (1, 5), trans: Transform | None = None) -> Parameter:
    """The number of columns in a spline.

    It gives values for `deg_free` in :meth:`Recipe.step_ns`, :meth:`Recipe.step_bs` and
    :meth:`Recipe.step_spline_natural`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.deg_free(), levels=3)["deg_free"].to_list()
    [1, 3, 5]
    """
    return quantitative("deg_free", "Degrees of Freedom", range, trans, whole=True)


@public
def spline_degree(range: Ends = (1, 10), trans: Transform | None = None) -> Parameter:
    """:func:`deg_free` with a wider range.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.spline_degree((2, 10)), levels=3)["spline_degree"].to_list()
    [2, 6, 10]
    """
    return quantitative("spline_degree", "Spline Degrees of Freedom", range, trans, whole=True)


@public
def threshold(range: Ends = (0, 1), trans: Transform | None = None) -> Parameter:
    """A cut-off between 0 and 1: on a probability, a correlation, a level's share or the variance kept.

    It gives values for `threshold` in :meth:`Tailor.adjust_probability_threshold`, :meth:`Recipe.step_corr`,
    :meth:`Recipe.step_other` and :meth:`Recipe.step_pca`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.threshold((0, 0.5)), levels=3)["threshold"].to_list()
    [0.0, 0.25, 0.5]
    """
    return quantitative("threshold", "Threshold", range, trans)


@public
def freq_cut(range: Ends = (5, 25), trans: Transform | None = None) -> Parameter:
    """`step_nzv`'s limit on the count of the commonest value over that of the next.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.freq_cut(), levels=3)["freq_cut"].to_list()
    [5.0, 15.0, 25.0]
    """
    return quantitative("freq_cut", "Frequency Distribution Ratio", range, trans)


@public
def unique_cut(range: Ends = (0, 100), trans: Transform | None = None) -> Parameter:
    """`step_nzv`'s limit on the percentage of distinct values.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.unique_cut(), levels=3)["unique_cut"].to_list()
    [0.0, 50.0, 100.0]
    """
    return quantitative("unique_cut", "% Unique Values", range, trans)


@public
def num_breaks(range: Ends = (2, 10), trans: Transform | None = None) -> Parameter:
    """The number of bins in `step_discretize`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.num_breaks(), levels=3)["num_breaks"].to_list()
    [2, 6, 10]
    """
    return quantitative("num_breaks", "Number of Cut Points", range, trans, whole=True)


@public
def min_unique(range: Ends = (5, 15), trans: Transform | None = None) -> Parameter:
    """How many distinct values `step_discretize` needs for each bin.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.min_unique(), levels=3)["min_unique"].to_list()
    [5, 10, 15]
    """
    return quantitative("min_unique", "Unique Value Threshold", range, trans, whole=True)


@public
def trim_amount(range: Ends = (0, 0.5), trans: Transform | None = None) -> Parameter:
    """The share of values that a trimmed mean drops at each end.

    It suits `trim` in :meth:`Recipe.step_impute_mean`. Pass it to a grid as `trim=trim_amount()`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.trim_amount(), levels=3)["trim_amount"].to_list()
    [0.0, 0.25, 0.5]
    """
    return quantitative("trim_amount", "Amount of Trimming", range, trans)


@public
def prop_terms(range: Ends = (0.05, 1), trans: Transform | None = None) -> Parameter:
    """The share of the predictors that `step_predictor_best` keeps.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.prop_terms((0.5, 1)), levels=3)["prop_terms"].to_list()
    [0.5, 0.75, 1.0]
    """
    return quantitative("prop_terms", "Proportion of Top Predictors", range, trans)


@public
def max_tokens(range: Ends = (0, 1000), trans: Transform | None = None) -> Parameter:
    """The most tokens that `step_tokenfilter` keeps.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.max_tokens((100, 500)), levels=3)["max_tokens"].to_list()
    [100, 300, 500]
    """
    return quantitative("max_tokens", "# Retained Tokens", range, trans, whole=True)


@public
def num_tokens(range: Ends = (1, 3), trans: Transform | None = None) -> Parameter:
    """The length of the longest runs in `step_ngram`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.num_tokens(), levels=3)["num_tokens"].to_list()
    [1, 2, 3]
    """
    return quantitative("num_tokens", "Number of tokens", range, trans, whole=True)
