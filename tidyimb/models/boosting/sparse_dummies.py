"""Boosting on the dummies of many levels, without ever holding their zeros.

xgboost takes an absent entry for a missing one. So it trains with a dummy's 0 absent and its missing value as a third
number, which allows the same splits. These are then rewritten, and the booster is the one that dense dummies give,
except that with `mtry` the nodes draw their columns in another order.
"""

import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

import attrs
import numpy as np

from tidyimb.core.arrays import Bools, Floats, Ints, row_blocks
from tidyimb.core.limits import check_size
from tidyimb.core.threads import in_threads
from tidyimb.models.trees.inputs import TreeColumns

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix
    from xgboost import Booster

_MISSING = 0.5  # below 1, so that it follows the 1s wherever xgboost has met none, as with dense dummies
_NODE_FIELDS = (
    "left_children",
    "right_children",
    "split_indices",
    "split_conditions",
    "default_left",
    "base_weights",
    "loss_changes",
    "sum_hessian",
)


@attrs.frozen(eq=False)
class Dummies:
    """How the columns of `x`, of which some hold codes, spread into the booster's features."""

    is_coded: Bools  # by column, as are the next two
    widths: Ints
    starts: Ints
    sources: Ints  # by feature: its column

    @classmethod
    def of(cls, level_counts: Sequence[int]) -> Self:
        counts = np.array(level_counts)
        widths = np.maximum(counts, 1)
        return cls(counts > 0, widths, widths.cumsum() - widths, np.arange(len(widths)).repeat(widths))

    def for_training(self, x: Floats) -> "csr_matrix":
        """A number has an entry even if it is 0. A code has one, or if it is missing, one for each level."""
        is_missing = np.isnan(x) & self.is_coded
        firsts = self.starts + np.where(self.is_coded & ~is_missing, x, 0).astype(np.int64)
        values = np.where(is_missing, np.float32(_MISSING), np.where(self.is_coded, np.float32(1), x))
        counts = np.where(is_missing, self.widths, 1).ravel()
        check_size(
            counts.sum(),
            1,
            "A missing label takes a cell for each level. Give it a level with step_unknown().",
        )
        bounds = np.append(0, counts.cumsum())
        features = (firsts.ravel() - bounds[:-1]).repeat(counts) + np.arange(bounds[-1])
        return self._matrix(values.ravel().repeat(counts), features, bounds[:: x.shape[1]])

    def select(self, features: Ints, x: Floats) -> "csr_matrix":
        """These features with all their values, for a booster from `for_dense_input` that reads no others."""
        sources = self.sources[features]
        values = x.take(sources, axis=1)
        is_known_code = self.is_coded[sources] & ~np.isnan(values)
        np.copyto(values, values == (features - self.starts[sources]).astype(x.dtype), where=is_known_code)
        return self._matrix(values.ravel(), np.tile(features, len(x)), np.arange(len(x) + 1) * len(features))

    def _matrix(self, values: Floats, features: Ints, bounds: Ints) -> "csr_matrix":
        from scipy.sparse import csr_matrix

        return csr_matrix((values, features, bounds), (len(bounds) - 1, len(self.sources)))

    def by_feature(self, columns: TreeColumns) -> TreeColumns:
        """The rescaling of the columns of `x`, as that of the features."""
        return TreeColumns({int(self.starts[c]): scale for c, scale in columns.rescaled.items()}, {})

    def by_column(self, columns: TreeColumns) -> TreeColumns:
        """The inverse of `by_feature`."""
        return TreeColumns({int(self.sources[f]): scale for f, scale in columns.rescaled.items()}, {})

    def for_dense_input(self, booster: "Booster") -> "Booster":
        """Convert a booster trained on `for_training` to one that takes dummies of 0, 1 and NaN."""
        from xgboost import Booster

        model, is_dummy = json.loads(booster.save_raw("json")), self.is_coded[self.sources].tolist()
        for tree in model["learner"]["gradient_booster"]["model"]["trees"]:
            # A split may move its children, so they go first.
            for node in reversed(range(len(tree["parents"]))):
                if tree["left_children"][node] >= 0 and is_dummy[tree["split_indices"][node]]:
                    _rewrite_split(tree, node)
        return Booster(model_file=bytearray(json.dumps(model), "utf-8"))


def _rewrite_split(tree: dict[str, Any], node: int) -> None:
    """Values below the threshold go left."""
    threshold = tree["split_conditions"][node]
    zero_left, one_left, missing_left = bool(tree["default_left"][node]), threshold > 1, threshold > _MISSING
    if not zero_left:
        _swap_children(tree, node)
    tree["split_conditions"][node] = 2.0 if one_left == zero_left else 1.0
    tree["default_left"][node] = int(missing_left == zero_left)


def _swap_children(tree: dict[str, Any], node: int) -> None:
    """The right child must stay just after the left, so they trade their contents."""
    left, right = tree["left_children"][node], tree["right_children"][node]
    for values in map(tree.__getitem__, _NODE_FIELDS):
        values[left], values[right] = values[right], values[left]
    for child in (left, right):
        if (first := tree["left_children"][child]) >= 0:
            tree["parents"][first : first + 2] = child, child


@attrs.frozen(eq=False)
class CodedColumns(TreeColumns):
    """Gives a booster just the features that it splits on, from an `x` that holds codes."""

    dummies: Dummies
    features: Ints

    @classmethod
    def of(cls, columns: TreeColumns, level_counts: Sequence[int], booster: "Booster") -> Self:
        dummies = Dummies.of(level_counts)
        features = np.array(sorted(int(name.removeprefix("f")) for name in booster.get_score()) or [0])
        return cls(dummies.by_column(columns).rescaled, {}, dummies, features)

    def predict_in_blocks(self, predict: Callable[[Any], Floats], x: Floats) -> Floats:
        def of_block(rows: slice) -> Floats:
            return predict(self.dummies.select(self.features, self.convert(x[rows])))

        return np.concatenate(in_threads(of_block, row_blocks(len(x), len(self.features))))
