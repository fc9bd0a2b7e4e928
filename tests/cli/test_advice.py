import ast
import re
from typing import get_args

from gemmamem.cli.advice import ADVICE
from gemmamem.errors import Remedy
from tests.support import PROJECT, read


def test_every_remedy_has_its_words():
    assert set(ADVICE) == set(get_args(Remedy))


def test_no_error_below_the_front_ends_names_a_flag():
    fronts = {"cli", "integrations"}
    paths = [p for p in (PROJECT / "gemmamem").rglob("*.py") if not fronts & set(p.parts[-3:])]
    raised = [
        ast.unparse(node)
        for path in paths
        for node in ast.walk(ast.parse(read(path)))
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("Error")
    ]
    assert len(raised) > 80
    assert [text for text in raised if re.search(r"(?<!git rm)[ '\"`(]--[a-z]", text)] == []
