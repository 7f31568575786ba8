"""What the Python package offers, by its source. Another test holds the stubs to the module."""

import ast
from collections.abc import Iterator

from headers import is_documented
from manual import ROOT, Items

PACKAGE = ROOT / "python/wavekiln"


def is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")


def definitions() -> dict[str, list[ast.stmt]]:
    """By name, from all the modules."""
    found: dict[str, list[ast.stmt]] = {}
    for path in PACKAGE.glob("*.py*"):
        for node in ast.parse(path.read_text()).body:
            found.setdefault(name_of(node), []).append(node)
    return found


def name_of(node: ast.AST) -> str:
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
    return getattr(node, "name", "_")


class Reader:
    """Gives each item's line, its name and its docstring."""

    def __init__(self) -> None:
        self.defined = definitions()

    def choices(self, owner: str, annotation: ast.expr | None) -> Iterator[tuple[str, str, str]]:
        """The strings that stand for enumerators."""
        if isinstance(annotation, ast.Name):
            for alias in self.defined.get(annotation.id, []):
                yield from self.choices(owner, getattr(alias, "value", None))
        elif isinstance(annotation, ast.Subscript) and ast.unparse(annotation.value) == "Literal":
            for word in ast.literal_eval(annotation.slice):
                yield f"{owner} may be {word!r}", word, ""

    def function(self, node: ast.FunctionDef, name: str) -> Iterator[tuple[str, str, str]]:
        """A keyword has a line of its own, so that a new one changes no other."""
        given, text = node.args, ast.get_docstring(node) or ""
        if "property" in map(ast.unparse, node.decorator_list):
            yield name, node.name, text
            return
        for one in given.args + given.kwonlyargs:
            yield from self.choices(f"{name}({one.arg})", one.annotation)
        for one, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
            word = node.name if node.name == "__dlpack__" else one.arg  # DLPack's own keywords.
            yield f"{name}(*, {one.arg}={ast.unparse(default)})", word, text
        for one in filter(None, [*given.posonlyargs, *given.args, given.vararg, given.kwarg]):
            one.annotation = None
        given.kwonlyargs = given.kw_defaults = []
        shown = [part for part in ast.unparse(given).split(", ") if part != "self"]
        yield f"{name}({', '.join(shown).removeprefix('/')})", node.name, text

    def members(self, node: ast.ClassDef, name: str) -> Iterator[tuple[str, str, str]]:
        for base in map(ast.unparse, node.bases):
            for inherited in self.defined.get(base, []):
                yield from self.members(inherited, name)
        for member in node.body:
            if is_public(name_of(member)):
                yield from self.read(member, f"{name}.{name_of(member)}")
            if name_of(member) == "__init__":
                for target in map(name_of, member.body):
                    if target.startswith("self.") and is_public(word := target[5:]):
                        yield f"{name}.{word}", word, ""

    def read(self, node: ast.stmt, name: str) -> Iterator[tuple[str, str, str]]:
        if isinstance(node, ast.FunctionDef):
            yield from self.function(node, name)
        elif isinstance(node, ast.ClassDef):
            yield name, name, ast.get_docstring(node) or ""
            yield from self.members(node, name)
        else:
            yield name, name_of(node), ""
            yield from self.choices(name, getattr(node, "annotation", None))


def python() -> Items:
    reader = Reader()
    return {
        line: bool(text) or word.endswith("__") or is_documented(word)
        for name in ast.literal_eval(reader.defined["__all__"][0].value)
        for node in reader.defined[name]
        for line, word, text in reader.read(node, name)
    }
