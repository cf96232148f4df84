"""Tables going into and out of the admin."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from clustervet.intake.document import Document


def attachment(content: bytes, name: str, content_type: str) -> HttpResponse:
    printable = "".join(c if c.isprintable() and c not in "/\\:" else "-" for c in name)
    headers = {
        "Content-Disposition": content_disposition_header(True, printable) or "attachment",
        "Cache-Control": "private, no-store",
    }
    return HttpResponse(content, content_type, headers=headers)


@contextmanager
def uploaded_document(upload: Any) -> Iterator[Document]:
    """An uploaded file as readers see it, without storing it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        with path.open("wb") as file:
            file.writelines(upload.chunks())
        yield Document(path, name=upload.name)
