"""Data flows one way: each folder imports only from those before it."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import ddpref

LAYERS = [
    "errors", "checks", "words", "files", "progress", "language", "formats", "tables", "media",
    "sources", "columns", "objective", "search",
    "selection", "learning", "evaluation", "render", "studio", "cli", "__main__",
]  # fmt: skip
ROOT = Path(ddpref.__file__).parent
FILES = [path.relative_to(ROOT) for path in sorted(ROOT.rglob("*.py")) if path.parent != ROOT]
DISPLAY_HOOKS = {"__repr__", "__str__", "_repr_html_"}


def imports(node, function=None):
    """The layer of each import from ddpref, and the function that it stands in."""
    if isinstance(node, ast.ImportFrom):
        assert not node.level, "imports are absolute"
        names = [f"{node.module}.{alias.name}" for alias in node.names]
    else:
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
    yield from ((name.split(".")[1], function) for name in names if name.startswith("ddpref."))
    for child in ast.iter_child_nodes(node):
        yield from imports(child, node.name if isinstance(node, ast.FunctionDef) else function)


@pytest.mark.parametrize("layer", sorted({path.parts[0] for path in FILES}))
def test_a_folder_imports_only_from_those_before_it(layer):
    allowed = {*LAYERS[: LAYERS.index(layer) + 1], "__version__"}
    for path in (path for path in FILES if path.parts[0] == layer):
        for other, function in imports(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
            assert other in allowed or (other == "render" and function in DISPLAY_HOOKS), path


def test_importing_the_package_loads_no_slow_library():
    code = "import sys, ddpref; print({'numba', 'numpy', 'polars', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
