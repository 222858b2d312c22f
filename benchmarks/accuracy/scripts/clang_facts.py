"""Prints what libclang says of the C or C++ files named on standard input: their uses, or with "declarations" those.

The formats are in facts.go and declarations.go. CPPFLAGS has any flags beyond the folders that have headers.
"""

import ctypes
import os
import re
import shlex
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from clang import cindex
from clang.cindex import Cursor
from clang.cindex import CursorKind as K

Spot = tuple[str, int, int]  # a file, a line and an offset

FUNCTIONS = {K.FUNCTION_DECL, K.CXX_METHOD, K.CONSTRUCTOR, K.DESTRUCTOR, K.CONVERSION_FUNCTION, K.FUNCTION_TEMPLATE}
CLASSES = {K.STRUCT_DECL, K.UNION_DECL, K.CLASS_DECL, K.ENUM_DECL, K.CLASS_TEMPLATE, K.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION}
ALIASES = {K.TYPEDEF_DECL, K.TYPE_ALIAS_DECL}
VALUES = {K.VAR_DECL, K.FIELD_DECL, K.ENUM_CONSTANT_DECL}
REFERENCES = {K.DECL_REF_EXPR, K.MEMBER_REF_EXPR, K.MEMBER_REF, K.TYPE_REF, K.TEMPLATE_REF, K.MACRO_INSTANTIATION, K.CALL_EXPR}
GUARD = re.compile(rb"#\s*(?:ifndef|if\s*!\s*defined)\W*(\w+)\W*#\s*define\s+\1[ \t]*\r?\n")
WORD = re.compile(rb"~?[A-Za-z_]\w*")


class Ranges(ctypes.Structure):
    _fields_ = [("count", ctypes.c_uint), ("ranges", ctypes.POINTER(cindex.SourceRange))]


files = set(sys.stdin.read().split("\n"))
library = cindex.conf.lib
library.clang_getAllSkippedRanges.restype = ctypes.POINTER(Ranges)
library.clang_getAllSkippedRanges.argtypes = [cindex.TranslationUnit]

read: set[str] = set()
silent: set[tuple[str, int]] = set()
brought: set[tuple[str, str]] = set()  # libclang does not report the uses of a type that a file names by a using declaration
declared: dict[Spot, tuple[str, str, int, bool]] = {}  # the name, the kind, the last line, and whether it is in a function
announced: set[Spot] = set()
identity: dict[Spot, str] = {}
uses: set[tuple[Spot, str, Spot]] = set()  # what is used, its identity, and where


