"""Turns HTML into a tagged PDF/A-3, fetching nothing but the bundled assets."""

import ctypes
import gc
import io
import logging
import os
import platform
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from types import ModuleType
from typing import Any

from clustervet.paths import ASSETS
from clustervet.progress import step

logger = logging.getLogger(__name__)

#: Every address that a document may name. Each is also the file's path under `ASSETS`.
_BUNDLED = {
    "asset:report.css": "text/css",
    "asset:fonts/Pretendard-Regular.ttf": "font/ttf",
    "asset:fonts/Pretendard-Bold.ttf": "font/ttf",
}
_VARIANT = "pdf/a-3a"
#: About how much of the time goes on laying the pages out, before they are drawn.
_LAYOUT_PERCENT = 60
#: glibc's option for the size from which a block is mapped alone, and returned once freed.
_M_MMAP_THRESHOLD = -3
_LARGE_BLOCK_BYTES = 1 << 20
# Rendering borrows the process's environment and two loggers.
_one_at_a_time = threading.Lock()


class RenderError(Exception):
    """A PDF could not be made. The message says why, in plain words."""


@dataclass(frozen=True)
class Attachment:
    """A file carried inside the PDF. Its media type follows from its name."""

    name: str
    content: bytes
    description: str


def render_pdf(html: str, *, dated: date, attachments: Sequence[Attachment] = ()) -> bytes:
    """The same arguments give the same bytes on one machine, since `dated` replaces the clock.

    The renderer's own warnings, such as a missing glyph, are logged here at INFO.
    """
    moment = datetime.combine(dated, time(), UTC)
    faults: list[str] = []
    with _one_at_a_time, _memory_returned(), _quiet(faults), _clock_stopped_at(moment):
        weasyprint = load_renderer()
        try:
            content = _write(weasyprint, html, _fetcher(weasyprint, faults), moment, attachments)
        except weasyprint.urls.FatalURLFetchingError as error:
            # It derives from BaseException, so it would slip past a job runner's handler.
            raise RenderError(str(error.__cause__ or error)) from None
    if faults:
        # Inside an SVG, WeasyPrint swallows every exception and leaves a blank.
        raise RenderError(faults[0])
    return content


def _write(
    weasyprint: ModuleType,
    html: str,
    fetcher: Any,
    moment: datetime,
    attachments: Sequence[Attachment],
) -> bytes:
    with _fonts(weasyprint) as fonts, step("Writing the PDF", 100) as writing:
        document = weasyprint.HTML(string=html, url_fetcher=fetcher).render(
            font_config=fonts, pdf_variant=_VARIANT
        )
        writing.done = _LAYOUT_PERCENT
        document.metadata.created = document.metadata.modified = f"{moment:%Y-%m-%dT%H:%M:%SZ}"
        # This also drops any that the HTML's head links to.
        document.metadata.attachments = [
            weasyprint.Attachment(
                file_obj=io.BytesIO(attachment.content),
                name=attachment.name,
                description=attachment.description,
                created=moment,
                modified=moment,
                relationship="Source",
            )
            for attachment in attachments
        ]
        return bytes(document.write_pdf(pdf_variant=_VARIANT))


@contextmanager
def _fonts(weasyprint: ModuleType) -> Iterator[Any]:
    fonts, native = weasyprint.text.fonts.FontConfiguration(), weasyprint.text.ffi
    try:
        yield fonts
    finally:
        # Pango 1.50 never frees a font map's configuration, which is 250 kB for each PDF.
        font_map = native.ffi.cast("PangoFcFontMap *", fonts.font_map)
        native.pangoft2.pango_fc_font_map_set_config(font_map, native.ffi.NULL)


def load_renderer() -> ModuleType:
    try:
        with warnings.catch_warnings(), redirect_stdout(io.StringIO()):
            warnings.filterwarnings("ignore", "HarfBuzz-Subset")
            import weasyprint
    except OSError as error:
        raise RenderError(
            "Writing a PDF needs the Pango library, which could not be loaded. Install it with "
            "`sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0` "
            "(Debian, Ubuntu), `sudo dnf install pango` (Fedora) or `brew install pango` (macOS)."
        ) from error
    module: ModuleType = weasyprint
    return module


def _fetcher(weasyprint: ModuleType, faults: list[str]) -> Any:
    def fetch(url: str, headers: object = None) -> Any:
        if url not in _BUNDLED:
            faults.append(f"The document names {url[:200]}, which is not a bundled asset.")
            raise ValueError(faults[-1])
        content = (ASSETS / url.removeprefix("asset:")).read_bytes()
        return weasyprint.urls.URLFetcherResponse(url, content, {"Content-Type": _BUNDLED[url]})

    fetcher = weasyprint.urls.URLFetcher(allowed_protocols=(), fail_on_errors=True)
    fetcher.fetch = fetch
    return fetcher


class _Relay(logging.Handler):
    def __init__(self, faults: list[str]) -> None:
        super().__init__(logging.WARNING)
        self._faults = faults

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage().startswith("Failed to render SVG"):
            # WeasyPrint has caught it, even if it is Ctrl-C, a stop signal or a job's time limit.
            if (caught := sys.exception()) and not isinstance(caught, Exception):
                raise caught
            self._faults.append("A chart could not be drawn.")
        logger.info("%s", record.getMessage())


@contextmanager
def _quiet(faults: list[str]) -> Iterator[None]:
    relay = _Relay(faults)
    noisy = {log: log.propagate for log in map(logging.getLogger, ("weasyprint", "fontTools"))}
    for log in noisy:
        log.addHandler(relay)
        log.propagate = False
    try:
        yield
    finally:
        for log, propagated in noisy.items():
            log.removeHandler(relay)
            log.propagate = propagated


@contextmanager
def _memory_returned() -> Iterator[None]:
    """A laid-out document is 50 MB of cycles, which would otherwise lie under the next one."""
    glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
    if glibc:
        # Left alone, the threshold rises past the size of a font, whose copies then pit the heap.
        glibc.mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK_BYTES)

    def release(generation: int = 2) -> None:
        gc.collect(generation)
        if glibc:
            glibc.malloc_trim(0)

    # Only the young are looked at here, as the whole heap would take a tenth of a PDF's time.
    release(generation=1)
    # What is alive now is set aside, so that each collection walks only the document.
    gc.freeze()
    try:
        yield
    finally:
        release()
        gc.unfreeze()


@contextmanager
def _clock_stopped_at(moment: datetime) -> Iterator[None]:
    """fontTools stamps each font subset with the time, unless this variable gives one."""
    before = os.environ.get("SOURCE_DATE_EPOCH")
    os.environ["SOURCE_DATE_EPOCH"] = str(int(moment.timestamp()))
    try:
        yield
    finally:
        if before is None:
            del os.environ["SOURCE_DATE_EPOCH"]
        else:
            os.environ["SOURCE_DATE_EPOCH"] = before
