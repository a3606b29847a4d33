"""R's .rds and .RData files. They are parsed as data: nothing in them is evaluated.

rdata parses the file, and the columns are converted here. Its own converter fails on a workspace that holds a
function and on a factor with an NA level, and reads dates as numbers.
"""

import warnings
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from tidyimb.core.errors import DataError
from tidyimb.core.text import format_list, suggestion
from tidyimb.files.formats.r.deferred_strings import expand_deferred_strings
from tidyimb.files.layout.row_names import drop_row_numbers, unused_index_name
from tidyimb.files.options import ReadOptions
from tidyimb.files.source.file import MAX_WHOLE_BYTES, SourceFile, corrupt_file_error

if TYPE_CHECKING:
    from rdata.parser import RObject

_LATIN1, _UTF8, _ASCII = 1 << 2, 1 << 3, 1 << 6  # among the flags of a string


def read_r(source: SourceFile, options: ReadOptions) -> pl.DataFrame:
    converter, top, is_workspace = parse_r_file(source, options)
    return converter.frame(converter.choose(top, options.object_name, is_workspace=is_workspace), options)


def read_r_frames(source: SourceFile) -> tuple[dict[str, pl.DataFrame], list[str]]:
    """Every data frame of a workspace, or the one of an .rds file, and the columns that are ordered factors."""
    converter, top, is_workspace = parse_r_file(source, options := ReadOptions())
    objects = converter.pairs(top) if is_workspace else [("", top)]
    if not (frames := {name: value for name, value in objects if converter.is_frame(value)}):
        raise DataError("The file holds no data frame. R's other objects, such as its fits, cannot be read.")
    ordered = [name for frame in frames.values() for name in converter.ordered_columns(frame)]
    return {name: converter.frame(frame, options) for name, frame in frames.items()}, ordered


def parse_r_file(source: SourceFile, options: ReadOptions) -> tuple["RConverter", "RObject", bool]:
    from rdata.parser import DEFAULT_ALTREP_MAP, parse_data

    data = source.read(MAX_WHOLE_BYTES)
    expanders = {**DEFAULT_ALTREP_MAP, b"deferred_string": expand_deferred_strings}
    is_workspace = data.startswith(b"RD")
    try:
        with warnings.catch_warnings(action="ignore"):  # rdata warns about file extensions
            try:
                parsed = parse_data(
                    data, altrep_constructor_dict=expanders, extension=None if is_workspace else ".rds"
                )
            except (ValueError, NotImplementedError):  # the other parser uses rdata's private names
                from tidyimb.files.formats.r.lenient_parser import parse_leniently

                if not data.startswith(b"X\n", 5 * is_workspace):
                    raise
                parsed = parse_leniently(data.partition(b"X\n")[2], expanders)
    except NotImplementedError as error:
        raise DataError(
            f"The file holds an R object that cannot be read ({error}). Save the data frame alone, with saveRDS()."
        ) from None
    except Exception as error:  # rdata has no error class, and fails in many ways on damaged input
        raise corrupt_file_error("R", error) from None
    return RConverter(options.encoding or parsed.extra.encoding or "utf-8"), parsed.object, is_workspace


