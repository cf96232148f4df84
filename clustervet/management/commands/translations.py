from argparse import ArgumentParser
from typing import Any

from babel import localedata

from clustervet import catalogues, commands
from clustervet.errors import InputError
from clustervet.messages import msg


class Command(commands.Command):
    help = "Start or update a language's catalogue from the source, and compile it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("language", help="a code such as ko or ja")

    def handle(self, *args: Any, **options: Any) -> None:
        language = options["language"]
        if not localedata.exists(language):
            cause = msg("translations.language", "should be a language code such as ko or ja")
            raise InputError(cause, place=language)
        catalogue = catalogues.read_catalogue(language)
        catalogue.update(catalogues.english(), no_fuzzy_matching=True, update_creation_date=False)
        catalogues.save_catalogue(catalogue)
        left = sum(1 for message in catalogue if message.id and not any(message.string or ()))
        self.stdout.write(f"{catalogues.po_path(language)}: {left:,} of {len(catalogue):,} to do.")
