"""The steps for free text."""

from tests.recipes.examples import NOMINAL, Example

EXAMPLES = [
    *(Example(f"step_{name}", NOMINAL) for name in ("tokenize", "stopwords", "tokenfilter", "tf", "tfidf")),
    Example("step_ngram", NOMINAL, lambda recipe, names: recipe.step_ngram(names, min_num_tokens=1)),
]
