"""Reads and writes each language's .po file."""

from pathlib import Path

from babel.messages import Catalog
from babel.messages.pofile import read_po, write_po

from clustervet.i18n.compiling import compile_translations
from clustervet.paths import LOCALE


def po_path(language: str) -> Path:
    return LOCALE / language / "LC_MESSAGES" / "django.po"


def read_translations(language: str) -> Catalog:
    if not po_path(language).exists():
        return Catalog(locale=language, project="ClusterVet", fuzzy=False, header_comment="")
    with po_path(language).open("rb") as stream:
        return read_po(stream, locale=language)


def save_translations(messages: Catalog) -> None:
    """Write the .po file, and the .mo file that Django loads."""
    path = po_path(str(messages.locale))
    path.parent.mkdir(parents=True, exist_ok=True)
    for message in messages:
        message.flags &= {"fuzzy"}
    with path.open("wb") as stream:
        # Sorted and without places, so that moving code changes no line of it.
        write_po(stream, messages, 100, no_location=True, sort_output=True, ignore_obsolete=True)
    compile_translations()
