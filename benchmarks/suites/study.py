"""The whole stroke study, with the same settings on both sides. `stroke.py` prints its scores."""

import stroke
import stroke_sklearn
from harness import Case


def agree(ours, theirs):
    gaps = stroke.by_family(ours)["roc_auc"] - stroke.by_family(theirs)["roc_auc"]
    return gaps.abs().max() < 0.015  # a network's seed alone moves it by nearly 0.01


def cases(options):
    if options.stroke:
        split = stroke.split_of(stroke.read(options.stroke), 1)
        yield Case(
            "The stroke study's 28 cells",
            lambda: stroke.cells(split),
            {"scikit-learn, imbalanced-learn, xgboost and torch": lambda: stroke_sklearn.cells(split)},
            agree,
        )
