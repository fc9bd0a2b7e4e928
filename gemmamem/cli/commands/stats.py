"""The `stats` command."""

import click

from gemmamem.cli import options, output
from gemmamem.model.core import plain
from gemmamem.phrases import NO_CATEGORY


@click.command()
@options.whole_tree
@options.user
@options.as_json
def stats(all: bool, user: str | None, as_json: bool) -> None:
    """Count the memories, and the tokens that they cost.

    \b
      gemmamem stats
      gemmamem stats --all --json
    """
    space = output.workspace()
    found, by_file = space.tally(all=all, user=user)
    last = space.last_extraction() if user is None else None
    extraction = last and last.describe()
    if as_json:
        output.as_json(plain(found) | ({"last_extraction": extraction} if extraction else {}))
        return
    categories = found.by_category | {NO_CATEGORY: found.total - sum(found.by_category.values())}
    limit = f"{found.limit:,} a file" if found.limit else "none"
    if found.limit and by_file:
        [(file, number)] = by_file.most_common(1)
        name = output.namer(space)(file)
        limit += f"; the fullest, {name}, has {number:,} ({number / found.limit:.0%})"
    rows = {
        "Total": f"{found.total:,} ({found.explicit:,} explicit, {found.automatic:,} automatic)",
        "Archived": f"{found.archived:,}",
        "By category": _counts(categories),
        "By scope": _counts(found.by_scope),
        "Limit": limit,
        "Tokens": f"about {found.tokens:,} " + ("in all" if all else "on each request"),
    }
    if user is None:
        unset = "" if space.project().settings.ai_model else " (no model is set)"
        rows["Extraction"] = (extraction or "never ran") + unset
    output.painted(
        [
            output.paint(f"{title:13}", bold=True) + output.paint(text)
            for title, text in rows.items()
        ]
    )


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {number:,}" for name, number in counts.items() if number) or "-"
