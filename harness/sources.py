"""Find the source files that a step can run, so that a change to another file outdates nothing.

Starting from the step's modules, it follows the names that the code uses to the modules that
define them. Importing a package does not count as using all that the package re-exports, and a
function counts only once some counted code names it. Whatever is in doubt counts.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import rowsift
from harness.files import ROOT

# The library is in the checkout, or installed.
_PACKAGES = {name: ROOT / name for name in ("datagen", "harness", "subjects")}
_PACKAGES["rowsift"] = Path(rowsift.__file__).resolve().parent
# These load modules by a name from the configuration, so the rule says which ones it needs.
_CHOSEN_BY_NAME = ("datagen", "harness", "subjects", "rowsift.debugger.methods")
_BACKEND = re.compile(r"rowsift\.(?!core\.)\w+\.backend")
_DEBUGGER = "rowsift.debugger"
# It names modules of higher layers to recognise their calls, and the layers forbid it to run them.
_GUARD = "rowsift.dryrun"
_DISCOVERY = {"__path__", "iter_modules", "import_module"}


@cache
def code_of(*modules: str) -> list[str]:
    """The files of these modules, and of the project's code that they can run.

    The debugger imports every backend with its oracles, and runs one. Name that one, such as
    `rowsift.sql.backend`, and the debugger's uses of the others' packages are left out.
    """
    search = _CodeSearch(backends=set(filter(_BACKEND.fullmatch, modules)))
    for module in modules:
        search.reach_whole(module)
    files = (path.relative_to(ROOT) if path.is_relative_to(ROOT) else path for path in search.run())
    return sorted(map(str, files))


def harness_code_of(*modules: str) -> list[str]:
    """The same within `harness/`, for a step that asks the library only for its methods' names."""
    return [file for file in code_of(*modules) if file.startswith("harness/")]


@dataclass
class _CodeBlock:
    """Statements that run together: one function, or all that importing a module runs."""

    module: str
    names: set[str] = field(default_factory=set)
    """The variables, attributes and strings in it. Any of them may name a function."""
    paths: set[str] = field(default_factory=set)
    """What it uses of other modules, such as `rowsift.debug`."""


