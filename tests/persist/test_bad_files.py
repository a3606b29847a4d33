"""A bad file gets a clear error, and never crashes or hangs Python."""

import contextlib
import io
import json
import os
import pickle
import random
import struct
import zipfile

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import tidyimb as ti
from tests.helpers import FIXTURES, ignore_warnings
from tests.persist.cases import (
    NEW_ROWS,
    edit_records,
    fit_of,
    members_of,
    output_of,
    records_in,
    write_members,
)
from tidyimb.persist import limits

pytestmark = ignore_warnings

FOREST, BOOSTER = "model-rand_forest-ranger", "model-boost_tree-xgboost-three"


def saved(name, path):
    ti.save(fit_of(name), path)
    return path


def assert_refused(path, message):
    with pytest.raises(ti.DataError, match=f"fit.tidyimb' .*{message}"):
        ti.load(path)


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"PK", "is cut short"),
        (pickle.dumps([1]), "looks like a pickle"),
        (b"x,y\n1,2\n", "not written by save.*not a zip"),
    ],
)
def test_foreign_files(content, message, path):
    path.write_bytes(content)
    assert_refused(path, message)


@pytest.mark.parametrize("members", [{"xl/workbook.xml": "<a/>"}, {"tidyimb.json": "[]"}])
def test_another_zip(members, path):
    assert_refused(write_members(path, members), "zip file of something else")


def test_what_is_not_a_file(path):
    assert_refused(path, "does not exist")
    getattr(os, "mkfifo", os.mkdir)(path)
    assert_refused(path, "is not a file")


def test_a_newer_format(path):
    header = json.dumps({"format": "tidyimb", "version": 99, "release": "7.1"})
    assert_refused(write_members(path, {"tidyimb.json": header}), "version 99, from tidyimb 7.1.* Upgrade")


def test_a_kind_from_a_newer_release(path):
    edit_records(saved("recipe-step_log", path), "fitted.log", lambda record: {"$": "fitted.wavelet"})
    header = json.dumps({"format": "tidyimb", "version": 1, "release": "7.1"})
    write_members(path, members_of(path) | {"tidyimb.json": header})
    assert_refused(path, "comes from tidyimb 7.1 and holds a 'fitted.wavelet'.* Upgrade")


@pytest.mark.parametrize(
    ("name", "kind", "change", "message"),
    [
        ("recipe-step_log", "fitted.log", {"$": "recipes.steps.transforms.FittedLog"}, "unknown kind"),
        ("recipe-step_log", "fitted.log", {"extra": 1}, "fitted.log has the wrong fields"),
        ("recipe-step_log", "fitted.log", {"base": "e"}, "base of a fitted.log has the wrong type"),
        ("recipe-step_log", "fitted.log", {"columns": ["absent"]}, "absent"),
        ("recipe-step_log", "dtype", {"name": "read_csv"}, "not a type of column"),
        ("recipe-step_mutate", "recipe.expression", {"text": "(SELECT 1 FROM t)"}, "holds a query"),
        ("model-isolation_forest-sklearn", "engine.isolation_trees", {"depth": 10**12}, "too deep"),
        ("model-nearest_neighbor-kknn", "engine.neighbors", {"neighbors": 10**12}, "too few neighbours"),
        ("model-nearest_neighbor-kknn", "engine.neighbors", {"class_count": 10**12}, "wrong classes"),
        (FOREST, "array", {"member": "data/0.npy"}, "data/0.npy is missing"),
        (FOREST, "tree_arrays", {"width": 4}, "a tree has the wrong columns"),
        ("model-ensemble-of-forests", "tree_arrays", {"width": 4}, "a tree has the wrong columns"),
    ],
)
def test_a_changed_record(name, kind, change, message, path):
    assert_refused(
        edit_records(saved(name, path), kind, lambda record: record | change), f"is damaged.*{message}"
    )


@pytest.mark.parametrize("levels", [None, {"$": "tuple", "items": []}])
def test_a_nominal_predictor_without_levels(levels, path):
    def emptied(design):
        values = [old and levels for old in design["levels"]["values"]]
        return design | {"levels": design["levels"] | {"values": values}}

    assert_refused(edit_records(saved(FOREST, path), "formula.design", emptied), "text has no levels")


def test_a_part_alone_is_no_fit(path):
    assert_refused(
        write_members(path, members_of(saved("tailor", path)) | {"fit.json": "[1]"}), "holds no fit"
    )


@pytest.mark.parametrize("depth", [250, 100_000])
def test_deep_nesting(depth, path):
    members = members_of(saved("tailor", path)) | {"fit.json": "[" * depth + "]" * depth}
    assert_refused(write_members(path, members), "nested too deeply, over the limit of 200")


@pytest.mark.parametrize(
    ("member", "size", "message"),
    [
        (b"fit.json", 2**28 + 1, "268,435,457 bytes of JSON, over the limit of 268,435,456"),
        (b"data/0.npy", 2**32 - 2, "over the limit of 4,294,967,296"),
        (b"data/0.npy", 2**30, "bytes of arrays once unpacked"),
    ],
)
def test_declared_sizes_are_checked_before_unpacking(member, size, message, path):
    content = bytearray(saved(FOREST, path).read_bytes())
    struct.pack_into("<I", content, content.rindex(member) - 22, size)  # in the zip's directory
    path.write_bytes(content)
    assert_refused(path, f"is too large.*{message}")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_JSON_BYTES", "MAX_MEMBERS"])
def test_save_keeps_to_the_limits_of_load(limit, path, monkeypatch):
    saved(FOREST, path)
    monkeypatch.setattr(limits, limit, 3)
    assert_refused(path, "over the limit of 3")
    with pytest.raises(ti.ArgumentError, match="cannot be saved, because its file is too large"):
        saved(FOREST, path)


