"""The parameters of models, with dials' ranges and scales.

On a log scale, `range` holds exponents. `trans=None` reads it as the values themselves.
"""

from collections.abc import Iterable

from tidyimb.core.checks import public
from tidyimb.dials.constructors import LOG2, LOG10, Ends, Transform, qualitative, quantitative
from tidyimb.dials.parameter import Parameter

WEIGHT_FUNCS = (
    "rectangular",
    "triangular",
    "epanechnikov",
    "biweight",
    "triweight",
    "cos",
    "inv",
    "gaussian",
    "rank",
)
ACTIVATIONS = (
    "elu",
    "gelu",
    "leaky_relu",
    "linear",
    "log_sigmoid",
    "relu",
    "selu",
    "sigmoid",
    "silu",
    "softplus",
    "softsign",
    "tanh",
    "tanhshrink",
)


@public
def penalty(range: Ends = (-10, 0), trans: Transform | None = LOG10) -> Parameter:
    """The strength of a model's regularisation."""
    return quantitative("penalty", "Amount of Regularization", range, trans)


@public
def mixture(range: Ends = (0, 1), trans: Transform | None = None) -> Parameter:
    """The lasso's share of the penalty: 0 is ridge, and 1 is the lasso."""
    return quantitative("mixture", "Proportion of Lasso Penalty", range, trans)


@public
def penalty_L1(range: Ends = (-10, 1), trans: Transform | None = LOG10) -> Parameter:
    """The penalty on absolute values, which is xgboost's `alpha` and LightGBM's `lambda_l1`."""
    return quantitative("penalty_L1", "Amount of L1 Regularization", range, trans)


@public
def penalty_L2(range: Ends = (-10, 1), trans: Transform | None = LOG10) -> Parameter:
    """The penalty on squares, which is xgboost's `lambda_` and LightGBM's `lambda_l2`."""
    return quantitative("penalty_L2", "Amount of L2 Regularization", range, trans)


@public
def mtry(range: Ends = (1, None), trans: Transform | None = None) -> Parameter:
    """How many predictors each split may choose from. `finalize` sets the upper end to the number of columns."""
    return quantitative("mtry", "# Randomly Selected Predictors", range, trans, whole=True)


@public
def mtry_prop(range: Ends = (0.1, 1), trans: Transform | None = None) -> Parameter:
    """`mtry` as a share of the predictors, for `boost_tree` with `counts=False`."""
    return quantitative("mtry_prop", "Proportion Randomly Selected Predictors", range, trans)


@public
def trees(range: Ends = (1, 2000), trans: Transform | None = None) -> Parameter:
    """The number of trees in a forest, or of boosting rounds."""
    return quantitative("trees", "# Trees", range, trans, whole=True)


@public
def min_n(range: Ends = (2, 40), trans: Transform | None = None) -> Parameter:
    """The fewest rows that a node needs in order to be split."""
    return quantitative("min_n", "Minimal Node Size", range, trans, whole=True)


@public
def tree_depth(range: Ends = (1, 15), trans: Transform | None = None) -> Parameter:
    """The greatest depth of a tree."""
    return quantitative("tree_depth", "Tree Depth", range, trans, whole=True)


@public
def num_leaves(range: Ends = (5, 100), trans: Transform | None = None) -> Parameter:
    """The most leaves in a tree, for `set_engine("lightgbm", num_leaves=tune())`.

    Args:
        range: The fewest and the most to try.
        trans: The scale of `range` and of the search. By default the numbers are as they stand.

    >>> ti.grid_regular(ti.num_leaves((4, 32)), levels=3)["num_leaves"].to_list()
    [4, 18, 32]
    """
    return quantitative("num_leaves", "Number of Leaves", range, trans, whole=True)


@public
def cost_complexity(range: Ends = (-10, -1), trans: Transform | None = LOG10) -> Parameter:
    """The gain that a split must bring to survive pruning."""
    return quantitative("cost_complexity", "Cost-Complexity Parameter", range, trans)


@public
def learn_rate(range: Ends = (-10, -1), trans: Transform | None = LOG10) -> Parameter:
    """The size of each step of boosting or of gradient descent."""
    return quantitative("learn_rate", "Learning Rate", range, trans)


@public
def loss_reduction(range: Ends = (-10, 1.5), trans: Transform | None = LOG10) -> Parameter:
    """The fall in loss that a boosted tree's split must bring."""
    return quantitative("loss_reduction", "Minimum Loss Reduction", range, trans)


@public
def sample_size(range: Ends = (None, None), trans: Transform | None = None) -> Parameter:
    """A number of rows to sample. `finalize` sets the ends to a tenth and a half of the rows.

    `boost_tree(sample_size=)` is a share, so it takes :func:`sample_prop`.
    """
    return quantitative("sample_size", "# Observations Sampled", range, trans, whole=True, counts="rows")


@public
def sample_prop(range: Ends = (0.1, 1), trans: Transform | None = None) -> Parameter:
    """The share of rows that each tree sees."""
    return quantitative("sample_size", "Proportion Observations Sampled", range, trans)


