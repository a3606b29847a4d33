"""xgboost's models in its own stable format."""

import re
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from tidyimb.core.arrays import Ints
from tidyimb.persist import ubjson
from tidyimb.persist.errors import require
from tidyimb.persist.limits import MAX_BOOSTER_DEPTH, check_limit

if TYPE_CHECKING:
    from xgboost import Booster

_OBJECTIVES = ("reg:squarederror", "binary:logistic", "multi:softprob")
_LEAF, _NO_PARENT = -1, 2**31 - 1
_LINKS = ("left_children", "right_children", "parents", "split_indices", "split_type")
_PER_NODE = (*_LINKS, "split_conditions", "default_left", "base_weights", "loss_changes", "sum_hessian")
_CATEGORIES = ("categories", "categories_nodes", "categories_segments", "categories_sizes")
_NUMBERS = re.compile(r"\[?[-+.,0-9Ee]+\]?")


def is_booster(value: object) -> bool:
    """Without importing xgboost."""
    return type(value) is getattr(sys.modules.get("xgboost"), "Booster", None)


def to_ubjson(booster: "Booster") -> bytes:
    content = bytes(booster.save_raw("ubj"))
    _check(content)  # a new release of xgboost might write what `from_ubjson` refuses
    return content


def from_ubjson(content: bytes) -> "Booster":
    _check(content)
    from xgboost import Booster

    booster = Booster(model_file=bytearray(content))
    booster.set_param({"nthread": 1})  # as in a fit, which has threads of its own
    return booster


def _check(content: bytes) -> None:
    """xgboost follows the positions in a model without looking."""
    document = ubjson.parse(content)
    require(document.keys() == {"learner", "version"}, "the xgboost model is not a plain model")
    learner = document["learner"]
    sizes, booster = learner["learner_model_param"], learner["gradient_booster"]
    model = booster["model"]
    is_ours = booster["name"] == "gbtree" and learner["objective"]["name"] in _OBJECTIVES
    require(
        is_ours and not any(map(len, model.get("cats", {}).values())), "the xgboost model is of another kind"
    )
    _check_parameters(learner)
    trees, groups = model["trees"], np.asarray(model["tree_info"])
    counts = [
        int(sizes["num_class"]),
        int(sizes["num_target"]),
        int(model["gbtree_model_param"]["num_parallel_tree"]),
    ]
    outputs, rounds = max(counts[:2]), np.asarray(model["iteration_indptr"])
    require(
        min(counts) >= 0
        and max(counts) <= len(trees) == len(groups) == int(model["gbtree_model_param"]["num_trees"])
        and [tree["id"] for tree in trees] == list(range(len(trees)))
        and ((groups >= 0) & (groups < outputs)).all()
        and (rounds[0], rounds[-1]) == (0, len(trees))
        and (np.diff(rounds) == outputs * counts[2]).all()
        and len(sizes["base_score"].split(",")) in (1, outputs),
        "the xgboost model miscounts its trees",
    )
    _check_nodes(
        trees, np.array([_size_of(tree, sizes["num_feature"]) for tree in trees]), int(sizes["num_feature"])
    )


def _check_parameters(learner: dict[str, Any]) -> None:
    """xgboost parses these texts as JSON, by recursion and with no limit on nesting."""
    groups = [group for name, group in learner["objective"].items() if name != "name"]
    groups += [learner["learner_model_param"], learner["gradient_booster"]["model"]["gbtree_model_param"]]
    require(
        all(_NUMBERS.fullmatch(text) for group in groups for text in group.values()),
        "a parameter of the xgboost model is not a number",
    )


def _size_of(tree: dict[str, Any], width: str) -> int:
    parameters = tree["tree_param"]
    size = int(parameters["num_nodes"])
    require(
        size > 0
        and all(len(tree[name]) == size for name in _PER_NODE)
        and not any(len(tree[name]) for name in _CATEGORIES)
        and (parameters["num_feature"], parameters["num_deleted"]) == (width, "0")
        and parameters["size_leaf_vector"] in ("0", "1"),
        "an xgboost tree miscounts its nodes",
    )
    return size


def _check_nodes(trees: list[dict[str, Any]], sizes: Ints, width: int) -> None:
    left, right, parents, columns, types = (
        np.concatenate([tree[name] for tree in trees], dtype=np.int64) for name in _LINKS
    )
    roots = np.cumsum(sizes) - sizes
    starts, is_split = roots.repeat(sizes), left != _LEAF
    own = np.arange(len(left)) - starts
    has_children = (own < left) & (right == left + 1) & (right < sizes.repeat(sizes))
    require(np.where(is_split, has_children, right == _LEAF).all(), "an xgboost split has no such child")
    require(((columns >= 0) & (columns < width) & (types == 0)).all(), "an xgboost split has no such column")
    first_children = starts + left
    require(
        len(left) == len(trees) + 2 * is_split.sum()
        and np.isin(parents[roots], (_NO_PARENT, _LEAF)).all()
        and all((parents[first_children[is_split] + side] == own[is_split]).all() for side in (0, 1)),
        "an xgboost node has the wrong parent",
    )
    layer, depth = roots, 0
    while len(layer := first_children[layer[is_split[layer]]]):
        layer, depth = np.concatenate([layer, layer + 1]), depth + 1
        check_limit(depth, MAX_BOOSTER_DEPTH, "levels in an xgboost tree")
