"""Export, import with a preview, and the erasure of all of a user's memories."""

import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile
from pydantic import BaseModel

from gemmamem.errors import GemmamemError, RefusedError
from gemmamem.model.reports import ImportResult
from gemmamem.page.actions import Sure, carry_out, require_confirmation
from gemmamem.page.visits import Visit, Visiting
from gemmamem.phrases import count

router, owner_router, user_router = APIRouter(), APIRouter(), APIRouter()


class Upload(BaseModel):
    file: UploadFile | None = None
    place: str = ""
    prose: bool = False


@router.get("/export")
def export(visit: Visiting) -> Response:
    text = json.dumps(visit.space.export(user=visit.user), ensure_ascii=False, indent=2) + "\n"
    saved_as = {"Content-Disposition": 'attachment; filename="memories.json"'}
    return Response(text.encode(errors="backslashreplace"), 200, saved_as, "application/json")


@user_router.post("/erase")
def erase(visit: Visiting, sure: Sure = False) -> Response:
    require_confirmation(sure)
    visit.space.clear(user=visit.user)
    return visit.show("notice.html", said="Everything is erased.", changes=[])


@owner_router.get("/transfer")
def screen(visit: Visiting) -> Response:
    return visit.show("transfer.html", version=visit.inventory.version)


@owner_router.post("/preview")
def preview(visit: Visiting, upload: Annotated[Upload, Form()]) -> Response:
    return visit.show("preview.html", result=_import(visit, upload, dry_run=True))


@owner_router.post("/import")
def import_(visit: Visiting, upload: Annotated[Upload, Form()]) -> Response:
    def action() -> str:
        return f"Imported {count(_import(visit, upload, dry_run=False).added, 'memory')}."

    return carry_out(visit, action)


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
