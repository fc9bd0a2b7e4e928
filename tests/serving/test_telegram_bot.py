import json
import os
import queue
import subprocess
import time
from itertools import count
from urllib.parse import parse_qsl

import pytest

from gemmamem.page.tokens import LINK
from gemmamem.serving.telegram_bot import split
from tests.rigs.mock_http import serving
from tests.rigs.servers import SECRET
from tests.support import PROGRAM, WINDOWS, run, texts, write

TOKEN = "123:not-a-real-token"


class BotApi:
    """The few methods of Telegram's Bot API that the bot uses."""

    def __init__(self):
        self.updates, self.sent, self._ids = [], queue.SimpleQueue(), count(1)
        self.token, self.floods = TOKEN, 0

    def __call__(self, path, _, body):
        prefix, _, method = path.rpartition("/")
        if prefix != f"/bot{self.token}":
            return 401, {}, {"ok": False, "error_code": 401, "description": "Unauthorized"}
        fields, result = dict(parse_qsl(body)), True
        if method == "getMe":
            result = {"id": 123, "is_bot": True, "first_name": "Memory", "username": "memory_bot"}
        elif method == "getUpdates":
            time.sleep(0.02)
            result = [u for u in self.updates if u["update_id"] >= int(fields.get("offset", 0))]
        elif "text" in fields and self.floods:
            self.floods -= 1
            return 429, {}, {"ok": False, "description": "Wait", "parameters": {"retry_after": 1}}
        elif "text" in fields:
            assert (
                len(fields["text"].encode("utf-16-le")) <= 2 * 4096 and "parse_mode" not in fields
            )
            self.sent.put(fields)
            if "chat_id" in fields:
                result = self._message(int(fields["chat_id"]), fields["text"])
        return 200, {}, {"ok": True, "result": result}

    def _message(self, sender, text, kind="private"):
        person = {"id": sender, "is_bot": False, "first_name": "A"}
        chat = {"id": sender if kind == "private" else -5, "type": kind}
        return {
            "message_id": next(self._ids),
            "date": 1,
            "chat": chat,
            "from": person,
            "text": text,
        }

    def send(self, sender, text, kind="private"):
        entity = {"type": "bot_command", "offset": 0, "length": len(text.split()[0])}
        message = self._message(sender, text, kind) | {"entities": [entity]}
        self.updates.append({"update_id": next(self._ids), "message": message})

    def ask(self, sender, text):
        self.send(sender, text)
        return self.reply()["text"]

    def press(self, sender, data):
        message = self._message(sender, "question")
        query = {"id": "1", "from": message["from"], "chat_instance": "1", "message": message}
        self.updates.append(
            {"update_id": next(self._ids), "callback_query": query | {"data": data}}
        )
        return self.reply()["text"]

    def reply(self):
        return self.sent.get(timeout=30)


@pytest.fixture
def telegram(monkeypatch):
    api = BotApi()
    with serving(api) as url:
        monkeypatch.setenv("GEMMAMEM_TELEGRAM_API_URL", url)
        monkeypatch.setenv("GEMMAMEM_TELEGRAM_TOKEN", TOKEN)
        yield api


def test_each_allowed_person_sees_and_erases_only_their_own(telegram, space):
    with subprocess.Popen([PROGRAM, "bot", "--allow", "1,2"], stderr=subprocess.PIPE) as process:
        try:
            telegram.send(3, "/remember a stranger's")
            telegram.send(1, "/remember said in a group", "group")
            id = telegram.ask(1, "/remember@memory_bot <b>Likes</b> *tea*").removeprefix("Saved ")
            assert telegram.ask(1, "/recall tea") == f"{id} <b>Likes</b> *tea*"
            assert telegram.ask(2, "/memories") == "No memories yet."
            assert "no memory" in telegram.ask(2, f"/forget {id}")
            assert "/remember TEXT" in telegram.ask(2, "/remember")
            assert "has no page" in telegram.ask(2, "/app")

            space.add_many([f"{n} " + "😀" * 400 for n in range(11)], user="telegram:2")
            listing = telegram.ask(2, "/memories") + "\n" + telegram.reply()["text"]
            while listing.count("\n") < 9:
                listing += "\n" + telegram.reply()["text"]
            assert [line.split()[1] for line in listing.splitlines()] == [
                str(n) for n in range(10, 0, -1)
            ]

            telegram.send(2, "/forget all")
            yes = json.loads(telegram.reply()["reply_markup"])["inline_keyboard"][0][0][
                "callback_data"
            ]
            assert "no longer open" in telegram.press(1, yes)
            assert telegram.press(2, yes) == "Deleted 11 memories."
            assert "no longer open" in telegram.press(2, yes)
            assert texts(space.memories(user="telegram:1")) == ["<b>Likes</b> *tea*"]
            assert telegram.ask(1, f"/forget {id}").startswith("Deleted")
        finally:
            process.terminate()
        log = process.stderr.read().decode()
    assert WINDOWS or process.returncode == 0  # There, terminating a process kills it.
    assert TOKEN not in log and "tea" not in log
    assert space.memories(user="telegram:3") == []


@pytest.fixture
def bot(telegram):
    with subprocess.Popen([PROGRAM, "bot", "--allow-all"], stderr=subprocess.PIPE) as process:
        yield process
        process.kill()


def test_a_token_revoked_while_running_ends_the_bot(telegram, bot):
    assert telegram.ask(1, "/memories") == "No memories yet."
    telegram.token = "123:another"
    [said] = bot.communicate(timeout=30)[1].decode().splitlines()
    assert bot.returncode == 1 and "GEMMAMEM_TELEGRAM_TOKEN" in said and TOKEN not in said


def test_a_reply_refused_for_flooding_is_sent_again(telegram, bot):
    telegram.floods = 2
    assert telegram.ask(1, "/remember Likes tea").startswith("Saved")
    assert telegram.floods == 0


def test_a_person_whose_file_is_unreadable_can_erase_it(telegram, bot, space):
    file = write(space.add("tea", user="telegram:1").memory.file, b"caf\xe9")
    telegram.send(1, "/forget all")
    [[yes, _]] = json.loads(telegram.reply()["reply_markup"])["inline_keyboard"]
    assert telegram.press(1, yes["callback_data"]) == "Deleted all your memories."
    assert not file.parent.exists()


def test_a_bad_token_is_named_but_not_shown(telegram):
    env = os.environ | {"GEMMAMEM_TELEGRAM_TOKEN": "9:wrong-token"}
    said = run(PROGRAM, "bot", "--allow-all", env=env, code=1).stderr
    assert "InvalidToken" in said and "wrong-token" not in said and "Traceback" not in said


def test_the_operator_must_say_who_is_allowed(telegram, cli):
    cli("bot", code=2)


def test_a_line_longer_than_a_message_is_cut_between_characters():
    assert list(split("a" + "😀" * 2048)) == ["a" + "😀" * 2047, "😀"]


def test_app_sends_a_link_to_the_senders_page_with_previews_off(telegram, monkeypatch):
    monkeypatch.setenv("GEMMAMEM_SECRET", SECRET)
    monkeypatch.setenv("GEMMAMEM_PUBLIC_URL", "https://memory.test")
    with subprocess.Popen([PROGRAM, "bot", "--allow", "1"]) as process:
        try:
            telegram.send(1, "/app")
            reply = telegram.reply()
        finally:
            process.terminate()
    token = reply["text"].partition("\nhttps://memory.test/app/enter?token=")[2]
    assert LINK.verify(SECRET, token) == "telegram:1"
    assert json.loads(reply["link_preview_options"]) == {"is_disabled": True}
