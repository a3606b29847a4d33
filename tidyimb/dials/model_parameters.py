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
    """The strength of a model's regularisation.

    It gives values for `penalty` in :func:`logistic_reg` and other penalised models.

    Args:
        range: The lowest and highest values to try, as exponents of 10 unless `trans` is changed.
        trans: The scale of `range` and of the search. With None, `range` holds the values themselves.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.penalty((-3, -1)), levels=3)["penalty"].to_list()
    [0.001, 0.01, 0.1]
    """
    return quantitative("penalty", "Amount of Regularization", range, trans)


@public
def mixture(range: Ends = (0, 1), trans: Transform | None = None) -> Parameter:
    """The lasso's share of the penalty: 0 is ridge, and 1 is the lasso.

    It gives values for `mixture` in :func:`logistic_reg` and other penalised models.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.mixture(), levels=3)["mixture"].to_list()
    [0.0, 0.5, 1.0]
    """
    return quantitative("mixture", "Proportion of Lasso Penalty", range, trans)


@public
def penalty_L1(range: Ends = (-10, 1), trans: Transform | None = LOG10) -> Parameter:
    """The penalty on absolute values, which is xgboost's `alpha` and LightGBM's `lambda_l1`.

    Args:
        range: The lowest and highest values to try, as exponents of 10 unless `trans` is changed.
        trans: The scale of `range` and of the search. With None, `range` holds the values themselves.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.penalty_L1((-3, -1)), levels=3)["penalty_L1"].to_list()
    [0.001, 0.01, 0.1]
    """
    return quantitative("penalty_L1", "Amount of L1 Regularization", range, trans)


@public
def penalty_L2(range: Ends = (-10, 1), trans: Transform | None = LOG10) -> Parameter:
    """The penalty on squares, which is xgboost's `lambda_` and LightGBM's `lambda_l2`.

    Args:
        range: The lowest and highest values to try, as exponents of 10 unless `trans` is changed.
        trans: The scale of `range` and of the search. With None, `range` holds the values themselves.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.penalty_L2((-3, -1)), levels=3)["penalty_L2"].to_list()
    [0.001, 0.01, 0.1]
    """
    return quantitative("penalty_L2", "Amount of L2 Regularization", range, trans)


@public
def mtry(range: Ends = (1, None), trans: Transform | None = None) -> Parameter:
    """How many predictors each split may choose from. `finalize` sets the upper end to the number of columns.

    It gives values for `mtry` in :func:`rand_forest` and :func:`boost_tree`.

    Args:
        range: The lowest and highest values to try. An end that is None waits for :func:`finalize`.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.mtry((2, 10)), levels=3)["mtry"].to_list()
    [2, 6, 10]
    """
    return quantitative("mtry", "# Randomly Selected Predictors", range, trans, whole=True)


@public
def mtry_prop(range: Ends = (0.1, 1), trans: Transform | None = None) -> Parameter:
    """`mtry` as a share of the predictors, for `boost_tree` with `counts=False`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.mtry_prop((0.5, 1)), levels=3)["mtry_prop"].to_list()
    [0.5, 0.75, 1.0]
    """
    return quantitative("mtry_prop", "Proportion Randomly Selected Predictors", range, trans)


@public
def trees(range: Ends = (1, 2000), trans: Transform | None = None) -> Parameter:
    """The number of trees in a forest, or of boosting rounds.

    It gives values for `trees` in :func:`rand_forest` and :func:`boost_tree`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.trees((100, 500)), levels=3)["trees"].to_list()
    [100, 300, 500]
    """
    return quantitative("trees", "# Trees", range, trans, whole=True)


@public
def min_n(range: Ends = (2, 40), trans: Transform | None = None) -> Parameter:
    """The fewest rows that a node needs in order to be split.

    It gives values for `min_n` in :func:`decision_tree`, :func:`rand_forest` and :func:`boost_tree`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.min_n((2, 40)), levels=3)["min_n"].to_list()
    [2, 21, 40]
    """
    return quantitative("min_n", "Minimal Node Size", range, trans, whole=True)


@public
def tree_depth(range: Ends = (1, 15), trans: Transform | None = None) -> Parameter:
    """The greatest depth of a tree.

    It gives values for `tree_depth` in :func:`decision_tree` and :func:`boost_tree`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.tree_depth((2, 8)), levels=3)["tree_depth"].to_list()
    [2, 5, 8]
    """
    return quantitative("tree_depth", "Tree Depth", range, trans, whole=True)


