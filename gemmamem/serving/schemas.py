"""The bodies of the HTTP API. A reply has only these fields, so it shows no path of ours."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewMemory(_Request):
    text: str
    category: str | None = None
    pinned: bool = False
    replaces: str | list[str] = []
    expires: str | None = None
    cues: list[str] | None = None
    when: list[str] | None = None


class MemoryPatch(_Request):
    """What is left out stays as it is. A null category, expiry, `cues` or `when` removes it."""

    text: str | None = None
    category: str | None = None
    pinned: bool | None = None
    expires: str | None = None
    cues: list[str] | None = None
    when: list[str] | None = None


class ChatMessage(BaseModel):
    role: str
    content: str | list[Any] | None = None


class Session(BaseModel):
    messages: list[ChatMessage]


class Memory(BaseModel):
    id: str
    text: str
    category: str | None
    created: str | None
    source: Literal["explicit", "automatic"]
    pinned: bool
    archived: bool
    scope: str
    expires: str | None
    cues: list[str]
    under: list[str]
    when: list[str]


class Added(BaseModel):
    status: Literal["added", "duplicate"]
    memory: Memory
    evicted: list[Memory]
    similar: list[Memory]
    replaced: list[Memory]


class Page(BaseModel):
    memories: list[Memory]
    total: int


class Context(BaseModel):
    context: str
    memories: list[Memory]


class Extraction(BaseModel):
    status: Literal["extracted", "skipped"]
    reason: str | None
    memories: list[Memory]
    evicted: list[Memory]
    rejected: int


class Link(BaseModel):
    url: str


class Failure(BaseModel):
    detail: str
