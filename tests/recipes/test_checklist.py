"""What every step must do."""

import importlib
import pkgutil

import pytest

import tidyimb as ti
from tests.recipes import examples
from tests.recipes.examples import DATA
from tidyimb.testing import check_step

EXAMPLES = [
    example
    for module in pkgutil.iter_modules(examples.__path__)
    for example in importlib.import_module(f"{examples.__name__}.{module.name}").EXAMPLES
]
WARNINGS = {
    "step_dummy": ["^nulls_in_training: .*null dummy columns", "taken in sorted order"],
    "step_impute_knn": "^(batches|nulls_in_new_data): Could not impute",
    "step_impute_linear": "^(batches|nulls_in_new_data): Could not impute",
    "step_BoxCox": "values of 0 or less",
}


def test_every_step_has_an_example():
    assert {example.step for example in EXAMPLES} == {
        name for name in vars(ti.Recipe) if name.startswith("step_")
    }


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.step)
def test_every_step(example):
    assert example.added_to(ti.recipe("y ~ ."), example.columns).steps[0].title == example.step
    check_step(
        example.added_to,
        DATA.select(*example.columns, "y"),
        "y",
        takes_nulls=example.takes_nulls,
        skip=() if example.selects else ["empty_selection"],
        allow_warnings=WARNINGS.get(example.step, ()),
    )
