"""`help()` explains everything that is public, and its examples run."""

import dataclasses
import doctest
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import phasecast as pc
import pytest
from phasecast.evaluation.ensemble import Calibration

REFERENCE = (Path(__file__).parents[1] / "docs" / "python.md").read_text("utf-8")
MODULES = [pc, *(importlib.import_module(found.name) for found in pkgutil.walk_packages(pc.__path__, "phasecast."))]
EXAMPLES = [found for module in MODULES for found in doctest.DocTestFinder().find(module) if found.examples]


def public_things():
    """What is exported, and the classes of what that returns."""
    things = [getattr(pc, name) for name in pc.__all__ if not inspect.ismodule(getattr(pc, name))]
    for module in (pc.metrics, pc.systems):
        own = (thing for name, thing in vars(module).items() if not name.startswith("_"))
        things += [thing for thing in own if getattr(thing, "__module__", None) == module.__name__]
    results = [inspect.signature(thing).return_annotation for thing in things if inspect.isfunction(thing)]
    things += [result for result in results if getattr(result, "__module__", "").startswith("phasecast.")]
    return list(dict.fromkeys([*things, Calibration]))


CLASSES = [thing for thing in public_things() if inspect.isclass(thing)]
FUNCTIONS = [thing for thing in public_things() if inspect.isfunction(thing)]
RESULTS_METHODS = {
    member
    for owner in CLASSES
    if not issubclass(owner, Exception) and not getattr(owner, "_is_protocol", False)
    for name, member in inspect.getmembers(owner, inspect.isroutine)
    if re.search(rf"[`.]{name}\(", REFERENCE) and name not in ("fit", "describe") and callable(member)
}


def section(thing, title):
    found = re.search(
        rf"^{title}\n-+\n(.*?)(?=^\w+\n-+$|\Z)", inspect.cleandoc(thing.__doc__), re.DOTALL | re.MULTILINE
    )
    return found[1] if found else ""


def explained(thing):
    text = section(thing, "Parameters") + section(thing, "Attributes")
    return {name.lstrip("*") for line in re.findall(r"^\S.*", text, re.MULTILINE) for name in line.split(", ")}


def name_of(thing):
    return thing.__qualname__


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_the_examples_run(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # With none of its module's names, as a reader who pastes it has none.
    example.globs = {"__name__": "example"}
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed == 0


@pytest.mark.parametrize("function", [*FUNCTIONS, *sorted(RESULTS_METHODS, key=name_of)], ids=name_of)
def test_a_function_explains_its_parameters_and_result(function):
    signature = inspect.signature(function)
    assert explained(function) == set(signature.parameters) - {"self"}
    assert bool(section(function, "Returns")) == (signature.return_annotation is not None)
    assert ">>>" in section(function, "Examples")


@pytest.mark.parametrize("owner", CLASSES, ids=name_of)
def test_a_class_explains_its_fields_and_members(owner):
    assert ">>>" in section(owner, "Examples")
    if dataclasses.is_dataclass(owner):
        assert explained(owner) == {field.name for field in dataclasses.fields(owner)}
    members = {
        name: member
        for base in owner.__mro__
        if base.__module__.startswith("phasecast")
        for name, member in vars(base).items()
    }
    callables = {name: member for name, member in members.items() if hasattr(member, "__get__") and name[0] != "_"}
    assert [name for name in callables if not getattr(owner, name).__doc__] == []
