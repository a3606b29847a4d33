import os

import pytest


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(
        os, "fsync", lambda descriptor: None
    )  # waiting for the disk would take most of the time
    return tmp_path / "fit.tidyimb"
