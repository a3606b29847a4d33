"""What the "rpart" engines learn."""

from collections.abc import Sequence

import attrs
import numpy as np
import polars as pl

from tidyimb.core.arrays import Floats
from tidyimb.core.saved import saved_as
from tidyimb.core.text import pluralize
from tidyimb.data.outcome import Classes, Outcome
from tidyimb.data.predictions import PRED, class_predictions
from tidyimb.models.additive import AdditiveForm
from tidyimb.models.engine import EngineFit
from tidyimb.models.trees.rules import Node, Outline, number_text
from tidyimb.numerics.trees.arrays import Trees

_MOST_TIPS_PRINTED = 20
_MOST_SHARES_PRINTED = 6


@saved_as("engine.rpart_bag")
@attrs.frozen(eq=False)
class BaggedTreesFit(EngineFit):
    """The mean of some trees. Every node has values, since a row with gaps can end above the leaves."""

    trees: Trees
    importances: Floats
    outcome: Outcome

    def find_fault(self) -> str | None:
        """What is wrong with a fit from a file, whose `trees` are sound in themselves."""
        outputs = len(self.outcome.levels) if isinstance(self.outcome, Classes) else 1
        is_sound = self.importances.shape == (self.trees.width,) and self.trees.values.shape[1] == outputs
        return None if is_sound else "a tree has the wrong columns"

    @property
    def leaves(self) -> int:
        """In all the trees."""
        return (len(self.trees.values) + len(self.trees)) // 2

    def predict(self, x: Floats) -> Floats:
        means = self.trees.mean(x)
        return means if isinstance(self.outcome, Classes) else means[:, 0]

    def additive_form(self) -> AdditiveForm:
        outputs = self.trees.values.shape[1]
        return AdditiveForm(False, np.zeros(outputs), trees=[(self.trees, np.eye(outputs) / len(self.trees))])

    def importance(self) -> Floats:
        return self.importances

    def describe(self) -> str:
        if self.leaves == len(self.trees):
            return "No split was made, so every row gets the same prediction."
        return f"{pluralize(len(self.trees), 'tree')}, with {self.leaves:,} leaves in all."


@saved_as("engine.rpart_tree")
@attrs.frozen(eq=False)
class DecisionTreeFit(BaggedTreesFit):
    """One tree, which can be read as rules."""

    outline: Outline

    def find_fault(self) -> str | None:
        return (
            super().find_fault()
            if self.outline.suits(self.trees)
            else "a tree's rules do not suit its splits"
        )

    def nodes(self, depth: int | None = None) -> list[Node]:
        """Down to this many splits, each before its descendants."""
        return self.outline.nodes(self.trees, depth)

    def top_nodes(self, most_tips: int) -> list[Node]:
        """As many whole layers as end in at most so many nodes."""
        depth = 0
        while len(deeper := self.nodes(depth + 1)) < 2 * most_tips:
            if not any(node.hidden_leaves for node in deeper):
                return deeper
            depth += 1
        return self.nodes(depth)

    def predictions(self, nodes: Sequence[Node]) -> pl.DataFrame:
        """What each would predict as a leaf, in the columns of `augment`."""
        values = self.trees.values[[node.position for node in nodes]]
        if isinstance(self.outcome, Classes):
            return pl.DataFrame(class_predictions(self.outcome, values, self.outcome.default_threshold))
        return pl.DataFrame({PRED: values[:, 0]})

    def tidy(self) -> pl.DataFrame:
        leaves = [node for node in self.nodes() if node.is_leaf]
        rows = [(leaf.number, leaf.rule(), leaf.size) for leaf in leaves]
        table = pl.DataFrame(rows, {"node": pl.Int64, "rule": pl.String, "n": pl.Int64}, orient="row")
        return table.hstack(self.predictions(leaves))

    def describe(self) -> str:
        if self.leaves == 1:
            return super().describe()
        nodes, legend = self.top_nodes(_MOST_TIPS_PRINTED), "squared error, mean"
        if isinstance(self.outcome, Classes):
            legend = "errors, class"
            if len(self.outcome.levels) <= _MOST_SHARES_PRINTED:
                legend += f" (shares of {', '.join(self.outcome.event_first)})"
        lines = [super().describe(), f"node) split, rows, {legend}; * marks a leaf"]
        for node, (predicted, *shares) in zip(nodes, self.predictions(nodes).iter_rows(), strict=True):
            split = f"{to.name} {to.test(digits=7, most_levels=16)}" if (to := node.condition) else "root"
            line = f"{'  ' * node.depth}{node.number}) {split}  {node.size} {number_text(node.risk, 5)} "
            line += predicted if shares else number_text(predicted, 5)
            if 0 < len(shares) <= _MOST_SHARES_PRINTED:
                line += f" ({' '.join(f'{share:.3f}' for share in shares)})"
            ending = f" ... {node.hidden_leaves:,} leaves" if node.hidden_leaves else " *" * node.is_leaf
            lines.append(line + ending)
        if any(node.hidden_leaves for node in nodes):
            lines.append("tidy() gives the rule of every leaf.")
        return "\n".join(lines)
