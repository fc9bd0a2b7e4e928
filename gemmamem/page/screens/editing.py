"""The forms that add a memory, that replace one, and that edit one in place."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel

from gemmamem.errors import NotFoundError, RefusedError
from gemmamem.markdown.entry import memory_key
from gemmamem.markdown.labels import Labels
from gemmamem.markdown.stamps import Stamp
from gemmamem.model.core import AddResult, Memory
from gemmamem.page import notices
from gemmamem.page.actions import confirm, notice
from gemmamem.page.problems import field
from gemmamem.page.visits import Visit, Visiting
from gemmamem.project.routing import Route

router = APIRouter()


class Draft(BaseModel):
    """The fields of the form that adds or edits a memory."""

    text: str = ""
    category: str = ""
    expires: str = ""
    cues: str = ""
    when: str = ""
    pin: bool = False
    place: str = ""
    allow_secret: bool = False

    @property
    def has_lines(self) -> bool:
        return "\n" in self.text.strip()

    def labels(self) -> dict[str, Any]:
        """Return the labels, each checked alone so that a refusal shows beside its own field."""
        labels: dict[str, Any] = self.model_dump(include={"category", "expires", "cues"})
        labels["when"] = self.when.splitlines()
        for name, value in labels.items():
            with field(name):
                Labels(**{name: value}).on(Stamp(), datetime.now())
        return labels


class Addition(Draft):
    picked: str = ""  # The memory to replace, if the person has picked one by hand.
    replaces: str = ""  # The same, from a button. The new fact goes to `place`.
    replaces_there: str = ""  # The same, but the new fact goes to the old one's file.
    sure: str = ""


class Revision(Draft):
    """An edit. It carries all that a new memory would need, in case the old one has gone."""

    ref: str = ""
    archived: bool = False
    under: list[str] = []
    is_markdown: bool = False


@router.post("/add")
def add(visit: Visiting, draft: Annotated[Addition, Form()]) -> Response:
    options = {name: value for name, value in draft.labels().items() if value}
    options |= {"pin": draft.pin, "allow_secret": draft.allow_secret and visit.is_owner}
    route = visit.route(draft.place)
    if ref := draft.replaces or draft.replaces_there or draft.picked:
        [old] = visit.chosen([ref])
        if not visit.has_history:
            confirm(draft.sure, "Replace this memory for good?", "Replace", [old])
        route = {} if draft.replaces_there else route
        options |= {"replaces": memory_key(old), **visit.where(old)}
    with field("text"):
        result = visit.space.add(draft.text, **route | options)
    return _added(visit, draft, result, joined=draft.has_lines)


@router.post("/similar")
def similar(visit: Visiting, draft: Annotated[Addition, Form()]) -> Response:
    """Show the memories that a draft may replace. It is a POST so that no fact stands in a URL."""
    if draft.picked:
        return visit.show("picked.html", memory=visit.standing([draft.picked]).get(draft.picked))
    try:
        result = visit.space.add(draft.text, dry_run=True, **visit.route(draft.place))
    except RefusedError:  # Half-typed text gets no error until it is saved.
        return Response()
    return visit.show("similar.html", result=result, similar=_with_refs(visit, result.similar))


@router.get("/editor")
def editor(visit: Visiting, ref: str) -> Response:
    [memory] = visit.chosen([ref])
    typed = visit.space.as_typed(memory_key(memory), **visit.where(memory))
    return visit.show("editor.html", memory=memory, typed=typed, ref=ref)


@router.post("/edit")
def edit(visit: Visiting, draft: Annotated[Revision, Form()]) -> Response:
    try:
        [old] = visit.chosen([draft.ref])
        new = _edit(visit, old, draft)
    except NotFoundError:
        raise RefusedError(
            "This memory was changed or removed while you were typing. Your text is not saved yet.",
            field="text",
            offer="save-as-new",
        ) from None
    now = visit.afresh()
    changed = now.inventory.version != visit.inventory.version
    said = notices.edited(changed=changed, joined=draft.has_lines and not draft.is_markdown)
    return notice(visit, said, saved=now.refs([new])[0])


@router.post("/save-as-new")
def save_as_new(visit: Visiting, draft: Annotated[Revision, Form()]) -> Response:
    labels = Labels(pin=draft.pin, **draft.labels())
    is_markdown = draft.is_markdown and visit.is_owner
    with field("text"):
        result = visit.space.add_typed(
            draft.text,
            labels,
            Route(**visit.route(draft.place)),
            under=draft.under,
            is_markdown=is_markdown,
            on_demand=draft.archived,
            allow_secret=draft.allow_secret and visit.is_owner,
        )
    return _added(visit, draft, result, joined=draft.has_lines and not is_markdown)


def _edit(visit: Visit, old: Memory, draft: Draft) -> Memory:
    shown = {
        "category": old.category or "",
        "expires": old.expires or "",
        "cues": " ".join(old.cues),
        "when": list(old.when),
    }
    labels = {name: value for name, value in draft.labels().items() if value != shown[name]}
    typed = draft.text + "\n"  # Or an emptied text would stand for no change.
    with field("text"):
        return visit.space.edit(
            memory_key(old),
            editor=lambda _: typed,
            allow_secret=draft.allow_secret and visit.is_owner,
            **labels,
            **visit.where(old),
        )


def _added(visit: Visit, draft: Draft, result: AddResult, *, joined: bool) -> Response:
    """Show the notice of a new memory, with the offer to have it replace a similar one."""
    now, new = visit.afresh(), result.memory
    again = {
        "text": new.text,
        "place": now.place_of(new) if visit.is_owner else "",
        "category": new.category or "",
        "when": "\n".join(new.when),
        "allow_secret": draft.allow_secret,
    }
    is_new = result.status == "added" and not result.replaced
    return notice(
        visit,
        notices.added(visit, result, joined=joined),
        saved=now.refs([new])[0],
        again=again,
        similar=_with_refs(now, result.similar) if is_new and not new.archived else [],
    )


def _with_refs(visit: Visit, memories: list[Memory]) -> list[tuple[Memory, str]]:
    return list(zip(memories, visit.refs(memories), strict=True)) if memories else []
