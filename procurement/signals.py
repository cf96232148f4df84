"""What other parts of ClusterVet can listen for."""

from django.dispatch import Signal

#: Sent by a document's model, with `document`, when a review first finds its grounds changed.
became_stale = Signal()
