from tests.recipes.examples import NOMINAL, Example

EXAMPLES = [Example("step_dummy", NOMINAL)]
