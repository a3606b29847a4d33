import re
from pathlib import Path

import numpy as np
import pytest

import tidyimb as ti

PAGE = (Path(__file__).parents[2] / "docs" / "own-steps.md").read_text(encoding="utf-8")
CODE = "\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL))


def test_the_page_runs():
    page = {"__name__": __name__}
    exec(CODE, page)
    data = page["data"]
    assert page["caps"]["value"].to_list() == [67, 13]
    assert np.quantile(data.select("Age", "AxNodes").to_numpy(), 0.9, axis=0) == pytest.approx([67, 13])
    assert "step_cap('Age', 'AxNodes', quantile=0.9)" in repr(page["rec"])
    assert page["fit"].predict(data.drop("Survival")).height == data.height
    assert page["tuned"].extract_recipe().bake(data)["Age"].max() == data["Age"].median()


def test_the_page_uses_only_public_names():
    assert "from tidyimb" not in CODE
    assert set(re.findall(r"\bti\.(\w+)", PAGE)) <= set(ti.__all__)
