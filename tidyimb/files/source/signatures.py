"""Identify a file's format from its first bytes."""

import codecs
import re
from typing import Literal

from tidyimb.core.errors import DataError
from tidyimb.files.source.file import SourceFile

FileFormat = Literal[
    "delimited text", "Excel", "Parquet", "R data", "ARFF", "JSON Lines", "Stata", "SPSS", "SAS"
]

_START_BYTES = 2**18  # an ARFF file may start with pages of comments
_SIGNATURES: dict[bytes, FileFormat] = {
    rb"PAR1[\0-\x08\x0e-\x1f]": "Parquet",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "Excel",
    rb"RD[XAB][23]\r?\n|X\n\0\0\0|B\n[\x02\x03]\0|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n": "R data",
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0": "Stata",
    rb"\$FL[23]@\(#\)|(?s:.{40})ASCII SPSS PORT FILE|(?s:.{400,500})SPSSPORT": "SPSS",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB(RARY|V8)": "SAS",
}
_TEXT_SIGNATURES: dict[bytes, FileFormat] = {
    rb"(?i)(\s|%[^\r\n]*)*+@(relation|attribute)\s": "ARFF",
    rb'\s*\{[ \t]*(\}|"[^"\r\n]*"[ \t]*:)': "JSON Lines",
}
_UNSUPPORTED = {
    rb"%PDF-": "a PDF document",
    rb"(?i)\s*<(\?xml|!doctype|html)": "HTML or XML",
    rb'\s*(\{\s*"|\[\s*[{\[])': "JSON, but not JSON Lines, which has an object on each line",
    rb"\0{12}\xc2\xea\x81\x63": "a SAS catalog, which holds only the labels for a .sas7bdat file",
    rb"\*\*COMPRESSED\*\*": "from SAS's PROC CPORT, which only SAS can read",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    rb"version https://git-lfs": "a Git LFS pointer to data that have not been fetched",
}
# Not .xls, which many programs put on tab-separated text.
_FORMAT_BY_SUFFIX = {
    ".parquet": "Parquet",
    ".xlsx": "Excel",
    ".rds": "R data",
    ".rdata": "R data",
    ".rda": "R data",
}
_FORMAT_BY_SUFFIX |= {".dta": "Stata", ".sav": "SPSS", ".zsav": "SPSS", ".sas7bdat": "SAS", ".xpt": "SAS"}


def detect_format(source: SourceFile) -> FileFormat:
    if not (start := source.peek(_START_BYTES)):
        raise DataError("The file is empty.")
    text = start.removeprefix(codecs.BOM_UTF8)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = start[2:].replace(b"\0", b"")  # the signatures are ASCII
    for signatures, content in ((_SIGNATURES, start), (_TEXT_SIGNATURES, text)):
        for signature, kind in signatures.items():
            if re.match(signature, content):
                return kind
    for signature, description in _UNSUPPORTED.items():
        if re.match(signature, text):
            raise DataError(f"The file is {description}. It cannot be read as a table.")
    if source.suffixes and (expected := _FORMAT_BY_SUFFIX.get(source.suffixes[-1])):
        raise DataError(f"The name promises {expected}, but the file starts with {start[:20]!r}.")
    return "delimited text"
