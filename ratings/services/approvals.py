"""Who may be a draft's second analyst."""

from clustervet import schema
from ratings.models import Override, Rating
from ratings.scoring.scorecard import Scorecard


def override_authors(draft: Rating) -> set[int]:
    """The ids of those who made a ruling that the draft applies, or who reworded it since."""
    findings = schema.load(Scorecard, draft.scorecard).overridden
    applied = {
        (each.override.criterion, each.override.made_on) for each in findings if each.override
    }
    authors: set[int] = set()
    for ruling in Override.unscoped.filter(cluster=draft.cluster_id):
        if (ruling.criterion, ruling.made_on) in applied:
            versions = ruling.history.filter(status=ruling.status)
            authors |= {ruling.analyst_id, *versions.values_list("analyst_id", flat=True)}
    return authors


def has_second_analyst(draft: Rating) -> bool:
    """Earlier releases stored approvals by an override's own author, which do not count."""
    return draft.is_approved and draft.approved_by_id not in override_authors(draft)
