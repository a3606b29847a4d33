"""The page on a phone and on paper."""

import io
import unicodedata

import numpy as np
import polars as pl
import pytest
from pypdf import PdfReader

import tidyimb as ti
from tests.app.browser import CHROMIUM, offline_browser
from tests.cli.test_commands import run
from tests.helpers import ignore_warnings, simulated
from tidyimb.report.parts.figures import DOTS_PER_INCH, TEXT_POINTS

pytestmark = [ignore_warnings, pytest.mark.skipif(CHROMIUM is None, reason="There is no chromium on PATH.")]

PAPER_MILLIMETRES = {"A4": 210, "Letter": 215.9}
# The text inside the chosen elements that runs over the edge of the page, or of a box that would cut it off.
CUT_OFF = """selector => [...document.querySelectorAll(selector)].filter(element => {
    const range = document.createRange();
    range.selectNodeContents(element);
    const edge = (element.closest(".scrolls, pre") ?? document.body).getBoundingClientRect().right;
    return range.getBoundingClientRect().right > Math.min(edge, innerWidth) + 0.5;
}).map(element => element.textContent)"""


@pytest.fixture(scope="module")
def browser():
    with offline_browser() as browser:
        yield browser


def widest_page(browser, tmp_path_factory, command, *options):
    """It has a threshold, a cost, many classes, long labels and a long line of code."""
    folder, random = tmp_path_factory.mktemp("a_long_name_" * 8), np.random.default_rng(0)
    labels = np.array(
        ["unbroken" * 12, *(f"diagnosis {n} of a long list, with a long name" for n in range(11))]
    )
    codes = np.arange(600) % len(labels)
    pl.DataFrame({"measure" * 12: random.normal(codes), "y": labels[codes]}).write_csv(folder / "data.csv")
    options = [*options, "--folds", "2", "--event", labels[0], "--aim", "cost=100000"]
    assert run(command, folder / "data.csv", "--outcome", "y", *options, "--report", folder / "r.html") == 0
    page = browser.new_page()
    page.set_content((folder / "r.html").read_text(encoding="utf-8"))
    return page


@pytest.fixture(scope="module")
def page(browser, tmp_path_factory):
    return widest_page(
        browser, tmp_path_factory, "compare", "--models", "logistic", "--strategies", "downsample"
    )


@pytest.fixture(scope="module")
def fit_page(browser, tmp_path_factory):
    return widest_page(browser, tmp_path_factory, "fit", "--effort", "quick")


def lay_out_for_paper(page, paper):
    margin = page.evaluate(
        "[...document.styleSheets[0].cssRules].find(r => r instanceof CSSPageRule).style.margin"
    )
    width = (PAPER_MILLIMETRES[paper] - 2 * float(margin.removesuffix("mm"))) / 25.4 * 96
    page.emulate_media(media="print")
    page.set_viewport_size({"width": int(width), "height": 1000})


def without_spaces(text):
    """A PDF breaks lines where the page does, and may join letters such as fi."""
    return "".join(unicodedata.normalize("NFKC", text).split())


def missing_from_pdf(page, paper):
    """The tables' headers and rows that the printed file lacks. A row counts only with all of its cells, in order."""
    page.emulate_media(media="print")
    printed = PdfReader(io.BytesIO(page.pdf(format=paper)))
    text = without_spaces("".join(sheet.extract_text() for sheet in printed.pages))
    return [row for row in page.locator("tr").all_text_contents() if without_spaces(row) not in text]


@pytest.mark.parametrize("paper", PAPER_MILLIMETRES)
def test_the_pdf_has_every_header_and_the_last_columns_values(page, paper):
    assert page.locator("#scores th").last.text_content() == "change in average cost"
    assert " to " in "".join(page.locator("#scores td:last-child").all_text_contents())
    assert missing_from_pdf(page, paper) == []


def test_a_table_that_scrolls_on_paper_would_be_noticed(page, browser):
    clipped = browser.new_page()
    style = "<style>.scrolls { overflow: auto !important; } #scores { width: 400mm; }</style></head>"
    clipped.set_content(page.content().replace("</head>", style))
    assert any(row.endswith("change in average cost") for row in missing_from_pdf(clipped, "A4"))


@pytest.mark.parametrize("paper", PAPER_MILLIMETRES)
def test_nothing_of_the_fits_page_is_cut_off_on_paper(fit_page, paper):
    lay_out_for_paper(fit_page, paper)
    tables = fit_page.locator("table[id]").evaluate_all("tables => tables.map(table => table.id)")
    assert tables == ["scores", "contrasts", "classes", "members", "columns"]
    assert fit_page.evaluate(CUT_OFF, "h1, th, td, pre, p, li, dd, figure") == []
    assert missing_from_pdf(fit_page, paper) == []


def test_on_a_phone_only_the_fits_tables_of_classes_scroll(fit_page):
    fit_page.emulate_media(media="screen")
    fit_page.set_viewport_size({"width": 360, "height": 740})
    assert fit_page.evaluate("document.documentElement.scrollWidth") <= 360
    cells = ":is(#scores, #contrasts, #members, #columns) :is(th, td)"
    assert fit_page.evaluate(CUT_OFF, f"{cells}, h1, pre, p, li, dd, figure") == []


@pytest.mark.parametrize("paper", PAPER_MILLIMETRES)
def test_a_printed_page_has_every_column_and_all_of_the_code(page, paper):
    lay_out_for_paper(page, paper)
    assert page.locator("#scores th:visible").all_inner_texts() == [
        *(
            "model",
            "strategy",
            "finding",
            "threshold",
            "average cost",
            "average precision",
            "AUC",
            "Brier score",
            "F1",
        ),
        *("precision", "recall", "change in average cost"),
    ]
    assert page.locator(".decisions td:visible").count() == 12 * 12
    assert page.evaluate(CUT_OFF, "th, td, pre, p, li, dd, figure") == []


def test_a_laptop_shows_every_column(page):
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 1280, "height": 720})
    assert page.evaluate(CUT_OFF, "th, td, pre") == []


def test_on_a_phone_the_findings_and_the_plots_can_be_read(page):
    page.emulate_media(media="screen")
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator("#scores th").nth(2).inner_text() == "finding"
    assert page.evaluate(CUT_OFF, "#scores td:nth-child(-n + 3), .label:first-child, pre, p, li, dd") == []
    assert page.evaluate(
        CUT_OFF, "#scores td:last-child"
    )  # these scroll, which shows that the check can fail
    scales = page.evaluate("[...document.images].map(image => image.width / image.naturalWidth)")
    assert min(scales) * TEXT_POINTS / 72 * DOTS_PER_INCH >= 12  # pixels


def test_a_model_card_fits_a_phone_and_paper(browser):
    def table(seed):
        data = simulated(200, 100, seed=seed)
        labels = pl.Series(["unbroken" * 12, "a level with a long name, in several words"] * 150)
        return data.with_columns(labels.alias("measure" * 12), pl.col("y") + "class" * 12)

    fit, page = ti.logistic_reg().fit("y ~ .", table(0)), browser.new_page()
    page.set_content(ti.model_card(fit, table(1), intended_use="unbroken" * 40, times=40).html)
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate(CUT_OFF, "table:not(.subgroups) :is(th, td), h1, h3, p, li, dd, figure") == []
    lay_out_for_paper(page, "A4")
    assert page.evaluate(CUT_OFF, "h1, h3, th, td, p, li, dd, figure") == []
    assert missing_from_pdf(page, "A4") == []
