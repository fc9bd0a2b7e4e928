"""Templates, in which every value is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

from gemmamem.page import wording
from gemmamem.text.wording import count, full_text

_TEMPLATES = Environment(
    loader=PackageLoader("gemmamem.page"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(
    full_text=full_text,
    count=count,
    age=wording.age,
    actor=wording.actor,
    prose=wording.prose,
    number="{:,}".format,
)


def render(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    page = _TEMPLATES.get_template(template).render(values)
    return HTMLResponse(page.encode(errors="replace"), status)  # A file's name may be no Unicode.