def test_a_file_that_was_zipped_again(path):
    members = members_of(saved(FOREST, path))
    assert repr(ti.load(write_members(path, members, zipfile.ZIP_DEFLATED))) == repr(fit_of(FOREST))
    assert_refused(write_members(path, members, zipfile.ZIP_BZIP2), "unknown compression")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npy(np.array([{}], object)), "not of plain numbers"),
        (npy(np.zeros(2)).replace(b"(2,), }" + b" " * 12, b"(2000000000000,), }"), "does not fill its shape"),
    ],
    ids=["objects", "huge"],
)
def test_a_bad_array(content, message, path):
    assert_refused(write_members(path, members_of(saved(FOREST, path)) | {"data/0.npy": content}), message)


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("left", 0, "no such child"),
        ("right", -1, "no such child"),
        ("right", 10**6, "no such child"),
        ("columns", 3, "no such column"),
        ("columns", -2, "wrong number of splits"),
        ("sizes", 10**9, "wrong number of nodes"),
    ],
)
def test_a_bad_node_of_a_forest_in_format_1(field, value, message, path):
    members = members_of(FIXTURES / "saved" / "v1" / f"{FOREST}.tidyimb")
    assert_refused(write_members(path, with_element(members, "forest", field, 0, value)), message)


@pytest.mark.parametrize(
    ("field", "place", "value", "message"),
    [
        ("splits", (0, 0), 3, "no such column"),
        ("splits", (0, 0), -4, "no such column"),
        ("splits", (0, 0), -1, "no such levels"),
        ("splits", (0, 1), 0, "no such child"),
        ("splits", (1, 2), 0, "no such child"),
        ("splits", (0, 3), 10**6, "no such child"),
        ("splits", (0, 2), -(10**6), "no such child"),
        ("ends", (0, 0), 10**9, "wrong number of nodes"),
        ("ends", (0, 0), -1, "wrong number of nodes"),
        ("ends", (-1, 1), 1, "wrong number of nodes"),
        ("ends", (0, 1), 0, "a leaf has no value"),
    ],
)
def test_a_bad_node_of_a_forest(field, place, value, message, path):
    members = members_of(saved(FOREST, path))
    assert_refused(write_members(path, with_element(members, "tree_arrays", field, place, value)), message)


def with_element(members, kind, field, place, value):
    (record,) = (each for each in records_in(json.loads(members["fit.json"])) if each["$"] == kind)
    array = np.load(io.BytesIO(members[record[field]["member"]]))
    array[place] = value
    return members | {record[field]["member"]: npy(array)}


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        (b"left_children", 0, "no such child"),
        (b"right_children", 10**6, "no such child"),
        (b"split_indices", 10**6, "no such column"),
        (b"parents", 5, "wrong parent"),
    ],
)
def test_a_bad_node_of_a_booster(field, value, message, path):
    members = members_of(saved(BOOSTER, path))
    (name,) = (name for name in members if name.endswith(".ubj"))
    content = bytearray(members[name])
    struct.pack_into(">i", content, content.index(field) + len(field + b"[$l#L") + 8, value)
    assert_refused(write_members(path, members | {name: content}), message)


def test_every_truncation(path):
    content = saved(FOREST, path).read_bytes()
    for size in [*range(1, len(content), 97), len(content) - 1]:
        path.write_bytes(content[:size])
        assert_refused(path, "is cut short")


def with_flipped_bit(content, rng):
    damaged = bytearray(content)
    damaged[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
    return damaged


@pytest.mark.parametrize("name", [FOREST, "workflow-tailor-isotonic"])
def test_a_flipped_bit_is_refused_or_changes_nothing(name, path):
    content, expected, rng = (
        saved(name, path).read_bytes(),
        output_of(fit_of(name), NEW_ROWS),
        random.Random(1),
    )
    for _ in range(150):
        path.write_bytes(with_flipped_bit(content, rng))
        with contextlib.suppress(ti.DataError):
            assert_frame_equal(output_of(ti.load(path), NEW_ROWS), expected, check_exact=True)


def assert_refused_or_usable(path):
    """For damage behind a matching checksum. A changed number cannot be told from a true one."""
    with contextlib.suppress(ti.TidyimbError), np.errstate(all="ignore"):
        assert output_of(ti.load(path), NEW_ROWS).height


@pytest.mark.parametrize("name", [FOREST, BOOSTER, "model-isolation_forest-sklearn"])
def test_damaged_members(name, path):
    members, rng = members_of(saved(name, path)), random.Random(2)
    data = [member for member in members if member.startswith("data/")]
    for member in rng.choices(data, [len(members[member]) for member in data], k=200):
        assert_refused_or_usable(
            write_members(path, members | {member: with_flipped_bit(members[member], rng)})
        )


@pytest.mark.parametrize(
    "name", [FOREST, "workflow-selectors", "model-ensemble-of-boosters", "quantifier-emq"]
)
def test_damaged_fields(name, path):
    members, rng = members_of(saved(name, path)), random.Random(3)
    for _ in range(80):
        records = []
        document = json.loads(
            members["fit.json"], object_hook=lambda each, all=records: all.append(each) or each
        )
        record, other = rng.choices(records, k=2)
        record[rng.choice(list(record))] = rng.choice(
            [None, -1, 10**12, 0.5, "", "y", [], [[]], {}, json.loads(json.dumps(other))]
        )
        assert_refused_or_usable(write_members(path, members | {"fit.json": json.dumps(document)}))