@public
def num_leaves(range: Ends = (5, 100), trans: Transform | None = None) -> Parameter:
    """The most leaves in a tree, for `set_engine("lightgbm", num_leaves=tune())`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.num_leaves((4, 32)), levels=3)["num_leaves"].to_list()
    [4, 18, 32]
    """
    return quantitative("num_leaves", "Number of Leaves", range, trans, whole=True)


@public
def cost_complexity(range: Ends = (-10, -1), trans: Transform | None = LOG10) -> Parameter:
    """The gain that a split must bring to survive pruning.

    It gives values for `cost_complexity` in :func:`decision_tree`.

    Args:
        range: The lowest and highest values to try, as exponents of 10 unless `trans` is changed.
        trans: The scale of `range` and of the search. With None, `range` holds the values themselves.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.cost_complexity((-3, -1)), levels=3)["cost_complexity"].to_list()
    [0.001, 0.01, 0.1]
    """
    return quantitative("cost_complexity", "Cost-Complexity Parameter", range, trans)


@public
def learn_rate(range: Ends = (-10, -1), trans: Transform | None = LOG10) -> Parameter:
    """The size of each step of boosting or of gradient descent.

    It gives values for `learn_rate` in :func:`boost_tree` and :func:`mlp`.

    Args:
        range: The lowest and highest values to try, as exponents of 10 unless `trans` is changed.
        trans: The scale of `range` and of the search. With None, `range` holds the values themselves.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.learn_rate((-3, -1)), levels=3)["learn_rate"].to_list()
    [0.001, 0.01, 0.1]
    """
    return quantitative("learn_rate", "Learning Rate", range, trans)


@public
def loss_reduction(range: Ends = (-10, 1.5), trans: Transform | None = LOG10) -> Parameter:
    """The fall in loss that a boosted tree's split must bring.

    It gives values for `loss_reduction` in :func:`boost_tree`.

    Args:
        range: The lowest and highest values to try, as exponents of 10 unless `trans` is changed.
        trans: The scale of `range` and of the search. With None, `range` holds the values themselves.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.loss_reduction((-3, -1)), levels=3)["loss_reduction"].to_list()
    [0.001, 0.01, 0.1]
    """
    return quantitative("loss_reduction", "Minimum Loss Reduction", range, trans)


@public
def sample_size(range: Ends = (None, None), trans: Transform | None = None) -> Parameter:
    """A number of rows to sample. `finalize` sets the ends to a tenth and a half of the rows.

    `boost_tree(sample_size=)` is a share, so it takes :func:`sample_prop`.

    Args:
        range: The lowest and highest values to try. An end that is None waits for :func:`finalize`.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.sample_size((100, 500)), levels=3)["sample_size"].to_list()
    [100, 300, 500]
    """
    return quantitative("sample_size", "# Observations Sampled", range, trans, whole=True, counts="rows")


@public
def sample_prop(range: Ends = (0.1, 1), trans: Transform | None = None) -> Parameter:
    """The share of rows that each tree sees.

    It gives values for `sample_size` in :func:`boost_tree`, and has that id.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.sample_prop((0.5, 1)), levels=3)["sample_size"].to_list()
    [0.5, 0.75, 1.0]
    """
    return quantitative("sample_size", "Proportion Observations Sampled", range, trans)


@public
def stop_iter(range: Ends = (3, 20), trans: Transform | None = None) -> Parameter:
    """How many rounds without improvement end the training.

    It gives values for `stop_iter` in :func:`boost_tree`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.stop_iter((5, 15)), levels=3)["stop_iter"].to_list()
    [5, 10, 15]
    """
    return quantitative("stop_iter", "# Iterations Before Stopping", range, trans, whole=True)


@public
def scale_pos_weight(range: Ends = (0.8, 1.2), trans: Transform | None = None) -> Parameter:
    """A booster's weight for events. For a rare event, widen the range towards the ratio of the classes.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.scale_pos_weight((1, 9)), levels=3)["scale_pos_weight"].to_list()
    [1.0, 5.0, 9.0]
    """
    return quantitative("scale_pos_weight", "Balance of Events and Non-Events", range, trans)


@public
def class_weights(range: Ends = (1, 10), trans: Transform | None = None) -> Parameter:
    """The weight of one class, where the others weigh 1.

    It suits a weight that is marked for tuning, as in `add_case_weights({"Died": tune()})`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.class_weights((1, 9)), levels=3)["class_weights"].to_list()
    [1.0, 5.0, 9.0]
    """
    return quantitative("class_weights", "Minority Class Weight", range, trans)


