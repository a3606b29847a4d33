"""Results in a notebook."""

from xml.etree import ElementTree

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

import tidyimb as ti

WORKFLOW = ti.workflow("y ~ .", ti.logistic_reg())


def shown(result):
    return ElementTree.fromstring(result._repr_html_())


@given(
    st.lists(st.sampled_from(["<b>", "</td>", "&amp;", '"', "$", "a"]), min_size=1, max_size=30).map("".join)
)
def test_an_id_stays_whole_text(id):
    page = shown(ti.as_workflow_set({id: WORKFLOW}))
    assert page.find(".//td").text == id
    assert "mathjax_ignore" in page.get("class")


def test_a_class_in_the_heading_stays_text():
    rows = pl.DataFrame({"x": range(40), "y": ["<i>", "no", "no", "no"] * 10})
    page = shown(WORKFLOW.fit_resamples(ti.vfold_cv(rows, v=2, strata="y", seed=1), metrics=ti.accuracy))
    assert "The event is '<i>'." in page.find("p").text
    assert [cell.text for cell in page.iter("td")][:4] == ["accuracy", "binary", "0.75", "2"]


def test_a_long_table_says_what_it_leaves_out():
    page = shown(ti.as_workflow_set({str(number): WORKFLOW for number in range(65)}))
    assert len(page.findall(".//tbody/tr")) == 60
    assert page.findall("p")[-1].text == "... and 5 more"
