"""Compiles the catalogues that Django loads. A build runs it with nothing but Babel installed."""

from pathlib import Path

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po


def compile_translations() -> None:
    # Not `pybabel compile`, which takes a plain "5% of" for a format and refuses its translation.
    for path in Path(__file__).parent.parent.glob("locale/*/LC_MESSAGES/django.po"):
        with path.open("rb") as source, path.with_suffix(".mo").open("wb") as compiled:
            write_mo(compiled, read_po(source))


if __name__ == "__main__":
    compile_translations()
