"""A counter-offer for the buyer to edit and send.

It is made from one dossier, which knows no rival, and leaves out what each ask is worth.
"""

import io
from collections.abc import Iterable

from django.utils import translation
from django.utils.translation import gettext as _

from clustervet.files.exports import xml_safe
from clustervet.templatetags.figures import day, render
from procurement.assessment.snapshot import Snapshot


def counter_offer(snapshot: Snapshot, *, language: str = "en") -> bytes:
    from docx import Document

    inputs, document = snapshot.inputs, Document()
    tender, bid = inputs.tender, inputs.bid

    def say(text: str, style: str | None = None) -> None:
        document.add_paragraph(xml_safe(text), style)

    def section(title: str, items: Iterable[str]) -> None:
        if listed := list(dict.fromkeys(items)):
            say(title, "Heading 1")
            for item in listed:
                say(item, "List Number")

    with translation.override(language):
        say(_("Counter-offer"), "Title")
        if tender.invented or bid.invented:
            say(_("Invented example: not a real company or offer"), "Subtitle")
        details = {
            _("To"): bid.parties.signing_entity or inputs.provider,
            _("From"): tender.buyer,
            _("Tender"): " · ".join(filter(None, (tender.title, tender.reference))),
            _("Your offer of"): bid.dated and day(bid.dated),
        }
        say("\n".join(f"{label}: {value}" for label, value in details.items() if value))
        say(_("We ask for the changes below. This letter is not an order, and binds neither side."))
        section(
            _("Terms to restore from your earlier offer"),
            (
                _("%(term)s: %(old)s, in place of %(new)s.")
                % {"term": each.label, "old": each.old, "new": each.new}
                for each in snapshot.round
                if each.better is False
            ),
        )
        section(_("Clauses to add or change"), (render(ask.clause) for ask in snapshot.asks))
        say(_("Please answer each by its number, and send a revised offer with its date."))
    about = document.core_properties
    about.author, about.comments, about.language = "", "", language
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()