@cache
def text(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


@cache
def relative(path: str) -> str:
    return os.path.relpath(path)


def spot(location: cindex.SourceLocation) -> Spot | None:
    """Returns where something is written in the clone: in the arguments of a macro, or else where the macro is used."""
    file, line, offset = cindex.c_object_p(), ctypes.c_uint(), ctypes.c_uint()
    library.clang_getFileLocation(location, ctypes.byref(file), ctypes.byref(line), None, ctypes.byref(offset))
    path = relative(cindex.File(file).name) if file else ""
    return (path, line.value, offset.value) if path in files else None


def word(at: Spot) -> str:
    found = WORD.match(text(at[0]), at[2])
    return found.group().decode() if found else ""


def name_of(cursor: Cursor) -> str:
    name: str = cursor.spelling
    return name if name.startswith("operator") else name.split("<")[0]


def kind_of(cursor: Cursor) -> K | None:
    try:
        return cursor.kind
    except ValueError:  # the bindings do not know every kind
        return None


def silence(extent: cindex.SourceRange) -> None:
    start, end = spot(extent.start), spot(extent.end)
    if start and end:
        silent.update((start[0], line) for line in range(start[1], end[1] + 1))


def declare(cursor: Cursor, kind: K, at: Spot, inner: bool) -> None:
    name = name_of(cursor)
    if not name or word(at) != name.split(" ")[0] and not (name.startswith("operator") and word(at) == "operator"):
        return  # a macro makes it, or it has no name
    identity[at] = cursor.canonical.get_usr() or cursor.get_usr()  # that of the first declaration, since a const parameter changes it
    if kind in ALIASES:  # a structure that is given its own name is one declaration
        meant = cursor.underlying_typedef_type.get_declaration()
        if meant.spelling == name and kind_of(meant) in CLASSES:
            identity[at] = meant.get_usr()
            announced.add(at)
            return
    defines = cursor.is_definition() or kind == K.MACRO_DEFINITION or kind == K.VAR_DECL and not inner and (
        cursor.storage_class != cindex.StorageClass.EXTERN and kind_of(cursor.lexical_parent) not in CLASSES)
    if not defines and not (kind in FUNCTIONS and (cursor.is_pure_virtual_method() or cursor.is_default_method())):
        announced.add(at)
    elif kind not in VALUES or not inner:
        member = kind != K.MACRO_DEFINITION and kind_of(cursor.semantic_parent) in CLASSES
        sort = "type" if kind in CLASSES | ALIASES else "macro" if kind == K.MACRO_DEFINITION else (
            ("method" if member else "function") if kind in FUNCTIONS else "field" if kind == K.FIELD_DECL else "variable")
        declared[at] = (name, sort, cursor.extent.end.line, inner)


def refer(cursor: Cursor, kind: K, at: Spot) -> None:
    target = cursor.referenced
    if kind == K.CALL_EXPR and (target is None or kind_of(target) != K.CONSTRUCTOR):
        return
    if target is None or kind_of(target) == K.OVERLOADED_DECL_REF:
        silence(cursor.extent)  # it depends on a template's arguments
    elif place := spot((target.get_definition() or target).location):
        if word(at) == name_of(target) or kind == K.CALL_EXPR and name_of(target).encode() in text(at[0]).split(b"\n")[at[1] - 1]:
            uses.add((place, target.get_usr(), at))


def visit(cursor: Cursor, inner: bool) -> None:
    kind, at = kind_of(cursor), spot(cursor.location)
    if at and kind in FUNCTIONS | CLASSES | ALIASES | VALUES | {K.MACRO_DEFINITION}:
        declare(cursor, kind, at, inner)
    elif at and kind in REFERENCES:
        refer(cursor, kind, at)
    elif at and kind == K.USING_DECLARATION:
        brought.add((at[0], cursor.spelling))
    if kind in (K.MACRO_DEFINITION, K.OVERLOADED_DECL_REF):
        silence(cursor.extent)
    for child in cursor.get_children():
        visit(child, inner or kind in FUNCTIONS)


def folders() -> Iterator[str]:
    for folder in sorted({os.path.dirname(path) for path in files if re.search(r"\.h\w*$", path)}):
        yield from ("-iquote", folder or ".")
    yield "-Iinclude"  # before any installed copy of the project's own headers
    for folder in (".", "src"):
        yield from ("-idirafter", folder)


def parse(path: str) -> None:
    flags = [*folders(), *([] if path.endswith(".c") else ["-std=c++17"]), "-w", *shlex.split(os.environ.get("CPPFLAGS", ""))]
    unit = cindex.Index.create().parse(path, flags, options=cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD)
    if errors := [d for d in unit.diagnostics if d.severity >= cindex.Diagnostic.Error]:
        print(f"left out {path}: {errors[0].spelling}", file=sys.stderr)
        return
    skipped = library.clang_getAllSkippedRanges(unit).contents
    fresh = ({path} | {relative(i.include.name) for i in unit.get_includes()}) & files - read
    for i in range(skipped.count):
        start = spot(skipped.ranges[i].start)
        if start and start[0] in fresh and not GUARD.match(text(start[0]), start[2]):  # a header is skipped when it is read again
            silence(skipped.ranges[i])
    for cursor in unit.cursor.get_children():
        if (at := spot(cursor.location)) and at[0] in fresh:
            visit(cursor, False)
    read.update(fresh)


def print_uses() -> None:
    definitions: defaultdict[str, list[Spot]] = defaultdict(list)
    for at, (name, kind, _, inner) in declared.items():
        definitions[identity[at]].append(at)
        if not inner and not name.startswith(("operator", "~")):
            print("declaration", at, at[0], at[1], name, kind, sep="\t")
    for place, usr, at in uses:
        targets = [place] if place in declared else definitions[identity.get(place, usr)]
        if len(targets) == 1:
            print("use", targets[0], at[0], at[1], sep="\t")
        elif targets:  # only the build knows which is linked
            print("unresolved", declared[targets[0]][0], at[0], at[1], sep="\t")
    for path, name in brought:
        for number, code in enumerate(text(path).split(b"\n"), 1):
            if name.encode() in WORD.findall(code):
                print("unresolved", name, path, number, sep="\t")
    for path, line in silent:
        for name in set(WORD.findall(text(path).split(b"\n")[line - 1])):
            print("unresolved", name.decode().lstrip("~"), path, line, sep="\t")


def print_declarations() -> None:
    for at, (name, kind, last, _) in declared.items():
        if kind in ("function", "method", "type"):
            print("declaration", name, at[0], at[1], last, "type" if kind == "type" else "function", sep="\t")
        else:
            print("silent", "-", at[0], at[1], sep="\t")
    for path, line in silent | {at[:2] for at in announced}:
        print("silent", "-", path, line, sep="\t")


for source in sorted(files):
    if source.endswith((".c", ".cc", ".cpp", ".cxx")):
        parse(source)
for source in read:
    print("file", "-", source, 1, sep="\t")
if sys.argv[1:] == ["declarations"]:
    print_declarations()
else:
    print_uses()
