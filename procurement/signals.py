"""What other parts of ClusterVet can listen for."""

from django.dispatch import Signal

#: Sent with `dossier` when a bid's current dossier is first marked as outdated.
dossier_outdated = Signal()
