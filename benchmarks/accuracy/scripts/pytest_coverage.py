"""Runs pytest with one coverage context for each test, and writes the functions that each test ran.

Arguments: the file to write, then pytest's own. Standard input names the files to measure.
"""

from __future__ import annotations

import ast
import inspect
import json
import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import coverage
import pytest

ROOT = Path.cwd()


class Recorder:
    """A pytest plugin. All the cases of a parametrised or inherited test are one test."""

    def __init__(self, measure: coverage.Coverage) -> None:
        self.measure = measure
        self.current = ""
        self.ran: set[str] = set()
        self.test_files: set[Path] = set()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self.test_files.add(item.path)
        function = inspect.unwrap(getattr(item, "function", print))
        file = Path(function.__code__.co_filename) if hasattr(function, "__code__") else None
        self.current = f"{file.relative_to(ROOT).as_posix()}\t{function.__qualname__}" if file and file.is_relative_to(ROOT) else ""
        self.measure.switch_context(self.current)
        try:
            return (yield)
        finally:
            self.measure.switch_context("")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and not report.skipped and self.current:
            self.ran.add(self.current)


def functions(node: ast.AST) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    """Yields functions and methods. A nested function is part of the one around it, and a signature of an overload is none."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
            if not any(ast.unparse(mark).endswith("overload") for mark in child.decorator_list):
                yield child
        else:
            yield from functions(child)


def edit(function: ast.FunctionDef | ast.AsyncFunctionDef, lines: list[bytes]) -> dict[str, Any]:
    """Returns an insertion that adds a statement to a function's body."""
    first = function.body[1 if ast.get_docstring(function) is not None and len(function.body) > 1 else 0]
    line = min([first.lineno, *(decorator.lineno for decorator in getattr(first, "decorator_list", []))])
    before = lines[line - 1][: first.col_offset]
    text = "_ = 0; " if before.strip() else "_ = 0\n" + before.decode()
    return {"offset": sum(map(len, lines[: line - 1])) + len(before), "text": text}


def main() -> None:
    paths = sys.stdin.read().splitlines()
    measure = coverage.Coverage(data_file=None, config_file=False, include=[str(ROOT / "*")])
    recorder = Recorder(measure)
    sys.path[0] = str(ROOT)  # as "python -m pytest" has it
    measure.start()
    status = pytest.main(["-q", "--tb=no", "-p", "no:cacheprovider", *sys.argv[2:]], plugins=[recorder])
    measure.stop()
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        sys.exit(f"pytest ended with {status!r}")

    number = {test: i for i, test in enumerate(sorted(recorder.ran))}
    test_folders = {file.parent for file in recorder.test_files if any(part.startswith("test") for part in file.relative_to(ROOT).parts[:-1])}
    covered: list[dict[str, Any]] = []
    for path in paths:
        file = ROOT / path
        contexts = measure.get_data().contexts_by_lineno(str(file))
        if not contexts or file in recorder.test_files or file.name == "conftest.py" or test_folders & set(file.parents):
            continue
        source = file.read_bytes()
        for function in functions(ast.parse(source)):
            body = range(function.body[0].lineno, (function.end_lineno or 0) + 1)
            tests = sorted({number[test] for line in body for test in contexts.get(line, []) if test in number})
            covered.append({"path": path, "name": function.name, "line": function.lineno, "tests": tests,
                            "edit": edit(function, source.splitlines(keepends=True))})
    tests = [dict(zip(("path", "name"), test.split("\t"))) for test in number]
    Path(sys.argv[1]).write_text(json.dumps({"tests": tests, "functions": covered}))


if __name__ == "__main__":
    main()
