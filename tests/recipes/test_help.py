"""Help, hints and notebook output of recipes."""

import copy
import inspect
import pickle
import pydoc
import re
import subprocess
import sys
from html.parser import HTMLParser

import attrs
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti
from tidyimb.recipes import hints

(RANGE_KEY,) = ti.searched(0, 1)
STEPS = [name for name in dir(ti.Recipe) if name.startswith(("step_", "check_"))]


def error_of(x, name):
    with pytest.raises(AttributeError) as caught:
        getattr(x, name)
    return str(caught.value)


def test_help_is_whole_when_it_is_the_first_use_of_a_step():
    script = """
import sys, tidyimb as ti
rec = ti.recipe("y ~ .")
assert not [name for name in sys.modules if name.endswith((".oversampling", ".pca"))]
help(ti.Recipe.step_smote)
help(rec.step_pca)
"""
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    for part in ("neighbors: int = 5", "neighbors: How many", "num_comp: int = 5", "num_comp: How many"):
        assert part in shown


def test_each_step_says_which_arguments_can_be_tuned():
    required = {
        "step_cut": {"breaks": 1},
        "step_num2factor": {"levels": ["a"]},
        "step_relevel": {"ref_level": "a"},
    }
    without_ranges = {
        "step_sampler",
        "step_sklearn",
        "step_mutate",
        "step_mutate_at",
        "step_rename",
        "step_interact",
    }
    for name in set(STEPS) - without_ranges:
        method = getattr(ti.recipe("y ~ ."), name)
        step = method(*(() if name == "step_thin" else ("x",)), **required.get(name, {})).steps[0]
        has_range = {field.name for field in attrs.fields(type(step)) if RANGE_KEY in field.metadata}
        entries = re.findall(r"^    (\w+): (.*(?:\n        .*)*)", inspect.getdoc(method), re.MULTILINE)
        said = {argument for argument, text in entries if "can be tuned" in " ".join(text.split())}
        assert has_range <= said, name
        for argument in said:
            tuned = method("x", **{argument: ti.tune()}).extract_parameter_set_dials()
            assert tuned[argument] is not None, (name, argument)


def test_a_registered_step_shows_its_arguments():
    @ti.register_step
    @attrs.frozen(kw_only=True)
    class Cap(ti.Step):
        """Cap each column."""

        quantile: float = 0.95

    method = ti.recipe("y ~ .").step_cap
    assert list(inspect.signature(method).parameters) == ["columns", "quantile", "role", "skip", "id"]
    assert "quantile: float = 0.95" in pydoc.render_doc(method)


@pytest.mark.parametrize(
    ("typed", "call"),
    [
        ("step_normalise", "step_normalize()"),
        ("step_centre", "step_center()"),
        ("step_SMOTE", "step_smote()"),
        ("step_yeo_johnson", "step_YeoJohnson()"),
        ("smote", "step_smote()"),
        ("check_misssing", "check_missing()"),
        ("step_onehot", "step_dummy(one_hot=True)"),
        ("step_one_hot", "step_dummy(one_hot=True)"),
        ("step_undersample", "step_downsample()"),  # though it is spelt more like step_upsample
        ("step_knnimpute", "step_impute_knn()"),
        ("step_kpca", "step_sklearn()"),
        ("step_geodist", "help(ti.Recipe)"),
        ("fit", "prep(training)"),
        ("transform", "prep(training).bake(new_data)"),
        ("fit_transform", "prep(training).bake(None)"),
        ("fit_resample", "prep(training).bake(None)"),
        ("bake", "prep()"),
    ],
)
def test_a_recipe_names_the_right_call(typed, call):
    assert call in error_of(ti.recipe("y ~ ."), typed)


@pytest.mark.parametrize(
    ("typed", "call"),
    [("transform", "bake(new_data)"), ("fit_resample", "bake(None)"), ("step_log", "before prep()")],
)
def test_a_trained_recipe_names_the_right_call(typed, call):
    assert call in error_of(ti.recipe("Survival ~ .", ti.datasets.haberman()).prep(), typed)


def test_hints_name_only_steps_that_exist():
    assert set(re.findall(r"step_\w+(?=\()", inspect.getsource(hints))) <= set(STEPS)


def test_hints_leave_copying_and_pickling_alone():
    rec = ti.recipe("Survival ~ .", ti.datasets.haberman()).step_center()
    assert copy.deepcopy(rec) == rec
    assert pickle.loads(pickle.dumps(rec.prep())).juice().equals(rec.prep().juice())


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_a_notebook_shows_what_each_step_did():
    rec = ti.recipe("survived ~ sex + sibsp").step_dummy().step_downsample(seed=1)
    text = Page(rec.prep(ti.datasets.titanic())._repr_html_()).text
    for part in ("1,309 rows", "Adds sex_male", "Removes sex", "died: 809 → 500 rows", "Training rows only"):
        assert part in text


def test_a_notebook_cuts_long_lists_short():
    wide = pl.DataFrame({f"x{number}": [0, 1] for number in range(1000)})
    html = ti.recipe("~ .", wide).step_center().prep()._repr_html_()
    assert "and 994 more" in html
    assert len(html) < 2000


@given(
    st.lists(st.sampled_from(["<b>", "</code>", "&amp;", '"', "$", "a"]), min_size=1, max_size=4).map("".join)
)
def test_names_stay_text_in_a_notebook(name):
    rows = pl.DataFrame({name: [1, 2, 3], "y": [name, "z", "z"], "other": 1})
    rec = ti.recipe("y ~ .", rows).update_role("other", new_role=name).step_rm(name).step_upsample(seed=1)
    page = Page(rec.prep()._repr_html_())
    assert "b" not in page.tags
    for part in (f"Removes {name}", f"{name}: 1 → 2 rows", f"1 {name}"):
        assert part in page.text
