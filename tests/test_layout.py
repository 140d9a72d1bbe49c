"""The rules of docs/architecture.md."""

import ast
import graphlib
import re
from collections import Counter
from pathlib import Path

import pytest
from phasecast.methods import BY_NAME

PACKAGE = Path(__file__).parents[1] / "python" / "phasecast"
TREES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("*.py")
    if path.parent != PACKAGE or not path.name.startswith("__")
}
LAYERS = (
    *("arraytypes", "errors", "checks", "execution", "files", "reporting", "ranges", "plotting"),
    *("fields", "systems", "metrics", "reading", "data", "preparation", "smoothing", "embedding", "transfer"),
    *("predictor", "transformed", "statespace", "evaluation", "methods", "storage", "forecasting", "cli"),
)


def imports_of(module):
    """Those inside functions, and those only for type checking, too."""
    names = set()
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
    return {name.removeprefix("phasecast.") for name in names if name.startswith("phasecast.")} & TREES.keys()


def layer(module):
    return LAYERS.index(module.partition(".")[0])


def test_a_package_imports_only_from_those_before_it():
    assert [(module, used) for module in TREES for used in imports_of(module) if layer(used) > layer(module)] == []


def test_no_modules_import_in_a_circle():
    graph = {module: imports_of(module) - {module} for module in TREES}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(TREES)


def test_no_two_files_or_classes_share_a_name():
    files = Counter(path.name for path in PACKAGE.rglob("*.py") if path.name != "__init__.py")
    classes = Counter(node.name for tree in TREES.values() for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in (files + classes).items() if count > 1] == []


@pytest.mark.parametrize("package", ["preparation", "statespace", "evaluation", "forecasting"])
def test_only_the_methods_and_the_model_file_know_the_methods_names(package):
    classes = {method.__name__ for method in BY_NAME.values()}
    for module in (module for module in TREES if module.startswith(package)):
        nodes = list(ast.walk(TREES[module]))
        docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
        strings = {str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings}
        identifiers = {getattr(node, part, None) for node in nodes for part in ("id", "name")}
        assert classes & (identifiers | set(re.findall(r"\w+", " ".join(strings)))) == set(), module
        # A backtest's scores are keyed by what each baseline is.
        assert strings & BY_NAME.keys() == ({"linear"} if module == "forecasting.backtesting" else set()), module