@public
def neighbors(range: Ends = (1, 10), trans: Transform | None = None) -> Parameter:
    """The number of neighbours, in a model, a sampler or an imputation.

    It gives values for `neighbors` in :func:`nearest_neighbor`, :meth:`Recipe.step_smote` and
    :meth:`Recipe.step_impute_knn`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.neighbors((3, 7)), levels=3)["neighbors"].to_list()
    [3, 5, 7]
    """
    return quantitative("neighbors", "# Nearest Neighbors", range, trans, whole=True)


@public
def weight_func(values: Iterable[str] = WEIGHT_FUNCS) -> Parameter:
    """The kernel that turns a neighbour's distance into its weight.

    It gives values for `weight_func` in :func:`nearest_neighbor`.

    Args:
        values: The choices to try.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.weight_func(["rectangular", "gaussian"]))["weight_func"].to_list()
    ['rectangular', 'gaussian']
    """
    return qualitative("weight_func", "Distance Weighting Function", values)


@public
def dist_power(range: Ends = (1, 2), trans: Transform | None = None) -> Parameter:
    """The power of the Minkowski distance: 1 is Manhattan, and 2 is Euclidean.

    It gives values for `dist_power` in :func:`nearest_neighbor`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.dist_power(), levels=3)["dist_power"].to_list()
    [1.0, 1.5, 2.0]
    """
    return quantitative("dist_power", "Minkowski Distance Order", range, trans)


@public
def cost(range: Ends = (-10, 5), trans: Transform | None = LOG2) -> Parameter:
    """What a support vector machine pays for a row on the wrong side of its margin.

    It gives values for `cost` in :func:`svm_linear`, :func:`svm_poly` and :func:`svm_rbf`.

    Args:
        range: The lowest and highest values to try, as exponents of 2 unless `trans` is changed.
        trans: The scale of `range` and of the search. With None, `range` holds the values themselves.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.cost((-1, 1)), levels=3)["cost"].to_list()
    [0.5, 1.0, 2.0]
    """
    return quantitative("cost", "Cost", range, trans)


@public
def rbf_sigma(range: Ends = (-10, 0), trans: Transform | None = LOG10) -> Parameter:
    """The inverse width of the radial kernel.

    It gives values for `rbf_sigma` in :func:`svm_rbf`.

    Args:
        range: The lowest and highest values to try, as exponents of 10 unless `trans` is changed.
        trans: The scale of `range` and of the search. With None, `range` holds the values themselves.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.rbf_sigma((-3, -1)), levels=3)["rbf_sigma"].to_list()
    [0.001, 0.01, 0.1]
    """
    return quantitative("rbf_sigma", "Radial Basis Function sigma", range, trans)


@public
def degree(range: Ends = (1, 3), trans: Transform | None = None) -> Parameter:
    """A degree that may be fractional. tidyimb's polynomials need :func:`degree_int`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.degree(), levels=3)["degree"].to_list()
    [1.0, 2.0, 3.0]
    """
    return quantitative("degree", "Polynomial Degree", range, trans)


@public
def degree_int(range: Ends = (1, 3), trans: Transform | None = None) -> Parameter:
    """The degree of `step_poly` or of a polynomial kernel.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.degree_int(), levels=3)["degree_int"].to_list()
    [1, 2, 3]
    """
    return quantitative("degree_int", "Polynomial Degree", range, trans, whole=True)


@public
def scale_factor(range: Ends = (-10, -1), trans: Transform | None = LOG10) -> Parameter:
    """The factor on the inner product in a polynomial kernel.

    It gives values for `scale_factor` in :func:`svm_poly`.

    Args:
        range: The lowest and highest values to try, as exponents of 10 unless `trans` is changed.
        trans: The scale of `range` and of the search. With None, `range` holds the values themselves.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.scale_factor((-3, -1)), levels=3)["scale_factor"].to_list()
    [0.001, 0.01, 0.1]
    """
    return quantitative("scale_factor", "Scale Factor", range, trans)


@public
def kernel_offset(range: Ends = (0, 2), trans: Transform | None = None) -> Parameter:
    """The constant in a polynomial kernel.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.kernel_offset(), levels=3)["kernel_offset"].to_list()
    [0.0, 1.0, 2.0]
    """
    return quantitative("kernel_offset", "Offset", range, trans)


