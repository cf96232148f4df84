"""What a reader makes of one tool's output."""

from dataclasses import dataclass
from typing import Any

from clustervet.messages import Message

#: The format of a document that is kept and cited, not read.
ATTACHMENT = "attachment"


@dataclass(frozen=True, kw_only=True)
class Reading:
    format: str
    #: Figures that prove the parsing. A key that the file does not determine is left out.
    summary: dict[str, Any]
    #: The dataclasses that the reader's app stores.
    records: tuple[object, ...] = ()
    warnings: tuple[Message, ...] = ()
    #: False for a run that was cut off or failed.
    complete: bool = True
    reader_version: int = 1
