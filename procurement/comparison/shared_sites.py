"""Finds bids that would supply the same hardware or the same site."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from clustervet.i18n.messages import Message, msg
from procurement.assessment.inputs import BidInputs
from procurement.comparison.snapshot import SharedSite
from procurement.terms.companies import same_group


def shared_sites(bids: Sequence[BidInputs]) -> Iterator[SharedSite]:
    for first, second in combinations(bids, 2):
        if _same(first.provider, second.provider):
            continue
        if link := _link(first, second):
            text = msg(
                "shared_site",
                "{first} and {second} may be selling the same capacity, so neither is a safe "
                "fallback for the other. {link}",
                first=first.provider,
                second=second.provider,
                link=link,
            )
            yield SharedSite((first.name, second.name), text)


def _link(first: BidInputs, second: BidInputs) -> Message | None:
    ours, theirs = first.bid.parties, second.bid.parties
    sites = (first.bid.cluster.site, second.bid.cluster.site)
    operators = (ours.site_operator, theirs.site_operator)
    # A site is often named after its city, where two operators may each have one.
    if _same(*sites) and (None in operators or _same(*operators)):
        return msg("shared_site.site", "Both name the site {site}.", site=sites[0])
    owner, other = ours.hardware_owner or first.provider, theirs.hardware_owner or second.provider
    if same_group(owner, other) or same_group(owner, second.provider):
        return msg("shared_site.owner", "The hardware of both comes from {owner}.", owner=owner)
    if same_group(other, first.provider):
        return msg("shared_site.owner", "The hardware of both comes from {owner}.", owner=other)
    if None in sites and _same(*operators):
        return msg("shared_site.operator", "Both use a site run by {name}.", name=operators[0])
    # Bare verdicts, such as a passed diagnostic, read the same on anyone's nodes.
    tested = {
        file.sha256
        for file in second.evidence.files
        if any(each.value is not None or each.text for each in file.measurements)
    }
    for file in first.evidence.files:
        if file.sha256 in tested:
            return msg("shared_site.file", "Both supplied the same test, {file}.", file=file.name)
    return None


def _same(first: str | None, second: str | None) -> bool:
    if first is None or second is None:
        return False
    return [*filter(str.isalnum, first.casefold())] == [*filter(str.isalnum, second.casefold())]
