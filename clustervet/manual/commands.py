"""Each command's arguments, as its parser declares them."""

import argparse
from collections.abc import Iterator

from django.core.management import get_commands, load_command_class

from clustervet.management import base

_APPS = {"clustervet", "ratings", "pricing", "procurement"}
_DJANGOS = {*base.Command.suppressed_base_arguments, "--help", "--skip-checks"}


def own_parsers() -> dict[str, argparse.ArgumentParser]:
    """By name, without Django's own commands."""
    return {
        name: load_command_class(app, name).create_parser("clustervet", name)
        for name, app in sorted(get_commands().items())
        if app in _APPS
    }


def subcommands(parser: argparse.ArgumentParser) -> dict[str, argparse.ArgumentParser]:
    found = (a for a in parser._actions if isinstance(a, argparse._SubParsersAction))
    return {name: inner for action in found for name, inner in action.choices.items()}


def command_tables(*parsers: argparse.ArgumentParser) -> str:
    """Markdown: a section for each parser, and for each of its subcommands."""
    return "\n\n".join(block for parser in parsers for block in _blocks(parser, parser.description))


def _blocks(parser: argparse.ArgumentParser, purpose: str | None) -> Iterator[str]:
    yield f"### `{parser.prog}`"
    if purpose:
        yield f"{purpose[0].upper()}{purpose[1:].rstrip('.')}."
    if rows := _rows(parser):
        yield "\n".join(("| Argument | Meaning |", "|---|---|", *rows))
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            seen: dict[tuple[str, ...], str] = {}
            for listed in action._choices_actions:
                inner = action.choices[listed.dest]
                rows = _rows(inner)
                if rows and rows in seen:
                    yield f"### `{inner.prog}`"
                    yield f"{str(listed.help).capitalize()}. It takes the flags of `{seen[rows]}`."
                else:
                    seen[rows] = listed.dest
                    yield from _blocks(inner, listed.help)


def _rows(parser: argparse.ArgumentParser) -> tuple[str, ...]:
    return tuple(
        f"| `{_spelling(action)}` | {_meaning(action)} |"
        for action in parser._actions
        if action.help != argparse.SUPPRESS
        and not isinstance(action, argparse._SubParsersAction)
        and _DJANGOS.isdisjoint(action.option_strings)
    )


def _spelling(action: argparse.Action) -> str:
    value = str(action.metavar or action.dest.upper())
    if not action.option_strings:
        return {"+": f"{value} ...", "*": f"[{value} ...]", "?": f"[{value}]"}.get(
            str(action.nargs), value
        )
    flag = action.option_strings[-1]
    return flag if action.nargs == 0 else f"{flag} {value}"


def _meaning(action: argparse.Action) -> str:
    said = (action.help or "") % vars(action)
    notes = ["required"] if action.required and action.option_strings else []
    if any(str(choice) not in said for choice in action.choices or ()):
        notes.append("one of " + ", ".join(f"`{choice}`" for choice in action.choices or ()))
    return "; ".join(filter(None, (said, *notes))).replace("|", r"\|")