class _ParsedModule:
    """A module's imports, and its code in the blocks that can run apart."""

    def __init__(self, name: str, file: Path) -> None:
        self.file = file
        self.package = name if file.name == "__init__.py" else name.rpartition(".")[0]
        self.top = _CodeBlock(name)
        self.functions: list[tuple[str, _CodeBlock]] = []
        self.imports: dict[str, set[str]] = defaultdict(set)
        try:
            tree = ast.parse(file.read_bytes(), file)
        except SyntaxError:  # It can run nothing, and only a step that imports it should fail.
            tree = ast.Module([], [])
        written = set()
        for node in ast.walk(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for local, path in self._imported(node):
                    if path.partition(".")[0] in _PACKAGES:
                        self.imports[local].add(path)
            elif isinstance(node, ast.Name | ast.Constant):
                written.add(node.id if isinstance(node, ast.Name) else node.value)
        # What is imported but neither used nor exported is there for its effect.
        unused = self.imports.keys() - written - _PACKAGES.keys()
        self.top.paths.update(*(self.imports[local] for local in unused))
        definitions = (n.name for n in tree.body if isinstance(n, ast.FunctionDef | ast.ClassDef))
        self._ours = {*self.imports, *definitions}
        self._split(tree.body)

    def _imported(self, node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
        """Each local name, and the dotted path that it stands for."""
        for alias in node.names:
            if isinstance(node, ast.Import):
                first = alias.name.partition(".")[0]
                yield alias.asname or first, alias.name if alias.asname else first
                if first != alias.name and not alias.asname:
                    yield alias.name, alias.name
            else:
                base = [self.package.rsplit(".", node.level - 1)[0]] if node.level else []
                parts = [*base, node.module, alias.name.strip("*")]
                yield alias.asname or alias.name, ".".join(filter(None, parts))

    def _split(self, statements: list[ast.stmt]) -> None:
        """Set apart the functions and methods that run only if they are called by name."""
        for node in statements:
            if isinstance(node, ast.FunctionDef) and self._is_called_by_name(node):
                self.functions.append((node.name, block := _CodeBlock(self.top.module)))
                self._collect(node, block)
            elif isinstance(node, ast.Assign) and (name := self._attribute_set_by(node)):
                self.functions.append((name, block := _CodeBlock(self.top.module)))
                self._collect(node, block)
            elif isinstance(node, ast.AnnAssign) and not node.value:
                continue  # It only declares a name.
            elif isinstance(node, ast.ClassDef) and self._has_methods_called_by_name(node):
                for part in (*node.bases, *node.keywords, *node.decorator_list):
                    self._collect(part, self.top)
                self._split(node.body)
            else:
                self._collect(node, self.top)

    def _is_called_by_name(self, function: ast.FunctionDef) -> bool:
        """Python calls special methods, and a decorator of ours may register a function."""
        is_special = function.name.startswith("__") and function.name.endswith("__")
        return not is_special and not any(map(self._is_ours, function.decorator_list))

    def _attribute_set_by(self, node: ast.Assign) -> str | None:
        """The name in `OurClass.name = function`, which is another way to define a method."""
        match node:
            case ast.Assign([ast.Attribute(owner, name)], ast.Name()) if self._is_ours(owner):
                return None if name.startswith("__") else name
        return None

    def _has_methods_called_by_name(self, node: ast.ClassDef) -> bool:
        """A base class from elsewhere may call any method, and so may `getattr(self, ...)`."""
        calls = (call for call in ast.walk(node) if isinstance(call, ast.Call) and call.args)
        dispatches = any(
            (_dotted(call.func), _dotted(call.args[0])) == ("getattr", "self") for call in calls
        )
        return not dispatches and all(map(self._is_ours, node.bases))

    def _is_ours(self, node: ast.expr) -> bool:
        return any(isinstance(part, ast.Name) and part.id in self._ours for part in ast.walk(node))

    def _collect(self, node: ast.AST, block: _CodeBlock) -> None:
        if dotted := _dotted(node):
            first, dot, rest = dotted.partition(".")
            block.names.update(dotted.split("."))
            block.paths.update(path + dot + rest for path in self.imports.get(first, ()))
            return
        if isinstance(node, ast.Attribute):
            block.names.add(node.attr)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            block.names.add(node.value)
        for name, value in ast.iter_fields(node):
            if name not in ("annotation", "returns"):  # A type hint runs nothing.
                for child in value if isinstance(value, list) else [value]:
                    if isinstance(child, ast.AST):
                        self._collect(child, block)


class _CodeSearch:
    """A walk from some modules over all the code that they name."""

    def __init__(self, backends: set[str]) -> None:
        self._backends = backends
        self._files: set[Path] = set()
        self._to_visit: list[_CodeBlock] = []
        self._named: set[str] = set()
        self._followed: set[str] = set()
        self._unnamed: dict[str, list[_CodeBlock]] = defaultdict(list)
        """The functions of reached modules that no visited code has named yet."""

    def reach_whole(self, name: str) -> None:
        if not (module := _parsed(name)):
            raise ValueError(f"{name} is not a module of this project")
        self._follow(name)
        self._to_visit += [block for _, block in module.functions]

    def run(self) -> set[Path]:
        while self._to_visit:
            self._visit(self._to_visit.pop())
        return self._files

    def _visit(self, block: _CodeBlock) -> None:
        module = _parsed(block.module)
        assert module
        self._mention(block.names)
        for path in block.paths:
            if not (block.module.startswith(_DEBUGGER) and self._is_of_other_backend(path)):
                self._follow(path)
        for name in block.names:  # A string may name a module to import, or a file to read.
            if re.fullmatch(r"\w+(\.\w+)+", name):
                if _file_of(name):
                    if name.startswith(_GUARD) or not block.module.startswith(_GUARD):
                        self._follow(name)
                elif (data := module.file.with_name(name)).is_file() and data.suffix != ".py":
                    self._files.add(data)
        if block.names & _DISCOVERY and not block.module.startswith(_CHOSEN_BY_NAME):
            for file in module.file.parent.glob("[!_]*"):
                sibling = f"{module.package}.{file.stem}"
                if sibling not in self._followed and _file_of(sibling):
                    self.reach_whole(sibling)

    def _is_of_other_backend(self, path: str) -> bool:
        backend = ".".join([*path.split(".")[:2], "backend"])
        is_other = self._backends and backend not in self._backends
        return bool(is_other and _BACKEND.fullmatch(backend) and _file_of(backend))

    def _mention(self, names: set[str]) -> None:
        for name in names - self._named:
            self._to_visit += self._unnamed.pop(name, [])
        self._named |= names

    def _follow(self, path: str) -> None:
        """Reach each module along a dotted path, and go on through a name that one re-exports."""
        if path in self._followed:
            return
        self._followed.add(path)
        parts = path.split(".")
        self._mention(set(parts))
        for length in range(1, len(parts) + 1):
            if not (module := _parsed(".".join(parts[:length]))):
                return
            self._reach(module)
            if length < len(parts):
                for target in module.imports.get(parts[length], ()):
                    # The guard is for `from package.x import x` in the package itself.
                    if not path.startswith(f"{target}."):
                        self._follow(".".join([target, *parts[length + 1 :]]))
            elif module.file.name == "__init__.py":  # A package as a value: any part may be used.
                for target in set().union(*module.imports.values()):
                    self._follow(target)

    def _reach(self, module: _ParsedModule) -> None:
        if module.file not in self._files:
            self._files.add(module.file)
            self._to_visit.append(module.top)
            for name, block in module.functions:
                (self._to_visit if name in self._named else self._unnamed[name]).append(block)


def _dotted(node: ast.AST) -> str | None:
    """`a.b.c`, if the expression is nothing more."""
    if isinstance(node, ast.Attribute):
        return (start := _dotted(node.value)) and f"{start}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def _file_of(module: str) -> Path | None:
    package, *parts = module.split(".")
    if package not in _PACKAGES:
        return None
    path = _PACKAGES[package].joinpath(*parts)
    return next((f for f in (path / "__init__.py", path.with_suffix(".py")) if f.is_file()), None)


@cache
def _parsed(module: str) -> _ParsedModule | None:
    file = _file_of(module)
    return _ParsedModule(module, file) if file else None
