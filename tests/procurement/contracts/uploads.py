"""Small logs of the `signed` contract's nodes, and the statements that they give."""

from datetime import date
from io import BytesIO

from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from procurement.services.statements import issue_statement
from ratings.services.uploads import submit_upload


def table(*rows):
    """Each row is a node, and the times in 2027 of its fault and of any recovery."""
    lines = (f"{n},Xid 79,2027-{a}:00Z,{f'2027-{b}:00Z' if b else ''}\n" for n, a, b in rows)
    return "node,cause,occurred_at,recovered_at\n" + "".join(lines)


def xid(at, code=79, node="n1"):
    return f"2027-{at}:00+00:00 {node} kernel: NVRM: Xid (PCI:0000:19:00): {code}, pid=1\n"


def boot(at, node="n1"):
    return f"2027-{at}:00+00:00 {node} kernel: Linux version 6.8.0\n"


def upload(contract, text, name="log.csv", since=(4, 1), until=(5, 1), **hints):
    hints = hints or {"nodes": 64}
    period = {"watched_from": date(2027, *since), "watched_to": date(2027, *until)}
    sent = submit_upload(
        contract.fleet,
        [(name, BytesIO(text.encode()))],
        hints=Hints(timezone="UTC", **period, **hints),
        owner=contract.owner,
    )
    run_until_idle()
    sent.refresh_from_db()
    return sent


def month_of(contract, month=4):
    return issue_statement(contract, date(2027, month, 1)).contents


def hours(contents):
    return [entry.hours for entry in contents.entries if not entry.excluded_because]
