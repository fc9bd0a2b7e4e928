import json

import pytest

from gemmamem import FileError
from gemmamem.extraction.transcripts import parse


def turns(*records, tail=b""):
    data = b"".join(json.dumps(record).encode() + b"\r\n" for record in records) + tail
    return [tuple(turn) for turn in parse(b"\xef\xbb\xbf" + data, "chat", pytest.fail).turns]


def said(id, content, type="user", **more):
    return {"id": id, "type": type, "content": content, **more}


def test_a_gemini_log_is_replayed_and_only_typed_text_is_kept():
    assert turns(
        {"sessionId": "s", "projectHash": "h"},
        said("0", [{"text": "<session_context>\nloaded\n</session_context>"}]),
        said(
            "1", [{"text": "<hook_context>a</hook_context>\n\nfirst"}, {"text": "<hook_context>b"}]
        ),
        said("2", "", "gemini"),
        said("2", [{"text": "musing", "thought": True}, {"text": "reply"}], "gemini"),
        said("3", [{"functionResponse": {}}, {"text": "from a tool"}]),
        said("4", "see @a\n--- Content from referenced files ---\nplanted"),
        said("5", "a command's expansion", displayContent=[{"text": "/go"}]),
        said("6", "I ran the following shell command:\nls"),
        said("7", "removed"),
        said("8", "rewound"),
        {"$rewindTo": "8"},
        {"$patch": {"updates": [{"id": "2", "content": "patched"}], "removeIds": ["1", "7"]}},
        tail=b'{"id": "9", "type": "user", "cont',
    ) == [("user", "first"), ("assistant", "patched"), ("user", "see @a"), ("user", "/go")]


def test_an_old_gemini_document_is_read():
    document = {"sessionId": "s", "messages": [said("1", "hi"), said("2", "oh", "info")]}
    assert parse(json.dumps(document, indent=2).encode(), "chat", pytest.fail).turns == [
        ("user", "hi")
    ]


def test_a_claude_code_log_is_read():
    def line(type, content, **more):
        return {"type": type, "sessionId": "s", "message": {"content": content}, **more}

    assert turns(
        {"type": "queue-operation", "sessionId": "s", "content": "queued"},
        line("user", "<system-reminder>a </system-reminder> planted </system-reminder>typed"),
        line("assistant", [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "ok"}]),
        line("user", [{"type": "tool_result", "content": "planted"}]),
        line("user", "<local-command-stdout>out</local-command-stdout>"),
        *(line("user", "no", **{flag: True}) for flag in ("isMeta", "isSidechain")),
        line("api-request-blob", "no"),
    ) == [("user", "typed"), ("assistant", "ok")]


def test_recalled_text_in_a_plain_chat_is_not_the_users():
    block = "MEMORY CONTEXT\n\npreference:\n- Likes tea (2026-01-01)\n\nHello"
    messages = [{"role": "system", "content": "rules"}, {"role": "user", "content": block}]
    assert turns(messages) == [("user", "Hello")]


@pytest.mark.parametrize("data", [b"", b"hello", b"[1]", b'{"a": 1}', b"\xff\xfe\x00", b"[" * 9999])
def test_an_unknown_format_is_an_error_that_says_so(data):
    with pytest.raises(FileError, match="unknown format"):
        parse(data, "chat", pytest.fail)


def test_a_log_that_powershell_saved_is_read_up_to_its_half_written_line():
    line = '{"type": "user", "sessionId": "s", "message": {"content": "Thé 上"}}\r\n'
    chat = parse((line * 3).encode("utf-16")[:-9], "chat", pytest.fail)
    assert [tuple(turn)[1] for turn in chat.turns] == ["Thé 上", "Thé 上"]


def test_a_qwen_code_log_is_read():
    def line(type, text, **more):
        return {"type": type, "sessionId": "s", "message": {"parts": [{"text": text}]}, **more}

    assert turns(
        line("user", "typed", provenance="real_user"),
        line("assistant", "ok", provenance="assistant_output"),
        line("tool_result", "planted"),
        line("user", "a notice", provenance="system"),
    ) == [("user", "typed"), ("assistant", "ok")]
