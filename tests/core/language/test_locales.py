"""A language is a folder of data: all of it loads, and none of it is left in the code."""

import ast
from pathlib import Path
from string import Formatter
from typing import get_args

import pytest
import regex

from core.language.catalogue import LOCALES
from core.language.dates.grammar import Grammar, Stage
from core.language.patterns import lines, table
from core.language.text import has_chinese

CORE = Path(__file__).parents[3] / "core"
NAMED_LIST = regex.compile(r"\\L<\w+>")  # words that the code supplies
PROMPTS = ("INSTRUCTIONS", "RULES", "PROMPT")  # how the name of a string for a model ends


def names_in(values, parent):
    for key, value in values.items():
        if isinstance(value, dict):
            yield from names_in(value, f"{parent}.{key}")
        elif isinstance(value, str) and "." not in key:
            yield f"{parent}.{key}"


PATTERN_FILES = sorted(
    path for path in LOCALES.glob("*/*.toml") if path.stem not in ("dates", "checkin_lines")
)


@pytest.mark.parametrize("path", PATTERN_FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_line_compiles_and_every_part_exists(path):
    language = path.parent.name
    for name in names_in(table(path.stem, language), path.stem):
        for line in lines(name, language):
            try:
                regex.compile(NAMED_LIST.sub("x", line.partition(" => ")[0]), cache_pattern=False)
            except regex.error as error:
                pytest.fail(f"{name}: {error} in {line}")


@pytest.mark.parametrize("path", sorted(LOCALES.glob("*/dates.toml")), ids=lambda p: p.parent.name)
def test_every_date_pattern_compiles(path):
    grammar = Grammar(path.parent.name)
    phrases = [each for stage in get_args(Stage) for each in grammar.data.get(stage, ())]
    assert [each for each in phrases if grammar.regex(each["match"]).fullmatch("xqz")] == []
    assert phrases


@pytest.mark.parametrize(
    "path", sorted(LOCALES.glob("*/checkin_lines.toml")), ids=lambda path: path.parent.name
)
def test_check_in_lines_use_only_the_values_that_they_are_given(path):
    names = names_in(table(path.stem, path.parent.name), path.stem)
    written = [line for name in names for line in lines(name, path.parent.name)]
    used = {field for line in written for _, field, _, _ in Formatter().parse(line) if field}
    assert used == {"thing", "day"}


def chinese_literals(path):
    """Line numbers. The source is read as written, so a range in ``\\u`` escapes is no literal."""
    source = path.read_text("utf-8")
    if not has_chinese(source):
        return
    nodes = [ast.parse(source)]
    while nodes:
        node = nodes.pop()
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            continue  # a docstring
        named = isinstance(node, ast.Assign) and ast.unparse(node.targets[0]).endswith(PROMPTS)
        if named and isinstance(node.value, ast.Constant | ast.JoinedStr):
            continue
        if not isinstance(node, ast.Constant | ast.JoinedStr):
            nodes += ast.iter_child_nodes(node)
        elif has_chinese(ast.unparse(node)) and has_chinese(ast.get_source_segment(source, node)):
            yield node.lineno


def test_no_chinese_is_written_in_the_code():
    outside = (path for path in CORE.rglob("*.py") if not path.is_relative_to(CORE / "language"))
    found = {path.relative_to(CORE).as_posix(): sorted(chinese_literals(path)) for path in outside}
    assert {name: numbers for name, numbers in found.items() if numbers} == {}
