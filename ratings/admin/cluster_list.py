from typing import Any

from ratings.admin.deletion import DiscreetDeletion
from ratings.admin.questionnaire import QuestionnairePages
from ratings.admin.tables import TableExport, TableImport
from ratings.admin.tier_filters import TierFilter


class ClusterList(QuestionnairePages, TableImport, TableExport, DiscreetDeletion):
    """What the catalogue adds to the clusters' admin."""

    table_kind = "clusters"
    in_use = "Records that rest on the cluster, such as its evidence or ratings."

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.list_filter: Any = [TierFilter, "gpu_model", *self.list_filter]
        self.search_fields: Any = [*self.search_fields, "provider__aliases__name"]
        super().__init__(*args, **kwargs)
