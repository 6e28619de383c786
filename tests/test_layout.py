"""The package's imports form layers without circles, and few files touch the native objects."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "python" / "isingrs"
# As in docs/architecture.md: each part may import itself and the layers before its own.
LAYERS = [
    {"_core", "_tuning"},
    {"_utils"},
    {"variables"},
    {"formats", "graphs"},
    {"data"},
    {"model"},
    {"estimators", "cluster"},
    {"analysis", "theory"},
    {"plot"},
    {"experiments"},
    {"isingrs"},
]
FILES = sorted([*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.pyi")])


def dotted(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def nodes(path):
    """All of a file's syntax, so also what stands in functions and under TYPE_CHECKING."""
    return ast.walk(ast.parse(path.read_text("utf-8")))


def imports():
    graph = {dotted(path): set() for path in FILES}
    for path in FILES:
        for node in nodes(path):
            if isinstance(node, ast.Import):
                graph[dotted(path)] |= {alias.name for alias in node.names} & graph.keys()
            elif isinstance(node, ast.ImportFrom):
                source = resolve_name("." * node.level + (node.module or ""), dotted(path.parent))
                names = {f"{source}.{alias.name}" for alias in node.names}
                graph[dotted(path)] |= {n if n in graph else source for n in names} & graph.keys()
    return graph


def test_no_files_import_each_other_in_a_circle():
    TopologicalSorter(imports()).prepare()


def test_each_part_imports_only_from_the_layers_before_it():
    depth = {part: k for k, layer in enumerate(LAYERS) for part in layer}

    def part(module):
        return module.split(".")[:2][-1]

    violations = [
        (module, imported)
        for module, targets in imports().items()
        for imported in targets
        if part(imported) != part(module) and depth[part(imported)] >= depth[part(module)]
    ]
    assert violations == []


def test_only_their_owners_touch_the_native_objects():
    users = {dotted(f) for f in FILES for n in nodes(f) if getattr(n, "attr", None) == "_native"}
    assert users == {f"isingrs.data.{own}" for own in ("samples", "rows", "dependence")} | {
        "isingrs.model.base"
    }
