"""What the public headers declare, as clang reads them."""

import functools
import re
from collections.abc import Iterator

from clang.cindex import AccessSpecifier, Cursor, Diagnostic, Index, TranslationUnit, Type
from clang.cindex import CursorKind as Kind
from manual import ROOT, Items, is_named

INCLUDE = ROOT / "include"
CLASSES = {
    Kind.CLASS_DECL,
    Kind.STRUCT_DECL,
    Kind.CLASS_TEMPLATE,
    Kind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION,
}
FUNCTIONS = {
    Kind.FUNCTION_DECL,
    Kind.FUNCTION_TEMPLATE,
    Kind.CXX_METHOD,
    Kind.CONSTRUCTOR,
    Kind.CONVERSION_FUNCTION,
}
ALIASES = {Kind.TYPE_ALIAS_DECL, Kind.TYPE_ALIAS_TEMPLATE_DECL}
# A member that takes or gives one of these is public only for the library's own sake.
HANDLES = re.compile(r"detail::(Value|Parts?|Memory|Managed|\w+State)\b")
OWN_MACRO = re.compile(r"WK_DETAIL_|WK_API$")


def parse(headers: list[str], *flags: str) -> list[Cursor]:
    """The outermost declarations and the macros that are ours."""
    source = "".join(f"#include <wavekiln/{header}>\n" for header in headers)
    unit = Index.create().parse(
        "all",
        [*flags, f"-I{INCLUDE}", "-fparse-all-comments"],
        [("all", source)],
        TranslationUnit.PARSE_SKIP_FUNCTION_BODIES
        | TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,
    )
    for diagnostic in unit.diagnostics:
        if diagnostic.severity >= Diagnostic.Error:
            raise RuntimeError(str(diagnostic))
    return [
        cursor
        for cursor in unit.cursor.get_children()
        if cursor.location.file and cursor.location.file.name.startswith(str(INCLUDE))
    ]


def has_comment(cursor: Cursor) -> bool:
    """For a macro, or what a macro declares, it stands on the line before."""
    place = cursor.location
    with open(place.file.name) as file:
        before = file.readlines()[place.line - 2]
    return bool(cursor.raw_comment) or before.lstrip().startswith("//")


def spelled(kind: Type, otherwise: str) -> str:
    """A type that users may not name is left out."""
    text = re.sub(r"\b(std|wavekiln)::|\s(?=[&*])", "", kind.spelling).replace("_Bool", "bool")
    is_hidden = "detail::" in text or "(lambda at " in text
    return otherwise if is_hidden else re.sub(r"type-parameter-\d-\d", "T", text)


def has_default(parameter: Cursor) -> bool:
    return any(
        part.kind.is_expression()
        and part.extent.end == parameter.extent.end
        and not (part.referenced and part.referenced.kind == Kind.TEMPLATE_NON_TYPE_PARAMETER)
        for part in parameter.get_children()
    )


def parameters(function: Cursor) -> str:
    """A `?` marks one that has a default."""
    return ", ".join(
        spelled(one.type, one.spelling) + "?" * has_default(one)
        for one in function.get_children()
        if one.kind == Kind.PARM_DECL and "Location" not in one.type.spelling
    )


def is_for_users(function: Cursor) -> bool:
    """Those with `advice` are deleted too: they only catch a mistake."""
    return not (
        function.spelling.startswith("<deduction guide")
        or function.is_deleted_method()
        or any(one.spelling == "advice" for one in function.get_children())
        or HANDLES.search(function.type.spelling)
    )


def function_line(function: Cursor, scope: str) -> tuple[str, str]:
    name, result = function.spelling, spelled(function.result_type, "auto")
    if name.partition("<")[0] == function.semantic_parent.spelling:
        return scope.removesuffix("::"), f"({parameters(function)})"
    if name.startswith("operator "):
        name = f"operator {result}"
    const = " const" if function.is_const_method() else ""
    return scope + name, f"({parameters(function)}){const} -> {result}"


def hidden_class(cursor: Cursor) -> Cursor | None:
    """The class in `detail` that a base or an alias names."""
    for inner in cursor.walk_preorder():
        found = inner.get_definition() if inner.kind in (Kind.TYPE_REF, Kind.TEMPLATE_REF) else None
        if found and found.kind in CLASSES:
            return found if found.semantic_parent.spelling == "detail" else None
    return None


def members(scope: Cursor) -> Iterator[Cursor]:
    """With its friend functions, and what it has from classes in `detail`."""
    for member in scope.get_children():
        if member.kind == Kind.FRIEND_DECL:
            yield from (one for one in member.get_children() if one.kind in FUNCTIONS)
        elif member.access_specifier in (AccessSpecifier.PRIVATE, AccessSpecifier.PROTECTED):
            continue
        elif member.kind == Kind.CXX_BASE_SPECIFIER:
            if base := hidden_class(member):
                yield from (one for one in members(base) if one.kind != Kind.CONSTRUCTOR)
        else:
            yield member


