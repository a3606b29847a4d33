"""Every public function, step, metric and method has a real signature, explains each argument and has an example.

`python -m tests.test_docstrings` lists what is lacking and prints the share that pass. Words after it keep only the
names or modules that contain one of them, as in `python -m tests.test_docstrings recipes dials`.
"""

import doctest
import inspect
import re
import sys
from functools import cache

import pytest

import tidyimb as ti
from tidyimb.testing import check_engine, check_step

# Users meet these classes only when they write a step or an engine, so the example for a method is a whole subclass.
# The manual has those, and here each method must only explain its arguments.
INTERFACES = (ti.Engine, ti.EngineFit, ti.Problem, ti.Step, ti.FittedStep, ti.TrainingData)


@cache
def public_objects():
    """Everything that `ti`, `ti.datasets` and `tidyimb.testing` export, by name."""
    return (
        {name: getattr(ti, name) for name in ti.__all__}
        | {f"datasets.{name}": getattr(ti.datasets, name) for name in ti.datasets.__all__}
        | {"testing.check_engine": check_engine, "testing.check_step": check_step}
    )


def public_functions():
    return {name: x for name, x in public_objects().items() if callable(x) and not inspect.isclass(x)}


@cache
def public_methods():
    """The methods of public classes, including steps. One that is inherited, or also a function, counts once."""
    methods, seen = {}, set(map(id, public_functions().values()))
    classes = filter(inspect.isclass, public_objects().values())
    for owner in sorted(classes, key=lambda kind: len(kind.__mro__)):  # parents first
        for name, method in inspect.getmembers(owner, inspect.isfunction):
            if (
                not name.startswith("_")
                and method.__module__.startswith("tidyimb")
                and id(method) not in seen
            ):
                seen.add(id(method))
                methods[f"{owner.__name__}.{name}"] = method
    return methods


def running_examples(examples):
    return tuple(example.source for example in examples if not example.options.get(doctest.SKIP))


@cache
def collected_examples():
    """The code of each docstring that `pytest --doctest-modules` finds. It misses, say, those set on an instance."""
    public_methods()  # imports each module that has a public name
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("tidyimb.")]
    finder = doctest.DocTestFinder()
    return {running_examples(test.examples) for module in modules for test in finder.find(module)}


def described_arguments(docstring):
    """The names that have some text in the `Args:` section. An entry may be for several, as in `low, high: ...`."""
    section = re.search(r"^Args:\n((?: {4}.*\n?|\n)+)", docstring, re.MULTILINE)
    entries = (
        re.findall(r"^ {4}(?! )([\w*\\, ]+)(?:\(.*?\))?:(?: +|\n {5,})\S", section[1], re.MULTILINE)
        if section
        else []
    )
    return {name for entry in entries for name in re.findall(r"\w+", entry)}


def lacks(function, *, is_method=False, needs_example=True):
    """What the help of `function` lacks, in words."""
    docstring = inspect.getdoc(function) or ""
    parameters = list(inspect.signature(function).parameters.values())[1 if is_method else 0 :]
    described = described_arguments(docstring)
    examples = running_examples(doctest.DocTestParser().get_examples(docstring))

    lacking = [] if docstring else ["a docstring"]
    if any(p.kind is p.VAR_POSITIONAL and p.name == "args" for p in parameters):
        lacking.append("a real signature")
    elif missing := [p.name for p in parameters if p.name not in described]:
        lacking.append(f"Args for {', '.join(missing)}")
    if needs_example and not examples:
        lacking.append("an example")
    elif examples and examples not in collected_examples():
        lacking.append("an example that pytest collects")
    return lacking


def function_gaps():
    return {name: lacks(function) for name, function in public_functions().items()}


def method_gaps():
    interfaces = tuple(f"{interface.__name__}." for interface in INTERFACES)
    return {
        name: lacks(method, is_method=True, needs_example=not name.startswith(interfaces))
        for name, method in public_methods().items()
    }


def report(gaps):
    lines = [f"{name} lacks {'; '.join(lacking)}" for name, lacking in gaps.items() if lacking]
    passed = len(gaps) - len(lines)
    return "\n".join([*lines, f"{passed} of {len(gaps)} pass ({passed / max(len(gaps), 1):.1%})."])


@pytest.mark.parametrize("find_gaps", [function_gaps, method_gaps], ids=["functions", "steps and methods"])
def test_every_public_name_has_full_help(find_gaps):
    gaps = find_gaps()
    if any(gaps.values()):
        pytest.fail(report(gaps), pytrace=False)


def test_each_kind_of_name_is_checked():
    assert {"boost_tree", "recall", "recall_vec", "datasets.titanic", "testing.check_step"} <= set(
        function_gaps()
    )
    assert {"Recipe.step_smote", "Tailor.adjust_prior", "Workflow.fit"} <= set(method_gaps())


def test_each_gap_is_noticed():
    def verb(x, /, *args, **kwargs):
        pass

    def partly_described(low, high, size, *columns, seed, **options):
        """Mentions seed: but not in the section.

        Args:
            low, high: The ends.
            size:
            *columns:
                The columns. Also
                options: is not an entry here.

        >>> "an example outside the package"
        """

    def skipped():
        """>>> ti.set_seed(1)  # doctest: +SKIP"""

    assert lacks(verb) == ["a docstring", "a real signature", "an example"]
    assert lacks(partly_described) == ["Args for size, seed, options", "an example that pytest collects"]
    assert lacks(skipped) == ["an example"]
    assert lacks(ti.boost_tree) == []


if __name__ == "__main__":
    checked = public_functions() | public_methods()
    chosen = {
        name: lacking
        for name, lacking in (function_gaps() | method_gaps()).items()
        if any(word in f"{name} {checked[name].__module__}" for word in sys.argv[1:] or [""])
    }
    print(report(chosen))
