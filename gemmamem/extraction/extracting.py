"""Extracts memories from a chat: asks the model, checks each answer, and saves what passes."""

import hashlib
import os
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from gemmamem import limits
from gemmamem.credentials import blanked
from gemmamem.disk import git
from gemmamem.disk.locks import locked
from gemmamem.disk.paths import PathLike, real
from gemmamem.disk.reading import read_bytes
from gemmamem.errors import GemmamemError, NotFoundError, RefusedError
from gemmamem.extraction import guards, outdating, retractions, transcripts
from gemmamem.extraction.claims import normalised
from gemmamem.extraction.turns import Chat, chunks, reply_tail
from gemmamem.markdown.entry import Entry
from gemmamem.markdown.lines import one_line
from gemmamem.markdown.stamps import Stamp, format_time
from gemmamem.memories import after_write, doubts, planning
from gemmamem.memories.transaction import Transaction
from gemmamem.model.core import Memory
from gemmamem.model.reports import ExtractResult
from gemmamem.phrases import SUGGESTED_CATEGORIES, count, full_text
from gemmamem.project import ownership, routing
from gemmamem.project.project import Project
from gemmamem.project.routing import Route
from gemmamem.state import last_runs
from gemmamem.state.extracted_chats import ExtractedChats
from gemmamem.stores import access
from gemmamem.stores.interface import Store

Transcript = PathLike | Iterable[Any]
Progress = Callable[[int, int], None]
_LOCK_WAIT_SECONDS = 1800

#: How likely a file is to be committed: ignored or in no repository, untracked, or tracked.
_SAFE, _EXPOSED, _TRACKED = range(3)


class _SupportedFact(NamedTuple):
    entry: Entry
    turn: str  # The hash of the turn that supports it.
    copy_hash: str  # What that turn is known by in a copy of the chat.


class _Candidates(NamedTuple):
    """What the model proposed, after the checks against the chat."""

    facts: list[_SupportedFact]  # Those that the user's words support.
    proposed: int
    retracted: list[str]  # Statements that the user took back.


def extract(
    project: Project,
    transcript: Transcript,
    user: str | None,
    dry_run: bool,
    progress: Progress | None,
) -> ExtractResult:
    """Save the lasting facts in the new turns of a chat, and record how the run went."""
    reported = user is None and not dry_run
    try:
        chat = _read_chat(project, transcript)
        if not project.settings.extract:
            return _skipped("the extract setting is off")
        if not project.settings.ai_model:
            return _skipped("no model is set (ai_url and ai_model)")
        result = _Extraction(project, chat, user, dry_run).run(progress)
    except Exception as error:
        if reported:
            ours = isinstance(error, GemmamemError | OSError)
            last_runs.record_extraction(
                project, str(error) if ours else type(error).__name__, ok=False
            )
        raise
    if reported and result.status == "extracted":
        last_runs.record_extraction(
            project, f"saved {count(len(result.memories), 'memory')}", ok=True
        )
    return result


def _read_chat(project: Project, transcript: Transcript) -> Chat:
    if not isinstance(transcript, str | os.PathLike):
        return transcripts.from_messages(transcript, "The list of messages")
    name = os.fspath(transcript)
    data = read_bytes(project.folder / name, name, limits.TRANSCRIPT_BYTES)
    if data is None:
        raise NotFoundError(f"{name} does not exist.")
    return transcripts.parse(data, name, project.warn)


def _skipped(reason: str) -> ExtractResult:
    return ExtractResult(status="skipped", reason=reason, memories=[], evicted=[], rejected=0)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


