"""The compiled choice of the splits that are worth their price."""

from typing import Any

import numpy as np

from tidyimb.numerics.trees.compiled import Kernel

Array = Any

BRANCH = np.dtype(
    [(name, np.int64) for name in ("parent", "place", "visits", "splits")]
    + [(name, np.float64) for name in ("ceiling", "risk", "worth")]
)
"""What is left below a node: its `splits`, their leaves' `risk`, and the risk that they remove, each."""


@Kernel
def prune(nodes: Array, price: float, min_split: float, max_depth: int, branches: Array, kept: Array) -> int:
    """List in `kept` the nodes that stay, each before its descendants, and return how many they are.

    This is rpart's shortcut, and not the best subtree. It passes down a ceiling on what a branch can be worth, and
    looks no further once that is within the price. A first child's result lowers the ceiling of the second.
    """
    count = number = 0
    branches[0].parent, branches[0].ceiling = -1, nodes[0].risk
    while number >= 0:
        node, branch = nodes[number], branches[number]
        branch.visits += 1
        if branch.visits == 1:
            kept[count], branch.place = number, count
            count += 1
            branch.risk, branch.worth = node.risk, price
            ceiling = min(node.risk, branch.ceiling)
            if node.child <= 0 or node.size < min_split or node.depth >= max_depth or ceiling <= price:
                number = branch.parent
                continue
        elif branch.visits == 2:
            first = branches[node.child]
            ceiling = max((node.risk - first.risk) / (first.splits + 1), node.risk - nodes[node.child].risk)
            ceiling = min(ceiling, branch.ceiling)
        else:
            weaker = node.child + (branches[node.child].worth >= branches[node.child + 1].worth)
            stronger = 2 * node.child + 1 - weaker
            risk = splits = worth = 0
            for turn in range(3):  # a child that is worth less than the whole counts as a leaf
                risk = branches[weaker].risk + branches[stronger].risk
                splits = branches[weaker].splits + branches[stronger].splits + 1
                worth = (node.risk - risk) / splits
                child = stronger if turn else weaker
                if worth <= branches[child].worth:
                    break
                branches[child].risk, branches[child].splits = nodes[child].risk, 0
            branch.worth = worth
            if worth > price:
                branch.risk, branch.splits = risk, splits
            else:
                count = branch.place + 1
            number = branch.parent
            continue
        child = node.child + branch.visits - 1
        branches[child].parent, branches[child].ceiling = number, ceiling - price
        number = child
    return count
