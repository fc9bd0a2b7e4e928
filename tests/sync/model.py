"""The manual's rules for sync, over a list of acts that each know which others they had seen.

It has no files, no record and no order of syncs. An act is on one memory, in a file: `at`.
"""

from dataclasses import dataclass, field

ENDINGS = ("remove", "delete", "reword")


@dataclass(eq=False)
class Act:
    kind: str  # add, import, move, reword, remove, delete, expire, or label.
    at: tuple  # Scope and text.
    seen: frozenset = frozenset()
    to: tuple = ()
    labels: dict = field(default_factory=dict)
    evicts: bool = False
    copies: frozenset = frozenset()  # Those at `at` that it saw.

    @property
    def savings(self):
        return {copy.saving for copy in self.copies}

    def __repr__(self):
        return f"{self.kind} {self.at} {self.to or ''} {self.labels or ''}"


@dataclass(frozen=True)
class Copy:
    """Where an act has put a saving, which is an add, an import or a rewording."""

    saving: object
    put_by: Act
    at: tuple


def copies_after(acts):
    """Return what there is for one who knows of these acts."""
    made = {Copy(act, act, act.at) for act in acts if act.kind in ("add", "import")}
    for act in (act for act in acts if act.kind in ("move", "reword")):
        chosen = {c for c in act.copies if c.put_by.kind != "import"} or act.copies
        for copy in chosen:
            made.add(Copy(copy.saving if act.kind == "move" else (act, copy.saving), act, act.to))
    return {copy for copy in made if not any(_ends(act, copy, acts) for act in acts)}


def _ends(act, copy, acts):
    if act.kind == "move":
        return copy in act.copies
    if act.kind == "expire":
        return copy.saving in act.savings and not renewals(act, copy.saving, acts)
    if act.kind not in ENDINGS:
        return False
    if copy.put_by.kind == "import" and act.at == copy.at:  # It beats no removal that it missed.
        known = (a.savings for a in copy.put_by.seen if a.kind in ENDINGS and a.at == act.at)
        if act.savings - set().union(*known):
            return True
    return copy.saving in act.savings


def renewals(expiry, saving, acts):
    """Return the pins and last days of a memory that its expiry had not seen."""
    unseen = (a for a in acts if a.kind == "label" and a not in expiry.seen and saving in a.savings)
    return [act for act in unseen if act.labels.get("pinned") or "expires" in act.labels]


def are_concurrent(one, other):
    return one is not other and one not in other.seen and other not in one.seen


def is_decided(acts):
    """Tell whether the rules say what there is. Where three acts meet, the order of syncs may."""
    kinds = {act.kind for act in acts}
    places = {act.at for act in acts} | {act.to for act in acts if act.to}
    if {"import", "delete"} <= kinds and len(places) > 1:
        return False
    for expiry in (act for act in acts if act.kind == "expire"):
        rivals = [act for act in acts if act not in expiry.seen and act is not expiry]
        labelled = [a for a in rivals if a.kind == "label" and {"pinned", "expires"} & {*a.labels}]
        is_plain = all(a.savings == expiry.savings for a in labelled) and len(places) == 1
        if labelled and (not is_plain or any(a.labels.get("pinned") is False for a in labelled)):
            return False
    return True


def has_one_line_of_descent(acts):
    """Tell whether all acts are on what ends as one memory, so that all their labels count."""
    changes = [act for act in acts if act.to]
    adds = [act for act in acts if act.kind in ("add", "import")]
    if any(act.kind in ("remove", "delete", "expire") for act in acts):
        return False
    if changes:
        return len(adds) == 1 and not any(are_concurrent(a, b) for a in changes for b in changes)
    return len({act.at for act in adds}) == 1


def allowed(label, acts):
    """Return the values that the label may end with."""
    writes = [act for act in acts if label in act.labels]
    last = [act for act in writes if not any(act in other.seen for other in writes)]
    open_ = {w.labels[label] for w in writes if not all(w in other.seen for other in last)}
    latest = {act.labels[label] for act in last}
    if label == "pinned" and True in latest:
        return {True}
    if label == "expires":
        return {None} if None in latest else {d for d in open_ if d is None or d >= max(latest)}
    if label == "archived" and False in latest:
        return {False}
    if label == "archived" and (evictions := [act for act in writes if act.evicts]):
        wanted = [a for a in acts if a.kind == "label" and {"pinned", "expires"} & {*a.labels}]
        missed = [act for act in wanted if any(act not in e.seen for e in evictions)]
        if len(writes) == 2 and len(wanted) == 1 and are_concurrent(wanted[0], evictions[0]):
            return {False}
        return open_ | ({False} if missed else set())
    return open_
