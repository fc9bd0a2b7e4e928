"""Serves the page's style sheet, scripts and icon. They hold no secret, so anyone gets them."""

from importlib.resources import files

from starlette.responses import Response

_TYPES = {
    "page.css": "text/css",
    "page.js": "text/javascript",
    "resume.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}


def asset_at(path: str) -> Response | None:
    """Any folder has them: a refusal may be shown at any path, and its links are relative."""
    _, in_static, name = path.rpartition("/static/")
    if not (in_static and name in _TYPES):
        return None
    content = (files("gemmamem.page") / "static" / name).read_bytes()
    return Response(content, media_type=_TYPES[name])
