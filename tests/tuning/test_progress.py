import os
import re
import time
from contextlib import redirect_stderr

import pytest

import tidyimb as ti
from tests.tuning.probes import FOLDS, ROOT, slope


def run(seconds, **control):
    """Two fits, which take this long together."""
    model = slope(lambda *_: time.sleep(seconds / 2))
    model.fit_resamples("y ~ .", FOLDS, control=ti.control_resamples(workers=1, **control))


def _shown_in_terminal(seconds, **control):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 80))
    with os.fdopen(device, "w", encoding="utf-8") as terminal, redirect_stderr(terminal):
        run(seconds, **control)
        terminal.write("end")
        terminal.flush()
        shown = b""
        while not shown.endswith(b"end"):
            shown += os.read(screen, 4096)
    os.close(screen)
    return shown.decode().removesuffix("end")


def test_a_terminal_shows_a_bar_only_for_a_long_run():
    assert re.search(r"\| [12]/2 ", _shown_in_terminal(1.1))
    assert _shown_in_terminal(0) == ""


def test_the_bar_can_be_forced_or_forbidden(capsys, monkeypatch):
    monkeypatch.setattr("tidyimb.tuning.execution.progress._SECONDS_BEFORE_BAR", 0)
    assert _shown_in_terminal(0, progress=False) == ""
    run(0, progress=True)
    assert "0/2" in capsys.readouterr().err


def test_files_and_pipes_get_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("tidyimb.tuning.execution.progress._SECONDS_BEFORE_BAR", 0)
    with (tmp_path / "log").open("w") as log, redirect_stderr(log):
        run(0)
    assert (tmp_path / "log").read_text() == ""
    reader, writer = os.pipe()
    with os.fdopen(writer, "w") as pipe, redirect_stderr(pipe):
        run(0)
    with os.fdopen(reader) as pipe:
        assert pipe.read() == ""


def test_a_notebook_shows_a_bar_only_for_a_long_run():
    manager = pytest.importorskip("jupyter_client.manager")
    kernel, client = manager.start_new_kernel(cwd=ROOT)

    def shown(code):
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=120)
        assert reply["content"]["status"] == "ok", reply["content"]
        return "".join(message["content"].get("text", "") for message in messages)

    try:
        shown("from tests.tuning.test_progress import run; run(0)")
        assert shown("run(0)") == ""
        assert re.search(r"\| [12]/2 ", shown("run(1.1)"))
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)


def test_verbose_gives_a_line_for_each_model_fit(capsys):
    workflows = ti.as_workflow_set(
        glm=ti.workflow("y ~ .", ti.logistic_reg()), slope=ti.workflow("y ~ .", slope(trees=ti.tune()))
    )
    control = ti.control_grid(verbose=True, workers=1)
    workflows.workflow_map(resamples=FOLDS, grid=ti.expand_grid(trees=[1, 2, 3]), control=control)
    assert capsys.readouterr() == (
        "",
        "1/4 resample 1: glm pre0_mod0_post0\n"
        "2/4 resample 1: slope pre0_mod1_post0 and 2 more\n"
        "3/4 resample 2: glm pre0_mod0_post0\n"
        "4/4 resample 2: slope pre0_mod1_post0 and 2 more\n",
    )
