"""The whole stroke study. `stroke.py` also times it with the same settings on both sides, and prints the scores."""

import stroke
import stroke_sklearn
from harness import Case


def agree(ours, theirs):
    """The forests differ in their settings, so they must also pass the script's test of average precision."""
    gaps = stroke.by_family(ours)["roc_auc"] - stroke.by_family(theirs)["roc_auc"]
    return gaps.min() > -0.01 and "forest" not in stroke.shortfalls(ours, theirs)


def cases(options):
    if options.stroke:
        split = stroke.split_of(stroke.read(options.stroke), 1)
        yield Case(
            f"The stroke study's 28 cells, with sample_fraction={stroke.SMALL_SHARE} in our forests only",
            lambda: stroke.cells(split, stroke.SMALL_SHARE),
            {"scikit-learn, imbalanced-learn, xgboost and torch": lambda: stroke_sklearn.cells(split)},
            agree,
        )
