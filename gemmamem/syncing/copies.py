"""Several files here, such as those of two clones, may stand for one in the repository."""

from collections.abc import Sequence


def combined(texts: Sequence[str], name: str) -> str:
    """Return the first of the files, with the memories that only the others have."""
    first, *others = texts
    for other in filter(None, others):
        from gemmamem.text import splices
        from gemmamem.text.entries import Splice
        from gemmamem.text.pruning import keys_in, parsed

        known = keys_in(first, name)
        if new := [entry for entry in parsed(other, name).entries if entry.key not in known]:
            first = splices.apply(parsed(first, name), Splice(append=new)).text
    return first


def separated(text: str, texts: Sequence[str], name: str) -> list[str]:
    """Undo `combined`: a memory stays in the file that has it, as long as it is unchanged."""
    from gemmamem.text.pruning import keys_in, parsed, without_ids

    first, *others = texts
    if not others:
        return [text]
    now, own = set(parsed(text, name).entries), keys_in(first, name)
    others = [
        without_ids(other, name, {e.key for e in parsed(other, name).entries if e not in now})
        for other in others
    ]
    elsewhere = {id for other in others for id in keys_in(other, name)}
    return [without_ids(text, name, elsewhere - own), *others]
