"""Export, import with a preview, and the erasure of all of a place's or a user's memories."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import BaseModel

from gemmamem.errors import GemmamemError, RefusedError
from gemmamem.model.reports import ImportResult
from gemmamem.page import notices
from gemmamem.page.actions import Text, confirm, notice
from gemmamem.page.problems import is_from_script
from gemmamem.page.visits import Visit, Visiting

router, owner_router, user_router = APIRouter(), APIRouter(), APIRouter()


class Upload(BaseModel):
    file: UploadFile | None = None
    place: str = ""
    prose: bool = False


@router.get("/export")
def export(request: Request, visit: Visiting) -> Response:
    """Give the file. The page's script gets it within a notice, so that it can tell a failure."""
    data = visit.space.export(user=visit.user)
    content = (json.dumps(data, ensure_ascii=False, indent=2) + "\n").encode(
        errors="backslashreplace"
    )
    if is_from_script(request):
        return notice(visit, notices.exported(len(data["memories"])), download=content.decode())
    saved_as = {"Content-Disposition": 'attachment; filename="memories.json"'}
    return Response(content, 200, saved_as, "application/json")


@user_router.post("/erase")
def erase(visit: Visiting, sure: Text = "") -> Response:
    return _clear(visit, "", sure, f"“{visit.user}”", "Erase everything")


@owner_router.post("/clear")
def clear(visit: Visiting, place: Text = "", sure: Text = "") -> Response:
    if place not in (places := visit.places()):
        raise RefusedError("Choose what to clear first.", field="place")
    return _clear(visit, place, sure, f"“{places[place]}”", "Clear")


def _clear(visit: Visit, place: str, sure: str, name: str, button: str) -> Response:
    route = visit.route(place)
    doomed = visit.space.clear(dry_run=True, **route).deleted
    confirm(sure, f"Erase all memories of {name}?", button, doomed)
    return notice(visit, notices.cleared(visit, visit.space.clear(**route)))


@owner_router.get("/transfer")
def screen(visit: Visiting) -> Response:
    return visit.show("transfer.html", version=visit.inventory.version)


@owner_router.post("/preview")
def preview(visit: Visiting, upload: Annotated[Upload, Form()]) -> Response:
    result = _import(visit, upload, dry_run=True)
    destination = notices.naming(visit, "to", result.files)
    before = notices.imported_before(result)
    return visit.show("preview.html", result=result, destination=destination, before=before)


@owner_router.post("/import")
def import_(visit: Visiting, upload: Annotated[Upload, Form()]) -> Response:
    return notice(visit, notices.imported(visit, _import(visit, upload, dry_run=False)))


def _import(visit: Visit, upload: Upload, *, dry_run: bool) -> ImportResult:
    if not (upload.file and upload.file.filename):
        raise RefusedError("Choose a file first.", field="file")
    route = visit.route(upload.place)
    suffix = re.search(r"(\.[A-Za-z]{1,8})?\Z", upload.file.filename)
    with TemporaryDirectory() as folder:
        copy = Path(folder, f"upload{suffix[0] if suffix else ''}")
        copy.write_bytes(upload.file.file.read())
        visit.aliases[str(copy)] = upload.file.filename
        try:
            return visit.space.import_(copy, prose=upload.prose, dry_run=dry_run, **route)
        except GemmamemError as error:
            said = str(error).replace(str(copy), upload.file.filename)
            raise RefusedError(said, field="file") from error
