from argparse import ArgumentParser
from typing import Any

from babel import localedata

from clustervet.errors import InputError
from clustervet.i18n import translations
from clustervet.i18n.messages import msg
from clustervet.management import base
from clustervet.management.extraction import english


class Command(base.Command):
    help = "Start or update a language's translations from the source, and compile them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("language", help="a code such as ko or ja")

    def handle(self, *args: Any, **options: Any) -> None:
        language = options["language"]
        if not localedata.exists(language):
            cause = msg("translations.language", "should be a language code such as ko or ja")
            raise InputError(cause, place=language)
        messages = translations.read_translations(language)
        messages.update(english(), no_fuzzy_matching=True, update_creation_date=False)
        translations.save_translations(messages)
        left = sum(1 for message in messages if message.id and not any(message.string or ()))
        self.stdout.write(f"{translations.po_path(language)}: {left:,} of {len(messages):,} to do.")
