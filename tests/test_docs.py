import re
from pathlib import Path

import tidyimb as ti

ROOT = Path(__file__).parent.parent


def test_the_reference_lists_every_public_name():
    """The build gives each name a page by itself, but readers reach it through the table of a subject."""
    pages = "\n".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs" / "reference").glob("*.md"))
    tables = re.findall(r"^\.\. autosummary::.*?\n\n(.*?)^```", pages, re.MULTILINE | re.DOTALL)
    listed = {path.rpartition(".")[2] for table in tables for path in table.split()}
    methods = [
        name for name in dir(ti.Recipe) + dir(ti.Tailor) if name.startswith(("step_", "check_", "adjust_"))
    ]
    public = {name.removesuffix("_vec") for name in (*ti.__all__, *ti.datasets.__all__, *methods)}
    assert public - listed == {"datasets"}  # a module, whose functions are listed


def test_the_readme_example_runs():
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    variables = {}
    exec(code, variables)
    assert variables["scores"][".metric"].to_list() == ["precision", "recall", "roc_auc"]
