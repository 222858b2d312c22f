"""Prints what pyright knows of the files named on standard input, as the facts that facts.go reads.

Python's own parser lists the declarations and the names. Pyright's language server says where each name is defined.
"""

from __future__ import annotations

import ast
import json
import re
import subprocess
import sys
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlparse
from urllib.request import url2pathname

ROOT = Path.cwd()


class Name(NamedTuple):
    """Where a name starts: its line from 1, and its column in UTF-16 units, as the protocol counts."""

    path: str
    line: int
    column: int


@dataclass
class Class:
    bases: list[Name] = field(default_factory=list)
    methods: set[str] = field(default_factory=set)


def emit(fact: str, key: str, at: Name, *rest: str) -> None:
    print(fact, key, at.path, at.line, *rest, sep="\t")


class Server:
    """A client of pyright's language server."""

    def __init__(self) -> None:
        self.process = subprocess.Popen(["pyright-langserver", "--stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.sent = 0
        folders = [{"uri": ROOT.as_uri(), "name": "root"}]
        # A client that pulls diagnostics is sent none, which saves checking every file.
        capabilities = {"workspace": {"configuration": True}, "textDocument": {"diagnostic": {"dynamicRegistration": True}}}
        self.ask("initialize", [{"processId": None, "workspaceFolders": folders, "capabilities": capabilities}])
        self.send({"method": "initialized", "params": {}})

    def send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout
        header = self.process.stdout.readline()
        if not header:
            sys.exit("pyright-langserver ended early")
        self.process.stdout.readline()
        return json.loads(self.process.stdout.read(int(header.split(b":")[1])))

    def ask(self, method: str, requests: list[dict[str, Any]]) -> list[Any]:
        first = self.sent
        for params in requests:
            self.send({"id": self.sent, "method": method, "params": params})
            self.sent += 1
        results: dict[int, Any] = {}
        while len(results) < len(requests):
            message = self.receive()
            if "method" not in message:
                if "error" in message:
                    sys.exit(f"{method}: {message['error']}")
                results[message["id"]] = message["result"]
            elif "id" in message:
                settings = {"python": {"pythonPath": sys.executable, "analysis": {"autoSearchPaths": True}}}
                items = message.get("params", {}).get("items", [])
                self.send({"id": message["id"], "result": [settings.get(item["section"]) for item in items]})
        return [results[i] for i in range(first, self.sent)]

    def open(self, path: str, text: str) -> None:
        document = {"uri": (ROOT / path).as_uri(), "languageId": "python", "version": 1, "text": text}
        self.send({"method": "textDocument/didOpen", "params": {"textDocument": document}})

    def definitions(self, names: list[Name]) -> Iterator[list[Name]]:
        for start in range(0, len(names), 100):  # few enough that neither pipe fills
            requests = [
                {"textDocument": {"uri": (ROOT / n.path).as_uri()}, "position": {"line": n.line - 1, "character": n.column}}
                for n in names[start : start + 100]
            ]
            for result in self.ask("textDocument/definition", requests):
                yield [self.name_at(location) for location in result or []]

    @staticmethod
    def name_at(location: dict[str, Any]) -> Name:
        path, start = Path(url2pathname(urlparse(location["uri"]).path)), location["range"]["start"]
        return Name((path.relative_to(ROOT) if path.is_relative_to(ROOT) else path).as_posix(), start["line"] + 1, start["character"])


@dataclass
class Index:
    """What the syntax of all the files says."""

    keys: dict[Name, str] = field(default_factory=dict)  # every place that binds a declaration
    declared: set[str] = field(default_factory=set)
    words: set[str] = field(default_factory=set)  # the names under which a declaration may be used
    classes: dict[str, Class] = field(default_factory=dict)
    functions: set[Name] = field(default_factory=set)
    names: dict[Name, str] = field(default_factory=dict)
    callees: set[Name] = field(default_factory=set)


class Reader(ast.NodeVisitor):
    """Adds one file to an index."""

    def __init__(self, index: Index, path: str, text: str) -> None:
        self.index, self.path, self.lines = index, path, text.split("\n")
        self.owner = path  # the key of the enclosing module or class; empty inside a function
        self.receiver: tuple[str, str] | None = None  # a method's first parameter, and its class

    def at(self, line: int, offset: int) -> Name:
        before = self.lines[line - 1].encode()[:offset].decode(errors="ignore")
        return Name(self.path, line, len(before.encode("utf-16-le")) // 2)

    def name_of(self, node: ast.AST) -> Name | None:
        if isinstance(node, ast.Subscript):
            return self.name_of(node.value)
        if isinstance(node, ast.Attribute):
            return self.at(node.end_lineno or 0, (node.end_col_offset or 0) - len(node.attr.encode()))
        return self.at(node.lineno, node.col_offset) if isinstance(node, ast.Name) else None

    def defined_at(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> Name:
        keyword = re.match(rb"(async\s+)?\w+\s*", self.lines[node.lineno - 1].encode()[node.col_offset :])
        return self.at(node.lineno, node.col_offset + (keyword.end() if keyword else 0))

    def declare(self, owner: str, word: str, at: Name, kind: str) -> str:
        key = f"{owner}:{word}"
        if kind in ("field", "variable") and key in self.index.declared:
            self.index.names[at] = word  # a later assignment is a write
        else:
            emit("declaration", key, at, word, kind)
        self.index.keys[at] = key
        self.index.declared.add(key)
        self.index.words.add(word)
        return key

    def inside(self, owner: str, receiver: tuple[str, str] | None, body: list[ast.stmt]) -> None:
        outer = self.owner, self.receiver
        self.owner, self.receiver = owner, receiver
        for statement in body:
            self.visit(statement)
        self.owner, self.receiver = outer

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        for child in [*node.decorator_list, *node.bases, *node.keywords]:
            self.visit(child)
        key = self.owner and self.declare(self.owner, node.name, self.defined_at(node), "type")
        if key:
            self.index.classes[key] = Class([name for base in node.bases if (name := self.name_of(base))])
        self.inside(key, None, node.body)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        at, receiver, parameters = self.defined_at(node), self.receiver, [*node.args.posonlyargs, *node.args.args]
        self.index.functions.add(at)
        for child in [*node.decorator_list, node.args]:
            self.visit(child)
        self.annotation(node.returns)
        decorators = " ".join(ast.unparse(decorator) for decorator in node.decorator_list)
        if node.name.startswith("test") or "fixture" in decorators:  # pytest binds these, and pyright does not know it
            for parameter in parameters:
                emit("unresolved", parameter.arg, self.at(parameter.lineno, parameter.col_offset))
        if self.owner in self.index.classes:
            self.declare(self.owner, node.name, at, "method")
            self.index.classes[self.owner].methods.add(node.name)
            receiver = (parameters[0].arg, self.owner) if parameters and "staticmethod" not in decorators else None
        elif self.owner:
            self.declare(self.owner, node.name, at, "function")
        self.inside("", receiver, node.body)

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_comprehension(self, node: ast.comprehension) -> None:
        for child in [node.iter, *node.ifs]:  # the target is local
            self.visit(child)

    def visit_Name(self, node: ast.Name) -> None:
        at = self.at(node.lineno, node.col_offset)
        if self.owner and isinstance(node.ctx, ast.Store):
            self.declare(self.owner, node.id, at, "variable" if self.owner == self.path else "field")
        else:
            self.index.names[at] = node.id

    def visit_Attribute(self, node: ast.Attribute) -> None:
        self.visit(node.value)
        at = self.name_of(node)
        assert at
        if self.receiver and isinstance(node.ctx, ast.Store) and isinstance(node.value, ast.Name) and node.value.id == self.receiver[0]:
            self.declare(self.receiver[1], node.attr, at, "field")
        else:
            self.index.names[at] = node.attr

    def visit_Call(self, node: ast.Call) -> None:
        self.generic_visit(node)
        if callee := self.name_of(node.func):
            self.index.callees.add(callee)
        else:
            indirect_call(self.at(node.lineno, node.col_offset))

    def visit_keyword(self, node: ast.keyword) -> None:
        self.visit(node.value)
        if node.arg:
            self.index.names[self.at(node.lineno, node.col_offset)] = node.arg

    def visit_alias(self, node: ast.alias) -> None:
        if node.asname:
            self.index.words.add(node.asname)

    def visit_arg(self, node: ast.arg) -> None:
        self.annotation(node.annotation)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self.visit(node.target)
        self.annotation(node.annotation)
        if node.value:
            self.visit(node.value)

    def visit_Constant(self, node: ast.Constant) -> None:
        # A lone name in quotes may be an export, a cast or an argument of getattr.
        if isinstance(node.value, str) and node.value.isidentifier() and self.at(node.lineno, node.col_offset + 1) not in self.index.names:
            emit("unresolved", node.value, self.at(node.lineno, node.col_offset))

    def annotation(self, node: ast.expr | None) -> None:
        if not node:
            return
        for part in ast.walk(node):
            if isinstance(part, ast.Constant) and isinstance(part.value, str) and part.lineno == part.end_lineno:
                quoted = self.lines[part.lineno - 1].encode()[part.col_offset : part.end_col_offset]
                for word in re.finditer(rb"[A-Za-z_]\w*", quoted):
                    self.index.names[self.at(part.lineno, part.col_offset + word.start())] = word[0].decode()
        self.visit(node)


def indirect_call(at: Name) -> None:
    """Records a call of a value, which may run any class's constructor or __call__."""
    for word in ("__init__", "__new__", "__call__", "<type>"):
        emit("unresolved", word, at)


def ancestry(index: Index, targets: dict[Name, list[Name]], key: str, below: tuple[str, ...] = ()) -> list[str]:
    """Returns a class and its bases in the repository, with a shared base after all that extend it."""
    bases = [index.keys.get(target, "") for base in index.classes[key].bases for target in targets.get(base, [])]
    walk = [key, *(c for base in bases if base in index.classes and base not in below for c in ancestry(index, targets, base, (*below, key)))]
    return [c for i, c in enumerate(walk) if c not in walk[i + 1 :]]


def main() -> None:
    index, server = Index(), Server()
    for path in sys.stdin.read().splitlines():
        try:
            with tokenize.open(path) as file:
                text = file.read()
            tree = ast.parse(text)
        except (SyntaxError, UnicodeDecodeError) as error:
            print(f"{path} is left out: {error}", file=sys.stderr)
            continue
        emit("file", "", Name(path, 1, 0))
        Reader(index, path, text).visit(tree)
        server.open(path, text)

    asked = [at for at, word in index.names.items() if word in index.words or at in index.callees]
    targets = dict(zip(asked, server.definitions(asked)))
    server.process.kill()

    for at, found in targets.items():
        keys = {index.keys[target] for target in found if target in index.keys}
        if not found:
            emit("unresolved", index.names[at], at)
        for key in keys:
            emit("use", key, at)
        if at not in index.callees:
            continue
        classes = [key for key in keys if key in index.classes]
        for key in classes:
            for method in ("__new__", "__init__"):
                owners = [c for c in ancestry(index, targets, key) if method in index.classes[c].methods]
                if owners:
                    emit("use", f"{owners[0]}:{method}", at)
        if not classes and not any(target in index.functions or Path(target.path).is_absolute() for target in found):
            indirect_call(at)


main()
