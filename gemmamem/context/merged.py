"""Builds the merged context that `context` prints, and the summaries and sizes of its files."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from gemmamem.context import other_rules
from gemmamem.context.load import LoadedFile, Loader, Part, with_imports
from gemmamem.context.render import fit
from gemmamem.errors import RefusedError
from gemmamem.language.words import estimate_tokens
from gemmamem.model.core import plain
from gemmamem.model.reports import MemoryFile
from gemmamem.phrases import count
from gemmamem.project.files import Source
from gemmamem.project.project import Project
from gemmamem.stores.redacting import for_model


class Cost(NamedTuple):
    file: MemoryFile
    imports: dict[str, int]  # The tokens of each file that it imports, by name.


def applying(project: Project, *, all: bool, name_passed_over: bool = False) -> list[Source]:
    """Return the files of the chain or of the tree, with other tools' rules, in merge order."""
    own, choice = other_rules.in_tree(project) if all else other_rules.in_chain(project)
    if name_passed_over and choice.passed_over:
        project.warn(other_rules.passed_over_note(project, choice))
    return other_rules.in_merge_order(own, choice.read)


def merged(project: Project, sources: Sequence[Source], budget: int | None, format: str) -> str:
    """Return the context as Markdown or JSON, and warn of what does not fit the budget."""
    if format not in ("markdown", "json"):
        raise RefusedError("The format must be markdown, gemini or json.")
    parts = Loader(project, strict=False).load(sources)
    text, places = fit(parts, project.root, budget, project.today)
    left_out = [for_model(project, parts[number].memory(position)) for number, position in places]
    tokens = estimate_tokens(text)
    if left_out:
        numbers = [number for number, _ in places]
        counts = (f"{numbers.count(n)} of {parts[n].loaded.name}" for n in dict.fromkeys(numbers))
        amount = count(len(left_out), "memory")
        project.warn(f"Left out {amount} to fit the budget: {', '.join(counts)}.")
    if budget is not None and tokens > budget:
        project.warn(
            f"The rules and pinned memories alone take about {tokens:,} tokens, which is over "
            f"the budget of {budget:,}. They are never left out."
        )
    if format == "markdown":
        return text
    files = plain([_summary(part) for part in parts])
    data = {"context": text, "tokens": tokens, "files": files, "left_out": plain(left_out)}
    return json.dumps(data, ensure_ascii=False, indent=2) + "\n"


def summaries(project: Project, sources: Sequence[Source]) -> list[MemoryFile]:
    return [_summary(part) for part in Loader(project, strict=False).load(sources)]


def costs(project: Project, sources: Sequence[Source]) -> list[Cost]:
    def imports(part: Part) -> dict[str, int]:
        return {file.name: estimate_tokens(file.text) for file in with_imports([part])[1:]}

    parts = Loader(project, strict=False).load(sources)
    return [Cost(_summary(part), imports(part)) for part in parts]


def total_tokens(project: Project, sources: Sequence[Source]) -> int:
    return sum(_tokens(part.loaded) for part in Loader(project, strict=False).load(sources))


def _summary(part: Part) -> MemoryFile:
    return MemoryFile(
        path=part.source.path,
        scope=part.source.scope,
        memories=len(part.loaded.document.items),
        tokens=_tokens(part.loaded),
        owner=part.source.owner,
    )


def _tokens(loaded: LoadedFile) -> int:
    """Count the raw text with its imports, which is what an agent that loads the file reads."""
    imported = (_tokens(child) for _, child in loaded.imports if child)
    return estimate_tokens(loaded.document.text) + sum(imported)
