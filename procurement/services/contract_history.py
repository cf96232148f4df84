"""Lets an organisation's own contracts inform its next dossier on the same cluster."""

from dataclasses import replace

from django.db.models import Q, QuerySet

from clustervet.accounts.models import Organisation
from procurement.models import Contract
from ratings.models import Cluster
from ratings.records import ClusterEvidence
from ratings.reliability.incidents import join_incidents
from ratings.services.gathering import gather_many


def contracts_on(cluster: Cluster, owner: Organisation) -> QuerySet[Contract]:
    """A later bid often describes the cluster anew, so provider, site and GPU also identify it."""
    same = Q(cluster=cluster)
    if cluster.site and cluster.gpu_model:
        same |= Q(
            cluster__provider=cluster.provider_id,
            cluster__site__iexact=cluster.site,
            cluster__gpu_model__iexact=cluster.gpu_model,
        )
    return Contract.objects.owned_by(owner).filter(same, withdrawn_at=None)


def with_own_experience(
    evidence: ClusterEvidence, cluster: Cluster, owner: Organisation
) -> ClusterEvidence:
    """Add the incidents and watched periods from the logs of the nodes that it rented there."""
    fleets = [contract.fleet for contract in contracts_on(cluster, owner).select_related("fleet")]
    for logs in gather_many(fleets, owner) if fleets else ():
        known = {file.sha256 for file in evidence.files}
        files = (replace(f, measurements=()) for f in logs.files if f.sha256 not in known)
        # The contract set these periods, so the provider cannot have picked the good ones.
        windows = (replace(window, chosen_by="buyer") for window in logs.windows)
        verified = None
        if evidence.verified_incidents is not None or logs.verified_incidents is not None:
            verified = join_incidents((*evidence.verified().incidents, *logs.verified().incidents))
        evidence = replace(
            evidence,
            verified_incidents=verified,
            files=(*evidence.files, *files),
            incidents=(*evidence.incidents, *logs.incidents),
            windows=(*evidence.windows, *windows),
        )
    # A log that was evidence for the bid may have been uploaded to the contract too.
    return replace(evidence, incidents=join_incidents(evidence.incidents)) if fleets else evidence
