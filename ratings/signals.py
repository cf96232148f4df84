"""What other parts of ClusterVet can listen for."""

from django.dispatch import Signal

#: Sent once a publication or a withdrawal that changed a cluster's tier is committed, with
#: `cluster`, `before` and `after`. Each tier is a `Tier`, or None where no rating is in force.
tier_changed = Signal()

#: Sent with `cluster` when its evidence, answers, overrides or rating may have changed. For
#: private evidence, `owner_id` names the one organisation that is affected.
cluster_changed = Signal()
