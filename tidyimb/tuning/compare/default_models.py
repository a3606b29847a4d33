"""The models on which strategies are compared unless the user names others, in Python and in the command."""

from typing import Any

from tidyimb.models.boosting.spec import boost_tree
from tidyimb.models.linear.spec import logistic_reg, multinom_reg
from tidyimb.models.trees.forest_spec import rand_forest

DEFAULT_MODELS = ("logistic", "boosting")


def known_models(classes: int) -> dict[str, tuple[Any, dict[str, Any]]]:
    """Each model's function and its arguments, by the name that the command knows."""
    return {
        # Only enough of a penalty to survive separation and collinear columns.
        "logistic": (
            logistic_reg if classes == 2 else multinom_reg,
            {"engine": "glmnet", "penalty": 0.0001, "mixture": 0},
        ),
        "boosting": (boost_tree, {"trees": 100, "tree_depth": 3, "learn_rate": 0.1}),
        "forest": (rand_forest, {"trees": 200}),
    }
