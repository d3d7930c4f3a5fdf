"""Calls on Spark that are private, or depend on its version, are made in `rowsift/spark` alone."""

import ast
import re
from pathlib import Path

import pytest

LIBRARY = Path(__file__).parents[3] / "rowsift"

# A guard replaces PySpark's own methods, whatever their names.
EXEMPT = ("spark/", "dryrun/")
PUBLIC_MODULES = {
    "pyspark",
    "pyspark.errors",
    "pyspark.resultiterable",
    "pyspark.sql",
    "pyspark.sql.types",
}
VERSION_DEPENDENT = {"getAll"}
STANDARD_LIBRARY = {"_asdict", "_exit", "_field_defaults", "_fields", "_getframe", "_replace"}
JVM_HANDLE = re.compile(r"_j(vm|sc|df|rdd|c|reader|write|sparkSession|udf)\w*|_gateway")


def own_names(trees):
    """The attributes that our own classes define."""
    names = set()
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.FunctionDef):
            names.add(node.name)
        elif isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            names.add(node.target.id)
        elif is_on_self(node):
            names.add(node.attr)
    return names


def is_on_self(node):
    return isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "self"


def private_uses(tree, own):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules = [node.module] if hasattr(node, "module") else [a.name for a in node.names]
            for module in modules:
                if re.match(r"(pyspark|py4j)\b", module):
                    yield from {module} - PUBLIC_MODULES
                    yield from (alias.name for alias in node.names if alias.name[0] == "_")
        elif isinstance(node, ast.Attribute):
            is_foreign = re.match(r"_[^_]", node.attr) and node.attr not in own | STANDARD_LIBRARY
            if is_foreign or node.attr in VERSION_DEPENDENT:
                yield node.attr
        elif isinstance(node, ast.Constant) and JVM_HANDLE.fullmatch(str(node.value)):
            yield node.value


def test_private_calls_are_in_the_spark_package():
    files = {path.relative_to(LIBRARY).as_posix(): path for path in LIBRARY.rglob("*.py")}
    trees = {
        n: ast.parse(path.read_text()) for n, path in files.items() if not n.startswith(EXEMPT)
    }
    own = own_names(trees.values())
    assert [(name, use) for name, tree in trees.items() for use in private_uses(tree, own)] == []


@pytest.mark.parametrize(
    "code",
    [
        "frame._jdf.schema()",
        "getattr(context, '_jvm')",
        "spark.conf.getAll",
        "from pyspark.sql.classic.dataframe import DataFrame",
        "from pyspark.sql.types import _parse_datatype_string",
        "import py4j.protocol",
    ],
)
def test_the_rule_notices(code):
    assert list(private_uses(ast.parse(code), set()))
