from imblearn.under_sampling import ClusterCentroids

from tests.recipes.examples import NOMINAL, NUMERIC, Example


def sampler(step, *first, columns=NUMERIC, takes_nulls=False):
    def add(recipe, names):
        return getattr(recipe, step)(*first, ["y"] if names else [])

    return Example(step, columns, add, takes_nulls=takes_nulls)


_ON_NUMBERS = (
    "smote bsmote adasyn svmsmote kmeans_smote smote_enn smote_tomek "
    "nearmiss instance_hardness cnn oss tomek enn ncl"
)

EXAMPLES = [
    *(sampler(f"step_{name}", takes_nulls=True) for name in ["upsample", "downsample"]),
    *(sampler(f"step_{name}") for name in _ON_NUMBERS.split()),
    *(sampler(f"step_{name}", columns=NUMERIC + NOMINAL) for name in ["smotenc", "rose", "dmwr_smote"]),
    sampler("step_smoten", columns=NOMINAL),
    sampler("step_sampler", ClusterCentroids()),
    Example("step_thin", NUMERIC, lambda recipe, _: recipe.step_thin(max_rows=40), selects=False),
]
