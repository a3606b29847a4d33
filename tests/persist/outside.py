"""The step and the engine from the manual, as code from outside tidyimb."""

import copy
import re
import sys
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from unittest import mock

import tidyimb as ti
from tidyimb.core.saved import CLASS_BY_NAME, is_outside_name
from tidyimb.models.spec import REGISTERED_ENGINES


def read_page(name):
    return (Path(__file__).parents[2] / "docs" / f"{name}.md").read_text(encoding="utf-8")


def code_blocks(name):
    """The first defines the classes."""
    return re.findall(r"```python\n(.*?)```", read_page(name), re.DOTALL)


def assert_only_public_names(name):
    assert set(re.findall(r"from (tidyimb\S*)", read_page(name))) == {"tidyimb.testing"}
    assert set(re.findall(r"\bti\.(\w+)", read_page(name))) <= set(ti.__all__)


@contextmanager
def restored_registry():
    """Undo what is registered inside. Built-in classes stay, since their modules are imported only once."""
    names, methods = set(CLASS_BY_NAME), set(vars(ti.Recipe))
    try:
        with mock.patch.dict(
            REGISTERED_ENGINES, {model: copy.copy(own) for model, own in REGISTERED_ENGINES.items()}
        ):
            yield
    finally:
        for name in filter(is_outside_name, CLASS_BY_NAME.keys() - names):
            del CLASS_BY_NAME[name]
        for name in vars(ti.Recipe).keys() - methods:
            if name.startswith("step_"):
                delattr(ti.Recipe, name)


@contextmanager
def run_page(name):
    module = sys.modules[name] = ModuleType(name)  # pickle looks its classes up here
    try:
        with restored_registry():
            ti.set_seed(1)
            exec("\n".join(code_blocks(name)), vars(module))
            yield module
    finally:
        del sys.modules[name]
