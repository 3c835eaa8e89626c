"""A language is a folder of data: all of it loads, and none of it is left in the code."""

import ast
from pathlib import Path

import pytest
import regex

from core.language.catalogue import LOCALES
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


@pytest.mark.parametrize(
    "path", sorted(LOCALES.glob("*/*.toml")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_every_line_compiles_and_every_part_exists(path):
    language = path.parent.name
    for name in names_in(table(path.stem, language), path.stem):
        for line in lines(name, language):
            try:
                regex.compile(NAMED_LIST.sub("x", line.partition(" => ")[0]), cache_pattern=False)
            except regex.error as error:
                pytest.fail(f"{name}: {error} in {line}")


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