def declarations(cursor: Cursor, scope: str) -> Iterator[tuple[str, str, Cursor]]:
    """The full name of each that is or lies in the cursor, and the rest of its line."""
    kind, name = cursor.kind, scope + cursor.spelling
    inside: Cursor | None = None
    if kind in FUNCTIONS:
        if is_for_users(cursor):
            yield *function_line(cursor, scope), cursor
    elif kind in CLASSES or kind == Kind.ENUM_DECL:
        yield name, " is an enumeration" if kind == Kind.ENUM_DECL else " is a class", cursor
        inside = cursor
    elif kind in ALIASES:
        yield name, " is a type", cursor
        inside = None if scope else hidden_class(cursor)
    elif kind in (Kind.FIELD_DECL, Kind.VAR_DECL):
        yield name, f": {spelled(cursor.type, 'auto')}", cursor
    elif kind == Kind.CONCEPT_DECL:
        yield name, " is a concept", cursor
    elif kind in (Kind.ENUM_CONSTANT_DECL, Kind.UNEXPOSED_DECL):  # The second: variable templates.
        yield name, "", cursor
    elif kind == Kind.NAMESPACE and cursor.spelling not in ("detail", "experimental"):
        for inner in cursor.get_children():
            yield from declarations(inner, "" if name == "wavekiln" else f"{name}::")
    for member in members(inside) if inside else ():
        yield from declarations(member, f"{name}::")


@functools.cache
def cpp_declarations() -> list[tuple[str, str, Cursor]]:
    paths = sorted(INCLUDE.glob("wavekiln/*.h"))
    found = []
    for cursor in parse([p.name for p in paths if p.name != "c_api.h"], "-xc++", "-std=c++20"):
        if cursor.kind == Kind.NAMESPACE:
            found += declarations(cursor, "")
        elif cursor.kind == Kind.MACRO_DEFINITION and not OWN_MACRO.match(cursor.spelling):
            found.append((cursor.spelling, " is a macro", cursor))
    return found


@functools.cache
def commented() -> frozenset[str]:
    return frozenset(name for name, _, cursor in cpp_declarations() if has_comment(cursor))


def is_documented(word: str) -> bool:
    """For a language that mirrors C++: some declaration of that name is, or the manual has it."""
    return is_named(word) or any(name.rpartition("::")[2] == word for name in commented())


def cpp() -> Items:
    """One comment serves all overloads. Operators need none, nor does a class of options."""
    paths = (path for path in INCLUDE.glob("wavekiln/**/*.h") if path.parent.name != "detail")
    items = {f"<{p.relative_to(INCLUDE)}>": p.read_text().startswith("//") for p in paths}
    for name, rest, _ in cpp_declarations():
        needs_none = bool(re.search("operator|Options$", name))
        items[name + rest] = needs_none or name in commented() or is_named(name.rpartition("::")[2])
    return items


@functools.cache
def c_declarations() -> list[Cursor]:
    return parse(["c_api.h"], "-xc", "-std=c99", "-ffreestanding", "--target=x86_64-linux")


def c() -> Items:
    """With the layout that 64-bit machines give it. An option struct also keeps its size."""
    items = {}
    for cursor in c_declarations():
        name = cursor.spelling
        if cursor.kind == Kind.FUNCTION_DECL:
            is_operation = name.removeprefix("wk_") in operations()
            documented = has_comment(cursor) or is_operation or name.endswith("_release")
            items["".join(function_line(cursor, ""))] = documented
        elif cursor.kind == Kind.TYPEDEF_DECL:
            meant = cursor.underlying_typedef_type
            line = f"{name} is {meant.spelling.removesuffix(f' {name}')}"
            if name.endswith("Options"):
                items[f"{line} of {meant.get_size()} bytes"] = True
            else:
                items[line] = has_comment(cursor) or is_documented(name.removeprefix("Wk"))
        for part in cursor.get_children():
            if part.kind == Kind.FIELD_DECL and part.spelling != "reserved":
                offset = part.get_field_offsetof() // 8
                line = f"{name}.{part.spelling}: {spelled(part.type, '')} at {offset}"
                items[line] = has_comment(part) or is_documented(part.spelling) or "_count" in line
            elif part.kind == Kind.ENUM_CONSTANT_DECL:
                endings = re.findall(r"(?=_(\w+))", part.spelling.lower())
                documented = has_comment(part) or any(map(is_documented, endings))
                items[f"{part.spelling} = {part.enum_value}"] = documented
    return items


def options_of(function: Cursor) -> set[str]:
    given = [one.type.get_pointee() for one in function.get_children() if one.spelling == "options"]
    return {field.spelling for one in given for field in one.get_canonical().get_fields()}


@functools.cache
def operations() -> dict[str, set[str]]:
    """The names of each one's options."""
    return {
        name: options_of(cursor)
        for name, _, cursor in cpp_declarations()
        if "/wavekiln/ops/" in cursor.location.file.name
        and cursor.kind in FUNCTIONS
        and cursor.semantic_parent.kind == Kind.NAMESPACE
        and "Tensor" in cursor.result_type.spelling
    }
