"""The default encoders' files, for a server that cannot download them."""

import secrets
import shutil
from typing import Any

from anyio import open_file, to_thread
from fastapi import APIRouter, Request

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.language.encoders import hub
from steelyard.language.encoders.catalog import PUBLISHED
from steelyard.language.encoders.folders import content_digest
from steelyard.language.encoders.hub_cache import cache_folder
from steelyard.language.encoders.loading import files_of
from steelyard.server.responses import BINARY_BODY
from steelyard.server.settings import MOST_ENCODER_BYTES
from steelyard.server.state import SharedState

router = APIRouter(tags=["encoders"], prefix="/encoders")


@router.get("")
def list_encoders(state: SharedState) -> dict[str, Any]:
    """List the default encoders, each file's `url`, and whether the server has it."""
    encoders = [
        {
            "name": known.name,
            "files": [
                {"name": file.file, "url": hub.url_of(file), "is_here": file.is_intact()}
                for file in files_of(known)
            ],
        }
        for known in PUBLISHED.values()
    ]
    return {"encoders": encoders, "takes_mirror": state.is_private}


@router.post("/files", status_code=201, max_body_size=MOST_ENCODER_BYTES, openapi_extra=BINARY_BODY)
async def add_file(request: Request) -> dict[str, str]:
    """The body is one of those files. It is known by its digest, and nothing else is kept."""
    hub.require_cache("auto")
    (folder := cache_folder() / f".steelyard-{secrets.token_hex(8)}").mkdir()
    try:
        async with await open_file(path := folder / "part", "wb") as part:
            async for chunk in request.stream():
                await part.write(chunk)
        digest = (await to_thread.run_sync(content_digest, path)).hex()
        for file in (file for known in PUBLISHED.values() for file in files_of(known)):
            if file.digest == digest:
                file.keep(path, digest)
                return {"encoder": file.name, "name": file.file}
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    raise InputError(
        Phrase(
            "This is none of the encoders' files, or it is damaged.",
            "这不是编码器的文件，或文件已损坏。",
        ),
        Phrase("Download it again from its link.", "请通过它的链接重新下载。"),
    )
