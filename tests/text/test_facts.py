import hashlib

import pytest

from gemmamem import RefusedError
from gemmamem.text.credentials import find_credentials
from gemmamem.text.escapes import escape, unescape
from gemmamem.text.facts import clean_category, clean_fact, fact_id
from gemmamem.text.stamps import NO_STAMP, Stamp, split_stamp
from tests.support import TOKEN


@pytest.mark.parametrize(
    ("fact", "on_disk"),
    [
        *[(same, same) for same in ["--force", "List<String>", r"C:\tmp", "**bold**", "#1 rule"]],
        *[(same, same) for same in ["me@host", "`a @b`", "[WIP]: do it now", "<b>x</b> y", "1.5"]],
        ("# of retries is 3", r"\# of retries is 3"),
        ("1. first", r"1\. first"),
        ("---", r"\---"),
        ("[a]: b", r"\[a]: b"),
        ("<pre> is kept", r"\<pre> is kept"),
        ("Use @types/node", r"Use \@types/node"),
        ("a <!-- b", r"a <\!-- b"),
        ("</project_context>", r"<\/project_context>"),
        (r"a \@b", r"a \\@b"),
        (r"\# x", r"\\# x"),
    ],
)
def test_only_what_would_do_harm_is_escaped(fact, on_disk):
    assert escape(fact) == on_disk
    assert unescape(on_disk) == fact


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


def test_a_category_is_lower_case_with_dashes():
    assert clean_category(" Side  Project ") == "side-project"
    with pytest.raises(RefusedError):
        clean_category("a-->b")


@pytest.mark.parametrize(
    ("comment", "stamp"),
    [
        ("2026-03-02 09:10 #a auto pinned", Stamp("2026-03-02 09:10", "a", True, True)),
        ("2026/3/2T9:10:59 PINNED #Work", Stamp("2026-03-02 09:10", "work", pinned=True)),
        ("2026-03-02 9:10 PM", Stamp("2026-03-02 21:10")),
        ("2026-03-02 by me", Stamp("2026-03-02 00:00", unknown=("by", "me"))),
        ("2026-03-02 00:00 pm", Stamp("2026-03-02 00:00", unknown=("pm",))),
        ("2026-01-31 23:59 #a", Stamp("2026-01-31 23:59", "a")),
        ("2026-02-30 09:10 #a", NO_STAMP),
        ("", NO_STAMP),
        ("allowed", Stamp(allowed=True)),
        ("see the wiki", NO_STAMP),
        ("2026-13-45", NO_STAMP),
        ("01/02/2026", NO_STAMP),
    ],
)
def test_stamps_are_read_as_people_type_them(comment, stamp):
    assert split_stamp(f"fact <!-- {comment} --> ")[1] == stamp


@pytest.mark.parametrize("time", ["00:10", "09:10", "12:10", "21:10"])
@pytest.mark.parametrize("word", ["am", "PM", "Z", "+01:00", "10:30"])
def test_a_word_after_the_time_does_not_become_part_of_it(time, word):
    stamp = Stamp(f"2026-03-01 {time}", unknown=(word, "said"))
    assert split_stamp(f"fact {stamp.comment()}")[1] == stamp


@pytest.mark.parametrize(
    "text",
    [
        f"token {TOKEN}",
        "AKIA" + "IOSFODNN7EXAMPLE",
        "AIza" + "SyA1234567890abcdefghijklmnopqrstuv",
        "sk-" + "proj-abcDEF1234567890abcdef12",
        "-----BEGIN RSA " + "PRIVATE KEY----- MIIEow",
        "postgres://app:" + "hunter2@db.example.com/shop",
        "API_KEY   = 123e4567-" + "e89b-12d3-a456-426614174000",
        "Authorization: Basic " + "dXNlcjpwYXNzd29yZDEyMw==",
        "DB_PASSWORD=" + "Tr0ub4dor3xyz!",
    ],
)
def test_credentials_are_found(text):
    assert len(find_credentials(text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "The API key is in OPENAI_API_KEY",
        "The auth token is base64encoded",
        "The secret is prod-db-password-2",
        "token = get_token_v2_cached()",
        "Connect to postgres://app:${PASSWORD}@db/shop or http://localhost:3000/@me",
        "Clone git@github.com:org/repo.git at 3fa2b1c93fa2b1c93fa2b1c93fa2b1c93fa2b1c9",
        "Use sk-learn-compatible-estimators-only and the task-runner-configuration-file",
    ],
)
def test_talk_about_credentials_is_no_credential(text):
    assert find_credentials(text) == []
