import pytest


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file, and returns its path."""

    def save(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a small file as long, in blocks, as a large one."""
    monkeypatch.setattr("tidyimb.files.source.file.CHUNK_BYTES", 256)
    monkeypatch.setattr("tidyimb.files.formats.delimited.file._HEAD_BYTES", 128)
