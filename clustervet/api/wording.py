"""Messages as the API gives them. Workers load it too, so it imports no library of the API."""

from typing import Any

from clustervet import schema
from clustervet.i18n.messages import Message
from clustervet.i18n.rendering import render_message


def with_wording(stored: Any) -> Any:
    """Stored JSON, with each message as its code, its parameters and its text."""
    if isinstance(stored, list):
        return [with_wording(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    if stored.keys() == {"code", "template", "params"}:
        text = render_message(schema.load(Message, stored))
        return {"code": stored["code"], "text": text, "params": with_wording(stored["params"])}
    return {key: with_wording(value) for key, value in stored.items()}