@public
def stop_iter(range: Ends = (3, 20), trans: Transform | None = None) -> Parameter:
    """How many rounds without improvement end the training."""
    return quantitative("stop_iter", "# Iterations Before Stopping", range, trans, whole=True)


@public
def scale_pos_weight(range: Ends = (0.8, 1.2), trans: Transform | None = None) -> Parameter:
    """A booster's weight for events. For a rare event, widen the range towards the ratio of the classes."""
    return quantitative("scale_pos_weight", "Balance of Events and Non-Events", range, trans)


@public
def class_weights(range: Ends = (1, 10), trans: Transform | None = None) -> Parameter:
    """The weight of one class, where the others weigh 1."""
    return quantitative("class_weights", "Minority Class Weight", range, trans)


@public
def neighbors(range: Ends = (1, 10), trans: Transform | None = None) -> Parameter:
    """The number of neighbours, in a model, a sampler or an imputation."""
    return quantitative("neighbors", "# Nearest Neighbors", range, trans, whole=True)


@public
def weight_func(values: Iterable[str] = WEIGHT_FUNCS) -> Parameter:
    """The kernel that turns a neighbour's distance into its weight."""
    return qualitative("weight_func", "Distance Weighting Function", values)


@public
def dist_power(range: Ends = (1, 2), trans: Transform | None = None) -> Parameter:
    """The power of the Minkowski distance: 1 is Manhattan, and 2 is Euclidean."""
    return quantitative("dist_power", "Minkowski Distance Order", range, trans)


@public
def cost(range: Ends = (-10, 5), trans: Transform | None = LOG2) -> Parameter:
    """What a support vector machine pays for a row on the wrong side of its margin."""
    return quantitative("cost", "Cost", range, trans)


@public
def rbf_sigma(range: Ends = (-10, 0), trans: Transform | None = LOG10) -> Parameter:
    """The inverse width of the radial kernel."""
    return quantitative("rbf_sigma", "Radial Basis Function sigma", range, trans)


@public
def degree(range: Ends = (1, 3), trans: Transform | None = None) -> Parameter:
    """A degree that may be fractional. tidyimb's polynomials need :func:`degree_int`."""
    return quantitative("degree", "Polynomial Degree", range, trans)


@public
def degree_int(range: Ends = (1, 3), trans: Transform | None = None) -> Parameter:
    """The degree of `step_poly` or of a polynomial kernel."""
    return quantitative("degree_int", "Polynomial Degree", range, trans, whole=True)


@public
def scale_factor(range: Ends = (-10, -1), trans: Transform | None = LOG10) -> Parameter:
    """The factor on the inner product in a polynomial kernel."""
    return quantitative("scale_factor", "Scale Factor", range, trans)


@public
def kernel_offset(range: Ends = (0, 2), trans: Transform | None = None) -> Parameter:
    """The constant in a polynomial kernel."""
    return quantitative("kernel_offset", "Offset", range, trans)


@public
def svm_margin(range: Ends = (0, 0.2), trans: Transform | None = None) -> Parameter:
    """The size of error that support vector regression ignores."""
    return quantitative("margin", "Insensitivity Margin", range, trans)


@public
def hidden_units(range: Ends = (1, 10), trans: Transform | None = None) -> Parameter:
    """The width of a network's hidden layer."""
    return quantitative("hidden_units", "# Hidden Units", range, trans, whole=True)


@public
def dropout(range: Ends = (0, 1), trans: Transform | None = None) -> Parameter:
    """The share of hidden units that each training step leaves out. The upper end is excluded."""
    return quantitative("dropout", "Dropout Rate", range, trans, inclusive=(True, False))


@public
def epochs(range: Ends = (10, 1000), trans: Transform | None = None) -> Parameter:
    """The number of passes over the training rows."""
    return quantitative("epochs", "# Epochs", range, trans, whole=True)


@public
def activation(values: Iterable[str] = ACTIVATIONS) -> Parameter:
    """The function that a network's hidden units apply."""
    return qualitative("activation", "Activation Function", values)


@public
def batch_size(range: Ends = (2, 7), trans: Transform | None = LOG2) -> Parameter:
    """The number of rows in each step of a network's training."""
    return quantitative("batch_size", "Batch Size", range, trans, whole=True)


@public
def Laplace(range: Ends = (0, 3), trans: Transform | None = None) -> Parameter:
    """The count that naive Bayes adds to each level of a nominal predictor."""
    return quantitative("Laplace", "Laplace Correction", range, trans)


@public
def smoothness(range: Ends = (0.5, 1.5), trans: Transform | None = None) -> Parameter:
    """The factor on the bandwidth of naive Bayes' densities."""
    return quantitative("smoothness", "Kernel Smoothness", range, trans)


@public
def frac_common_cov(range: Ends = (0, 1), trans: Transform | None = None) -> Parameter:
    """How far `discrim_regularized` moves each class's covariance to the pooled one."""
    return quantitative("frac_common_cov", "Fraction of the Common Covariance Matrix", range, trans)


@public
def frac_identity(range: Ends = (0, 1), trans: Transform | None = None) -> Parameter:
    """How far `discrim_regularized` moves each covariance to one variance for all columns."""
    return quantitative("frac_identity", "Fraction of the Identity Matrix", range, trans)
