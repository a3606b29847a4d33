import errno
import socket
import sys
import threading
import webbrowser

import pytest

import tidyimb as ti
from tidyimb.app import serving
from tidyimb.cli.explore import explore


@pytest.fixture
def served(monkeypatch):
    """The addresses that would have been served."""
    addresses = []
    monkeypatch.setattr(serving, "warm_up", lambda: None)
    monkeypatch.setattr(serving, "serve", lambda listener: addresses.append(listener.getsockname()))
    return addresses


def test_it_listens_on_loopback_and_opens_a_browser(served, monkeypatch, capsys):
    opened, done = [], threading.Event()
    monkeypatch.setattr(webbrowser, "open", lambda url: (opened.append(url), done.set()))
    explore(port=0)
    ((host, port),) = served
    assert done.wait(30)
    assert host == "127.0.0.1"
    assert opened == [f"http://127.0.0.1:{port}"]
    assert opened[0] in capsys.readouterr().out


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "starlette", None)
    with pytest.raises(ti.TidyimbError, match=r"pip install .*\[app\]"):
        explore(port=0, browser=False)


def test_a_port_that_is_taken(served):
    with (
        socket.create_server(("127.0.0.1", 0)) as other,
        pytest.raises(ti.TidyimbError, match="in use.*--port"),
    ):
        explore(port=other.getsockname()[1], browser=False)


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ({"port": 70000}, 0, "--port must be"),
        ({"host": ""}, 0, "--host is empty"),
        ({}, errno.EACCES, "not allowed.*--port"),
        ({}, errno.EADDRNOTAVAIL, "Cannot listen.*--host"),
    ],
)
def test_an_address_that_cannot_be_used(options, code, message, monkeypatch):
    def refuse(*_arguments, **_options):
        raise OSError(code, "refused")

    monkeypatch.setattr(socket, "create_server", refuse)
    with pytest.raises(ti.TidyimbError, match=message):
        explore(**options, browser=False)