@public
def svm_margin(range: Ends = (0, 0.2), trans: Transform | None = None) -> Parameter:
    """The size of error that support vector regression ignores.

    It gives values for `margin` in :func:`svm_linear`, :func:`svm_poly` and :func:`svm_rbf`, and has that id.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.svm_margin((0, 0.2)), levels=3)["margin"].to_list()
    [0.0, 0.1, 0.2]
    """
    return quantitative("margin", "Insensitivity Margin", range, trans)


@public
def hidden_units(range: Ends = (1, 10), trans: Transform | None = None) -> Parameter:
    """The width of a network's hidden layer.

    It gives values for `hidden_units` in :func:`mlp`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.hidden_units((4, 16)), levels=3)["hidden_units"].to_list()
    [4, 10, 16]
    """
    return quantitative("hidden_units", "# Hidden Units", range, trans, whole=True)


@public
def dropout(range: Ends = (0, 1), trans: Transform | None = None) -> Parameter:
    """The share of hidden units that each training step leaves out. The upper end is excluded.

    It gives values for `dropout` in :func:`mlp`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.dropout((0, 0.5)), levels=3)["dropout"].round(2).to_list()
    [0.0, 0.25, 0.5]
    """
    return quantitative("dropout", "Dropout Rate", range, trans, inclusive=(True, False))


@public
def epochs(range: Ends = (10, 1000), trans: Transform | None = None) -> Parameter:
    """The number of passes over the training rows.

    It gives values for `epochs` in :func:`mlp`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.epochs((50, 150)), levels=3)["epochs"].to_list()
    [50, 100, 150]
    """
    return quantitative("epochs", "# Epochs", range, trans, whole=True)


@public
def activation(values: Iterable[str] = ACTIVATIONS) -> Parameter:
    """The function that a network's hidden units apply.

    It gives values for `activation` in :func:`mlp`.

    Args:
        values: The choices to try.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.activation(["relu", "tanh"]))["activation"].to_list()
    ['relu', 'tanh']
    """
    return qualitative("activation", "Activation Function", values)


@public
def batch_size(range: Ends = (2, 7), trans: Transform | None = LOG2) -> Parameter:
    """The number of rows in each step of a network's training.

    Args:
        range: The lowest and highest values to try, as exponents of 2 unless `trans` is changed.
        trans: The scale of `range` and of the search. With None, `range` holds the values themselves.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.batch_size((4, 6)), levels=3)["batch_size"].to_list()
    [16, 32, 64]
    """
    return quantitative("batch_size", "Batch Size", range, trans, whole=True)


@public
def Laplace(range: Ends = (0, 3), trans: Transform | None = None) -> Parameter:
    """The count that naive Bayes adds to each level of a nominal predictor.

    It gives values for `Laplace` in :func:`naive_Bayes`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.Laplace(), levels=3)["Laplace"].to_list()
    [0.0, 1.5, 3.0]
    """
    return quantitative("Laplace", "Laplace Correction", range, trans)


@public
def smoothness(range: Ends = (0.5, 1.5), trans: Transform | None = None) -> Parameter:
    """The factor on the bandwidth of naive Bayes' densities.

    It gives values for `smoothness` in :func:`naive_Bayes`.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.smoothness(), levels=3)["smoothness"].to_list()
    [0.5, 1.0, 1.5]
    """
    return quantitative("smoothness", "Kernel Smoothness", range, trans)


@public
def frac_common_cov(range: Ends = (0, 1), trans: Transform | None = None) -> Parameter:
    """How far `discrim_regularized` moves each class's covariance to the pooled one.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.frac_common_cov(), levels=3)["frac_common_cov"].to_list()
    [0.0, 0.5, 1.0]
    """
    return quantitative("frac_common_cov", "Fraction of the Common Covariance Matrix", range, trans)


@public
def frac_identity(range: Ends = (0, 1), trans: Transform | None = None) -> Parameter:
    """How far `discrim_regularized` moves each covariance to one variance for all columns.

    Args:
        range: The lowest and highest values to try.
        trans: With :func:`transform_log10` or :func:`transform_log2`, `range` holds exponents and the search is on
            that scale.

    Returns:
        A :class:`Parameter`, for a grid such as :func:`grid_regular` or for :meth:`ParameterSet.update`.

    >>> ti.grid_regular(ti.frac_identity(), levels=3)["frac_identity"].to_list()
    [0.0, 0.5, 1.0]
    """
    return quantitative("frac_identity", "Fraction of the Identity Matrix", range, trans)
