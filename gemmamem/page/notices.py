"""Words each notice from what the operation returned, and never from what was asked for."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from gemmamem.model.core import AddResult, Memory
from gemmamem.model.reports import Change, ClearResult, ImportResult, MoveResult, TidyResult
from gemmamem.page.visits import Visit
from gemmamem.phrases import count

_MOST_FILES = 3


def added(visit: Visit, result: AddResult, *, joined: bool) -> str:
    place = naming(visit, "in", [result.memory.file])
    if result.replaced and result.replaced != [result.memory]:
        old = naming(visit, "in", (memory.file for memory in result.replaced))
        said = f"Replaced {_memories(result.replaced)}{old}."
        if old != place:
            said += f" The new one is{place}."
    elif result.replaced or result.status == "duplicate":
        said = f"That was saved already{place}."
    else:
        said = f"Saved{place}."
    return _sentences(said, _joined(joined), _for_room(len(result.evicted)))


def edited(*, changed: bool, joined: bool) -> str:
    return _sentences("Saved." if changed else "Nothing was changed.", _joined(joined))


def moved(visit: Visit, verb: str, results: Sequence[MoveResult]) -> str:
    """Word a move, an archiving or a restoring. `verb` is its past tense."""
    went = [r.memory for r in results if _list_of(r.memory) != _list_of(r.before)]
    stayed = len(results) - len(went)
    place = naming(visit, "to", (memory.file for memory in went))
    return _sentences(
        f"{verb} {_memories(went)}{place}." if went else f"Nothing was {verb.lower()}.",
        stayed and f"{count(stayed, 'memory')} {'was' if stayed == 1 else 'were'} there already.",
        _for_room(sum(len(result.evicted) for result in results)),
    )


def removed(visit: Visit, memories: Sequence[Memory]) -> str:
    return f"Removed {_memories(memories)}{naming(visit, 'from', (m.file for m in memories))}."


def deleted(memories: Sequence[Memory]) -> str:
    return f"Deleted {_memories(memories)} for good."


def cleared(visit: Visit, result: ClearResult) -> str:
    return _sentences(deleted(result.deleted), *(result.remaining if visit.is_owner else ()))


def imported(visit: Visit, result: ImportResult) -> str:
    place = naming(visit, "to", result.files) if result.added else ""
    return _sentences(
        f"Imported {count(result.added, 'memory')}{place}.",
        result.duplicates and f"Left out {count(result.duplicates, 'duplicate')}.",
        imported_before(result),
        result.archived and f"{count(result.archived, 'memory')} went to the archive.",
    )


def imported_before(result: ImportResult) -> str:
    if not result.imported_before:
        return ""
    left_out = count(result.imported_before, "memory")
    return f"Left out {left_out} imported earlier, and since removed, moved or reworded."


def exported(number: int) -> str:
    return f"Exported {count(number, 'memory')}, as memories.json."


def tidied(visit: Visit, result: TidyResult, leaving: Memory) -> str:
    """Word the result of one proposal, which was about `leaving`."""
    if result.applied[0].kind == "misfiled":
        return _sentences("Moved to this project's private file.", _for_room(len(result.archived)))
    if result.archived:
        said = f"Archived {_memories(result.archived)}, since no Undo could bring it back."
    else:
        said = removed(visit, [leaving])
    saving = f"Where it applied, each request saves about {count(result.tokens, 'token')}."
    return _sentences(said, result.tokens and saving)


def undone(verb: str, changes: Sequence[Change]) -> str:
    back = sum(len(change.added) for change in changes)
    out = sum(len(change.removed) for change in changes) - back
    parts = [f"{count(back, 'memory')} put back"] if back else []
    if out > 0:
        parts.append(f"{count(out, 'memory')} taken out")
    return f"{verb}: {', '.join(parts)}."


def _list_of(memory: Memory) -> tuple[Path | None, bool]:
    return memory.file, memory.archived


def _memories(memories: Sequence[Memory]) -> str:
    return count(len(memories), "memory")


def naming(visit: Visit, preposition: str, files: Iterable[Path | None]) -> str:
    """Return such as " in GEMINI.md". A user of a server is told of no file."""
    names = list(dict.fromkeys(filter(None, map(visit.name, files))))
    if len(names) > _MOST_FILES:
        return f" {preposition} {len(names)} files"
    return f" {preposition} {' and '.join(names)}" if names else ""


def _joined(joined: bool) -> str:
    return "A memory is one line, so your lines were joined." if joined else ""


def _for_room(evicted: int) -> str:
    return f"{count(evicted, 'memory')} went to the archive, to make room." if evicted else ""


def _sentences(*sentences: str | int) -> str:
    """Join the sentences. In the place of one, 0 or "" stands for none."""
    return " ".join(str(sentence) for sentence in sentences if sentence)