class RConverter:
    def __init__(self, encoding: str) -> None:
        self.encoding = encoding

    def choose(self, top: "RObject", name: str | None, *, is_workspace: bool) -> "RObject":
        if is_workspace:
            objects = dict(self.pairs(top))
        elif top.info.type.name == "VEC" and not self.is_frame(top) and self.texts(top, "names"):
            objects = dict(zip(map(str, self.texts(top, "names")), top.value, strict=False))
        elif name is not None:
            raise DataError("The file holds one object, which has no name. Leave out object_name=.")
        else:
            objects = {"": top}
        frames = [key for key, value in objects.items() if self.is_frame(value)]
        if not frames:
            found = f"only {format_list(objects)}" if is_workspace and objects else "another kind of object"
            raise DataError(
                f"The file holds no data frame, but {found}. In R, convert it with as.data.frame()."
            )
        if name is None and len(frames) > 1:
            raise DataError(
                f"The file holds the data frames {format_list(frames)}. Choose one with object_name=."
            )
        if name is not None and name not in frames:
            raise DataError(
                f"object_name={name!r} is not a data frame in the file. {suggestion(name, frames)}"
            )
        return objects[frames[0] if name is None else name]

    def frame(self, frame: "RObject", options: ReadOptions) -> pl.DataFrame:
        names = [name or f"X{at + 1}" for at, name in enumerate(self.texts(frame, "names"))]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise DataError(
                f"Several columns are named {format_list(repeated)}. In R, rename them with make.unique()."
            )
        if len(names) != len(frame.value):
            raise DataError("The columns of the data frame have no names.")
        columns = [
            self.column(name, vector).alias(name) for name, vector in zip(names, frame.value, strict=True)
        ]
        if (row_names := self._row_names(frame, unused_index_name(names))) is not None:
            columns.insert(0, row_names)
        if len({len(column) for column in columns}) > 1:
            raise DataError("This R file is damaged: its columns differ in length.")
        return drop_row_numbers(pl.DataFrame(columns), None if row_names is None else row_names.name, options)

    def ordered_columns(self, frame: "RObject") -> list[str]:
        columns = zip(self.texts(frame, "names"), frame.value, strict=False)
        return [str(name) for name, vector in columns if "ordered" in self.texts(vector, "class")]

    def _row_names(self, frame: "RObject", name: str) -> pl.Series | None:
        if (vector := self.attribute(frame, "row.names")) is None:
            return None
        values = self.column(name, vector).alias(name)
        # Without row names, R saves NA and the number of rows.
        return None if values.is_empty() or (values.dtype.is_numeric() and values[0] is None) else values

    def column(self, name: str, vector: "RObject") -> pl.Series:
        kind, classes, shape = (
            vector.info.type.name,
            self.texts(vector, "class"),
            self.attribute(vector, "dim"),
        )
        is_matrix = shape is not None and np.prod(shape.value[1:]) != 1
        if is_matrix or kind not in ("STR", "LGL", "INT", "REAL"):
            found = (
                "a matrix" if is_matrix else next(iter(classes), {"VEC": "a list"}.get(kind, kind.lower()))
            )
            raise DataError(
                f"Column {name!r} is {found}, and not a plain vector. In R, convert it or drop it."
            )
        if kind == "STR":
            return pl.Series([self._text(item) for item in vector.value], dtype=pl.String)
        raw = np.ma.getdata(vector.value)
        if "integer64" in classes:
            return pl.Series(raw.astype(np.float64).view(np.int64)).replace(np.iinfo(np.int64).min, None)
        values = pl.Series(raw.astype({"LGL": np.bool_, "INT": np.int64, "REAL": np.float64}[kind]))
        values = values.fill_nan(None) if kind == "REAL" else values
        values = values.set(pl.Series(np.ma.getmaskarray(vector.value)), None)
        if "factor" in classes:
            levels = pl.Series(self.texts(vector, "levels"), dtype=pl.String)
            if not values.is_between(1, len(levels)).all():
                raise DataError(f"This R file is damaged: the factor {name!r} has codes without levels.")
            return levels.cast(pl.Enum(levels.drop_nulls().unique(maintain_order=True))).gather(values - 1)
        if "Date" in classes:
            return values.floor().cast(pl.Int32, strict=False).cast(pl.Date)
        if "POSIXct" in classes:
            return self._times(values, vector)
        return values

    def _times(self, seconds: pl.Series, vector: "RObject") -> pl.Series:
        times = (seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Datetime("us", "UTC"))
        try:
            return times.dt.convert_time_zone(next(iter(self.texts(vector, "tzone")), None) or "UTC")
        except pl.exceptions.ComputeError:  # a zone that only R knows; the instants are right regardless
            return times

    def is_frame(self, value: "RObject") -> bool:
        return value.info.type.name == "VEC" and "data.frame" in self.texts(value, "class")

    def pairs(self, node: "RObject | None") -> Iterator[tuple[str, "RObject"]]:
        """The entries of a pairlist, in which R keeps attributes and workspaces."""
        while node is not None and node.info.type.name == "LIST" and node.tag is not None:
            symbol = node.tag.referenced_object or node.tag
            value, node = node.value
            yield self._text(symbol.value) or "", value

    def attribute(self, owner: "RObject", name: str) -> "RObject | None":
        return dict(self.pairs(owner.attributes)).get(name)

    def texts(self, owner: "RObject", name: str) -> list[str | None]:
        found = self.attribute(owner, name)
        return [self._text(item) for item in found.value] if found and found.info.type.name == "STR" else []

    def _text(self, item: "RObject") -> str | None:
        if item.value is None:
            return None
        is_marked = item.info.gp & (_UTF8 | _ASCII)
        encoding = "cp1252" if item.info.gp & _LATIN1 else "utf-8" if is_marked else self.encoding
        try:
            return str(item.value, encoding)
        except (UnicodeError, LookupError):
            raise DataError(
                f"The text {item.value[:40]!r} is not {encoding}. Name its encoding with encoding=."
            ) from None
