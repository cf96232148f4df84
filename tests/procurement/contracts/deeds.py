"""What a buyer does under the `signed` contract."""

from datetime import date

from clustervet.intake.hints import Hints
from clustervet.jobs.embedded import run_until_idle
from procurement.services.amendments import agreement_of, amend_contract
from procurement.services.statements import issue_statement
from procurement.terms.amending import Change, with_changes
from ratings.services.evidence import add_evidence

WHY = {"reason": "A slip.", "user": None}


def amend(contract, on=None, **changes):
    """Each keyword is a key, with `__` for its dots."""
    listed = [Change(key.replace("__", "."), None, value) for key, value in changes.items()]
    agreement = with_changes(agreement_of(contract, on), listed)
    amendment = amend_contract(contract, agreement, effective_on=on, **WHY)
    run_until_idle()
    return amendment


def log_outage(contract, month, days=20):
    row = f"n{month},Xid 79,2027-{month:02}-02T00:00:00Z,2027-{month:02}-{2 + days:02}T00:00:00Z"
    hints = Hints(nodes=64, watched_from=date(2027, month, 1), watched_to=date(2027, month + 1, 1))
    content = f"node,cause,occurred_at,recovered_at\n{row}\n".encode()
    add_evidence(contract.fleet, content, name=f"{month}.csv", hints=hints, owner=contract.owner)
    run_until_idle()


def bad_april(contract):
    """It earns 30% of 512 GPUs x 720 hours x $2, which is $221,184."""
    log_outage(contract, 4)
    return issue_statement(contract, date(2027, 4, 1))
