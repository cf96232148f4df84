"""Words messages and money in the language that Django has active."""

from django.utils import translation

from clustervet.messages import Message
from clustervet.money import Money


def locale() -> str:
    return translation.to_locale(translation.get_language() or "en")


def word(value: Message | Money) -> str:
    if isinstance(value, Money):
        return value.shown(locale())
    return value.worded(translation.gettext, locale())
