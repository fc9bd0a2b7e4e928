"""The forms that add a memory, and that edit one in place."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response
from pydantic import BaseModel

from gemmamem.errors import NotFoundError, RefusedError
from gemmamem.markdown.entry import memory_key
from gemmamem.markdown.labels import Labels
from gemmamem.markdown.stamps import Stamp
from gemmamem.model.core import AddResult, Memory
from gemmamem.page.actions import carry_out
from gemmamem.page.problems import field
from gemmamem.page.visits import Visit, Visiting, key_of
from gemmamem.phrases import count

router = APIRouter()


class Draft(BaseModel):
    """The fields of the form that adds or edits a memory."""

    text: str = ""
    category: str = ""
    expires: str = ""
    cues: str = ""
    pin: bool = False
    place: str = ""
    allow_secret: bool = False
    ref: str = ""
    replaces: str = ""
    is_saved: bool = False  # If so, `place` is the memory's own file, and not just the default.

    def labels(self) -> dict[str, Any]:
        """Return the labels, each checked alone so that a refusal shows beside its own field."""
        labels: dict[str, Any] = self.model_dump(include={"category", "expires", "cues"})
        for name, value in labels.items():
            with field(name):
                Labels(**{name: value}).on(Stamp(), datetime.now())
        return labels


Drafted = Annotated[Draft, Form()]


@router.post("/add")
def add(visit: Visiting, draft: Drafted) -> Response:
    after: dict[str, Any] = {"text": draft.text}

    def action() -> str:
        result = _add(visit, draft)
        if result.replaced:
            said = "Replaced"
        elif result.status == "duplicate":
            said = "That was saved already"
        else:
            said = "Saved"
            now = Visit(visit.space.path, visit.user)
            after.update(similar=_with_refs(now, result.similar), place=key_of(result.memory.file))
        said += f" in {visit.name(result.memory.file)}." if visit.is_owner else "."
        if result.evicted:
            said += f" {count(len(result.evicted), 'memory')} went to the archive, for room."
        return said

    return carry_out(visit, action, after=after)


@router.post("/similar")
def similar(visit: Visiting, draft: Drafted) -> Response:
    """Show the memories that are like a draft. It is a POST so that no fact stands in a URL."""
    try:
        result = visit.space.add(draft.text, dry_run=True, **visit.route(draft.place))
    except RefusedError:  # Half-typed text gets no error until it is saved.
        return visit.show("similar.html", similar=[], duplicate=False)
    found = _with_refs(visit, result.similar)
    return visit.show("similar.html", similar=found, duplicate=result.status == "duplicate")


@router.get("/editor")
def editor(visit: Visiting, ref: str) -> Response:
    [memory] = visit.chosen([ref])
    homes = (s.path for s in visit.inventory.sources if memory.file in (s.path, s.archive))
    place = key_of(next(homes, None))
    text = visit.space.as_typed(memory_key(memory), **visit.where(memory))
    return visit.show("editor.html", memory=memory, text=text, ref=ref, place=place)


@router.post("/edit")
def edit(visit: Visiting, draft: Drafted) -> Response:
    def action() -> str:
        [old] = visit.chosen([draft.ref])
        current = {"category": old.category, "expires": old.expires, "cues": " ".join(old.cues)}
        labels = {
            name: value for name, value in draft.labels().items() if value != (current[name] or "")
        }
        typed = draft.text + "\n"  # Or an emptied text would stand for no change.
        with field("text"):
            allowed = draft.allow_secret and visit.is_owner
            visit.space.edit(
                memory_key(old),
                editor=lambda _: typed,
                allow_secret=allowed,
                **labels,
                **visit.where(old),
            )
        return "Saved."

    try:
        return carry_out(visit, action)
    except NotFoundError:
        raise RefusedError(
            "This memory was changed or removed while you were typing. Your text is not saved yet.",
            field="text",
            offer="save-as-new",
        ) from None


def _add(visit: Visit, draft: Draft) -> AddResult:
    options = {name: value for name, value in draft.labels().items() if value}
    options |= visit.route(draft.place)
    if draft.replaces:
        [old] = visit.chosen([draft.replaces])
        if visit.is_owner and not draft.is_saved and draft.place == visit.default_place:
            options = {k: v for k, v in options.items() if k not in ("scope", "target")}
        options |= {"replaces": memory_key(old), **visit.where(old)}
    with field("text"):
        allowed = draft.allow_secret and visit.is_owner
        return visit.space.add(draft.text, pin=draft.pin, allow_secret=allowed, **options)


def _with_refs(visit: Visit, memories: list[Memory]) -> list[tuple[Memory, str]]:
    return list(zip(memories, visit.refs(memories), strict=True)) if memories else []
