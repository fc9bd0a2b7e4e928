"""A Telegram bot in which each person sees and erases their own memories."""

import asyncio
import secrets
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from telegram import InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions, Message, Update
from telegram.constants import ChatType, MessageLimit
from telegram.error import BadRequest, InvalidToken, TelegramError
from telegram.ext import (
    AIORateLimiter,
    Application,
    CallbackQueryHandler,
    CommandHandler,
    ContextTypes,
    filters,
)
from telegram.request import HTTPXRequest

from gemmamem.errors import GemmamemError, NotFoundError, RefusedError, UnavailableError
from gemmamem.model.core import Memory
from gemmamem.page import tokens
from gemmamem.phrases import count, full_text
from gemmamem.serving.service import log, log_failure, newest_first, public_url
from gemmamem.workspace import Workspace

_HELP = """\
/remember TEXT saves a fact
/memories shows the ten most recent
/recall QUERY searches them all
/app opens them in your browser
/forget ID deletes one
/forget all deletes everything"""

Context = ContextTypes.DEFAULT_TYPE


class Bot:
    """Answers commands and button presses.

    With `allowed` None, the bot is open to all. `secret` is that of `serve`, if any.
    """

    def __init__(self, space: Workspace, allowed: Collection[int] | None, secret: str) -> None:
        self._secret, self._public_url = secret, public_url(space)
        self._space, self._allowed = space, allowed
        self._questions: dict[str, str] = {}  # The one open confirmation of each user.

    def _remember(self, user: str, text: str) -> str:
        result = self._space.add(text, user=user)
        verb = "Saved" if result.status == "added" else "Already saved as"
        lines = [f"{verb} {result.memory.id}"]
        for title, memories in (("Similar", result.similar), ("Archived for room", result.evicted)):
            if memories:
                lines += [f"{title}:", _listed(memories, "")]
        return "\n".join(lines)

    def _memories(self, user: str, _: str) -> str:
        return _listed(newest_first(self._space.memories(user=user))[:10], "No memories yet.")

    def _recall(self, user: str, text: str) -> str:
        return _listed(self._space.recall(text, user=user), "No memory matches.")

    def _forget(self, user: str, text: str) -> str:
        return f"Deleted {_listed(self._space.delete(text, user=user)[:1], '')}"

    def _app(self, user: str, _: str) -> str:
        if not (self._secret and self._public_url):
            log.warning("/app needs public_url, and the GEMMAMEM_SECRET of serve")
            return "This bot has no page. /memories shows your memories here."
        link = tokens.link(self._public_url, self._secret, user)
        return f"This link opens your memories for the next ten minutes. Do not share it.\n{link}"

    def _erase(self, user: str) -> str:
        result = self._space.clear(user=user)
        if result.unreadable:
            return "Deleted all your memories."
        return f"Deleted {count(len(result.deleted), 'memory')}."

    def _sender(self, update: Update) -> str | None:
        """Return whose memories an update may reach: only ever its sender's."""
        sender, chat = update.effective_user, update.effective_chat
        if not sender or not chat or chat.type != ChatType.PRIVATE:
            return None
        if self._allowed is not None and sender.id not in self._allowed:
            log.info("Ignored the Telegram id %d, which is not allowed", sender.id)
            return None
        return f"telegram:{sender.id}"

    async def on_command(self, update: Update, _: Context) -> None:
        user, message = self._sender(update), update.message
        if not user or not message:
            return
        command, *rest = (message.text or "").split(None, 1)
        name, text = command[1:].partition("@")[0].lower(), "".join(rest).strip()
        actions: dict[str, Callable[[str, str], str]] = {
            "memories": self._memories,
            "app": self._app,
        }
        if text:
            actions |= {"remember": self._remember, "recall": self._recall, "forget": self._forget}
        action = actions.get(name)
        if name == "forget" and text.lower() == "all":
            await self._ask(message, user)
        else:
            await _reply(
                message, await _reply_text_of(partial(action, user, text)) if action else _HELP
            )

    async def _ask(self, message: Message, user: str) -> None:
        question = self._questions[user] = secrets.token_hex(8)
        buttons = [
            InlineKeyboardButton("Yes, delete everything", callback_data=f"yes:{question}"),
            InlineKeyboardButton("Cancel", callback_data=f"no:{question}"),
        ]
        text = "Delete all your memories? This cannot be undone."
        await message.reply_text(text, reply_markup=InlineKeyboardMarkup([buttons]))

    async def on_button(self, update: Update, _: Context) -> None:
        user, query = self._sender(update), update.callback_query
        if not user or not query:
            return
        choice, _colon, question = (query.data or "").partition(":")
        if self._questions.get(user) != question:
            await query.answer("That question is no longer open.")
            return
        del self._questions[user]
        with suppress(BadRequest):  # After a wait, Telegram calls the press too old to answer.
            await query.answer()
        if choice == "yes":
            said = await _reply_text_of(partial(self._erase, user))
        else:
            said = "Nothing was deleted."
        await query.edit_message_text(said)


