"""No text in an edited file can reach another file, a server or code."""

import contextlib
import json
import struct
from pathlib import Path

import pytest

import tidyimb as ti
from tests.helpers import ignore_warnings
from tests.persist.cases import NEW_ROWS, edit_records, fit_of, members_of, output_of, write_members
from tests.persist.targets import QUERIES, SECRET, Targets

pytestmark = ignore_warnings

FIXTURES = Path(__file__).parents[1] / "fixtures" / "saved" / "v1"


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    with Targets(tmp_path_factory.mktemp("targets")) as running:
        yield running


def saved(name, path):
    ti.save(fit_of(name), path)
    return path


def assert_refused(path, message):
    with pytest.raises(ti.DataError, match=f"is damaged.*{message}"):
        ti.load(path)


@pytest.mark.parametrize("name", ["recipe-step_mutate", "recipe-step_filter"])
def test_a_query_in_an_expression(name, targets, path):
    saved(name, path)
    for text in (query.replace("PLACE", place) for query in QUERIES for place in (targets.file, targets.url)):
        edit_records(path, "recipe.expression", lambda record, text=text: record | {"text": text})
        with pytest.raises(ti.DataError, match="is damaged") as refusal:
            ti.load(path)
        assert SECRET not in f"{refusal.value} {refusal.value.__cause__}", text
        assert not targets.take_requests(), text


def test_an_expression_may_say_from(path):
    text = "EXTRACT(MONTH FROM day) + LENGTH(TRIM(BOTH 'select' FROM text))"
    prepped = ti.recipe("y ~ day + text").step_mutate(new=text).prep(NEW_ROWS)
    ti.save(prepped, path)
    assert ti.load(path).bake(NEW_ROWS).equals(prepped.bake(NEW_ROWS))


@pytest.mark.parametrize(
    "name", ["model-formula", "workflow-selectors", "workflow-tailor-costs", "recipe-step_date"]
)
def test_every_other_text(name, targets, path):
    members = members_of(saved(name, path))
    document, records = members["fit.json"].decode(), []
    json.loads(document, object_hook=lambda record: records.append(record))
    values = (value for record in records for field, value in record.items() if field != "$")
    texts = {
        item for value in values for item in (value if type(value) is list else [value]) if type(item) is str
    }
    for text in sorted(each for each in texts if not each.startswith("data/")):
        for new in (targets.url, QUERIES[0].replace("PLACE", targets.url)):
            write_members(path, members | {"fit.json": document.replace(json.dumps(text), json.dumps(new))})
            with contextlib.suppress(ti.TidyimbError):
                output_of(ti.load(path), NEW_ROWS)
            assert not targets.take_requests(), text


def test_a_time_zone_is_not_a_path(targets, path):
    zoned = {"name": "Datetime", "parameters": ["us", targets.file]}
    edit_records(saved("recipe-step_date", path), "dtype", lambda record: record | zoned)
    assert_refused(path, "time zone")


def test_an_activation_is_not_any_function_of_torch(path):
    ti.save(ti.load(FIXTURES / "model-weighted-loss.tidyimb"), path)
    edit_records(path, "model.mlp", lambda record: record | {"activation": "dropout"})
    assert_refused(path, "no such activation")


@pytest.mark.parametrize("name", [b"base_score", b"boost_from_average", b"num_target"])
def test_a_parameter_of_a_booster_is_a_number(name, path):
    members = members_of(saved("model-boost_tree-xgboost-three", path))
    (member,) = (each for each in members if each.endswith(".ubj"))
    content = members[member]
    start = content.index(name + b"SL") + len(name) + 2
    end = start + 8 + struct.unpack_from(">Q", content, start)[0]
    text = b"[" * 1_000_000 if name == b"base_score" else b"x"  # the brackets would overflow xgboost's stack
    changed = content[:start] + struct.pack(">Q", len(text)) + text + content[end:]
    assert_refused(write_members(path, members | {member: changed}), "is not a number")
