"""Writes what a sync brings, as one change. Whatever was written here meanwhile stays."""

from collections.abc import Mapping
from functools import partial

from gemmamem.memories.transaction import Transaction
from gemmamem.places.project import Project
from gemmamem.stores.interface import Write
from gemmamem.stores.markdown import FileStore
from gemmamem.syncing.copies import separated
from gemmamem.syncing.local_files import LocalFile
from gemmamem.syncing.spelling import canonical, like
from gemmamem.syncing.three_way import Sides, merged
from gemmamem.text.differences import rewordings
from gemmamem.text.entries import Splice
from gemmamem.text.pruning import parsed


def write(project: Project, files: Mapping[str, LocalFile], texts: Mapping[str, str]) -> None:
    stores = {
        source: FileStore(project, source) for name in texts for source in files[name].sources
    }
    became: dict[str, str] = {}
    writes: list[Write] = []
    for name, text in texts.items():
        file = files[name]
        olds = [old or "" for old in file.texts]
        for source, old, new in zip(file.sources, olds, separated(text, olds, name), strict=True):
            if new != old:
                memory_list = stores[source].archive if file.archived else stores[source].active
                writes.append((memory_list, Splice(rewrite=partial(_rewritten, name, old, new))))
        had, has = parsed(file.text, name).entries, parsed(text, name).entries
        left, came = set(had).difference(has), set(has).difference(had)
        became |= rewordings([e for e in had if e in left], [e for e in has if e in came])
    with Transaction(project, "sync", list(stores.values()), actor="sync") as transaction:
        # Archives come first: most memories that change files are on their way into one.
        transaction.write(sorted(writes, key=lambda write: not write[0].archived), became=became)


def _rewritten(name: str, old: str, new: str, now: str) -> str:
    return like(now, merged(Sides(old, canonical(now), new), name))