class _RevokedError(TelegramError):
    """Stands for `InvalidToken`, on which the library stops polling and tells no handler."""


class _Polling(HTTPXRequest):
    """Polls for updates, and raises `_RevokedError` once the token is refused."""

    async def do_request(self, *arguments: Any, **options: Any) -> tuple[int, bytes]:
        status, body = await super().do_request(*arguments, **options)
        if status in (401, 404):
            raise _RevokedError("The token is no longer valid")
        return status, body


def run(
    space: Workspace, token: str, allowed: Collection[int] | None, api_url: str, secret: str
) -> None:
    """Run the bot until it is interrupted, or its token is revoked."""
    bot = Bot(space, allowed, secret)
    names = ["start", "help", "remember", "memories", "recall", "forget", "app"]
    try:
        app = (
            Application.builder()
            .token(token)
            .base_url(f"{api_url.rstrip('/')}/bot")
            .get_updates_request(_Polling(connection_pool_size=1))
            .rate_limiter(AIORateLimiter(max_retries=5))
            .build()
        )
        app.add_handler(CommandHandler(names, bot.on_command, filters.UpdateType.MESSAGE))
        app.add_handler(CallbackQueryHandler(bot.on_button))
        app.add_error_handler(_on_error)
        app.run_polling(allowed_updates=[Update.MESSAGE, Update.CALLBACK_QUERY])
        if app.bot_data.get("revoked"):
            raise InvalidToken
    except TelegramError as error:  # Its text can hold the token.
        cause = f"Telegram refused or cannot be reached ({type(error).__name__})."
        raise UnavailableError(f"{cause} Check GEMMAMEM_TELEGRAM_TOKEN and the network.") from None


async def _reply_text_of(action: Callable[[], str]) -> str:
    """Run `action` in a thread, and return its reply, or what to say of its error."""
    try:
        return await asyncio.to_thread(action)
    except NotFoundError:
        return "You have no memory with that id. /memories shows the ids."
    except RefusedError as error:
        return str(error)
    except GemmamemError as error:  # It names the operator's files.
        log.error("%s", error)
        return "Your memories cannot be reached right now. Try again later."


async def _reply(message: Message, text: str) -> None:
    for piece in split(text):
        await message.reply_text(piece, link_preview_options=LinkPreviewOptions(is_disabled=True))


def split(text: str) -> Iterator[str]:
    """Cut text into messages, at line ends where possible. Telegram counts UTF-16 units."""
    while text:
        units = text.encode("utf-16-le")[: 2 * MessageLimit.MAX_TEXT_LENGTH]
        head = units.decode("utf-16-le", errors="ignore")
        if head != text and "\n" in head:
            head = head.rpartition("\n")[0]
        yield head
        text = text[len(head) :].lstrip("\n")


def _listed(memories: list[Memory], otherwise: str) -> str:
    return "\n".join(f"{memory.id} {full_text(memory)}" for memory in memories) or otherwise


async def _on_error(_: object, context: Context) -> None:
    app = context.application
    if isinstance(context.error, _RevokedError):
        app.bot_data["revoked"] = True
        if app.updater and app.updater.running:
            app.stop_running()
    elif context.error:
        log_failure(context.error)
