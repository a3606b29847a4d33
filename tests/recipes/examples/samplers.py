from tests.recipes.examples import NUMERIC, Example


def sampler(step, columns=NUMERIC, takes_nulls=False, **arguments):
    def add(recipe, names):
        return getattr(recipe, step)(["y"] if names else [], **arguments)

    return Example(step, columns, add, takes_nulls=takes_nulls)


EXAMPLES = [
    sampler("step_upsample", takes_nulls=True),
    sampler("step_downsample", takes_nulls=True),
    sampler("step_smote"),
]
