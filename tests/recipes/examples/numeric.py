from tests.recipes.examples import NUMERIC, Example

EXAMPLES = [Example("step_normalize", NUMERIC)]
