"""Files that name other files, and whole folders."""

from pathlib import Path

import nbformat
import polars as pl
import pytest

from tidyimb.cli import main
from tidyimb.port import Project, RSyntaxError, port_document, port_script


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def contents(folder):
    return {
        str(each.relative_to(folder)): each.read_text() for each in Path(folder).rglob("*") if each.is_file()
    }


def run(source, folder="."):
    names = {}
    with pl.Config():
        exec(port_script(source, project=Project(Path(folder))).text, names)
    return names


def port(*arguments, exit="^0$"):
    with pytest.raises(SystemExit, match=exit):
        main(["port", *arguments])


@pytest.mark.parametrize(
    "path", ["'../R/a.R'", "'R/a.R'", "here::here('R', 'a.R')", "file = file.path('R', 'a.R')"]
)
def test_a_sourced_file_is_translated_in_place_and_prints_nothing(path, capsys):
    write(
        {
            "p.Rproj": "",
            "R/a.R": "source('R/b.R')\ntwice <- function(x) k * x\n7",
            "R/b.R": "k <- 2",
            "labs/x": "",
        }
    )
    assert list(run(f"source({path})\ny <- twice(c(1, 2))", "labs")["y"]) == [2, 4]
    assert capsys.readouterr().out == ""


def test_a_file_that_the_script_writes_is_sourced_as_written():
    write({"a.R": "k <- 1"})
    names = run("source('a.R'); old <- k\nwriteLines(c('k <- 2', 's <- \"a,b\"'), 'a.R'); source('a.R')")
    assert (names["old"], names["k"], names["s"]) == (1, 2, "a,b")
    assert Path("a.R").read_text() == 'k <- 2\ns <- "a,b"\n'


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("source('none.R')", "no R file 'none.R'"),
        ("source('notes.txt')", "no R file 'notes.txt'"),
        ("source('loop.R')", "source itself"),
        ("source('bad.R')", "Line 3: "),
        ("source('marked.R')", "nope"),
        ("source(paste0('a', '.R'))", "spelt out"),
        ("f <- function() source('marked.R'); x <- f()", "outside functions"),
    ],
)
def test_what_cannot_be_sourced_is_marked_at_the_call(code, reason):
    write(
        {
            "notes.txt": "private",
            "loop.R": "source('loop.R')\n" * 3,
            "bad.R": "\n\n)",
            "marked.R": "\n\nx <- nope()",
        }
    )
    ported = port_script(f"\n{code}", project=Project(Path()))
    assert any(reason in note.text for note in ported.notes)
    assert {(note.line, note.kind) for note in ported.notes} == {(2, "untranslated")}
    assert "private" not in ported.text
    assert not ported.statements[0][1]


def test_no_file_is_read_without_a_project():
    write({"a.R": "private <- 1"})
    assert "private" not in port_script("source('a.R')").text


def test_a_document_includes_files_and_children():
    write(
        {
            "a.R": "x <- 1",
            "b.Rmd": "---\ntitle: B\n---\nChild\n```{r}\ny <- x\n```",
            "c.Rmd": "```{r, child='c.Rmd'}\n```",
        }
    )
    source = "```{r}\n#| file: a.R\n```\n```{r, child='b.Rmd'}\n```\n```{r, child='none.Rmd'}\n```"
    ported = port_document(source, project=Project(Path()))
    assert "x = 1\n```\nChild\n```{python}\ny = x" in ported.text
    assert [note.kind for note in ported.notes if "none.Rmd" in note.text] == ["untranslated"]
    with pytest.raises(RSyntaxError, match="include itself"):
        port_document(Path("c.Rmd").read_text(), project=Project(Path()))


def test_the_outputs_name_chooses_a_notebook():
    write({"a.R": "x <- 1"})
    port("a.R", "--output", "a.ipynb")
    assert nbformat.read("a.ipynb", 4).cells[-1].source == "x = 1"


def test_a_sourced_file_is_not_overwritten():
    write({"a.R": "source('b.R')", "b.R": "x <- 1"})
    port("a.R", "--output", "b.R", exit="would overwrite")
    assert Path("b.R").read_text() == "x <- 1"


def test_a_folder_keeps_its_layout_and_data():
    chunk = "```{r}\nx <- 1\n```\n"
    files = {
        "a.R": "x <- 1",
        "a.py": "mine",
        "w/b.qmd": chunk,
        "w/b.Rmd": chunk,
        "d.csv": "1",
        ".Renviron": "KEY=1",
    }
    write({f"course/{name}": text for name, text in files.items()})
    Path("course/link.csv").symlink_to(Path("course/.Renviron").resolve())
    Path("course/.git").mkdir()
    before = contents("course")
    port("course", "--output", "python")
    written = contents("python")
    assert set(written) == {"a-R.py", "a.py", "w/b.qmd", "w/b-Rmd.qmd", "d.csv", ".here"}
    assert (written["a.py"], written["a-R.py"][-6:]) == ("mine", "x = 1\n")
    assert contents("course") == before


def test_an_invalid_file_does_not_lose_the_rest_of_a_folder():
    write({"course/a.R": "(", "course/b.R": "1"})
    port("course", "--output", "python", "--notebooks", exit="1 file could not be read as R")
    assert set(contents("python")) == {"b.ipynb"}


def test_a_folder_overwrites_only_when_asked_and_never_its_input():
    write({"course/a.qmd": "R", "course/w/b.qmd": "R", "python/a.qmd": "my edits"})
    port("course", exit="--output")
    for output in ("course", "course/python", "."):
        port("course", "--output", output, "--overwrite", exit="neither inside")
    port("course", "--output", "python", exit="not empty")
    assert contents("python") == {"a.qmd": "my edits"}
    Path("python/w").symlink_to(Path("course/w").resolve())
    port("course", "--output", "python", "--overwrite", exit="is a link")
    Path("python/w").unlink()
    port("course", "--output", "python", "--overwrite")
    assert contents("python") == {"a.qmd": "R", "w/b.qmd": "R"}
