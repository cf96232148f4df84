"""What a tender keeps on record once its weights are locked, or its bids are in."""

from dataclasses import replace
from datetime import date

from clustervet.errors import InputError
from clustervet.i18n.messages import msg
from clustervet.terms.differences import differences, label_of
from procurement.terms.tender import NEED_TERMS, AwardChange, NeedChange, TenderTerms

_LONGEST_VALUE = 1000


def with_rule_change(
    before: TenderTerms, after: TenderTerms, *, dated: date, by: str, reason: str
) -> TenderTerms:
    """Neither the date of the lock nor the list of changes can be edited."""
    old = before.award
    rule = replace(after.award, locked_on=old.locked_on, changes=old.changes)
    if rule != old:
        if not reason:
            cause = msg("tender.no_reason", "The award rule is locked. Say why it has to change.")
            raise InputError(cause, place="reason")
        change = AwardChange(
            dated=dated,
            by=by,
            reason=reason,
            rule=old.rule,
            weights=old.weights,
            technical_cutoff_percent=old.technical_cutoff_percent,
        )
        rule = replace(rule, changes=(*old.changes, change))
    return replace(after, award=rule)


def with_need_changes(
    before: TenderTerms, after: TenderTerms, *, dated: date, by: str, reason: str
) -> TenderTerms:
    """The list of changes cannot be edited."""
    changes = tuple(
        NeedChange(
            dated=dated,
            by=by,
            reason=reason,
            term=each.key,
            before=_cut(each.before),
            after=_cut(each.after),
        )
        for each in differences(before, after)
        if each.key in NEED_TERMS
    )
    if changes and not reason:
        cause = msg(
            "tender.need_no_reason",
            "Bids are in. Say why this has to change: {terms}.",
            terms=[NEED_TERMS[change.term].label for change in changes],
        )
        raise InputError(cause, place="reason")
    return replace(after, need_changes=before.need_changes + changes)


def summary_of(before: TenderTerms, after: TenderTerms) -> list[str]:
    """For the activity log: each term that differs, with both of its values."""
    return [
        f"{label_of(TenderTerms, each.key)}: from {_cut(each.before)} to {_cut(each.after)}."
        for each in differences(before, after)
        if not each.key.endswith("changes")
    ]


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"
