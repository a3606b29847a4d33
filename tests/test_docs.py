import re
from pathlib import Path

import tidyimb as ti

ROOT = Path(__file__).parent.parent


def test_the_reference_lists_every_public_name():
    pages = " ".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs" / "reference").glob("*.md"))
    listed = set(re.findall(r":: (?:\w+\.)?(\w+)", pages))
    steps = [name for name in vars(ti.Recipe) if name.startswith(("step_", "check_"))]
    assert {name.removesuffix("_vec") for name in (*ti.__all__, *steps)} - listed == set()


def test_the_readme_example_runs():
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    variables = {}
    exec(code, variables)
    assert variables["scores"][".metric"].to_list() == ["precision", "recall", "roc_auc"]
