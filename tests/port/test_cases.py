"""Small scripts that once failed after porting. Each ends with what Rscript prints for it, in `#>` comments."""

import re
import shutil
from pathlib import Path

import plotnine
import polars as pl
import pytest

from tidyimb.port import port_document, port_script

CASES = Path(__file__).parents[1] / "fixtures" / "port_cases"
R_LAYOUT = re.compile(r"^(R 4.* gives:|\(runs without.*|#.*|Levels:.*| +1 $)|\[\d+\]|<\w+>", re.MULTILINE)
WORD = re.compile(r"-?\d[\d.]*(?:e[-+]\d+)?|[A-Za-z]\w*")


def words(text):
    return [word if word[0].isalpha() else float(word) for word in WORD.findall(text)]


def printed_in_r(script):
    """Without what Polars lays out in another way: sizes, types, and the numbers of rows."""
    text = "\n".join(re.findall(r"^#> ?(.*)", script, re.MULTILINE)).replace("e- ", "e-")
    rowless = re.sub(r"^\d+ ", "", text, flags=re.MULTILINE) if "# A tibble" in text else text
    return words(R_LAYOUT.sub("", rowless))


@pytest.mark.filterwarnings("ignore::tidyimb.TidyimbWarning", "error:A plot could not")
@pytest.mark.parametrize("case", sorted(CASES.glob("*.R")), ids=lambda path: path.stem)
def test_prints_what_r_prints(case, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(plotnine.ggplot, "show", lambda plot: plot.draw())
    shutil.copy(CASES / "numbered.csv", tmp_path)
    ported = port_script(case.read_text())
    assert "NOT TRANSLATED" not in ported.text, ported.summary
    with pl.Config():
        exec(ported.text, {})
    output = capsys.readouterr().out
    in_r = printed_in_r(case.read_text())
    # Names and numbers are compared apart, since R prints a table's names in a row above its numbers.
    names, numbers = (iter([each for each in words(output) if type(each) is kind]) for kind in (str, float))
    for word in in_r:
        if isinstance(word, str):
            assert word in names, output
        else:
            assert pytest.approx(word, rel=5e-6, abs=1e-7) in numbers, output


def test_chunk_options_in_the_header_are_kept():
    text = port_document((CASES / "header_options.qmd").read_text()).text
    assert '#| eval: false\nprint("must not run")' in text
    assert '#| include: false\nprint("must not show")' in text
    assert "`{python} inline_text(1 + 2)` is 3" in text


def test_a_ported_document_does_not_ask_for_knitr():
    assert "knitr" not in port_document((CASES / "knitr_key.qmd").read_text()).text