class _Extraction:
    """One run over one chat."""

    def __init__(self, project: Project, chat: Chat, user: str | None, dry_run: bool) -> None:
        self._project, self._chat, self._dry_run = project, chat, dry_run
        self._user_store = None if user is None else access.user_store(project, user)
        self._personal_chats = doubts.personal_chats(project)
        self._chats: ExtractedChats = (
            self._user_store.chats if self._user_store else self._personal_chats
        )
        # A chat with no id is known by its turns so far, so that a longer copy continues it.
        self._hashes: dict[int, str] = {}
        last = ""
        for number, turn in enumerate(chat.turns):
            if turn.role == "user":
                last = self._hashes[number] = _hash((chat.id or last) + turn.text)
        self._key = _hash(chat.id or next(iter(self._hashes.values()), ""))

    def run(self, progress: Progress | None) -> ExtractResult:
        if not self._hashes:
            return _skipped("the user typed nothing in this chat")
        needs_lock = self._user_store is None and not self._dry_run
        if needs_lock:
            self._project.home.prepare_data()
        # A chat's end is signalled several times at once. One process asks; the others wait.
        folders = [self._personal_chats.folder(self._key)] if needs_lock else []
        with locked(*folders, patience=_LOCK_WAIT_SECONDS):
            done = self._chats.read(self._key)
            new = {number for number, turn in self._hashes.items() if turn not in done}
            if not new:
                return _skipped("this chat has been processed already")
            utterances = {number: self._utterance(number) for number in sorted(new)}
            taken_back = [
                statement
                for utterance in utterances.values()
                for statement in retractions.retracted_statements(utterance.typed)
            ]
            if self._room(done) > 0:
                return self._save(self._propose(utterances, taken_back, progress))
            if taken_back:
                return self._save(_Candidates([], 0, taken_back))
            return _skipped(f"this chat has given its {guards.MOST_PER_CHAT} memories")

    def _utterance(self, number: int) -> guards.Utterance:
        turns = self._chat.turns
        prompted = number > 0 and turns[number - 1].role == "assistant"
        prompt = reply_tail(turns[number - 1].text) if prompted else ""
        return guards.Utterance(blanked(turns[number].text), prompt)

    def _room(self, done: dict[str, int]) -> int:
        """Return how many more memories this chat may give."""
        turns = done if self._chat.id else set(self._hashes.values())
        return guards.MOST_PER_CHAT - sum(done.get(turn, 0) for turn in turns)

    def _propose(
        self, new: dict[int, guards.Utterance], taken_back: list[str], progress: Progress | None
    ) -> _Candidates:
        from gemmamem.extraction.llm import ask

        parts, suggestions = chunks(self._chat.turns, new), []
        for number, chunk in enumerate(parts, 1):
            if progress:
                progress(number, len(parts))
            suggestions += ask(self._project.settings, chunk)
        numbers, utterances = list(new), list(new.values())
        typed = [utterance.typed for utterance in utterances]
        facts, proposed, retracted = [], 0, list(taken_back)
        for suggestion in suggestions:
            category = suggestion.category.strip().lower()
            if category == retractions.RETRACTED:
                quote = normalised(suggestion.quote)
                if quote and any(quote in normalised(text) for text in typed):
                    retracted.append(suggestion.fact)
                continue
            proposed += 1
            if (found := guards.supporting_turn(suggestion, utterances)) is not None:
                stamp = Stamp(
                    format_time(datetime.now()),
                    category if category in SUGGESTED_CATEGORIES else None,
                    auto=True,
                )
                entry = Entry.from_fact(one_line(suggestion.fact), stamp)
                number = numbers[found]
                facts.append(
                    _SupportedFact(
                        entry, self._hashes[number], self._copy_hash(number, typed[found])
                    )
                )
        return _Candidates(facts, proposed, retracted)

    def _copy_hash(self, number: int, typed: str) -> str:
        """Return the hash by which a turn is known in a copy of the chat.

        A fork has the same turns under a new id. A chat with no id may have lost its start.
        """
        if self._chat.id:
            return _hash(f"turns {[turn.text for turn in self._chat.turns[: number + 1]]!a}")
        return _hash(f"text {typed}")

    def _save(self, candidates: _Candidates) -> ExtractResult:
        project, facts = self._project, candidates.facts
        ownership.recheck(project)  # The model may have taken minutes.
        store_for = self._stores_by_category({fact.entry.stamp.category for fact in facts})
        stores = [self._user_store] if self._user_store else list(dict.fromkeys(store_for.values()))
        transaction = Transaction(
            project, "extract", stores, actor="extract", dry_run=self._dry_run
        )
        with transaction:
            done = self._chats.read(self._key)
            stored = self._stored() if facts or candidates.retracted else []
            known = guards.Known(full_text(memory) for memory in stored)
            fresh = [fact for fact in facts if not self._chats.read(fact.copy_hash)]
            accepted = [
                fact for fact in fresh if fact.turn not in done and known.admit(fact.entry.text)
            ]
            accepted = accepted[: max(self._room(done), 0)]
            plans = {}
            for store in stores:
                entries = [
                    fact.entry for fact in accepted if store_for[fact.entry.stamp.category] is store
                ]
                spare = {entry.key for entry in entries}
                plans[store] = planning.plan(project, store, entries, spare=spare)
            written = transaction.write([step for plan in plans.values() for step in plan.writes])
            saved = [
                memory
                for store, plan in plans.items()
                for memory in planning.locate(store, plan.new)
            ]
            doubted = outdating.doubts(stored, saved, candidates.retracted)
            if not self._dry_run:
                doubts.note(project, self._user_store, doubted)
                given = {
                    turn: sum(fact.turn == turn for fact in accepted)
                    for turn in self._hashes.values()
                }
                self._chats.write(self._key, given | done)
                for copy_hash in {fact.copy_hash for fact in accepted}:
                    self._chats.write(copy_hash, {copy_hash: 1})
            evicted = [
                memory
                for store, plan in plans.items()
                for memory in planning.locate(store, plan.evicted)
            ]
        after_write.follow_up(project, written)
        return ExtractResult(
            status="extracted",
            reason=None,
            memories=saved,
            evicted=evicted,
            rejected=candidates.proposed - len(saved),
            doubts=doubted,
        )

    def _stores_by_category(self, categories: set[str | None]) -> dict[str | None, Store]:
        if self._user_store:
            return dict.fromkeys(categories, self._user_store)
        routes: dict[str | None, Route] = {
            category: _route_for(self._project, category) for category in categories
        }
        stores = {
            route: access.routed(self._project, route, dry_run=self._dry_run)
            for route in routes.values()
        }
        return {category: stores[route] for category, route in routes.items()}

    def _stored(self) -> list[Memory]:
        stores = [self._user_store] if self._user_store else access.visible(self._project)
        return [
            memory
            for _, memory_list in access.readable_with_archives(self._project, stores)
            for memory in memory_list.memories()
        ]


def _route_for(project: Project, category: str | None) -> Route:
    """Return the scope for an automatic memory: the one least likely to be committed."""
    scopes = ["private"] if category == "project" else ["global", "private"]
    sources = {scope: routing.resolve(project, Route(scope), dry_run=True) for scope in scopes}
    risks = {
        scope: max(_commit_risk(s.path), _commit_risk(s.archive)) for scope, s in sources.items()
    }
    scope = min(scopes, key=risks.__getitem__)
    if risks[scope] == _TRACKED:
        name = project.show(sources["private"].path)
        raise RefusedError(f"A repository tracks {name}, so no automatic memory is saved there.")
    return Route(scope)


def _commit_risk(spelled: Path) -> int:
    path = real(spelled)
    top = git.repository_of(path.parent)
    if top is None:
        return _SAFE
    if git.git(top, "ls-files", "--", f":(literal){path.relative_to(top).as_posix()}"):
        return _TRACKED
    return _SAFE if git.ignored(top, [path]) else _EXPOSED
