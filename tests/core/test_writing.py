import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import tidyimb as ti
from tidyimb.core.writing import write_atomically

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, links and pipes")


def write(path, text="new"):
    with write_atomically(path) as temporary:
        temporary.write_text(text)


def contents(folder):
    return {each.name: each.read_text() for each in folder.iterdir()}


def test_the_old_file_stays_until_the_new_one_is_whole(tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("old")
    with write_atomically(str(target)) as temporary:
        temporary.write_text("new")
        assert (temporary.parent, temporary.suffix, target.read_text()) == (tmp_path.resolve(), ".csv", "old")
    assert contents(tmp_path) == {"out.csv": "new"}


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_a_failure_leaves_everything_as_it_was(error, tmp_path):
    def fail_halfway():
        with write_atomically(tmp_path / "out") as temporary:
            temporary.write_text("half")
            raise error

    write(tmp_path / "out", "old")
    with pytest.raises(error):
        fail_halfway()
    assert contents(tmp_path) == {"out": "old"}


def test_save_on_a_full_disk(tmp_path, monkeypatch):
    def full(*arguments):
        raise OSError(28, "No space left on device")

    write(tmp_path / "out", "old")
    monkeypatch.setattr("zipfile.ZipFile.writestr", full)
    with pytest.raises(ti.TidyimbError, match="Cannot write .*out': No space left"):
        ti.save(ti.recipe("Survival ~ .").prep(ti.datasets.haberman()), tmp_path / "out")
    assert contents(tmp_path) == {"out": "old"}


def test_a_path_that_cannot_be_a_file(tmp_path):
    for path, message in ((tmp_path, "it is a folder"), (tmp_path / "absent" / "out", "there is no folder")):
        with pytest.raises(ti.ArgumentError, match=message):
            write(path)
    assert contents(tmp_path) == {}


@posix_only
def test_permissions_are_ordinary_or_the_old_files(tmp_path):
    ordinary, ours = tmp_path / "ordinary", tmp_path / "ours"
    ordinary.touch()
    write(ours)
    assert ours.stat().st_mode == ordinary.stat().st_mode
    ours.chmod(0o640)
    write(ours)
    assert stat.S_IMODE(ours.stat().st_mode) == 0o640


@posix_only
def test_a_link_is_followed_and_a_pipe_is_left_alone(tmp_path):
    (tmp_path / "link").symlink_to("real")
    write(tmp_path / "link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "new"
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ti.ArgumentError, match="a device"):
        write(tmp_path / "pipe")


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_partial_file(tmp_path, name):
    write(tmp_path / "out", "old")
    code = f"""
import signal, sys
from tidyimb.core.writing import write_atomically
signal.signal(signal.{name}, signal.SIG_DFL)  # under nohup it starts out ignored
with write_atomically(sys.argv[1]) as temporary:
    temporary.write_text("half")
    signal.raise_signal(signal.{name})
"""
    assert subprocess.run([sys.executable, "-c", code, tmp_path / "out"]).returncode == -getattr(signal, name)
    assert contents(tmp_path) == {"out": "old"}


@pytest.mark.parametrize("handler", [signal.SIG_DFL, signal.SIG_IGN, signal.default_int_handler])
def test_signal_handlers_are_left_as_they_were(tmp_path, handler):
    before = signal.signal(signal.SIGTERM, handler)
    try:
        with write_atomically(tmp_path / "out"):
            assert handler == signal.SIG_DFL or signal.getsignal(signal.SIGTERM) == handler
        assert signal.getsignal(signal.SIGTERM) == handler
    finally:
        signal.signal(signal.SIGTERM, before)


def test_writing_from_another_thread(tmp_path):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(write, tmp_path / "out").result()
    assert contents(tmp_path) == {"out": "new"}
