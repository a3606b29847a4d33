"""One tree as rpart grows it, with subsets of levels, surrogate splits and pruning. Its modules load Numba.

Equally good splits are common in small nodes, and in rpart the rounding of its sums decides between them. So every
sum here is made in rpart's order. Rearranging a formula changes trees.
"""
