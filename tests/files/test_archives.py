import zipfile
from pathlib import Path

import polars as pl
import pytest

import tidyimb as ti

FRAME = pl.DataFrame({"a": [1, 2], "b": ["x y", "z"]})


def archive(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as written:
        for name, content in members.items():
            written.writestr(name, content)
    return path


@pytest.mark.parametrize("kind", ["csv", "parquet", "excel", "ndjson"])
def test_the_one_table_in_a_zip_archive(tmp_path, kind):
    getattr(FRAME, f"write_{kind}")(inner := tmp_path / "inner.data")
    extras = dict.fromkeys(
        ["d/", "__MACOSX/d/._t.data", ".DS_Store", "README.txt", "d/t-names.txt", "a.pdf"], ""
    )
    path = archive(tmp_path / "a.zip", extras | {"d/t.data": inner.read_bytes()})
    assert ti.read_data(path).rows() == ti.scan_data(path).collect().rows() == FRAME.rows()


def test_a_compressed_file_in_a_zip_archive(tmp_path):
    inner = Path(__file__).parent.parent / "fixtures" / "files" / "visits.rds"
    assert ti.read_data(archive(tmp_path / "a.zip", {"visits.rds": inner.read_bytes()})).shape == (4, 6)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["train.csv", "test.txt"], "'train.csv', 'test.txt'. Unpack"),
        (["a.pdf"], "no table"),
        ([], "no table"),
    ],
)
def test_an_archive_without_just_one_table(tmp_path, names, message):
    with pytest.raises(ti.DataError, match=message):
        ti.read_data(archive(tmp_path / "a.zip", dict.fromkeys(names, "a\n1\n")))


def test_the_size_limit_counts_unpacked_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr("tidyimb.files.formats.delimited.file.MAX_BYTES", 1_000)
    path = archive(tmp_path / "a.zip", {"a.csv": "a\n" + "1\n" * 1_000})
    with pytest.raises(ti.DataError, match="scan_data"):
        ti.read_data(path)
    assert ti.scan_data(path).collect().height == 1_000
