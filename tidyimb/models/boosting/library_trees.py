"""Reading the trees of a booster that has just been trained. Nothing here sees a saved file."""

import json
import re
from typing import TYPE_CHECKING, Any

import numpy as np

from tidyimb.core.arrays import Floats, Ints
from tidyimb.models.boosting.tree_sums import GrownTrees, TreeSum
from tidyimb.numerics.trees.arrays import NO_LEVELS, Trees

if TYPE_CHECKING:
    import lightgbm
    import xgboost

_ON_LEVELS, _MISSING_LEFT, _MET_MISSING = 1, 2, 8  # the bits of LightGBM's decision_type
_FIELD = re.compile(r"^(\w+)=(.*)$", re.MULTILINE)


def lightgbm_trees(booster: "lightgbm.Booster", count: int, starts: Floats) -> list[GrownTrees]:
    """The first `count` trees of each margin. The text is several times quicker to read than `dump_model`."""
    text = booster.model_to_string(num_iteration=count).partition("\nend of trees")[0]
    trees = [dict(_FIELD.findall(block)) for block in text.split("\nTree=")[1:]]
    return [
        _from_lightgbm(trees[margin :: len(starts)], booster.num_feature(), start)
        for margin, start in enumerate(starts.tolist())
    ]


def _from_lightgbm(trees: list[dict[str, str]], width: int, start: float) -> GrownTrees:
    def joined(name: str, dtype: type = np.float64) -> Any:
        return np.array(" ".join(tree[name] for tree in trees).split(), dtype)

    leaves = np.array([int(tree["num_leaves"]) for tree in trees])
    ends = np.column_stack([leaves - 1, leaves, 0 * leaves]).cumsum(axis=0)
    columns, left, right, kinds = (
        joined(name, np.int32) for name in ("split_feature", "left_child", "right_child", "decision_type")
    )
    thresholds, on_levels = joined("threshold"), (kinds & _ON_LEVELS) > 0
    # A number that was never missing in training is taken for 0. A missing level goes with those that are not named.
    missing_left = np.where(kinds & _MET_MISSING, (kinds & _MISSING_LEFT) > 0, thresholds >= 0) & ~on_levels
    splits = np.column_stack([columns, left, right, np.where(missing_left, left, right)])
    arrays = Trees(width, ends, splits, thresholds, NO_LEVELS, joined("leaf_value")[:, None])
    tree_sum = TreeSum(start, arrays, joined("split_gain"), joined("internal_count"), joined("leaf_count"))
    return GrownTrees(tree_sum, on_levels, [codes for tree in trees for codes in _lightgbm_levels(tree)])


def _lightgbm_levels(tree: dict[str, str]) -> list[Ints]:
    """Each split on levels has a run of words, with a bit for each code."""
    if "cat_threshold" not in tree:
        return []
    words = np.array(tree["cat_threshold"].split(), "<u4")
    bounds = np.array(tree["cat_boundaries"].split(), int)
    bits = np.unpackbits(words.view(np.uint8), bitorder="little")
    return [np.flatnonzero(run) for run in np.split(bits, 32 * bounds[1:-1])]


def xgboost_trees(booster: "xgboost.Booster", classes: int) -> list[GrownTrees]:
    learner = json.loads(booster.save_raw("json"))["learner"]
    model = learner["gradient_booster"]["model"]
    starts = json.loads(learner["learner_model_param"]["base_score"])
    if classes == 2:  # a probability
        starts = [np.log(starts[0] / (1 - starts[0]))]
    by_margin: list[list[dict[str, Any]]] = [[] for _ in starts]
    for tree, margin in zip(model["trees"], model["tree_info"], strict=True):
        by_margin[margin].append(tree)
    width = booster.num_features()
    return [_from_xgboost(trees, width, float(start)) for trees, start in zip(by_margin, starts, strict=True)]


def _from_xgboost(trees: list[dict[str, Any]], width: int, start: float) -> GrownTrees:
    def joined(name: str, dtype: type = np.float64) -> Any:
        return np.concatenate([np.array(tree[name], dtype) for tree in trees])

    is_split = joined("left_children") >= 0
    left, right, goes_left, kinds = (
        joined(name, np.int64)[is_split]
        for name in ("left_children", "right_children", "default_left", "split_type")
    )
    on_levels, missing = kinds > 0, np.where(goes_left, left, right)
    # The levels that xgboost names go right, and a number goes left only if it is below the threshold.
    children = np.column_stack([np.where(on_levels, right, left), np.where(on_levels, left, right), missing])
    conditions, covers = joined("split_conditions", np.float32).astype(np.float64), joined("sum_hessian")
    arrays = Trees.from_nodes(
        width,
        np.array([len(tree["parents"]) for tree in trees]),
        np.where(is_split, joined("split_indices", np.int64), -1),
        children,
        np.nextafter(conditions[is_split], -np.inf),
        conditions[~is_split, None],
    )
    levels = [
        np.array(tree["categories"][first : first + size], np.int64)
        for tree in trees
        for first, size in zip(tree["categories_segments"], tree["categories_sizes"], strict=True)
    ]
    tree_sum = TreeSum(start, arrays, joined("loss_changes")[is_split], covers[is_split], covers[~is_split])
    return GrownTrees(tree_sum, on_levels, levels)
