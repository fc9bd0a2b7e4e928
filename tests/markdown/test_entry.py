import hashlib

import pytest

from gemmamem import RefusedError
from gemmamem.markdown.entry import clean_fact, fact_id


def test_the_id_is_the_hash_of_the_normal_text():
    assert fact_id("Use PNPM.") == hashlib.sha256(b"use pnpm").hexdigest()[:8]
    assert fact_id("Cafe\u0301") == fact_id("CAFÉ")


@pytest.mark.parametrize(
    ("one", "other"), [("Use -v", "Use -V"), ("`Foo`", "`foo`"), ("git add .", "git add")]
)
def test_flags_code_and_paths_tell_facts_apart(one, other):
    assert fact_id(one) != fact_id(other)


@pytest.mark.parametrize(
    ("fact", "cause"),
    [(" \n", "empty"), ("x" * 2001, "2,000"), ("a\x1b[0m", "control"), ("\udcff", "UTF-8")],
)
def test_a_bad_fact_is_refused_with_its_cause(fact, cause):
    with pytest.raises(RefusedError, match=cause):
        clean_fact(fact)
