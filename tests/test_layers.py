"""Data flows one way. Imports inside functions and those for type checking count too."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import ddpref

LAYERS = [
    "errors", "checks", "words", "files", "progress", "language", "formats", "tables", "media",
    "sources", "columns", "objective", "search", "learning", "explanation", "render", "selection",
    "evaluation", "__init__", "studio", "cli", "__main__",
]  # fmt: skip
ROOT = Path(ddpref.__file__).parent
FILES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in sorted(ROOT.rglob("*.py"))
}


def imports(module):
    """The modules of ddpref that a module imports."""
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in FILES)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            if node.module in FILES:
                names = (f"{node.module}.{alias.name}" for alias in node.names)
                yield from (name if name in FILES else node.module for name in names)


def layer(module):
    return LAYERS.index(FILES[module].relative_to(ROOT).parts[0].removesuffix(".py"))


@pytest.fixture(scope="module")
def graph():
    return {module: set(imports(module)) for module in FILES}


def test_a_layer_imports_only_from_those_before_it(graph):
    upward = [(one, other) for one in graph for other in graph[one] if layer(other) > layer(one)]
    assert not upward


def test_no_files_import_each_other_in_a_circle(graph):
    TopologicalSorter(graph).prepare()  # its error lists the circle


def test_importing_the_package_loads_no_slow_library():
    code = "import sys, ddpref; print({'numba', 'numpy', 'polars', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
